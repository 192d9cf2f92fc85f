//! What the index and the stash hold, for judging a command before it runs. Never takes the index lock.

use std::collections::BTreeMap;

use anyhow::Result;
use bstr::ByteSlice;

use super::Repo;
use super::command::records;
use crate::model::{Entry, ObjectId, RepoPath};

impl Repo {
    /// The shared index within `folders`; `None` for a path with a conflict. One index load.
    pub fn index_entries(&self, folders: &[RepoPath]) -> Result<BTreeMap<RepoPath, Option<Entry>>> {
        // Past this many, the whole index is cheaper to list, and fits on a command line.
        let folders = if folders.len() > 200 { &[] } else { folders };
        let listing = self.git(["ls-files", "--stage", "-z"]).paths(folders).output()?;
        let entry = |record: &[u8]| {
            let (fields, path) = record.split_once_str("\t")?;
            let [mode, id, stage] = fields.split_str(" ").collect::<Vec<_>>()[..] else { return None };
            Some((RepoPath::new(path), Entry::parse(mode, id).filter(|_| stage == b"0")))
        };
        Ok(records(&listing).filter_map(entry).collect())
    }

    pub fn is_in_head(&self, path: &RepoPath) -> Result<bool> {
        if self.head()?.is_none() {
            return Ok(false);
        }
        Ok(!self.git(["ls-tree", "-z", "HEAD"]).paths([path]).output()?.is_empty())
    }

    /// Newest first.
    pub fn stash_entries(&self) -> Result<Vec<ObjectId>> {
        let listing = self.git(["rev-list", "--walk-reflogs", "refs/stash", "--"]).answer()?;
        Ok(listing.unwrap_or_default().lines().filter_map(ObjectId::from_hex).collect())
    }

    /// The commits that `tip` has and `other` lacks, newest first.
    pub fn commits_only_in(&self, tip: ObjectId, other: ObjectId) -> Result<Vec<ObjectId>> {
        let listing = self.git(["rev-list", &tip.to_string(), &format!("^{other}"), "--"]).output()?;
        Ok(listing.lines().filter_map(ObjectId::from_hex).collect())
    }
}
