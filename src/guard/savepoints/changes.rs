//! Judges the savepoints that a set of changes adds or alters, from git's objects alone.
//!
//! A savepoint is old if the same text stood in any file that the changes touch, or in what a merge brings
//! in. So moving one, formatting it, renaming its file or converting its line endings is no change.

use std::collections::HashMap;

use anyhow::Result;

use super::stored::{File, all_after, file, read};
use super::verdict::{Surroundings, Verdict, judge, needs_surroundings};
use crate::config;
use crate::git::{PathChange, Repo};
use crate::model::{ObjectId, RepoPath};
use crate::savepoint::{Document, Savepoint, is_version_history};

/// `changes` lead from the tree `base`. Only savepoints within `folders` are judged, if any are given.
/// `merge_sources` is asked only if there is a savepoint to judge.
pub fn judge_changes(
    repo: &Repo,
    settings: &config::Savepoints,
    base: ObjectId,
    changes: &[PathChange],
    folders: &[RepoPath],
    merge_sources: impl FnOnce() -> Result<Vec<ObjectId>>,
) -> Result<Verdict> {
    let (before, mut after) = rewritten(changes);
    after.retain(|(path, _)| !settings.ignore.matches(path));
    let documents = read(repo, &after)?;
    let mut fresh: Vec<Savepoint> = documents.iter().flat_map(Document::savepoints).collect();
    if fresh.is_empty() {
        return Ok(Verdict::default());
    }
    let old = read(repo, &before)?;
    drop_old(&mut fresh, &old);
    // A refusal advises `savepoint fmt`, which must not turn the file's old faults into new ones.
    let formatted = |document: &Document| Document::read(&document.path, &document.formatted()?);
    drop_old(&mut fresh, &old.iter().filter_map(formatted).collect::<Vec<_>>());
    fresh.retain(|savepoint| {
        folders.is_empty() || folders.iter().any(|folder| savepoint.document.path.is_within(folder))
    });
    if !fresh.is_empty() {
        // A conflict can be resolved to one side's savepoint, which the automatic result does not hold whole.
        for commit in merge_sources()? {
            let tree = repo.tree_of(Some(commit))?;
            let mut theirs = Vec::new();
            for path in changes.iter().map(|change| &change.path) {
                theirs.extend(file(path, repo.entry(tree, path)?));
            }
            drop_old(&mut fresh, &read(repo, &theirs)?);
        }
    }
    let project = if needs_surroundings(&fresh) {
        all_after(repo, &settings.ignore, base, changes)?
    } else {
        Vec::new()
    };
    let history_changes =
        changes.iter().any(|change| is_version_history(&change.path) && change.new.is_some());
    let surroundings =
        Surroundings { documents: project.iter().collect(), history_accompanies: &|_| history_changes };
    Ok(judge(&fresh, &surroundings, settings.strict))
}

/// The files before and after, less those whose content only moved.
fn rewritten(changes: &[PathChange]) -> (Vec<File>, Vec<File>) {
    let mut before: HashMap<ObjectId, Vec<File>> = HashMap::new();
    for file in changes.iter().filter_map(|change| file(&change.path, change.old)) {
        before.entry(file.1).or_default().push(file);
    }
    let after = changes.iter().filter_map(|change| file(&change.path, change.new));
    let after = after.filter(|(_, id)| before.get_mut(id).and_then(Vec::pop).is_none()).collect();
    (before.into_values().flatten().collect(), after)
}

/// Each old savepoint excuses one with the same text: if possible, the one in its own file.
fn drop_old(fresh: &mut Vec<Savepoint>, old: &[Document]) {
    let mut unmatched: HashMap<Vec<u8>, HashMap<&RepoPath, usize>> = HashMap::new();
    for savepoint in old.iter().flat_map(Document::savepoints) {
        *unmatched
            .entry(savepoint.fingerprint())
            .or_default()
            .entry(&savepoint.document.path)
            .or_default() += 1;
    }
    let take = |count: &mut usize| count.checked_sub(1).map(|left| *count = left).is_some();
    fresh.retain(|savepoint| {
        let files = unmatched.get_mut(&savepoint.fingerprint());
        !files.and_then(|files| files.get_mut(&savepoint.document.path)).is_some_and(take)
    });
    let mut elsewhere: HashMap<_, usize> =
        unmatched.into_iter().map(|(text, files)| (text, files.values().sum())).collect();
    fresh.retain(|savepoint| !elsewhere.get_mut(&savepoint.fingerprint()).is_some_and(take));
}
