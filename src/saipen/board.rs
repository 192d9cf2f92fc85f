//! BOARD.md: four sections of one-line tickets.

use std::fmt;
use std::ops::Range;
use std::time::Duration;

use bstr::ByteSlice;
use serde::Serialize;

use super::document::Document;
use super::markdown::aside_at;
use super::text::{escape, unescape};
use super::{Dialect, Id};
use crate::model::{AgentName, Timestamp};

/// How long a claim on a ticket holds without being renewed.
const LEASE: Duration = Duration::from_secs(15 * 60);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum Section {
    Doing,
    Todo,
    Done,
    Blocked,
}

impl Section {
    pub const ALL: [Self; 4] = [Self::Doing, Self::Todo, Self::Done, Self::Blocked];

    pub fn name(self) -> &'static str {
        ["DOING", "TODO", "DONE", "BLOCKED"][self as usize]
    }

    fn headed_by(line: &str) -> Option<Self> {
        let word = line
            .strip_prefix("## ")?
            .split(|c: char| !c.is_ascii_alphabetic())
            .find(|word| !word.is_empty())?;
        Self::ALL.into_iter().find(|section| word.eq_ignore_ascii_case(section.name()))
    }

    pub(super) fn checkbox(self) -> u8 {
        b"/ x "[self as usize]
    }
}

impl fmt::Display for Section {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Ticket {
    pub id: Id,
    /// `None` under any other heading.
    pub section: Option<Section>,
    pub title: String,
    /// In the order written. A part that is no `key: value` has an empty key.
    pub fields: Vec<(String, String)>,
    pub(super) checkbox: u8,
    /// Its line and the indented ones below, counted from 0.
    pub(super) lines: Range<usize>,
}

impl Ticket {
    pub fn field(&self, key: &str) -> Option<&str> {
        let found = self.fields.iter().find(|(name, value)| name == key && !value.is_empty());
        found.map(|(_, value)| value.as_str())
    }

    pub fn needs(&self) -> impl Iterator<Item = Id> {
        Id::all_in(self.field("needs").unwrap_or_default()).filter(|id| id.prefix == self.id.prefix)
    }

    pub fn is_in(&self, section: Section) -> bool {
        self.section == Some(section)
    }

    /// The owner, while the ticket is in progress and the claim has not lapsed.
    pub fn holder(&self, now: Timestamp) -> Option<&str> {
        let (_, claimed) = Dialect::read_time(self.field("claim_time")?)?;
        self.field("owner").filter(|_| self.is_in(Section::Doing) && now.since(claimed) < LEASE)
    }

    pub fn line(&self) -> usize {
        self.lines.start + 1
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Board {
    pub(super) document: Document,
    pub tickets: Vec<Ticket>,
    pub(super) headings: Vec<(usize, Option<Section>)>,
    /// Lines that start like a ticket and are none.
    pub(super) strays: Vec<usize>,
    /// Lines that start like a ticket, in a code fence or a comment.
    pub(super) examples: Vec<usize>,
}

impl Board {
    pub fn parse(file: &[u8]) -> Self {
        Self::of(Document::parse(file))
    }

    fn of(document: Document) -> Self {
        let (mut board, asides) = (Self::default(), examples(&document));
        let mut section = None;
        for (index, line) in document.texts() {
            let starts_like_ticket = line.trim_start().starts_with("- [");
            let mut end = index + 1;
            if let Some(aside) = aside_at(&asides, index) {
                board.examples.extend(starts_like_ticket.then_some(index));
                end = aside.end;
            } else if line.starts_with("## ") {
                section = Section::headed_by(&line);
                board.headings.push((index, section));
            } else if let Some(ticket) = ticket(&line, index, section) {
                board.tickets.push(ticket);
            } else if starts_like_ticket {
                board.strays.push(index);
            }
            let is_note = line.starts_with([' ', '\t']) && !line.trim().is_empty();
            if let Some(above) =
                board.tickets.last_mut().filter(|ticket| is_note && ticket.lines.end == index)
            {
                above.lines.end = end;
            }
        }
        Self { document, ..board }
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        self.document.to_bytes()
    }

    /// Whether the file is missing or empty.
    pub fn is_lost(&self) -> bool {
        self.document.is_blank()
    }

    pub fn ticket(&self, id: &Id) -> Option<&Ticket> {
        self.tickets.iter().find(|ticket| ticket.id == *id)
    }

    pub fn under(&self, section: Section) -> impl Iterator<Item = &Ticket> {
        self.tickets.iter().filter(move |ticket| ticket.is_in(section))
    }

    /// The ticket that `agent` is working on: its own, else the only one, unless another agent has claimed that.
    pub fn in_progress(&self, agent: Option<&AgentName>) -> Option<&Ticket> {
        let name = agent.map_or(Dialect::PERSON, AgentName::as_str);
        let doing: Vec<&Ticket> = self.under(Section::Doing).collect();
        let owner = |ticket: &Ticket| ticket.field("owner").unwrap_or(Dialect::PERSON).to_lowercase();
        let seat = Dialect::Upstream.seat(name);
        let own = doing.iter().rev().find(|ticket| [name, &seat].contains(&&*owner(ticket)));
        own.copied().or_else(|| {
            let [only] = doing[..] else { return None };
            let is_tool = Dialect::is_tool_of(&owner(only), name);
            (agent.is_none() || is_tool || owner(only) == Dialect::PERSON).then_some(only)
        })
    }

    /// What `ticket` needs that is not done.
    pub fn unmet<'a>(&'a self, ticket: &'a Ticket) -> impl Iterator<Item = Id> {
        ticket.needs().filter(|need| !self.ticket(need).is_some_and(|need| need.is_in(Section::Done)))
    }

    /// The first TODO ticket that waits for nothing.
    pub fn next_workable(&self) -> Option<&Ticket> {
        self.under(Section::Todo)
            .find(|ticket| ticket.field("blocker").is_none() && self.unmet(ticket).next().is_none())
    }

    /// Every id in use, also on lines that are no well-formed ticket, such as the rows of a table.
    pub fn ids(&self) -> Vec<Id> {
        let leading = |line: &str| {
            let words = line.split(|c: char| !c.is_ascii_alphanumeric() && c != '-');
            words.filter(|word| word.len() > 1).take(2).find_map(Id::parse)
        };
        let listed = self.document.texts().filter(|(_, line)| line.starts_with(['-', '*', '|']));
        let loose = listed.filter(|(index, _)| self.ticket_at(*index).is_none());
        let loose = loose.filter_map(|(_, line)| leading(&line));
        self.tickets.iter().map(|ticket| ticket.id.clone()).chain(loose).collect()
    }

    fn ticket_at(&self, index: usize) -> Option<usize> {
        self.tickets.binary_search_by_key(&index, |ticket| ticket.lines.start).ok()
    }

    pub(super) fn add(&mut self, id: &Id, title: &str) {
        self.place(Section::Todo, vec![format!("- [ ] {id} {}", escape(title)).into_bytes()]);
    }

    pub(super) fn move_to(&mut self, id: &Id, section: Section) {
        let Some(ticket) = self.ticket(id).filter(|ticket| !ticket.is_in(section)) else { return };
        let mut lines = self.document.remove(ticket.lines.clone());
        if let Some(bracket) = lines[0].find_byte(b'[') {
            lines[0][bracket + 1] = section.checkbox();
        }
        self.reread();
        self.place(section, lines);
    }

    /// Sets a field of a ticket or, for `None`, removes it.
    pub(super) fn set_field(&mut self, id: &Id, key: &str, value: Option<&str>) {
        let Some(index) = self.ticket(id).map(|ticket| ticket.lines.start) else { return };
        let new = value.map(|value| format!("{key}: {}", escape(value)));
        let mut parts: Vec<&[u8]> = self.document.bytes(index).split_str(" | ").collect();
        let is_old = |part: &&[u8]| split_field(&part.to_str_lossy()).0 == key;
        match (parts.iter().skip(1).position(is_old), &new) {
            (Some(at), Some(new)) => parts[at + 1] = new.as_bytes(),
            (Some(at), None) => drop(parts.remove(at + 1)),
            (None, Some(new)) => parts.push(new.as_bytes()),
            (None, None) => return,
        }
        self.document.set(index, bstr::join(" | ", parts));
        self.reread();
    }

    /// After the section's last ticket. A section that the board lacks is added at its end.
    fn place(&mut self, section: Section, lines: Vec<Vec<u8>>) {
        let heading = self.headings.iter().find(|(_, known)| *known == Some(section));
        let last = self.under(section).last().map(|ticket| ticket.lines.end);
        let at = last.or(heading.map(|(index, _)| index + 1)).unwrap_or_else(|| {
            self.document.push(format!("## {section}"));
            self.document.len()
        });
        for (offset, line) in lines.into_iter().enumerate() {
            self.document.insert(at + offset, line);
        }
        self.reread();
    }

    fn reread(&mut self) {
        *self = Self::of(std::mem::take(&mut self.document));
    }
}

/// The fences and comments that are no part of the board. One that holds a section which the rest lacks is part
/// of it: someone has pasted the whole board with its fence.
fn examples(document: &Document) -> Vec<Range<usize>> {
    let mut asides = document.asides();
    if !asides.is_empty() {
        let section_at = |index: usize| Section::headed_by(&document.text(index));
        let outside = (0..document.len()).filter(|index| aside_at(&asides, *index).is_none());
        let sections: Vec<Section> = outside.filter_map(section_at).collect();
        asides
            .retain(|aside| aside.clone().filter_map(section_at).all(|section| sections.contains(&section)));
    }
    asides
}

fn ticket(line: &str, index: usize, section: Option<Section>) -> Option<Ticket> {
    let rest = line.trim_start().strip_prefix(['-', '*'])?.trim_start().strip_prefix('[')?;
    let [checkbox @ (b' ' | b'x' | b'X' | b'/'), b']', ..] = *rest.as_bytes() else { return None };
    let mut parts = rest[2..].split(" | ");
    let head = parts.next()?.trim();
    // A sub's board may put a tag before the id.
    let (tag, head) =
        head.split_at(head.strip_prefix('[').and_then(|_| head.find("] ")).map_or(0, |at| at + 2));
    let (word, title) = head.split_once(char::is_whitespace).unwrap_or((head, ""));
    Some(Ticket {
        id: Id::parse(word.trim_matches(['*', ':', '`']))?,
        section,
        title: unescape(&[tag, title.trim()].concat()),
        fields: parts.map(split_field).collect(),
        checkbox,
        lines: index..index + 1,
    })
}

fn split_field(part: &str) -> (String, String) {
    let is_key = |key: &str| !key.is_empty() && key.chars().all(|c| c.is_ascii_alphabetic() || c == '_');
    let (key, value) = part.trim().split_once(':').filter(|(key, _)| is_key(key)).unwrap_or(("", part));
    (key.to_ascii_lowercase(), unescape(value.trim()))
}
