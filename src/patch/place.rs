//! Finds where each hunk belongs in a file.
//!
//! Every place where a hunk fits is a candidate. The order of the hunks, their headings and their line
//! numbers may rule candidates out; the nearest one is never taken for being nearest.

use std::ops::Range;

use bstr::ByteSlice;
use foldhash::HashMap;

use super::Cause;
use super::diff::{Hunk, Line, counts};

/// Line comparisons to spend on one file before giving up the search.
const EFFORT: usize = 20_000_000;

pub(super) struct Misfit {
    pub cause: Cause,
    pub reason: String,
}

pub(super) struct Placement {
    /// For each hunk, the index of its first old line.
    pub starts: Vec<usize>,
    /// Only its line number chose a hunk's place.
    pub by_number: bool,
}

pub(super) struct Haystack<'a> {
    /// Each with its ending.
    pub lines: Vec<&'a [u8]>,
    by_text: std::cell::OnceCell<HashMap<&'a [u8], Vec<usize>>>,
}

pub(super) fn without_ending(line: &[u8]) -> &[u8] {
    let line = line.strip_suffix(b"\n").unwrap_or(line);
    line.strip_suffix(b"\r").unwrap_or(line)
}

fn is_same(written: &Line, actual: &[u8]) -> bool {
    let text = without_ending(written.text);
    (text == without_ending(actual) || text == actual.trim_ascii_end())
        && !(written.ends_file && actual.ends_with(b"\n"))
}

/// The old lines from a hunk's first change to its last, when it starts at `start`.
fn changed(hunk: &Hunk, start: usize) -> Range<usize> {
    let (first, end) = (start + hunk.leading_context(), start + counts(&hunk.lines).0);
    first.min(end)..(end - hunk.trailing_context()).max(first.min(end))
}

/// Where a hunk says that it starts. For one with no old lines, only if its header can be believed.
pub(super) fn stated_start(hunk: &Hunk) -> Option<usize> {
    let (old, _) = hunk.stated?;
    let lost_its_context = old.start == 1 && hunk.shortfall().is_some_and(|(old, new)| old == new);
    (hunk.old_side().next().is_some() || old.count == 0 || lost_its_context).then(|| old.index())
}

/// Whether each hunk's new line number follows from its old one and the hunks before it.
fn numbers_add_up(hunks: &[Hunk]) -> bool {
    let (mut removed, mut added) = (0, 0);
    hunks.iter().all(|hunk| {
        let (old_lines, new_lines) = counts(&hunk.lines);
        let follows = hunk.stated.is_none_or(|(old, new)| old.index() + added == new.index() + removed);
        (removed, added) = (removed + old_lines, added + new_lines);
        follows
    })
}

fn are_in_order(hunks: &[&Hunk], starts: &[usize]) -> bool {
    let spans: Vec<_> = hunks.iter().zip(starts).map(|(hunk, start)| changed(hunk, *start)).collect();
    spans.windows(2).all(|pair| pair[0].end <= pair[1].start && pair[0] != pair[1])
}

impl<'a> Haystack<'a> {
    pub fn new(content: &'a [u8]) -> Self {
        Self { lines: content.lines_with_terminator().collect(), by_text: std::cell::OnceCell::new() }
    }

    pub fn lines_like(&self, text: &[u8]) -> &[usize] {
        let by_text = self.by_text.get_or_init(|| {
            let mut by_text: HashMap<&[u8], Vec<usize>> = HashMap::default();
            for (at, line) in self.lines.iter().enumerate() {
                by_text.entry(line.trim_ascii_end()).or_default().push(at);
            }
            by_text
        });
        by_text.get(text.trim_ascii_end()).map_or(&[], Vec::as_slice)
    }

    fn fits(&self, hunk: &Hunk, start: usize) -> bool {
        let Some(rest) = self.lines.get(start..) else { return false };
        let mut rest = rest.iter();
        hunk.old_side().all(|line| rest.next().is_some_and(|actual| is_same(line, actual)))
            && (rest.next().is_none() || !hunk.lines.iter().any(|line| line.ends_file))
    }

    /// The stated starts, if every hunk fits at its own.
    pub fn as_stated(&self, hunks: &[Hunk]) -> Option<Vec<usize>> {
        let start = |hunk: &Hunk| stated_start(hunk).filter(|start| self.fits(hunk, *start));
        let starts: Vec<usize> = hunks.iter().map(start).collect::<Option<_>>()?;
        are_in_order(&hunks.iter().collect::<Vec<_>>(), &starts).then_some(starts)
    }

    /// Every start at which `hunk` fits, ascending. `None` once `effort` is spent.
    fn candidates(&self, hunk: &Hunk, effort: &mut usize) -> Option<Vec<usize>> {
        let occurrences =
            hunk.old_side().enumerate().map(|(offset, line)| (offset, self.lines_like(line.text)));
        let Some((offset, rarest)) = occurrences.min_by_key(|(_, found)| found.len()) else {
            let start = if self.lines.is_empty() { Some(0) } else { stated_start(hunk) };
            return Some(start.into_iter().filter(|start| self.fits(hunk, *start)).collect());
        };
        *effort = effort.checked_sub(rarest.len().saturating_mul(hunk.lines.len()))?;
        Some(
            rarest
                .iter()
                .filter_map(|at| at.checked_sub(offset))
                .filter(|start| self.fits(hunk, *start))
                .collect(),
        )
    }

    pub fn has_room_for(&self, hunk: &Hunk) -> bool {
        self.candidates(hunk, &mut { EFFORT }).is_none_or(|starts| !starts.is_empty())
    }

    pub fn place(&self, hunks: &[Hunk]) -> Result<Placement, Misfit> {
        let mut effort = EFFORT;
        let Some(mut candidates) =
            hunks.iter().map(|hunk| self.candidates(hunk, &mut effort)).collect::<Option<Vec<_>>>()
        else {
            let placement = self.as_stated(hunks).map(|starts| Placement { starts, by_number: true });
            return placement.ok_or_else(|| {
                ambiguous("its line numbers are wrong, and the file is too repetitive to search".into())
            });
        };
        if let Some(at) = candidates.iter().position(Vec::is_empty) {
            return Err(self.why_nowhere(&hunks[at]));
        }
        keep_order(hunks, &mut candidates);
        let is_blind = |hunk: &Hunk| hunk.old_side().next().is_none() && !self.lines.is_empty();
        let numbers_hold = hunks
            .iter()
            .zip(&candidates)
            .all(|(hunk, starts)| stated_start(hunk).is_none_or(|start| starts.contains(&start)));
        let (add_up, mut by_number) = (numbers_add_up(hunks), false);
        for (hunk, starts) in
            hunks.iter().zip(&mut candidates).filter(|(hunk, starts)| starts.len() > 1 || is_blind(hunk))
        {
            // A few short lines can fit at a wrong number by chance, so then the whole header must be right.
            let is_slight =
                hunk.old_side().filter(|line| line.text.iter().any(u8::is_ascii_alphanumeric)).count() < 3;
            let stated = stated_start(hunk).filter(|_| numbers_hold && (!is_slight || add_up));
            let headed = self.under_heading(hunk.heading, starts);
            match stated {
                Some(start) if headed.is_empty() || headed.contains(&start) => {
                    (*starts, by_number) = (vec![start], true);
                }
                None if is_blind(hunk) => return Err(no_context(hunk)),
                None if !headed.is_empty() => *starts = headed,
                Some(_) => return Err(several_places(hunk, starts)),
                None => {}
            }
        }
        keep_order(hunks, &mut candidates);
        if let Some(at) = candidates.iter().position(|starts| starts.len() > 1) {
            return Err(several_places(&hunks[at], &candidates[at]));
        }
        let starts: Vec<usize> = candidates.into_iter().flatten().collect();
        let (sorted, sorted_starts): (Vec<&Hunk>, Vec<usize>) =
            in_file_order(hunks, &starts).into_iter().unzip();
        if !are_in_order(&sorted, &sorted_starts) {
            return Err(ambiguous("two of its hunks change the same lines".into()));
        }
        Ok(Placement { starts, by_number })
    }

    /// Those of `starts` that lie in the block that `heading` opens.
    fn under_heading(&self, heading: &[u8], starts: &[usize]) -> Vec<usize> {
        if heading.is_empty() || starts.len() < 2 {
            return Vec::new();
        }
        let indent = |line: &[u8]| line.len() - line.trim_ascii_start().len();
        let mut blocks: Vec<Range<usize>> = Vec::new();
        let mut open: Option<(usize, usize)> = None;
        for (at, line) in self.lines.iter().enumerate() {
            let text = line.trim_ascii_start();
            let opens_block =
                text.first().is_some_and(|first| first.is_ascii_alphabetic() || b"_$".contains(first));
            if let Some((from, _)) = open.take_if(|(_, depth)| opens_block && indent(line) <= *depth) {
                blocks.push(from..at + 1);
            }
            if open.is_none() && text.starts_with(heading) {
                open = Some((at + 1, indent(line)));
            }
        }
        blocks.extend(open.map(|(from, _)| from..self.lines.len() + 1));
        let is_inside = |start: &usize| {
            blocks
                .get(blocks.partition_point(|block| block.end <= *start))
                .is_some_and(|block| block.contains(start))
        };
        starts.iter().copied().filter(is_inside).collect()
    }

    fn why_nowhere(&self, hunk: &Hunk) -> Misfit {
        if hunk.old_side().next().is_none() {
            return Misfit { cause: Cause::Mismatch, ..no_context(hunk) };
        }
        let missing = hunk.old_side().find(|line| self.lines_like(line.text).is_empty());
        let why = missing.map_or("its lines do not stand together in the file".into(), |line| {
            format!(
                "the file has no line '{}'",
                crate::model::printable(line.text).chars().take(80).collect::<String>()
            )
        });
        Misfit {
            cause: Cause::Mismatch,
            reason: format!("the hunk at line {} of the patch does not fit: {why}", hunk.at),
        }
    }
}

pub(super) fn in_file_order<'h, 'a>(hunks: &'h [Hunk<'a>], starts: &[usize]) -> Vec<(&'h Hunk<'a>, usize)> {
    let mut placed: Vec<_> = hunks.iter().zip(starts.iter().copied()).collect();
    placed.sort_by_cached_key(|(hunk, start)| {
        let span = changed(hunk, *start);
        (span.start, span.end)
    });
    placed
}

/// Drops the candidates that would put a hunk before its predecessor, unless no order can be kept at all.
fn keep_order(hunks: &[Hunk], candidates: &mut Vec<Vec<usize>>) {
    let shapes: Vec<Range<usize>> = hunks.iter().map(|hunk| changed(hunk, 0)).collect();
    let precedes = |at: usize, first: usize, second: usize| {
        let (a, b) = (&shapes[at], &shapes[at + 1]);
        first + a.end + usize::from(a.is_empty() && b.is_empty()) <= second + b.start
    };
    let mut kept = candidates.clone();
    for at in 1..hunks.len() {
        let Some(&earliest) = kept[at - 1].first() else { return };
        kept[at].retain(|start| precedes(at - 1, earliest, *start));
    }
    for at in (1..hunks.len()).rev() {
        let Some(&latest) = kept[at].last() else { return };
        kept[at - 1].retain(|start| precedes(at - 1, *start, latest));
    }
    *candidates = kept;
}

fn ambiguous(reason: String) -> Misfit {
    Misfit { cause: Cause::Ambiguous, reason }
}

fn no_context(hunk: &Hunk) -> Misfit {
    ambiguous(format!(
        "the hunk at line {} of the patch has no context, and no line number that holds",
        hunk.at
    ))
}

fn several_places(hunk: &Hunk, starts: &[usize]) -> Misfit {
    let mut lines: Vec<String> = starts.iter().take(5).map(|start| (start + 1).to_string()).collect();
    lines.extend((starts.len() > 5).then(|| "...".to_owned()));
    ambiguous(format!(
        "the hunk at line {} of the patch fits in {} places (lines {})",
        hunk.at,
        starts.len(),
        lines.join(", ")
    ))
}
