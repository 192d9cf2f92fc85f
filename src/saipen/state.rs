//! STATE.md: `key: value` lines between two `---` lines.
//!
//! It resembles YAML, but real files are not YAML (`"V:\_work"`), and a YAML writer would respell every line.

use std::ops::Range;

use bstr::ByteSlice;

use super::document::Document;
use super::text::unescape_where;
use super::{Id, Phase};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Field {
    /// In lower case.
    pub key: String,
    /// The key's line and the indented ones below it, counted from 0.
    pub lines: Range<usize>,
    /// What follows the colon, as written.
    pub raw: String,
    /// Without quotes or a comment.
    pub value: String,
    /// The bytes at the end of the line that are a comment.
    comment: Vec<u8>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct State {
    pub(super) document: Document,
    pub(super) fields: Vec<Field>,
    pub(super) opened: bool,
    pub(super) closing: Option<usize>,
    /// Lines between the fences that belong to no field.
    pub(super) strays: Vec<usize>,
}

impl State {
    pub fn parse(file: &[u8]) -> Self {
        Self::of(Document::parse(file))
    }

    fn of(document: Document) -> Self {
        let mut state = Self::default();
        for (index, line) in document.texts().filter(|(_, line)| !line.trim().is_empty()) {
            let last = state.fields.last_mut();
            if line.trim_end() == "---" {
                if state.opened || last.is_some() {
                    state.closing = Some(index);
                    break;
                }
                state.opened = true;
            } else if let Some(field) = field(document.bytes(index), index) {
                state.fields.push(field);
            } else if let Some(field) = last.filter(|_| line.starts_with([' ', '\t', '-'])) {
                field.continue_with(&line, index);
            } else {
                state.strays.push(index);
            }
        }
        Self { document, ..state }
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        self.document.to_bytes()
    }

    /// Whether the file is missing, or holds nothing of a state.
    pub fn is_lost(&self) -> bool {
        self.fields.is_empty()
    }

    pub fn field(&self, key: &str) -> Option<&Field> {
        self.fields.iter().find(|field| field.key == key)
    }

    pub fn get(&self, key: &str) -> Option<&str> {
        self.field(key).map(|field| field.value.as_str())
    }

    /// The value, unless it is empty or `none`.
    pub fn given(&self, key: &str) -> Option<&str> {
        self.get(key).filter(|value| !value.is_empty() && !value.eq_ignore_ascii_case("none"))
    }

    pub fn number(&self, key: &str) -> Option<u64> {
        self.get(key)?.parse().ok()
    }

    pub fn phase(&self) -> Option<Phase> {
        Phase::parse(self.get("phase")?)
    }

    /// The ticket that `task` starts with.
    pub fn ticket(&self) -> Option<Id> {
        Id::parse(self.get("task")?.split([' ', ':']).next()?)
    }

    /// Whether `sub pause` froze it.
    pub fn is_paused(&self) -> bool {
        self.phase() == Some(Phase::Blocked) && self.given("paused_from_phase").is_some()
    }

    /// `value` must be one line. It is quoted if it needs that, or if the value that it replaces was.
    pub fn set(&mut self, key: &str, value: &str) {
        let plain = value.starts_with(|c: char| c.is_ascii_alphabetic())
            && value.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
            && !["true", "false", "yes", "no", "on", "off", "null"].contains(&&*value.to_lowercase());
        self.put(key, value, !plain);
    }

    /// For a number, a time or a digest, which need no quotes.
    pub fn set_bare(&mut self, key: &str, value: &str) {
        self.put(key, value, false);
    }

    fn put(&mut self, key: &str, value: &str, needs_quotes: bool) {
        let old = self.field(key).cloned();
        if old.as_ref().is_some_and(|old| old.value == value) {
            return;
        }
        let line = if needs_quotes || old.as_ref().is_some_and(|old| old.raw.starts_with('"')) {
            format!("{key}: \"{}\"", value.replace('\\', "\\\\").replace('"', "\\\""))
        } else {
            format!("{key}: {value}")
        };
        let mut document = std::mem::take(&mut self.document);
        if let Some(old) = old {
            document.remove(old.lines.start + 1..old.lines.end);
            document.set(old.lines.start, [line.as_bytes(), &old.comment].concat());
        } else {
            let end = self.closing.or(self.fields.last().map(|field| field.lines.end));
            document.insert(end.unwrap_or(document.len()), line);
        }
        *self = Self::of(document);
    }

    pub fn remove(&mut self, key: &str) {
        if let Some(lines) = self.field(key).map(|field| field.lines.clone()) {
            self.document.remove(lines);
            *self = Self::of(std::mem::take(&mut self.document));
        }
    }
}

impl Field {
    /// A list item, or more of a value that is folded over several lines.
    fn continue_with(&mut self, line: &str, index: usize) {
        if self.lines.len() == 1 && matches!(self.raw.trim_end_matches(['-', '+']), "|" | ">") {
            self.value.clear();
        }
        if !self.value.is_empty() {
            self.value.push(' ');
        }
        self.value.push_str(line.trim());
        self.lines.end = index + 1;
    }
}

fn field(line: &[u8], index: usize) -> Option<Field> {
    let (key, rest) = line.split_once_str(":")?;
    let key = key.trim_ascii_end();
    if key.is_empty() || !key.iter().all(|byte| byte.is_ascii_alphanumeric() || *byte == b'_') {
        return None;
    }
    let raw = rest.trim_ascii();
    let (value, comment) = quoted(raw).unwrap_or_else(|| {
        let value = raw[..raw.find(" #").unwrap_or(raw.len())].trim_ascii_end();
        (value.to_str_lossy().into_owned(), &raw[value.len()..])
    });
    Some(Field {
        key: key.to_str_lossy().to_ascii_lowercase(),
        lines: index..index + 1,
        raw: raw.to_str_lossy().into_owned(),
        value,
        comment: comment.to_vec(),
    })
}

/// The value and the comment after it. Real files leave quotes inside a value unescaped.
fn quoted(raw: &[u8]) -> Option<(String, &[u8])> {
    let quote = *raw.first().filter(|first| b"\"'".contains(first))?;
    let is_escaped = |at: usize| {
        quote == b'"' && raw[..at].iter().rev().take_while(|byte| **byte == b'\\').count() % 2 == 1
    };
    let close = (1..raw.len()).filter(|at| raw[*at] == quote).find(|at| match &raw[at + 1..] {
        [] => true,
        rest => !is_escaped(*at) && rest[0].is_ascii_whitespace() && rest.trim_ascii().starts_with(b"#"),
    })?;
    let inner = raw[1..close].to_str_lossy();
    let value =
        if quote == b'"' { unescape_where(&inner, |c| "\\\"".contains(c)) } else { inner.replace("''", "'") };
    Some((value, &raw[close + 1..]))
}
