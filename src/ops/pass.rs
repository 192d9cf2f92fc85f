//! Lets the shim of `prepare-commit-msg` skip the binary when `pre-commit` has just passed the same index.
//!
//! The pass is a hard link to the index, named after git's process. Git replaces an index and never rewrites one,
//! so the shim need only ask whether the two are still one file. It marks the pass as used, so it serves once.

use std::fs;
use std::path::PathBuf;

use crate::git::Repo;
use crate::platform::Process;

/// A pass that the shim does not see yet.
pub struct Pass {
    draft: PathBuf,
    granted: PathBuf,
}

fn folder(repo: &Repo) -> PathBuf {
    repo.state_dir().join("passed")
}

/// A commit that loses its pass this way is simply judged again.
pub fn clear(repo: &Repo) {
    for entry in fs::read_dir(folder(repo)).into_iter().flatten().flatten() {
        let _ = fs::remove_file(entry.path());
    }
}

impl Pass {
    /// Call this before the index is read. `None` where there can be no such link.
    pub fn prepare(repo: &Repo, git: &Process) -> Option<Self> {
        let granted = folder(repo).join(git.pid.to_string());
        let draft = granted.with_extension("draft");
        let link = || fs::hard_link(repo.commit_index(), &draft);
        link().or_else(|_| fs::create_dir(folder(repo)).and_then(|()| link())).ok()?;
        Some(Self { draft, granted })
    }

    pub fn grant(self) {
        let _ = fs::rename(self.draft, self.granted);
    }
}
