//! Tells a change of layout, which keeps owners, from a change of content.

use foldhash::HashSet;

use super::diff::{self, Hunk};
use super::plan::{Comparison, Step, StepKind};
use super::{Text, slide};

/// Lines that the result leaves between its steps are the same but for their layout.
pub fn classify(sides: &Comparison, hunks: &[Hunk]) -> Vec<Step> {
    // Among re-indented lines, an exact diff pairs a brace with one from another depth. So hunks
    // that only braces and blanks keep apart are looked at again as one zone.
    let zones: Vec<&[Hunk]> =
        hunks.chunk_by(|a, b| !sides.old[a.old.end..b.old.start].iter().any(Text::is_significant)).collect();
    let mut refined = Vec::new();
    let mut floor = 0;
    for (at, zone) in zones.iter().enumerate() {
        let ceiling = zones.get(at + 1).map_or(sides.old.len(), |next| next[0].old.start);
        let bounds = with_own_braces(sides, zone[0].through(&zone[zone.len() - 1]), floor, ceiling);
        floor = bounds.old.end;
        refined.extend(by_skeleton(sides, zone, &bounds).unwrap_or_else(|| zone.to_vec()));
    }
    let relocated = if sides.by_formatter { relocated(sides, &refined) } else { HashSet::default() };
    refined.iter().flat_map(|hunk| split_rewrapped(sides, hunk, &relocated)).collect()
}

fn skeletons(sides: &Comparison, lines: &[Text]) -> Vec<Vec<u8>> {
    // A line of punctuation alone keeps it, or a formatter's braces would all look like blanks.
    lines.iter().map(|line| line.skeleton(sides.by_formatter && line.is_significant())).collect()
}

/// Widens `zone` over the braces next to it that stand at its own depth or deeper.
fn with_own_braces(sides: &Comparison, mut zone: Hunk, floor: usize, ceiling: usize) -> Hunk {
    let depth =
        sides.old[zone.old.clone()].iter().filter(|line| line.is_significant()).map(Text::indent).min();
    let belongs = |line: &Text| {
        !line.is_significant() && !line.is_blank() && depth.is_some_and(|depth| line.indent() >= depth)
    };
    while zone.old.start > floor && belongs(&sides.old[zone.old.start - 1]) {
        (zone.old.start, zone.new.start) = (zone.old.start - 1, zone.new.start - 1);
    }
    while zone.old.end < ceiling && belongs(&sides.old[zone.old.end]) {
        (zone.old.end, zone.new.end) = (zone.old.end + 1, zone.new.end + 1);
    }
    zone
}

/// The zone's hunks when layout is ignored, if some line with content only changed its layout.
fn by_skeleton(sides: &Comparison, exact: &[Hunk], bounds: &Hunk) -> Option<Vec<Hunk>> {
    if exact.iter().all(|hunk| hunk.old.is_empty()) || exact.iter().all(|hunk| hunk.new.is_empty()) {
        return None;
    }
    let old_lines = &sides.old[bounds.old.clone()];
    let (old, new) = (skeletons(sides, old_lines), skeletons(sides, &sides.new[bounds.new.clone()]));
    let hunks = diff::anchored_hunks(&old, &new);
    let significant = |lines: &[Text]| lines.iter().filter(|line| line.is_significant()).count();
    let changed: usize = hunks.iter().map(|hunk| significant(&old_lines[hunk.old.clone()])).sum();
    (changed < significant(old_lines)).then(|| slide::settle(sides, hunks, bounds, &old, &new))
}

/// Lines that a formatter took from one hunk and put in another, as when it sorts imports.
fn relocated(sides: &Comparison, hunks: &[Hunk]) -> HashSet<Vec<u8>> {
    let gone = hunks.iter().flat_map(|hunk| &sides.old[hunk.old.clone()]);
    let gone: HashSet<_> =
        gone.filter(|line| line.is_significant()).map(|line| line.skeleton(true)).collect();
    let come = hunks.iter().flat_map(|hunk| &sides.new[hunk.new.clone()]);
    come.map(|line| line.skeleton(true)).filter(|skeleton| gone.contains(skeleton)).collect()
}

/// A hunk whose two sides read the same was only re-wrapped: cut it wherever both sides break a line.
fn split_rewrapped(sides: &Comparison, hunk: &Hunk, relocated: &HashSet<Vec<u8>>) -> Vec<Step> {
    if hunk.old.is_empty() || hunk.new.is_empty() {
        return vec![(StepKind::Change, hunk.clone())];
    }
    let side =
        |lines: &[Text]| lines.iter().map(|line| line.skeleton(sides.by_formatter)).collect::<Vec<_>>();
    let (old, new) = (side(&sides.old[hunk.old.clone()]), side(&sides.new[hunk.new.clone()]));
    if !old.iter().flatten().eq(new.iter().flatten()) {
        let reformats = sides.by_formatter && !old.iter().chain(&new).any(|line| relocated.contains(line));
        return vec![(if reformats { StepKind::Reformat } else { StepKind::Change }, hunk.clone())];
    }
    let mut steps = Vec::new();
    let (mut old_at, mut new_at) = (0, 0);
    while old_at < old.len() || new_at < new.len() {
        let (old_end, new_end) = group_end(&old, &new, old_at, new_at);
        let group = Hunk { old: old_at..old_end, new: new_at..new_end };
        steps.push((StepKind::Reformat, group.shifted(hunk.old.start, hunk.new.start)));
        (old_at, new_at) = (old_end, new_end);
    }
    steps
}

/// Takes at least one line from each side, until both have read as far and both have more to read.
fn group_end(old: &[Vec<u8>], new: &[Vec<u8>], mut old_at: usize, mut new_at: usize) -> (usize, usize) {
    let (mut old_read, mut new_read) = (0, 0);
    while old_at < old.len() && new_at < new.len() {
        let level = old_read == new_read;
        if level && old_read > 0 && !old[old_at].is_empty() && !new[new_at].is_empty() {
            return (old_at, new_at);
        }
        if old_read < new_read || (level && (old[old_at].is_empty() || !new[new_at].is_empty())) {
            old_read += old[old_at].len();
            old_at += 1;
        } else {
            new_read += new[new_at].len();
            new_at += 1;
        }
    }
    (old.len(), new.len())
}
