//! Runs the repository's own hooks for a commit that git itself does not make.

use std::ffi::OsStr;
use std::fs;
use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail};

use super::apart::{self, Job, Outcome};
use super::plan::Plan;
use super::{Request, fixes};
use crate::git::tidy_message;
use crate::guard::details;
use crate::identity::AGENT_VARIABLE;
use crate::ledger::AgentState;
use crate::model::{AgentName, Failure, ObjectId};
use crate::ops::check::{self, Tell};
use crate::ops::git_hook::COMMITTING_VARIABLE;
use crate::ops::install::{Hides, Survey};
use crate::ops::{Workspace, history, install, own_hooks};
use crate::report::style;
use crate::tracker::FileSummary;

pub struct Hooks<'a> {
    workspace: &'a Workspace,
    tell: Tell<'a>,
    agent: Option<AgentName>,
    /// `None` when hooks are switched off.
    folder: Option<PathBuf>,
    in_settings: bool,
    /// The index that the hooks before the commit see. The queue makes it ours alone.
    index: PathBuf,
    /// Whether others have work in the tree, which hooks must be kept away from.
    in_company: bool,
}

/// An agent that is at work counts, since it may write a file at any moment.
fn is_in_company(workspace: &Workspace, plan: &Plan, request: &Request) -> Result<bool> {
    let selection = plan.selection(request);
    let stays_behind = |file: &FileSummary| {
        let takes = selection.takes(file);
        let is_left = |owner| !takes(owner) || !(plan.taken.iter().any(|taken| taken.path == file.path));
        file.changes
            .iter()
            .any(|change| is_left(change.owner()) && own_hooks::is_others(change.owner(), &plan.me))
    };
    let mut working = plan.agents.iter().filter(|agent| agent.state == AgentState::Working);
    Ok(working.any(|agent| !plan.me.speaks_for(&(&agent.record.name).into()))
        || plan.left.iter().any(stays_behind)
        || (!request.paths.is_empty() && workspace.scan(&[])?.0.summaries(&[])?.iter().any(stays_behind)))
}

fn refusal(name: &str) -> Failure {
    Failure::refused(format!("the repository's {name} hook refused this commit"))
}

impl<'a> Hooks<'a> {
    pub fn new(workspace: &'a Workspace, plan: &Plan, request: &Request, tell: Tell<'a>) -> Result<Self> {
        let repo = &workspace.repo;
        install::retake_slots(repo);
        let mut hooks = Self {
            workspace,
            tell,
            agent: plan.me.agent().cloned(),
            folder: repo.hooks_folder()?,
            in_settings: repo.has_configured_hooks()?,
            index: repo.state_dir().join("commit.index"),
            in_company: false,
        };
        if hooks.folder.is_none() {
            tell(&style::note(
                "git hooks are switched off here: saiguard's checks ran, but not the repository's own hooks",
            ));
        }
        for leftover in [hooks.index.clone(), hooks.index.with_extension("index.lock")] {
            let _ = fs::remove_file(leftover);
        }
        // Loading an index is the dearest step of a commit, and without hooks nothing needs one.
        if own_hooks::BEFORE_COMMIT.iter().any(|name| hooks.has(name)) {
            hooks.in_company = is_in_company(workspace, plan, request)?;
            repo.make_private_index(&hooks.index, plan.tree)?;
        }
        Ok(hooks)
    }

    fn script(&self, name: &str) -> Option<PathBuf> {
        install::own_hook(&self.workspace.repo, self.folder.as_ref()?, name)
    }

    fn has(&self, name: &str) -> bool {
        self.in_settings || self.script(name).is_some()
    }

    fn prepared(&self, mut command: Command) -> Command {
        command.env(COMMITTING_VARIABLE, self.workspace.repo.git_dir()).env("GIT_EDITOR", ":");
        command.envs(self.agent.as_ref().map(|agent| (AGENT_VARIABLE, agent.as_str())));
        command
    }

    fn run(&self, name: &str, args: &[&OsStr]) -> Result<()> {
        let mut command = self.prepared(self.workspace.repo.hook_command(name, args));
        if !command.env("GIT_INDEX_FILE", &self.index).status().context("cannot start git")?.success() {
            bail!(refusal(name));
        }
        Ok(())
    }

    /// Runs a hook in the sandbox, if others' work calls for that. Any `pre-commit` may stage it, while a hook
    /// for the message is a danger only if it hides it.
    fn run_apart(&self, plan: &Plan, name: &str, args: &[&OsStr]) -> Result<Option<Outcome>> {
        if !self.in_company {
            return Ok(None);
        }
        let script = self.script(name);
        let survey = |script: &PathBuf| install::survey(self.workspace.repo.root(), script, name);
        let survey: Survey = script.as_ref().map(survey).unwrap_or_default();
        let tree = match name {
            "pre-commit" if self.in_settings || !survey.is_idle => {
                fixes::tree_to_check(self.workspace, plan)?
            }
            _ if survey.hides == Hides::Nothing => return Ok(None),
            _ => plan.tree,
        };
        let job = Job { name, args, script: script.as_deref(), survey: &survey, tree };
        apart::run(self.workspace, plan, &job, |command| self.prepared(command))
    }

    fn run_on_message(&self, plan: &Plan, name: &str, args: &[&OsStr]) -> Result<()> {
        if !self.has(name) {
            return Ok(());
        }
        match self.run_apart(plan, name, args)? {
            None => self.run(name, args),
            Some(outcome) if outcome.passed => Ok(()),
            Some(_) => bail!(refusal(name)),
        }
    }

    /// What the hook stages becomes part of `plan`, if it brings in nobody else's work.
    pub fn pre_commit(&self, plan: &mut Plan, request: &Request) -> Result<()> {
        let repo = &self.workspace.repo;
        if !self.has("pre-commit") {
            return Ok(());
        }
        if let Some(outcome) = self.run_apart(plan, "pre-commit", &[])? {
            self.bring_back(plan, request, &outcome)?;
            let staged = outcome.staged.into_iter().map(|change| (change.path, change.new));
            let tree = repo.tree_with(plan.tree, &staged.collect())?;
            if tree != plan.tree {
                repo.make_private_index(&self.index, tree)?;
            }
            return self.adopt(plan, request, tree, false);
        }
        let hook = || self.run("pre-commit", &[]);
        match &self.agent {
            Some(agent) => own_hooks::crediting(self.workspace, agent, &self.index, &plan.changes, hook)?,
            None => hook()?,
        }
        self.adopt(plan, request, repo.write_tree(&self.index)?, true)
    }

    /// Merges the hook's edits into the working files, and fails unless the commit can go on.
    fn bring_back(&self, plan: &Plan, request: &Request, outcome: &Outcome) -> Result<()> {
        let merged = if outcome.edited.is_empty() {
            fixes::Merged::default()
        } else {
            fixes::merge(self.workspace, plan, request, outcome)?
        };
        let clashes = merged.clashes.iter().map(|change| match change.old.zip(change.new) {
            Some((old, new)) => format!("{}: `git diff {} {}` shows the edit", change.path, old.id, new.id),
            None => change.path.to_string(),
        });
        let in_the_way = "the pre-commit hook edits lines that others have changed too";
        let by_hand = "make that edit in your own lines by hand, or commit once the others have";
        if !outcome.passed {
            let mut failure = refusal("pre-commit");
            if !merged.written.is_empty() {
                let fixed = merged.written.iter().map(|path| format!("it edited {path}"));
                failure = failure
                    .details(fixed)
                    .hint("its edits are in the working files: look them over, then commit again");
            }
            if !merged.clashes.is_empty() {
                failure =
                    failure.details(clashes.map(|clash| format!("{in_the_way}, in {clash}"))).hint(by_hand);
            }
            bail!(failure);
        }
        if merged.clashes.iter().any(|clash| outcome.staged.iter().any(|change| change.path == clash.path)) {
            bail!(Failure::refused(in_the_way).details(clashes).hint(by_hand));
        }
        for clash in clashes {
            (self.tell)(&style::warning(format!("{in_the_way}, so it was not applied to {clash}")));
        }
        Ok(())
    }

    /// Makes `tree` the plan's. Only a hook that ran `in_place` can have staged others' work.
    fn adopt(&self, plan: &mut Plan, request: &Request, tree: ObjectId, in_place: bool) -> Result<()> {
        let Workspace { repo, config, .. } = self.workspace;
        if tree == plan.tree {
            return Ok(());
        }
        let changes = repo.tree_changes(plan.base, tree)?;
        let (mut tracker, _) = self.workspace.open()?;
        // If HEAD has moved, this attempt is lost anyway, and the next is judged afresh.
        if tracker.head() != plan.head {
            return Ok(());
        }
        let contents = check::contents(&mut tracker, &plan.me, &changes, true)?;
        let selection = plan.selection(request);
        let part = |taken: bool| -> Vec<FileSummary> {
            let part = |file: &FileSummary| {
                file.only(|change| (file.common || selection.takes(file)(change.owner())) == taken)
            };
            contents.iter().filter_map(part).collect()
        };
        let (taken, foreign) = (part(true), part(false));
        if in_place && !foreign.is_empty() {
            bail!(
                Failure::refused(format!(
                    "the repository's pre-commit hook staged work that is not yours (you are {})",
                    plan.me.actor
                ))
                .details(details::lines(&foreign, &plan.agents, tracker.now))
                .hint("commit once that work has been committed, or ask the user")
            );
        }
        drop(tracker);
        check::files(repo, config, plan.base, &changes, &|_| ())?;
        if plan.me.agent().is_some() {
            plan.taken = taken;
        }
        (plan.tree, plan.changes) = (tree, changes);
        Ok(())
    }

    /// The message as the hooks leave it.
    pub fn message(&self, plan: &Plan, request: &Request) -> Result<Vec<u8>> {
        let repo = &self.workspace.repo;
        let file = repo.state_dir().join("COMMIT_EDITMSG");
        let (given, source): (&[u8], &[&str]) = match (&request.message, &plan.amended) {
            (Some(message), _) => (message, &["message"]),
            (None, old) => (old.as_ref().map_or(&[], |old| &old.message), &["commit", "HEAD"]),
        };
        let require_text = |message: Vec<u8>| {
            Some(message)
                .filter(|message| !message.is_empty())
                .ok_or(Failure::cannot_run("the commit message is empty"))
        };
        let mut message = require_text(tidy_message(given))?;
        let amended = plan.head.filter(|_| plan.amended.is_some());
        let draft = history::trailers::Draft {
            changes: &plan.changes,
            contents: &plan.taken,
            hooks_ran: true,
            amended,
            picked: &[],
        };
        let mut trailers = history::trailers::list(self.workspace, &draft)?;
        if self.workspace.config.commit.trailers {
            message = tidy_message(&history::trailers::without_stale(&message, &trailers));
        }
        if request.sign_off {
            trailers.push(format!("Signed-off-by: {}", repo.committer()?));
        }
        if trailers.is_empty() && !self.has("prepare-commit-msg") && !self.has("commit-msg") {
            return Ok(message);
        }
        fs::write(&file, message)?;
        if !trailers.is_empty() {
            repo.add_trailers(&file, &trailers)?;
        }
        let source = source.iter().map(OsStr::new);
        self.run_on_message(
            plan,
            "prepare-commit-msg",
            &[file.as_os_str()].into_iter().chain(source).collect::<Vec<_>>(),
        )?;
        self.run_on_message(plan, "commit-msg", &[file.as_os_str()])?;
        Ok(require_text(tidy_message(&fs::read(&file)?))?)
    }

    /// As in git, these hooks cannot undo the commit, so how they end does not matter.
    pub fn after_commit(&self, plan: &Plan, commit: ObjectId) {
        let repo = &self.workspace.repo;
        if self.has("post-commit") {
            let _ = self.prepared(repo.hook_command("post-commit", &[])).status();
        }
        let hook = self
            .folder
            .as_ref()
            .map(|folder| folder.join("post-rewrite"))
            .filter(|hook| install::is_runnable(hook));
        if let Some((hook, old)) = hook.zip(plan.head).filter(|_| plan.amended.is_some()) {
            // `git hook run` passes no input before git 2.40.
            let mut command = self.prepared(install::hook_process(&hook));
            let child = command
                .arg("amend")
                .current_dir(repo.root())
                .stdin(Stdio::piped())
                .stdout(std::io::stderr())
                .spawn();
            let ran = child.and_then(|mut child| {
                let _ = child.stdin.take().map(|mut input| writeln!(input, "{old} {commit}"));
                child.wait()
            });
            if let Err(error) = ran {
                (self.tell)(&style::warning(format!("cannot run the post-rewrite hook: {error}")));
            }
        }
    }
}
