//! What applying a patch reads, and what it gives.

use std::collections::BTreeMap;

use anyhow::Result;

use crate::model::{FileMode, ObjectId, RepoPath};

/// Content as git would store it. A submodule's is `Subproject commit <id>\n`, as in a diff.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct File {
    pub mode: FileMode,
    pub content: Vec<u8>,
}

impl File {
    const SUBMODULE: &str = "Subproject commit ";

    pub fn submodule(commit: ObjectId) -> Self {
        Self { mode: FileMode::Submodule, content: format!("{}{commit}\n", Self::SUBMODULE).into_bytes() }
    }

    /// Each with its ending.
    pub fn lines(&self) -> Vec<&[u8]> {
        self.content.split_inclusive(|byte| *byte == b'\n').collect()
    }

    pub fn submodule_commit(&self) -> Option<ObjectId> {
        ObjectId::from_hex(self.content.strip_prefix(Self::SUBMODULE.as_bytes())?.trim_ascii())
    }
}

/// A tree of files: a commit's, or the working tree.
pub trait Files {
    /// `None` for nothing, and for a folder.
    fn mode(&self, path: &RepoPath) -> Result<Option<FileMode>>;
    fn file(&self, path: &RepoPath) -> Result<Option<File>>;
    /// Every file under `folder`, at any depth.
    fn below(&self, folder: &RepoPath) -> Result<Vec<RepoPath>>;
}

/// The repository's object store.
pub trait Objects {
    fn blob_id(&self, content: &[u8]) -> Result<ObjectId>;
    fn find_blob(&self, abbreviated_id: &str) -> Result<Option<Vec<u8>>>;
    /// Decodes a `GIT binary patch` over `old`. `None` if it is damaged or does not give `new_id`.
    fn decode_binary(&self, old: &[u8], encoded: &[u8], new_id: &str) -> Result<Option<Vec<u8>>>;
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Change {
    pub before: Option<File>,
    pub after: Option<File>,
    /// The path that this file was renamed from, which has a change of its own.
    pub moved_from: Option<RepoPath>,
}

pub type Changes = BTreeMap<RepoPath, Change>;
