//! Follows Markdown code fences, also within block quotes and documentation comments.

use super::margin::{self, Margin};

pub(super) struct Fences {
    /// Outside Markdown, a row of tildes is an underline or an ornament.
    tildes: bool,
    open: Option<Fence>,
}

struct Fence {
    margin: Margin,
    mark: u8,
    length: usize,
    /// How far into its line it begins.
    column: usize,
}

impl Fence {
    /// `content` is the end of `line`. Marks that are indented by four more are part of the code.
    fn is_closed_by(&self, line: &[u8], content: &[u8]) -> bool {
        let is_code = line.len() - content.len() >= self.column + 4;
        let content = margin::trim(content);
        !is_code && content.len() >= self.length && content.iter().all(|byte| *byte == self.mark)
    }
}

impl Fences {
    pub fn new(tildes: bool) -> Self {
        Self { tildes, open: None }
    }

    pub fn inside(&self) -> bool {
        self.open.is_some()
    }

    pub fn ends_at(&self, line: &[u8]) -> bool {
        let ends =
            |fence: &Fence| fence.margin.strip(line).is_none_or(|content| fence.is_closed_by(line, content));
        self.open.as_ref().is_some_and(ends)
    }

    pub fn advance(&mut self, line: &[u8], next: &[u8]) {
        if let Some(fence) = &self.open {
            // A fence also ends with the quote or comment that holds it, and then another may begin.
            if let Some(content) = fence.margin.strip(line) {
                if fence.is_closed_by(line, content) {
                    self.open = None;
                }
                return;
            }
            self.open = None;
        }
        let content = margin::content(line);
        let Some(&mark) = content.first().filter(|mark| **mark == b'`' || (self.tildes && **mark == b'~'))
        else {
            return;
        };
        let length = content.iter().take_while(|byte| **byte == mark).count();
        if length >= 3 && !(mark == b'`' && content[length..].contains(&b'`')) {
            let column = line.len() - content.len();
            self.open = Some(Fence { margin: Margin::after(&line[..column], next), mark, length, column });
        }
    }
}
