//! Finds the savepoints in a text, and tells them from whatever else is called `<Savepoint`.
//!
//! Reading a tag stops at the next opening, so the time is linear however many are left unclosed.

use std::ops::Range;
use std::sync::LazyLock;

use bstr::ByteSlice;
use memchr::memmem::Finder;

use super::fence::Fences;
use super::instant::is_placeholder;
use super::item::{Item, Kind, split_crowded};
use super::key::Key;
use super::margin::{self, Margin};
use super::tag::{Form, OPENING, Spot, Tag};

/// How far above `<Savepoint>` the piped header of version 2 is looked for.
const HEADER_REACH: usize = 12;

/// Rules out nearly every file at the speed of a substring search.
pub(super) fn may_hold_tag(text: &[u8]) -> bool {
    static ENDINGS: LazyLock<[Finder; 2]> = LazyLock::new(|| ["oint", "OINT"].map(Finder::new));
    const LEAD: usize = "<Savep".len();
    let opens = |at: usize| at >= LEAD && after_opening(&text[at - LEAD..]).is_some();
    ENDINGS.iter().any(|ending| ending.find_iter(text).any(opens))
}

fn after_opening(content: &[u8]) -> Option<&[u8]> {
    let (name, rest) = content.split_at_checked(OPENING.len())?;
    let name_ends = || {
        matches!(rest, [] | [b'>' | b'/', ..] | [b'*', b'/', ..] | [b'-', b'-', b'>', ..])
            || margin::trim_start(rest).len() < rest.len()
    };
    (name.eq_ignore_ascii_case(OPENING.as_bytes()) && name_ends()).then_some(rest)
}

pub(super) fn tags(text: &[u8], is_markdown: bool) -> Vec<Tag> {
    let mut scanner = Scanner { text, lines: lines(text), fences: Fences::new(is_markdown) };
    let (mut tags, mut index) = (Vec::new(), 0);
    while index < scanner.lines.len() {
        let (line, next) = (scanner.line(index), scanner.line(index + 1));
        scanner.fences.advance(line, next);
        index += 1;
        let taken = tags.last().and_then(Tag::extent).map_or(0, |extent| extent.end);
        if let Some(tag) = scanner.tag_at(index - 1, taken) {
            index = tag.items.iter().map(|item| item.spot.line).fold(index, usize::max);
            tags.push(tag);
        }
    }
    tags.retain(|tag| !tag.field(Key::Timestamp).is_some_and(|item| is_placeholder(&item.value)));
    tags
}

/// Each line without its ending, which may be LF, CRLF or CR.
fn lines(text: &[u8]) -> Vec<Range<usize>> {
    let (mut lines, mut start) = (Vec::new(), 0);
    for end in memchr::memchr2_iter(b'\n', b'\r', text) {
        if end >= start {
            lines.push(start..end);
            start = end + if text[end..].starts_with(b"\r\n") { 2 } else { 1 };
        }
    }
    lines.push(start..text.len());
    lines
}

struct Scanner<'a> {
    text: &'a [u8],
    lines: Vec<Range<usize>>,
    fences: Fences,
}

impl<'a> Scanner<'a> {
    /// Empty past the end.
    fn line(&self, index: usize) -> &'a [u8] {
        self.lines.get(index).map_or(b"", |range| &self.text[range.clone()])
    }

    /// Where `tail`, the end of a line, lies once trimmed.
    fn spot(&self, index: usize, tail: &[u8]) -> Spot {
        let start = self.lines[index].end - margin::trim_start(tail).len();
        Spot { line: index + 1, start, end: start + margin::trim(tail).len() }
    }

    /// Like `spot`, less the end of a comment that `margin` closes on every line.
    fn inner_spot(&self, index: usize, tail: &[u8], margin: &Margin) -> Option<Spot> {
        let spot = self.spot(index, tail);
        let inner = spot.of(self.text).strip_suffix(margin.closer.as_bytes())?;
        Some(Spot { end: spot.start + margin::trim(inner).len(), ..spot })
    }

    /// `taken` is where the last tag ended. Joining files that lack a final newline puts the next one there.
    fn tag_at(&self, index: usize, taken: usize) -> Option<Tag> {
        let line = self.line(index).get(taken.saturating_sub(self.lines[index].start)..)?;
        let content = margin::content(line);
        let after = after_opening(content)?;
        let prefix = &line[..line.len() - content.len()];
        let margin =
            Margin::boxed(prefix, after).unwrap_or_else(|| Margin::after(prefix, self.line(index + 1)));
        let rest = self.inner_spot(index, after, &margin)?;
        let start = self.spot(index, content).start;
        let mut tag = Tag {
            opening: Spot { line: index + 1, start, end: start + OPENING.len() },
            fenced: self.fences.inside(),
            form: Form::Unclosed,
            margin,
            items: Vec::new(),
        };
        if rest.of(self.text) == b">" {
            return self.element(index, tag, rest);
        }
        let mut first = rest;
        if let Some(inside) = rest.of(self.text).strip_suffix(b"/>") {
            tag.form = Form::Closed(rest.end);
            first.end = first.start + margin::trim(inside).len();
        }
        if first.start < first.end {
            let item = Item::read(self.text, first);
            // A sentence that begins with the tag, or a sketch of one.
            let is_elided = item.value.contains("...") || item.value.contains('…');
            if item.value.contains("/>") || (is_elided && !item.value.contains("timestamp:")) {
                return None;
            }
            tag.items.push(item);
        }
        if tag.form == Form::Unclosed {
            self.read_body(index, &mut tag);
        }
        tag.items = split_crowded(self.text, tag.items);
        is_savepoint(self.text, &tag).then_some(tag)
    }

    /// `<Savepoint>` is XML, unless version 2's pipes are next to it or version 3's fields are in it.
    fn element(&self, index: usize, mut tag: Tag, bracket: Spot) -> Option<Tag> {
        let near = || (index.saturating_sub(HEADER_REACH)..self.lines.len().min(index + 2)).rev();
        let content = |at: usize| margin::content(self.line(at));
        if near().any(|at| content(at).starts_with(b"|||")) {
            let spots = near().map(|at| self.spot(at, content(at).trim_start_with(|c| c == '|')));
            let items = spots.filter(|spot| spot.start < spot.end).map(|spot| Item::read(self.text, spot));
            let mut header: Vec<Item> = items.filter(|item| matches!(item.kind, Kind::Field(_))).collect();
            // What lies above the header is not part of it.
            let top = near().filter(|at| content(*at).starts_with(b"|||")).min()?;
            let floor = near().find(|at| *at < index && content(*at).starts_with(b"</")).unwrap_or(0);
            header.retain(|item| item.spot.line > top.max(floor));
            return (!header.is_empty()).then_some(Tag { form: Form::Version2, items: header, ..tag });
        }
        self.read_body(index, &mut tag);
        tag.value(Key::ProtocolVersion).filter(|version| version.starts_with("3."))?;
        tag.items.insert(0, Item::read(self.text, bracket));
        Some(tag)
    }

    fn read_body(&self, opening: usize, tag: &mut Tag) {
        let mut has_headline = false;
        for index in opening + 1..self.lines.len() {
            let line = self.line(index);
            if self.fences.ends_at(line) {
                break;
            }
            if margin::trim(line).is_empty() {
                continue;
            }
            let lazily = || tag.margin.strip_lazily(line, self.line(index - 1));
            let content = tag.margin.strip(line).or_else(lazily);
            let Some(spot) = content.and_then(|content| self.inner_spot(index, content, &tag.margin)) else {
                break;
            };
            let content = spot.of(self.text);
            if content.is_empty() {
                continue;
            }
            if content.starts_with(b"/>") {
                tag.form = Form::Closed(spot.start + 2);
                return;
            }
            // The `#` line may begin with the tag's name, which elsewhere opens a tag in a comment.
            let is_headline = content[0] == b'#' && !std::mem::replace(&mut has_headline, true);
            let is_end_tag = content.get(..11).is_some_and(|name| name.eq_ignore_ascii_case(b"</savepoint"));
            if is_end_tag || (!is_headline && after_opening(margin::content(line)).is_some()) {
                break;
            }
            tag.items.push(Item::read(self.text, spot));
        }
        tag.items.truncate(unclosed_length(tag));
    }
}

/// How many items belong to a tag that never closes. The prose after it is not its content, or any edit
/// further down the file would count as changing it.
fn unclosed_length(tag: &Tag) -> usize {
    let (mut line, mut past_headline) = (tag.opening.line, false);
    let belongs = |item: &&Item| {
        let belongs = item.key().is_some() || (!past_headline && item.spot.line <= line + 1);
        past_headline |= item.kind == Kind::Headline;
        line = item.spot.line;
        belongs
    };
    tag.items.iter().take_while(belongs).count()
}

/// Whether the protocol's own fields come before anything that markup would have.
fn is_savepoint(text: &[u8], tag: &Tag) -> bool {
    let (Some(first), Some(last)) = (tag.items.first(), tag.items.last()) else { return false };
    let (is_closed, has_headline) = (tag.extent().is_some(), tag.headlines().next().is_some());
    // `#<Savepoint id: 1, timestamp: 9>` is how a program prints an object.
    if !is_closed && !has_headline && last.value.ends_with('>') && !last.value.ends_with("/>") {
        return false;
    }
    let before_markup = || tag.items.iter().take_while(|item| !item.resembles_markup(text));
    if before_markup().any(|item| item.key() == Some(Key::ProtocolVersion)) {
        return true;
    }
    // A slip such as `project=mailer` looks like markup, but no element holds a `#` line among its attributes.
    let required = tag.items.iter().filter_map(Item::key).filter(|key| key.is_required()).count();
    let is_flat = || !tag.items.iter().any(|item| item.opens_nested_text(text));
    if is_closed && required >= 3 && has_headline && is_flat() {
        return true;
    }
    // Without a version, the less it starts like a savepoint the more of its fields it must have.
    let known = before_markup().filter_map(Item::key).count();
    // With no space after it, the `#` names a slot in Vue.
    let is_headed = is_closed
        && before_markup().count() == tag.items.len()
        && tag.headlines().any(|item| item.value_start > item.spot.start + 1);
    match first.kind {
        // A lone `function: rolls back` is a line of somebody's documentation.
        Kind::Field(Some(key)) => {
            let is_tight = key.is_required() && first.value_start == first.key_spot().end + 1;
            known > 1 || (known > 0 && (has_headline || is_tight || (is_closed && tag.items.len() > 1)))
        }
        Kind::Headline => known > 0 || is_headed,
        Kind::Field(None) => known >= 3 || (known > 0 && is_closed) || is_headed,
        Kind::Stray => known >= 3 && is_closed,
    }
}
