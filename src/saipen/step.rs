//! The events that we write. A step says all that it changes, so the log alone can redo it.
//!
//! Its text is a verb and named values: `ticket added -- title: Fix the parser | needs: T-002`.

use super::event::{RESERVED_PHRASES, future_tense};
use super::text::{escape, one_line, unescape_where};
use super::{Dialect, Event, Id, Phase, Section};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verb {
    Transition(Phase),
    Add,
    Start,
    Finish,
    Block,
    Reopen,
    /// An OUTBOX entry was taken in; with a title, as a new ticket.
    Collect,
    Pause,
    Resume,
}

const TRANSITION: &str = "transition to ";
const VERBS: [(Verb, &str); 8] = [
    (Verb::Add, "ticket added"),
    (Verb::Start, "ticket started"),
    (Verb::Finish, "ticket done"),
    (Verb::Block, "ticket blocked"),
    (Verb::Reopen, "ticket reopened"),
    (Verb::Collect, "collected"),
    (Verb::Pause, "sub paused"),
    (Verb::Resume, "sub resumed"),
];

impl Verb {
    /// Where it leaves its ticket.
    pub(super) fn section(self) -> Option<Section> {
        match self {
            Self::Add | Self::Collect | Self::Reopen => Some(Section::Todo),
            Self::Start => Some(Section::Doing),
            Self::Finish => Some(Section::Done),
            Self::Block => Some(Section::Blocked),
            Self::Transition(_) | Self::Pause | Self::Resume => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Key {
    Title,
    Verify,
    Needs,
    Reason,
    /// The phase that was left, or the agent whose claim was taken over.
    From,
    Next,
    Task,
    Entry,
    Digest,
}

impl Key {
    fn name(self) -> &'static str {
        ["title", "verify", "needs", "reason", "from", "next", "task", "entry", "digest"][self as usize]
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Step {
    pub verb: Verb,
    values: Vec<(String, String)>,
}

impl Step {
    pub fn new(verb: Verb) -> Self {
        Self { verb, values: Vec::new() }
    }

    pub fn with(mut self, key: Key, value: Option<impl ToString>) -> Self {
        self.values.extend(value.map(|value| (key.name().to_owned(), one_line(&value.to_string()))));
        self
    }

    pub fn get(&self, key: Key) -> Option<&str> {
        self.values.iter().find(|(name, _)| name == key.name()).map(|(_, value)| value.as_str())
    }

    /// Upstream's own operations are left to its journal.
    pub fn of(event: &Event) -> Option<Self> {
        Self::parse(event.text).filter(|_| event.operation.is_none())
    }

    fn parse(text: &str) -> Option<Self> {
        let (head, values) = text.split_once(" -- ").unwrap_or((text.trim_end(), ""));
        let verb = match head.strip_prefix(TRANSITION) {
            Some(phase) => Verb::Transition(Phase::parse(phase)?),
            None => VERBS.iter().find(|(_, words)| *words == head)?.0,
        };
        let values = values.split(" | ").filter_map(|part| part.split_once(": "));
        let values = values.map(|(key, value)| (key.to_owned(), unescape_where(value.trim_end(), |_| true)));
        Some(Self { verb, values: values.collect() })
    }

    fn text(&self, screen: impl Fn(String) -> String) -> String {
        let mut text = match self.verb {
            Verb::Transition(phase) => format!("{TRANSITION}{phase}"),
            verb => VERBS.iter().filter(|(known, _)| *known == verb).map(|(_, words)| *words).collect(),
        };
        for (index, (key, value)) in self.values.iter().enumerate() {
            text.extend([if index == 0 { " -- " } else { " | " }, key, ": ", &screen(escape(value))]);
        }
        text
    }

    pub fn on(self, ticket: Option<&Id>) -> Draft {
        Draft { ticket: ticket.cloned(), content: Content::Step(self) }
    }
}

#[derive(Clone, Debug)]
enum Content {
    Step(Step),
    Note { is_decision: bool, text: String },
}

/// An event that has no id or time yet.
#[derive(Clone, Debug)]
pub struct Draft {
    pub(super) ticket: Option<Id>,
    content: Content,
}

impl Draft {
    /// Something that happened. Whatever `text` says, it changes neither the board nor the state.
    pub fn note(text: &str, ticket: Option<&Id>) -> Self {
        Self { ticket: ticket.cloned(), content: Content::Note { is_decision: false, text: one_line(text) } }
    }

    pub fn decision(text: &str, ticket: Option<&Id>) -> Self {
        Self { ticket: ticket.cloned(), content: Content::Note { is_decision: true, text: one_line(text) } }
    }

    /// The end of the event's line, from its kind on.
    pub(super) fn wording(&self, dialect: Dialect, has_operation_ids: bool) -> String {
        // A backslash inside a phrase keeps upstream from reading someone's words as its own record.
        let broken = |text: String, phrase: &str| {
            let (start, end) = phrase.split_at(phrase.len() / 2);
            text.replace(phrase, &format!("{start}\\{end}"))
        };
        let reserved = if has_operation_ids { &RESERVED_PHRASES[..] } else { &[] };
        let screen = |text: String| reserved.iter().fold(text, |text, phrase| broken(text, phrase));
        match &self.content {
            Content::Step(step) => {
                let kind =
                    if matches!(step.verb, Verb::Transition(_) | Verb::Collect) { "RUN" } else { "DEC" };
                format!("{kind}: {}", step.text(|value| broken(screen(value), "hunt -> clean @")))
            }
            Content::Note { is_decision, text } => {
                let misread = Step::parse(text).is_some()
                    || (dialect == Dialect::Upstream
                        && (future_tense(text).is_some()
                            || text
                                .strip_prefix("prepare")
                                .is_some_and(|rest| rest.trim().starts_with("->"))));
                let (kind, label) =
                    (if *is_decision { "DEC" } else { "RUN" }, if misread { "note -- " } else { "" });
                format!("{kind}: {label}{}", screen(text.replace("<!--", "<\\!--")))
            }
        }
    }
}
