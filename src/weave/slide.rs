//! Chooses the place of an insertion or deletion that repeated lines let slide.
//!
//! Every place gives the same file, but only one leaves each author with a whole block and its braces.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::iter::successors;
use std::ops::Range;

use super::Text;
use super::diff::Hunk;
use super::plan::Comparison;

/// Bounds the work in a file of identical lines.
const FARTHEST: usize = 200;

/// `old` and `new` are the keys that `hunks` were found with, for the lines that `zone` covers.
pub fn settle<K: Eq>(sides: &Comparison, hunks: Vec<Hunk>, zone: &Hunk, old: &[K], new: &[K]) -> Vec<Hunk> {
    let slider = Slider { old, new };
    let placed = |hunk: &Hunk| hunk.shifted(zone.old.start, zone.new.start);
    let score = |hunk: &Hunk| badness(sides, &placed(hunk));
    let hunks = slider.best_places(slider.merge_what_meets(hunks), score);
    let hunks = end_at_closers(hunks, &sides.old[zone.old.clone()], &sides.new[zone.new.clone()]);
    slider.best_places(hunks, score).iter().map(placed).collect()
}

/// An edit to the end of one block, with the next block added or removed, can pair the wrong closing brace:
/// the hunk then runs out of its own block. This ends it there, and makes the rest a hunk of its own.
fn end_at_closers(hunks: Vec<Hunk>, old: &[Text], new: &[Text]) -> Vec<Hunk> {
    let closer_in = |lines: &[Text], range: &Range<usize>| {
        let closer = lines.get(range.end).filter(|line| !line.is_significant() && !line.is_blank())?;
        let mut depth = 0;
        let mut leaves_block = |byte: &u8| {
            depth += i32::from(b"([{".contains(byte)) - i32::from(b")]}".contains(byte));
            depth < 0
        };
        let mut bytes = range.clone().flat_map(|at| lines[at].iter().map(move |byte| (at, byte)));
        let (leaving, _) = bytes.find(|(_, byte)| leaves_block(byte))?;
        (lines[leaving].body() == closer.body()).then_some(leaving)
    };
    let mut result: Vec<Hunk> = Vec::new();
    for mut hunk in hunks {
        if let Some(last) = result.pop_if(|last| last.old.end == hunk.old.start) {
            hunk = last.through(&hunk);
        }
        let (old_after, new_after) = (hunk.old.end + 1, hunk.new.end + 1);
        match (closer_in(old, &hunk.old), closer_in(new, &hunk.new)) {
            (Some(at), None) if at > hunk.old.start || !hunk.new.is_empty() => result.extend([
                Hunk { old: hunk.old.start..at, new: hunk.new },
                Hunk { old: at + 1..old_after, new: new_after..new_after },
            ]),
            (None, Some(at)) if at > hunk.new.start || !hunk.old.is_empty() => result.extend([
                Hunk { old: hunk.old, new: hunk.new.start..at },
                Hunk { old: old_after..old_after, new: at + 1..new_after },
            ]),
            _ => result.push(hunk),
        }
    }
    result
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

    fn best_places<S: Ord>(&self, mut hunks: Vec<Hunk>, score: impl Fn(&Hunk) -> S) -> Vec<Hunk> {
        for at in 0..hunks.len() {
            let floor = at.checked_sub(1).map_or(0, |before| hunks[before].old.end + 1);
            let ceiling = hunks.get(at + 1).map_or(self.old.len(), |after| after.old.start - 1);
            let ups = successors(Some(hunks[at].clone()), |hunk| self.up(hunk, floor));
            let downs = successors(self.down(&hunks[at], ceiling), |hunk| self.down(hunk, ceiling));
            let places: Vec<Hunk> = ups.take(FARTHEST).chain(downs.take(FARTHEST)).collect();
            if places.len() > 1 {
                hunks[at] = places.into_iter().min_by_key(&score).unwrap_or_else(|| hunks[at].clone());
            }
        }
        hunks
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
        let first = successors(Some(first.clone()), |hunk| self.down(hunk, second.old.start)).last()?;
        let second = successors(Some(second.clone()), |hunk| self.up(hunk, first.old.end)).last()?;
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
        (lines, (0, usize::from(!puts_back), cut(hunk.old.start)))
    } else {
        // One's own lines are the likeliest to be deleted, and another agent's the least.
        let cost = |old: usize| sides.added(old).map_or(1, |mark| 2 * usize::from(sides.is_foreign(mark)));
        // Taking the blank line off the end of a block leaves it whole.
        let mut filled = hunk.old.clone().filter(|old| !sides.old[*old].is_blank());
        // A block is deleted with its own closing brace, not with the one of whatever stands before it.
        let origins: BTreeSet<_> =
            filled.clone().map(|old| sides.added(old).map(|mark| mark.owner())).collect();
        let first = filled.next();
        let cuts = first.map_or(0, |first| cut(first) + cut(filled.next_back().unwrap_or(first) + 1));
        (&sides.old[hunk.old.clone()], (origins.len(), cuts, hunk.old.clone().map(cost).sum()))
    };
    let blank_edge = [lines.first(), lines.last()].into_iter().flatten().any(Text::is_blank);
    let mut indents = lines.iter().filter(|line| !line.is_blank()).map(Text::indent);
    let indent = indents.next().unwrap_or(0);
    // Lines that come out from under their first one begin with the end of another block.
    let straddles = indents.any(|later| later < indent);
    (ownership, straddles, !blank_edge, indent, Reverse(hunk.old.start))
}
