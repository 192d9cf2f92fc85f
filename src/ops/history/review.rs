//! `review`: gathers all that the person who supervises a tree needs to see, and saves it as a page.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::fs::File;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail};

use crate::identity::Identity;
use crate::model::{Actor, Evidence, Failure, Owner, RepoPath, printable};
use crate::ops::{Workspace, inspect, install, patches, rescue};
use crate::report::rescue::Found;
use crate::report::review::{self, FileView, MOST_ROWS, PAGE_START, Review};
use crate::tracker::Tracker;
use crate::weave::FileOutline;
use crate::writer;

/// Older losses have been lived with, and are left to `rescue`.
const RECENT: Duration = Duration::from_secs(24 * 3600);
const RECENT_COMMITS: u32 = 200;
/// The rest come up once these are settled.
const MOST_LOSSES: usize = 5;

/// Looks within `paths` (none: the whole tree). `output` is where the page will go, and is left out of it.
pub fn gather(workspace: &Workspace, paths: &[RepoPath], output: Option<&Path>) -> Result<Review> {
    let repo = &workspace.repo;
    let rows_left = Cell::new(MOST_ROWS);
    let mut files =
        inspect::diff(workspace, paths, None, |file, common| FileView::of(file, common, &rows_left))?;
    let page = output.and_then(|output| repo.typed_path(output).ok());
    files.retain(|file| Some(&file.summary.path) != page.as_ref());

    let (tracker, me) = workspace.open()?;
    let (head, now, agents) = (tracker.head(), tracker.now, tracker.ledger.standings(tracker.now)?);
    let mut identities = BTreeMap::new();
    for actor in review::actors(&files) {
        let identity = match actor.agent() {
            Some(name) => Identity::of(name, "", Some(&tracker.ledger))?,
            None => Identity::bare(Actor::Person, ""),
        };
        identities.insert(actor, identity);
    }
    let has_losses = !tracker.ledger.loss_ids(false)?.is_empty();
    drop(tracker);
    let lost = if has_losses { recent_losses(workspace, paths)? } else { Vec::new() };
    let (mut patches, faults) = patches::list(repo, Vec::new(), None)?;
    patches.retain(|patch| patch.outcome.is_some());
    let operation = repo.operation()?;
    let index = operation.map(|_| repo.index_entries(&[])).transpose()?.unwrap_or_default();
    Ok(Review {
        project: printable(repo.root().file_name().unwrap_or_default().as_encoded_bytes()),
        branch: repo.branch()?,
        operation,
        conflicts: index.into_iter().filter(|(_, entry)| entry.is_none()).map(|(path, _)| path).collect(),
        hooks_missing: install::hooks_missing(repo)?,
        unreadable: faults.iter().map(|fault| printable(format!("{fault:#}"))).collect(),
        me: me.actor,
        head,
        now,
        agents,
        identities,
        files,
        lost,
        patches,
    })
}

/// Work that went by another's hand and can come back.
fn recent_losses(workspace: &Workspace, paths: &[RepoPath]) -> Result<Vec<Found>> {
    let all = rescue::list(workspace, &rescue::Query { id: None, owner: None, drafts: false })?;
    let (tracker, _) = workspace.open()?;
    let mut recent = Vec::new();
    for found in all {
        let (by, path) = (&found.record.by, &found.summary.path);
        if found.rescuable
            && tracker.now.since(by.at) < RECENT
            && (paths.is_empty() || paths.iter().any(|folder| path.is_within(folder)))
            && !is_accounted_for(&tracker, &found)?
        {
            recent.push(found);
        }
        if recent.len() == MOST_LOSSES {
            break;
        }
    }
    Ok(recent)
}

/// Work that its own author took back is not lost. Nor are lines that another rewrote: they live on as shared ones,
/// which may since have been handed over or committed.
fn is_accounted_for(tracker: &Tracker, found: &Found) -> Result<bool> {
    let (by, path, ledger) = (&found.record.by, &found.summary.path, &tracker.ledger);
    let mut owners: Vec<Owner> =
        tracker.file(path)?.changes().into_iter().map(|it| it.credit.owner).collect();
    let handovers = ledger.handovers()?.into_iter().filter(|it| it.at >= by.at && it.paths.contains(path));
    owners.extend(handovers.map(|handover| handover.from));
    for commit in ledger.recent_commits(RECENT_COMMITS)? {
        let Some(record) = ledger.commit_record(commit)?.filter(|record| record.at >= by.at) else { break };
        let marks = record.files.iter().filter(|file| file.path == *path).flat_map(FileOutline::marks);
        owners.extend(marks.map(|mark| mark.owner().clone()));
    }
    Ok(found
        .summary
        .changes
        .iter()
        .all(|change| *change.owner() == by.owner || owners.contains(&change.owner().joined(&by.owner))))
}

/// Writes `page` to `output`, or else among our own state, and returns where it is.
pub fn save(workspace: &Workspace, page: &str, output: Option<&Path>) -> Result<PathBuf> {
    let Some(output) = output else { return save_privately(workspace, page) };
    if let Some(folder) = output.parent().filter(|folder| !folder.as_os_str().is_empty() && !folder.is_dir())
    {
        let shown = printable(folder.as_os_str().as_encoded_bytes());
        bail!(
            Failure::cannot_run(format!("there is no folder '{shown}'"))
                .hint("create it, or name another file")
        );
    }
    let mut start = Vec::new();
    let read = File::open(output).and_then(|file| file.take(PAGE_START.len() as u64).read_to_end(&mut start));
    let is_other_content =
        !output.is_file() || read.is_err() || !(start.is_empty() || start == PAGE_START.as_bytes());
    if output.exists() && is_other_content {
        let shown = printable(output.as_os_str().as_encoded_bytes());
        bail!(
            Failure::refused(format!("'{shown}' exists and is not a review page")).hint("name another file")
        );
    }
    let write = || writer::replace(output, page.as_bytes());
    if let Ok(path) = workspace.repo.typed_path(output) {
        let (mut tracker, me) = workspace.open()?;
        let credit = tracker.credit(Owner::of(me.actor), Evidence::Saiguard);
        tracker.writing(&[path], credit, write)?;
    } else {
        write()?;
    }
    Ok(std::path::absolute(output)?)
}

/// The next `review` makes this page anew, so it is not worth waiting for the disk.
fn save_privately(workspace: &Workspace, page: &str) -> Result<PathBuf> {
    let (folder, mut builder) = (workspace.repo.state_dir(), tempfile::Builder::new());
    builder.prefix("saiguard-review-").suffix(".html");
    let (mut file, path) = match builder.tempfile_in(&folder) {
        Ok(file) => (file, Some(folder.join("review.html"))),
        // The git directory is read-only.
        Err(_) => (builder.tempfile().context("cannot create a temporary file")?, None),
    };
    file.write_all(page.as_bytes()).context("cannot write the page")?;
    match path {
        Some(path) => Ok(file.persist(&path).map(|_| path)?),
        None => Ok(file.keep()?.1),
    }
}
