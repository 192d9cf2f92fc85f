//! Finds the content that a patch was cut from, and what it makes of HEAD or the working tree.
//!
//! Its base comes first. But patches are cut from working files, so the base may lack its context, or
//! hold a twin of it at another line; then the working tree is the better witness.

use anyhow::{Result, bail};
use bstr::{ByteSlice, ByteVec};

use crate::git::{Repo, TreeFiles, WorkingFiles};
use crate::model::{ObjectId, RepoPath};
use crate::patch::{
    self, Applied, Cause, Changes, Files, Fit, Onto, Patch, Rejection, RepairKind, Repairs, Site, Source,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum On {
    Head,
    Base,
    Worktree,
}

impl On {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Head => "head",
            Self::Base => "base",
            Self::Worktree => "worktree",
        }
    }
}

#[derive(Clone, Debug)]
pub struct Fitted {
    pub on: On,
    /// Against what `on` names.
    pub changes: Changes,
    pub repairs: Repairs,
    pub merged: bool,
}

/// HEAD and the working tree, as they were when first read.
pub struct Trees<'r> {
    pub repo: &'r Repo,
    pub head: Option<ObjectId>,
    pub committed: TreeFiles<'r>,
    pub working: WorkingFiles<'r>,
}

type Attempt<T> = Result<T, Rejection>;

impl<'r> Trees<'r> {
    pub fn of(repo: &'r Repo) -> Result<Self> {
        let head = repo.head()?;
        let tree = repo.tree_of(head)?;
        Ok(Self { repo, head, committed: TreeFiles { repo, tree }, working: WorkingFiles::new(repo, tree) })
    }

    fn apply(&self, patch: &Patch, files: &dyn Files, source: Source) -> Result<Attempt<Applied>> {
        let root = Vec::from_path_lossy(self.repo.root()).replace(std::path::MAIN_SEPARATOR_STR, "/");
        let locate = |name: &[u8]| {
            let place = name.to_path_lossy();
            place.parent().is_some_and(std::path::Path::is_dir).then(|| self.repo.locate(&place))
        };
        Rejection::caught(patch::apply(
            patch,
            files,
            self.repo,
            &Site { root: &root, locate: &locate },
            source,
        ))
    }

    /// The patch on its base alone. `base` is `None` if nobody has said what it was cut from.
    pub fn fit_base(&self, patch: &Patch, base: Option<ObjectId>) -> Result<Fitted> {
        let files = TreeFiles { repo: self.repo, tree: self.repo.tree_of(base.or(self.head))? };
        let applied = trusted(self.apply(patch, &files, Source::NamedBlobs)?, base.is_some())?;
        let changes = patch::carry(&applied.changes, &files, Onto::Commit, &|_| Ok(None))?;
        Ok(Fitted { on: On::Base, changes, repairs: applied.repairs, merged: false })
    }

    /// The patch on HEAD if that is possible, and else on the working tree.
    pub fn fit(&self, patch: &Patch, base: Option<ObjectId>) -> Result<Fitted> {
        let base_files = TreeFiles { repo: self.repo, tree: self.repo.tree_of(base.or(self.head))? };
        let at_base = self.apply(patch, &base_files, Source::Files)?;
        let fit = at_base.as_ref().ok().map(|applied| applied.fit);
        if fit == Some(Fit::Proven) {
            return self.onto_head(at_base?, base_files.tree);
        }
        let at_work = trusted(self.apply(patch, &self.working, Source::Files)?, false);
        let work_fit = at_work.as_ref().ok().map(|applied| applied.fit);
        let at_base = match work_fit {
            Some(Fit::Proven) => at_base,
            _ => self.apply(patch, &base_files, Source::NamedBlobs)?,
        };
        let base_fit = at_base.as_ref().ok().map(|applied| applied.fit);
        let on_head = match trusted(at_base, base.is_some()) {
            Ok(applied) => Rejection::caught(self.onto_head(applied, base_files.tree))?,
            Err(rejection) if rejection.is_mismatch() && base_files.tree != self.committed.tree => {
                trusted(self.apply(patch, &self.committed, Source::Files)?, false).map(|mut applied| {
                    applied.repairs.insert(RepairKind::Base.into());
                    Fitted { on: On::Head, changes: applied.changes, repairs: applied.repairs, merged: false }
                })
            }
            Err(rejection) => Err(rejection),
        };
        let fits_work_better = work_fit >= Some(Fit::AtStatedLines) && work_fit > base_fit;
        match (on_head, at_work) {
            (Ok(fitted), Ok(applied)) if fits_work_better => {
                let agrees = Rejection::caught(self.onto_working(&fitted))?
                    .is_ok_and(|changes| changes == applied.changes);
                if agrees { Ok(fitted) } else { self.on_working(applied) }
            }
            (Ok(fitted), _) => Ok(fitted),
            (Err(rejection @ Rejection::Conflict(_)), Ok(applied))
                if fits_work_better || rejection.is_mismatch() =>
            {
                // A deletion that shows nothing of its file must not take one that git has no copy of.
                for (path, _) in applied.changes.iter().filter(|(_, change)| change.after.is_none()) {
                    if applied.fit < Fit::AtStatedLines && self.committed.mode(path)?.is_none() {
                        bail!(rejection);
                    }
                }
                self.on_working(applied)
            }
            (Err(rejection), Err(other @ (Rejection::AlreadyApplied | Rejection::Invalid(_))))
                if rejection.is_mismatch() =>
            {
                bail!(other)
            }
            (Err(rejection), _) => bail!(rejection),
        }
    }

    fn onto_head(&self, applied: Applied, base_tree: ObjectId) -> Result<Fitted> {
        let renamed = |path: &RepoPath| self.repo.new_name(base_tree, self.committed.tree, path);
        let changes = patch::carry(&applied.changes, &self.committed, Onto::Commit, &renamed)?;
        Ok(Fitted { on: On::Head, merged: changes != applied.changes, changes, repairs: applied.repairs })
    }

    fn on_working(&self, applied: Applied) -> Result<Fitted> {
        let on = if self.first_uncommitted(&applied.changes)?.is_some() { On::Worktree } else { On::Head };
        Ok(Fitted { on, changes: applied.changes, repairs: applied.repairs, merged: false })
    }

    /// The first path at which `changes` start from something other than HEAD's content.
    pub fn first_uncommitted<'c>(&self, changes: &'c Changes) -> Result<Option<&'c RepoPath>> {
        for (path, change) in changes {
            if self.committed.file(path)? != change.before {
                return Ok(Some(path));
            }
        }
        Ok(None)
    }

    /// The same changes, merged around what is uncommitted.
    pub fn onto_working(&self, fitted: &Fitted) -> Result<Changes> {
        patch::carry(&fitted.changes, &self.working, Onto::WorkingTree, &|_| Ok(None))
    }
}

/// A patch that may have been applied already is believed only on a base that it names itself.
fn trusted(attempt: Attempt<Applied>, is_named_base: bool) -> Attempt<Applied> {
    let applied = attempt?;
    match applied.changes.keys().next() {
        Some(path) if applied.fit == Fit::Doubtful && !is_named_base => Err(Rejection::conflict(
            path,
            Cause::Ambiguous,
            "the patch fits, but its result also stands elsewhere in the file, so it may have been applied already",
        )),
        _ => Ok(applied),
    }
}
