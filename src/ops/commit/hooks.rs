//! Runs the repository's own hooks for a commit that git itself does not make.

use std::ffi::OsStr;
use std::fs;
use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail};

use super::Request;
use super::plan::Plan;
use crate::guard::details;
use crate::identity::AGENT_VARIABLE;
use crate::model::{AgentName, Failure, ObjectId};
use crate::ops::check::{self, Tell};
use crate::ops::git_hook::COMMITTING_VARIABLE;
use crate::ops::{Workspace, history, install, own_hooks};
use crate::report::style;

pub struct Hooks<'a> {
    workspace: &'a Workspace,
    tell: Tell<'a>,
    agent: Option<AgentName>,
    /// `None` when hooks are switched off.
    folder: Option<PathBuf>,
    in_settings: bool,
    /// The index that the hooks before the commit see. The queue makes it ours alone.
    index: PathBuf,
}

impl<'a> Hooks<'a> {
    pub fn new(workspace: &'a Workspace, plan: &Plan, tell: Tell<'a>) -> Result<Self> {
        let repo = &workspace.repo;
        let hooks = Self {
            workspace,
            tell,
            agent: plan.me.agent().cloned(),
            folder: repo.hooks_folder()?,
            in_settings: repo.has_configured_hooks()?,
            index: repo.state_dir().join("commit.index"),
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
        if ["pre-commit", "prepare-commit-msg", "commit-msg"].iter().any(|name| hooks.has(name)) {
            repo.make_private_index(&hooks.index, plan.tree)?;
        }
        Ok(hooks)
    }

    fn has(&self, name: &str) -> bool {
        self.in_settings
            || self
                .folder
                .as_ref()
                .is_some_and(|folder| install::has_own_hook(&self.workspace.repo, folder, name))
    }

    fn prepared(&self, mut command: Command) -> Command {
        command.env(COMMITTING_VARIABLE, self.workspace.repo.git_dir()).env("GIT_EDITOR", ":");
        command.envs(self.agent.as_ref().map(|agent| (AGENT_VARIABLE, agent.as_str())));
        command
    }

    fn run(&self, name: &str, args: &[&OsStr]) -> Result<()> {
        if !self.has(name) {
            return Ok(());
        }
        let mut command = self.prepared(self.workspace.repo.hook_command(name, args));
        if !command.env("GIT_INDEX_FILE", &self.index).status().context("cannot start git")?.success() {
            bail!(Failure::refused(format!("the repository's {name} hook refused this commit")));
        }
        Ok(())
    }

    /// What the hook stages becomes part of `plan`, if it brings in nobody else's work.
    pub fn pre_commit(&self, plan: &mut Plan, request: &Request) -> Result<()> {
        let Workspace { repo, config, .. } = self.workspace;
        if !self.has("pre-commit") {
            return Ok(());
        }
        let hook = || self.run("pre-commit", &[]);
        match &self.agent {
            Some(agent) => own_hooks::crediting(self.workspace, agent, &self.index, &plan.changes, hook)?,
            None => hook()?,
        }
        let tree = repo.write_tree(&self.index)?;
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
        let private = contents.iter().filter(|file| !file.common);
        let foreign: Vec<_> =
            private.filter_map(|file| file.only(|change| !selection.takes(file)(change.owner()))).collect();
        if !foreign.is_empty() {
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
            plan.taken = contents;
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
        let message = require_text(repo.tidy_message(given)?)?;
        let amended = plan.head.filter(|_| plan.amended.is_some());
        let mut trailers = history::trailers::list(self.workspace, &plan.taken, amended.as_slice())?;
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
        self.run("prepare-commit-msg", &[file.as_os_str()].into_iter().chain(source).collect::<Vec<_>>())?;
        self.run("commit-msg", &[file.as_os_str()])?;
        Ok(require_text(repo.tidy_message(&fs::read(&file)?)?)?)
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
