//! `status`, `diff`, `blame` and `agents`: looking at the dirty tree.

use std::collections::BTreeMap;

use anyhow::{Result, bail};

use super::install;
use super::workspace::{Workspace, require_known, take_notices};
use crate::model::{Actor, Failure, Mark, RepoPath, State};
use crate::report::status::Status;
use crate::saipen;
use crate::tracker::Tracker;
use crate::weave::FileWeave;

pub fn status(workspace: &Workspace, paths: &[RepoPath]) -> Result<Status> {
    let repo = &workspace.repo;
    let (mut tracker, me) = workspace.scan(paths)?;
    require_known(&tracker, paths)?;
    let (files, head, now) = (tracker.summaries(paths)?, tracker.head(), tracker.now);
    let (agents, notices) = (tracker.ledger.standings(now)?, take_notices(&mut tracker, &me)?);
    drop(tracker);

    let mut behind = BTreeMap::new();
    for base in files.iter().flat_map(|file| &file.changes).map(|change| change.credit.base_head) {
        if let Some(head) = head.filter(|_| !behind.contains_key(&base)) {
            behind.insert(base, repo.commits_since(base, head)?);
        }
    }
    let (branch, operation, hooks_missing) =
        (repo.branch()?, repo.operation()?, install::hooks_missing(repo)?);
    let unattributed = files
        .iter()
        .filter(|file| file.changes.iter().any(|change| file.state(change) == State::Unattributed));
    let mentions = saipen::mentions(repo.root(), &unattributed.map(|file| &file.path).collect::<Vec<_>>());
    let me = me.actor;
    Ok(Status { head, branch, operation, me, files, agents, behind, mentions, hooks_missing, notices, now })
}

/// The tree as observed, once `paths` and `owner` are known to be real.
fn observed<'a>(workspace: &'a Workspace, paths: &[RepoPath], owner: Option<&Actor>) -> Result<Tracker<'a>> {
    let (tracker, _) = workspace.scan(paths)?;
    require_known(&tracker, paths)?;
    if let Some(agent) = owner.and_then(Actor::agent) {
        tracker.ledger.known_agent(agent, tracker.now)?;
    }
    Ok(tracker)
}

/// Gives `show` each dirty file in which `owner` (none: anyone) had a hand, and whether it is common.
pub fn diff<T>(
    workspace: &Workspace,
    paths: &[RepoPath],
    owner: Option<&Actor>,
    show: impl Fn(&FileWeave, bool) -> T,
) -> Result<Vec<T>> {
    let tracker = observed(workspace, paths, owner)?;
    let mut shown = Vec::new();
    for file in tracker.files(paths)? {
        let file = file?;
        if owner.is_none_or(|owner| file.marks().any(|mark| mark.owner().involves(owner))) {
            shown.push(show(&file, tracker.is_common(&file)));
        }
    }
    Ok(shown)
}

/// A patch against HEAD of the changes that are `owner`'s alone (none: of all), and the files where it had a hand in more.
pub fn patch(
    workspace: &Workspace,
    paths: &[RepoPath],
    owner: Option<&Actor>,
) -> Result<(Vec<u8>, Vec<RepoPath>)> {
    let tracker = observed(workspace, paths, owner)?;
    let select = |mark: &Mark| owner.is_none_or(|owner| mark.owner().is_only(owner));
    let (mut edits, mut partial) = (BTreeMap::new(), Vec::new());
    for file in tracker.files(paths)? {
        let file = file?;
        tracker.project(&file, &select, &mut edits)?;
        let shares = |mark: &Mark| !select(mark) && owner.is_some_and(|owner| mark.owner().involves(owner));
        if file.marks().any(|mark| shares(mark)) || !file.blocked(&select).is_empty() {
            partial.push(file.path().clone());
        }
    }
    let base = tracker.base_tree();
    drop(tracker);
    Ok((workspace.repo.patch_between(base, workspace.repo.tree_with(base, &edits)?)?, partial))
}

/// One file, which may be clean, and whether it is common.
pub fn file(workspace: &Workspace, path: &RepoPath) -> Result<(FileWeave, bool)> {
    let paths = std::slice::from_ref(path);
    let (mut tracker, _) = workspace.open()?;
    tracker.observe(paths)?;
    require_known(&tracker, paths)?;
    let file = tracker.file(path)?;
    if file.path() != path {
        bail!(Failure::cannot_run(format!("'{path}' has been renamed to '{}'", file.path())));
    }
    if file.mode().is_none() && file.base().is_none() {
        let why = if workspace.repo.absolute(path).is_dir() { "a folder" } else { "ignored by git" };
        bail!(Failure::cannot_run(format!("'{path}' is {why}")));
    }
    let common = tracker.is_common(&file);
    Ok((file, common))
}
