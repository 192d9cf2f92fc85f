//! `savepoint check`, and the check at commit.

use std::cell::LazyCell;
use std::collections::HashSet;
use std::path::PathBuf;

use anyhow::{Result, bail};

use super::{Project, Selection};
use crate::config::{self, Config};
use crate::git::{PathChange, Repo};
use crate::guard::savepoints::{Surroundings, Verdict, judge, judge_changes, needs_surroundings};
use crate::model::{Failure, ObjectId, RepoPath, printable};
use crate::report::savepoints::at_commit;
use crate::savepoint::{Document, Savepoint, is_version_history};

pub struct CommitCheck {
    /// Styled diagnostics for standard error, ending with the refusal if there is one. Usually empty.
    pub text: String,
    pub blocks: bool,
    pub verdict: Verdict,
}

/// Judges the savepoints that a commit adds or changes. `changes` lead from the tree `base`: HEAD's, or the
/// automatic result of a merge in progress. A commit with no savepoint costs one read of each changed blob.
pub fn check_commit(
    repo: &Repo,
    config: &Config,
    base: ObjectId,
    changes: &[PathChange],
) -> Result<CommitCheck> {
    let verdict = judge_changes(repo, &config.savepoints, base, changes, &[], || repo.merge_sources())?;
    Ok(CommitCheck { text: at_commit(&verdict), blocks: verdict.blocks(), verdict })
}

/// What the next commit would be told, within `paths` if any are given.
pub fn check_staged(paths: &[PathBuf], strict: bool) -> Result<Verdict> {
    let repo = Repo::current()?;
    let base = staging_base(&repo)?;
    let changes = repo.staged(&repo.commit_index(), base)?;
    let settings = settings(&repo, strict)?;
    let folders = within(&repo, paths, base, &changes)?;
    judge_changes(&repo, &settings, base, &changes, &folders, || repo.merge_sources())
}

fn staging_base(repo: &Repo) -> Result<ObjectId> {
    let head = repo.head()?;
    let merged = if repo.pending_merge_time().is_some() { repo.merged_tree(head)? } else { None };
    merged.map_or_else(|| repo.tree_of(head), Ok)
}

/// The savepoints that B has added or changed since it parted from A, as they are in B.
pub fn check_range(range: &str, paths: &[PathBuf], strict: bool) -> Result<Verdict> {
    let repo = Repo::current()?;
    let Some((from, to)) = range.split_once("...").or(range.split_once("..")) else {
        bail!(
            Failure::cannot_run(format!("'{}' is not a range of commits", printable(range)))
                .hint("write it as A..B, such as `main..HEAD`")
        );
    };
    let commit = |name: &str| -> Result<ObjectId> {
        let found = repo.resolve(&format!("{}^{{commit}}", if name.is_empty() { "HEAD" } else { name }))?;
        let unknown =
            || Failure::cannot_run(format!("'{}' names no commit", printable(name))).hint(FETCH_HINT);
        Ok(found.ok_or_else(unknown)?)
    };
    let (from, to) = (commit(from)?, commit(to)?);
    let fork = repo.common_ancestor(from, to)?;
    if fork.is_none() && repo.common_dir().join("shallow").exists() {
        bail!(
            Failure::cannot_run("this shallow clone does not reach back to where the range starts")
                .hint(FETCH_HINT)
        );
    }
    let base = repo.tree_of(fork)?;
    let changes = repo.tree_changes(base, repo.tree_of(Some(to))?)?;
    let folders = within(&repo, paths, base, &changes)?;
    judge_changes(&repo, &settings(&repo, strict)?, base, &changes, &folders, || Ok(Vec::new()))
}

const FETCH_HINT: &str = "in a shallow clone, as CI often makes, run `git fetch --unshallow` first";

fn settings(repo: &Repo, strict: bool) -> Result<config::Savepoints> {
    let mut settings = Config::load(repo.root())?.savepoints;
    settings.strict |= strict;
    Ok(settings)
}

/// A mistyped path would narrow the check to nothing, which always passes.
fn within(repo: &Repo, paths: &[PathBuf], base: ObjectId, changes: &[PathChange]) -> Result<Vec<RepoPath>> {
    let known = |typed: &PathBuf| {
        let path = repo.typed_path(typed)?;
        let exists = typed.symlink_metadata().is_ok()
            || changes.iter().any(|change| change.path.is_within(&path))
            || repo.resolve(&format!("{base}:{path}"))?.is_some();
        if !exists {
            bail!(Failure::cannot_run(format!("'{path}' names no file or folder")));
        }
        Ok(path)
    };
    paths.iter().map(known).collect()
}

/// Judges every savepoint in the selected files.
pub fn check_files(project: &Project, selection: &Selection, strict: bool) -> Result<Verdict> {
    let savepoints: Vec<Savepoint> = selection.documents.iter().flat_map(Document::savepoints).collect();
    let is_read = selection.complete || !needs_surroundings(&savepoints);
    let others = if is_read { Vec::new() } else { project.around(&selection.documents)? };
    let documents = selection.documents.iter().chain(&selection.histories).chain(&others).collect();
    // Only git can tell that a proposal is new while the history is untouched.
    let dirty = LazyCell::new(|| -> HashSet<RepoPath> {
        let listed = project.repo.as_ref().and_then(|repo| repo.dirty_paths(&[]).ok());
        listed.into_iter().flatten().map(|dirty| dirty.path).collect()
    });
    let history_is_dirty = LazyCell::new(|| dirty.iter().any(is_version_history));
    let history_accompanies = |path: &RepoPath| !dirty.contains(path) || *history_is_dirty;
    let surroundings = Surroundings { documents, history_accompanies: &history_accompanies };
    Ok(judge(&savepoints, &surroundings, strict || project.config.savepoints.strict))
}
