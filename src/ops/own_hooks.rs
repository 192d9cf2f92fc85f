//! Credits the committing agent with what the repository's own `pre-commit` hook rewrites.

use std::path::Path;

use anyhow::Result;

use super::Workspace;
use crate::git::PathChange;
use crate::identity::Identity;
use crate::ledger::{Call, CallKind};
use crate::model::{AgentName, RepoPath};
use crate::platform::Process;
use crate::tracker::Tracker;

const LAST_RUN: &str = "own hooks ran for";

/// The git process whose hook we are; `None` where the system does not tell.
pub fn committing_git() -> Option<Process> {
    let is_git = |process: &Process| {
        let arguments = process.arguments();
        let program = arguments.first().and_then(|program| Path::new(program).file_stem());
        program.is_some_and(|name| name == "git")
    };
    std::iter::successors(Process::current().parent(), Process::parent).take(8).find(is_git)
}

/// Runs `hook` on the `changes` staged in `index`. What it does to the files that end up staged is `agent`'s.
pub fn crediting<T>(
    workspace: &Workspace,
    agent: &AgentName,
    index: &Path,
    changes: &[PathChange],
    hook: impl FnOnce() -> Result<T>,
) -> Result<T> {
    let Workspace { repo, config, .. } = workspace;
    let paths = |changes: &[PathChange]| -> Vec<RepoPath> {
        changes.iter().map(|change| change.path.clone()).collect()
    };
    // The hook may stage any file, so all earlier edits must be on record first.
    let mut tracker = Tracker::scanned(repo, config, &[])?;
    let process = Process::current();
    let key = format!("hooks {} {}", process.pid, tracker.now.0);
    let kind = CallKind::CommitHooks(paths(changes));
    let mut call =
        Call { key: key.clone(), agent: agent.clone(), kind, process: Some(process), opened: tracker.now };
    tracker.open_observed_call(call.clone())?;
    drop(tracker);

    let outcome = hook();

    let mut tracker = Tracker::open(repo, config)?;
    call.kind =
        CallKind::CommitHooks([paths(changes), paths(&repo.staged(index, tracker.base_tree())?)].concat());
    tracker.open_observed_call(call)?;
    tracker.ledger.set(LAST_RUN, &(agent, committing_git()))?;
    tracker.close_calls(|open| open.key == key)?;
    outcome
}

/// Whether `crediting` has run for the `git commit` whose hook we are.
pub fn ran_for_this_commit(tracker: &Tracker, me: &Identity) -> Result<bool> {
    let last: Option<(AgentName, Option<Process>)> = tracker.ledger.get(LAST_RUN)?;
    Ok(last
        .is_some_and(|(agent, git)| me.agent() == Some(&agent) && git.is_some() && git == committing_git()))
}
