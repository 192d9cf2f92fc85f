//! Finds a commit's authorship: in this tree's ledger, in the main tree's, or in a git note.

use anyhow::Result;

use super::{Authorship, git_ai};
use crate::git::Repo;
use crate::ledger::{CommitRecord, Ledger};
use crate::model::{Entry, FileMode, ObjectId};
use crate::weave::{Body, FileOutline, Status};

/// A larger note is not read.
const MOST_NOTE_BYTES: u64 = 16 << 20;

pub struct Records<'a> {
    repo: &'a Repo,
    own: &'a Ledger,
    /// For a linked worktree: the main tree's ledger. Commits outlive a worktree, so their records go there too.
    /// It is always locked second, so two trees never wait for each other.
    main: Option<Ledger>,
    notes: Option<ObjectId>,
}

impl<'a> Records<'a> {
    pub fn open(repo: &'a Repo, own: &'a Ledger) -> Result<Self> {
        let is_linked = repo.git_dir().join("commondir").exists();
        let main = is_linked.then(|| Ledger::open(&repo.common_dir().join("saiguard"))).transpose()?;
        Ok(Self { repo, own, main, notes: repo.notes_tree(git_ai::NOTES)? })
    }

    /// The ledger that all working trees of the repository read.
    pub fn shared(&self) -> &Ledger {
        self.main.as_ref().unwrap_or(self.own)
    }

    pub fn record(&self, commit: ObjectId) -> Result<Option<CommitRecord>> {
        match (self.own.commit_record(commit)?, &self.main) {
            (None, Some(main)) => main.commit_record(commit),
            (record, _) => Ok(record),
        }
    }

    pub fn put(&self, commit: ObjectId, record: &CommitRecord) -> Result<()> {
        self.main.iter().chain([self.own]).try_for_each(|ledger| ledger.put_commit_record(commit, record))
    }

    /// Lets the other working trees see this one's record of `commit`.
    pub fn share(&self, commit: ObjectId) -> Result<()> {
        let Some(main) = &self.main else { return Ok(()) };
        self.own.commit_record(commit)?.map_or(Ok(()), |record| main.put_commit_record(commit, &record))
    }

    pub fn save(&self) -> Result<()> {
        self.main.iter().chain([self.own]).try_for_each(Ledger::save)
    }

    /// What the ledger saw comes before what a note says.
    pub fn authorship(&self, commit: ObjectId) -> Result<Option<Authorship>> {
        let record = self.record(commit)?;
        let Some(record) = record.as_ref().filter(|record| !record.files.is_empty()) else {
            return Ok(self.noted(commit)?.or_else(|| record.as_ref().map(Authorship::of_record)));
        };
        let mut authorship = Authorship::of_record(record);
        for file in &record.files {
            if self.is_binary(commit, file)? {
                for part in authorship.parts.iter_mut().filter(|part| part.path == file.path) {
                    (part.added, part.removed) = (Vec::new(), 0);
                }
            }
        }
        Ok(Some(authorship))
    }

    /// A record has one line in place of binary content, so only the content tells that from a file of one line.
    fn is_binary(&self, commit: ObjectId, file: &FileOutline) -> Result<bool> {
        if file.statuses().any(|status| status == Status::Kept) {
            return Ok(false);
        }
        let added = file.statuses().filter(|status| matches!(status, Status::Added(_))).count();
        let entry = match (added, file.statuses().count() - added) {
            (1, _) => self.repo.entry(self.repo.tree_of(Some(commit))?, &file.path)?,
            (0, 1) => file.base,
            _ => None,
        };
        let Some(Entry { mode, id }) = entry else { return Ok(false) };
        Ok(mode == FileMode::Submodule
            || self.repo.object_size(id)? > Body::MOST_BYTES
            || !Body::is_text(&self.repo.blob(id)?))
    }

    fn noted(&self, commit: ObjectId) -> Result<Option<Authorship>> {
        match self.notes.map(|tree| self.repo.note(tree, commit)).transpose()?.flatten() {
            Some(blob) if self.repo.object_size(blob)? <= MOST_NOTE_BYTES => {
                Ok(git_ai::read(&self.repo.blob(blob)?, commit))
            }
            _ => Ok(None),
        }
    }
}
