//! Follows HEAD: committed changes leave the ledger and are recorded with their commit, and the rest carry over.
//!
//! This runs on the ledger's next use, so nothing depends on `post-commit` having run.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;

use super::Tracker;
use super::baseline::{Baseline, Route, Way, way};
use crate::git::Operation;
use crate::ledger::Seen;
use crate::model::{Actor, ChangeId, Entry, ObjectId, Owner, RepoPath};
use crate::weave::{Conflicted, Content, FileWeave};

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
            // A commit made here brings no lines from elsewhere.
            let earlier = committer.is_none().then(|| file.clone());
            let mut carried = self.carry(file, &route, committer, &mut recorded)?;
            if let Some(earlier) = earlier {
                self.note_displaced(earlier, &mut carried)?;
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
}
