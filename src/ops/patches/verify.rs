//! Runs the project's checks on a patch, or on the caller's own changes.

use std::time::Duration;

use anyhow::{Result, bail};

use super::assess::{Assessed, assess};
use super::{Candidate, uncommitted};
use crate::config::{self, Config};
use crate::model::Failure;
use crate::ops::Workspace;
use crate::verify::{Checker, Job, LastVerdicts, Memory, On, Outcome, Progress, Trees};

#[derive(Clone, Debug)]
pub struct Options {
    /// In place of the configured checks.
    pub checks: Vec<String>,
    pub timeout: Option<Duration>,
    /// The base of a patch that names none.
    pub base: Option<String>,
    /// `None`: HEAD, or the working tree for a patch that needs it.
    pub on: Option<On>,
    pub jobs: usize,
    pub progress: fn(Progress),
}

impl Default for Options {
    fn default() -> Self {
        Self { checks: Vec::new(), timeout: None, base: None, on: None, jobs: 1, progress: |_| {} }
    }
}

impl Options {
    /// From the main tree's settings and the command line, never from a patch.
    fn settings(&self, config: &Config) -> Result<config::Verify> {
        let mut settings = config.verify.clone();
        if !self.checks.is_empty() {
            settings.checks.clone_from(&self.checks);
        }
        settings.timeout = self.timeout.unwrap_or(settings.timeout);
        if settings.checks.iter().any(|check| check.trim().is_empty()) {
            bail!(Failure::cannot_run("a check is empty, so it would pass anything"));
        }
        Ok(settings)
    }
}

/// One outcome for each candidate, in order. The checks run again even on a tree that has passed them.
pub fn verify(workspace: &Workspace, candidates: &[Candidate], options: &Options) -> Result<Vec<Outcome>> {
    let mut all = assess_all(workspace, candidates, options)?;
    check_all(workspace, &mut all, options, Memory::Rerun)?;
    Ok(all.into_iter().map(|assessed| assessed.outcome).collect())
}

pub(super) fn assess_all(
    workspace: &Workspace,
    candidates: &[Candidate],
    options: &Options,
) -> Result<Vec<Assessed>> {
    let Workspace { repo, config, .. } = workspace;
    let (trees, checks) = (Trees::of(repo)?, options.settings(config)?.checks);
    let one = |candidate| {
        let mut assessed = assess(&trees, candidate, options.base.as_deref(), options.on, &checks)?;
        uncommitted::explain(workspace, &mut assessed)?;
        Ok(assessed)
    };
    candidates.iter().map(one).collect()
}

pub(super) fn check_all(
    workspace: &Workspace,
    all: &mut [Assessed],
    options: &Options,
    memory: Memory,
) -> Result<()> {
    let Workspace { repo, config, .. } = workspace;
    let settings = options.settings(config)?;
    let mut open: Vec<&mut Assessed> =
        all.iter_mut().filter(|assessed| assessed.outcome.rejection.is_none()).collect();
    if open.is_empty() || settings.checks.is_empty() {
        return Ok(());
    }
    let needs_working_tree = open.iter().any(|assessed| assessed.outcome.on == On::Worktree);
    let working_tree = needs_working_tree.then(|| uncommitted::working_tree(workspace)).transpose()?;
    let mut jobs = Vec::new();
    for Assessed { outcome, fitted, in_working_tree, head_tree, on_earlier } in
        open.iter().map(|assessed| &**assessed)
    {
        let changes = fitted.as_ref().map(|fitted| &fitted.changes);
        let (before, changes) = match (outcome.on, working_tree) {
            (On::Worktree, Some(tree)) => (tree, in_working_tree.as_ref()),
            (On::Base, _) => (repo.tree_of(outcome.base_head)?, changes),
            _ => on_earlier.as_ref().map_or((*head_tree, changes), |(tree, changes)| (*tree, Some(changes))),
        };
        let Some(changes) = changes else { bail!("'{}' gives no tree to check", outcome.id) };
        jobs.push(Job { id: outcome.id.clone(), tree: repo.tree_with_changes(before, changes)?, before });
    }
    let results = Checker::new(repo, &settings, options.progress)?.check_all(&jobs, options.jobs, memory)?;
    // What some other `--check` says is not the verdict of the project's checks.
    let own = &config.verify.checks;
    let last = LastVerdicts::of(repo, own).filter(|_| own.is_empty() || *own == settings.checks);
    for ((assessed, job), checked) in open.iter_mut().zip(&jobs).zip(results) {
        last.iter().try_for_each(|last| last.set(job.tree, checked.verdict))?;
        assessed.outcome.record(checked);
    }
    Ok(())
}

/// Runs the checks on `tree`, which is `before` plus the changes that `id` names.
pub(super) fn verify_tree(
    workspace: &Workspace,
    job: Job,
    options: &Options,
    memory: Memory,
) -> Result<Outcome> {
    let Workspace { repo, config, .. } = workspace;
    let settings = options.settings(config)?;
    let mut outcome = Outcome::unchecked(job.id.clone(), repo.head()?, On::Head);
    outcome.files = repo.tree_changes(job.before, job.tree)?.into_iter().map(|change| change.path).collect();
    if !settings.checks.is_empty() {
        for checked in Checker::new(repo, &settings, options.progress)?.check_all(&[job], 1, memory)? {
            outcome.record(checked);
        }
    }
    Ok(outcome)
}
