//! Says whose work would go with a stash entry.

use std::collections::BTreeSet;

use anyhow::Result;

use super::stakes::missing_from;
use crate::git::PathChange;
use crate::identity::Identity;
use crate::model::{ChangeId, Evidence, Mark, ObjectId, Owner};
use crate::tracker::{FileSummary, Tracker};
use crate::weave::{Body, FileWeave, Ghosts};

/// How many of a file's losses, of each kind, may explain what a stash holds.
const LOSSES: u32 = 64;

/// The changes in `entry` that the working tree lacks. Those that we never saw leave it are unattributed.
pub(super) fn held_only_by(
    tracker: &mut Tracker,
    me: &Identity,
    entry: ObjectId,
) -> Result<Vec<FileSummary>> {
    let changes = tracker.repo.stashed_changes(entry)?;
    tracker.observe(&changes.iter().map(|change| change.path.clone()).collect::<Vec<_>>())?;
    changes.iter().filter_map(|change| held_in(tracker, me, change).transpose()).collect()
}

fn held_in(tracker: &Tracker, me: &Identity, change: &PathChange) -> Result<Option<FileSummary>> {
    let stashed = tracker.stored(change.new)?.map(|(_, content)| content);
    let working = tracker.file(&change.path)?.working();
    if stashed == working {
        return Ok(None);
    }
    let unknown = Mark::new(ChangeId::default(), tracker.credit(Owner::unattributed(), Evidence::Unreported));
    let likely = |owner: &Owner| me.owns(owner);
    let mut ghosts = Ghosts::new(unknown.clone(), &likely);
    // The stash may be older than HEAD, so losses against any base count.
    for drafts in [false, true] {
        for id in tracker.ledger.loss_ids_at(&change.path, drafts, LOSSES)? {
            tracker.ledger.loss(id)?.inspect(|record| ghosts.remember(&record.loss, unknown.clone()));
        }
    }
    let base = FileWeave::new(change.path.clone(), tracker.stored(change.old)?);
    let file = base.attribute(&change.path, stashed.as_ref(), &ghosts);
    let owners: BTreeSet<&Owner> = match working.map(|content| content.body) {
        // After a pop that met a conflict, the file has the stashed lines and more.
        Some(Body::Text(text)) if stashed.is_some() && !file.is_whole() => {
            missing_from(&file, &text).map(Mark::owner).collect()
        }
        _ => file.marks().map(|mark| mark.owner()).collect(),
    };
    Ok(tracker.summary(&file).only(|change| owners.contains(change.owner())))
}
