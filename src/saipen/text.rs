//! Keeps people's words as words inside files whose lines, pipes and brackets have a meaning.

use anyhow::{Result, bail};

use crate::model::{Failure, printable};

/// The most bytes that one title, reason or event may have.
pub const LONGEST: usize = 4096;

/// Every kind of line break becomes a space, and other control characters are spelled out.
pub fn one_line(text: &str) -> String {
    let breaks = |c: char| matches!(c, '\t'..='\r' | '\x1c'..='\x1e' | '\u{85}' | '\u{2028}' | '\u{2029}');
    let parts: Vec<&str> = text.split(breaks).map(str::trim).filter(|part| !part.is_empty()).collect();
    // Upstream takes the replacement character for a sign of corruption.
    printable(parts.join(" ")).replace('\u{fffd}', "U+FFFD")
}

/// What a user typed as `what`, on one line. Empty and overlong text is refused.
pub fn typed(what: &str, text: &str) -> Result<String> {
    if text.len() > LONGEST {
        bail!(
            Failure::cannot_run(format!("the {what} has {} bytes, and the limit is {LONGEST}", text.len()))
                .hint("put the long text in a file under `.saipen/kitchen/` and name that file")
        );
    }
    let line = one_line(text);
    if line.is_empty() {
        bail!(Failure::cannot_run(format!("the {what} is empty")));
    }
    Ok(line)
}

pub fn typed_if_any(what: &str, text: Option<&str>) -> Result<Option<String>> {
    text.map(|text| typed(what, text)).transpose()
}

/// The first `most` characters, with an ellipsis if there were more.
pub fn clipped(text: &str, most: usize) -> String {
    text.char_indices().nth(most).map_or_else(|| text.to_owned(), |(at, _)| format!("{}…", &text[..at]))
}

/// One part of a line that is split at ` | `. It cannot open a field or a second ticket, nor open or close a comment.
pub fn escape(text: &str) -> String {
    let mut text =
        text.replace('\\', "\\\\").replace('|', "\\|").replace("<!--", "<\\!--").replace("-->", "--\\>");
    for opener in ["[ ", "[x", "[X", "[/", "[MARKHUNT"] {
        text = text.replace(&format!("{opener}]"), &format!("{opener}\\]"));
    }
    text
}

/// Undoes `escape`. Any other backslash, as in a Windows path that someone typed, stays.
pub fn unescape(text: &str) -> String {
    unescape_where(text, |c| matches!(c, '\\' | '|' | ']' | '!' | '>'))
}

pub(super) fn unescape_where(text: &str, is_escaped: impl Fn(char) -> bool) -> String {
    let mut plain = String::with_capacity(text.len());
    let mut chars = text.chars().peekable();
    while let Some(c) = chars.next() {
        let escaped = if c == '\\' { chars.next_if(|next| is_escaped(*next)) } else { None };
        plain.push(escaped.unwrap_or(c));
    }
    plain
}

/// Where `phrase` stands in `text` with no letter or digit touching it.
pub(super) fn has_word(text: &str, phrase: &str) -> bool {
    let joins = |c: char| c.is_alphanumeric() || c == '_';
    text.match_indices(phrase)
        .any(|(at, _)| !text[..at].ends_with(joins) && !text[at + phrase.len()..].starts_with(joins))
}
