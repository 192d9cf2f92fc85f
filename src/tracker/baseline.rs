//! What uncommitted changes are measured against, and the way by which that has moved.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::git::Repo;
use crate::model::{ObjectId, Timestamp};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Baseline {
    pub head: Option<ObjectId>,
    /// HEAD's tree or, while a merge waits to be committed, what it produced: that is nobody's work.
    pub tree: ObjectId,
    pub merged_at: Option<Timestamp>,
}

/// A longer move is followed in one step, without the commits on the way.
const MOST_COMMITS: usize = 100;

#[derive(Clone)]
pub(super) struct Route {
    pub from: Baseline,
    pub way: Way,
}

/// Commits are listed oldest first.
#[derive(Clone, PartialEq)]
pub(super) enum Way {
    Forward(Vec<ObjectId>),
    Amend { old: ObjectId, new: ObjectId },
    Back(Vec<ObjectId>),
    Elsewhere,
}

pub(super) fn current(repo: &Repo, last: Option<Baseline>) -> Result<Baseline> {
    let (head, merged_at) = (repo.head()?, repo.pending_merge_time());
    // Keeping the first answer matters: a stash pop during the merge overwrites `AUTO_MERGE`.
    if let Some(last) = last.filter(|last| (last.head, last.merged_at) == (head, merged_at)) {
        return Ok(last);
    }
    let merged = if merged_at.is_some() { repo.merged_tree(head)? } else { None };
    Ok(Baseline { head, tree: merged.map_or_else(|| repo.tree_of(head), Ok)?, merged_at })
}

/// The first-parent commits after `start`, up to `tip`, if it is that near.
fn commits_between(repo: &Repo, start: Option<ObjectId>, tip: Option<ObjectId>) -> Option<Vec<ObjectId>> {
    let mut commits = Vec::new();
    let mut at = tip;
    while at != start && commits.len() < MOST_COMMITS {
        commits.insert(0, at?);
        at = repo.commit(at?).ok()?.parents.first().copied();
    }
    (at == start).then_some(commits)
}

pub(super) fn way(repo: &Repo, old: Option<ObjectId>, new: Option<ObjectId>) -> Result<Way> {
    if let Some((old, new)) = old.zip(new).filter(|(old, new)| old != new)
        && let Ok(before) = repo.commit(old)
        && let after = repo.commit(new)?
        && before.parents == after.parents
        // A switch to a sibling branch looks the same, but for the reflog.
        && repo.last_move()?.map_or(before.author == after.author, |subject| subject.starts_with(b"commit (amend)"))
    {
        return Ok(Way::Amend { old, new });
    }
    let forward = commits_between(repo, old, new).map(Way::Forward);
    match forward.or_else(|| commits_between(repo, new, old).map(Way::Back)) {
        // Switching to an older commit undoes nothing.
        Some(Way::Back(_)) if repo.last_move()?.is_some_and(|subject| subject.starts_with(b"checkout:")) => {
            Ok(Way::Elsewhere)
        }
        way => Ok(way.unwrap_or(Way::Elsewhere)),
    }
}
