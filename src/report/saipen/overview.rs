//! Where the work stands: the state, the tickets and the latest events.

use std::collections::BTreeMap;
use std::fmt::Write as _;

use serde::Serialize;

use super::{SubView, columns, facts, sub_list};
use crate::model::{Timestamp, counted, printable};
use crate::report::style::{BOLD, DIM, paint, warning};
use crate::saipen::text::clipped;
use crate::saipen::{Dialect, Event, Id, Section, Ticket};

/// How many tickets of a section fit in a glance.
const GLANCE: usize = 8;

#[derive(Serialize)]
pub struct TicketView {
    pub id: Id,
    pub section: Option<Section>,
    pub title: String,
    pub fields: BTreeMap<String, String>,
}

impl From<&Ticket> for TicketView {
    fn from(ticket: &Ticket) -> Self {
        let fields = ticket.fields.iter().filter(|(key, _)| !key.is_empty()).cloned().collect();
        // In a board that someone typed, a bare ` | ` is part of the title.
        let unnamed = ticket.fields.iter().filter(|(key, _)| key.is_empty()).map(|(_, text)| text.as_str());
        let title = [ticket.title.as_str()].into_iter().chain(unnamed).collect::<Vec<_>>().join(" | ");
        Self { id: ticket.id.clone(), section: ticket.section, title, fields }
    }
}

#[derive(Serialize)]
pub struct EventView {
    pub id: String,
    pub time: Option<String>,
    pub ticket: Option<Id>,
    pub agent: Option<String>,
    pub kind: String,
    pub text: String,
}

impl From<&Event<'_>> for EventView {
    fn from(event: &Event) -> Self {
        Self {
            id: event.id.to_owned(),
            time: event.time().map(Timestamp::rfc3339),
            ticket: event.ticket_id(),
            agent: event.agent.map(str::to_owned),
            kind: event.kind.to_owned(),
            text: event.text.to_owned(),
        }
    }
}

#[derive(Serialize)]
pub struct Overview {
    pub dialect: Dialect,
    /// Whose files these are, if not the project's.
    pub sub: Option<String>,
    pub phase: Option<String>,
    pub task: Option<String>,
    pub next_action: Option<String>,
    pub blocker: Option<String>,
    pub agent: Option<String>,
    pub updated: Option<String>,
    pub tickets: Vec<TicketView>,
    pub events: Vec<EventView>,
    pub subs: Vec<SubView>,
    /// How many `validate` would list in these three files.
    pub errors: usize,
}

pub fn overview(overview: &Overview) -> String {
    let Overview { phase, task, next_action, blocker, agent, updated, sub, .. } = overview;
    let updated =
        updated.as_ref().map(|at| agent.as_ref().map_or(at.clone(), |agent| format!("{at} by {agent}")));
    let phase = phase.clone().or_else(|| Some("unknown".to_owned()));
    let mut text = facts(&[
        ("sub", sub),
        ("phase", &phase),
        ("task", task),
        ("next", next_action),
        ("blocker", blocker),
        ("updated", &updated),
    ]);
    for section in [Section::Doing, Section::Blocked, Section::Todo, Section::Done] {
        let all: Vec<_> = overview.tickets.iter().filter(|ticket| ticket.section == Some(section)).collect();
        if !all.is_empty() {
            let _ = writeln!(text, "\n{} ({})", paint(BOLD, section), all.len());
            let shown = if section == Section::Done { 0 } else { all.len().min(GLANCE) };
            text += &ticket_lines(&all[..shown], 100);
            if (1..all.len()).contains(&shown) {
                let _ = writeln!(text, "  and {} more", all.len() - shown);
            }
        }
    }
    if !overview.events.is_empty() {
        let cells = overview.events.iter().map(|event| {
            let ticket = event.ticket.as_ref().map(ToString::to_string);
            [
                Some(event.id.clone()),
                event.time.clone(),
                ticket,
                event.agent.clone(),
                Some(clipped(&event.text, 100)),
            ]
        });
        let cells: Vec<_> = cells.collect();
        let rows: Vec<_> =
            cells.iter().map(|row| row.iter().map(|cell| cell.as_deref().unwrap_or("")).collect()).collect();
        let _ = write!(text, "\n{}\n{}", paint(BOLD, "Recent events"), columns(&rows, "  "));
    }
    if !overview.subs.is_empty() {
        let _ = write!(text, "\n{}\n{}", paint(BOLD, "Subs"), sub_list(&overview.subs, "  "));
    }
    if overview.errors > 0 {
        text += "\n";
        text += &warning(format!(
            "these files have {}; `saiguard validate` lists them",
            counted(overview.errors, "error")
        ));
    }
    text
}

fn ticket_lines(tickets: &[&TicketView], longest: usize) -> String {
    let mut text = String::new();
    for ticket in tickets {
        let shown: &[&str] = match ticket.section {
            Some(Section::Done) => &[],
            Some(Section::Doing) => &["owner"],
            _ => &["needs", "blocker"],
        };
        let notes = shown
            .iter()
            .filter_map(|key| Some(format!("  {key}: {}", clipped(ticket.fields.get(*key)?, longest))));
        let (title, notes) = (clipped(&ticket.title, longest), notes.collect::<String>());
        let _ = writeln!(text, "  {}  {}{}", ticket.id, printable(title), paint(DIM, printable(notes)));
    }
    text
}

/// `tickets` are in the order of their sections.
pub fn tickets(tickets: &[TicketView]) -> String {
    let mut text = String::new();
    for group in tickets.chunk_by(|a, b| a.section == b.section) {
        let heading = paint(BOLD, group[0].section.map_or("In no section", Section::name));
        let _ = write!(text, "{heading}\n{}", ticket_lines(&group.iter().collect::<Vec<_>>(), usize::MAX));
    }
    if text.is_empty() { "no tickets\n".to_owned() } else { text }
}
