//! Reads and writes git objects.

use anyhow::{Context, Result};
use bstr::ByteSlice;

use super::Repo;
use crate::model::{ObjectId, RepoPath};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ObjectKind {
    Blob,
    Tree,
    Commit,
}

impl ObjectKind {
    fn in_library(self) -> git2::ObjectType {
        match self {
            Self::Blob => git2::ObjectType::Blob,
            Self::Tree => git2::ObjectType::Tree,
            Self::Commit => git2::ObjectType::Commit,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Commit {
    pub tree: ObjectId,
    pub parents: Vec<ObjectId>,
    /// `Name <email> seconds zone`, as stored.
    pub author: Vec<u8>,
    pub message: Vec<u8>,
}

fn library_id(id: ObjectId) -> Result<git2::Oid, git2::Error> {
    git2::Oid::from_bytes(id.as_bytes())
}

fn our_id(id: git2::Oid) -> Option<ObjectId> {
    ObjectId::from_bytes(id.as_bytes())
}

impl Repo {
    /// Asks git when libgit2 finds nothing: in a partial clone, only git fetches a missing object.
    pub fn read_object(&self, kind: ObjectKind, id: ObjectId) -> Result<Vec<u8>> {
        let in_process = self.library.as_ref().and_then(|library| {
            let store = library.odb().ok()?;
            let object = store.read(library_id(id).ok()?).ok()?;
            (object.kind() == kind.in_library()).then(|| object.data().to_vec())
        });
        in_process
            .map_or_else(|| self.git(["cat-file", kind.in_library().str(), &id.to_string()]).output(), Ok)
    }

    pub fn blob(&self, id: ObjectId) -> Result<Vec<u8>> {
        self.read_object(ObjectKind::Blob, id)
    }

    /// The size in bytes, without reading the object.
    pub fn object_size(&self, id: ObjectId) -> Result<u64> {
        let header = |library: &git2::Repository| library.odb()?.read_header(library_id(id)?);
        match self.library.as_ref().map(header) {
            Some(Ok((size, _))) => Ok(size as u64),
            _ => {
                Ok(self.git(["cat-file", "-s", &id.to_string()]).output()?.trim_ascii().to_str()?.parse()?)
            }
        }
    }

    /// Stores `bytes` as they are, with no filter.
    pub fn write_object(&self, kind: ObjectKind, bytes: &[u8]) -> Result<ObjectId> {
        // libgit2 would not give a shared repository's objects their group permissions.
        let library =
            self.library.as_ref().filter(|_| matches!(self.setting("core.sharedRepository"), Ok(None)));
        match library.and_then(|library| our_id(library.odb().ok()?.write(kind.in_library(), bytes).ok()?)) {
            Some(id) => Ok(id),
            None => self.hash_with_git(kind, bytes).arg("-w").object_id(),
        }
    }

    /// Stores a working file as `git add` would, without holding it in memory.
    pub fn store_working_file(&self, path: &RepoPath) -> Result<ObjectId> {
        self.git(["-c", "core.bigFileThreshold=16m", "hash-object", "-w"]).paths([path]).object_id()
    }

    /// The id that `bytes` would have, without storing them.
    pub fn hash_object(&self, kind: ObjectKind, bytes: &[u8]) -> Result<ObjectId> {
        let hash = |library: &git2::Repository| {
            our_id(git2::Oid::hash_object_ext(kind.in_library(), bytes, library.object_format()).ok()?)
        };
        self.library.as_ref().and_then(hash).map_or_else(|| self.hash_with_git(kind, bytes).object_id(), Ok)
    }

    fn hash_with_git(&self, kind: ObjectKind, bytes: &[u8]) -> super::GitCommand {
        self.git(["hash-object", "--stdin", "-t", kind.in_library().str()]).input(bytes)
    }

    pub fn commit(&self, id: ObjectId) -> Result<Commit> {
        let bytes = self.read_object(ObjectKind::Commit, id)?;
        let (headers, message) = bytes.split_once_str("\n\n").unwrap_or((&bytes, b""));
        let values = |key: &'static [u8]| headers.lines().filter_map(move |line| line.strip_prefix(key));
        Ok(Commit {
            tree: values(b"tree ")
                .find_map(ObjectId::from_hex)
                .with_context(|| format!("{id} has no tree"))?,
            parents: values(b"parent ").filter_map(ObjectId::from_hex).collect(),
            author: values(b"author ").next().unwrap_or_default().to_vec(),
            message: message.to_vec(),
        })
    }

    /// The tree of `commit`; for `None`, the empty tree, which every repository knows.
    pub fn tree_of(&self, commit: Option<ObjectId>) -> Result<ObjectId> {
        match commit {
            Some(id) => Ok(self.commit(id)?.tree),
            None => self.hash_object(ObjectKind::Tree, b""),
        }
    }

    pub fn is_ancestor(&self, ancestor: ObjectId, of: ObjectId) -> Result<bool> {
        Ok(self
            .git(["merge-base", "--is-ancestor", &ancestor.to_string(), &of.to_string()])
            .answer()?
            .is_some())
    }
}
