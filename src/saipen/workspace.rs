//! Finds `.saipen/`, and the files in it.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::{BOARD, Board, Dialect, Files, LOG, Log, Records, STATE, State, Sub, read_if_there};
use crate::git::Repo;
use crate::model::{AgentName, RepoPath, printable};
use crate::writer;

pub const FOLDER: &str = ".saipen";

#[derive(Clone, Debug)]
pub struct Workspace {
    root: PathBuf,
}

impl Workspace {
    /// The workspace of the project at exactly `root`.
    pub fn at(root: &Path) -> Option<Self> {
        root.join(FOLDER).is_dir().then(|| Self { root: root.to_owned() })
    }

    /// This working tree's workspace or, in a linked worktree that has none, the main one's.
    pub fn of(repo: &Repo) -> Option<Self> {
        let main = repo.common_dir().parent().filter(|_| repo.common_dir().ends_with(".git"));
        Self::at(repo.root()).or_else(|| Self::at(main?))
    }

    /// The nearest one at or above `folder`, within its working tree. Git is not needed.
    pub fn holding(folder: &Path) -> Option<Self> {
        for root in folder.ancestors() {
            if let Some(workspace) = Self::at(root) {
                return Some(workspace);
            }
            if root.join(".git").exists() {
                return Self::of(&Repo::holding(root).ok()?);
            }
        }
        None
    }

    /// The one that `init` would use for `folder`, with its folder created if it has none.
    pub fn create(folder: &Path) -> Result<Self> {
        let repo = Repo::holding(folder).ok();
        if let Some(existing) = repo.as_ref().and_then(|_| Self::holding(folder)) {
            return Ok(existing);
        }
        let workspace = Self { root: repo.as_ref().map_or(folder, Repo::root).to_owned() };
        fs::create_dir_all(workspace.folder()).with_context(|| format!("cannot create {FOLDER}/"))?;
        Ok(workspace)
    }

    /// Whether `path` is in `.saipen/`, on a file system that ignores letter case too.
    pub fn has_path(path: &RepoPath) -> bool {
        let top = path.as_bytes().split(|byte| *byte == b'/').next();
        top.is_some_and(|top| top.eq_ignore_ascii_case(FOLDER.as_bytes()))
    }

    /// The folder that holds `.saipen/`.
    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn folder(&self) -> PathBuf {
        self.root.join(FOLDER)
    }

    /// A path as messages give it: from the project's root.
    pub fn shown(&self, path: &Path) -> String {
        printable(path.strip_prefix(&self.root).unwrap_or(path).as_os_str().as_encoded_bytes())
    }

    /// The project's own records or a sub's, with the folder that holds them. Readers need no lock.
    pub fn records(&self, sub: Option<&Sub>) -> Result<(PathBuf, Records)> {
        let folder = sub.map_or_else(|| self.folder(), |sub| sub.folder.clone());
        let sub = sub.map(|sub| self.dialect().map(|dialect| (sub.name.as_str(), dialect))).transpose()?;
        let records = Records::parse(&Files::of_records(&folder)?, "", sub);
        Ok((folder, records))
    }

    /// The project's dialect, without reading the sealed logs.
    pub fn dialect(&self) -> Result<Dialect> {
        let read = |name: &str| read_if_there(&self.folder().join(name)).map(Option::unwrap_or_default);
        Ok(Dialect::detect(&State::parse(&read(STATE)?), &Log::of([(LOG, &*read(LOG)?)])))
    }

    /// A folder of `.saipen/` that, if we are the ones to create it, git ignores.
    pub fn untracked_folder(&self, name: impl AsRef<Path>) -> Result<PathBuf> {
        let folder = self.folder().join(name);
        if fs::create_dir(&folder).is_ok() {
            fs::write(folder.join(".gitignore"), "*\n")?;
        }
        Ok(folder)
    }
}

/// The regular files below `folder`, in order, by their paths from there. Links are not followed.
pub fn files_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let (mut files, mut folders) = (Vec::new(), Vec::from_iter(folder.is_dir().then(PathBuf::new)));
    while let Some(inner) = folders.pop() {
        let path = folder.join(&inner);
        for entry in fs::read_dir(&path).with_context(|| format!("cannot read '{}'", path.display()))? {
            let entry = entry?;
            let (name, kind) = (entry.file_name(), entry.file_type()?);
            if kind.is_dir() {
                folders.push(inner.join(name));
            } else if kind.is_file() && !name.to_string_lossy().starts_with(writer::TEMPORARY_PREFIX) {
                files.push(inner.join(name));
            }
        }
    }
    files.sort();
    Ok(files)
}

/// The id of `Board::in_progress`. It only labels changes, so a board that cannot be read gives none and no error.
pub fn ticket_in_progress(root: &Path, agent: Option<&AgentName>) -> Option<String> {
    let board = Board::parse(&fs::read(root.join(FOLDER).join(BOARD)).ok()?);
    Some(board.in_progress(agent)?.id.to_string())
}
