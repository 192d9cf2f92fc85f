//! Verifies a patch, then puts it into the working tree whole or not at all.

use anyhow::{Result, anyhow, bail};

use super::assess::Assessed;
use super::verify::{assess_all, check_all};
use super::{Candidate, Options, uncommitted};
use crate::model::{Credit, Evidence, Failure, Owner, PatchOrigin, RepoPath, printable};
use crate::ops::{self, Workspace};
use crate::patch::Rejection;
use crate::report::patches::Applied;
use crate::saipen;
use crate::saipen::outbox::{self, Status};
use crate::tracker::FileEdit;
use crate::verify::{Memory, On, Trees, Verdict};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Checks {
    Run,
    /// The rules for paths, conflicts and other people's lines hold all the same.
    Skip,
}

pub fn apply(
    workspace: &Workspace,
    candidate: &Candidate,
    options: &Options,
    checks: Checks,
) -> Result<Applied> {
    if options.on == Some(On::Base) {
        bail!("a patch that is to be applied is verified on HEAD or on the working tree");
    }
    let (_, me) = workspace.open()?;
    if let Some(folder) = me.agent().and_then(|agent| saipen::sub_folder(workspace.repo.root(), agent)) {
        bail!(
            Failure::refused(format!("{} is a read-only sub, and subs do not apply patches", me.actor))
                .hint(format!("put the patch in {folder}/kitchen/OUTBOX.md, for the main agent to apply"))
        );
    }
    let mut assessed = verified(workspace, candidate, options, checks)?;
    let origin = candidate.origin(assessed.outcome.base_head);
    let is_ready = candidate.status() == Some(Status::Ready);
    let is_applied = match (assessed.outcome.verdict, checks) {
        (Verdict::Pass, _) | (Verdict::Unchecked, Checks::Skip) => write(workspace, &origin, &mut assessed)?,
        // A run that was killed after writing the files has left only the entry to be marked.
        (Verdict::AlreadyApplied, _) if is_ready => was_applied_here(workspace, &origin)?,
        _ => false,
    };
    let mut applied =
        Applied { outcome: assessed.outcome, is_applied, is_reviewed: false, warnings: Vec::new() };
    if is_applied {
        let files: Vec<&RepoPath> = applied.outcome.files.iter().collect();
        for path in workspace.repo.ignored(&files).unwrap_or_default() {
            applied
                .warnings
                .push(anyhow!("'{path}' is ignored, so no commit holds it until `git add -f` names it"));
        }
        applied.warnings.extend(ops::saipen::log_applied_patch(&workspace.repo, &me.actor, &origin).err());
        match mark_reviewed(workspace, candidate) {
            Ok(is_reviewed) => applied.is_reviewed = is_reviewed,
            Err(error) => applied.warnings.push(error),
        }
    }
    Ok(applied)
}

/// A pass says nothing of a commit that was made while the checks ran, so they run again on that.
fn verified(
    workspace: &Workspace,
    candidate: &Candidate,
    options: &Options,
    checks: Checks,
) -> Result<Assessed> {
    const ROUNDS: usize = 3;
    for _ in 0..ROUNDS {
        let mut all = assess_all(workspace, std::slice::from_ref(candidate), options)?;
        if let Some(status @ (Status::Draft | Status::Blocked | Status::Stale)) = candidate.status() {
            all[0].outcome.reject(Rejection::Invalid(format!("its entry is {status}, not ready")));
        } else {
            all[0].stop_at_obstacle();
        }
        if checks == Checks::Run {
            check_all(workspace, &mut all, options, Memory::Trust)?;
        }
        let assessed = all.remove(0);
        if assessed.outcome.verdict != Verdict::Pass
            || workspace.repo.tree_of(workspace.repo.head()?)? == assessed.head_tree
        {
            return Ok(assessed);
        }
    }
    bail!(
        Failure::refused(format!(
            "{} was not applied: it passed {ROUNDS} times, but each time HEAD moved while the checks ran",
            printable(&candidate.id)
        ))
        .hint("apply it again, or run less with `--check <command>`")
    )
}

impl Assessed {
    fn stop_at_obstacle(&mut self) {
        if let Some(obstacle) = self.outcome.obstacle.take() {
            self.outcome.reject(obstacle);
        }
    }
}

/// Others may have worked on while the checks ran, so the merge is made again, under the ledger's lock.
fn write(workspace: &Workspace, origin: &PatchOrigin, assessed: &mut Assessed) -> Result<bool> {
    let Assessed { outcome, fitted: Some(fitted), head_tree, .. } = assessed else { return Ok(false) };
    let (mut tracker, me) = workspace.open()?;
    tracker.observe(&fitted.changes.keys().cloned().collect::<Vec<_>>())?;
    let trees = Trees::of(&workspace.repo)?;
    let changes = match Rejection::caught(trees.onto_working(fitted))? {
        Ok(changes) => changes,
        Err(rejection) => {
            if let Rejection::Conflict(conflict) = &rejection
                && trees.committed.tree == *head_tree
            {
                outcome.overlaps = uncommitted::in_the_way(&tracker, conflict)?;
            }
            outcome.reject(rejection);
            return Ok(false);
        }
    };
    outcome.overlaps = uncommitted::overwritten(&tracker, &me, &changes, fitted.on)?;
    if let Some(rejection) = uncommitted::overlap(&outcome.overlaps) {
        outcome.reject(rejection);
        return Ok(false);
    }
    outcome.files = changes.keys().cloned().collect();
    let credit =
        Credit { patch: Some(origin.clone()), ..tracker.credit(Owner::of(me.actor), Evidence::Patch) };
    let edits = changes
        .into_iter()
        .map(|(path, change)| FileEdit { path, new: change.after.map(|file| (file.mode, file.content)) });
    tracker.write_files(edits.collect(), credit)?;
    Ok(true)
}

fn was_applied_here(workspace: &Workspace, origin: &PatchOrigin) -> Result<bool> {
    let (tracker, _) = workspace.open()?;
    for file in tracker.files(&[])? {
        if file?
            .marks()
            .filter_map(|mark| mark.credit.patch.as_ref())
            .any(|patch| patch.sub == origin.sub && patch.entry == origin.entry)
        {
            return Ok(true);
        }
    }
    Ok(false)
}

fn mark_reviewed(workspace: &Workspace, candidate: &Candidate) -> Result<bool> {
    let entry = candidate.entry.as_ref().and_then(|from| Some((&from.entry, &from.location.as_ref()?.path)));
    let (Some((entry, path)), Some(project)) = (entry, saipen::Workspace::of(&workspace.repo)) else {
        return Ok(false);
    };
    let lock = project.lock()?;
    lock.touch(path)?;
    let (mut tracker, me) = workspace.open()?;
    let credit = tracker.credit(Owner::of(me.actor), Evidence::Saiguard);
    let paths: Vec<RepoPath> = workspace.repo.locate(path).into_iter().collect();
    tracker.writing(&paths, credit, || outbox::set_status(path, entry, &Status::Reviewed))?;
    Ok(true)
}
