//! Follows HEAD: committed changes leave the ledger and are recorded with their commit, and the rest carry over.
//!
//! This runs on the ledger's next use, so nothing depends on `post-commit` having run.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;

use super::{Baseline, Tracker};
use crate::git::{Operation, Repo};
use crate::ledger::{CommitRecord, Seen};
use crate::model::{Actor, ChangeId, Entry, ObjectId, Owner, RepoPath};
use crate::weave::{Conflicted, Content, FileOutline, FileWeave};

/// A longer move is followed in one step, without the commits on the way.
const MOST_COMMITS: usize = 100;

#[derive(Clone)]
pub(super) struct Route {
    pub from: Baseline,
    way: Way,
}

/// Commits are listed oldest first.
#[derive(Clone, PartialEq)]
enum Way {
    Forward(Vec<ObjectId>),
    Amend { old: ObjectId, new: ObjectId },
    Back(Vec<ObjectId>),
    Elsewhere,
}

pub(super) fn current_baseline(repo: &Repo, last: Option<Baseline>) -> Result<Baseline> {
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

fn way(repo: &Repo, old: Option<ObjectId>, new: Option<ObjectId>) -> Result<Way> {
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

/// Whether the working file `stayed` as it was when HEAD moved, or `followed`. A hard reset looks like a soft one
/// from here, and a new edit may share a brace with the undone commit, so most of its lines must still be there.
fn nearer(stayed: FileWeave, followed: FileWeave, content: Option<&Content>) -> FileWeave {
    let distance = stayed.distance_to(content);
    let has_stayed =
        distance < followed.distance_to(content) && (distance == 0 || stayed.is_mostly_in(content));
    // Only git writes a conflict, and then the file has followed.
    if has_stayed && Conflicted::find(&followed, content).is_none() { stayed } else { followed }
}

impl Tracker<'_> {
    pub(super) fn catch_up(&mut self, last: Option<Baseline>, committer: Option<&Actor>) -> Result<()> {
        if last == Some(self.baseline) {
            return Ok(());
        }
        let has_stayed = last.is_some_and(|last| last.head == self.head());
        if self.baseline.merged_at.is_some() && (has_stayed || self.repo.is_applying_patches()) {
            self.baseline.tree = self.without_uncommitted(self.baseline.tree)?;
        }
        self.ledger.set("baseline", &self.baseline)?;
        let Some(from) = last else { return self.save() };
        let route = Route { from, way: way(self.repo, from.head, self.head())? };

        let mut recorded: BTreeMap<ObjectId, Vec<FileWeave>> = BTreeMap::new();
        for row in self.ledger.file_rows()? {
            let unmoved =
                self.repo.entry(self.baseline.tree, row.base_path())? == row.base && row.origin.is_none();
            let Some(file) = (!unmoved).then(|| self.ledger.file(&row.path)).transpose()?.flatten() else {
                continue;
            };
            let mut carried = self.carry(file.clone(), &route, committer, &mut recorded)?;
            if committer.is_none() {
                self.note_displaced(file, &mut carried)?;
            }
            self.ledger.put_file(&carried, Seen::default())?;
        }
        self.record_commits(&route, recorded)?;

        // A commit changes no working file. Any other move may have, or may have left clean files behind.
        let merged = from.merged_at.is_some() || self.baseline.merged_at.is_some();
        let is_one_commit = matches!(&route.way, Way::Amend { .. })
            || matches!(&route.way, Way::Forward(commits) if commits.len() == 1);
        // The old tree may have been collected, and then there is nothing to compare with.
        self.moved = Some(route).filter(|_| self.repo.object_size(from.tree).is_ok());
        if is_one_commit && (!merged || committer.is_some()) { self.save() } else { self.scan(&[]) }
    }

    /// The result of `cherry-pick -n` or `git am` rests on what is staged, so it may hold lines that are still someone's.
    fn without_uncommitted(&mut self, merged: ObjectId) -> Result<ObjectId> {
        let mut edits = BTreeMap::new();
        for row in self.ledger.file_rows()? {
            let file = self.file(&row.path)?;
            let (path, entry) = self.place_in(merged, &file)?;
            if entry == file.base() && path == *file.base_path() {
                continue;
            }
            let version = self.stored(entry)?.map(|(_, content)| content);
            let held = self
                .with_ghosts(&file, &|_| false, |ghosts| file.attribute(&path, version.as_ref(), ghosts))?;
            let live: BTreeSet<ChangeId> = file.marks().map(|mark| mark.id).collect();
            if held.marks().any(|mark| live.contains(&mark.id))
                && (self.repo.is_applying_patches()
                    || matches!(self.repo.operation()?, Some(Operation::Pick | Operation::Revert)))
            {
                let (rest_path, rest) = held.project(&|mark| !live.contains(&mark.id));
                edits.insert(path, None);
                edits.insert(
                    rest_path.clone(),
                    rest.map(|content| self.store(rest_path, &content)).transpose()?,
                );
            }
        }
        if edits.is_empty() { Ok(merged) } else { self.repo.tree_with(merged, &edits) }
    }

    /// Whether a pending merge has changed `path`. Git has then written the working file, whatever it holds now.
    fn is_merged(&self, path: &RepoPath) -> Result<bool> {
        Ok(self.baseline.merged_at.is_some()
            && self.repo.entry(self.repo.tree_of(self.head())?, path)?
                != self.repo.entry(self.baseline.tree, path)?)
    }

    /// For a dirty file with no record: if it was clean before HEAD moved, the move may be what made it dirty.
    pub(super) fn carry_unrecorded(
        &mut self,
        file: FileWeave,
        content: Option<&Content>,
    ) -> Result<FileWeave> {
        let Some(route) = self.moved.clone() else { return Ok(file) };
        if self.is_merged(file.path())? || self.repo.entry(route.from.tree, file.path())? == file.base() {
            return Ok(file);
        }
        let before = self.clean_file(route.from.tree, file.path())?;
        let stayed = match self.undo_commits(&before, &route)? {
            Some(undone) => undone,
            None => file.changed_to(before.working(), &self.unknown_mark(self.head()).credit, &mut self.ids),
        };
        Ok(nearer(stayed, file, content))
    }

    fn carry(
        &mut self,
        mut file: FileWeave,
        route: &Route,
        committer: Option<&Actor>,
        recorded: &mut BTreeMap<ObjectId, Vec<FileWeave>>,
    ) -> Result<FileWeave> {
        let commits = match &route.way {
            Way::Forward(commits) => commits.clone(),
            Way::Amend { new, .. } => vec![*new],
            Way::Back(_) | Way::Elsewhere => Vec::new(),
        };
        let mut steps = commits
            .into_iter()
            .map(|id| Ok((Some(id), self.repo.commit(id)?.tree)))
            .collect::<Result<Vec<_>>>()?;
        steps.push((None, self.baseline.tree));
        let mut last_tree = route.from.tree;
        for (commit, tree) in steps {
            self.follow_committed_rename(&mut file, std::mem::replace(&mut last_tree, tree), tree)?;
            let (path, entry) = self.place_in(tree, &file)?;
            if entry == file.base() && path == *file.base_path() {
                continue;
            }
            let likely = |owner: &Owner| committer.is_some_and(|committer| owner.has_author(committer));
            let base = self.stored(entry)?;
            let rebased =
                self.with_ghosts(&file, &likely, |ghosts| file.rebase(&path, base.clone(), ghosts))?;
            if let Some(commit) = commit.filter(|_| {
                rebased
                    .taken
                    .marks()
                    .any(|mark| !mark.owner().agents().is_empty() || mark.credit.patch.is_some())
            }) {
                recorded.entry(commit).or_default().push(rebased.taken);
            }
            let is_merged = commit.is_none() && self.is_merged(&path)?;
            let stayed = self.undo_commits(&file, route)?.or(rebased.stayed);
            file = match stayed.filter(|_| !is_merged) {
                Some(stayed) => {
                    let content = self.read_working(stayed.path(), &stayed, None)?;
                    nearer(stayed, rebased.followed, content.as_ref())
                }
                None => rebased.followed,
            };
        }
        Ok(file)
    }

    /// Git takes uncommitted lines along when it moves to a tree that has their file under another name.
    fn follow_committed_rename(&self, file: &mut FileWeave, old: ObjectId, new: ObjectId) -> Result<()> {
        let path = file.path();
        if file.base().is_some()
            && file.mode().is_some()
            && file.origin().is_none()
            && self.repo.entry(new, path)?.is_none()
            && self.stat(path)?.is_none()
            && self.repo.object_size(old).is_ok()
            && let Some(name) = self.repo.new_name(old, new, path)?
            && self.ledger.file_row(&name)?.is_none()
        {
            self.ledger.forget_file(path)?;
            file.follow_base_to(name);
        }
        Ok(())
    }

    /// Where `tree` has `file`: under its new name once a rename has been committed.
    fn place_in(&self, tree: ObjectId, file: &FileWeave) -> Result<(RepoPath, Option<Entry>)> {
        if let Some(entry) = self.repo.entry(tree, file.path())? {
            return Ok((file.path().clone(), Some(entry)));
        }
        let entry = self.repo.entry(tree, file.base_path())?;
        Ok((entry.map_or(file.path(), |_| file.base_path()).clone(), entry))
    }

    /// After a reset: the undone commits' changes under their recorded owners, then those of `file`.
    fn undo_commits(&mut self, file: &FileWeave, route: &Route) -> Result<Option<FileWeave>> {
        let Way::Back(commits) = &route.way else { return Ok(None) };
        let mut undone = file.clone();
        for commit in commits.iter().rev() {
            let Some(earlier) = self.committed_file(*commit, undone.base_path())?.then(&undone) else {
                return Ok(None);
            };
            undone = earlier;
        }
        let fits = self.repo.entry(self.baseline.tree, undone.base_path())? == undone.base();
        Ok(fits.then_some(undone))
    }

    /// What `commit` did to the file that it has at `path`. Lines with no record are unattributed.
    pub fn committed_file(&mut self, commit: ObjectId, path: &RepoPath) -> Result<FileWeave> {
        let details = self.repo.commit(commit)?;
        let parent = details.parents.first().copied();
        let before = self.repo.tree_of(parent)?;
        let content = self.stored(self.repo.entry(details.tree, path)?)?.map(|(_, content)| content);
        let files = self.ledger.commit_record(commit)?.map(|record| record.files).unwrap_or_default();
        if let Some(outline) = files.into_iter().find(|outline| outline.path == *path)
            && outline.base == self.repo.entry(before, outline.origin.as_ref().unwrap_or(path))?
            && let base = self.stored(outline.base)?.map(|(_, content)| content)
            && let Some(file) = outline.between(base, content.clone())
        {
            return Ok(file);
        }
        let credit = self.unknown_mark(parent).credit;
        Ok(self.clean_file(before, path)?.changed_to(content, &credit, &mut self.ids))
    }

    fn record_commits(
        &mut self,
        route: &Route,
        mut recorded: BTreeMap<ObjectId, Vec<FileWeave>>,
    ) -> Result<()> {
        let mut inherited = Vec::new();
        if let Way::Amend { old, new } = route.way {
            // The amended commit's own changes come first.
            let added = recorded.entry(new).or_default();
            for file in added.iter_mut() {
                *file =
                    self.committed_file(old, file.base_path())?.then(file).unwrap_or_else(|| file.clone());
            }
            for outline in self.ledger.commit_record(old)?.into_iter().flat_map(|record| record.files) {
                if !added.iter().any(|file| *file.path() == outline.path || *file.base_path() == outline.path)
                {
                    inherited.extend(self.amended(old, new, &outline.path)?);
                }
            }
        }
        for (commit, files) in recorded {
            let mut files: Vec<FileOutline> = files.into_iter().map(|file| file.outline()).collect();
            files.append(&mut inherited);
            if !files.is_empty() && self.ledger.commit_record(commit)?.is_none() {
                let base_head = self.repo.commit(commit)?.parents.first().copied();
                self.ledger.put_commit_record(
                    commit,
                    &CommitRecord { base_head, committer: None, at: self.now, files },
                )?;
            }
        }
        Ok(())
    }

    /// The record of a file that no agent touched between a commit and its amendment.
    fn amended(&mut self, old: ObjectId, new: ObjectId, path: &RepoPath) -> Result<Option<FileOutline>> {
        let mut file = self.committed_file(old, path)?;
        let content =
            self.stored(self.repo.entry(self.repo.commit(new)?.tree, path)?)?.map(|(_, content)| content);
        let credit = self.unknown_mark(Some(old)).credit;
        file.observe(content, crate::weave::Edit::by(&credit), &mut self.ids);
        Ok((!file.is_clean()).then(|| file.outline()))
    }

    /// Notes who made the commit at HEAD.
    pub fn record_committer(&mut self, commit: ObjectId, committer: &Actor) -> Result<()> {
        let base_head = self.repo.commit(commit)?.parents.first().copied();
        let unknown = || CommitRecord { base_head, committer: None, at: self.now, files: Vec::new() };
        let record = self.ledger.commit_record(commit)?.unwrap_or_else(unknown);
        self.ledger.put_commit_record(commit, &CommitRecord { committer: Some(committer.clone()), ..record })
    }
}
