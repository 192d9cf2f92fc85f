//! One line of bytes, with its line ending.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::{Deref, Range};
use std::rc::Rc;

use bstr::ByteSlice;

/// A slice of a shared buffer, so splitting and cloning a file copies no text.
#[derive(Clone)]
pub struct Text {
    buffer: Rc<Vec<u8>>,
    range: Range<usize>,
}

impl Text {
    /// The line without its ending.
    pub fn body(&self) -> &[u8] {
        self.strip_suffix(b"\r\n").or_else(|| self.strip_suffix(b"\n")).unwrap_or(self)
    }

    pub fn ending(&self) -> &[u8] {
        &self[self.body().len()..]
    }

    pub(super) fn is_blank(&self) -> bool {
        self.iter().all(u8::is_ascii_whitespace)
    }

    /// Whether it holds more than punctuation. Braces and blanks recur everywhere and identify nothing.
    pub fn is_significant(&self) -> bool {
        is_significant(self)
    }

    /// For one of git's conflict markers: its character.
    pub(super) fn conflict_marker(&self) -> Option<u8> {
        let (run, rest) = self.body().split_at_checked(7)?;
        let is_marker = b"<|=>".contains(&run[0]) && run.iter().all(|byte| *byte == run[0]);
        (is_marker && matches!(rest, [] | [b' ', ..])).then_some(run[0])
    }

    pub(super) fn indent(&self) -> usize {
        self.iter().take_while(|byte| matches!(byte, b' ' | b'\t')).count()
    }

    /// What no change of layout alters. A formatter may also change quotes, commas and brackets.
    pub(super) fn skeleton(&self, by_formatter: bool) -> Vec<u8> {
        let counts = |byte: &u8| if by_formatter { is_wordlike(*byte) } else { !byte.is_ascii_whitespace() };
        self.iter().copied().filter(counts).collect()
    }
}

pub(super) fn is_significant(line: &[u8]) -> bool {
    line.iter().copied().any(is_wordlike)
}

fn is_wordlike(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || !byte.is_ascii()
}

impl From<Vec<u8>> for Text {
    fn from(bytes: Vec<u8>) -> Self {
        Self { range: 0..bytes.len(), buffer: Rc::new(bytes) }
    }
}

impl Deref for Text {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.buffer[self.range.clone()]
    }
}

impl PartialEq for Text {
    fn eq(&self, other: &Self) -> bool {
        **self == **other
    }
}

impl Eq for Text {}

impl Hash for Text {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (**self).hash(state);
    }
}

impl fmt::Debug for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_bstr().fmt(f)
    }
}

pub(super) fn split(bytes: Vec<u8>) -> Vec<Text> {
    let buffer = Rc::new(bytes);
    let mut start = 0;
    let line = |line: &[u8]| {
        start += line.len();
        Text { buffer: buffer.clone(), range: start - line.len()..start }
    };
    buffer.lines_with_terminator().map(line).collect()
}

/// Every line but the last gets an ending, of the kind that the next line, or else the one before, has.
pub(super) fn join<'a>(lines: impl Iterator<Item = &'a Text>) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut last_ending: &[u8] = b"\n";
    for line in lines {
        if !line.ending().is_empty() {
            last_ending = line.ending();
        }
        if bytes.last().is_some_and(|last| *last != b'\n') {
            bytes.extend_from_slice(last_ending);
        }
        bytes.extend_from_slice(line);
    }
    bytes
}
