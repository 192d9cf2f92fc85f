//! One line of the log, and how upstream reads its words.

use super::id::number;
use super::text::has_word;
use super::{Dialect, Id};
use crate::model::Timestamp;

/// A line with an event id, however loosely the rest is written.
#[derive(Clone, Debug, Default)]
pub struct Event<'a> {
    pub file: &'a str,
    pub line: usize,
    /// The whole line.
    pub raw: &'a str,
    pub date: &'a str,
    /// As written, such as `E-007`.
    pub id: &'a str,
    pub number: u64,
    pub parent: Option<&'a str>,
    pub ticket: Option<&'a str>,
    pub agent: Option<&'a str>,
    pub operation: Option<&'a str>,
    /// `RUN` or `DEC`, as a rule; empty if there is none.
    pub kind: &'a str,
    pub text: &'a str,
    /// Whether the brackets are upstream's, in its order and with its spacing.
    pub(super) is_strict: bool,
}

impl<'a> Event<'a> {
    pub(super) fn parse(file: &'a str, line: usize, raw: &'a str) -> Option<Self> {
        let opens = |at: &usize| matches!(raw.as_bytes()[*at..], [b'[', b'E' | b'e', b'-', ..]);
        let start = (0..raw.len().min(48)).find(opens)?;
        let (id, mut rest) = raw[start + 1..].split_once(']')?;
        let date = raw[..start].trim_matches(|c: char| c.is_whitespace() || "-*[]".contains(c));
        let mut event = Self { file, line, raw, date, id, number: number(&id[2..])?, ..Self::default() };
        event.is_strict = raw.starts_with("- ") && id.starts_with('E');
        let mut slot = 0;
        while let Some((inside, after)) =
            rest.trim_start().strip_prefix('[').and_then(|rest| rest.split_once(']'))
        {
            let (rank, place, value) = match inside.split_once(':') {
                Some(("parent", value)) => (1, &mut event.parent, value),
                None => (2, &mut event.ticket, inside),
                Some(("agent", value)) => (3, &mut event.agent, value),
                Some(("op", value)) => (4, &mut event.operation, value),
                Some(_) => (0, &mut None, ""),
            };
            place.get_or_insert(value.trim());
            event.is_strict &= rank > slot && rest.starts_with(" [");
            (slot, rest) = (rank, after);
        }
        let is_kind = |kind: &str| !kind.is_empty() && kind.bytes().all(|byte| byte.is_ascii_uppercase());
        let rest_is_strict = rest.starts_with(' ');
        let rest = rest.trim_start();
        let kinded = rest
            .split_once(':')
            .filter(|(kind, text)| is_kind(kind) && text.starts_with(char::is_whitespace));
        (event.kind, event.text) = kinded.map_or(("", rest), |(kind, text)| (kind, text.trim_start()));
        event.is_strict &= rest_is_strict
            && kinded.is_some_and(|(_, text)| text.starts_with(' '))
            && event.ticket.is_none_or(|ticket| ticket.starts_with("T-"))
            && event.parent.is_none_or(|_| event.parent_number().is_some());
        Some(event)
    }

    pub fn time(&self) -> Option<Timestamp> {
        Some(Dialect::read_time(self.date)?.1)
    }

    pub fn ticket_id(&self) -> Option<Id> {
        Id::parse(self.ticket?)
    }

    pub(super) fn parent_number(&self) -> Option<u64> {
        number(self.parent?.strip_prefix("E-")?)
    }

    /// Whether it marks the start of its ticket's verification.
    pub fn enters_verify(&self) -> bool {
        let rest = self.text.strip_prefix("transition to VERIFY");
        self.kind == "RUN" && rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(" -- "))
    }

    /// Whether upstream reads it as proof, or as disproof, of its ticket.
    fn verdict(&self) -> Option<bool> {
        let text = self.text;
        let denied = || ["not pass", "not manual-verify"].iter().any(|no| has_word(&text.to_lowercase(), no));
        if text.contains("FAIL") || denied() {
            Some(false)
        } else if has_word(text, "MANUAL-VERIFY") {
            Some(true)
        } else if !has_word(text, "PASS") {
            None
        } else if text.contains("conf: low") || text.contains("conf: med") {
            Some(false)
        } else {
            text.contains("conf: high").then_some(true)
        }
    }

    /// Whether one ticket's `events` prove it: a pass since it last entered VERIFY, and no failure after that.
    pub fn prove(events: &[&Self]) -> bool {
        let since =
            events.iter().rposition(|event| event.enters_verify()).map_or(&[][..], |at| &events[at..]);
        since.iter().rev().filter(|event| event.kind == "RUN").find_map(|event| event.verdict()) == Some(true)
    }
}

/// Once a log has operation ids, upstream rejects any event without one that holds one of these.
pub(super) const RESERVED_PHRASES: [&str; 9] = [
    "transition",
    "goal pivot",
    "goal reauthorized",
    "stop checkpoint",
    "claimed via SAIOPS",
    "ticket added via SAIOPS",
    "ticket done via SAIOPS",
    "ticket block via SAIOPS",
    "ticket unblock via SAIOPS",
];

/// The word by which an event's first clause speaks of the future, which upstream rejects.
pub(super) fn future_tense(text: &str) -> Option<&'static str> {
    const FUTURE: [&str; 14] = [
        "will",
        "won't",
        "shall",
        "going to",
        "about to",
        "plan to",
        "plans to",
        "planning to",
        "intend to",
        "intends to",
        "i'll",
        "we'll",
        "next step",
        "next up",
    ];
    let end = [" -- ", " -> ", "; ", ". "].iter().filter_map(|stop| text.find(stop)).min();
    let clause = text[..end.unwrap_or(text.len())].to_lowercase();
    FUTURE.into_iter().find(|phrase| clause.contains(phrase) && has_word(&clause, phrase))
}
