//! Works out which of a weave's changes another version holds: what is staged, or what was committed.

use std::ops::Range;

use super::{Line, Text, Weave, diff};
use crate::model::Owner;

/// Every combination of this many owners is tried before lines are aligned one by one.
const MOST_COMBINED: usize = 6;
/// A larger stretch without an anchor is aligned by a plain diff.
const MOST_CELLS: usize = 1 << 21;

/// A line that the weave does not explain.
const STRAY: u32 = 100;
/// Taking only part of a change costs more than a stray line, or any stray `}` would be read as someone's.
const TORN: u32 = 150;
/// Between equal readings, the likely author's wins.
const UNLIKELY: u32 = 1;

/// For each line of the weave, its position in the version.
pub type Alignment = Vec<Option<usize>>;

impl Weave {
    pub(super) fn align(&self, version: &[Text], likely: &dyn Fn(&Owner) -> bool) -> Alignment {
        self.align_by_owners(version, likely).unwrap_or_else(|| self.align_by_lines(version, likely))
    }

    /// Nearly always the version is the base plus all the work of some owners.
    fn align_by_owners(&self, version: &[Text], likely: &dyn Fn(&Owner) -> bool) -> Option<Alignment> {
        let mut owners: Vec<&Owner> = Vec::new();
        for mark in self.marks() {
            if !owners.contains(&mark.owner()) {
                owners.push(mark.owner());
            }
        }
        let mut choices: Vec<Vec<&Owner>> = if owners.len() <= MOST_COMBINED {
            let chosen =
                |bits: usize| (0..owners.len()).filter(move |at| bits >> at & 1 == 1).map(|at| owners[at]);
            (0..1 << owners.len()).map(|bits| chosen(bits).collect()).collect()
        } else {
            let likely_ones = owners.iter().copied().filter(|owner| likely(owner)).collect();
            owners.iter().map(|owner| vec![*owner]).chain([Vec::new(), likely_ones, owners.clone()]).collect()
        };
        choices.sort_by_key(|choice| (choice.iter().filter(|owner| !likely(owner)).count(), choice.len()));
        choices.iter().find_map(|choice| {
            let mut next = 0;
            let position = |line: &Line| {
                if !line.is_in_version(line.mark().is_some_and(|mark| choice.contains(&mark.owner()))) {
                    return Some(None);
                }
                next += 1;
                // A projection gives an ending to a line that had none.
                let found = version.get(next - 1)?;
                let ended =
                    line.text.ending().is_empty() && next < version.len() && found.body() == &*line.text;
                (*found == line.text || ended).then_some(Some(next - 1))
            };
            let alignment: Alignment = self.lines.iter().map(position).collect::<Option<_>>()?;
            (next == version.len()).then_some(alignment)
        })
    }

    fn align_by_lines(&self, version: &[Text], likely: &dyn Fn(&Owner) -> bool) -> Alignment {
        let mut aligner =
            Aligner { lines: &self.lines, version, likely, found: vec![None; self.lines.len()] };
        let (mut place_at, mut version_at) = (0, 0);
        let ours: Vec<&[u8]> = self.lines.iter().map(|line| &*line.text).collect();
        let theirs: Vec<&[u8]> = version.iter().map(|text| &**text).collect();
        for (place, position) in diff::anchors(&ours, &theirs) {
            aligner.fill(place_at..place, version_at..position);
            aligner.found[place] = Some(position);
            (place_at, version_at) = (place + 1, position + 1);
        }
        aligner.fill(place_at..self.lines.len(), version_at..version.len());
        aligner.found
    }
}

struct Aligner<'a> {
    lines: &'a [Line],
    version: &'a [Text],
    likely: &'a dyn Fn(&Owner) -> bool,
    found: Alignment,
}

impl Aligner<'_> {
    /// Aligns the stretch between two anchors.
    fn fill(&mut self, mut places: Range<usize>, mut positions: Range<usize>) {
        let is_kept_as = |place: usize, position: usize| {
            self.lines[place].mark().is_none() && self.lines[place].text == self.version[position]
        };
        let mut sure = Vec::new();
        while !places.is_empty() && !positions.is_empty() && is_kept_as(places.start, positions.start) {
            sure.extend(places.next().zip(positions.next()));
        }
        while !places.is_empty() && !positions.is_empty() && is_kept_as(places.end - 1, positions.end - 1) {
            sure.extend(places.next_back().zip(positions.next_back()));
        }
        if places.len() * positions.len() > MOST_CELLS {
            let ours: Vec<Text> = self.lines[places.clone()].iter().map(|line| line.text.clone()).collect();
            let pairs = diff::pairs(&ours, &self.version[positions.clone()]);
            sure.extend(pairs.into_iter().map(|(a, b)| (places.start + a, positions.start + b)));
        } else if !places.is_empty() && !positions.is_empty() {
            sure.extend(self.cheapest(&places, &positions));
        }
        for (place, position) in sure {
            self.found[place] = Some(position);
        }
    }

    /// What it costs for the line at `place` to be in the version or not, given the same of the line before.
    fn cost(&self, place: usize, present: bool, before_present: bool) -> u32 {
        let Some(line) = self.lines.get(place) else { return 0 };
        let Some(mark) = line.mark() else { return if present { 0 } else { STRAY } };
        let taken = present == line.is_visible();
        let before = place.checked_sub(1).map(|before| &self.lines[before]);
        let torn = before.is_some_and(|before| {
            before.mark().is_some_and(|other| other.id == mark.id && other.owner() == mark.owner())
                && (before_present == before.is_visible()) != taken
        });
        u32::from(torn) * TORN + u32::from(taken && !(self.likely)(mark.owner())) * UNLIKELY
    }

    fn cheapest(&self, places: &Range<usize>, positions: &Range<usize>) -> Vec<(usize, usize)> {
        // `rest[cell(i, j)][p]`: the least cost of everything from weave line i and version line j
        // on, where p says whether weave line i - 1 is present.
        let (height, width) = (places.len(), positions.len());
        let cell = |i: usize, j: usize| i * (width + 1) + j;
        let mut rest = vec![[0_u32; 2]; (height + 1) * (width + 1)];
        // The three ways on, as (cost, next i, next j, next p).
        let ways = |rest: &[[u32; 2]], i: usize, j: usize, p: bool| {
            let place = places.start + i;
            let matches =
                i < height && j < width && self.lines[place].text == self.version[positions.start + j];
            let matched = matches.then(|| (self.cost(place, true, p), i + 1, j + 1, true));
            let absent = (i < height).then(|| (self.cost(place, false, p), i + 1, j, false));
            let stray = (j < width).then_some((STRAY, i, j + 1, p));
            ([matched, absent, stray].into_iter().flatten())
                .map(|(cost, i, j, p)| (cost + rest[cell(i, j)][usize::from(p)], i, j, p))
                .min_by_key(|way| way.0)
        };
        for i in (0..=height).rev() {
            for j in (0..=width).rev() {
                rest[cell(i, j)] = [false, true].map(|p| {
                    ways(&rest, i, j, p).map_or_else(|| self.cost(places.end, true, p), |way| way.0)
                });
            }
        }
        let mut pairs = Vec::new();
        let (mut i, mut j, mut p) = (0, 0, true);
        while let Some((_, next_i, next_j, next_p)) = ways(&rest, i, j, p) {
            if next_i > i && next_j > j {
                pairs.push((places.start + i, positions.start + j));
            }
            (i, j, p) = (next_i, next_j, next_p);
        }
        pairs
    }
}
