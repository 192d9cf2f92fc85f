//! What our git hooks do. Each then runs the hook that was there before ours.

use std::ffi::OsString;
use std::io::{Read, Seek, Write};
use std::path::Path;
use std::process::{ExitCode, Stdio};

use anyhow::{Context, Result};

use super::check::{self, Tell};
use super::history::{follow, trailers};
use super::install::{self, Hook};
use super::pass::{self, Pass};
use super::{Workspace, own_hooks};
use crate::config::Config;
use crate::git::Repo;
use crate::identity::{Caller, Identity};
use crate::ledger::Ledger;
use crate::model::{Actor, Failure, ObjectId};
use crate::platform::{self, Process};
use crate::report::{self, style};
use crate::tracker::Tracker;

/// Set, to the git directory, for the hooks that `saiguard commit` runs: it has made our checks itself.
pub const COMMITTING_VARIABLE: &str = "SAIGUARD_COMMITTING";

pub struct Invocation<'a> {
    pub hook: Hook,
    /// The hook that ours took the place of. It may not exist.
    pub kept: Option<&'a Path>,
    pub args: &'a [OsString],
    pub acting_as: Option<&'a str>,
    pub tell: Tell<'a>,
}

impl Invocation<'_> {
    fn kept(&self) -> Option<&Path> {
        self.kept.filter(|kept| install::is_runnable(kept))
    }

    fn run_kept(&self) -> Result<ExitCode> {
        self.run_kept_on(Stdio::inherit())
    }

    fn run_kept_on(&self, input: Stdio) -> Result<ExitCode> {
        let Some(kept) = self.kept() else { return Ok(ExitCode::SUCCESS) };
        install::refresh_links(kept);
        let status = platform::run_in_foreground(install::hook_process(kept).args(self.args).stdin(input));
        Ok(platform::exit_code(status.with_context(|| format!("cannot run '{}'", kept.display()))?))
    }

    /// Keeping the record never stops git.
    fn warn_of<T: Default>(&self, recorded: Result<T>) -> T {
        recorded
            .inspect_err(|error| (self.tell)(&style::warning(format!("saiguard: {error:#}"))))
            .unwrap_or_default()
    }
}

pub fn run(invocation: &Invocation) -> Result<ExitCode> {
    let outcome = Repo::current().and_then(|repo| {
        let mut workspace = Workspace { repo, config: Config::default(), caller: Caller::default() };
        let outcome = run_hook(&mut workspace, invocation);
        // Not earlier: git must not find the hook manager's script in front of us and behind us in one run.
        install::retake_slots(&workspace.repo);
        outcome
    });
    if outcome.is_err() {
        own_hooks::stop_calling_framework();
    }
    outcome
}

fn run_hook(workspace: &mut Workspace, invocation: &Invocation) -> Result<ExitCode> {
    workspace.caller = Caller::new(invocation.acting_as)?;
    let Workspace { repo, caller, config } = workspace;
    if std::env::var_os(COMMITTING_VARIABLE).is_some_and(|git_dir| git_dir == repo.git_dir()) {
        return invocation.run_kept();
    }
    let is_person = || -> Result<bool> {
        Ok(caller.identify(Ledger::open(&repo.state_dir()).ok().as_ref())?.actor == Actor::Person)
    };
    match Config::load(repo.root()) {
        // Only `pre-commit` stops the person, so that `--no-verify` always gets them through.
        Err(_) if invocation.hook != Hook::PreCommit && is_person()? => {}
        loaded => *config = loaded?,
    }
    let workspace = &*workspace;
    match invocation.hook {
        Hook::PreCommit => return pre_commit(workspace, invocation),
        Hook::PrepareCommitMsg => {
            sparing_the_person(workspace, invocation, prepare_commit_msg(workspace, invocation)).map(drop)?;
        }
        Hook::PreApplypatch => {
            sparing_the_person(workspace, invocation, pre_applypatch(workspace)).map(drop)?;
        }
        Hook::PostCommit => {
            pass::clear(&workspace.repo);
            let recorded = workspace
                .repo
                .head()
                .and_then(|head| after_commit(workspace, head.context("no commit")?, invocation.tell));
            // The commit is made, and the ledger catches up on its next use.
            invocation.warn_of(recorded);
        }
        Hook::PostRewrite => {
            let mut listing = Vec::new();
            std::io::stdin().read_to_end(&mut listing)?;
            invocation.warn_of(follow::after_rewrite(workspace, &listing));
            if invocation.kept().is_some() {
                let mut input = tempfile::tempfile_in(workspace.repo.git_dir())?;
                input.write_all(&listing).and_then(|()| input.rewind())?;
                return invocation.run_kept_on(input.into());
            }
        }
    }
    invocation.run_kept()
}

/// A fault of ours must not stop the person's commit. A refusal does, and an agent is stopped by both.
fn sparing_the_person<T>(
    workspace: &Workspace,
    invocation: &Invocation,
    outcome: Result<T>,
) -> Result<Option<T>> {
    let Err(error) = outcome else { return outcome.map(Some) };
    let refused = error.downcast_ref::<Failure>().is_some_and(Failure::is_refusal);
    let ledger = Ledger::open(&workspace.repo.state_dir()).ok();
    let me = workspace.caller.identify(ledger.as_ref()).or_else(|_| workspace.caller.identify(None))?;
    if refused || me.agent().is_some() {
        return Err(error);
    }
    if invocation.hook == Hook::PreCommit {
        let failure = report::failure::from_error(&error);
        (invocation.tell)(&style::warning(format!(
            "saiguard cannot tell whose lines this commit holds: {}",
            failure.message
        )));
        failure.hints.iter().for_each(|hint| (invocation.tell)(&style::hint(hint)));
    }
    Ok(None)
}

fn pre_commit(workspace: &Workspace, invocation: &Invocation) -> Result<ExitCode> {
    let Workspace { repo, config, .. } = workspace;
    pass::clear(repo);
    let is_plain = invocation.kept.is_some() && !config.commit.trailers && repo.operation()?.is_none();
    let pass = own_hooks::committing_git().filter(|_| is_plain).and_then(|git| Pass::prepare(repo, git));
    let judge = || -> Result<_> {
        // Unless a merge is pending, HEAD's tree is the base, so git can read the index while the ledger opens.
        let expected = repo.tree_of(repo.head()?)?;
        let early = repo.start_staged(&repo.commit_index(), expected);
        let (mut tracker, me) = workspace.open()?;
        let changes =
            if tracker.base_tree() == expected { early.finish()? } else { check::staged(&tracker)? };
        if pass.is_some() {
            follow::before_commit(&tracker)?;
        }
        check::repair_stale_entries(&mut tracker, &changes)?;
        check_amendment(&tracker, &me, &[])?;
        let verdict = check::ownership(&mut tracker, &me, &changes, false)?;
        let base = tracker.base_tree();
        drop(tracker);
        own_hooks::refuse_hiding(workspace, &me, &changes)?;
        Ok((me, base, changes, verdict))
    };
    let Some((me, base, changes, verdict)) = sparing_the_person(workspace, invocation, judge())? else {
        let base = repo.tree_of(repo.head()?)?;
        check::files(repo, config, base, &repo.staged(&repo.commit_index(), base)?, invocation.tell)?;
        return invocation.run_kept();
    };
    check::files(repo, config, base, &changes, invocation.tell)?;
    let code = match me.agent().filter(|_| invocation.kept().is_some()) {
        Some(agent) => {
            own_hooks::crediting(workspace, agent, &repo.commit_index(), &changes, || invocation.run_kept())?
        }
        None => invocation.run_kept()?,
    };
    if code == ExitCode::SUCCESS {
        (invocation.tell)(&report::commit::whose_went_in(&verdict.foreign));
        pass.into_iter().for_each(Pass::grant);
    }
    Ok(code)
}

/// `git am` runs none of the other hooks. It takes a patch onto a clean index, unless it goes on from a stop.
fn pre_applypatch(workspace: &Workspace) -> Result<()> {
    let goes_on = |word: &String| word == "-r" || word.starts_with("--con") || word.starts_with("--resolved");
    if own_hooks::committing_git().is_some_and(|git| !git.arguments().iter().any(goes_on)) {
        return Ok(());
    }
    let (mut tracker, me) = workspace.open()?;
    let changes = check::staged(&tracker)?;
    check::ownership(&mut tracker, &me, &changes, false).map(drop)
}

fn prepare_commit_msg(workspace: &Workspace, invocation: &Invocation) -> Result<()> {
    if let Some(combined) = workspace.repo.rebase_combining() {
        invocation.warn_of(trailers::for_combined(workspace, &combined, invocation.args));
        return Ok(());
    }
    let (tracker, me) = workspace.open()?;
    let picked = invocation.warn_of(follow::before_commit(&tracker));
    let head = tracker.head();
    judge_again(workspace, invocation, tracker, &me)?;
    if workspace.config.commit.trailers {
        trailers::for_staged(workspace, head.filter(|_| amends(invocation.args)), picked, invocation.args)?;
    }
    Ok(())
}

/// `--no-verify` does not skip `prepare-commit-msg`, and it sees what was staged during `pre-commit`.
fn judge_again(
    workspace: &Workspace,
    invocation: &Invocation,
    mut tracker: Tracker,
    me: &Identity,
) -> Result<()> {
    if me.agent().is_none() && tracker.ledger.stale_entries()?.is_empty() {
        return Ok(());
    }
    let changes = check::staged(&tracker)?;
    check::repair_stale_entries(&mut tracker, &changes)?;
    if me.agent().is_none() {
        return Ok(());
    }
    check_amendment(&tracker, me, invocation.args)?;
    let hooks_ran = own_hooks::ran_for_this_commit(&tracker, me)?;
    check::ownership(&mut tracker, me, &changes, hooks_ran)?;
    let base = tracker.base_tree();
    drop(tracker);
    // Any warnings were given in `pre-commit`.
    check::files(&workspace.repo, &workspace.config, base, &changes, &|_| ())
}

/// Git does not tell a hook of `--amend` when a message is given, so its own command line is read.
fn amends(hook_args: &[OsString]) -> bool {
    match own_hooks::committing_git().map(Process::arguments) {
        Some(args) => {
            let is_value = |at: usize| ["-m", "--message", "-am", "-qm"].contains(&args[at - 1].as_str());
            (1..args.len()).any(|at| args[at].len() >= 4 && "--amend".starts_with(&args[at]) && !is_value(at))
        }
        None => hook_args.get(1..).is_some_and(|source| source == ["commit", "HEAD"]),
    }
}

fn check_amendment(tracker: &Tracker, me: &Identity, hook_args: &[OsString]) -> Result<()> {
    // A rebase amends the commits that it is told to combine.
    if me.agent().is_some() && amends(hook_args) && tracker.repo.operation()?.is_none() {
        check::amendment(tracker, me)
    } else {
        Ok(())
    }
}

/// Records who made `commit`, and who wrote what in it. Names the ready patches that it has overtaken.
pub fn after_commit(workspace: &Workspace, commit: ObjectId, tell: Tell) -> Result<()> {
    let mut tracker =
        Tracker::open_after_commit(&workspace.repo, &workspace.config, Some(&workspace.caller))?;
    let me = workspace.caller.identify(Some(&tracker.ledger))?;
    tracker.record_committer(commit, &me.actor)?;
    tracker.save()?;
    follow::after_commit(&tracker, commit)?;
    drop(tracker);
    tell(&report::patches::no_longer_applying(&super::patches::no_longer_applying(&workspace.repo)?));
    Ok(())
}
