//! Records who wrote what in each commit, and reads that back when a commit is amended or undone.

use std::collections::BTreeMap;

use anyhow::Result;

use super::Tracker;
use super::baseline::{Route, Way};
use crate::ledger::CommitRecord;
use crate::model::{Actor, ObjectId, RepoPath};
use crate::weave::{Edit, FileOutline, FileWeave};

impl Tracker<'_> {
    /// After a reset: the undone commits' changes under their recorded owners, then those of `file`.
    pub(super) fn undo_commits(&mut self, file: &FileWeave, route: &Route) -> Result<Option<FileWeave>> {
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

    pub(super) fn record_commits(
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
        file.observe(content, Edit::by(&credit), &mut self.ids);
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
