//! A replacement that comes back, or is carried over, to a base that has rewritten the lines it replaced.
//!
//! If the newer lines then go, it is their replacement. Committing either half alone would leave both or neither.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use super::{FileLoss, FileWeave};
use crate::model::{ChangeId, Credit, Evidence, Mark, Owner};
use crate::weave::{Line, Status};

impl FileWeave {
    fn removal_counts(&self) -> BTreeMap<ChangeId, usize> {
        let mut counts = BTreeMap::new();
        for mark in self.weave.lines.iter().filter_map(Line::removed) {
            *counts.entry(mark.id).or_default() += 1;
        }
        counts
    }

    /// The changes that add lines here, and remove fewer than they did in `earlier`.
    pub fn displaced_since(&self, earlier: &Self) -> BTreeSet<ChangeId> {
        let (then, now) = (earlier.removal_counts(), self.removal_counts());
        let added = self.weave.lines.iter().filter_map(Line::added).map(|mark| mark.id);
        added.filter(|id| now.get(id) < then.get(id)).collect()
    }

    /// This file's `changes`, as they would be kept if they were lost.
    pub fn into_loss(self, changes: &BTreeSet<ChangeId>) -> Option<FileLoss> {
        let is_chosen =
            |at: &usize| self.weave.lines[*at].mark().is_some_and(|mark| changes.contains(&mark.id));
        let places = (0..self.weave.lines.len()).filter(is_chosen).collect();
        FileLoss::new(self, places, Vec::new())
    }

    /// Makes each plain removal next to a `displaced` change part of it, along with whoever `remover` names.
    pub fn tie_removals(&mut self, displaced: &BTreeSet<ChangeId>, remover: impl Fn(&Mark) -> Owner) {
        for run in self.weave.lines.chunk_by_mut(|a, b| a.mark().is_some() && b.mark().is_some()) {
            let added: Vec<Rc<Mark>> = run.iter().filter_map(Line::added).cloned().collect();
            let is_open = added.iter().any(|mark| mark.credit.evidence == Evidence::Conflict);
            let Some(heir) = added.iter().find(|mark| displaced.contains(&mark.id)).filter(|_| !is_open)
            else {
                continue;
            };
            let replacing: BTreeSet<ChangeId> = added.iter().map(|mark| mark.id).collect();
            for line in run {
                let Some(removal) = line.removed().filter(|removal| !replacing.contains(&removal.id)) else {
                    continue;
                };
                let mut tied = Mark::clone(heir);
                let owner = remover(removal).joined(heir.owner());
                if owner != *heir.owner() {
                    tied.credit = Credit { owner, ..removal.credit.clone() };
                    tied.needs.insert(heir.id);
                }
                line.status = Status::Removed(Rc::new(tied));
            }
        }
    }
}
