//! A second working tree with a git directory of its own, which borrows the repository's objects and settings.
//!
//! A linked worktree would share refs and the stash, so whatever ran in it could change the real ones.

use std::fmt::Write as _;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use bstr::ByteSlice;

use super::command::records;
use super::ignoring::{ignore_rule, list_ignored};
use super::{GitCommand, Repo};
use crate::model::{ObjectId, RepoPath};
use crate::platform;

/// What a borrowing tree needs to know of the repository. Unlike a `Repo`, threads can share it.
#[derive(Clone, Debug)]
pub struct Lender {
    pub root: PathBuf,
    pub git_dir: PathBuf,
    pub common_dir: PathBuf,
    head: Option<ObjectId>,
    branch: Option<String>,
    is_sha256: bool,
    /// Branches and tags, from which tools work out version numbers.
    packed_refs: Vec<u8>,
}

impl Repo {
    pub fn lender(&self) -> Result<Lender> {
        let refs = self.git([
            "for-each-ref",
            "--format=%(objectname) %(refname)",
            "refs/heads",
            "refs/tags",
            "refs/remotes",
        ]);
        Ok(Lender {
            root: dunce::canonicalize(self.root())?,
            git_dir: dunce::canonicalize(self.git_dir())?,
            common_dir: dunce::canonicalize(self.common_dir())?,
            head: self.head()?,
            branch: self.branch()?,
            is_sha256: self.tree_of(None)?.as_bytes().len() == 32,
            packed_refs: refs.output()?,
        })
    }

    /// The checked-out submodules' paths, as `.gitmodules` gives them.
    pub fn submodule_paths(&self) -> Result<Vec<RepoPath>> {
        if !self.root().join(".gitmodules").is_file() {
            return Ok(Vec::new());
        }
        let listing =
            self.git(["config", "-z", "--file", ".gitmodules", "--get-regexp", r"^submodule\..*\.path$"]);
        let listing = listing.attempt()?.stdout;
        let paths = records(&listing).filter_map(|record| {
            self.locate(&self.root().join(record.split_once_str("\n")?.1.to_path_lossy()))
        });
        Ok(paths.filter(|path| !path.is_root() && self.absolute(path).join(".git").exists()).collect())
    }
}

fn config_value(path: &Path) -> Vec<u8> {
    let escaped =
        path.as_os_str().as_encoded_bytes().replace("\\", "\\\\").replace("\"", "\\\"").replace("\n", "\\n");
    [b"\"", &escaped[..], b"\"\n"].concat()
}

impl Lender {
    /// Gives `folder` a new git directory, with no index, so that nothing done to the last one remains.
    pub fn lend_to(&self, folder: &Path) -> Result<Borrower> {
        let git_dir = folder.join(".git");
        platform::remove_all(&git_dir)?;
        for inner in ["objects/info", "refs", "info"] {
            fs::create_dir_all(git_dir.join(inner))?;
        }
        let objects = self.common_dir.join("objects");
        fs::write(git_dir.join("objects/info/alternates"), objects.as_os_str().as_encoded_bytes())?;
        fs::write(git_dir.join("packed-refs"), &self.packed_refs)?;
        let head = match (&self.branch, self.head) {
            (None, Some(head)) => format!("{head}\n"),
            (branch, _) => format!("ref: refs/heads/{}\n", branch.as_deref().unwrap_or("main")),
        };
        fs::write(git_dir.join("HEAD"), head)?;
        for name in ["info/exclude", "info/attributes", "shallow"] {
            if let Ok(bytes) = fs::read(self.common_dir.join(name)) {
                fs::write(git_dir.join(name), bytes)?;
            }
        }
        let mut own = String::from("[core]\nbare = false\nhooksPath = .git/hooks\nsparseCheckout = false\n");
        own.push_str("fsmonitor = false\nsplitIndex = false\nignoreStat = false\ntrustctime = true\ncheckStat = default\n");
        write!(
            own,
            "repositoryFormatVersion = {}\n[gc]\nauto = 0\n[maintenance]\nauto = false\n",
            u8::from(self.is_sha256)
        )?;
        own.push_str("[submodule]\nrecurse = false\n");
        if self.is_sha256 {
            own.push_str("[extensions]\nobjectFormat = sha256\n");
        }
        let config = [
            &b"[lfs]\nstorage = "[..],
            &config_value(&self.common_dir.join("lfs")),
            b"[include]\npath = ",
            &config_value(&self.common_dir.join("config")),
            own.as_bytes(),
            b"[core]\nworktree = ..\n",
        ];
        fs::write(git_dir.join("config"), config.concat())?;
        Ok(Borrower { folder: folder.to_owned() })
    }
}

/// The git operations that bring a borrowing tree to a given state.
pub struct Borrower {
    folder: PathBuf,
}

fn nul_separated<'a>(paths: impl IntoIterator<Item = &'a RepoPath>) -> Vec<u8> {
    paths.into_iter().flat_map(|path| path.as_bytes().iter().copied().chain([0])).collect()
}

impl Borrower {
    /// Naming the git directory keeps git from ever finding a repository further up.
    fn git<const N: usize>(&self, args: [&str; N]) -> GitCommand {
        GitCommand::in_folder(&self.folder)
            .env("GIT_DIR", self.folder.join(".git"))
            .env("GIT_WORK_TREE", &self.folder)
            .args(args)
    }

    pub fn index(&self) -> PathBuf {
        self.folder.join(".git/index")
    }

    pub fn open(&self) -> Result<Repo> {
        Repo::holding(&self.folder)
    }

    pub fn check_out_all(&self, tree: ObjectId) -> Result<()> {
        self.git(["-c", "checkout.workers=0", "read-tree", "--reset", "-u", &tree.to_string()])
            .output()
            .map(drop)
    }

    /// Tracked files that have been touched since they were checked out. One `stat` of each file.
    pub fn touched(&self) -> Result<Vec<RepoPath>> {
        let listing = self.git(["diff-files", "--name-only", "-z", "--ignore-submodules=all"]).output()?;
        Ok(records(&listing).map(RepoPath::new).collect())
    }

    /// Removes untracked files, but for `keep`; ignored ones only if `ignored_too`.
    pub fn clean(&self, keep: &[RepoPath], ignored_too: bool) -> Result<()> {
        self.git(["clean", if ignored_too { "-ffdqx" } else { "-ffdq" }])
            .args(keep.iter().map(|path| format!("--exclude=/{}", ignore_rule(path))))
            .output()
            .map(drop)
    }

    /// Ignored files, and ignored folders as a whole.
    pub fn ignored(&self) -> Result<Vec<RepoPath>> {
        list_ignored(self.git(["ls-files"]))
    }

    /// Sets index entries, or removes them for `None`, and writes those files.
    pub fn check_out(
        &self,
        entries: &[(RepoPath, Option<crate::model::Entry>)],
        tree: ObjectId,
    ) -> Result<()> {
        let mut info = Vec::new();
        let (removed, kept): (Vec<_>, Vec<_>) = entries.iter().partition(|(_, entry)| entry.is_none());
        for (path, entry) in removed.iter().chain(&kept) {
            let none = || format!("0 {}", "00".repeat(tree.as_bytes().len()));
            let entry = entry.map_or_else(none, |entry| format!("{} {}", entry.mode.octal(), entry.id));
            info.extend([entry.as_bytes(), b"\t", path.as_bytes(), b"\0"].concat());
        }
        self.git(["update-index", "-z", "--index-info"]).input(info).output()?;
        let paths = nul_separated(kept.iter().map(|(path, _)| path));
        self.git(["checkout-index", "--force", "-z", "--stdin"]).input(paths).output().map(drop)
    }

    /// Records that these files are as the index says.
    pub fn refresh(&self, paths: &[&RepoPath]) -> Result<()> {
        // Each pathspec is matched against every entry, so many cost more than looking at all files.
        let command = match paths.len() {
            0 => return Ok(()),
            1..=20 => self.git(["add", "--refresh"]).paths(paths.iter().copied()),
            _ => self.git(["update-index", "-q", "--refresh"]),
        };
        command.output().map(drop)
    }
}
