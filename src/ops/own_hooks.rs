//! When the repository's own hooks run in the working tree: credits the committing agent with what they
//! rewrite, and keeps them from hiding others' work.

use std::path::Path;
use std::sync::OnceLock;

use anyhow::{Result, bail};

use super::Workspace;
use super::install::{self, Hides};
use crate::git::PathChange;
use crate::guard::details;
use crate::identity::Identity;
use crate::ledger::{Call, CallKind};
use crate::model::{AgentName, Failure, Owner, RepoPath};
use crate::platform::{self, Process};
use crate::tracker::Tracker;

pub const BEFORE_COMMIT: [&str; 3] = ["pre-commit", "prepare-commit-msg", "commit-msg"];
const LAST_RUN: &str = "own hooks ran for";

/// The git process whose hook we are; `None` where the system does not tell.
pub fn committing_git() -> Option<&'static Process> {
    static GIT: OnceLock<Option<Process>> = OnceLock::new();
    let is_git = |(_, arguments): &(Process, Vec<String>)| {
        arguments.first().and_then(|program| Path::new(program).file_stem()).is_some_and(|name| name == "git")
    };
    GIT.get_or_init(|| Process::ancestry().take(8).find(is_git).map(|(git, _)| git)).as_ref()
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
    tracker.open_call(call.clone())?;
    drop(tracker);

    let outcome = hook();

    let mut tracker = Tracker::open(repo, config)?;
    call.kind =
        CallKind::CommitHooks([paths(changes), paths(&repo.staged(index, tracker.base_tree())?)].concat());
    tracker.open_call(call)?;
    tracker.ledger.set(LAST_RUN, &(agent, committing_git()))?;
    tracker.close_calls(|open| open.key == key)?;
    outcome
}

/// Whether `crediting` has run for the `git commit` whose hook we are.
pub fn ran_for_this_commit(tracker: &Tracker, me: &Identity) -> Result<bool> {
    let last: Option<(AgentName, Option<Process>)> = tracker.ledger.get(LAST_RUN)?;
    Ok(last.is_some_and(|(agent, git)| {
        me.agent() == Some(&agent) && git.is_some() && git.as_ref() == committing_git()
    }))
}

/// Whether anyone but the caller had, or may have had, a hand in a change.
pub fn is_others(owner: &Owner, me: &Identity) -> bool {
    owner.authors().any(|author| !me.speaks_for(author))
        || owner.candidates().any(|agent| !me.speaks_for(&agent.into()))
}

/// Fails if the hooks of an agent's plain commit of `changes` would take others' work off the disk. An edit made
/// meanwhile would be lost when they put it back.
pub fn refuse_hiding(workspace: &Workspace, me: &Identity, changes: &[PathChange]) -> Result<()> {
    let Workspace { repo, config, .. } = workspace;
    let Some(folder) = me.agent().and(repo.hooks_folder()?) else { return Ok(()) };
    let hidden_by = |name: &'static str| {
        Some((install::survey(repo.root(), &install::own_hook(repo, &folder, name)?, name).hides, name))
    };
    let most = BEFORE_COMMIT.into_iter().filter_map(hidden_by).max();
    let Some((hides, name)) = most.filter(|(hides, _)| *hides != Hides::Nothing) else { return Ok(()) };
    // Only plain git can finish a merge or a rebase, so a refusal would leave no way on.
    if repo.operation()?.is_some() {
        return Ok(());
    }
    let tracker = Tracker::scanned(repo, config, &[])?;
    let mut at_stake = Vec::new();
    for file in tracker.files(&[])? {
        let file = file?;
        let is_hidden = match changes.iter().find(|change| change.path == *file.path()) {
            Some(staged) => tracker.stored(staged.new)?.map(|(_, content)| content) != file.working(),
            None if file.base().is_some() => hides >= Hides::InTrackedFiles,
            None => hides == Hides::Everything,
        };
        if is_hidden {
            at_stake.extend(tracker.summary(&file).only(|change| is_others(change.owner(), me)));
        }
    }
    if at_stake.is_empty() {
        return Ok(());
    }
    let mut refusal = Failure::refused(format!(
        "the repository's {name} hook would take others' work off the disk while it runs (you are {})",
        me.actor
    ))
    .details(details::lines(&at_stake, &tracker.ledger.standings(tracker.now)?, tracker.now))
    .hint("commit with `saiguard commit -m <message>`, which runs the hook on a copy");
    if changes.is_empty() {
        refusal = refusal.hint("for a commit that changes no file, add `--no-verify`");
    }
    bail!(refusal)
}

/// The pre-commit framework calls the hook that it has set aside, and then hides unstaged work and runs its
/// checks even if that hook has refused the commit. It has touched nothing yet, so it is stopped here.
pub fn stop_calling_framework() {
    // When it runs us as one of its checks instead, it has hidden work already, and must live to put that back.
    let is_early = ["PRE_COMMIT_RUNNING_LEGACY", "PREK_RUNNING_LEGACY"]
        .iter()
        .any(|name| std::env::var_os(name).is_some());
    let is_framework =
        |(_, arguments): (Process, Vec<String>)| arguments.iter().any(|word| word == "hook-impl");
    if is_early && Process::ancestry().next().is_some_and(is_framework) {
        platform::stop_parent();
    }
}
