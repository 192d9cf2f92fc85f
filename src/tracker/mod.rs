//! Keeps the ledger true to the working tree.
//!
//! Every observation credits what changed to the calls that are open, and a call observes before it opens
//! and before it closes. So whatever an observation finds happened while exactly those calls were open.

mod attribution;
mod baseline;
mod calls;
mod catch_up;
mod committed;
mod edits;
mod notices;
mod observe;
mod reading;
mod reassign;
mod renames;
mod restore;
mod settle;
mod staged;
mod summary;
mod update;
mod write;

use std::collections::BTreeMap;

use anyhow::Result;
pub use attribution::Attribution;
use baseline::{Baseline, Route};
pub use reassign::Target;
pub use summary::FileSummary;
pub use write::FileEdit;

use crate::config::Config;
use crate::git::{Filters, Repo};
use crate::identity::Caller;
use crate::ledger::{Call, Ledger, LossPlace};
use crate::model::{Actor, ChangeId, Credit, Entry, Evidence, Mark, ObjectId, Owner, RepoPath, Timestamp};
use crate::saipen;
use crate::weave::{FileWeave, Resolved};

/// Holds the ledger's lock: keep it briefly, and never while a user's command or hook runs.
pub struct Tracker<'r> {
    pub repo: &'r Repo,
    pub config: &'r Config,
    pub ledger: Ledger,
    pub now: Timestamp,
    filters: Filters<'r>,
    baseline: Baseline,
    /// How the baseline has moved since the ledger's last use.
    moved: Option<Route>,
    calls: Vec<Call>,
    /// The keys of the calls that end with the current observation.
    closing: Vec<String>,
    /// The conflicts that the edit in hand has closed.
    resolved: Option<Resolved>,
    /// Loaded when the current observation first needs them.
    latest_losses: Option<Vec<LossPlace>>,
    ids: ChangeId,
    saved_ids: ChangeId,
}

impl<'r> Tracker<'r> {
    /// Catches up with HEAD, and looks at no working file unless that needs it.
    pub fn open(repo: &'r Repo, config: &'r Config) -> Result<Self> {
        Self::open_after_commit(repo, config, None)
    }

    /// Like `open`, for a caller who knows who has just committed.
    pub fn open_after_commit(repo: &'r Repo, config: &'r Config, committer: Option<&Caller>) -> Result<Self> {
        let ledger = Ledger::open(&repo.state_dir())?;
        if !ledger.is_writable() {
            repo.allow_scratch_objects()?;
        }
        let last: Option<Baseline> = ledger.get("baseline")?;
        let ids = ledger.get("last change")?.unwrap_or_default();
        let mut tracker = Self {
            baseline: baseline::current(repo, last)?,
            calls: ledger.calls()?,
            filters: Filters::new(repo),
            now: Timestamp::now(),
            moved: None,
            closing: Vec::new(),
            resolved: None,
            latest_losses: None,
            saved_ids: ids,
            repo,
            config,
            ledger,
            ids,
        };
        tracker.finish_interrupted_write()?;
        let committer = committer.map(|caller| caller.identify(Some(&tracker.ledger))).transpose()?;
        tracker.catch_up(last, committer.as_ref().map(|committer| &committer.actor))?;
        Ok(tracker)
    }

    /// Opens and observes all within `folders`, or the whole tree if there are none.
    pub fn scanned(repo: &'r Repo, config: &'r Config, folders: &[RepoPath]) -> Result<Self> {
        Self::scanned_closing(repo, config, folders, Vec::new())
    }

    fn scanned_closing(
        repo: &'r Repo,
        config: &'r Config,
        folders: &[RepoPath],
        closing: Vec<String>,
    ) -> Result<Self> {
        // The slow part runs before the lock is taken, so that it holds up nobody's edit hook.
        let head = repo.head()?;
        let dirty = repo.dirty_paths(folders)?;
        let mut tracker = Self::open(repo, config)?;
        tracker.closing = closing;
        if tracker.head() == head {
            tracker.observe_listed(folders, dirty)?;
        } else {
            tracker.scan(folders)?;
        }
        Ok(tracker)
    }

    /// Observations save themselves; every other change needs this.
    pub fn save(&mut self) -> Result<()> {
        if self.ids != self.saved_ids {
            self.ledger.set("last change", &self.ids)?;
            self.saved_ids = self.ids;
            self.ledger.prune_if_due(self.now)?;
        }
        self.ledger.save()
    }

    pub fn head(&self) -> Option<ObjectId> {
        self.baseline.head
    }

    /// The tree that changes are measured against: HEAD's, or a pending merge's own result.
    pub fn base_tree(&self) -> ObjectId {
        self.baseline.tree
    }

    /// The dirty files within `folders` (none: anywhere) as last observed, in path order, loaded one by one.
    pub fn files<'a>(
        &'a self,
        folders: &[RepoPath],
    ) -> Result<impl Iterator<Item = Result<FileWeave>> + use<'a, 'r>> {
        let mut rows = self.ledger.file_rows()?;
        rows.retain(|row| row.is_within(folders));
        Ok(rows.into_iter().filter_map(|row| self.ledger.file(&row.path).transpose()))
    }

    /// The file that is called `path`, or was before a rename, as last observed. It may be clean or absent.
    pub fn file(&self, path: &RepoPath) -> Result<FileWeave> {
        let recorded =
            self.ledger.file_row(path)?.map(|row| self.ledger.file(&row.path)).transpose()?.flatten();
        recorded.map_or_else(|| self.clean_file(self.baseline.tree, path), Ok)
    }

    fn clean_file(&self, tree: ObjectId, path: &RepoPath) -> Result<FileWeave> {
        Ok(FileWeave::new(path.clone(), self.stored(self.repo.entry(tree, path)?)?))
    }

    /// Whether the ledger knows of changes to `path`, present or past.
    pub fn has_history(&self, path: &RepoPath) -> Result<bool> {
        Ok(self.ledger.file_row(path)?.is_some() || !self.ledger.loss_ids_at(path, false, 1)?.is_empty())
    }

    /// A credit for changes made now.
    pub fn credit(&self, owner: Owner, evidence: Evidence) -> Credit {
        let agent = owner.sole_author().and_then(Actor::agent);
        let ticket = saipen::ticket_in_progress(self.repo.root(), agent);
        Credit { ticket, ..Credit::new(owner, evidence, self.baseline.head, self.now) }
    }

    fn unknown_mark(&mut self, head: Option<ObjectId>) -> Mark {
        Mark::new(
            self.ids.take_next(),
            Credit::new(Owner::unattributed(), Evidence::Unreported, head, self.now),
        )
    }

    /// Stores the selected changes of `file` as blobs, and adds to `edits` what a tree needs to hold them.
    pub fn project(
        &self,
        file: &FileWeave,
        select: &dyn Fn(&Mark) -> bool,
        edits: &mut BTreeMap<RepoPath, Option<Entry>>,
    ) -> Result<()> {
        for (path, content) in file.tree_edits(select) {
            let entry = content.map(|content| self.store(file.path(), &content)).transpose()?;
            edits.insert(path, entry);
        }
        Ok(())
    }

    /// The base tree plus the selected changes of every dirty file.
    pub fn tree_with(&self, select: &dyn Fn(&FileWeave, &Mark) -> bool) -> Result<ObjectId> {
        let mut edits = BTreeMap::new();
        for file in self.files(&[])? {
            let file = file?;
            self.project(&file, &|mark| select(&file, mark), &mut edits)?;
        }
        self.repo.tree_with(self.baseline.tree, &edits)
    }
}
