//! What is asked of the main tree and of a sandbox when the repository's hooks run there.

use std::fs::File;
use std::io::Write;

use anyhow::Result;

use super::command::records;
use super::{PathChange, Repo};
use crate::model::{ObjectId, RepoPath};

impl Repo {
    /// Ignored files, and ignored folders as a whole.
    pub fn ignored_entries(&self) -> Result<Vec<RepoPath>> {
        let listing = self
            .git(["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"])
            .output()?;
        Ok(records(&listing).map(|name| RepoPath::new(name.strip_suffix(b"/").unwrap_or(name))).collect())
    }

    /// Ignores `paths` here, whether they are files, folders or links.
    pub fn exclude<'a>(&self, paths: impl IntoIterator<Item = &'a RepoPath>) -> Result<()> {
        let escaped = |byte: &u8| b"*?[\\ ".contains(byte).then_some(b'\\').into_iter().chain([*byte]);
        let pattern =
            |path: &'a RepoPath| b"\n/".iter().copied().chain(path.as_bytes().iter().flat_map(escaped));
        let patterns: Vec<u8> = paths.into_iter().flat_map(pattern).chain([b'\n']).collect();
        let mut list =
            File::options().create(true).append(true).open(self.common_dir().join("info/exclude"))?;
        Ok(list.write_all(&patterns)?)
    }

    /// Stages the whole working tree, and gives how it differs from `tree`.
    pub fn stage_all(&self, tree: ObjectId) -> Result<Vec<PathChange>> {
        self.git(["-c", "core.safecrlf=false", "add", "--all"]).output()?;
        self.staged(&self.shared_index(), tree)
    }
}
