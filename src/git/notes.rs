//! Reads and writes git notes, many at a time.

use anyhow::Result;

use super::Repo;
use crate::model::{ObjectId, RepoPath};

impl Repo {
    /// The tree of the notes under `reference`, if there are any.
    pub fn notes_tree(&self, reference: &str) -> Result<Option<ObjectId>> {
        self.reference(reference)?.map(|tip| self.tree_of(Some(tip))).transpose()
    }

    /// The blob of `commit`'s note in `tree`.
    pub fn note(&self, tree: ObjectId, commit: ObjectId) -> Result<Option<ObjectId>> {
        // As notes grow in number, git moves them into folders named by their first digits.
        let mut name = commit.to_string();
        for depth in 0..4 {
            if let Some(entry) = self.entry(tree, &RepoPath::from(name.as_str()))? {
                return Ok(Some(entry.id).filter(|_| entry.mode.is_file()));
            }
            name.insert(depth * 3 + 2, '/');
        }
        Ok(None)
    }

    /// Adds `notes` in one commit on `tip`. Fails, and changes nothing, if `reference` has moved on from there.
    pub fn put_notes(
        &self,
        reference: &str,
        tip: Option<ObjectId>,
        message: &str,
        notes: &[(ObjectId, &str)],
    ) -> Result<()> {
        let data = |text: &str| format!("data {}\n{text}\n", text.len());
        let mut script =
            format!("commit {reference}\ncommitter {} now\n{}", self.committer()?, data(message));
        script.extend(tip.map(|tip| format!("from {tip}\n")));
        script.extend(notes.iter().map(|(commit, note)| format!("N inline {commit}\n{}", data(note))));
        let command = self.git(["fast-import", "--quiet", "--done", "--date-format=now"]);
        command.input(script + "done\n").output().map(drop)
    }
}
