//! What is asked of the main tree and of a sandbox when the repository's hooks run there.

use anyhow::Result;

use super::ignoring::{ignore_rule, list_ignored};
use super::{PathChange, Repo};
use crate::model::{ObjectId, RepoPath};

impl Repo {
    /// Ignored files, and ignored folders as a whole.
    pub fn ignored_entries(&self) -> Result<Vec<RepoPath>> {
        list_ignored(self.git(["ls-files"]))
    }

    /// Ignores `paths` here, whether they are files, folders or links.
    pub fn exclude<'a>(&self, paths: impl IntoIterator<Item = &'a RepoPath>) -> Result<()> {
        let rules: Vec<String> = paths.into_iter().map(ignore_rule).collect();
        // As one entry, since each is synced to the disk.
        self.set_excluded("brought in for the hooks", &rules.join("\n/"), !rules.is_empty())
    }

    /// Stages the whole working tree, and gives how it differs from `tree`.
    pub fn stage_all(&self, tree: ObjectId) -> Result<Vec<PathChange>> {
        self.git(["-c", "core.safecrlf=false", "add", "--all"]).output()?;
        self.staged(&self.shared_index(), tree)
    }
}
