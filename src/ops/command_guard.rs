//! The command guard: judges an agent's shell command before it runs.

use std::path::Path;

use anyhow::Result;

use super::check;
use crate::config::Config;
use crate::git::Repo;
pub use crate::guard::command::Verdict;
use crate::guard::command::{Circumstances, Judge, threats};
use crate::identity::Identity;
use crate::model::{AgentName, Severity};
use crate::report;
use crate::tracker::Tracker;

pub struct Attempt<'a> {
    pub agent: &'a AgentName,
    pub script: &'a str,
    pub cwd: &'a Path,
    /// The host runs its commands with git's hooks switched off.
    pub git_hooks_off: bool,
}

/// Observes only what the script can reach, and nothing for a harmless one.
/// With `scanned`, the tracker has just observed the whole tree, and need not look again.
pub fn judge(
    scanned: bool,
    repo: &Repo,
    config: &Config,
    tracker: &mut Tracker,
    attempt: &Attempt,
) -> Result<Verdict> {
    let threats = threats(repo, config, attempt.script, attempt.cwd)?;
    if threats.is_empty() {
        return Ok(Verdict::Pass);
    }
    let me = Identity::of(attempt.agent, "reported by its host", Some(&tracker.ledger))?;
    let base = tracker.base_tree();
    let mut judge =
        Judge::new(tracker, &me, &threats, Circumstances { hooks_off: attempt.git_hooks_off, scanned })?;
    let verdict = judge.verdict(&threats)?;
    if matches!(verdict, Verdict::Deny(_)) {
        return Ok(verdict);
    }
    // The rest of the commit guard, for commits that it will not see.
    let checked = (judge.unchecked_commits.iter()).try_for_each(|changes| {
        check::may_commit(repo, &me).and_then(|()| check::files(repo, config, base, changes, &|_| ()))
    });
    match checked.map_err(|error| (report::failure::from_error(&error), error)) {
        Ok(()) => Ok(verdict),
        Err((failure, _)) if failure.severity == Severity::Refused => Ok(Verdict::Deny(failure)),
        Err((_, error)) => Err(error),
    }
}
