//! How a header spells a file's name: quotes, dates, and what models add.

use bstr::ByteSlice;

pub(super) fn last_part(name: &[u8]) -> &[u8] {
    name.rsplit(|byte| b"/\\".contains(byte)).next().unwrap_or(name)
}

/// A name without its Markdown, its remark or its Windows separators; `None` if it has none of them.
/// Git quotes a name that really holds a backslash, and ends one that holds a space with a tab.
pub(super) fn undecorated(text: &[u8]) -> Option<Vec<u8>> {
    const REMARKS: [&str; 9] =
        ["new", "new file", "created", "added", "deleted", "removed", "modified", "updated", "original"];
    let is_remark = |rest: &[u8]| {
        let words = rest.strip_suffix(b")").unwrap_or_default();
        REMARKS.iter().any(|remark| words.eq_ignore_ascii_case(remark.as_bytes()))
    };
    let whole = Some(text.trim_ascii()).filter(|whole| !whole.starts_with(b"\""))?;
    let remarked = whole.rsplit_once_str(" (").filter(|(_, rest)| is_remark(rest) && !text.contains(&b'\t'));
    let name = remarked.map_or(whole, |(name, _)| name.trim_ascii_end());
    let name = name.strip_prefix(b"`").and_then(|rest| rest.strip_suffix(b"`")).unwrap_or(name);
    Some(name.replace("\\", "/")).filter(|name| name != whole)
}

/// The name on a `---` or `+++` line (`None` for no file), and whether its date is the epoch.
pub(super) fn name(text: &[u8]) -> (Option<Vec<u8>>, bool) {
    let plain = undecorated(text);
    let text = plain.as_deref().unwrap_or(text).trim_ascii_start();
    let (name, date) = unquote(text).unwrap_or_else(|| {
        // Copying from a terminal turns the tab before the date into spaces.
        let starts_date = |at: &usize| {
            let shape =
                text[*at..].iter().take(14).map(|byte| if byte.is_ascii_digit() { b'0' } else { *byte });
            shape.eq(*b" 0000-00-00 00")
        };
        let end = text.find_byte(b'\t').or_else(|| (0..text.len()).find(starts_date));
        let (name, date) = text.split_at(end.unwrap_or(text.len()));
        (if date == b"\t" { name } else { name.trim_ascii_end() }.to_vec(), date)
    });
    let at_epoch = ["1970-01-01 ", "1969-12-31 "].iter().any(|day| date.contains_str(day));
    let is_nothing = matches!(
        &name[..],
        b"" | b"/dev/null" | b"dev/null" | b"a/dev/null" | b"b/dev/null" | b"NUL" | b"nul"
    );
    ((!is_nothing).then_some(name), at_epoch)
}

/// The two names of a `diff --git` line, which may hold spaces.
pub(super) fn git_names(text: &[u8]) -> Option<(Vec<u8>, Vec<u8>)> {
    if let Some((old, rest)) = unquote(text) {
        return Some((old, unquoted(rest.trim_ascii_start())));
    }
    let halves = || text.find_iter(" ").map(|space| (&text[..space], &text[space + 1..]));
    let unprefixed = |name: &'_ [u8]| name.len() - name.find_byte(b'/').unwrap_or(0);
    let (old, new) = halves()
        .find(|(old, new)| {
            old == new || old[old.len() - unprefixed(old)..] == new[new.len() - unprefixed(new)..]
        })
        .or_else(|| halves().find(|(_, new)| new.starts_with(b"b/") || new.starts_with(b"\"")))
        .or_else(|| halves().next())?;
    Some((old.to_vec(), unquoted(new)))
}

/// A name that fills the rest of its line, in quotes or not.
pub(super) fn unquoted(name: &[u8]) -> Vec<u8> {
    unquote(name).map_or_else(|| name.to_vec(), |(name, _)| name)
}

/// A name in git's C-style quotes, and what follows it.
fn unquote(text: &[u8]) -> Option<(Vec<u8>, &[u8])> {
    let mut rest = text.strip_prefix(b"\"")?;
    let mut name = Vec::new();
    loop {
        let (byte, length) = match *rest {
            [] => return None,
            [b'"', ..] => return Some((name, &rest[1..])),
            [b'\\', high @ b'0'..=b'3', middle @ b'0'..=b'7', low @ b'0'..=b'7', ..] => {
                ((high - b'0') << 6 | (middle - b'0') << 3 | (low - b'0'), 4)
            }
            [b'\\', letter, ..] => {
                (b"abtnvfr".find_byte(letter).map_or(letter, |at| b"\x07\x08\t\n\x0b\x0c\r"[at]), 2)
            }
            [byte, ..] => (byte, 1),
        };
        name.push(byte);
        rest = &rest[length..];
    }
}
