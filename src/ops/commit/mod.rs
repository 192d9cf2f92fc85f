//! Commits the caller's own changes, whatever is staged.
//!
//! `git commit` on a private index would leave the shared one stale, and the next plain commit would undo
//! ours. So the commit is built with plumbing, and HEAD stays locked while the shared index is brought along.

mod apart;
mod blend;
mod fixes;
mod furnish;
mod hooks;
mod plan;
mod staging;

use std::fs::{self, File};
use std::time::Duration;

use anyhow::{Result, bail};
use bstr::ByteSlice;

use self::hooks::Hooks;
use self::plan::Plan;
use super::check::Tell;
use super::workspace::take_notices;
use super::{Workspace, check, git_hook, patches};
use crate::git::{NewCommit, Repo};
use crate::guard::selection::Reach;
use crate::model::{Failure, ObjectId, RepoPath, counted};
use crate::platform;
use crate::report::commit::Committed;

/// Others' hooks may be slow, and each commit in the queue runs them.
const QUEUE_PATIENCE: Duration = Duration::from_secs(15 * 60);
/// Each new attempt means that someone else's plain commit landed first.
const MOST_ATTEMPTS: u32 = 50;

#[derive(Clone, Debug, Default)]
pub struct Request {
    /// `None` keeps the message of the commit being amended.
    pub message: Option<Vec<u8>>,
    pub paths: Vec<RepoPath>,
    pub reach: Reach,
    pub reason: Option<String>,
    pub dry_run: bool,
    /// `Some` runs the checks on the tree first.
    pub verify: Option<patches::Options>,
    pub amend: bool,
    /// `Some` signs, with the key if that is not empty.
    pub signing_key: Option<String>,
    pub sign_off: bool,
}

pub fn commit(workspace: &Workspace, request: &Request, tell: Tell) -> Result<Committed> {
    let repo = &workspace.repo;
    let verify = |plan: &Plan| {
        request
            .verify
            .iter()
            .try_for_each(|options| patches::verify_commit(workspace, plan.tree, plan.base, options))
    };
    if request.verify.is_some() {
        // Checks are slow, so they run outside the queue. Inside it, only a tree that has changed is checked again.
        verify(&Plan::make(workspace, request)?)?;
    }
    if request.dry_run {
        let plan = Plan::make(workspace, request)?;
        check::files(repo, &workspace.config, plan.base, &plan.changes, tell)?;
        return Ok(plan.report(repo, None, request.message.as_deref().unwrap_or_default(), Vec::new()));
    }
    let queue = join_queue(workspace)?;
    let mut attempts = 0;
    let (plan, hooks, id, message) = loop {
        attempts += 1;
        let mut plan = Plan::make(workspace, request)?;
        check::files(repo, &workspace.config, plan.base, &plan.changes, tell)?;
        repo.wait_for_index()?;
        let hooks = Hooks::new(workspace, &plan, request, tell)?;
        hooks.pre_commit(&mut plan, request)?;
        verify(&plan)?;
        let message = hooks.message(&plan, request)?;
        let id = write_commit(repo, &plan, request, &message)?;
        match repo.prepare_move(plan.head, id, &reflog_entry(&plan, &message)) {
            // A merge that began meanwhile has not moved HEAD, and must not have it moved.
            Ok(_) if repo.operation()?.is_some() => {}
            Ok(prepared) => {
                staging::bring_along(workspace, &plan, request)?;
                prepared.commit()?;
                break (plan, hooks, id, message);
            }
            Err(error) if attempts == MOST_ATTEMPTS || !lost_a_race(repo, &plan, &error)? => {
                return Err(error);
            }
            Err(_) => {}
        }
    };

    let notices = git_hook::after_commit(workspace, id, tell)
        .and_then(|()| tell_co_authors(workspace, &plan, request, id));
    // The commit is made, so nothing may fail it now. The ledger catches up on its next use.
    let notices =
        notices.unwrap_or_else(|error| vec![format!("the commit could not be recorded: {error:#}")]);
    drop(queue);
    hooks.after_commit(&plan, id);
    Ok(plan.report(repo, Some(id), &message, notices))
}

fn join_queue(workspace: &Workspace) -> Result<File> {
    let folder = workspace.repo.state_dir();
    let file = fs::create_dir_all(&folder).and_then(|()| File::create(folder.join("commit.lock")));
    if file.is_err() {
        workspace.open()?.0.ledger.require_writable()?;
    }
    let Some(lock) = platform::lock_within(file?, QUEUE_PATIENCE)? else {
        bail!(
            Failure::cannot_run("another `saiguard commit` has been running for 15 minutes")
                .hint("try again when it has finished")
        );
    };
    Ok(lock)
}

fn write_commit(repo: &Repo, plan: &Plan, request: &Request, message: &[u8]) -> Result<ObjectId> {
    let by_default = (repo.flag("commit.gpgSign")? == Some(true)).then_some("");
    repo.write_commit(&NewCommit {
        tree: plan.tree,
        parents: plan.amended.as_ref().map_or(plan.head.as_slice(), |old| &old.parents),
        message,
        author: plan.amended.as_ref().map(|old| old.author.as_slice()),
        signing_key: request.signing_key.as_deref().or(by_default),
    })
}

fn reflog_entry(plan: &Plan, message: &[u8]) -> Vec<u8> {
    let kind = match (plan.head, &plan.amended) {
        (None, _) => "commit (initial): ",
        (_, Some(_)) => "commit (amend): ",
        _ => "commit: ",
    };
    let subject = message.lines().next().unwrap_or_default();
    [kind.as_bytes(), &subject[..subject.len().min(1000)]].concat()
}

fn lost_a_race(repo: &Repo, plan: &Plan, error: &anyhow::Error) -> Result<bool> {
    let locked = error
        .downcast_ref::<Failure>()
        .is_some_and(|failure| failure.details.iter().any(|line| line.contains(".lock")));
    Ok(locked || repo.head()? != plan.head)
}

/// Returns what the caller has yet to be told.
fn tell_co_authors(
    workspace: &Workspace,
    plan: &Plan,
    request: &Request,
    id: ObjectId,
) -> Result<Vec<String>> {
    let (mut tracker, me) = workspace.open()?;
    let mut files_of = std::collections::BTreeMap::<_, Vec<&RepoPath>>::new();
    for file in plan.taken.iter().filter(|file| !file.common) {
        let agents: std::collections::BTreeSet<_> =
            file.changes.iter().flat_map(|change| change.owner().agents()).collect();
        for agent in agents.into_iter().filter(|agent| me.agent() != Some(agent)) {
            files_of.entry(agent).or_default().push(&file.path);
        }
    }
    let why = request
        .reason
        .as_ref()
        .map(|reason| format!(" ({})", crate::model::printable(reason)))
        .unwrap_or_default();
    for (agent, paths) in files_of {
        let place = if let [path] = paths[..] { path.to_string() } else { counted(paths.len(), "file") };
        tracker.ledger.tell(
            agent,
            &format!("{} committed lines of yours in {place} as {}{why}", me.actor, id.short()),
            None,
        )?;
    }
    take_notices(&mut tracker, &me)
}
