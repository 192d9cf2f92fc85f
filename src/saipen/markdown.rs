//! The little of Markdown that decides whether a line is meant: code fences and comments.

use std::ops::Range;

use bstr::ByteSlice;

use super::Document;

pub(super) fn indent(line: &[u8]) -> usize {
    line.iter().take_while(|byte| matches!(byte, b' ' | b'\t')).count()
}

/// The run of backticks or tildes that `line` opens a fence with.
pub(super) fn fence(line: &[u8]) -> Option<&[u8]> {
    let text = line.trim_ascii();
    let mark = *text.first().filter(|mark| matches!(mark, b'`' | b'~'))?;
    let (run, info) = text.split_at(text.iter().take_while(|byte| **byte == mark).count());
    (run.len() >= 3 && !info.contains(&mark)).then_some(run)
}

/// A fence that is indented further is a context line of a diff of Markdown.
pub(super) fn closes(line: &[u8], run: &[u8], margin: usize) -> bool {
    indent(line) <= margin && fence(line).is_some_and(|own| own == line.trim_ascii() && own.starts_with(run))
}

impl Document {
    /// The lines of each code fence and HTML comment. One that is never closed is none: it would hide the rest.
    pub(super) fn asides(&self) -> Vec<Range<usize>> {
        let (mut asides, mut index) = (Vec::new(), 0);
        while index < self.len() {
            let last = self.aside_end(index);
            asides.extend(last.map(|last| index..last + 1));
            index = last.unwrap_or(index) + 1;
        }
        asides
    }

    fn aside_end(&self, start: usize) -> Option<usize> {
        let opening = self.bytes(start);
        let (run, margin) = (fence(opening), indent(opening));
        if run.is_none() && !opening[margin..].starts_with(b"<!--") {
            return None;
        }
        // An indented one ends with the list item that holds it.
        let is_inside = |line: &[u8]| margin == 0 || indent(line) > 0 || line.is_empty();
        (start..self.len()).take_while(|index| is_inside(self.bytes(*index))).find(|index| match run {
            Some(run) => *index > start && closes(self.bytes(*index), run, margin + 3),
            None => self.bytes(*index).contains_str("-->"),
        })
    }
}

/// The one of `asides` that holds the line `index`.
pub(super) fn aside_at(asides: &[Range<usize>], index: usize) -> Option<&Range<usize>> {
    asides.get(asides.partition_point(|aside| aside.end <= index)).filter(|aside| aside.start <= index)
}
