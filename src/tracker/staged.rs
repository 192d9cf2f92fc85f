//! Says whose changes a would-be commit holds. What is staged may be older than the working file.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;

use super::Tracker;
use super::restore::RESTORABLE;
use crate::git::PathChange;
use crate::model::{ChangeId, Mark, Owner, RepoPath};
use crate::weave::{FileWeave, Ghosts};

/// How many of a file's own earlier drafts may explain what is staged.
const DRAFTS: u32 = 64;

impl Tracker<'_> {
    /// Calls `read` with the changes that `file` once had. They are loaded only if it turns out to need them.
    pub fn with_ghosts<T>(
        &mut self,
        file: &FileWeave,
        likely: &dyn Fn(&Owner) -> bool,
        read: impl Fn(&Ghosts) -> T,
    ) -> Result<T> {
        self.with_ghosts_or(file, likely, &Owner::unattributed(), read)
    }

    fn with_ghosts_or<T>(
        &mut self,
        file: &FileWeave,
        likely: &dyn Fn(&Owner) -> bool,
        strays: &Owner,
        read: impl Fn(&Ghosts) -> T,
    ) -> Result<T> {
        let mut ghosts = Ghosts::new(self.unknown_mark(self.head()).with_owner(strays.clone()), likely);
        let without = read(&ghosts);
        if !ghosts.were_needed() {
            return Ok(without);
        }
        let mut ids = self.ledger.loss_ids_at(file.path(), false, RESTORABLE)?;
        ids.extend(self.ledger.loss_ids_at(file.path(), true, DRAFTS)?);
        ids.sort_unstable();
        let live: BTreeSet<ChangeId> = file.marks().map(|mark| mark.id).collect();
        for id in ids.into_iter().rev() {
            let Some(record) = self.ledger.loss(id)? else { continue };
            // From before HEAD moved, only the drafts of changes that are still here can have stayed staged.
            let same_base = record.loss.earlier.base() == file.base();
            if let Some(loss) = record.loss.of(&|mark| same_base || live.contains(&mark.id)) {
                ghosts.remember(&loss, Mark::new(self.ids.take_next(), record.by));
            }
        }
        Ok(read(&ghosts))
    }

    /// Calls `visit` with each file of `changes` as it is in the working tree, and as it would be committed.
    /// `changes` are against the base tree, and their paths must have been observed.
    /// `likely` picks between owners who made the very same change, and `strays` gets what nothing explains.
    pub fn attribute_staged(
        &mut self,
        changes: &[PathChange],
        likely: &dyn Fn(&Owner) -> bool,
        strays: &Owner,
        mut visit: impl FnMut(&Self, &FileWeave, &FileWeave),
    ) -> Result<()> {
        let by_path: BTreeMap<&RepoPath, &PathChange> =
            changes.iter().map(|change| (&change.path, change)).collect();
        for PathChange { path, new, .. } in changes {
            let mut file = self.file(path)?;
            if let Some(origin) = file.origin() {
                let left_origin = by_path.get(origin).is_some_and(|change| change.new.is_none());
                match (path == origin, left_origin, by_path.contains_key(file.path())) {
                    // The rename is judged once, under the new name.
                    (true, true, true) => continue,
                    // Half of a rename is a deletion, or a copy, by the mover.
                    (true, true, false) => file = file.as_deleted_by_mover(),
                    (false, false, _) => file.make_copy(),
                    _ => {}
                }
            }
            let version = self.stored(*new)?.map(|(_, content)| content);
            let staged = self.with_ghosts_or(&file, likely, strays, |ghosts| {
                file.attribute(path, version.as_ref(), ghosts)
            })?;
            visit(self, &file, &staged);
        }
        Ok(())
    }
}
