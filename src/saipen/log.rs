//! The event log: the sealed segments in `logs/`, then LOG.md.

use std::cell::OnceCell;

use super::document::Mark;
use super::id::number;
use super::{Dialect, Event, LOG};

#[derive(Clone, Debug)]
pub struct Segment {
    /// From the folder that holds STATE.md.
    pub name: String,
    /// With LF endings and no NUL bytes, which PowerShell leaves when it appends UTF-16 to UTF-8.
    pub(super) text: String,
    pub(super) mark: Mark,
    pub(super) is_utf8: bool,
    pub ending: &'static str,
    ends_mid_line: bool,
    /// The line of the event with the highest number. A write asks for it at every stage.
    highest: OnceCell<Option<usize>>,
}

impl Segment {
    fn new(name: &str, file: &[u8]) -> Self {
        let (mark, body) = Mark::split(file);
        let (text, damaged) = encoding_rs::UTF_8.decode_without_bom_handling(&body);
        let (mut text, mut ending) = (text.into_owned(), "\n");
        if memchr::memchr2(0, b'\r', text.as_bytes()).is_some() {
            text.retain(|c| c != '\0');
            if text.rfind('\n').is_some_and(|at| text[..at].ends_with('\r')) {
                ending = "\r\n";
            }
            text = text.replace("\r\n", "\n").replace('\r', "\n");
        }
        let ends_mid_line = body.last().is_some_and(|last| !b"\r\n".contains(last));
        Self {
            name: name.to_owned(),
            text,
            mark,
            is_utf8: !damaged,
            ending,
            ends_mid_line,
            highest: OnceCell::new(),
        }
    }

    /// The lines that are neither blank nor a heading, numbered from 1.
    pub fn lines(&self) -> impl Iterator<Item = (usize, &str)> {
        (1..)
            .zip(self.text.lines())
            .filter(|(_, line)| !line.starts_with('#') && !line.trim_start().is_empty())
    }

    pub fn events(&self) -> impl Iterator<Item = Event<'_>> {
        self.lines().filter_map(|(number, line)| Event::parse(&self.name, number, line))
    }

    fn highest(&self) -> Option<Event<'_>> {
        let line =
            (*self.highest.get_or_init(|| Some(self.events().max_by_key(|event| event.number)?.line)))?;
        Event::parse(&self.name, line, self.text.lines().nth(line - 1)?)
    }

    pub fn ends_mid_line(&self) -> bool {
        self.ends_mid_line
    }
}

#[derive(Clone, Debug, Default)]
pub struct Log {
    /// Oldest first.
    pub segments: Vec<Segment>,
}

impl Log {
    /// The number of a sealed segment, from a name such as `logs/LOG-003.md`.
    pub fn sealed_number(name: &str) -> Option<u64> {
        number(name.strip_prefix("logs/LOG-")?.strip_suffix(".md")?)
    }

    /// Whether `name`, from the folder that holds STATE.md, is the active log or a sealed one.
    pub fn is_segment(name: &str) -> bool {
        name == LOG || Self::sealed_number(name).is_some()
    }

    pub fn of<'a>(files: impl IntoIterator<Item = (&'a str, &'a [u8])>) -> Self {
        let mut segments: Vec<_> = files.into_iter().map(|(name, file)| Segment::new(name, file)).collect();
        segments.sort_by_key(|segment| Self::sealed_number(&segment.name).unwrap_or(u64::MAX));
        Self { segments }
    }

    pub fn active(&self) -> Option<&Segment> {
        self.segments.last().filter(|segment| segment.name == LOG)
    }

    pub fn events(&self) -> impl Iterator<Item = Event<'_>> {
        self.segments.iter().flat_map(Segment::events)
    }

    /// The last `count` events, oldest first, without parsing the segments before them.
    pub fn recent(&self, count: usize) -> Vec<Event<'_>> {
        let mut recent = Vec::new();
        for segment in self.segments.iter().rev() {
            if recent.len() < count {
                recent.splice(..0, segment.events());
            }
        }
        recent.split_off(recent.len().saturating_sub(count))
    }

    /// The highest event's number; 0 if there is no event.
    pub fn last_number(&self) -> u64 {
        self.highest().map_or(0, |event| event.number)
    }

    pub fn highest(&self) -> Option<Event<'_>> {
        self.segments.iter().filter_map(Segment::highest).max_by_key(|event| event.number)
    }

    pub(super) fn dialect_of_last_date(&self) -> Option<Dialect> {
        let mut lines = self.segments.iter().rev().flat_map(|segment| segment.text.lines().rev());
        lines.find_map(|line| Some(Dialect::read_time(Event::parse("", 0, line)?.date)?.0))
    }

    /// Whether upstream's program has written here. From then on it accepts some events from itself alone.
    pub fn has_operation_ids(&self) -> bool {
        let likely = self.segments.iter().filter(|segment| segment.text.contains("[op:"));
        likely.flat_map(Segment::events).any(|event| event.operation.is_some())
    }

    /// Adds a line to the active segment, in memory.
    pub(super) fn push(&mut self, line: &str) {
        if self.active().is_none() {
            self.segments.push(Segment::new(LOG, b""));
        }
        let segment = self.segments.last_mut().expect("there is an active segment");
        let gap = if std::mem::take(&mut segment.ends_mid_line) { "\n" } else { "" };
        segment.text.extend([gap, line, "\n"]);
        segment.highest.take();
    }
}
