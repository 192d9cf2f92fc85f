//! Puts changes that left a weave back where they stood, under their own marks.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::observe::Edit;
use super::{Line, Status, Text, Weave, diff};
use crate::model::ChangeId;

/// A weave with lost changes put back.
pub struct Graft {
    pub weave: Weave,
    pub pieces: Vec<Piece>,
}

/// Which side of any newer lines in the same place the lost ones go.
#[derive(Clone, Copy, PartialEq)]
enum Side {
    Before,
    After,
}

/// Lost lines that stood together.
pub struct Piece {
    /// Their places in the weave that lost them.
    pub from: Vec<usize>,
    /// Their places in the grafted weave.
    places: Vec<usize>,
}

/// What identifies an added line that holds more than punctuation.
fn own_line(line: &Line) -> Option<(ChangeId, &[u8])> {
    line.added().filter(|_| line.text.is_significant()).map(|mark| (mark.id, line.text.body()))
}

/// Whether the lines at `places` of `weave` are all there. Of a file that `was_wiped`, as by a stash, most of a block
/// will do: it may have been edited between its return and our next look.
fn is_back(places: &[usize], weave: &Weave, is_there: &dyn Fn(&usize) -> bool, was_wiped: bool) -> bool {
    let telling = || places.iter().filter(|at| own_line(&weave.lines[**at]).is_some());
    let found = telling().filter(|at| is_there(at)).count();
    places.iter().all(is_there) || (was_wiped && found >= 2 && found * 2 > telling().count())
}

impl Weave {
    fn own_lines(&self) -> foldhash::HashMap<(ChangeId, &[u8]), usize> {
        let mut counts = foldhash::HashMap::default();
        self.lines.iter().filter_map(own_line).for_each(|line| *counts.entry(line).or_default() += 1);
        counts
    }

    /// Puts back the changes at the `lost` places of `earlier`, leaving out any that are here already.
    pub(super) fn graft(&self, earlier: &Self, lost: &[usize]) -> Graft {
        self.graft_at(earlier, lost, Side::Before)
    }

    fn graft_at(&self, earlier: &Self, lost: &[usize], side: Side) -> Graft {
        let here = self.places_of(earlier, lost);
        let mut lines: Vec<(Line, Option<usize>)> =
            self.lines.iter().map(|line| (line.clone(), None)).collect();
        let mut inserted: BTreeMap<usize, Vec<(Line, Option<usize>)>> = BTreeMap::new();
        let mut pieces = Vec::new();
        let (counts_here, counts_then) = (self.own_lines(), earlier.own_lines());
        for run in lost.chunk_by(|a, b| a + 1 == *b) {
            let start = here[..run[0]].iter().rev().find_map(|place| *place).map_or(0, |before| before + 1);
            let end = here[run[run.len() - 1] + 1..].iter().find_map(|place| *place).unwrap_or(lines.len());
            let added: Vec<&Text> = run
                .iter()
                .map(|at| &earlier.lines[*at])
                .filter(|line| !line.in_base())
                .map(|line| &line.text)
                .collect();
            // Lines that are here under their own mark may have come back ahead of the removal that goes with them.
            let mut telling = run.iter().filter_map(|at| own_line(&earlier.lines[*at])).peekable();
            let is_here = telling.peek().is_some()
                && telling.all(|line| counts_here.get(&line) >= counts_then.get(&line));
            let around: Vec<&Text> = self.lines[start..end]
                .iter()
                .filter(|line| line.is_visible())
                .map(|line| &line.text)
                .collect();
            if !is_here && !added.is_empty() && around.windows(added.len()).any(|window| window == added) {
                continue;
            }
            let piece = Some(pieces.len());
            let mut is_needed = !added.is_empty() && !is_here;
            let displaced = run.iter().any(|at| {
                let is_taken = |place: usize| {
                    self.lines[place]
                        .mark()
                        .is_some_and(|other| Some(other.id) != earlier.lines[*at].mark().map(|mark| mark.id))
                };
                earlier.lines[*at].in_base() && here[*at].is_none_or(is_taken)
            });
            // With the line before it gone, the line after it is the better guide.
            let is_adrift = run[0] > 0 && here[run[0] - 1].is_none() && end < lines.len();
            let mut next = if is_adrift || side == Side::After { end } else { start };
            for &at in run {
                let line = &earlier.lines[at];
                match (line.removed(), here[at]) {
                    (None, _) if is_here => {}
                    (None, _) => {
                        let mut line = line.clone();
                        if let Some(mark) = line.mark_mut().filter(|_| displaced) {
                            Rc::make_mut(mark).displaced = true;
                        }
                        inserted.entry(next).or_default().push((line, piece));
                    }
                    (Some(mark), Some(place)) => {
                        let now = &self.lines[place];
                        if now.status == Status::Kept
                            || now.removed().is_some_and(|other| other.id == mark.id)
                        {
                            is_needed |= now.is_visible();
                            lines[place] = (line.clone(), piece);
                        }
                        next = place + 1;
                    }
                    (Some(_), None) => {}
                }
            }
            pieces.push((is_needed, Piece { from: run.to_vec(), places: Vec::new() }));
        }

        let mut grafted = Vec::new();
        for (place, line) in lines.into_iter().map(Some).chain([None]).enumerate() {
            for (line, piece) in inserted.remove(&place).into_iter().flatten().chain(line) {
                if let Some(piece) = piece {
                    pieces[piece].1.places.push(grafted.len());
                }
                grafted.push(line);
            }
        }
        let pieces = pieces.into_iter().filter_map(|(is_needed, piece)| is_needed.then_some(piece)).collect();
        Graft { weave: Self { lines: grafted }, pieces }
    }

    /// Where each line of `earlier` stands here, its lost additions aside.
    fn places_of(&self, earlier: &Self, lost: &[usize]) -> Vec<Option<usize>> {
        let same_base = self.version(&|_| false).eq(earlier.version(&|_| false));
        let key = |line: &Line| (line.text.clone(), same_base && line.in_base());
        let stayed: Vec<usize> = (0..earlier.lines.len())
            .filter(|at| earlier.lines[*at].in_base() || lost.binary_search(at).is_err())
            .collect();
        let theirs: Vec<_> = stayed.iter().map(|at| key(&earlier.lines[*at])).collect();
        let mut places = vec![None; earlier.lines.len()];
        for (at, place) in diff::pairs(&theirs, &self.lines.iter().map(key).collect::<Vec<_>>()) {
            places[stayed[at]] = Some(place);
        }
        places
    }

    /// Puts back those lost changes that `new` holds whole and in their old place. Returns their places in `earlier`.
    pub(super) fn restore(&mut self, earlier: &Self, lost: &[usize], new: &[Text], edit: Edit) -> Vec<usize> {
        // A stash that meets a conflict puts its lines after those that came meanwhile.
        let mut back = self.restore_at(earlier, lost, new, edit, Side::Before);
        if back.len() < lost.len() {
            back.extend(self.restore_at(earlier, lost, new, edit, Side::After));
            back.sort_unstable();
        }
        back
    }

    fn restore_at(
        &mut self,
        earlier: &Self,
        lost: &[usize],
        new: &[Text],
        edit: Edit,
        side: Side,
    ) -> Vec<usize> {
        let was_wiped = lost.len() == earlier.marks().count();
        let Graft { weave: grafted, mut pieces } = self.graft_at(earlier, lost, side);
        // Most losses are plainly not back, and a lookup tells so without a diff.
        let present: foldhash::HashSet<Vec<u8>> = if pieces.is_empty() {
            foldhash::HashSet::default()
        } else {
            new.iter().map(|line| line.skeleton(false)).collect()
        };
        let is_there = |at: &usize| {
            earlier.lines[*at].in_base() || present.contains(&earlier.lines[*at].text.skeleton(false))
        };
        if !pieces.iter().any(|piece| is_back(&piece.from, earlier, &is_there, was_wiped)) {
            return Vec::new();
        }
        if grafted.visible() != new {
            let gone = grafted.clone().observe_lines(new, edit, &mut ChangeId::default());
            let stays = |place: &usize| gone.binary_search(place).is_err();
            pieces.retain(|piece| is_back(&piece.places, &grafted, &stays, was_wiped));
            // A brace that matches proves nothing by itself.
            if !pieces.iter().flat_map(|piece| &piece.from).any(|at| earlier.lines[*at].text.is_significant())
            {
                return Vec::new();
            }
        }
        let back: Vec<usize> = pieces.into_iter().flat_map(|piece| piece.from).collect();
        let still_lost = |at: &usize| lost.binary_search(at).is_ok() && back.binary_search(at).is_err();
        let (mut partial, mut places) = (Self::default(), Vec::new());
        for (at, line) in
            earlier.lines.iter().enumerate().filter(|(at, line)| line.in_base() || !still_lost(at))
        {
            places.extend(back.binary_search(&at).is_ok().then_some(partial.lines.len()));
            partial.lines.push(line.clone());
        }
        let restored = self.graft_at(&partial, &places, side).weave;
        if diff::distance(&restored.visible(), new) >= diff::distance(&self.visible(), new) {
            return Vec::new();
        }
        *self = restored;
        back
    }
}
