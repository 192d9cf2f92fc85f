//! Verifies a patch, then puts it into the working tree whole or not at all.

use anyhow::{Result, anyhow, bail};

use super::assess::Assessed;
use super::verify::{assess_all, check_all};
use super::{Candidate, Options, uncommitted};
use crate::git::{Repo, TreeFiles};
use crate::identity::Identity;
use crate::model::{Credit, Evidence, Failure, ObjectId, Owner, PatchOrigin, RepoPath, printable};
use crate::ops::{self, Workspace};
use crate::patch::{self, Changes, Onto, Rejection};
use crate::report::patches::Applied;
use crate::saipen;
use crate::saipen::outbox::{self, Status};
use crate::tracker::{FileEdit, Tracker};
use crate::verify::{Fitted, Memory, On, Trees, Verdict};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Checks {
    Run,
    /// The rules for paths, conflicts and other people's lines hold all the same.
    Skip,
}

/// The patches that one command applies. Each is checked on top of those that went in before it, since
/// two that pass alone can fail together.
#[derive(Default)]
pub struct Batch {
    applied: Vec<(String, Fitted)>,
}

impl Batch {
    pub fn apply(
        &mut self,
        workspace: &Workspace,
        candidate: &Candidate,
        options: &Options,
        checks: Checks,
    ) -> Result<Applied> {
        if options.on == Some(On::Base) {
            bail!("a patch that is to be applied is verified on HEAD or on the working tree");
        }
        if checks == Checks::Run {
            // A caller who may not apply it should not have to wait for the checks to hear so.
            open_to_write(workspace)?;
        }
        let mut assessed = self.verified(workspace, candidate, options, checks)?;
        let origin = candidate.origin(assessed.outcome.base_head);
        let (mut tracker, me) = open_to_write(workspace)?;
        let created = match (assessed.outcome.verdict, checks) {
            (Verdict::Pass, _) | (Verdict::Unchecked, Checks::Skip) => {
                write(&mut tracker, &me, &origin, &mut assessed)?
            }
            // A run that was killed after writing the files has left only the entry to be marked.
            (Verdict::AlreadyApplied, _) if candidate.status() == Some(Status::Ready) => {
                was_applied_here(&tracker, &origin)?.then(Vec::new)
            }
            _ => None,
        };
        drop(tracker);
        let Assessed { outcome, fitted, .. } = assessed;
        let mut applied =
            Applied { outcome, is_applied: created.is_some(), is_reviewed: false, warnings: Vec::new() };
        let Some(created) = created else {
            if !applied.outcome.checks.is_empty() && !self.applied.is_empty() {
                let earlier: Vec<String> = self.applied.iter().map(|(id, _)| printable(id)).collect();
                let (id, earlier) = (printable(&candidate.id), earlier.join(", "));
                applied.warnings.push(anyhow!("{id} was checked on top of what stays applied: {earlier}"));
            }
            return Ok(applied);
        };
        self.applied.extend(fitted.map(|fitted| (candidate.id.clone(), fitted)));
        let ignored = workspace.repo.ignored(&created.iter().collect::<Vec<_>>()).unwrap_or_default();
        let warn = |path| anyhow!("'{path}' is ignored, so no commit holds it until `git add -f` names it");
        applied.warnings.extend(ignored.into_iter().map(warn));
        applied.warnings.extend(ops::saipen::log_applied_patch(&workspace.repo, &me.actor, &origin).err());
        match mark_reviewed(workspace, candidate) {
            Ok(is_reviewed) => applied.is_reviewed = is_reviewed,
            Err(error) => applied.warnings.push(error),
        }
        Ok(applied)
    }

    /// A pass says nothing of a commit that was made while the checks ran, so they run again on that.
    fn verified(
        &self,
        workspace: &Workspace,
        candidate: &Candidate,
        options: &Options,
        checks: Checks,
    ) -> Result<Assessed> {
        const ROUNDS: usize = 3;
        for _ in 0..ROUNDS {
            let mut all = assess_all(workspace, std::slice::from_ref(candidate), options)?;
            if let Some(status @ (Status::Draft | Status::Blocked | Status::Stale)) = candidate.status() {
                let way_on = "once it passes the checks, its sub must cut it again or mark it ready";
                all[0]
                    .outcome
                    .reject(Rejection::Invalid(format!("its entry is {status}, not ready: {way_on}")));
            } else {
                all[0].stop_at_obstacle();
            }
            if checks == Checks::Run {
                self.put_under(&workspace.repo, &mut all[0])?;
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

    /// Chooses what `assessed` is checked on: HEAD with the earlier patches, or else the working tree.
    fn put_under(&self, repo: &Repo, assessed: &mut Assessed) -> Result<()> {
        let Assessed { outcome, fitted: Some(fitted), head_tree, on_earlier, .. } = assessed else {
            return Ok(());
        };
        if self.applied.is_empty() || outcome.on != On::Head || outcome.rejection.is_some() {
            return Ok(());
        }
        let carried = |fitted: &Fitted, tree| {
            patch::carry(&fitted.changes, &TreeFiles { repo, tree }, Onto::WorkingTree, &|_| Ok(None))
        };
        let stacked = || -> Result<(ObjectId, Changes)> {
            let mut tree = *head_tree;
            for (_, earlier) in &self.applied {
                match Rejection::caught(carried(earlier, tree))? {
                    // It has been committed meanwhile.
                    Err(Rejection::AlreadyApplied) => {}
                    changes => tree = repo.tree_with_changes(tree, &changes?)?,
                }
            }
            Ok((tree, carried(fitted, tree)?))
        };
        if self.applied.iter().all(|(_, earlier)| earlier.on == On::Head) {
            *on_earlier = Rejection::caught(stacked())?.ok();
        }
        if on_earlier.is_none() {
            outcome.on = On::Worktree;
        }
        Ok(())
    }
}

fn open_to_write(workspace: &Workspace) -> Result<(Tracker<'_>, Identity)> {
    let (tracker, me) = workspace.open()?;
    if let Some(folder) = me.agent().and_then(|agent| saipen::sub_folder(workspace.repo.root(), agent)) {
        bail!(
            Failure::refused(format!("{} is a read-only sub, and subs do not apply patches", me.actor))
                .hint(format!("put the patch in {folder}/kitchen/OUTBOX.md, for the main agent to apply"))
        );
    }
    Ok((tracker, me))
}

impl Assessed {
    fn stop_at_obstacle(&mut self) {
        if let Some(obstacle) = self.outcome.obstacle.take() {
            self.outcome.reject(obstacle);
        }
    }
}

/// Others may have worked on while the checks ran, so the merge is made again, under the ledger's lock.
/// Gives the files that it created, or `None` if it wrote nothing.
fn write(
    tracker: &mut Tracker,
    me: &Identity,
    origin: &PatchOrigin,
    assessed: &mut Assessed,
) -> Result<Option<Vec<RepoPath>>> {
    let Assessed { outcome, fitted: Some(fitted), head_tree, .. } = assessed else { return Ok(None) };
    tracker.observe(&fitted.changes.keys().cloned().collect::<Vec<_>>())?;
    let trees = Trees::of(tracker.repo)?;
    let changes = match Rejection::caught(trees.onto_working(fitted))? {
        Ok(changes) => changes,
        Err(rejection) => {
            if let Rejection::Conflict(conflict) = &rejection
                && trees.committed.tree == *head_tree
            {
                outcome.overlaps = uncommitted::in_the_way(tracker, conflict)?;
            }
            outcome.reject(rejection);
            return Ok(None);
        }
    };
    outcome.overlaps = uncommitted::overwritten(tracker, me, &changes, fitted.on)?;
    if let Some(rejection) = uncommitted::overlap(&outcome.overlaps) {
        outcome.reject(rejection);
        return Ok(None);
    }
    outcome.files = changes.keys().cloned().collect();
    let created =
        changes.iter().filter(|(_, change)| change.before.is_none()).map(|(path, _)| path.clone()).collect();
    let credit = Credit {
        patch: Some(origin.clone()),
        ..tracker.credit(Owner::of(me.actor.clone()), Evidence::Patch)
    };
    let edits = changes
        .into_iter()
        .map(|(path, change)| FileEdit { path, new: change.after.map(|file| (file.mode, file.content)) });
    tracker.write_files(edits.collect(), credit)?;
    Ok(Some(created))
}

fn was_applied_here(tracker: &Tracker, origin: &PatchOrigin) -> Result<bool> {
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
    lock.confine(path)?;
    let (mut tracker, me) = workspace.open()?;
    let credit = tracker.credit(Owner::of(me.actor), Evidence::Saiguard);
    let paths: Vec<RepoPath> = workspace.repo.locate(path).into_iter().collect();
    tracker.writing(&paths, credit, || outbox::set_status(path, entry, &Status::Reviewed))?;
    Ok(true)
}
