//! Who wrote what in each commit that was made here.

use std::collections::BTreeSet;
use std::time::Duration;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::{Ledger, decoded, encode};
use crate::model::{Actor, Entry, ObjectId, Owner, RepoPath, Timestamp};
use crate::weave::FileOutline;

pub(super) const TABLES: &str = "CREATE TABLE commits (id BLOB PRIMARY KEY, data BLOB NOT NULL);";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CommitRecord {
    /// HEAD when the commit was made.
    pub base_head: Option<ObjectId>,
    /// `None` if it was made with our hooks off.
    pub committer: Option<Actor>,
    pub at: Timestamp,
    /// The files in which an agent had a hand. The visible lines of each are the file as committed.
    pub files: Vec<FileOutline>,
}

impl CommitRecord {
    pub fn owners(&self) -> BTreeSet<Owner> {
        self.files.iter().flat_map(FileOutline::marks).map(|mark| mark.owner().clone()).collect()
    }
}

/// A stale entry does harm at the next plain commit, which may be long in coming.
const STALE_FOR: Duration = Duration::from_secs(14 * 24 * 3600);

/// An index entry that one of our commits replaced. A plain commit that raced ours may write it back.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct StaleEntry {
    pub path: RepoPath,
    pub stale: Option<Entry>,
    /// What we put in its place.
    pub fresh: Option<Entry>,
    pub committed: Option<Entry>,
    pub at: Timestamp,
}

impl Ledger {
    pub fn commit_record(&self, commit: ObjectId) -> Result<Option<CommitRecord>> {
        self.first("SELECT data FROM commits WHERE id = ?", [commit.as_bytes()], |row| decoded(row, 0))
    }

    pub fn put_commit_record(&self, commit: ObjectId, record: &CommitRecord) -> Result<()> {
        self.run("REPLACE INTO commits VALUES (?, ?)", (commit.as_bytes(), encode(record)?))
    }

    pub fn stale_entries(&self) -> Result<Vec<StaleEntry>> {
        let mut entries: Vec<StaleEntry> = self.get("stale entries")?.unwrap_or_default();
        let now = Timestamp::now();
        entries.retain(|entry| now.since(entry.at) < STALE_FOR);
        Ok(entries)
    }

    pub fn put_stale_entries(&self, entries: &[StaleEntry]) -> Result<()> {
        // Every commit rewrites this list, so it keeps the latest commit's entries and a few before those.
        let latest =
            entries.iter().filter(|entry| Some(entry.at) == entries.last().map(|last| last.at)).count();
        self.set("stale entries", &&entries[entries.len().saturating_sub(latest + 64)..])
    }
}
