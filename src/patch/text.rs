//! Applies one file's hunks to its text, and tells a change that is new from one that is already there.

use std::collections::BTreeSet;

use super::diff::{Hunk, Line, Sign, counts};
use super::place::{Haystack, Misfit, in_file_order, stated_start, without_ending};
use super::{Cause, RepairKind};

const BOM: &[u8] = "\u{feff}".as_bytes();

pub(super) struct Patched {
    pub content: Vec<u8>,
    pub repairs: BTreeSet<RepairKind>,
    pub at_stated_lines: bool,
    /// Only a line number chose a hunk's place.
    pub by_number: bool,
    /// A hunk has fewer changed lines than its header promises.
    pub looks_cut: Cut,
    pub freshness: Freshness,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Cut {
    No,
    Perhaps,
    /// And the patch ends there, with no context though the file goes on.
    Likely,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Freshness {
    New,
    /// The hunks' results stand elsewhere in the file, so they may have been applied to a twin of this place.
    Doubtful,
    AlreadyThere,
}

/// The hunks applied exactly as written, which is right if it gives the blob that the diff names.
pub(super) fn apply_literally(hunks: &[Hunk], content: &[u8]) -> Option<Patched> {
    let file = Haystack::new(content);
    let hunks = settle_tails(hunks, &file, &mut BTreeSet::new()).ok()?;
    Some(splice(&hunks, &file.as_stated(&hunks)?, &file, false))
}

/// `None` if the hunks do not apply because they have been applied.
pub(super) fn apply(hunks: &[Hunk], content: &[u8]) -> Result<Option<Patched>, Misfit> {
    let mentions_bom = hunks.iter().flat_map(|hunk| &hunk.lines).any(|line| line.text.starts_with(BOM));
    let (bom, text) = content.split_at(if content.starts_with(BOM) && !mentions_bom { BOM.len() } else { 0 });
    let file = Haystack::new(text);
    let mut repairs = BTreeSet::new();
    let hunks = settle_tails(hunks, &file, &mut repairs)?;
    let undone = find_results(&hunks, &file);
    let placement = match file.place(&hunks) {
        Err(misfit) if misfit.cause == Cause::Mismatch && undone.is_some() => return Ok(None),
        placement => placement?,
    };
    let mut patched = splice(&hunks, &placement.starts, &file, true);
    patched.content.splice(..0, bom.iter().copied());
    patched.repairs.append(&mut repairs);
    patched.by_number = placement.by_number;
    if let Some(results) = undone {
        patched.freshness = freshness(&hunks, &placement.starts, &results, patched.at_stated_lines);
    }
    Ok(Some(patched))
}

/// Where the hunks' new sides stand in the file, if they all do.
fn find_results(hunks: &[Hunk], file: &Haystack) -> Option<Vec<usize>> {
    let reversed: Vec<Hunk> = hunks.iter().map(Hunk::reversed).collect();
    let starts = file.place(&reversed).ok()?.starts;
    // That removed lines are gone shows only between context on both sides, or at the file's edge.
    let is_evidence = |(hunk, start): (&Hunk, &usize)| {
        hunk.has(Sign::Added)
            || ((hunk.leading_context() > 0 || *start == 0)
                && (hunk.trailing_context() > 0 || start + counts(&hunk.lines).1 == file.lines.len()))
    };
    hunks.iter().zip(&starts).all(is_evidence).then_some(starts)
}

/// For hunks whose old sides fit at `starts` and whose new sides fit at `results`.
fn freshness(hunks: &[Hunk], starts: &[usize], results: &[usize], at_stated_lines: bool) -> Freshness {
    let sides = || {
        hunks.iter().zip(starts.iter().zip(results)).map(|(hunk, (start, result))| {
            let (old_lines, new_lines) = counts(&hunk.lines);
            (*start..start + old_lines, *result..result + new_lines)
        })
    };
    let covers =
        |a: &std::ops::Range<usize>, b: &std::ops::Range<usize>| a.start <= b.start && b.end <= a.end;
    let results_as_stated =
        hunks.iter().zip(results).all(|(hunk, at)| hunk.stated.is_some_and(|(_, new)| new.index() == *at));
    if sides().all(|(old, new)| covers(&old, &new)) {
        Freshness::New
    } else if sides().all(|(old, new)| covers(&new, &old)) || (results_as_stated && !at_stated_lines) {
        Freshness::AlreadyThere
    } else if at_stated_lines {
        Freshness::New
    } else {
        Freshness::Doubtful
    }
}

/// Decides for each hunk whether the list that follows it is more of the hunk or prose.
fn settle_tails<'a>(
    hunks: &[Hunk<'a>],
    file: &Haystack,
    repairs: &mut BTreeSet<RepairKind>,
) -> Result<Vec<Hunk<'a>>, Misfit> {
    let mut settled = hunks.to_vec();
    for hunk in &mut settled {
        let tail = std::mem::take(&mut hunk.tail);
        if file.lines.is_empty() {
            // An empty file has no context, so an empty line between added ones is added too.
            for line in hunk.lines.iter_mut().filter(|line| line.unsigned && line.text.is_empty()) {
                line.sign = Sign::Added;
            }
        }
        if tail.is_empty() {
            continue;
        }
        let longer = Hunk { lines: [&hunk.lines[..], &tail].concat(), trailing_blanks: 0, ..hunk.clone() };
        let is_quoted = |line: &Line| line.sign != Sign::Added && !line.text.trim_ascii().is_empty();
        let in_file = |line: &Line| !file.lines_like(line.text).is_empty();
        let adds = tail.iter().any(|line| line.sign == Sign::Added);
        let fits = file.has_room_for(&longer);
        if fits && tail.iter().any(is_quoted) {
            *hunk = longer;
        } else if fits
            || (adds && !hunk.is_counted_right())
            || tail.iter().any(|line| line.sign == Sign::Removed && in_file(line))
        {
            return Err(Misfit { cause: Cause::Ambiguous, reason: unclear_end(hunk) });
        } else {
            repairs.insert(RepairKind::SurroundingText);
        }
    }
    settled.retain(|hunk| hunk.has(Sign::Added) || hunk.has(Sign::Removed));
    Ok(settled)
}

pub(super) fn unclear_end(hunk: &Hunk) -> String {
    format!("cannot tell where the hunk at line {} of the patch ends and prose begins", hunk.at)
}

fn ending_of(line: &[u8]) -> &[u8] {
    &line[without_ending(line).len()..]
}

/// The ending that a hunk's added lines take in place of their own, if it does not know the file's.
fn foreign_ending<'f>(
    hunk: &Hunk,
    start: usize,
    file: &Haystack<'f>,
    patch_has_cr: bool,
) -> Option<&'f [u8]> {
    let ended = |line: &&[u8]| line.ends_with(b"\n");
    let mut pairs = hunk
        .old_side()
        .zip(&file.lines[start..])
        .filter(|(line, actual)| ended(actual) && !(line.unsigned && line.text.is_empty()))
        .peekable();
    if pairs.peek().is_some() {
        let differs =
            |(line, actual): &(&Line, &&[u8])| line.text.ends_with(b"\r") != actual.ends_with(b"\r\n");
        return pairs.find(differs).map(|(_, actual)| ending_of(actual));
    }
    let all_crlf = file.lines.iter().filter(|line| ended(line)).all(|line| line.ends_with(b"\r\n"));
    file.lines.first().filter(|first| all_crlf && !patch_has_cr && ended(first)).map(|first| ending_of(first))
}

fn splice(hunks: &[Hunk], starts: &[usize], file: &Haystack, adapt: bool) -> Patched {
    let mut repairs = BTreeSet::new();
    let mut content: Vec<u8> = Vec::new();
    let mut push = |text: &[u8], ending: &[u8]| {
        if content.last().is_some_and(|last| *last != b'\n') {
            content.extend(
                file.lines
                    .first()
                    .map(|line| ending_of(line))
                    .filter(|ending| !ending.is_empty())
                    .unwrap_or(b"\n"),
            );
        }
        content.extend(text);
        content.extend(ending);
    };
    let all_lines = || hunks.iter().flat_map(|hunk| &hunk.lines);
    let patch_has_cr = all_lines().any(|line| line.text.ends_with(b"\r"));
    let mut copied = 0;
    let mut looks_cut = Cut::No;
    for (hunk, start) in in_file_order(hunks, starts) {
        let ending = foreign_ending(hunk, start, file, patch_has_cr).filter(|_| adapt);
        repairs.extend(ending.map(|_| RepairKind::LineEndings));
        repairs.extend(header_repairs(hunk, start, file));
        let mut at = start;
        for line in &hunk.lines {
            if line.sign != Sign::Context {
                file.lines[copied..at].iter().for_each(|kept| push(kept, b""));
                copied = at + usize::from(line.sign == Sign::Removed);
            }
            match (line.sign, ending) {
                (Sign::Added, _) if line.ends_file => push(line.text, b""),
                (Sign::Added, Some(ending)) => push(without_ending(line.text), ending),
                (Sign::Added, None) => push(line.text, b"\n"),
                _ => {
                    if without_ending(line.text) != without_ending(file.lines[at]) {
                        repairs.insert(RepairKind::TrailingWhitespace);
                    }
                    at += 1;
                }
            }
        }
        if let Some((old, new)) = hunk.shortfall().filter(|(old, new)| old != new) {
            let stops_short = hunk.ends_patch
                && hunk.trailing_context() == 0
                && old > 0
                && new > 0
                && at < file.lines.len();
            looks_cut = looks_cut.max(if stops_short && hunk.leading_context() > 0 {
                Cut::Likely
            } else {
                Cut::Perhaps
            });
        }
    }
    file.lines[copied..].iter().for_each(|kept| push(kept, b""));
    let lacks_newline = file.lines.last().is_some_and(|last| !last.ends_with(b"\n"));
    if adapt && lacks_newline && content.ends_with(b"\n") && !all_lines().any(|line| line.ends_file) {
        content.truncate(without_ending(&content).len());
        repairs.insert(RepairKind::FinalNewline);
    }
    repairs.extend((!starts.is_sorted()).then_some(RepairKind::HunkOrder));
    let at_stated_lines = hunks.iter().zip(starts).all(|(hunk, start)| stated_start(hunk) == Some(*start))
        || file.lines.is_empty();
    Patched { content, repairs, at_stated_lines, by_number: false, looks_cut, freshness: Freshness::New }
}

fn header_repairs(hunk: &Hunk, start: usize, file: &Haystack) -> Vec<RepairKind> {
    let Some((old, _)) = hunk.stated else { return vec![RepairKind::BareHeader] };
    let mut repairs = Vec::new();
    let is_trimmed = hunk.shortfall().is_some_and(|(old, new)| old == new) && hunk.trailing_context() < 3;
    if !hunk.is_counted_right() {
        repairs.push(if is_trimmed { RepairKind::TrimmedContext } else { RepairKind::Counts });
    }
    if old.index() != start && !file.lines.is_empty() {
        repairs.push(RepairKind::LineNumbers);
    }
    if hunk.lines.iter().any(|line| line.unsigned)
        || (hunk.is_counted_right() && hunk.shortfall() != Some((0, 0)))
    {
        repairs.push(RepairKind::LostSpace);
    }
    repairs
}
