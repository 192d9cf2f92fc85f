//! Whose uncommitted lines a patch needs, or would overwrite.

use anyhow::Result;

use super::assess::Assessed;
use crate::identity::Identity;
use crate::model::{Mark, ObjectId, RepoPath};
use crate::ops::Workspace;
use crate::patch::{Cause, Change, Changes, Conflict, Rejection, line_edits};
use crate::tracker::Tracker;
use crate::verify::{On, UncommittedLines};
use crate::weave::{Fact, FileWeave, NumberedLine};

/// How near to a change a line must be for a diff to show it as context.
const CONTEXT: usize = 3;

/// The whole working tree, as a commit of everything would hold it.
pub(super) fn working_tree(workspace: &Workspace) -> Result<ObjectId> {
    Tracker::scanned(&workspace.repo, &workspace.config, &[])?.tree_with(&|_, _| true)
}

/// Adds whose lines are needed, and whose are in the way.
pub(super) fn explain(workspace: &Workspace, assessed: &mut Assessed) -> Result<()> {
    let Some(fitted) = &assessed.fitted else { return Ok(()) };
    let moves_files = fitted.changes.values().any(|change| change.moved_from.is_some());
    if fitted.on == On::Base || (fitted.on == On::Head && !moves_files && assessed.in_working_tree.is_some())
    {
        return Ok(());
    }
    let (mut tracker, me) = workspace.open()?;
    tracker.observe(&fitted.changes.keys().cloned().collect::<Vec<_>>())?;
    let outcome = &mut assessed.outcome;
    if fitted.on == On::Worktree {
        for (path, change) in &fitted.changes {
            outcome.needs.extend(needed(&tracker.file(path)?, change));
        }
        if outcome.needs.is_empty() {
            for path in fitted.changes.keys() {
                outcome.needs.extend(select(&tracker.file(path)?, &|_| true, &|_| true));
            }
        }
    }
    if let Some(Rejection::Conflict(conflict)) = outcome.obstacle.as_ref().or(outcome.rejection.as_ref()) {
        if fitted.on == On::Head {
            outcome.overlaps = in_the_way(&tracker, conflict)?;
        }
    } else if let Some(changes) = &assessed.in_working_tree {
        outcome.overlaps = overwritten(&tracker, &me, changes, fitted.on)?;
        outcome.obstacle = overlap(&outcome.overlaps);
    }
    Ok(())
}

pub(super) fn overlap(lines: &[UncommittedLines]) -> Option<Rejection> {
    Some(Rejection::conflict(
        &lines.first()?.path,
        Cause::Replaced,
        "the patch changes uncommitted work that is not yours",
    ))
}

/// The uncommitted changes that a merge into the working tree stopped at.
pub(super) fn in_the_way(tracker: &Tracker, conflict: &Conflict) -> Result<Vec<UncommittedLines>> {
    let file = tracker.file(&conflict.path)?;
    if let Cause::Overlap { old, new } = &conflict.cause {
        let is_there = |line: &NumberedLine| {
            if line.line.is_visible() {
                new.contains(&(line.working - 1))
            } else {
                old.contains(&(line.base - 1))
            }
        };
        let found = select(&file, &is_there, &|_| false);
        if !found.is_empty() {
            return Ok(found);
        }
    }
    Ok(select(&file, &|_| true, &|_| true))
}

/// Other people's work that `changes` to the working tree would remove or move. `on` is what they were made from.
pub(super) fn overwritten(
    tracker: &Tracker,
    me: &Identity,
    changes: &Changes,
    on: On,
) -> Result<Vec<UncommittedLines>> {
    let mut found = Vec::new();
    for (path, change) in changes {
        let file = tracker.file(path)?;
        let lines = match edited_lines(change).filter(|_| !file.is_whole()) {
            // Changes to HEAD's lines have come through a merge, which has found any overlap.
            Some(_) if on == On::Head => continue,
            Some(edits) => {
                let is_removed = |line: &NumberedLine| {
                    line.line.is_visible() && edits.iter().any(|edit| edit.contains(&(line.working - 1)))
                };
                let changes_mode = change.before.as_ref().map(|file| file.mode)
                    != change.after.as_ref().map(|file| file.mode);
                select(&file, &is_removed, &|fact| fact == Fact::Mode && changes_mode)
            }
            None => select(&file, &|_| true, &|_| true),
        };
        found.extend(lines.into_iter().filter(|lines| !me.owns(&lines.owner) && !tracker.is_common(&file)));
    }
    Ok(found)
}

/// The old lines of each edit; `None` if the file is created or deleted.
fn edited_lines(change: &Change) -> Option<Vec<std::ops::Range<usize>>> {
    let edits = line_edits(&change.before.as_ref()?.lines(), &change.after.as_ref()?.lines());
    Some(edits.into_iter().map(|(old, _)| old).collect())
}

fn needed(file: &FileWeave, change: &Change) -> Vec<UncommittedLines> {
    let Some(edits) = edited_lines(change) else { return select(file, &|_| true, &|_| true) };
    let is_near = |line: &NumberedLine| {
        edits.iter().any(|edit| line.working + CONTEXT > edit.start && line.working <= edit.end + CONTEXT)
    };
    select(file, &is_near, &|fact| fact != Fact::Mode)
}

/// The chosen changes, with neighbouring lines of one owner joined. A whole-file fact stands for its owner's lines.
fn select(
    file: &FileWeave,
    line_is_chosen: &dyn Fn(&NumberedLine) -> bool,
    fact_is_chosen: &dyn Fn(Fact) -> bool,
) -> Vec<UncommittedLines> {
    let of = |mark: &Mark, lines| UncommittedLines {
        path: RepoPath::clone(file.path()),
        lines,
        owner: mark.owner().clone(),
    };
    let mut found: Vec<_> =
        file.facts().filter(|(fact, _)| fact_is_chosen(*fact)).map(|(_, mark)| of(mark, None)).collect();
    found.dedup();
    let whole = found.len();
    for line in file.weave().numbered().filter(|line| line_is_chosen(line)) {
        let Some(mark) =
            line.line.mark().filter(|mark| !found[..whole].iter().any(|fact| fact.owner == *mark.owner()))
        else {
            continue;
        };
        match found.last_mut() {
            Some(UncommittedLines { lines: Some((_, last)), owner, .. })
                if owner == mark.owner() && *last + 1 >= line.working =>
            {
                *last = if line.line.is_visible() { line.working } else { *last };
            }
            _ => found.push(of(mark, (!file.is_whole()).then_some((line.working, line.working)))),
        }
    }
    found.dedup();
    found
}
