//! Lists whole trees and searches the content of many blobs.

use std::fmt::Write as _;
use std::io::Read;

use anyhow::{Context, Result};
use bstr::ByteSlice;

use super::Repo;
use super::command::records;
use crate::model::{Entry, ObjectId, RepoPath};
use crate::platform::filter_map_in_parallel;

/// How many bytes of blobs one `git cat-file` hands over.
const BATCH_BYTES: u64 = 64 << 20;

/// Which blobs are not worth reading in full.
#[derive(Clone, Copy)]
pub struct BlobSieve {
    pub size_limit: u64,
    /// How much of a blob `rejects_start` needs.
    pub start_length: usize,
    pub rejects_start: fn(&[u8]) -> bool,
}

impl Repo {
    /// The tracked files and the untracked ones that are not ignored, within `folders` if any are given.
    pub fn working_files(&self, folders: &[RepoPath]) -> Result<Vec<RepoPath>> {
        let command =
            self.git(["ls-files", "-z", "--cached", "--others", "--exclude-standard", "--deduplicate"]);
        let listing =
            command.paths(folders.iter().filter(|_| !folders.iter().any(RepoPath::is_root))).output()?;
        Ok(records(&listing).map(RepoPath::new).collect())
    }

    /// Every regular file in `tree`.
    pub fn tree_files(&self, tree: ObjectId) -> Result<Vec<(RepoPath, ObjectId)>> {
        let listing = self.git(["ls-tree", "-r", "-z", "--full-tree", &tree.to_string()]).output()?;
        let file = |record: &[u8]| {
            let (header, path) = record.split_once_str("\t")?;
            let entry = Entry::parse(header.split_once_str(" ")?.0, header.rsplit_once_str(" ")?.1)?;
            entry.mode.is_file().then(|| (RepoPath::new(path), entry.id))
        };
        Ok(records(&listing).filter_map(file).collect())
    }

    /// What `find` makes of each blob that passes the sieve, in no fixed order. A partial clone fetches
    /// only the missing blobs that `is_needed`.
    pub fn search_blobs<R: Send>(
        &self,
        files: &[(RepoPath, ObjectId)],
        sieve: BlobSieve,
        is_needed: impl Fn(&RepoPath) -> bool,
        find: impl Fn(&RepoPath, &[u8]) -> Option<R> + Sync,
    ) -> Result<Vec<R>> {
        let Some(store) = self.library.as_ref().and_then(|library| library.odb().ok()) else {
            return self.search_with_git(files, sieve, find);
        };
        let outcomes = filter_map_in_parallel(files, |(): &mut (), file: &(RepoPath, ObjectId)| {
            match read(&store, file.1, sieve) {
                Ok(object) => find(&file.0, object?.data()).map(Ok),
                Err(_) => Some(Err(file.clone())),
            }
        });
        let (mut found, mut missing) = (Vec::new(), Vec::new());
        for outcome in outcomes {
            match outcome {
                Ok(result) => found.push(result),
                Err(file) => missing.extend(is_needed(&file.0).then_some(file)),
            }
        }
        found.extend(self.search_with_git(&missing, sieve, find)?);
        Ok(found)
    }

    fn search_with_git<R>(
        &self,
        files: &[(RepoPath, ObjectId)],
        sieve: BlobSieve,
        find: impl Fn(&RepoPath, &[u8]) -> Option<R>,
    ) -> Result<Vec<R>> {
        if files.is_empty() {
            return Ok(Vec::new());
        }
        let ask = |option: &str, ids: &mut dyn Iterator<Item = ObjectId>| {
            let input = ids.fold(String::new(), |mut input, id| {
                let _ = writeln!(input, "{id}");
                input
            });
            self.git(["cat-file", "--buffer", option]).input(input).output()
        };
        let sizes = ask("--batch-check=%(objectsize)", &mut files.iter().map(|file| file.1))?;
        let (mut small, mut total) = (Vec::new(), 0);
        for (file, line) in files.iter().zip(sizes.lines()) {
            let size: u64 = (line.to_str_lossy().parse())
                .ok()
                .with_context(|| format!("git does not have the content of '{}'", file.0))?;
            if size <= sieve.size_limit {
                total += size;
                small.push((file, usize::try_from(size)?, total / BATCH_BYTES));
            }
        }
        let mut found = Vec::new();
        for batch in small.chunk_by(|a, b| a.2 == b.2) {
            // Each blob comes between two newlines, the first of which ends its empty header.
            let output = ask("--batch=", &mut batch.iter().map(|(file, ..)| file.1))?;
            let mut at = 1;
            for (file, size, _) in batch {
                found.extend(find(
                    &file.0,
                    output.get(at..at + size).context("git cut a file's content short")?,
                ));
                at += size + 2;
            }
        }
        Ok(found)
    }

    pub fn common_ancestor(&self, one: ObjectId, other: ObjectId) -> Result<Option<ObjectId>> {
        let answer = self.git(["merge-base", &one.to_string(), &other.to_string()]).answer()?;
        Ok(answer.and_then(ObjectId::from_hex))
    }

    /// The commits that a merge, squash, cherry-pick, revert or rebase in progress takes content from.
    pub fn merge_sources(&self) -> Result<Vec<ObjectId>> {
        let read = |name: &str| std::fs::read(self.git_dir().join(name)).unwrap_or_default();
        let mut commits: Vec<_> = read("MERGE_HEAD").lines().filter_map(ObjectId::from_hex).collect();
        commits.extend(
            read("SQUASH_MSG").lines().find_map(|line| ObjectId::from_hex(line.strip_prefix(b"commit ")?)),
        );
        for name in ["CHERRY_PICK_HEAD", "REBASE_HEAD"] {
            commits.extend(self.reference(name)?);
        }
        if let Some(reverted) = self.reference("REVERT_HEAD")? {
            commits.extend(self.commit(reverted)?.parents);
        }
        if !commits.is_empty() {
            commits.extend(self.head()?);
        }
        Ok(commits)
    }
}

fn read<'a>(
    store: &'a git2::Odb,
    id: ObjectId,
    sieve: BlobSieve,
) -> Result<Option<git2::OdbObject<'a>>, git2::Error> {
    let id = git2::Oid::from_bytes(id.as_bytes())?;
    let (size, _) = store.read_header(id)?;
    // Only a loose object can be read in part, but what has just been staged is loose.
    let is_rejected = || {
        let mut start = vec![0; sieve.start_length];
        store.reader(id).is_ok_and(|(mut stream, ..)| stream.read_exact(&mut start).is_ok())
            && (sieve.rejects_start)(&start)
    };
    if size as u64 > sieve.size_limit || (size > 8 * sieve.start_length && is_rejected()) {
        return Ok(None);
    }
    store.read(id).map(Some)
}
