//! A text file that is edited one line at a time, keeping its BOM, its line endings and any invalid bytes.

use std::borrow::Cow;
use std::ops::Range;

use bstr::ByteSlice;
use encoding_rs::{Encoding, UTF_8};

/// How a file starts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Mark {
    #[default]
    None,
    Utf8,
    /// Read, and written back as UTF-8 if at all.
    Utf16,
}

impl Mark {
    /// The mark, and what follows it as UTF-8.
    pub fn split(file: &[u8]) -> (Self, Cow<'_, [u8]>) {
        match Encoding::for_bom(file) {
            None => (Self::None, file.into()),
            Some((encoding, length)) if encoding == UTF_8 => (Self::Utf8, file[length..].into()),
            Some((encoding, _)) => (Self::Utf16, encoding.decode(file).0.into_owned().into_bytes().into()),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
struct Line {
    content: Vec<u8>,
    ending: &'static str,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Document {
    pub(super) mark: Mark,
    lines: Vec<Line>,
}

impl Document {
    pub fn parse(file: &[u8]) -> Self {
        let (mark, body) = Mark::split(file);
        let mut lines = Vec::new();
        let mut rest = &*body;
        while !rest.is_empty() {
            let end = memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len());
            let endings = ["\r\n", "\n", "\r"];
            let ending = endings.into_iter().find(|ending| rest[end..].starts_with_str(ending)).unwrap_or("");
            lines.push(Line { content: rest[..end].to_vec(), ending });
            rest = &rest[end + ending.len()..];
        }
        Self { mark, lines }
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = Vec::from(if self.mark == Mark::None { "" } else { "\u{feff}" });
        for line in &self.lines {
            bytes.extend(&line.content);
            bytes.extend(line.ending.as_bytes());
        }
        bytes
    }

    pub(super) fn len(&self) -> usize {
        self.lines.len()
    }

    /// A crash can leave a file full of NUL bytes.
    pub fn is_blank(&self) -> bool {
        self.lines.iter().flat_map(|line| &line.content).all(|byte| byte.is_ascii_whitespace() || *byte == 0)
    }

    pub fn is_utf8(&self) -> bool {
        self.lines.iter().all(|line| line.content.is_utf8())
    }

    pub fn ends_mid_line(&self) -> bool {
        self.lines.last().is_some_and(|line| line.ending.is_empty())
    }

    pub fn bytes(&self, index: usize) -> &[u8] {
        &self.lines[index].content
    }

    pub fn text(&self, index: usize) -> Cow<'_, str> {
        self.bytes(index).to_str_lossy()
    }

    pub fn texts(&self) -> impl Iterator<Item = (usize, Cow<'_, str>)> {
        (0..self.len()).map(|index| (index, self.text(index)))
    }

    pub fn set(&mut self, index: usize, content: impl Into<Vec<u8>>) {
        self.lines[index].content = content.into();
    }

    /// The new line ends as the file's first does.
    pub fn insert(&mut self, index: usize, content: impl Into<Vec<u8>>) {
        let first = self.lines.first().map(|line| line.ending);
        let ending = first.filter(|ending| !ending.is_empty()).unwrap_or("\n");
        if let Some(before) = self.lines[..index].last_mut().filter(|line| line.ending.is_empty()) {
            before.ending = ending;
        }
        self.lines.insert(index, Line { content: content.into(), ending });
    }

    pub fn push(&mut self, content: impl Into<Vec<u8>>) {
        self.insert(self.len(), content);
    }

    pub fn remove(&mut self, range: Range<usize>) -> Vec<Vec<u8>> {
        self.lines.drain(range).map(|line| line.content).collect()
    }
}
