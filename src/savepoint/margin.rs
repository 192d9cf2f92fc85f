//! What stands before a line's content: indentation, block quotes, comment markers and list bullets.

use bstr::ByteSlice;

fn is_space(c: char) -> bool {
    // A byte order mark also turns up mid-file, where files were joined.
    c.is_whitespace() || c == '\u{feff}'
}

pub(super) fn trim_start(text: &[u8]) -> &[u8] {
    let text = text.trim_ascii_start();
    if text.first().is_some_and(u8::is_ascii_graphic) { text } else { text.trim_start_with(is_space) }
}

pub(super) fn trim(text: &[u8]) -> &[u8] {
    trim_start(text).trim_end_with(is_space)
}

/// Markers that every line of a quote or comment repeats.
fn repeating_marker(text: &[u8]) -> Option<usize> {
    let run = |of: &[u8]| text.iter().take_while(|byte| of.contains(byte)).count();
    match text {
        [b'>' | b'#' | b';' | b'%', ..] => Some(run(&text[..1])),
        [b'/', b'/', ..] => Some(run(b"/!")),
        [b'-', b'-', ..] => Some(run(b"-")),
        [b':', b':', ..] => Some(2),
        [b'\'' | b'!' | b'"', b' ' | b'\t', ..] => Some(1),
        [b'R' | b'r', b'E' | b'e', b'M' | b'm', b' ', ..] => Some(3),
        _ => None,
    }
}

/// Markers that begin a list item or a block comment.
fn leading_marker(text: &[u8]) -> Option<usize> {
    let digits = text.iter().take_while(|byte| byte.is_ascii_digit()).count();
    match &text[digits..] {
        [b'.' | b')', b' ', ..] if digits > 0 => Some(digits + 1),
        _ if digits > 0 => None,
        [b'-' | b'+' | b'*', b' ' | b'\t', ..] => Some(1),
        _ => ["<!--", "/**", "/*"]
            .iter()
            .find(|marker| text.starts_with_str(marker))
            .map(|marker| marker.len()),
    }
}

/// The line without its markers.
pub(super) fn content(line: &[u8]) -> &[u8] {
    let mut rest = trim_start(line);
    while let Some(length) = repeating_marker(rest).or_else(|| leading_marker(rest)) {
        rest = trim_start(&rest[length..]);
    }
    rest
}

/// What the further lines of a block begin with.
#[derive(Clone, Debug, Default)]
pub(super) struct Margin {
    pub text: Vec<u8>,
    markers: Vec<u8>,
    /// What ends each line, where each is a block comment of its own. Otherwise empty.
    pub closer: &'static str,
}

impl Margin {
    /// From the `prefix` of a block's first line. Only the `next` line tells a comment's `*` from a bullet.
    pub fn after(prefix: &[u8], next: &[u8]) -> Self {
        let starred = Self::continuing(prefix, true);
        if starred.strip(next).is_some() { starred } else { Self::continuing(prefix, false) }
    }

    /// For lines such as `<!-- … -->`, which is how editors comment out HTML and CSS. `rest` ends the first line.
    pub fn boxed(prefix: &[u8], rest: &[u8]) -> Option<Self> {
        let is_around = |(opener, closer): &(&str, &str)| {
            trim(prefix).ends_with_str(opener) && trim(rest).ends_with_str(closer)
        };
        let (_, closer) = [("/*", "*/"), ("/**", "*/"), ("<!--", "-->")].into_iter().find(is_around)?;
        let markers = prefix.iter().copied().filter(u8::is_ascii_graphic).collect();
        Some(Self { text: prefix.replace("\u{feff}", ""), markers, closer })
    }

    fn continuing(prefix: &[u8], keep_stars: bool) -> Self {
        let prefix = prefix.replace("\u{feff}", "");
        let (mut margin, mut rest) = (Self::default(), prefix.as_slice());
        loop {
            let marked = trim_start(rest);
            margin.text.extend(&rest[..rest.len() - marked.len()]);
            if let Some(length) = repeating_marker(marked) {
                margin.text.extend(&marked[..length]);
                margin.markers.extend(&marked[..length]);
                rest = &marked[length..];
            } else if let Some(length) = leading_marker(marked) {
                let star = marked[..length].find_byte(b'*').filter(|_| keep_stars);
                margin.text.extend((0..length).map(|at| if Some(at) == star { b'*' } else { b' ' }));
                margin.markers.extend(star.map(|_| b'*'));
                rest = &marked[length..];
            } else {
                return margin;
            }
        }
    }

    /// The rest of `line`, however it is spaced; `None` if the line is outside this quote or comment.
    pub fn strip<'a>(&self, line: &'a [u8]) -> Option<&'a [u8]> {
        let mut markers = self.markers.iter();
        markers.try_fold(trim_start(line), |rest, marker| rest.strip_prefix(&[*marker]).map(trim_start))
    }

    /// Markdown lets a quoted paragraph go on without its `>`, as long as the line `above` is not blank.
    pub fn strip_lazily<'a>(&self, line: &'a [u8], above: &[u8]) -> Option<&'a [u8]> {
        let is_quoting = |c: char| c == '>' || is_space(c);
        let is_paragraph = !above.trim_start_with(is_quoting).is_empty();
        (is_paragraph && self.markers.iter().all(|marker| *marker == b'>'))
            .then(|| line.trim_start_with(is_quoting))
    }
}
