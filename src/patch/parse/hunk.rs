//! Reads one hunk, and decides where it ends.

use bstr::ByteSlice;

use super::{Reader, is_fence, starts_mail};
use crate::patch::diff::{Hunk, Line, Sign, Span, counts};
use crate::patch::{Rejection, RepairKind};

pub(super) fn is_change(line: &[u8]) -> bool {
    matches!(line.first(), Some(b'+' | b'-'))
}

/// A bullet or a rule of Markdown.
pub(super) fn could_be_prose(line: &[u8]) -> bool {
    matches!(line, [b'+' | b'-', b' ', first, ..] if !first.is_ascii_whitespace())
        || (line.len() >= 3 && line.iter().all(|byte| *byte == b'-'))
}

fn is_blank(line: &[u8]) -> bool {
    matches!(line, b"" | b"\r")
}

fn is_signed(line: &[u8]) -> bool {
    is_change(line) || line.starts_with(b" ") || line.starts_with(b"\\ ")
}

/// `@@ -1,2 +1,3 @@ heading`, with any part missing.
fn header(line: &[u8]) -> (Option<(Span, Span)>, &[u8]) {
    let rest = &line[2..];
    let (numbers, heading) = rest.split_once_str("@@").unwrap_or((rest, b""));
    let span = |sign: &[u8]| {
        let text =
            numbers.split_str(" ").find_map(|word| word.strip_prefix(sign))?.trim_ascii().to_str().ok()?;
        let (start, count) = text.split_once(',').unwrap_or((text, "1"));
        let number = |digits: &str| digits.parse::<u32>().ok().map(|number| number as usize);
        Some(Span { start: number(start)?, count: number(count)? })
    };
    let stated = span(b"-").zip(span(b"+"));
    (stated, if stated.is_none() && !rest.contains_str("@@") { rest } else { heading }.trim_ascii())
}

fn body<'a>(raw: &[&'a [u8]]) -> Vec<Line<'a>> {
    let mut lines: Vec<Line> = Vec::with_capacity(raw.len());
    for &line in raw {
        let (sign, text) = match line {
            [b'\\', b' ', ..] => {
                if let Some(last) = lines.last_mut() {
                    last.ends_file = true;
                }
                continue;
            }
            [b'+', text @ ..] => (Sign::Added, text),
            [b'-', text @ ..] => (Sign::Removed, text),
            [b' ', text @ ..] | text => (Sign::Context, text),
        };
        lines.push(Line { sign, text, ends_file: false, unsigned: !is_signed(line) });
    }
    lines
}

/// How many of `raw` the header accounts for, if its counts come out even on signed and blank lines.
fn counted_length(raw: &[&[u8]], (old, new): (Span, Span)) -> Option<usize> {
    let mut left = (old.count, new.count);
    for (at, line) in raw.iter().enumerate() {
        left = match line.first() {
            Some(b'\\') => left,
            _ if left == (0, 0) => return Some(at),
            Some(b'+') => (left.0, left.1.checked_sub(1)?),
            Some(b'-') => (left.0.checked_sub(1)?, left.1),
            _ if is_signed(line) || is_blank(line) => (left.0.checked_sub(1)?, left.1.checked_sub(1)?),
            _ => return None,
        };
    }
    (left == (0, 0)).then_some(raw.len())
}

/// Whether only an empty line joins a last run of additions to the changes above, and the header does not count it.
fn ends_in_uncounted_paragraph(hunk: &Hunk) -> bool {
    let added =
        hunk.lines.iter().rev().take_while(|line| line.sign == Sign::Added && !line.ends_file).count();
    let [above @ .., gap] = &hunk.lines[..hunk.lines.len() - added] else { return false };
    // A new file has no context, so its empty lines count on the new side only.
    let is_counted = hunk.shortfall().is_some_and(|(old, new)| old == new)
        || hunk.stated.is_some_and(|(old, new)| (old.count, new.count) == (0, hunk.lines.len()));
    added > 0
        && gap.unsigned
        && is_blank(gap.text)
        && above.iter().any(|line| line.sign != Sign::Context)
        && !is_counted
}

impl<'a> Reader<'a> {
    pub(super) fn hunk(&mut self) -> Result<Hunk<'a>, Rejection> {
        let mut hunk = Hunk { at: self.at + 1, ..Hunk::default() };
        if self.line(self.at).starts_with(b"@@") {
            (hunk.stated, hunk.heading) = header(self.line(self.at));
            self.at += 1;
        }
        let start = self.at;
        let counted = hunk.stated.and_then(|stated| counted_length(&self.lines[start..], stated));
        let end = self.next_boundary(start, counted);
        let raw = &self.lines[start..end];
        let counted = counted.filter(|length| *length <= raw.len());

        // It surely runs to its last unmistakable change, and on through the signed lines after that.
        let last_change = raw.iter().rposition(|line| is_change(line) && !could_be_prose(line));
        let mut sure = last_change.map_or(0, |at| at + 1).max(counted.unwrap_or(0));
        loop {
            let gap = raw[sure..].iter().take_while(|line| is_blank(line)).count();
            let run = raw[sure + gap..].iter().take_while(|line| is_signed(line)).count();
            let is_list = raw.get(sure + gap).is_some_and(|line| could_be_prose(line))
                && raw[..sure].iter().any(|line| is_change(line));
            let is_complete = counted == Some(sure) && !raw[sure..].iter().any(|line| is_change(line));
            if run == 0 || is_complete || (gap > 0 && is_list) {
                break;
            }
            sure += gap + run;
        }
        let tail_end = raw.iter().rposition(|line| is_change(line)).map_or(0, |at| at + 1);
        sure -= raw[..sure].iter().rev().take_while(|line| is_blank(line)).count();
        hunk.lines = body(&raw[..sure]);
        hunk.trailing_blanks = raw[sure..].iter().take_while(|line| is_blank(line)).count();
        if tail_end > sure {
            let context = raw[tail_end..].iter().take_while(|line| is_signed(line)).count();
            hunk.tail = body(&raw[sure..tail_end + context]);
        }
        hunk.ends_patch = start + sure + hunk.trailing_blanks == self.lines.len();
        let is_closed = self.in_fence || (start + sure == end && end < self.lines.len());
        hunk.ends_loosely = !is_closed && ends_in_uncounted_paragraph(&hunk);
        self.at = start + sure + hunk.tail.len();
        self.check_ending(&hunk, raw.len() > sure && hunk.trailing_blanks == 0)?;
        Ok(hunk)
    }

    /// The first line from `start` that can be no part of a hunk.
    fn next_boundary(&self, start: usize, counted: Option<usize>) -> usize {
        let is_boundary = |at: usize| {
            let line = self.line(at);
            ["@@", "diff ", "Index: ", "Only in ", "Binary files "]
                .iter()
                .any(|word| line.starts_with_str(word))
                || is_fence(line)
                || starts_mail(line)
                || self.has_names(at)
                || (line.trim_ascii_end() == b"--"
                    && self.line(at + 1).first().is_some_and(u8::is_ascii_digit))
        };
        // Removing `-- a` and adding `++ b` looks like the next file's names, unless the counts cover it.
        let is_covered = |at: usize| {
            counted.is_some_and(|length| at + 2 <= start + length)
                && self.has_names(at)
                && !self.surely_has_names(at)
        };
        (start..self.lines.len()).find(|at| is_boundary(*at) && !is_covered(*at)).unwrap_or(self.lines.len())
    }

    /// Refuses a hunk that stops in mid-change, short of what its header promises.
    fn check_ending(&mut self, hunk: &Hunk, text_follows: bool) -> Result<(), Rejection> {
        let ends_on_change =
            hunk.trailing_context() == 0 && hunk.lines.last().is_some_and(|line| !line.ends_file);
        let lacks_additions = hunk.stated.is_some_and(|(old, new)| {
            let (old_lines, new_lines) = counts(&hunk.lines);
            new.count.saturating_sub(new_lines) > old.count.saturating_sub(old_lines)
        });
        if ends_on_change && lacks_additions && text_follows && hunk.tail.is_empty() {
            return Err(self.invalid(self.at, "may be an added line that lost its `+`"));
        }
        if self.unterminated && self.at == self.lines.len() && ends_on_change {
            if hunk.shortfall().is_some_and(|(old, new)| old != new) {
                return Err(self.invalid(self.at - 1, "is cut off"));
            }
            self.repairs.insert(RepairKind::PatchFinalNewline.into());
        }
        Ok(())
    }
}
