//! Lifts here-documents out of a script before it is parsed.
//!
//! The grammar takes their text for commands in everyday cases: `<<EOF 2>&1 | tail`, two on one line, or a
//! line that merely starts like the delimiter. It also misreads adjacent backquotes, a `$` inside a word,
//! and some backslashes, so those are respelled on the way.

use super::{Input, Shell};
use crate::shell::Word;
use crate::shell::word::{HOLE, joined};

/// Starts the file name that stands for a document, as in `cat < MARK0`.
const MARK: char = '\u{e000}';

pub(super) struct Document {
    text: Word,
    /// The delimiter was not quoted.
    expands: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Within {
    Parentheses,
    Arithmetic,
    Backquotes,
    DoubleQuotes,
}

struct Opening {
    delimiter: String,
    strips_tabs: bool,
    expands: bool,
}

struct Lifter<'a> {
    rest: &'a str,
    script: String,
    within: Vec<Within>,
    /// Documents opened on this line, whose text starts on the next.
    opened: Vec<Opening>,
    documents: &'a mut Vec<Document>,
}

pub(super) fn lift(text: &str, documents: &mut Vec<Document>) -> String {
    let mut lifter =
        Lifter { rest: text, script: String::new(), within: Vec::new(), opened: Vec::new(), documents };
    while !lifter.rest.is_empty() {
        lifter.advance();
    }
    lifter.read_documents();
    lifter.script
}

/// The length of the quoted text that `text` starts with, `start` bytes of it being the opening quote.
fn quoted_length(text: &str, start: usize, closing: u8, escapes: bool) -> usize {
    let mut at = start;
    while let Some(&byte) = text.as_bytes().get(at) {
        at += if escapes && byte == b'\\' { 2 } else { 1 };
        if byte == closing {
            return at;
        }
    }
    text.len()
}

impl Lifter<'_> {
    fn replace(&mut self, length: usize, with: &str) {
        self.script.push_str(with);
        self.rest = &self.rest[length..];
    }

    fn copy(&mut self, length: usize) {
        self.replace(length, &self.rest[..length]);
    }

    fn enter(&mut self, within: Within, length: usize) {
        self.within.push(within);
        self.copy(length);
    }

    fn leave(&mut self, with: &str) {
        self.within.pop();
        self.replace(1, with);
    }

    fn advance(&mut self) {
        let (rest, within) = (self.rest, self.within.last().copied());
        let characters = |count: usize| rest.chars().take(count).map(char::len_utf8).sum();
        match rest.as_bytes() {
            [b'\\', b'\n', ..] => self.replace(2, ""),
            [b'\\', letter, ..] if letter.is_ascii_alphabetic() && within != Some(Within::DoubleQuotes) => {
                self.replace(1, "");
            }
            [b'\\', b' ', ..] if within != Some(Within::DoubleQuotes) => self.replace(2, "' '"),
            [b'\\', ..] => self.copy(characters(2)),
            [b'`', ..] if within == Some(Within::Backquotes) => self.leave(")"),
            [b'`', ..] => {
                self.within.push(Within::Backquotes);
                self.replace(1, "$( ");
            }
            [b'$', b'(', b'(', ..] => {
                self.within.push(Within::Arithmetic);
                self.enter(Within::Arithmetic, 3);
            }
            [b'$', b'(', ..] => self.enter(Within::Parentheses, 2),
            [b'$', next, ..] if next.is_ascii_alphanumeric() || *next == b'_' => {
                let length = if next.is_ascii_digit() { 1 } else { name_length(&rest[1..]) };
                self.replace(1 + length, &format!("${{{}}}", &rest[1..=length]));
            }
            [b'$', next, ..] if b"{[@*#?-$!".contains(next) => self.copy(2),
            [b'$', next @ ..]
                if within == Some(Within::DoubleQuotes) || !matches!(next, [b'\'' | b'"', ..]) =>
            {
                self.replace(1, "\\$");
            }
            [b'"', ..] if within == Some(Within::DoubleQuotes) => self.leave("\""),
            _ if within == Some(Within::DoubleQuotes) => self.copy(characters(1)),
            [b'"', ..] => self.enter(Within::DoubleQuotes, 1),
            [b'\'', ..] => self.copy(quoted_length(rest, 1, b'\'', false)),
            [b'$', b'\'', ..] => self.copy(quoted_length(rest, 2, b'\'', true)),
            [b'#', ..]
                if self.script.is_empty() || self.script.ends_with([' ', '\t', '\n', ';', '&', '|']) =>
            {
                self.replace(rest.find('\n').unwrap_or(rest.len()), "");
            }
            [b'(', next @ ..] if next.starts_with(b"(") || within == Some(Within::Arithmetic) => {
                self.enter(Within::Arithmetic, 1);
            }
            [b'(', ..] => self.enter(Within::Parentheses, 1),
            [b')', ..] if within != Some(Within::Backquotes) => self.leave(")"),
            [b'<', b'<', b'<', ..] => self.copy(3),
            [b'<', b'<', ..] if within != Some(Within::Arithmetic) => self.open_document(),
            [b'\n', ..] => {
                self.copy(1);
                self.read_documents();
            }
            _ => self.copy(characters(1)),
        }
    }

    fn open_document(&mut self) {
        let strips_tabs = self.rest.starts_with("<<-");
        let word = self.rest[2 + usize::from(strips_tabs)..].trim_start_matches([' ', '\t']);
        let mut length = 0;
        while let Some(byte) = word.as_bytes().get(length).filter(|byte| !b" \t\n;&|<>()`".contains(byte)) {
            length += if b"'\"".contains(byte) { quoted_length(&word[length..], 1, *byte, false) } else { 1 };
        }
        let delimiter = word[..length].replace(['\'', '"', '\\'], "");
        let number = self.documents.len() + self.opened.len();
        self.opened.push(Opening { expands: delimiter.len() == length, delimiter, strips_tabs });
        self.rest = word;
        self.replace(length, &format!("< {MARK}{number} "));
    }

    fn read_documents(&mut self) {
        for Opening { delimiter, strips_tabs, expands } in std::mem::take(&mut self.opened) {
            let mut text = String::new();
            while let Some(line) = self.rest.split_inclusive('\n').next() {
                let bare = if strips_tabs { line.trim_start_matches('\t') } else { line };
                let after = bare.strip_prefix(&delimiter);
                // Bash also takes `EOF)` for the end, inside a substitution.
                if let Some(after) = after.filter(|after| after.starts_with(')') && !self.within.is_empty()) {
                    self.replace(line.len() - after.len(), "");
                    break;
                }
                self.replace(line.len(), "");
                if matches!(after, Some("" | "\n")) {
                    break;
                }
                text.push_str(bare);
            }
            self.documents.push(Document { text: Word::literal(text), expands });
        }
    }
}

impl Shell<'_> {
    /// The text of the document that `file` stands for, if it stands for one.
    pub(super) fn document(&mut self, file: &Word) -> Option<Word> {
        let document = self.documents.get(file.text().strip_prefix(MARK)?.parse::<usize>().ok()?)?;
        let text = document.text.clone();
        let is_plain = !document.expands || !self.spend(text.text().len());
        Some(if is_plain { text } else { Word::literal(self.expand_document(text.text())) })
    }

    fn expand_document(&mut self, mut rest: &str) -> String {
        let mut text = String::new();
        while let Some(at) = rest.find(['\\', '$', '`']).filter(|_| self.spend(0)) {
            text.push_str(&rest[..at]);
            rest = &rest[at..];
            let name = name_length(&rest[1..]);
            let (length, value) = match rest.as_bytes() {
                [b'\\', b'\\' | b'$' | b'`' | b'\n', ..] => (2, Some(rest[1..2].replace('\n', ""))),
                [b'$', b'(', b'(', ..] => (3, None),
                [b'$', b'(', ..] => self.substitute(rest, 2, closing_parenthesis(rest)),
                [b'`', ..] => self.substitute(rest, 1, rest[1..].find('`').map(|at| at + 1)),
                [b'$', next, ..] if *next == b'{' || name > 0 => {
                    let length = if name > 0 { 1 + name } else { quoted_length(rest, 2, b'}', false) };
                    (length, self.parameter(&rest[..length]).map(|values| joined(&values, " ")))
                }
                _ => (1, Some(rest[..1].to_owned())),
            };
            text.push_str(&value.filter(|value| self.spend(value.len())).unwrap_or_else(|| HOLE.to_string()));
            rest = &rest[length..];
        }
        text + rest
    }

    /// The length of the substitution that `text` starts with, and what it prints.
    fn substitute(&mut self, text: &str, start: usize, end: Option<usize>) -> (usize, Option<String>) {
        let Some(end) = end else { return (text.len(), None) };
        let outcome = self.subshell(|shell| shell.source(&text[start..end], &Input::default()));
        (end + 1, outcome.output.map(|output| output.text().trim_end_matches('\n').to_owned()))
    }
}

pub(super) fn name_length(text: &str) -> usize {
    text.bytes().take_while(|byte| byte.is_ascii_alphanumeric() || *byte == b'_').count()
}

fn closing_parenthesis(text: &str) -> Option<usize> {
    let (mut at, mut depth) = (0, 0_usize);
    loop {
        match *text.as_bytes().get(at)? {
            b'(' => depth += 1,
            b')' if depth == 1 => return Some(at),
            b')' => depth -= 1,
            quote @ (b'\'' | b'"') => at += quoted_length(&text[at..], 1, quote, quote == b'"') - 1,
            _ => {}
        }
        at += 1;
    }
}
