//! One line inside a tag: a field, the `#` line, or something that is neither.

use bstr::ByteSlice;

use super::key::Key;
use super::margin::{trim, trim_start};
use super::tag::Spot;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    /// `None` for a key that the specification lacks.
    Field(Option<Key>),
    Headline,
    Stray,
}

#[derive(Clone, Debug)]
pub(super) struct Item {
    pub kind: Kind,
    /// All of it, less the space around it.
    pub spot: Spot,
    pub key_length: usize,
    /// What follows the colon or the `#`.
    pub value: String,
    pub value_start: usize,
    /// It follows another field on its line.
    pub crowded: bool,
}

impl Item {
    /// `spot` must not be empty.
    pub fn read(text: &[u8], spot: Spot) -> Self {
        let content = spot.of(text);
        let (kind, key_length, value) = match field(content) {
            _ if content[0] == b'#' => (Kind::Headline, 0, trim_start(&content[1..])),
            Some((key, value)) => (Kind::Field(Key::named(key)), key.len(), value),
            None => (Kind::Stray, 0, content),
        };
        let value_start = spot.end - value.len();
        Self { kind, spot, key_length, value: value.to_str_lossy().into_owned(), value_start, crowded: false }
    }

    pub fn key(&self) -> Option<Key> {
        if let Kind::Field(key) = self.kind { key } else { None }
    }

    pub fn is_stray(&self) -> bool {
        self.kind == Kind::Stray
    }

    /// Whether a JSX or XML element could hold this line.
    pub fn resembles_markup(&self, text: &[u8]) -> bool {
        let content = self.spot.of(text);
        is_attribute(content) || (self.is_stray() && content.ends_with(b">"))
    }

    /// Whether, as markup, it would make the next lines part of a string, an expression or an element's text.
    pub fn opens_nested_text(&self, text: &[u8]) -> bool {
        let content = self.spot.of(text);
        let count = |mark: u8| memchr::memchr_iter(mark, content).count();
        let is_unpaired = |open: u8, close: u8| count(open) != count(close);
        self.resembles_markup(text)
            && (is_unpaired(b'{', b'}')
                || b"\"'`".iter().any(|quote| count(*quote) % 2 == 1)
                || (content.ends_with(b">") && !content.starts_with(b"<"))
                || (content.starts_with(b"/*") && !content.ends_with(b"*/")))
    }

    pub fn key_spot(&self) -> Spot {
        Spot { end: self.spot.start + self.key_length, ..self.spot }
    }

    pub fn value_spot(&self) -> Spot {
        Spot { start: self.value_start, ..self.spot }
    }

    pub fn bare_value(&self) -> &str {
        unbracketed(&self.value)
    }
}

/// Real savepoints sometimes keep the template's brackets.
pub(super) fn unbracketed(value: &str) -> &str {
    let inner = value.strip_prefix('[').and_then(|rest| rest.strip_suffix(']'));
    inner.filter(|inner| !inner.contains(['[', ']'])).map_or(value, str::trim)
}

fn is_key_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-')
}

fn field(content: &[u8]) -> Option<(&[u8], &[u8])> {
    let (key, rest) = content.split_at(content.iter().take_while(|byte| is_key_byte(**byte)).count());
    let value = trim_start(rest).strip_prefix(b":")?;
    let is_address = value.starts_with(b"//") && Key::named(key).is_none();
    (key.first()?.is_ascii_alphabetic() && !is_address).then(|| (key, trim_start(value)))
}

/// `name="x"`, `xlink:href='x'`, `on:click={x}`, `{...props}` or a comment.
fn is_attribute(content: &[u8]) -> bool {
    let name = content.iter().take_while(|byte| is_key_byte(**byte) || b":.@|".contains(byte)).count();
    let assigned = trim_start(&content[name..]).strip_prefix(b"=").map(trim_start);
    // In `context:x=1 broke the build`, the colon is no namespace.
    let is_value =
        |value: &[u8]| !content[..name].contains(&b':') || matches!(value, [b'"' | b'\'' | b'{', ..]);
    matches!(content, [b'{', ..] | [b'/', b'/' | b'*', ..]) || assigned.is_some_and(is_value)
}

/// Splits lines that hold several fields, so that the later ones are not also reported as missing.
pub(super) fn split_crowded(text: &[u8], items: Vec<Item>) -> Vec<Item> {
    let mut present = [false; Key::ALL.len()];
    for key in items.iter().filter_map(Item::key) {
        present[key as usize] = true;
    }
    let has_headline = items.iter().any(|item| item.kind == Kind::Headline);
    let mut split = Vec::with_capacity(items.len());
    for mut item in items {
        // More fields than exist would only repeat the finding.
        for _ in 0..=Key::ALL.len() {
            let Some(start) = second_item(text, &item, present, has_headline) else { break };
            let first =
                trim(&text[item.spot.start..start]).trim_end_with(|c| matches!(c, ',' | ';' | '|' | ' '));
            let first = Item::read(text, Spot { end: item.spot.start + first.len(), ..item.spot });
            split.push(Item { crowded: item.crowded, ..first });
            item = Item { crowded: true, ..Item::read(text, Spot { start, ..item.spot }) };
        }
        split.push(item);
    }
    split
}

/// Where another item starts in `item`'s value. The freer a field's text, the more it takes to think so.
fn second_item(
    text: &[u8],
    item: &Item,
    present: [bool; Key::ALL.len()],
    has_headline: bool,
) -> Option<usize> {
    let Kind::Field(key) = item.kind else { return None };
    let is_word = key.is_some_and(|key| key.is_required() || key == Key::Importance);
    let is_prose = matches!(key, None | Some(Key::Context | Key::Influence));
    (item.value_start..item.spot.end).find(|&at| {
        let (before, rest) = (text[at - 1], &text[at..item.spot.end]);
        if !matches!(before, b' ' | b'\t' | b',' | b';' | b'|') {
            return false;
        }
        if rest.starts_with(b"# ") {
            return !has_headline;
        }
        let Some(other) = field(rest).and_then(|(name, _)| Key::named(name)) else { return false };
        is_word || (!present[other as usize] && (!is_prose || other.is_required()))
    })
}
