//! Brings the shared index along with a commit, keeping what others have staged.

use std::collections::BTreeMap;

use anyhow::{Result, bail};

use super::Request;
use super::plan::Plan;
use crate::git::PathChange;
use crate::ledger::{Ledger, StaleEntry};
use crate::model::{ChangeId, Entry, Evidence, Failure, Mark, Owner, RepoPath, Timestamp};
use crate::ops::Workspace;
use crate::tracker::Tracker;
use crate::weave::FileWeave;

/// Each repeat means that someone staged one of our files in the same few milliseconds.
const MOST_ATTEMPTS: usize = 50;

pub fn bring_along(workspace: &Workspace, plan: &Plan, request: &Request) -> Result<()> {
    let repo = &workspace.repo;
    // Where someone has staged a rename of a file that we change, the entry under its new name needs the change too.
    let renamed = plan.taken.iter().filter_map(|file| {
        let change = plan
            .changes
            .iter()
            .find(|change| file.origin.as_ref() == Some(&change.path) && change.new.is_some())?;
        Some(PathChange { path: file.path.clone(), ..change.clone() })
    });
    let changes: Vec<PathChange> = plan.changes.iter().cloned().chain(renamed).collect();
    let paths: Vec<&RepoPath> = changes.iter().map(|change| &change.path).collect();
    // Mostly nothing is staged in our files, and assuming so saves loading the index to look.
    let mut seen: BTreeMap<_, _> =
        plan.changes.iter().map(|change| (change.path.clone(), change.old)).collect();
    let mut wanted: BTreeMap<_, _> =
        plan.changes.iter().map(|change| (change.path.clone(), change.new)).collect();
    for attempt in 0..MOST_ATTEMPTS {
        let trees = if attempt == 0 {
            (plan.base, plan.tree)
        } else {
            (repo.tree_with(plan.base, &seen)?, repo.tree_with(plan.base, &wanted)?)
        };
        note_replaced(&Ledger::open(&repo.state_dir())?, plan, &seen, &wanted)?;
        if (attempt > 0 || changes.len() == plan.changes.len()) && repo.swap_staged(trees.0, trees.1)? {
            return Ok(());
        }
        seen = repo.staged_entries(&paths)?;
        let (mut tracker, _) = workspace.open()?;
        for change in &changes {
            wanted.insert(
                change.path.clone(),
                combined(&mut tracker, plan, request, change, seen[&change.path])?,
            );
        }
    }
    bail!(Failure::cannot_run("the index keeps changing, so nothing was committed").hint("try again"))
}

/// Lets `prepare-commit-msg` recognise an entry that a racing plain commit writes back.
fn note_replaced(
    ledger: &Ledger,
    plan: &Plan,
    seen: &BTreeMap<RepoPath, Option<Entry>>,
    wanted: &BTreeMap<RepoPath, Option<Entry>>,
) -> Result<()> {
    let at = Timestamp::now();
    let mut entries = ledger.stale_entries()?;
    for PathChange { path, new, .. } in
        plan.changes.iter().filter(|change| seen[&change.path] != wanted[&change.path])
    {
        entries.push(StaleEntry {
            path: path.clone(),
            stale: seen[path],
            fresh: wanted[path],
            committed: *new,
            at,
        });
    }
    ledger.put_stale_entries(&entries)?;
    ledger.save()
}

/// What the index should hold for a file that we change and that someone has `staged`.
fn combined(
    tracker: &mut Tracker,
    plan: &Plan,
    request: &Request,
    change: &PathChange,
    staged: Option<Entry>,
) -> Result<Option<Entry>> {
    let (Some((_, theirs)), Some((_, ours))) = (tracker.stored(staged)?, tracker.stored(change.new)?) else {
        // A staged deletion stays. Otherwise one side has no such file, and ours is the newer.
        return Ok(if staged.is_none() && change.old.is_some() { None } else { change.new });
    };
    if staged == change.old || staged == change.new {
        return Ok(change.new);
    }
    let file = tracker.file(&change.path)?;
    let selection = plan.selection(request);
    let select = selection.marks(&tracker.summary(&file));
    let likely = |owner: &Owner| plan.me.owns(owner);
    let projected = file.project(&select).1;
    let mut merged = tracker.with_ghosts(&file, &likely, |ghosts| file.combine(&theirs, &select, ghosts))?;
    if projected.as_ref() != Some(&ours) {
        // A hook rewrote our version, or the working file has moved on: that difference goes in as well.
        let credit = tracker.credit(Owner::of(plan.me.actor.clone()), Evidence::CommitHook);
        let from = FileWeave::new(change.path.clone(), change.new.zip(projected));
        let rewrite = from.changed_to(Some(ours.clone()), &credit, &mut ChangeId::default());
        let is_rewrite = |mark: &Mark| mark.credit == credit;
        merged = match merged {
            Some(merged) => tracker
                .with_ghosts(&rewrite, &likely, |ghosts| rewrite.combine(&merged, &is_rewrite, ghosts))?,
            None => None,
        };
    }
    tracker.store(&change.path, &merged.unwrap_or(ours)).map(Some)
}
