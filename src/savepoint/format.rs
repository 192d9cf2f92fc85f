//! Writes tags in canonical order and spelling. Nothing outside a tag changes, and nothing is made up.

use std::collections::HashSet;

use super::instant;
use super::item::{Item, Kind};
use super::key::{IMPORTANCES, Key, VERSIONS};
use super::tag::{OPENING, Tag};

/// Whether it is certain what each line of the tag is. Other tags are left for their author.
pub(super) fn is_formattable(text: &[u8], tag: &Tag) -> bool {
    // The `#` line's key is empty, so a second one counts as a repeat.
    let mut keys = HashSet::new();
    let is_plain = |item: &Item| {
        !item.is_stray() && !item.crowded && keys.insert(item.key_spot().of(text).to_ascii_lowercase())
    };
    tag.extent().is_some() && tag.items.iter().all(is_plain)
}

/// The canonical spelling of a value from a closed vocabulary, or of a timestamp.
pub(super) fn respelled(item: &Item) -> Option<String> {
    let among = |words: [&str; 3]| {
        let lower = item.bare_value().trim_matches(['"', '\'']).to_ascii_lowercase();
        words.into_iter().find(|word| *word == lower.trim_start_matches('v')).map(str::to_owned)
    };
    match item.key()? {
        Key::ProtocolVersion => among(VERSIONS),
        Key::Importance => among(IMPORTANCES),
        Key::Timestamp => instant::canonical(item.bare_value()),
        _ => None,
    }
}

/// The ending of the first line of `text`.
pub(super) fn line_ending(text: &[u8]) -> &'static str {
    match memchr::memchr2(b'\n', b'\r', text).map(|at| &text[at..]) {
        Some([b'\r', b'\n', ..]) => "\r\n",
        Some([b'\r', ..]) => "\r",
        _ => "\n",
    }
}

/// A whole tag from `<` to `/>`, with `margin` before every line but the first.
pub(super) fn layout(lines: impl Iterator<Item = Vec<u8>>, margin: &[u8], ending: &str) -> Vec<u8> {
    let mut tag = OPENING.as_bytes().to_vec();
    for line in lines {
        tag.extend([ending.as_bytes(), margin, b"  ", &line].concat());
    }
    tag.extend([ending.as_bytes(), margin, b"/>"].concat());
    tag
}

pub(super) fn formatted<'a>(text: &[u8], tags: impl Iterator<Item = &'a Tag>) -> Vec<u8> {
    let (mut result, mut copied) = (Vec::with_capacity(text.len()), 0);
    for tag in tags {
        let Some(extent) = tag.extent().filter(|_| is_formattable(text, tag)) else { continue };
        let mut items: Vec<&Item> = tag.items.iter().collect();
        items.sort_by_key(|item| (item.kind == Kind::Headline, item.key().is_none(), item.key()));
        let lines = items.into_iter().map(|item| line(text, item));
        result.extend(&text[copied..extent.start]);
        let gap = if tag.margin.closer.is_empty() { "" } else { " " };
        let ending = [gap, tag.margin.closer, line_ending(&text[extent.start..])].concat();
        result.extend(layout(lines, &tag.margin.text, &ending));
        copied = extent.end;
    }
    result.extend(&text[copied..]);
    result
}

/// Values are copied as bytes, so text in a legacy code page survives.
fn line(text: &[u8], item: &Item) -> Vec<u8> {
    let (whole, value) = (item.spot.of(text), item.value_spot().of(text));
    if item.kind == Kind::Headline {
        return if value.is_empty() || whole.starts_with(b"##") {
            whole.to_vec()
        } else {
            [b"# ", value].concat()
        };
    }
    let respelled = respelled(item);
    let value = respelled.as_ref().map_or(value, String::as_bytes);
    // Closing the gap before `//` would turn an unknown field into a web address.
    let colon: &[u8] = if item.key().is_none() && value.starts_with(b"//") { b": " } else { b":" };
    [&item.key_spot().of(text).to_ascii_lowercase(), colon, value].concat()
}
