//! A replacement that comes back, or is carried over, to a base that has rewritten the lines it replaced.
//!
//! If the newer lines then go, it is their replacement. Committing either half alone would leave both or neither.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use super::{FileLoss, FileWeave};
use crate::model::{ChangeId, Credit, Mark, Owner, State, Timestamp};
use crate::weave::Line;

impl FileWeave {
    fn removal_counts(&self) -> BTreeMap<ChangeId, usize> {
        let mut counts = BTreeMap::new();
        for mark in self.weave.lines.iter().filter_map(Line::removed) {
            *counts.entry(mark.id).or_default() += 1;
        }
        counts
    }

    /// Notes which changes remove fewer lines than they did in `earlier`, and returns them as they were there.
    pub fn note_displaced(&mut self, earlier: Self) -> Option<FileLoss> {
        let (then, now) = (earlier.removal_counts(), self.removal_counts());
        let added = self.weave.lines.iter().filter_map(Line::added).map(|mark| mark.id);
        let displaced: BTreeSet<ChangeId> = added.filter(|id| now.get(id) < then.get(id)).collect();
        let is_displaced = |mark: &Mark| displaced.contains(&mark.id);
        self.weave.relabel(|mark| is_displaced(mark).then(|| Mark { displaced: true, ..mark.clone() }));
        let lines = &earlier.weave.lines;
        let places =
            (0..lines.len()).filter(|at| lines[*at].mark().is_some_and(|mark| is_displaced(mark))).collect();
        FileLoss::new(earlier, places, Vec::new())
    }

    /// Makes what removes the lines next to a displaced change part of it: a plain removal, or any change that
    /// `actor` has made `now`.
    pub fn tie_removals(&mut self, actor: &Owner, now: Timestamp) {
        for run in self.weave.lines.chunk_by_mut(|a, b| a.mark().is_some() && b.mark().is_some()) {
            let Some(heir) = run.iter().filter_map(Line::added).find(|mark| mark.displaced).cloned() else {
                continue;
            };
            let adding: BTreeSet<ChangeId> = run.iter().filter_map(Line::added).map(|mark| mark.id).collect();
            let joins = |removal: &&Rc<Mark>| {
                removal.id != heir.id && (removal.credit.at == now || !adding.contains(&removal.id))
            };
            let joining: BTreeSet<ChangeId> =
                run.iter().filter_map(Line::removed).filter(joins).map(|mark| mark.id).collect();
            for mark in run.iter_mut().filter_map(Line::mark_mut).filter(|mark| joining.contains(&mark.id)) {
                // What git did for an actor is credited to nobody, yet it was the actor's choice.
                let is_actors = mark.credit.at == now
                    && actor.state() == State::Owned
                    && mark.owner().state() != State::Shared;
                let owner = if is_actors { actor } else { mark.owner() }.joined(heir.owner());
                let mut tied = Mark::clone(&heir);
                if owner != *heir.owner() {
                    tied.credit = Credit { owner, ..mark.credit.clone() };
                    tied.needs.insert(heir.id);
                }
                *mark = Rc::new(tied);
            }
        }
    }
}
