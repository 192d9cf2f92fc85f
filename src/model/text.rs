//! Makes other people's bytes safe to show.

use std::fmt::Write as _;

/// One line of text with control characters, direction overrides and invalid UTF-8 escaped.
pub fn printable(bytes: impl AsRef<[u8]>) -> String {
    let mut text = String::new();
    for chunk in bytes.as_ref().utf8_chunks() {
        for c in chunk.valid().chars() {
            if c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}') {
                text.extend(c.escape_default());
            } else {
                text.push(c);
            }
        }
        for byte in chunk.invalid() {
            let _ = write!(text, "\\x{byte:02x}");
        }
    }
    text
}

/// One word of a command that the reader may paste into a shell.
pub fn shell_word(bytes: impl AsRef<[u8]>) -> String {
    let bytes = bytes.as_ref();
    let shown = printable(bytes);
    if shown.as_bytes() == bytes
        && let Ok(word) = shlex::try_quote(&shown)
    {
        return word.into_owned();
    }
    format!("$'{}'", bytes.escape_ascii())
}

/// "1 line", "3 lines".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
