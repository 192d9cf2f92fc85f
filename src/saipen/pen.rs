//! A fixer's `kitchen/pen/`: copies of project files to edit, with what each was when it was copied.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::{Lock, Sub, files_in, read_if_there};
use crate::model::{FileMode, ObjectId, RepoPath};
use crate::{platform, writer};

/// A file's mode and bytes.
pub type Version = (FileMode, Vec<u8>);

#[derive(Default, Serialize, Deserialize)]
struct Memory {
    /// HEAD when each file was copied.
    heads: BTreeMap<String, Option<ObjectId>>,
    /// The entry of the last cut, while that is a draft.
    draft: Option<String>,
}

pub struct Pen {
    kitchen: PathBuf,
    memory: Memory,
}

impl Pen {
    pub fn of(sub: &Sub) -> Result<Self> {
        let mut pen = Self { kitchen: sub.folder.join("kitchen"), memory: Memory::default() };
        if let Some(bytes) = read_if_there(&pen.memory_file())? {
            let cannot = || format!("cannot read '{}'", pen.memory_file().display());
            pen.memory = serde_json::from_slice(&bytes).with_context(cannot)?;
        }
        Ok(pen)
    }

    fn memory_file(&self) -> PathBuf {
        self.kitchen.join("pen.json")
    }

    pub fn folder(&self) -> PathBuf {
        self.kitchen.join("pen")
    }

    fn originals(&self) -> PathBuf {
        self.kitchen.join("pen-base")
    }

    /// The copy of `path` and its original.
    fn places(&self, path: &RepoPath) -> [PathBuf; 2] {
        [self.folder(), self.originals()].map(|folder| folder.join(path.to_path_buf()))
    }

    /// Removing the whole pen starts it over, where removing one copy deletes that file.
    fn is_thrown_away(&self) -> bool {
        !self.folder().is_dir()
    }

    /// Every path that is in the pen, or was copied into it and then removed.
    pub fn paths(&self) -> Result<BTreeSet<RepoPath>> {
        if self.is_thrown_away() {
            return Ok(BTreeSet::new());
        }
        let files = files_in(&self.folder())?.into_iter().chain(files_in(&self.originals())?);
        Ok(files.map(|file| RepoPath::from_relative(&file)).collect())
    }

    /// `None` unless `file` is a regular file.
    pub fn read(file: &Path) -> Result<Option<Version>> {
        let Some(about) = file.symlink_metadata().ok().filter(fs::Metadata::is_file) else { return Ok(None) };
        let is_executable = platform::is_executable(&about) == Some(true);
        let mode = if is_executable { FileMode::Executable } else { FileMode::Regular };
        Ok(read_if_there(file)?.map(|bytes| (mode, bytes)))
    }

    /// What `path` was when it was copied, and what it is in the pen now.
    pub fn versions(&self, path: &RepoPath) -> Result<(Option<Version>, Option<Version>)> {
        let [copy, original] = self.places(path);
        anyhow::ensure!(!copy.is_symlink(), "the pen's '{path}' is a link, and only files can be cut");
        Ok((Self::read(&original)?, Self::read(&copy)?))
    }

    /// Whether `file` was written after the pen's copy of `path` came to be.
    pub fn predates(&self, path: &RepoPath, file: &Path) -> bool {
        let [copy, _] = self.places(path);
        let made = copy.metadata().and_then(|about| about.created().or_else(|_| about.modified()));
        made.is_ok_and(|made| {
            file.metadata().and_then(|about| about.modified()).is_ok_and(|written| written > made)
        })
    }

    pub fn head_when_copied(&self, path: &RepoPath) -> Option<ObjectId> {
        *self.memory.heads.get(&path.git_quoted(""))?
    }

    pub fn draft(&self) -> Option<&str> {
        self.memory.draft.as_deref()
    }

    pub fn copy_in(
        &mut self,
        lock: &Lock,
        files: &[(RepoPath, Version)],
        head: Option<ObjectId>,
    ) -> Result<()> {
        if self.is_thrown_away() {
            let originals = self.originals();
            let files: Vec<_> = files_in(&originals)?.iter().map(|file| originals.join(file)).collect();
            if !files.is_empty() {
                lock.change(&files, || Ok(fs::remove_dir_all(&originals)?))?;
            }
            self.memory.heads.clear();
        }
        self.memory.heads.extend(files.iter().map(|(path, _)| (path.git_quoted(""), head)));
        self.save(lock)?;
        let places: Vec<_> = files.iter().flat_map(|(path, _)| self.places(path)).collect();
        // The copy goes first: an original without one would read as a deletion.
        lock.change(&places, || {
            files.iter().try_for_each(|(path, (mode, bytes))| {
                let put =
                    |place: &PathBuf| writer::put_file(place, bytes, Some(*mode == FileMode::Executable));
                self.places(path).iter().try_for_each(put)
            })
        })
    }

    pub fn remember_draft(&mut self, lock: &Lock, entry: String) -> Result<()> {
        self.memory.draft = Some(entry);
        self.save(lock)
    }

    /// Takes out files whose edits a ready patch now holds.
    pub fn release(&mut self, lock: &Lock, paths: &[&RepoPath]) -> Result<()> {
        let places: Vec<_> = paths.iter().flat_map(|path| self.places(path).into_iter().rev()).collect();
        lock.change(&places, || {
            Ok(places.iter().filter(|place| place.is_file()).try_for_each(fs::remove_file)?)
        })?;
        for path in paths {
            self.memory.heads.remove(&path.git_quoted(""));
        }
        self.memory.draft = None;
        self.save(lock)
    }

    fn save(&self, lock: &Lock) -> Result<()> {
        lock.write(&self.memory_file(), serde_json::to_string_pretty(&self.memory)? + "\n")
    }
}
