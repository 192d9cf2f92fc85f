//! Judges a coding agent's edit before it happens.

use std::collections::BTreeSet;

use anyhow::Result;

use super::command::missing_from;
use super::details;
use crate::harness::Edit;
use crate::identity::Identity;
use crate::ledger::PendingEdit;
use crate::model::{ChangeId, Failure, Mark, Owner, RepoPath, shell_word};
use crate::saipen;
use crate::tracker::{FileSummary, Tracker};
use crate::weave::Lines;

/// `None` if the edits may go ahead. Their paths must have been observed.
pub fn judge(tracker: &Tracker, me: &Identity, edits: &[PendingEdit]) -> Result<Option<Failure>> {
    if let Some(refusal) = outside_own_folder(tracker, me, edits) {
        return Ok(Some(refusal));
    }
    let mut dropped = Vec::new();
    for pending in edits {
        if let Some(edit) = pending.edit.as_ref().filter(|edit| edit.is_blind()) {
            dropped.extend(others_work_lost(tracker, me, &pending.path, edit)?);
        }
        if let Some(target) = pending.moved_to.as_ref().filter(|target| **target != pending.path) {
            dropped.extend(others_work_lost(tracker, me, target, &Edit::Delete)?);
        }
    }
    let Some(first) = dropped.first() else { return Ok(None) };
    let agents = tracker.ledger.standings(tracker.now)?;
    let mut refusal = Failure::refused(format!(
        "this would undo uncommitted work that is not yours (you are {})",
        me.actor
    ))
    .details(details::lines(&dropped, &agents, tracker.now))
    .hint("read the file again, and change only your own part with an edit that replaces text");
    let owners = first.changes[0].owner().agents();
    if let Some(gone) = agents.iter().find(|agent| !agent.holds && owners.contains(&agent.record.name)) {
        let (name, path) = (&gone.record.name, shell_word(first.path.as_bytes()));
        refusal = refusal
            .hint(format!("if you were asked to carry on its work: `saiguard claim --from {name} {path}`"));
    }
    Ok(Some(refusal))
}

/// A sub's own subagents are bound as it is.
fn outside_own_folder(tracker: &Tracker, me: &Identity, edits: &[PendingEdit]) -> Option<Failure> {
    let mut names = me.agent().into_iter().chain(&me.ancestors);
    let (sub, folder) =
        names.find_map(|name| Some((name, saipen::sub_folder(tracker.repo.root(), name)?)))?;
    let path = edits.iter().flat_map(PendingEdit::paths).find(|path| !path.is_within(&folder))?;
    Some(Failure::refused(format!("{sub} is a read-only sub, and '{path}' is outside its folder")).hint(
        format!("write your finding or patch to the OUTBOX in {folder}, for the main agent to collect"),
    ))
}

/// The person's lines are not protected here: they asked for the edit, and `rescue` keeps what it drops.
fn others_work_lost(
    tracker: &Tracker,
    me: &Identity,
    path: &RepoPath,
    edit: &Edit,
) -> Result<Option<FileSummary>> {
    let file = tracker.file(path)?;
    let is_others =
        |mark: &Mark| mark.owner().agents().into_iter().any(|agent| !me.speaks_for(&agent.into()));
    let rewrites_common = tracker.is_common(&file) && *edit != Edit::Delete;
    if file.path() != path || rewrites_common || !file.marks().any(|mark| is_others(mark)) {
        return Ok(None);
    }
    let written = edit.apply(Some(&file.weave().working())).flatten();
    let lost: Vec<&Mark> = match &written {
        Some(content) if file.mode().is_some() => missing_from(&file, content).collect(),
        None if file.mode().is_none() => Vec::new(),
        _ => file.marks().map(AsRef::as_ref).collect(),
    };
    let lost: BTreeSet<ChangeId> =
        lost.into_iter().filter(|mark| is_others(mark)).map(|mark| mark.id).collect();
    if lost.is_empty() {
        return Ok(None);
    }
    // The rest is taken for the caller's, so that only what would be lost is listed.
    let (mut file, mine) = (file, Owner::of(me.actor.clone()));
    file.reassign(&Lines::All, &mut |mark| (!lost.contains(&mark.id)).then(|| mark.with_owner(mine.clone())));
    Ok(tracker.summary(&file).only(|change| *change.owner() != mine))
}
