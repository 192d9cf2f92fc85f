//! Gives work that comes back to a file the marks that it left with.

use anyhow::Result;

use super::Tracker;
use super::attribution::Attribution;
use crate::ledger::{LossId, LossPlace, LossRecord};
use crate::model::{Credit, State};
use crate::shell::Effect;
use crate::weave::{Conflicted, Content, Edit, FileWeave};

/// How many of a file's latest losses may come back by themselves.
pub(super) const RESTORABLE: u32 = 16;
/// Typing brings back only what a write that is still under way, or a conflict, has just taken.
const RETYPABLE: u32 = 2;

impl Tracker<'_> {
    /// A file that was caught half-written is compared with its state before that, not with the fragment.
    pub(super) fn rewind(
        &self,
        file: &mut FileWeave,
        id: LossId,
        content: Option<&Content>,
        attribution: &Attribution,
    ) -> Result<()> {
        let Some(record) = self.ledger.loss(id)? else { return Ok(()) };
        let earlier = record.loss.earlier;
        if record.by.owner == attribution.actor
            && (earlier.path(), earlier.base()) == (file.path(), file.base())
            && earlier.distance_to(content) < file.distance_to(content)
        {
            *file = earlier;
            self.ledger.retract_notices(id)?;
        }
        Ok(())
    }

    /// The losses that may come back to `file`, likeliest first.
    fn restorable(&mut self, file: &FileWeave, typed: bool) -> Result<Vec<LossId>> {
        let mut ids =
            self.ledger.loss_ids_at(file.path(), false, if typed { RETYPABLE } else { RESTORABLE })?;
        if typed {
            return Ok(ids);
        }
        // Git brings stashed lines back into a file that has been renamed meanwhile.
        let latest = match &self.latest_losses {
            Some(latest) => latest,
            None => self.latest_losses.insert(self.ledger.latest_losses()?),
        };
        let base = file.base().map(|entry| entry.id);
        let is_akin = |(age, loss): &(usize, &LossPlace)| {
            let is_namesake = loss.path.file_name() == file.path().file_name();
            match base {
                Some(_) => is_namesake || loss.base == base || *age < RESTORABLE as usize,
                None => is_namesake && loss.base.is_none(),
            }
        };
        let stranded = (latest.iter().enumerate().filter(is_akin).map(|(_, loss)| loss))
            .filter(|loss| loss.path != *file.path() && !self.repo.absolute(&loss.path).exists());
        ids.extend(stranded.map(|loss| loss.id).take(2 * RESTORABLE as usize));
        Ok(ids)
    }

    /// Work that comes back keeps its owner, unless an agent is known to have typed it again.
    pub(super) fn restore(
        &mut self,
        file: &mut FileWeave,
        content: Option<&Content>,
        edit: Edit,
        attribution: &Attribution,
    ) -> Result<()> {
        for id in self.restorable(file, attribution.only_types())? {
            let Some(mut record) = self.ledger.loss(id)? else { continue };
            let mid_write = self.calls.iter().any(|call| record.during.contains(&call.key));
            if (!attribution.retypes(&record) || mid_write) && file.restore(&mut record.loss, content, edit) {
                self.ledger.put_loss(&record)?;
            }
        }
        Ok(())
    }

    /// The conflicts that git has opened in `file`. An agent's own text may look like one.
    pub(super) fn conflicts_in(
        &self,
        file: &FileWeave,
        content: Option<&Content>,
        attribution: &Attribution,
    ) -> Result<Option<Conflicted>> {
        let Some(conflicted) = Conflicted::find(file, content) else { return Ok(None) };
        let is_gits = attribution.effect.is_some_and(Effect::restores)
            || attribution.actor.state() == State::Unattributed
            || self.repo.unmerged()?.contains_key(file.path());
        Ok(is_gits.then_some(conflicted))
    }

    /// The lines that git sets against `file`'s own keep their owners.
    pub(super) fn open_conflicts(
        &mut self,
        file: &mut FileWeave,
        mut conflicted: Conflicted,
        edit: Edit,
    ) -> Result<()> {
        for id in self.restorable(file, false)? {
            if self.ledger.loss(id)?.is_some_and(|record| conflicted.recognise(&record.loss)) {
                self.ledger.retract_notices(id)?;
            }
        }
        if let Some(route) = &self.moved {
            conflicted.recognise_base(&self.clean_file(route.from.tree, file.base_path())?);
        }
        file.open_conflicts(&conflicted, edit.credit, &mut self.ids);
        Ok(())
    }

    /// Whoever resolves a conflict gains none of the changes that they take from it.
    pub(super) fn close_conflicts(
        &mut self,
        file: &mut FileWeave,
        content: Option<&Content>,
        edit: Edit,
    ) -> Result<()> {
        let Some(resolved) = file.close_conflicts(content, edit) else { return Ok(()) };
        for id in self.restorable(file, false)? {
            let Some(mut record) = self.ledger.loss(id)? else { continue };
            if file.restore_resolved(&resolved, &mut record.loss, content, edit) {
                self.ledger.put_loss(&record)?;
            }
        }
        self.resolved = Some(resolved);
        Ok(())
    }

    /// For a file that was `earlier` before HEAD moved. A replacement is kept whole, for the base that it fits.
    pub(super) fn note_displaced(&self, earlier: FileWeave, file: &mut FileWeave) -> Result<()> {
        let Some(loss) = file.note_displaced(earlier) else { return Ok(()) };
        let Attribution { credit, actor, cause, .. } = self.attribute_name(file.path());
        file.tie_removals(&actor, self.now);
        let by = Credit { owner: actor, ..credit };
        self.ledger
            .put_loss(&LossRecord { id: 0, loss, by, cause, draft: false, during: Vec::new() })
            .map(drop)
    }

    /// The file that the work in `record` belongs in now, which a commit may have renamed since.
    pub fn home_of(&self, record: &LossRecord) -> Result<FileWeave> {
        let earlier = &record.loss.earlier;
        let file = self.file(earlier.path())?;
        let then = record.by.base_head.and_then(|head| self.repo.commit_if_at_hand(head));
        let Some(then) =
            then.filter(|_| earlier.base().is_some() && file.base().is_none() && file.mode().is_none())
        else {
            return Ok(file);
        };
        let renamed = self.repo.new_name(then.tree, self.baseline.tree, earlier.base_path())?;
        renamed.map_or(Ok(file), |path| self.file(&path))
    }
}
