//! Brings one file's record up to its working content.

use std::collections::BTreeSet;

use anyhow::Result;

use super::Tracker;
use super::attribution::Attribution;
use super::observe::Candidate;
use crate::ledger::{FileRow, LossId, LossRecord, Seen};
use crate::model::{Evidence, Mark, Owner, State, shell_word};
use crate::shell::Effect;
use crate::weave::{Block, Content, Edit, FileLoss, FileWeave, Line};

impl Tracker<'_> {
    pub(super) fn update(
        &mut self,
        candidate: &Candidate,
        certain: Option<&Attribution>,
        moved_in: &[Block],
    ) -> Result<()> {
        let path = &candidate.path;
        // Taken before the read, so that a write in between shows next time.
        let stamp = self.trusted_stamp(self.stat(path)?.as_ref());
        let mut file = self.file(path)?;
        let mut content = self.read_candidate(candidate, &file)?;
        if content == file.working() {
            return match &candidate.row {
                Some(row) if row.seen.stamp != stamp => {
                    self.ledger.put_file_row(&FileRow { seen: Seen { stamp, ..row.seen }, ..row.clone() })
                }
                _ => Ok(()),
            };
        }
        if candidate.row.is_none() && file.is_clean() {
            file = self.carry_unrecorded(file, content.as_ref())?;
        }

        let attribution = certain.cloned().unwrap_or_else(|| self.attribute(&file));
        if let Some(loss) = candidate.row.as_ref().and_then(|row| row.seen.rewind) {
            self.rewind(&mut file, loss, content.as_ref(), &attribution)?;
        }
        if certain.is_none() {
            self.credit_edits(&mut file, content.as_ref())?;
        }
        let mut rewind = None;
        if content != file.working() {
            let by_formatter = attribution.effect == Some(Effect::Formats);
            let edit = Edit { credit: &attribution.credit, by_formatter, moved_in };
            self.close_conflicts(&mut file, content.as_ref(), edit)?;
            let conflicted = self.conflicts_in(&file, content.as_ref(), &attribution)?;
            if let Some((content, conflicted)) = content.as_mut().zip(conflicted.as_ref()) {
                content.body = conflicted.first_sides();
            }
            self.restore(&mut file, content.as_ref(), edit, &attribution)?;
            let loss = self.apply(&mut file, content, edit, &attribution)?;
            let may_be_cut =
                !attribution.unfinished.is_empty() || attribution.actor.state() == State::Unattributed;
            match conflicted {
                Some(conflicted) => self.open_conflicts(&mut file, conflicted, edit)?,
                None => rewind = loss.filter(|_| may_be_cut),
            }
        }
        self.ledger.put_file(&file, Seen { stamp, rewind })
    }

    /// Credits the difference to `content`, keeps what that loses, and tells those who should know.
    pub(super) fn apply(
        &mut self,
        file: &mut FileWeave,
        content: Option<Content>,
        edit: Edit,
        attribution: &Attribution,
    ) -> Result<Option<LossId>> {
        let loss = file.observe(content, edit, &mut self.ids);
        file.tie_removals(&attribution.actor, self.now);
        let id = loss.map(|loss| self.keep_loss(loss, file, attribution)).transpose()?;
        self.resolved = None;
        let common = self.is_common(file);
        let is_new = |mark: &Mark| mark.credit.at == self.now;
        let presumed = file.marks().filter(|mark| is_new(mark) && !common);
        let candidates: BTreeSet<_> = presumed.flat_map(|mark| mark.owner().candidates()).collect();
        for agent in candidates {
            let (path, word) = (file.path(), shell_word(file.path().as_bytes()));
            let text = format!(
                "{path} changed during your command, and nobody can commit that until its author is known: \
                 `saiguard claim {word} --presumed --as {agent}` if you wrote it, else `saiguard disclaim {word} --presumed --as {agent}`"
            );
            self.ledger.tell(agent, &text, None)?;
        }
        Ok(id)
    }

    pub(super) fn keep_loss(
        &self,
        loss: FileLoss,
        now: &FileWeave,
        attribution: &Attribution,
    ) -> Result<LossId> {
        let owners: BTreeSet<Owner> = loss.marks().map(|mark| mark.owner().clone()).collect();
        let is_rewrite = |mark: &Mark| mark.credit.at == self.now && *mark.owner() == attribution.actor;
        let written_over = !attribution.effect.is_some_and(Effect::restores)
            && now.weave().lines().iter().filter_map(Line::added).any(|mark| is_rewrite(mark));
        let is_still_there = |owner: &Owner| now.marks().any(|mark| mark.owner() == owner);
        let reformatted = attribution.effect == Some(Effect::Formats) && owners.iter().all(is_still_there);
        // Our own commands move tickets and rewrite the state for whoever calls them.
        let is_routine =
            self.is_common(now) && attribution.credit.evidence == Evidence::Saiguard && attribution.writes();
        let id = self.ledger.put_loss(&LossRecord {
            id: 0,
            draft: reformatted
                || is_routine
                || self.resolved.as_ref().is_some_and(|resolved| resolved.accounts_for(&loss))
                || (written_over && owners.iter().all(|owner| *owner == attribution.actor)),
            by: crate::model::Credit { owner: attribution.actor.clone(), ..attribution.credit.clone() },
            cause: attribution.cause.clone(),
            during: attribution.unfinished.clone(),
            loss,
        })?;
        if !reformatted && !is_routine {
            self.tell_of_loss(id, &owners, attribution, now)?;
        }
        Ok(id)
    }
}
