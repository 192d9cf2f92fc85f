//! Splits an OUTBOX into entries and fields.
//!
//! An entry's heading always starts an entry, even inside a fence: no line of a diff starts with `#`, and
//! a fence that was never closed must not swallow the entries after it.

use std::borrow::Cow;
use std::ops::Range;

use bstr::ByteSlice;

use super::{Entry, Field};
use crate::saipen::markdown::{closes, fence, indent};

#[derive(Clone, Copy)]
struct Line<'a> {
    number: usize,
    start: usize,
    /// Without the line ending.
    text: &'a [u8],
    end: usize,
}

pub(super) fn entries(bytes: &[u8]) -> Vec<Entry> {
    let bytes = &*with_line_feeds(bytes);
    let lines = lines(bytes);
    let mut headings = Vec::new();
    let mut at = 0;
    while at < lines.len() {
        if let Some(heading) = heading(lines[at].text) {
            headings.push((at, heading));
        } else if headings.is_empty() && lines[at].text.starts_with(b"<!--") {
            // A template may show an example entry in its opening comment.
            at += lines[at..].iter().position(|line| line.text.contains_str("-->")).unwrap_or(0);
        }
        at += 1;
    }
    let ends = headings.iter().skip(1).map(|(at, _)| *at).chain([lines.len()]);
    (headings.iter().zip(ends))
        .map(|((start, (id, title)), end)| Entry {
            id: id.clone(),
            title: title.clone(),
            line: lines[*start].number,
            range: lines[*start].start..lines[end - 1].end,
            fields: fields(bytes, &lines[start + 1..end]),
        })
        .collect()
}

/// Up to the first line feed, a lone CR ends a line. After that it may be a byte of a diff. No byte moves.
pub(super) fn with_line_feeds(bytes: &[u8]) -> Cow<'_, [u8]> {
    let first = bytes.lines().next().unwrap_or_default();
    // `\r\r\n` is one ending that has been converted twice.
    let first = first.strip_suffix(b"\r").filter(|_| first.len() < bytes.len()).unwrap_or(first);
    if !first.contains(&b'\r') {
        return bytes.into();
    }
    [&first.replace("\r", "\n")[..], &bytes[first.len()..]].concat().into()
}

/// A mark of encoding that joined files leave, a stray control byte or a byte that is no text.
fn is_invisible(c: char) -> bool {
    (c.is_control() && !c.is_whitespace())
        || matches!(c, '\u{feff}' | '\u{200b}'..='\u{200f}' | '\u{2060}' | char::REPLACEMENT_CHARACTER)
}

fn lines(bytes: &[u8]) -> Vec<Line<'_>> {
    let body = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    let mut end = bytes.len() - body.len();
    (body.lines_with_terminator().zip(1..))
        .map(|(line, number)| {
            let start = end;
            end += line.len();
            Line { number, start, text: line.lines().next().unwrap_or_default(), end }
        })
        .collect()
}

/// `## PY-001: title`, as its id and title.
fn heading(line: &[u8]) -> Option<(String, String)> {
    let line = line.trim_start_with(is_invisible);
    let level = line.iter().take_while(|byte| **byte == b'#').count();
    if !matches!(level, 2 | 3) {
        return None;
    }
    let text = line[level..].to_str_lossy();
    let text = text.trim_start_matches(|c: char| c.is_whitespace() || is_invisible(c) || "[*`".contains(c));
    let (id, rest) =
        text.split_at(text.find(|c: char| !c.is_alphanumeric() && !"-_.".contains(c)).unwrap_or(text.len()));
    let (prefix, number) = id.rsplit_once('-')?;
    // A third-level heading is more often a part of an entry's details, such as `### UTF-8 handling`.
    let is_entry = prefix.starts_with(char::is_alphanumeric)
        && number.starts_with(|c: char| c.is_ascii_digit())
        && prefix.contains(char::is_alphabetic)
        && (level == 2 || rest.starts_with(':'));
    let title =
        rest.trim_start_matches([']', '*', '`', ':', ' ', '\t', '—', '–']).trim_start_matches("- ").trim();
    is_entry.then(|| (id.to_owned(), title.to_owned()))
}

struct Key {
    name: String,
    indent: usize,
    /// Written `- key: value`, which a removed line of a diff or a bullet of prose can also be.
    plain: bool,
    value_at: usize,
}

/// `- **key:** value`, `* **key**: value`, `• key: value` and the like.
fn key(line: &[u8]) -> Option<Key> {
    let text = line.trim_ascii_start();
    let bullet = ["- ", "* ", "•"].into_iter().find(|bullet| text.starts_with_str(bullet));
    let after_bullet = text[bullet.map_or(0, str::len)..].trim_ascii_start();
    let bold = after_bullet.strip_prefix(b"**");
    let (name, rest) = bold.or(bullet.map(|_| after_bullet))?.split_once_str(":")?;
    let (name, value) = match (bold, name.strip_suffix(b"**")) {
        (Some(_), Some(name)) => (name, rest),
        (Some(_), None) => (name, rest.strip_prefix(b"**")?),
        (None, _) => (name, rest),
    };
    let fits = |byte: &u8| bold.is_some() || byte.is_ascii_alphanumeric() || b"_- ".contains(byte);
    (!name.is_empty() && name.iter().all(fits) && !name.contains(&b'*')).then(|| Key {
        name: name.trim_ascii().to_str_lossy().to_lowercase().replace([' ', '-'], "_"),
        indent: indent(line),
        plain: bold.is_none() && bullet != Some("•"),
        value_at: line.len() - value.trim_ascii_start().len(),
    })
}

fn fields(bytes: &[u8], lines: &[Line]) -> Vec<Field> {
    // The first field shows how this entry writes them.
    let Some(style) = lines.iter().find_map(|line| key(line.text)) else { return Vec::new() };
    let field_key =
        |line: &Line| key(line.text).filter(|key| key.indent <= style.indent && (style.plain || !key.plain));
    let mut fields = Vec::new();
    let mut at = 0;
    while at < lines.len() {
        let line = lines[at];
        at += 1;
        let Some(key) = field_key(&line) else {
            at += fenced_length(line.text, &lines[at..], |line| field_key(line).is_some());
            continue;
        };
        let head = line.text[key.value_at..].trim_ascii_end();
        at += fenced_length(head, &lines[at..], |line| field_key(line).is_some());
        // Directly below a line of a diff, `---` removes a line.
        let is_in_diff = |at: usize| {
            let above = lines[at - 1].text;
            key.name == "patch"
                && lines[at].text == b"---"
                && matches!(above, [b' ' | b'+' | b'-' | b'@', ..])
                && fence(above).is_none()
                && lines[at - 1].number != line.number
        };
        while let Some(next) = lines
            .get(at)
            .filter(|next| field_key(next).is_none() && (!ends_field(next.text) || is_in_diff(at)))
        {
            at += 1 + fenced_length(next.text, &lines[at + 1..], |line| field_key(line).is_some());
        }
        let first_line: Range<usize> = line.start + key.value_at..line.start + key.value_at + head.len();
        let end = lines[at - 1].end;
        fields.push(Field {
            key: key.name,
            line: line.number,
            range: line.start..end,
            first_line,
            head: head.into(),
            body: bytes[line.end..end].into(),
        });
    }
    fields
}

fn ends_field(line: &[u8]) -> bool {
    line.starts_with(b"## ") || line.starts_with(b"# ") || line == b"---"
}

/// How many of the lines `below` belong to the fence that `opening` starts; 0 if it starts none.
fn fenced_length(opening: &[u8], below: &[Line], is_field: impl Fn(&Line) -> bool) -> usize {
    let Some(run) = fence(opening) else { return 0 };
    let body_margin =
        below.iter().find(|line| !line.text.trim_ascii().is_empty()).map_or(0, |line| indent(line.text));
    let margin = indent(opening).max(body_margin);
    let closed =
        |lines: &[Line]| lines.iter().position(|line| closes(line.text, run, margin)).map(|at| at + 1);
    let before_field = below.iter().position(is_field).unwrap_or(below.len());
    // In a fence that is not indented, a removed line can look just like a field.
    closed(if body_margin == 0 { below } else { &below[..before_field] }).unwrap_or(before_field)
}
