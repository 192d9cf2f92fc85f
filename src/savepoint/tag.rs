//! One savepoint as it was written, faults included.

use std::ops::Range;

use super::instant::Instant;
use super::item::{Item, Kind};
use super::key::Key;
use super::margin::Margin;

pub(super) const OPENING: &str = "<Savepoint";
pub(super) const DRIFT: &str = "drift_detected";
pub(super) const PROPOSAL: &str = "syntax_proposal";

/// A stretch of one line, as offsets into the whole text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Spot {
    /// Counted from 1.
    pub line: usize,
    pub(super) start: usize,
    pub(super) end: usize,
}

impl Spot {
    pub(super) fn of(self, text: &[u8]) -> &[u8] {
        &text[self.start..self.end]
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Form {
    /// With the offset just past its `/>`.
    Closed(usize),
    Unclosed,
    /// Triple pipes and an element with prose in it.
    Version2,
}

#[derive(Clone, Debug)]
pub struct Tag {
    /// The `<Savepoint` itself.
    pub opening: Spot,
    pub fenced: bool,
    pub(super) form: Form,
    pub(super) margin: Margin,
    pub(super) items: Vec<Item>,
}

impl Tag {
    pub(super) fn field(&self, key: Key) -> Option<&Item> {
        self.items.iter().find(|item| item.key() == Some(key))
    }

    pub(super) fn headlines(&self) -> impl Iterator<Item = &Item> {
        self.items.iter().filter(|item| item.kind == Kind::Headline)
    }

    /// `None` for a field that is absent or blank.
    pub fn value(&self, key: Key) -> Option<&str> {
        self.field(key).map(Item::bare_value).filter(|value| !value.is_empty())
    }

    /// Whatever the letter case.
    pub(super) fn has(&self, key: Key, value: &str) -> bool {
        self.value(key).is_some_and(|own| own.eq_ignore_ascii_case(value))
    }

    pub fn headline(&self) -> &str {
        self.headlines().next().map_or("", |item| &item.value)
    }

    pub fn keywords(&self) -> impl Iterator<Item = &str> {
        let list = self.value(Key::Keywords).unwrap_or_default();
        list.split(',').map(str::trim).filter(|keyword| !keyword.is_empty())
    }

    pub fn instant(&self) -> Option<Instant> {
        Instant::parse(self.value(Key::Timestamp)?)
    }

    pub fn is_drift(&self) -> bool {
        self.has(Key::Function, DRIFT)
    }

    pub fn is_proposal(&self) -> bool {
        self.has(Key::Function, PROPOSAL)
    }

    pub fn is_version_2(&self) -> bool {
        self.form == Form::Version2
    }

    /// From `<` to `/>`, if the tag is closed.
    pub(super) fn extent(&self) -> Option<Range<usize>> {
        if let Form::Closed(end) = self.form { Some(self.opening.start..end) } else { None }
    }
}
