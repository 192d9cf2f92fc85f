//! Changes working files whole or not at all, also when killed.
//!
//! The plan goes into the ledger first. Whoever opens the ledger next and finds one there finishes it.

use anyhow::{Context, Result, bail};
use bstr::ByteSlice;
use serde::{Deserialize, Serialize};

use super::Tracker;
use super::attribution::Attribution;
use crate::ledger::Seen;
use crate::model::{Credit, Failure, FileMode, RepoPath};
use crate::weave::{Body, Content, FileWeave, Snapshot};
use crate::writer;

const PLAN: &str = "write in progress";

/// What a path is to hold, as git would store it. `None` removes the file.
pub struct FileEdit {
    pub path: RepoPath,
    pub new: Option<(FileMode, Vec<u8>)>,
}

#[derive(Serialize, Deserialize)]
struct Plan {
    steps: Vec<Step>,
    credit: Credit,
    /// Records to put in place of those at these paths, where the new marks are known exactly.
    records: Vec<(RepoPath, Snapshot)>,
}

#[derive(Serialize, Deserialize)]
struct Step {
    path: RepoPath,
    before: Option<Content>,
    after: Option<Content>,
}

impl Tracker<'_> {
    /// Makes `edits` and credits the differences. Their paths must have been observed by this tracker.
    pub fn write_files(&mut self, edits: Vec<FileEdit>, credit: Credit) -> Result<()> {
        let step = |FileEdit { path, new }| {
            let file = self.file(&path)?;
            let before = file.working().filter(|_| *file.path() == path);
            let after = new.map(|(mode, bytes)| self.content_of(mode, bytes, None)).transpose()?;
            Ok(Step { path, before, after })
        };
        let steps = edits.into_iter().map(step).collect::<Result<_>>()?;
        self.carry_out(&Plan { steps, credit, records: Vec::new() })
    }

    /// Turns each observed file into the second of its pair, marks and all. What that drops can be rescued.
    pub fn rewrite(&mut self, files: &[(FileWeave, FileWeave)], credit: Credit, cause: &str) -> Result<()> {
        let attribution =
            Attribution { cause: cause.to_owned(), effect: None, ..Attribution::to(credit.clone()) };
        let mut plan = Plan { steps: Vec::new(), credit, records: Vec::new() };
        for (old, new) in files {
            let (before, after) = (old.working(), new.working());
            if let Some(loss) = old.loss_to(new) {
                self.keep_loss(loss, new, &attribution)?;
            }
            if old.path() == new.path() {
                plan.steps.push(Step { path: old.path().clone(), before, after });
            } else {
                plan.steps.push(Step { path: old.path().clone(), before, after: None });
                plan.steps.push(Step { path: new.path().clone(), before: None, after });
            }
            plan.records.push((old.path().clone(), self.ledger.fold(new)?));
        }
        self.carry_out(&plan)
    }

    /// Runs `write`, which changes `paths` by its own means, and credits what it changed, even if it fails.
    pub fn writing<T>(
        &mut self,
        paths: &[RepoPath],
        credit: Credit,
        write: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        self.writing_as(paths, &Attribution::to(credit), write)
    }

    /// Like `writing`, for a write whose effect matters: a formatter's leaves lines with their owners.
    pub fn writing_as<T>(
        &mut self,
        paths: &[RepoPath],
        attribution: &Attribution,
        write: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        self.observe(paths)?;
        let written = write();
        self.observe_as(paths, Some(attribution))?;
        written
    }

    fn carry_out(&mut self, plan: &Plan) -> Result<()> {
        self.ledger.require_writable()?;
        for step in plan.steps.iter().filter(|step| step.before != step.after) {
            self.check_step(step)?;
        }
        self.ledger.set(PLAN, plan)?;
        self.ledger.set("last change", &self.ids)?;
        self.ledger.save_durably()?;
        self.finish(plan)
    }

    fn check_step(&mut self, Step { path, before, after }: &Step) -> Result<()> {
        if !self.holds(path, before.as_ref())? {
            let message = format!("'{path}' is ignored, or changed just now, so it was not written");
            bail!(Failure::refused(message).hint("look at it, then try again"));
        }
        for content in [before, after].into_iter().flatten() {
            if content.mode == FileMode::Submodule {
                bail!(Failure::refused(format!("'{path}' is a submodule, whose commit only git can change")));
            }
            if let Body::Opaque(id) = content.body
                && !self.ledger.has_blob(id)?
                && self.repo.object_size(id).is_err()
            {
                bail!(Failure::refused(format!(
                    "'{path}' is too large for a copy to be kept, so it was left alone"
                )));
            }
        }
        Ok(())
    }

    fn holds(&mut self, path: &RepoPath, content: Option<&Content>) -> Result<bool> {
        let known = self.file(path)?;
        let listed = content.map(|content| content.mode);
        Ok(self.read_working(path, &known, listed)?.as_ref() == content)
    }

    pub(super) fn finish_interrupted_write(&mut self) -> Result<()> {
        if let Some(plan) = self.ledger.get::<Plan>(PLAN)?.filter(|_| self.ledger.is_writable()) {
            for step in &plan.steps {
                writer::remove_leftovers(&self.repo.absolute(&step.path));
            }
            // If it cannot be finished it is undone, and that is no reason to fail the command that found it.
            let _ = self.finish(&plan);
        }
        Ok(())
    }

    fn finish(&mut self, plan: &Plan) -> Result<()> {
        // Removals go first, so that a file can take a folder's name.
        let mut steps: Vec<&Step> = plan.steps.iter().filter(|step| step.before != step.after).collect();
        steps.sort_by_key(|step| step.after.is_some());
        let written = steps
            .iter()
            .try_for_each(|step| self.swap(&step.path, step.before.as_ref(), step.after.as_ref()));
        if written.is_err() {
            for step in steps.iter().rev() {
                let _ = self.swap(&step.path, step.after.as_ref(), step.before.as_ref());
            }
            self.ledger.unset(PLAN)?;
            self.save()?;
            return written;
        }
        for (old_path, snapshot) in &plan.records {
            self.ledger.forget_file(old_path)?;
            self.ledger.put_file(&self.ledger.unfold(snapshot.clone())?, Seen::default())?;
        }
        self.ledger.unset(PLAN)?;
        let paths: Vec<RepoPath> = plan.steps.iter().map(|step| step.path.clone()).collect();
        self.observe_as(&paths, Some(&Attribution::to(plan.credit.clone())))?;
        self.save()
    }

    /// Writes `to` at `path` if it holds `from`. Anything else there is somebody's newer work.
    fn swap(&mut self, path: &RepoPath, from: Option<&Content>, to: Option<&Content>) -> Result<()> {
        let bytes = |tracker: &Self, content: &Content| {
            tracker.bytes_of(&content.body)?.with_context(|| format!("no copy of '{path}' was kept"))
        };
        let on_disk = match to {
            Some(content) if content.mode.is_file() => {
                let stored = bytes(self, content)?;
                Some(self.filters.smudge(path, stored)?)
            }
            other => other.map(|content| bytes(self, content)).transpose()?,
        };
        if !self.holds(path, from)? {
            let changed =
                || Failure::refused(format!("'{path}' changed while it was being written")).hint("try again");
            return if self.holds(path, to)? { Ok(()) } else { Err(changed().into()) };
        }
        let absolute = self.repo.absolute(path);
        let is_folder = absolute.symlink_metadata().is_ok_and(|metadata| metadata.is_dir());
        if to.is_some() && is_folder && std::fs::remove_dir(&absolute).is_err() {
            bail!(Failure::refused(format!(
                "'{path}' cannot be written while a folder of that name holds other files"
            )));
        }
        match to.map(|content| content.mode).zip(on_disk) {
            None => writer::remove(&absolute, self.repo.root()),
            Some((FileMode::Symlink, target)) => writer::put_symlink(&absolute, &target.to_path_lossy()),
            Some((mode, bytes)) => {
                let changes_mode = from.is_none_or(|from| from.mode != mode);
                writer::put_file(&absolute, &bytes, changes_mode.then_some(mode == FileMode::Executable))
            }
        }
    }
}
