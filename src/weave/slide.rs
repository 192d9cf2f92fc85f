//! Chooses the place of an insertion or deletion that repeated lines let slide.
//!
//! Every place gives the same file, but only one leaves each author with a whole block and its braces.

use std::cmp::Reverse;

use super::Text;
use super::diff::Hunk;
use super::plan::Comparison;

/// Bounds the work in a file of identical lines.
const FARTHEST: usize = 200;

/// `old` and `new` are the keys that `hunks` were found with, for the lines that `zone` covers.
pub fn settle<K: Eq>(sides: &Comparison, hunks: Vec<Hunk>, zone: &Hunk, old: &[K], new: &[K]) -> Vec<Hunk> {
    let slider = Slider { old, new };
    let mut hunks = slider.merge_what_meets(hunks);
    for at in 0..hunks.len() {
        let floor = at.checked_sub(1).map_or(0, |before| hunks[before].old.end + 1);
        let ceiling = hunks.get(at + 1).map_or(old.len(), |after| after.old.start - 1);
        let ups = std::iter::successors(Some(hunks[at].clone()), |hunk| slider.up(hunk, floor));
        let downs =
            std::iter::successors(slider.down(&hunks[at], ceiling), |hunk| slider.down(hunk, ceiling));
        let places: Vec<Hunk> = ups.take(FARTHEST).chain(downs.take(FARTHEST)).collect();
        if places.len() > 1 {
            let score = |hunk: &Hunk| badness(sides, &hunk.shifted(zone.old.start, zone.new.start));
            hunks[at] = places.into_iter().min_by_key(score).unwrap_or_else(|| hunks[at].clone());
        }
    }
    hunks.iter().map(|hunk| hunk.shifted(zone.old.start, zone.new.start)).collect()
}

struct Slider<'a, K> {
    old: &'a [K],
    new: &'a [K],
}

impl<K: Eq> Slider<'_, K> {
    /// The side that holds a pure insertion's or deletion's lines, and their start and end.
    fn moving(&self, hunk: &Hunk) -> Option<(&[K], usize, usize)> {
        match (hunk.old.is_empty(), hunk.new.is_empty()) {
            (true, false) => Some((self.new, hunk.new.start, hunk.new.end)),
            (false, true) => Some((self.old, hunk.old.start, hunk.old.end)),
            _ => None,
        }
    }

    fn up(&self, hunk: &Hunk, floor: usize) -> Option<Hunk> {
        let (keys, start, end) = self.moving(hunk)?;
        (hunk.old.start > floor && keys[start - 1] == keys[end - 1]).then(|| Hunk {
            old: hunk.old.start - 1..hunk.old.end - 1,
            new: hunk.new.start - 1..hunk.new.end - 1,
        })
    }

    fn down(&self, hunk: &Hunk, ceiling: usize) -> Option<Hunk> {
        let (keys, start, end) = self.moving(hunk)?;
        (hunk.old.end < ceiling && keys[start] == keys[end]).then(|| hunk.shifted(1, 1))
    }

    /// A diff may cut one new block in two by pairing a brace inside it. Sliding the halves together mends that.
    fn merge_what_meets(&self, hunks: Vec<Hunk>) -> Vec<Hunk> {
        let mut merged: Vec<Hunk> = Vec::new();
        for mut hunk in hunks {
            while let Some(joined) = merged.last().and_then(|last| self.joined(last, &hunk)) {
                merged.pop();
                hunk = joined;
            }
            merged.push(hunk);
        }
        merged
    }

    fn joined(&self, first: &Hunk, second: &Hunk) -> Option<Hunk> {
        if (first.old.is_empty(), first.new.is_empty()) != (second.old.is_empty(), second.new.is_empty()) {
            return None;
        }
        let first =
            std::iter::successors(Some(first.clone()), |hunk| self.down(hunk, second.old.start)).last()?;
        let second =
            std::iter::successors(Some(second.clone()), |hunk| self.up(hunk, first.old.end)).last()?;
        (first.old.end == second.old.start).then(|| first.through(&second))
    }
}

/// Lower is better: what keeps blocks whole, then what reads as a block, then the latest place.
fn badness(sides: &Comparison, hunk: &Hunk) -> impl Ord + use<> {
    // Cutting into one change is worse than going between two changes of one owner.
    let cut = |gap: usize| match sides.neighbours(gap) {
        Some((before, after)) if before.owner() == after.owner() && sides.is_foreign(before) => {
            1 + usize::from(before.id == after.id)
        }
        Some((before, after)) if before.id == after.id && !hunk.old.is_empty() => 1,
        _ => 0,
    };
    let (lines, ownership) = if hunk.old.is_empty() {
        let lines = &sides.new[hunk.new.clone()];
        let removed = &sides.lines[sides.span(&hunk.old)];
        let puts_back = removed.windows(lines.len()).any(|run| run.iter().map(|line| &line.text).eq(lines));
        (lines, (usize::from(!puts_back), cut(hunk.old.start)))
    } else {
        // One's own lines are the likeliest to be deleted, and another agent's the least.
        let cost = |old: usize| sides.added(old).map_or(1, |mark| 2 * usize::from(sides.is_foreign(mark)));
        (
            &sides.old[hunk.old.clone()],
            (cut(hunk.old.start) + cut(hunk.old.end), hunk.old.clone().map(cost).sum()),
        )
    };
    let blank_edge = [lines.first(), lines.last()].into_iter().flatten().any(Text::is_blank);
    let indent = lines.iter().find(|line| !line.is_blank()).map_or(0, Text::indent);
    (ownership, !blank_edge, indent, Reverse(hunk.old.start))
}
