//! Where savepoints are looked for: a git working tree or, failing that, the current directory.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use bstr::{ByteSlice, ByteVec};

use crate::config::Config;
use crate::git::Repo;
use crate::guard::savepoints::is_consulted;
use crate::identity::Caller;
use crate::model::{Evidence, Owner, RepoPath};
use crate::savepoint::FOLDER;
use crate::tracker::Tracker;
use crate::writer::TEMPORARY_PREFIX;

pub struct Project {
    pub(super) repo: Option<Repo>,
    pub(super) root: PathBuf,
    pub(super) config: Config,
    /// The current directory.
    pub here: RepoPath,
}

impl Project {
    pub fn current() -> Result<Self> {
        let folder = std::env::current_dir().context("cannot read the current directory")?;
        let repo = Repo::current().ok();
        let here = repo.as_ref().and_then(|repo| repo.locate(&folder)).unwrap_or_default();
        let root = repo.as_ref().map_or(folder, |repo| repo.root().to_owned());
        Ok(Self { config: Config::load(&root)?, repo, root, here })
    }

    /// What a typed path is called: its place in the project, or its absolute path if it lies outside.
    pub(super) fn name(&self, typed: &Path) -> Result<RepoPath> {
        let absolute = std::env::current_dir()?.join(typed);
        let real = dunce::canonicalize(&absolute).unwrap_or(absolute);
        let inside = match &self.repo {
            Some(repo) => repo.locate(&real),
            None => real.strip_prefix(&self.root).ok().map(RepoPath::from_relative),
        };
        Ok(inside.unwrap_or_else(|| RepoPath::new(Vec::from_path_lossy(&real))))
    }

    pub(super) fn on_disk(&self, path: &RepoPath) -> PathBuf {
        self.root.join(path.as_bytes().to_path_lossy())
    }

    /// The tracker, and the caller as an owner; `None` if none of `paths` is in a working tree.
    pub(super) fn tracker(
        &self,
        caller: &Caller,
        paths: &[RepoPath],
    ) -> Result<Option<(Tracker<'_>, Owner)>> {
        let Some(repo) = paths.iter().find_map(|path| self.repo_of(path)) else { return Ok(None) };
        let mut tracker = Tracker::open(repo, &self.config)?;
        let me = caller.identify(Some(&tracker.ledger))?;
        if let Some(agent) = me.agent() {
            tracker.ledger.touch_agent(agent, tracker.now)?;
            tracker.save()?;
        }
        Ok(Some((tracker, Owner::of(me.actor))))
    }

    /// Runs `write`, and credits `caller` with what it does to the file at `path`.
    pub(super) fn writing<T>(
        &self,
        caller: &Caller,
        path: &RepoPath,
        write: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        let paths = std::slice::from_ref(path);
        let Some((mut tracker, me)) = self.tracker(caller, paths)? else { return write() };
        tracker.writing(paths, tracker.credit(me, Evidence::Saiguard), write)
    }

    /// The repository, if `path` is in its working tree.
    pub(super) fn repo_of(&self, path: &RepoPath) -> Option<&Repo> {
        self.repo.as_ref().filter(|_| path.as_bytes().to_path_lossy().is_relative())
    }

    /// The files in `folder`, less those that git ignores, unless that would leave none.
    pub(super) fn files_in(&self, folder: &RepoPath) -> Result<Vec<RepoPath>> {
        let listed = self.repo_of(folder).map(|repo| repo.working_files(std::slice::from_ref(folder)));
        let mut files = listed.transpose()?.unwrap_or_default();
        // Git lists a submodule or a nested repository as the folder itself.
        files.retain(|file| {
            file.as_bytes().strip_suffix(b"/").unwrap_or(file.as_bytes()) != folder.as_bytes()
        });
        if files.is_empty() && !(folder.is_root() && self.repo.is_some()) {
            self.walk(folder, &mut files)?;
        }
        files.retain(|file| !file.file_name().starts_with(TEMPORARY_PREFIX.as_bytes()));
        Ok(files)
    }

    fn walk(&self, folder: &RepoPath, files: &mut Vec<RepoPath>) -> Result<()> {
        for entry in
            std::fs::read_dir(self.on_disk(folder)).with_context(|| format!("cannot read '{folder}'"))?
        {
            let entry = entry?;
            let path = child(folder, &Vec::from_os_str_lossy(&entry.file_name()));
            let kind = entry.file_type()?;
            if kind.is_file() {
                files.push(path);
            } else if kind.is_dir() && entry.file_name() != ".git" {
                self.walk(&path, files)?;
            }
        }
        Ok(())
    }

    /// The files that savepoints in `paths` may refer to. Without a repository nothing marks where the
    /// project ends, so only the usual places are tried, near each path and in the current directory.
    pub(super) fn neighbours<'a>(&self, paths: impl Iterator<Item = &'a RepoPath>) -> Result<Vec<RepoPath>> {
        let root = RepoPath::default();
        let mut files = if self.repo.is_some() { self.files_in(&root)? } else { Vec::new() };
        let home = |path: &RepoPath| {
            let folder = path.parent()?;
            if folder.file_name() == FOLDER.as_bytes() { folder.parent() } else { Some(folder) }
        };
        let homes: BTreeSet<RepoPath> = paths
            .filter(|path| self.repo_of(path).is_none())
            .filter_map(home)
            .chain([root.clone()])
            .collect();
        for home in homes.iter().filter(|home| self.repo_of(home).is_none()) {
            let folder = child(home, FOLDER.as_bytes());
            if self.on_disk(&folder).is_dir() {
                self.walk(&folder, &mut files)?;
            }
            files.extend(
                ["version-history.md", "docs/version-history.md"].map(|name| child(home, name.as_bytes())),
            );
        }
        files.retain(|path| is_consulted(path, &self.config.savepoints.ignore));
        files.sort();
        files.dedup();
        Ok(files)
    }
}

fn child(folder: &RepoPath, name: &[u8]) -> RepoPath {
    RepoPath::new([folder.as_bytes(), if folder.is_root() { b"" } else { b"/" }, name].concat())
}
