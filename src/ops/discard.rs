//! Reverts the caller's own changes, in the working tree and in the index, and nobody else's.

use std::collections::BTreeMap;

use anyhow::{Result, bail};

use super::workspace::{Workspace, require_known};
use crate::git::PathChange;
use crate::guard::details;
use crate::model::{Actor, Evidence, Failure, Mark, Owner, RepoPath};
use crate::report::rescue::Discarded;
use crate::tracker::Tracker;

pub fn discard(workspace: &Workspace, paths: &[RepoPath], dry_run: bool) -> Result<Discarded> {
    let (mut tracker, me) = workspace.scan(paths)?;
    require_known(&tracker, paths)?;
    let me = me.actor;
    let is_mine = |mark: &Mark| mark.owner().is_only(&me);
    let (mut rewrites, mut files, mut left) = (Vec::new(), Vec::new(), Vec::new());
    for file in tracker.files(paths)? {
        let file = file?;
        let summary = tracker.summary(&file);
        left.extend(summary.only(|change| !change.owner().is_only(&me)));
        if let Some(mine) = summary.only(|change| change.owner().is_only(&me)) {
            files.push(mine);
            let rest = file.discarding(&is_mine);
            rewrites.push((file, rest));
        }
    }
    if files.is_empty() {
        let others = details::lines(&left, &tracker.ledger.standings(tracker.now)?, tracker.now);
        bail!(Failure::refused(format!("{me} has nothing here to discard")).details(others));
    }
    if !dry_run {
        tracker.ledger.require_writable()?;
        // The index goes first. If we are killed in between, the work is merely unstaged.
        unstage(&mut tracker, &me, paths)?;
        let credit = tracker.credit(Owner::of(me.clone()), Evidence::Saiguard);
        tracker.rewrite(&rewrites, credit, "saiguard discard")?;
    }
    Ok(Discarded { me, files, left, dry_run })
}

/// Left staged, the discarded lines would go into the next plain commit.
fn unstage(tracker: &mut Tracker, me: &Actor, paths: &[RepoPath]) -> Result<()> {
    let (repo, base) = (tracker.repo, tracker.base_tree());
    let mut staged = repo.staged(&repo.shared_index(), base)?;
    let discarded = tracker.ledger.file_rows()?.into_iter().filter(|row| row.is_within(paths));
    let discarded: std::collections::BTreeSet<RepoPath> =
        discarded.flat_map(|row| [row.base_path().clone(), row.path]).collect();
    staged.retain(|change| discarded.contains(&change.path));

    let seen: BTreeMap<_, _> =
        staged.iter().map(|PathChange { path, new, .. }| (path.clone(), *new)).collect();
    let mut rests = Vec::new();
    tracker.attribute_staged(
        &staged,
        &|owner| owner.is_only(me),
        &Owner::unattributed(),
        |_, working, staged| {
            // What was only ever staged is in no record of ours, so it could not be rescued.
            let is_mine = |mark: &Mark| {
                mark.owner().is_only(me)
                    && (me.agent().is_some() || working.marks().any(|live| live.id == mark.id))
            };
            if staged.marks().any(|mark| is_mine(mark)) {
                rests.push((staged.path().clone(), staged.discarding(&is_mine)));
            }
        },
    )?;
    let mut wanted = seen.clone();
    for (old_path, rest) in rests {
        wanted.insert(old_path, None);
        let entry = rest.working().map(|content| tracker.store(rest.path(), &content)).transpose()?;
        wanted.insert(rest.path().clone(), entry);
    }
    if wanted != seen && !repo.swap_staged(repo.tree_with(base, &seen)?, repo.tree_with(base, &wanted)?)? {
        bail!(Failure::refused("the index changed just now, so nothing was discarded").hint("try again"));
    }
    Ok(())
}
