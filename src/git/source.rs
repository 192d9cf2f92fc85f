//! How the working tree differs from HEAD, exactly as `git diff` sees it.

use std::fs::{self, File};

use anyhow::Result;
use bstr::ByteSlice;

use super::Repo;
use super::command::records;
use crate::model::{FileMode, RepoPath};

/// A tracked path's mode in HEAD and in the working tree.
pub type Modes = (Option<FileMode>, Option<FileMode>);

impl Repo {
    /// What `git diff HEAD` lists, then the untracked files, which have no modes.
    pub fn differences_from_head(&self) -> Result<Vec<(RepoPath, Option<Modes>)>> {
        // `git diff` refreshes the index, so it gets a copy. Git tells racily clean entries by the file's time.
        let scratch = tempfile::tempdir()?;
        let index = scratch.path().join("index");
        if let Ok(about) = fs::metadata(self.shared_index()) {
            fs::copy(self.shared_index(), &index)?;
            File::options().write(true).open(&index)?.set_modified(about.modified()?)?;
        }
        let command =
            self.git(["diff", "--raw", "-z", "--no-renames", "--ignore-submodules=none", "HEAD", "--"]);
        let (tracked, mut paths) = (command.index(&index).output()?, Vec::new());
        let mut fields = records(&tracked);
        while let (Some(header), Some(path)) = (fields.next(), fields.next()) {
            let mut modes = header[1..].split_str(" ").map(FileMode::from_octal);
            paths.push((RepoPath::new(path), Some((modes.next().flatten(), modes.next().flatten()))));
        }
        let untracked = self.git(["ls-files", "-z", "--others", "--exclude-standard"]).output()?;
        paths.extend(records(&untracked).map(|path| (RepoPath::new(path), None)));
        Ok(paths)
    }
}
