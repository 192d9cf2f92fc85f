//! Words an OUTBOX entry, as strictly as upstream reads them.

use std::fmt::{Display, Write as _};

use super::text::one_line;
use super::{FOLDER, Id};

/// Beyond this a patch makes its OUTBOX hard to read.
const LONGEST_INLINE: usize = 32 * 1024;

pub struct NewEntry(String);

impl NewEntry {
    pub fn new(id: &Id, title: &str) -> Self {
        Self(format!("## {id}: {}\n", inert(title)))
    }

    pub fn field(&mut self, key: &str, value: impl Display) -> &mut Self {
        let _ = writeln!(self.0, "- **{key}:** {}", inert(&value.to_string()));
        self
    }

    pub fn field_if_any(&mut self, key: &str, value: Option<impl Display>) -> &mut Self {
        match value {
            Some(value) => self.field(key, value),
            None => self,
        }
    }

    /// `diff` as text, if every reader of an OUTBOX would get the same bytes back.
    pub fn fits_inline(diff: &[u8]) -> Option<&str> {
        let is_odd =
            |c: char| (c.is_control() && !"\n\t".contains(c)) || matches!(c, '\u{2028}' | '\u{2029}');
        let text = str::from_utf8(diff).ok().filter(|text| text.len() <= LONGEST_INLINE);
        text.filter(|text| {
            !text.contains(is_odd) && !text.contains(FOLDER) && !text.contains("GIT binary patch")
        })
    }

    pub fn inline_patch(&mut self, diff: &str) {
        self.0.push_str("- **patch:**\n  ```diff\n");
        self.0.extend(diff.lines().flat_map(|line| ["  ", line, "\n"]));
        self.0.push_str("  ```\n");
    }

    pub fn text(&self) -> &str {
        &self.0
    }
}

/// One line that opens neither a fence nor a comment.
fn inert(text: &str) -> String {
    let line = one_line(text).replace("<!--", "<\\!--");
    if line.starts_with("```") || line.starts_with("~~~") { format!("\\{line}") } else { line }
}
