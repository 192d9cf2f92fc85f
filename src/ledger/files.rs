//! The weave of each dirty file, as last seen.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::{Ledger, LossId, decoded, encode};
use crate::model::{Entry, RepoPath};
use crate::platform::FileStamp;
use crate::weave::FileWeave;

pub(super) const TABLES: &str = "
    CREATE TABLE files (path BLOB PRIMARY KEY, origin BLOB, base_blob BLOB, content_blob BLOB,
                        summary BLOB NOT NULL, snapshot BLOB NOT NULL);
    CREATE INDEX files_by_origin ON files (origin) WHERE origin IS NOT NULL;";

/// What the last observation of a file leaves for the next. Any other write forgets it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Seen {
    /// While the file has this stamp, it need not be read.
    pub stamp: Option<FileStamp>,
    /// The file may have been caught half-written, and this loss holds its state before that.
    pub rewind: Option<LossId>,
}

/// What can be known of a dirty file without loading its weave.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FileRow {
    pub path: RepoPath,
    pub origin: Option<RepoPath>,
    pub base: Option<Entry>,
    pub exists: bool,
    pub seen: Seen,
}

impl FileRow {
    fn of(file: &FileWeave, seen: Seen) -> Self {
        let (path, origin) = (file.path().clone(), file.origin().cloned());
        Self { path, origin, base: file.base(), exists: file.mode().is_some(), seen }
    }

    pub fn base_path(&self) -> &RepoPath {
        self.origin.as_ref().unwrap_or(&self.path)
    }

    /// Whether its name, or its name before a rename, lies in one of `folders`. No folder means anywhere.
    pub fn is_within(&self, folders: &[RepoPath]) -> bool {
        folders.is_empty()
            || folders.iter().any(|folder| self.path.is_within(folder) || self.base_path().is_within(folder))
    }
}

impl Ledger {
    /// In path order.
    pub fn file_rows(&self) -> Result<Vec<FileRow>> {
        self.all("SELECT summary FROM files ORDER BY path", [], |row| decoded(row, 0))
    }

    /// The file that is called `path`, or else was before a rename.
    pub fn file_row(&self, path: &RepoPath) -> Result<Option<FileRow>> {
        let sql =
            "SELECT summary FROM files WHERE path = ?1 UNION ALL SELECT summary FROM files WHERE origin = ?1";
        self.first(sql, [path.as_bytes()], |row| decoded(row, 0))
    }

    pub fn file(&self, path: &RepoPath) -> Result<Option<FileWeave>> {
        let snapshot = self
            .first("SELECT snapshot FROM files WHERE path = ?", [path.as_bytes()], |row| decoded(row, 0))?;
        snapshot.map(|snapshot| self.unfold(snapshot)).transpose()
    }

    /// A clean file leaves the ledger.
    pub fn put_file(&self, file: &FileWeave, seen: Seen) -> Result<()> {
        if file.is_clean() {
            return self.forget_file(file.path());
        }
        let [base_blob, content_blob] = self.keep_blobs(file)?;
        let (summary, snapshot) = (encode(&FileRow::of(file, seen))?, encode(&file.snapshot())?);
        let names = (file.path().as_bytes(), file.origin().map(RepoPath::as_bytes));
        self.run(
            "REPLACE INTO files VALUES (?, ?, ?, ?, ?, ?)",
            (names.0, names.1, base_blob, content_blob, summary, snapshot),
        )
    }

    pub fn put_file_row(&self, row: &FileRow) -> Result<()> {
        self.run("UPDATE files SET summary = ? WHERE path = ?", (encode(row)?, row.path.as_bytes()))
    }

    pub fn forget_file(&self, path: &RepoPath) -> Result<()> {
        self.run("DELETE FROM files WHERE path = ?", [path.as_bytes()])
    }

    /// For a new file that the ignore rules have come to cover: no state of it is kept.
    pub fn forget_ignored(&self, path: &RepoPath) -> Result<()> {
        self.run("DELETE FROM losses WHERE path = ?", [path.as_bytes()])?;
        self.forget_file(path)
    }
}
