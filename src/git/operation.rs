//! Merges, rebases and their kin that are under way, and what they have brought in.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use anyhow::Result;
use bstr::ByteSlice;

use super::Repo;
use super::command::records;
use crate::model::{Entry, FileMode, ObjectId, RepoPath, Timestamp};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    Merge,
    Squash,
    Rebase,
    Am,
    CherryPick,
    Revert,
    /// A `cherry-pick` or `revert` with `--no-commit`.
    Pick,
}

impl Operation {
    /// The git command that completes it.
    pub fn finisher(self) -> &'static str {
        match self {
            Self::Merge | Self::Squash | Self::Pick => "git commit",
            Self::Rebase => "git rebase --continue",
            Self::Am => "git am --continue",
            Self::CherryPick => "git cherry-pick --continue",
            Self::Revert => "git revert --continue",
        }
    }
}

impl fmt::Display for Operation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Merge => "a merge",
            Self::Squash => "a squash merge",
            Self::Rebase => "a rebase",
            Self::Am => "a `git am`",
            Self::CherryPick | Self::Pick => "a cherry-pick",
            Self::Revert => "a revert",
        })
    }
}

/// The patch that `git am`, or a rebase with `--apply`, is at.
const CURRENT_PATCH: &str = "rebase-apply/patch";

impl Repo {
    pub fn operation(&self) -> Result<Option<Operation>> {
        let exists = |name: &str| self.git_dir().join(name).exists();
        let by_file = [
            ("rebase-apply/applying", Operation::Am),
            ("rebase-apply", Operation::Rebase),
            ("rebase-merge", Operation::Rebase),
            ("MERGE_HEAD", Operation::Merge),
            ("SQUASH_MSG", Operation::Squash),
        ];
        if let Some((_, operation)) = by_file.into_iter().find(|(name, _)| exists(name)) {
            return Ok(Some(operation));
        }
        for (name, operation) in
            [("CHERRY_PICK_HEAD", Operation::CherryPick), ("REVERT_HEAD", Operation::Revert)]
        {
            if self.reference(name)?.is_some() {
                return Ok(Some(operation));
            }
        }
        Ok((exists("MERGE_MSG") || exists("sequencer")).then_some(Operation::Pick))
    }

    /// When git last merged something that still waits to be committed. A stash pop leaves an
    /// `AUTO_MERGE` too, so that name alone proves nothing.
    pub fn pending_merge_time(&self) -> Option<Timestamp> {
        let modified = |name: &str| self.git_dir().join(name).metadata().ok()?.modified().ok();
        ["MERGE_HEAD", "SQUASH_MSG", "MERGE_MSG", CURRENT_PATCH]
            .into_iter()
            .find_map(modified)
            .map(Timestamp::from)
    }

    pub fn is_applying_patches(&self) -> bool {
        self.git_dir().join(CURRENT_PATCH).exists()
    }

    /// The paths that the index has in conflict.
    pub fn unmerged(&self) -> Result<BTreeMap<RepoPath, FileMode>> {
        let listing = self.git(["ls-files", "--unmerged", "-z"]).output()?;
        let entry = |row: &[u8]| {
            Some((RepoPath::new(row.split_once_str("\t")?.1), FileMode::from_octal(row.get(..6)?)?))
        };
        Ok(records(&listing).filter_map(entry).collect())
    }

    /// `git am` does not name its result. It starts from a clean index, so that is what the index has for the patch's
    /// files, and the working tree for those in conflict.
    fn patched_tree(&self, head: Option<ObjectId>) -> Result<ObjectId> {
        let mut named = BTreeSet::new();
        // Only the reverse of a rename names the file that goes.
        for direction in [&[][..], &["--reverse"]] {
            let command = self.git(["apply", "--numstat", "-z"]).args(direction);
            let listing = command.arg(self.git_dir().join(CURRENT_PATCH)).attempt()?.stdout;
            named.extend(
                records(&listing).filter_map(|row| row.splitn_str(3, "\t").nth(2)).map(RepoPath::new),
            );
        }
        let base = self.tree_of(head)?;
        let staged = self.staged(&self.shared_index(), base)?.into_iter();
        let mut edits: BTreeMap<_, _> = staged
            .filter(|change| named.contains(&change.path))
            .map(|change| (change.path, change.new))
            .collect();
        for (path, mode) in self.unmerged()? {
            if mode.is_file() && self.absolute(&path).is_file() {
                let id = self.store_working_file(&path)?;
                edits.insert(path, Some(Entry { mode, id }));
            }
        }
        self.tree_with(base, &edits)
    }

    /// The tree that the pending merge produced by itself, conflict markers included.
    pub fn merged_tree(&self, head: Option<ObjectId>) -> Result<Option<ObjectId>> {
        if self.is_applying_patches() {
            return self.patched_tree(head).map(Some);
        }
        let read = |name: &str| std::fs::read(self.git_dir().join(name)).unwrap_or_default();
        let squashed =
            read("SQUASH_MSG").lines().find_map(|line| ObjectId::from_hex(line.strip_prefix(b"commit ")?));
        // A squash that could have fast-forwarded merges nothing, and leaves any older `AUTO_MERGE` in place.
        if let Some((tip, head)) = squashed.zip(head)
            && self.is_ancestor(head, tip)?
        {
            return Ok(Some(self.commit(tip)?.tree));
        }
        let heads: Vec<ObjectId> = read("MERGE_HEAD").lines().filter_map(ObjectId::from_hex).collect();
        let automatic = self.reference("AUTO_MERGE")?;
        if heads.is_empty() || (heads.len() == 1 && automatic.is_some()) {
            return Ok(automatic);
        }
        // The `ours` strategy brings in nothing.
        if automatic.is_none() && self.staged(&self.shared_index(), self.tree_of(head)?)?.is_empty() {
            return Ok(None);
        }
        // Only the default strategy names its result, so for the others it is worked out again.
        let Some(mut ours) = head else { return Ok(None) };
        for theirs in heads {
            let sides = [ours.to_string(), theirs.to_string()];
            let merged = self
                .git(["merge-tree", "--write-tree", "--allow-unrelated-histories"])
                .args(&sides)
                .attempt()?;
            let Some(tree) = merged.stdout.lines().next().and_then(ObjectId::from_hex) else {
                return Ok(None);
            };
            let command =
                self.git(["-c", "user.name=saiguard", "-c", "user.email=saiguard@localhost", "commit-tree"]);
            ours = command
                .args([&tree.to_string(), "-p", &sides[0], "-p", &sides[1], "-m", "merge"])
                .object_id()?;
        }
        Ok(Some(self.commit(ours)?.tree))
    }

    /// What the reflog says of HEAD's last move, such as "commit (amend): title".
    pub fn last_move(&self) -> Result<Option<Vec<u8>>> {
        let answer =
            self.git(["log", "-g", "-1", "--no-show-signature", "--format=%gs", "HEAD", "--"]).answer()?;
        Ok(answer.filter(|subject| !subject.is_empty()))
    }
}
