//! Reads savepoints out of git's objects.
//!
//! Finding all of a project's takes a read of every blob, so the files that held one are remembered, along
//! with the tree that was searched. The next search reads only those and whatever has changed since.

use std::cell::Cell;
use std::collections::{BTreeMap, HashSet};

use anyhow::Result;
use bstr::ByteSlice;
use serde::{Deserialize, Serialize};

use super::is_consulted;
use crate::config::Globs;
use crate::git::{BlobSieve, PathChange, Repo};
use crate::model::{Entry, ObjectId, RepoPath};
use crate::savepoint::{self, Document, is_version_history};
use crate::writer;

const SIEVE: BlobSieve = BlobSieve {
    size_limit: savepoint::SIZE_LIMIT,
    start_length: savepoint::SNIFF_LENGTH,
    rejects_start: savepoint::is_binary,
};
const MEMO_FILE: &str = "savepoint-files";

pub(super) type File = (RepoPath, ObjectId);

#[derive(Serialize, Deserialize)]
struct Memo {
    /// Our version and the ignore patterns: with others, the search might find other files.
    terms: String,
    tree: ObjectId,
    paths: Vec<RepoPath>,
}

pub(super) fn file(path: &RepoPath, entry: Option<Entry>) -> Option<File> {
    entry.filter(|entry| entry.mode.is_file()).map(|entry| (path.clone(), entry.id))
}

/// In order of their paths.
pub(super) fn read(repo: &Repo, files: &[File]) -> Result<Vec<Document>> {
    Ok(sorted(repo.search_blobs(files, SIEVE, |_| true, Document::read)?))
}

fn sorted(mut documents: Vec<Document>) -> Vec<Document> {
    documents.sort_by(|a, b| a.path.cmp(&b.path));
    documents
}

/// All savepoints and version histories as they will be once `changes` are made to the tree `base`.
pub(super) fn all_after(
    repo: &Repo,
    ignore: &Globs,
    base: ObjectId,
    changes: &[PathChange],
) -> Result<Vec<Document>> {
    let touched: HashSet<&RepoPath> = changes.iter().map(|change| &change.path).collect();
    let mut documents = all_in(repo, ignore, base)?;
    documents.retain(|document| !touched.contains(&document.path));
    let written = changes.iter().filter_map(|change| file(&change.path, change.new));
    documents
        .extend(read(repo, &written.filter(|(path, _)| is_consulted(path, ignore)).collect::<Vec<_>>())?);
    Ok(sorted(documents))
}

fn all_in(repo: &Repo, ignore: &Globs, tree: ObjectId) -> Result<Vec<Document>> {
    let terms = format!("{} {:?}", env!("CARGO_PKG_VERSION"), ignore.patterns());
    let mut files = remembered(repo, &terms, tree).map_or_else(|| repo.tree_files(tree), Ok)?;
    files.retain(|(path, _)| is_consulted(path, ignore));
    // A partial clone is not made to download the whole project for this.
    let is_complete = Cell::new(true);
    let is_needed = |path: &RepoPath| {
        let is_needed = is_version_history(path) || path.as_bytes().contains_str(savepoint::FOLDER);
        is_complete.set(is_complete.get() && is_needed);
        is_needed
    };
    let documents = repo.search_blobs(&files, SIEVE, is_needed, Document::read)?;
    if is_complete.get() && files.len() > documents.len() {
        let memo =
            Memo { terms, tree, paths: documents.iter().map(|document| document.path.clone()).collect() };
        // With a read-only git directory, the next search is merely as slow as this one.
        let _ = writer::replace(&repo.state_dir().join(MEMO_FILE), &postcard::to_stdvec(&memo)?);
    }
    Ok(documents)
}

/// The files of `tree` that may hold a savepoint; `None` if the memo is absent or of no use.
fn remembered(repo: &Repo, terms: &str, tree: ObjectId) -> Option<Vec<File>> {
    let bytes = std::fs::read(repo.state_dir().join(MEMO_FILE)).ok()?;
    let memo = postcard::from_bytes::<Memo>(&bytes).ok().filter(|memo| memo.terms == terms)?;
    let mut files = BTreeMap::new();
    for path in &memo.paths {
        files.extend(file(path, repo.entry(tree, path).ok()?));
    }
    let changes = repo.tree_changes(memo.tree, tree).ok()?;
    files.extend(changes.iter().filter_map(|change| file(&change.path, change.new)));
    Some(files.into_iter().collect())
}
