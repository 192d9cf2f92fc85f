//! Runs one of the repository's hooks in the sandbox, where it can neither hide nor stage others' work.

use std::ffi::OsStr;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};

use super::furnish::{self, Furniture};
use super::plan::Plan;
use crate::git::{ObjectKind, PathChange, Repo};
use crate::model::{FileMode, ObjectId};
use crate::ops::Workspace;
use crate::ops::git_hook::COMMITTING_VARIABLE;
use crate::ops::install::{Hides, Survey};
use crate::sandbox::Sandboxes;

pub struct Job<'a> {
    pub name: &'a str,
    pub args: &'a [&'a OsStr],
    /// `None` if only git's settings define it.
    pub script: Option<&'a Path>,
    pub survey: &'a Survey,
    /// What the hook finds checked out and staged.
    pub tree: ObjectId,
}

/// What a hook did. The changes are against the plan's tree, and their blobs are in the repository.
#[derive(Default)]
pub struct Outcome {
    pub passed: bool,
    pub staged: Vec<PathChange>,
    pub edited: Vec<PathChange>,
}

/// `prepared` adds what every hook's command needs. `None` if there can be no sandbox, and the hook is safe without.
pub fn run(
    Workspace { repo, config, .. }: &Workspace,
    plan: &Plan,
    job: &Job,
    prepared: impl Fn(Command) -> Command,
) -> Result<Option<Outcome>> {
    let furniture = Furniture::find(repo, job.tree, job.survey)?;
    let copy: Vec<String> = config.verify.copy.iter().cloned().chain(furniture.patterns()).collect();
    let sandboxes = match Sandboxes::of(repo, &copy) {
        Err(_) if job.survey.hides == Hides::Nothing => return Ok(None),
        sandboxes => sandboxes?,
    };
    let mut sandbox = sandboxes.take()?;
    sandbox.prepare(job.tree, &[])?;
    let inner = Repo::holding(sandbox.root())?;
    let _links = furniture.place(repo, &inner)?;
    if let Some(script) = job.script {
        furnish::bring_hook(repo, &inner, script, job.survey)?;
    }

    let mut command = prepared(inner.hook_command(job.name, job.args));
    command.env(COMMITTING_VARIABLE, inner.git_dir()).env("GIT_INDEX_FILE", inner.shared_index());
    let status = sandbox.run_trusted(&mut command)?;
    let passed = status.success();
    // A hook that was cut short may have left files half-written, or the commit's own lines in a stash.
    let was_killed = status.code().is_none_or(|code| code > 128);
    if job.name != "pre-commit" || was_killed || (!passed && inner.reference("refs/stash")?.is_some()) {
        return Ok(Some(Outcome { passed, ..Outcome::default() }));
    }
    collect(repo, &inner, plan.tree, passed).map(Some).context("cannot read what the pre-commit hook did")
}

fn collect(repo: &Repo, inner: &Repo, tree: ObjectId, passed: bool) -> Result<Outcome> {
    let staged = inner.staged(&inner.shared_index(), tree)?;
    let mut edited = inner.stage_all(tree)?;
    // A new file that a passing hook did not stage is its scratch.
    edited.retain(|change| {
        !passed || change.old.is_some() || staged.iter().any(|other| other.path == change.path)
    });
    let entries = staged.iter().chain(&edited).filter_map(|change| change.new);
    for entry in entries.filter(|entry| entry.mode != FileMode::Submodule) {
        repo.write_object(ObjectKind::Blob, &inner.blob(entry.id)?)?;
    }
    Ok(Outcome { passed, staged, edited })
}
