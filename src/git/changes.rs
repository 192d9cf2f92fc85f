//! Lists what differs between trees, the index and the working tree. Never takes the index lock.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;
use bstr::ByteSlice;

use super::command::records;
use super::{GitCommand, Repo, Running};
use crate::model::{Entry, FileMode, ObjectId, RepoPath};

/// One path's entry before and after. Renames appear as a removal and a creation.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PathChange {
    pub path: RepoPath,
    pub old: Option<Entry>,
    pub new: Option<Entry>,
}

/// A path that `git status` lists.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DirtyPath {
    pub path: RepoPath,
    pub untracked: bool,
    /// The mode that git would store for a tracked path; `None` if it is untracked or gone.
    pub mode: Option<FileMode>,
}

/// Old and new names, for each pair of trees.
pub(super) type RenameCache = BTreeMap<[ObjectId; 2], BTreeMap<RepoPath, RepoPath>>;

const RAW: [&str; 5] = ["--raw", "-z", "--no-renames", "--no-abbrev", "--ignore-submodules=none"];

impl Repo {
    /// What a commit from `index` would change in `tree`. One index load.
    pub fn staged(&self, index: &Path, tree: ObjectId) -> Result<Vec<PathChange>> {
        raw_changes(self.staged_command(index, tree))
    }

    pub fn start_staged(&self, index: &Path, tree: ObjectId) -> Running<Vec<PathChange>> {
        let command = self.staged_command(index, tree);
        Running::start(|| raw_changes(command))
    }

    fn staged_command(&self, index: &Path, tree: ObjectId) -> GitCommand {
        let command = self.git(["diff-index", "--cached", "--ita-invisible-in-index"]);
        command.args(RAW).arg(tree.to_string()).arg("--").index(index)
    }

    pub fn tree_changes(&self, old: ObjectId, new: ObjectId) -> Result<Vec<PathChange>> {
        if old == new {
            return Ok(Vec::new());
        }
        raw_changes(
            self.git(["diff-tree", "-r"]).args(RAW).args([old.to_string(), new.to_string()]).arg("--"),
        )
    }

    /// What tree `new` calls the file that `old` has at `path`, if git sees a rename there.
    pub fn new_name(&self, old: ObjectId, new: ObjectId, path: &RepoPath) -> Result<Option<RepoPath>> {
        if !self.renames.borrow().contains_key(&[old, new]) {
            let command = self.git(["diff-tree", "-r", "-z", "-M", "--name-status", "--diff-filter=R"]);
            let listing = command.args([old.to_string(), new.to_string()]).arg("--").output()?;
            let fields: Vec<&[u8]> = records(&listing).collect();
            let names =
                fields.chunks_exact(3).map(|rename| (RepoPath::new(rename[1]), RepoPath::new(rename[2])));
            self.renames.borrow_mut().insert([old, new], names.collect());
        }
        Ok(self.renames.borrow()[&[old, new]].get(path).cloned())
    }

    /// What a stash entry would bring, its untracked files included.
    pub fn stashed_changes(&self, entry: ObjectId) -> Result<Vec<PathChange>> {
        let stash = self.commit(entry)?;
        let mut changes = self.tree_changes(self.tree_of(stash.parents.first().copied())?, stash.tree)?;
        if let Some(untracked) = stash.parents.get(2) {
            changes.extend(self.tree_changes(self.tree_of(None)?, self.commit(*untracked)?.tree)?);
        }
        Ok(changes)
    }

    /// Every path that is staged, modified or untracked, within `folders` if any are given. One index load.
    pub fn dirty_paths(&self, folders: &[RepoPath]) -> Result<Vec<DirtyPath>> {
        // `normal` keeps git's untracked cache in use, which `all` would bypass.
        let status = || {
            self.git(["--no-optional-locks", "status", "--porcelain=v2", "-z", "--no-renames"])
                .args(["--untracked-files=normal", "--ignore-submodules=dirty"])
                .paths(folders)
                .output()
        };
        // Git maps large files into memory, and dies if someone truncates one while it is comparing it.
        let listing = status().or_else(|_| status()).or_else(|_| status())?;
        let mut dirty = Vec::new();
        let mut new_folders = Vec::new();
        for record in records(&listing) {
            let (count, mode_field) = match record[0] {
                b'1' => (9, Some(5)),
                b'u' => (11, Some(6)),
                b'?' => (2, None),
                _ => continue,
            };
            let fields: Vec<&[u8]> = record.splitn_str(count, " ").collect();
            let name = fields[fields.len() - 1];
            if let Some(folder) = name.strip_suffix(b"/") {
                new_folders.push(RepoPath::new(folder));
                continue;
            }
            let path = RepoPath::new(name);
            let mode = mode_field.and_then(|field| FileMode::from_octal(fields.get(field)?));
            // Status does not list a new folder that took a tracked file's name.
            if mode_field.is_some() && mode.is_none() && self.absolute(&path).is_dir() {
                new_folders.push(path.clone());
            }
            dirty.push(DirtyPath { path, untracked: mode_field.is_none(), mode });
        }
        for folders in new_folders.chunks(500) {
            // Nothing in these folders is tracked, so an index that does not exist saves a load.
            let listing = (self.git(["ls-files", "-z", "--others", "--exclude-standard"]))
                .index(&self.git_dir().join("saiguard-no-index"))
                .paths(folders)
                .output()?;
            // What still ends in a slash is a nested repository, with work of its own.
            let files = records(&listing).filter(|name| !name.ends_with(b"/"));
            dirty.extend(files.map(|name| DirtyPath {
                path: RepoPath::new(name),
                untracked: true,
                mode: None,
            }));
        }
        Ok(dirty)
    }

    /// Those of `paths` that the ignore rules cover and that are not in the index.
    pub fn ignored(&self, paths: &[&RepoPath]) -> Result<Vec<RepoPath>> {
        let check = |paths: &[&RepoPath], extra: &[&str]| -> Result<Vec<RepoPath>> {
            if paths.is_empty() {
                return Ok(Vec::new());
            }
            // The `./` keeps a name that starts with a colon from reading as pathspec magic.
            let input = paths.iter().flat_map(|path| [b"./", path.as_bytes(), b"\0"].concat());
            let command = self.git(["check-ignore", "-z", "--stdin"]).args(extra);
            let output = command.input(input.collect::<Vec<u8>>()).attempt()?;
            Ok(records(&output.stdout).map(|name| RepoPath::new(&name[2..])).collect())
        };
        // Most paths match no rule, and for them the index need not be loaded.
        let covered = check(paths, &["--no-index"])?;
        check(&covered.iter().collect::<Vec<_>>(), &[])
    }
}

fn raw_changes(command: GitCommand) -> Result<Vec<PathChange>> {
    let listing = command.output()?;
    let mut records = records(&listing);
    let mut changes = Vec::new();
    while let (Some(header), Some(path)) = (records.next(), records.next()) {
        let fields: Vec<&[u8]> = header[1..].split_str(" ").collect();
        // An unmerged path has no staged content yet, and git commits nothing while there is one.
        if let [old_mode, new_mode, old_id, new_id, status] = fields[..]
            && status != b"U"
        {
            let (old, new) = (Entry::parse(old_mode, old_id), Entry::parse(new_mode, new_id));
            changes.push(PathChange { path: RepoPath::new(path), old, new });
        }
    }
    Ok(changes)
}
