//! Turns working files and git's blobs into the weave's content, and back.

use std::fs::{self, Metadata};
use std::io::ErrorKind;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use bstr::{ByteSlice, ByteVec};

use super::Tracker;
use crate::git::{ObjectKind, Repo};
use crate::model::{Entry, Failure, FileMode, ObjectId, RepoPath, Timestamp};
use crate::platform::{self, FileStamp};
use crate::weave::{Body, Content, FileWeave};

/// A file can change again within one tick of a coarse clock and keep its stamp.
const RACY: Duration = Duration::from_secs(2);

impl Tracker<'_> {
    /// `None` if git would see no file: also behind a link to a folder.
    pub(super) fn stat(&self, path: &RepoPath) -> Result<Option<Metadata>> {
        let metadata = match self.repo.absolute(path).symlink_metadata() {
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
                return Ok(None);
            }
            found => found.with_context(|| format!("cannot look at '{path}'"))?,
        };
        let mut folders =
            std::iter::successors(path.parent(), RepoPath::parent).filter(|folder| !folder.is_root());
        Ok(Some(metadata).filter(|_| !folders.any(|folder| self.repo.absolute(&folder).is_symlink())))
    }

    pub(super) fn trusted_stamp(&self, metadata: Option<&Metadata>) -> Option<FileStamp> {
        let settled = |metadata: &&Metadata| {
            metadata.modified().is_ok_and(|at| self.now.since(Timestamp::from(at)) > RACY)
        };
        metadata.filter(settled).map(FileStamp::of)
    }

    /// What git would store for `path`. `known` is the file as last seen, and `listed` the mode that
    /// `git status` gave, for where the file system's own modes mean nothing.
    pub(super) fn read_working(
        &mut self,
        path: &RepoPath,
        known: &FileWeave,
        listed: Option<FileMode>,
    ) -> Result<Option<Content>> {
        let Some(metadata) = self.stat(path)? else { return Ok(None) };
        let absolute = self.repo.absolute(path);
        let usual = listed.or(known.mode()).or(known.base().map(|entry| entry.mode));
        if metadata.is_dir() {
            return self.read_submodule(path, known, usual);
        }
        let cannot_read = || format!("cannot read '{path}'");
        if metadata.is_symlink() {
            let target =
                Vec::from_path_lossy(&fs::read_link(&absolute).with_context(cannot_read)?).into_owned();
            return Ok(Some(Content { mode: FileMode::Symlink, body: Body::Text(target) }));
        }
        if !metadata.is_file() {
            return Ok(None);
        }
        let mode = self.mode_of(&metadata, usual)?;
        let bytes = if metadata.len() > Body::MOST_BYTES {
            match self.filters.clean_large(path, Body::MOST_BYTES)? {
                (_, Some(small)) => small,
                (id, None) => return Ok(Some(Content { mode, body: Body::Opaque(id) })),
            }
        } else {
            let raw = match fs::read(&absolute) {
                Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
                read => read.with_context(cannot_read)?,
            };
            let lines = known.weave().lines();
            let stored_with_crlf = lines.iter().any(|line| line.in_base() && line.text.ends_with_str("\r\n"));
            self.filters.clean(path, raw, stored_with_crlf)?
        };
        let content = self.content_of(mode, bytes, known.base().map(|entry| entry.id))?;
        Ok(Some(content))
    }

    fn read_submodule(
        &self,
        path: &RepoPath,
        known: &FileWeave,
        usual: Option<FileMode>,
    ) -> Result<Option<Content>> {
        if usual != Some(FileMode::Submodule) {
            return Ok(None);
        }
        let folder = self.repo.absolute(path);
        let head = if folder.join(".git").exists() { Repo::holding(&folder)?.head()? } else { None };
        // One that is not checked out has not changed.
        Ok(head
            .map(|id| Content { mode: FileMode::Submodule, body: Body::Opaque(id) })
            .or_else(|| known.base_content()))
    }

    fn mode_of(&self, metadata: &Metadata, usual: Option<FileMode>) -> Result<FileMode> {
        let on_disk = platform::is_executable(metadata)
            .map(|yes| if yes { FileMode::Executable } else { FileMode::Regular });
        let expected = usual.filter(|mode| mode.is_file()).unwrap_or(FileMode::Regular);
        Ok(match on_disk {
            _ if usual == Some(FileMode::Symlink) && self.repo.flag("core.symlinks")? == Some(false) => {
                FileMode::Symlink
            }
            Some(mode) if mode == expected || self.repo.flag("core.fileMode")? != Some(false) => mode,
            _ => expected,
        })
    }

    /// Keeps a copy of binary `bytes`, unless git has them as `committed`.
    pub(super) fn content_of(
        &self,
        mode: FileMode,
        bytes: Vec<u8>,
        committed: Option<ObjectId>,
    ) -> Result<Content> {
        if Body::is_text(&bytes) {
            return Ok(Content { mode, body: Body::Text(bytes) });
        }
        let id = self.repo.hash_object(ObjectKind::Blob, &bytes)?;
        if committed != Some(id) {
            self.ledger.put_blob(id, &bytes)?;
        }
        Ok(Content { mode, body: Body::Opaque(id) })
    }

    /// The content of an entry in a tree or an index.
    pub fn stored(&self, entry: Option<Entry>) -> Result<Option<(Entry, Content)>> {
        let Some(entry @ Entry { mode, id }) = entry else { return Ok(None) };
        let readable = mode != FileMode::Submodule && self.repo.object_size(id)? <= Body::MOST_BYTES;
        let text = readable.then(|| self.repo.blob(id)).transpose()?.filter(|bytes| Body::is_text(bytes));
        Ok(Some((entry, Content { mode, body: text.map_or(Body::Opaque(id), Body::Text) })))
    }

    /// `None` for binary content that was too large to keep.
    pub fn bytes_of(&self, body: &Body) -> Result<Option<Vec<u8>>> {
        match body {
            Body::Text(text) => Ok(Some(text.clone())),
            Body::Opaque(id) => Ok(self.ledger.blob(*id)?.or_else(|| self.repo.blob(*id).ok())),
        }
    }

    /// Puts `content` into git's object store. If no copy was kept, it is read from the working file at `path`.
    pub fn store(&self, path: &RepoPath, content: &Content) -> Result<Entry> {
        let id = match &content.body {
            Body::Text(text) => self.repo.write_object(ObjectKind::Blob, text)?,
            Body::Opaque(id) if content.mode == FileMode::Submodule || self.repo.object_size(*id).is_ok() => {
                *id
            }
            Body::Opaque(id) => {
                let written = match self.ledger.blob(*id)? {
                    Some(bytes) => self.repo.write_object(ObjectKind::Blob, &bytes)?,
                    None => self.repo.store_working_file(path)?,
                };
                if written != *id {
                    bail!(
                        Failure::refused(format!("'{path}' changed while it was being read"))
                            .hint("try again")
                    );
                }
                written
            }
        };
        Ok(Entry { mode: content.mode, id })
    }
}
