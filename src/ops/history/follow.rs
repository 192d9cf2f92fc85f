//! Keeps the record through rebases, squashes and cherry-picks. Each function is one git hook's part in that.

use std::collections::BTreeMap;

use anyhow::Result;

use crate::git::{Operation, Repo, Rewrite};
use crate::history::{Records, carry};
use crate::ledger::Ledger;
use crate::model::ObjectId;
use crate::ops::Workspace;
use crate::tracker::Tracker;

/// The commits that the commit being made comes from. Git has forgotten them by `post-commit`.
const SOURCES: &str = "sources of the next commit";
/// How far back the source of a `cherry-pick --no-commit` is looked for.
const RECENT_COMMITS: u32 = 1000;

/// For `prepare-commit-msg`. Returns the commits that a squash or a cherry-pick brings in.
pub fn before_commit(tracker: &Tracker) -> Result<Vec<ObjectId>> {
    let Tracker { repo, ledger, .. } = tracker;
    let sources = match repo.operation()? {
        Some(Operation::Squash) => repo.squashed_commits(),
        Some(Operation::CherryPick) => repo.reference("CHERRY_PICK_HEAD")?.into_iter().collect(),
        Some(Operation::Pick) => picked_without_commit(repo, ledger)?.into_iter().collect(),
        _ => Vec::new(),
    };
    if sources != ledger.get::<Vec<ObjectId>>(SOURCES)?.unwrap_or_default() {
        ledger.set(SOURCES, &sources)?;
        ledger.save()?;
    }
    Ok(sources)
}

/// Git keeps only the message of such a pick, so it must be one commit's alone, or its copies'.
fn picked_without_commit(repo: &Repo, ledger: &Ledger) -> Result<Option<ObjectId>> {
    let message = repo.prepared_message();
    let recent = Records::open(repo, ledger)?.shared().recent_commits(RECENT_COMMITS)?;
    // A recorded commit may have been collected since.
    let commits = recent.into_iter().filter_map(|id| Some((id, repo.commit_if_at_hand(id)?)));
    let mut alike = commits.filter(|(_, commit)| commit.message.trim_ascii() == message);
    let latest = alike.next().filter(|(_, latest)| alike.all(|(_, other)| other.author == latest.author));
    Ok(latest.map(|(id, _)| id))
}

/// For a new commit, once the tracker has recorded what was uncommitted in it.
pub fn after_commit(tracker: &Tracker, commit: ObjectId) -> Result<()> {
    let repo = tracker.repo;
    let records = Records::open(repo, &tracker.ledger)?;
    records.share(commit)?;
    if let Some(stop) = repo.rebase_stop() {
        let mut sources = with_stand_ins(&stop.combining, &repo.rebase_stand_ins());
        sources.push(stop.stopped_at);
        carry(tracker, &records, &sources, commit)?;
        // What was written at this stop must get into any commit that is later combined with this one.
        for old in stop.combining.into_iter().chain([stop.stopped_at]) {
            repo.add_rebase_stand_in(Rewrite { old, new: commit })?;
        }
    } else if let Some(sources) = tracker.ledger.get::<Vec<ObjectId>>(SOURCES)? {
        tracker.ledger.unset(SOURCES)?;
        if !sources.is_empty() {
            carry(tracker, &records, &sources, commit)?;
        }
    }
    records.save()
}

pub(super) fn with_stand_ins(olds: &[ObjectId], stand_ins: &BTreeMap<ObjectId, ObjectId>) -> Vec<ObjectId> {
    let mut sources: Vec<ObjectId> = olds.iter().map(|old| *stand_ins.get(old).unwrap_or(old)).collect();
    sources.dedup();
    sources
}

/// For `post-rewrite`, with the list that git gave it.
pub fn after_rewrite(workspace: &Workspace, listing: &[u8]) -> Result<()> {
    let tracker = Tracker::open(&workspace.repo, &workspace.config)?;
    let records = Records::open(tracker.repo, &tracker.ledger)?;
    follow(&tracker, &records, &Rewrite::parse_all(listing), |_| Ok(true))?;
    records.save()
}

/// While a rebase waits, gives the commits that it has replayed their records: one may be about to be amended.
pub fn rebase_so_far(tracker: &Tracker) -> Result<()> {
    let mut rewrites = tracker.repo.rebased_so_far();
    if let Some(stop) = tracker.repo.rebase_stop()
        && let Some(new) = stop.to_amend
    {
        let olds = if stop.combining.is_empty() { vec![stop.stopped_at] } else { stop.combining };
        rewrites.extend(olds.into_iter().map(|old| Rewrite { old, new }));
    }
    if rewrites.is_empty() {
        return Ok(());
    }
    let records = Records::open(tracker.repo, &tracker.ledger)?;
    follow(tracker, &records, &rewrites, |new| Ok(records.record(new)?.is_none()))?;
    records.save()
}

fn follow(
    tracker: &Tracker,
    records: &Records,
    rewrites: &[Rewrite],
    is_wanted: impl Fn(ObjectId) -> Result<bool>,
) -> Result<()> {
    let repo = tracker.repo;
    let (onto, stand_ins) = (repo.rebase_onto(), repo.rebase_stand_ins());
    for group in rewrites.chunk_by(|a, b| a.new == b.new) {
        let (new, olds): (_, Vec<_>) = (group[0].new, group.iter().map(|rewrite| rewrite.old).collect());
        let sources = with_stand_ins(&olds, &stand_ins);
        // Git says of a first commit that was skipped that it became the upstream's own.
        if Some(new) != onto && !sources.contains(&new) && is_wanted(new)? {
            carry(tracker, records, &sources, new)?;
        }
    }
    for Rewrite { old, new } in repo.amended_in_rebase() {
        if !rewrites.iter().any(|listed| listed.new == new) && old != new && is_wanted(new)? {
            carry(tracker, records, &[old], new)?;
        }
    }
    Ok(())
}
