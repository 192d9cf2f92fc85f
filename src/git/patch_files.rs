//! Trees, the working tree and the object store, as the `patch` module reads them.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::io::ErrorKind;

use anyhow::{Context, Result};
use bstr::{ByteSlice, ByteVec};

use super::command::records;
use super::{Filters, ObjectKind, Repo};
use crate::model::{Entry, FileMode, ObjectId, RepoPath};
use crate::patch::{Changes, File, Files, Objects};
use crate::platform;

pub struct TreeFiles<'r> {
    pub repo: &'r Repo,
    pub tree: ObjectId,
}

impl Files for TreeFiles<'_> {
    fn mode(&self, path: &RepoPath) -> Result<Option<FileMode>> {
        Ok(self.repo.entry(self.tree, path)?.map(|entry| entry.mode))
    }

    fn file(&self, path: &RepoPath) -> Result<Option<File>> {
        let read = |Entry { mode, id }| match mode {
            FileMode::Submodule => Ok(File::submodule(id)),
            _ => Ok(File { mode, content: self.repo.blob(id)? }),
        };
        self.repo.entry(self.tree, path)?.map(read).transpose()
    }

    fn below(&self, folder: &RepoPath) -> Result<Vec<RepoPath>> {
        self.repo.paths_below(self.tree, folder)
    }
}

/// The files on disk, as git would store them. Each is read once.
pub struct WorkingFiles<'r> {
    head: TreeFiles<'r>,
    filters: RefCell<Filters<'r>>,
    read: RefCell<HashMap<RepoPath, Option<File>>>,
}

impl<'r> WorkingFiles<'r> {
    pub fn new(repo: &'r Repo, head_tree: ObjectId) -> Self {
        Self {
            head: TreeFiles { repo, tree: head_tree },
            filters: Filters::new(repo).into(),
            read: RefCell::default(),
        }
    }

    fn load(&self, path: &RepoPath) -> Result<Option<File>> {
        let place = self.head.repo.absolute(path);
        let Some(mode) = self.mode(path)? else { return Ok(None) };
        let content = match mode {
            FileMode::Submodule => return self.head.file(path),
            FileMode::Symlink => Vec::from_path_lossy(&fs::read_link(&place)?).into_owned(),
            FileMode::Regular | FileMode::Executable => {
                let raw = fs::read(&place).with_context(|| format!("cannot read '{path}'"))?;
                let stored_with_crlf = raw.contains(&b'\r')
                    && self.head.file(path)?.is_some_and(|file| file.content.contains_str("\r\n"));
                self.filters.borrow_mut().clean(path, raw, stored_with_crlf)?
            }
        };
        Ok(Some(File { mode, content }))
    }
}

impl Files for WorkingFiles<'_> {
    fn mode(&self, path: &RepoPath) -> Result<Option<FileMode>> {
        let place = self.head.repo.absolute(path);
        if place
            .ancestors()
            .skip(1)
            .take_while(|folder| *folder != self.head.repo.root())
            .any(std::path::Path::is_symlink)
        {
            return Ok(None);
        }
        let metadata = match place.symlink_metadata() {
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
                return Ok(None);
            }
            metadata => metadata.with_context(|| format!("cannot read '{path}'"))?,
        };
        let in_head = self.head.mode(path)?;
        if metadata.is_dir() {
            let is_repository = in_head == Some(FileMode::Submodule)
                || place.join(".git").exists()
                || place == self.head.repo.common_dir();
            return Ok(is_repository.then_some(FileMode::Submodule));
        }
        let executable = platform::is_executable(&metadata)
            .filter(|_| !matches!(self.head.repo.flag("core.fileMode"), Ok(Some(false))));
        Ok(match executable {
            _ if metadata.is_symlink() => Some(FileMode::Symlink),
            _ if !metadata.is_file() => None,
            Some(true) => Some(FileMode::Executable),
            Some(false) => Some(FileMode::Regular),
            None => in_head.filter(|mode| mode.is_file()).or(Some(FileMode::Regular)),
        })
    }

    fn file(&self, path: &RepoPath) -> Result<Option<File>> {
        if let Some(file) = self.read.borrow().get(path) {
            return Ok(file.clone());
        }
        let file = self.load(path)?;
        self.read.borrow_mut().insert(path.clone(), file.clone());
        Ok(file)
    }

    fn below(&self, folder: &RepoPath) -> Result<Vec<RepoPath>> {
        let repo = self.head.repo;
        if !repo.absolute(folder).symlink_metadata().is_ok_and(|metadata| metadata.is_dir()) {
            return Ok(Vec::new());
        }
        let command = repo.git(["ls-files", "-z", "--cached", "--others"]);
        let listing =
            command.args(folder.is_root().then_some("--exclude-standard")).paths([folder]).output()?;
        Ok(records(&listing)
            .map(RepoPath::new)
            .filter(|path| repo.absolute(path).symlink_metadata().is_ok())
            .collect())
    }
}

impl Objects for Repo {
    fn blob_id(&self, content: &[u8]) -> Result<ObjectId> {
        self.hash_object(ObjectKind::Blob, content)
    }

    fn find_blob(&self, abbreviated_id: &str) -> Result<Option<Vec<u8>>> {
        self.find_object(ObjectKind::Blob, abbreviated_id)?.map(|id| self.blob(id)).transpose()
    }

    fn decode_binary(&self, old: &[u8], encoded: &[u8], new_id: &str) -> Result<Option<Vec<u8>>> {
        let scratch = tempfile::tempdir()?;
        let index = scratch.path().join("index");
        let old_id = self.write_object(ObjectKind::Blob, old)?;
        self.git(["update-index", "--add", "--cacheinfo", &format!("100644,{old_id},file")])
            .index(&index)
            .output()?;
        let header = format!("diff --git a/file b/file\nindex {old_id}..{new_id} 100644\nGIT binary patch\n");
        let applied = self
            .git(["apply", "--cached"])
            .index(&index)
            .input([header.as_bytes(), encoded].concat())
            .answer()?;
        applied.and(ObjectId::from_hex(new_id)).map(|id| self.blob(id)).transpose()
    }
}

impl Repo {
    /// The object whose id starts with `hex`, if there is just one and it is of this kind.
    pub fn find_object(&self, kind: ObjectKind, hex: &str) -> Result<Option<ObjectId>> {
        if hex.len() < 4 || !hex.bytes().all(|digit| digit.is_ascii_hexdigit()) {
            return Ok(None);
        }
        let (wanted, name) = match kind {
            ObjectKind::Blob => (git2::ObjectType::Blob, "blob"),
            ObjectKind::Tree => (git2::ObjectType::Tree, "tree"),
            ObjectKind::Commit => (git2::ObjectType::Commit, "commit"),
        };
        match self.library.as_ref().map(|library| library.find_object_by_prefix(hex, Some(wanted))) {
            Some(Ok(object)) => Ok(ObjectId::from_bytes(object.id().as_bytes())),
            _ => self.resolve(&format!("{hex}^{{{name}}}")),
        }
    }

    /// Every file of `tree` under `folder`.
    pub fn paths_below(&self, tree: ObjectId, folder: &RepoPath) -> Result<Vec<RepoPath>> {
        let lacks_it = |library: &git2::Repository| {
            let tree = library.find_tree(git2::Oid::from_bytes(tree.as_bytes()).ok()?).ok()?;
            Some(
                tree.get_path(&folder.to_path_buf())
                    .is_err_and(|error| error.code() == git2::ErrorCode::NotFound),
            )
        };
        if !folder.is_root() && self.library.as_ref().and_then(lacks_it) == Some(true) {
            return Ok(Vec::new());
        }
        Ok(self
            .files_below(tree, folder)?
            .into_iter()
            .map(|(path, _)| path)
            .filter(|path| path != folder)
            .collect())
    }

    fn store_file(&self, file: &File) -> Result<Entry> {
        let id = match file.mode {
            FileMode::Submodule => file.submodule_commit().context("a submodule names no commit")?,
            _ => self.write_object(ObjectKind::Blob, &file.content)?,
        };
        Ok(Entry { mode: file.mode, id })
    }

    pub fn tree_with_changes(&self, base: ObjectId, changes: &Changes) -> Result<ObjectId> {
        let mut edits = BTreeMap::new();
        for (path, change) in changes {
            edits.insert(path.clone(), change.after.as_ref().map(|file| self.store_file(file)).transpose()?);
        }
        self.tree_with(base, &edits)
    }
}
