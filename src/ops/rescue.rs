//! Finds work that left the working tree without being committed, and brings it back.

use std::collections::BTreeSet;
use std::hash::BuildHasher;
use std::path::Path;

use anyhow::{Context, Result, bail};

use super::Workspace;
use crate::ledger::{LossId, LossRecord};
use crate::model::{Actor, Evidence, Failure, Owner, State};
use crate::report::rescue::{Found, Rescued};
use crate::tracker::Tracker;
use crate::weave::{FileWeave, Line};
use crate::writer;

/// A list longer than this helps nobody, and each entry is compared with its file.
const MOST_LISTED: usize = 1000;

pub struct Query {
    pub id: Option<LossId>,
    pub owner: Option<Actor>,
    /// Also earlier drafts that their own author wrote over.
    pub drafts: bool,
}

impl Query {
    /// Latest first.
    fn ids(&self, tracker: &Tracker) -> Result<Vec<LossId>> {
        if let Some(agent) = self.owner.as_ref().and_then(Actor::agent) {
            tracker.ledger.known_agent(agent, tracker.now)?;
        }
        let Some(id) = self.id else { return tracker.ledger.loss_ids(self.drafts) };
        if tracker.ledger.loss(id)?.is_none() {
            bail!(
                Failure::cannot_run(format!("there is no lost work with the id {id}"))
                    .hint("list it with `saiguard rescue`")
            );
        }
        Ok(vec![id])
    }

    /// The part of loss `id` that is asked for, and that is neither in the working tree nor in HEAD.
    fn missing(&self, tracker: &Tracker, id: LossId) -> Result<Option<LossRecord>> {
        let Some(record) = tracker.ledger.loss(id)? else { return Ok(None) };
        let wanted =
            record.loss.of(&|mark| self.owner.as_ref().is_none_or(|owner| mark.owner().involves(owner)));
        let now = tracker.home_of(&record)?;
        Ok(wanted.and_then(|loss| loss.missing_from(&now)).map(|loss| LossRecord { loss, ..record }))
    }
}

fn found(tracker: &Tracker, record: LossRecord) -> Result<Found> {
    let rescuable = match record.loss.earlier.opaque_id() {
        Some(id) => tracker.ledger.has_blob(id)? || tracker.repo.object_size(id).is_ok(),
        None => true,
    };
    Ok(Found { summary: tracker.summary(&record.loss.alone()), record, rescuable, displaced: Vec::new() })
}

pub fn list(workspace: &Workspace, query: &Query) -> Result<Vec<Found>> {
    let (tracker, _) = workspace.scan(&[])?;
    let (mut list, mut listed) = (Vec::new(), BTreeSet::new());
    for id in query.ids(&tracker)? {
        let Some(record) = query.missing(&tracker, id)? else { continue };
        // The person tidying their own edits would bury what matters, unless that left none of them.
        let is_tidying = record.by.owner.state() == State::Unattributed
            && record.loss.marks().all(|mark| mark.owner().state() == State::Unattributed)
            && record.loss.marks().count()
                < record
                    .loss
                    .earlier
                    .marks()
                    .filter(|mark| mark.owner().state() == State::Unattributed)
                    .count();
        // A change that met a conflict is kept once for each base.
        let lines = record.loss.lines().filter_map(|line| {
            Some((line.added()?.id, foldhash::fast::FixedState::default().hash_one(line.text.body())))
        });
        let lines: BTreeSet<_> = lines.collect();
        let is_repeat = !lines.is_empty() && lines.is_subset(&listed);
        listed.extend(lines);
        if query.id.is_some() || query.drafts || !(is_tidying || is_repeat) {
            list.push(found(&tracker, record)?);
        }
        if list.len() == MOST_LISTED {
            break;
        }
    }
    Ok(list)
}

/// Whether `record` is an earlier take of what `now` has: its author dropped it, or it has been rewritten.
fn is_superseded(tracker: &Tracker, record: &LossRecord, now: &FileWeave) -> Result<bool> {
    let path = record.loss.earlier.path();
    let latest = [tracker.ledger.loss_ids_at(path, false, 1)?, tracker.ledger.loss_ids_at(path, true, 1)?];
    let live = || now.weave().lines().iter().filter_map(|line| Some((line.added()?.id, line.text.body())));
    let (lines, changes): (BTreeSet<_>, BTreeSet<_>) = live().map(|line| (line, line.0)).unzip();
    let is_rewritten = |line: &Line| {
        line.added()
            .is_some_and(|mark| changes.contains(&mark.id) && !lines.contains(&(mark.id, line.text.body())))
    };
    let was_dropped = record.loss.marks().all(|mark| *mark.owner() == record.by.owner);
    Ok(latest.concat().iter().any(|id| *id > record.id)
        && (was_dropped || record.loss.lines().any(is_rewritten)))
}

/// Merges the work back under its owners, overwriting nothing.
pub fn restore(workspace: &Workspace, query: &Query) -> Result<Rescued> {
    let (mut tracker, _) = workspace.scan(&[])?;
    let (mut restored, mut blocked, mut superseded) = (Vec::new(), Vec::new(), Vec::new());
    for id in query.ids(&tracker)? {
        let Some(record) = query.missing(&tracker, id)? else { continue };
        let mut entry = found(&tracker, record)?;
        let now = tracker.home_of(&entry.record)?;
        if query.id.is_none() && is_superseded(&tracker, &entry.record, &now)? {
            superseded.push(entry);
            continue;
        }
        let Some(merged) = now.with_rescued(&entry.record.loss).filter(|_| entry.rescuable) else {
            blocked.push(entry);
            continue;
        };
        let lost: BTreeSet<_> = entry.record.loss.marks().map(|mark| mark.id).collect();
        let displaced = merged.marks().filter(|mark| mark.displaced && lost.contains(&mark.id));
        entry.displaced = displaced.map(|mark| mark.owner().clone()).collect();
        let (path, undeletes) = (now.path().clone(), now.mode().is_none() && !now.is_clean());
        // The caller gains nothing, not even a line ending that the merge adds.
        let credit = tracker.credit(Owner::unattributed(), Evidence::Saiguard);
        tracker.rewrite(&[(now, merged)], credit, "saiguard rescue")?;
        tracker.ledger.retract_notices(id)?;
        // The deletion that this undoes is not worth rescuing in its turn.
        for undone in tracker.ledger.loss_ids_at(&path, false, u32::from(undeletes))? {
            tracker.ledger.retire_loss(undone)?;
        }
        // Should it be lost again, that is a new entry.
        let whole = Query { id: Some(id), owner: None, drafts: false };
        if entry.displaced.is_empty() && whole.missing(&tracker, id)?.is_none() {
            tracker.ledger.retire_loss(id)?;
        }
        restored.push(entry);
    }
    tracker.save()?;
    Ok(Rescued { restored, blocked, superseded })
}

/// Writes the whole file as it was before loss `id` to a new file.
pub fn save_copy(workspace: &Workspace, id: LossId, output: &Path) -> Result<()> {
    let (tracker, _) = workspace.open()?;
    Query { id: Some(id), owner: None, drafts: true }.ids(&tracker)?;
    let content = tracker.ledger.loss(id)?.and_then(|record| record.loss.earlier.working());
    let bytes = content.map(|content| tracker.bytes_of(&content.body)).transpose()?.flatten();
    if output.symlink_metadata().is_ok() {
        bail!(Failure::refused(format!("'{}' exists, and rescue overwrites nothing", output.display())));
    }
    writer::put_file(output, &bytes.context("no copy of that file was kept")?, None)
}
