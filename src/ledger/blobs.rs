//! Content by its git id: the base of each dirty file, and binary work. Git's own copy may be collected.

use anyhow::{Result, bail};

use super::{Damaged, Ledger};
use crate::model::{Entry, ObjectId};
use crate::weave::{Body, Content, FileWeave, Snapshot};

pub(super) const TABLES: &str = "CREATE TABLE blobs (id BLOB PRIMARY KEY, data BLOB NOT NULL);";

impl Ledger {
    pub fn has_blob(&self, id: ObjectId) -> Result<bool> {
        Ok(self.first("SELECT 1 FROM blobs WHERE id = ?", [id.as_bytes()], |_| Ok(()))?.is_some())
    }

    pub fn put_blob(&self, id: ObjectId, bytes: &[u8]) -> Result<()> {
        if self.has_blob(id)? {
            return Ok(());
        }
        let data = lz4_flex::block::compress_prepend_size(bytes);
        self.note_growth(data.len())?;
        self.run("INSERT INTO blobs VALUES (?, ?)", (id.as_bytes(), data))
    }

    pub fn blob(&self, id: ObjectId) -> Result<Option<Vec<u8>>> {
        self.first("SELECT data FROM blobs WHERE id = ?", [id.as_bytes()], |row| {
            lz4_flex::block::decompress_size_prepended(row.get_ref(0)?.as_bytes()?).map_err(super::unreadable)
        })
    }

    /// Stores the base of `file`. Returns the ids of the blobs that `file` needs: its base and its content.
    pub(super) fn keep_blobs(&self, file: &FileWeave) -> Result<[Option<Vec<u8>>; 2]> {
        let base = file.base().map(|entry| entry.id);
        if let Some(id) = base
            && !self.has_blob(id)?
            && let Some(Content { body: Body::Text(text), .. }) = file.base_content()
        {
            self.put_blob(id, &text)?;
        }
        Ok([base, file.opaque_id()].map(|id| id.map(|id| id.as_bytes().to_vec())))
    }

    /// `file` in a form that `unfold` can make whole until the next prune.
    pub fn fold(&self, file: &FileWeave) -> Result<Snapshot> {
        self.keep_blobs(file)?;
        Ok(file.snapshot())
    }

    /// Makes a stored file whole again.
    pub fn unfold(&self, snapshot: Snapshot) -> Result<FileWeave> {
        let content = |Entry { mode, id }| -> Result<Content> {
            let text = self.blob(id)?.filter(|bytes| Body::is_text(bytes));
            Ok(Content { mode, body: text.map_or(Body::Opaque(id), Body::Text) })
        };
        let path = snapshot.outline.path.clone();
        let base = snapshot.outline.base.map(content).transpose()?;
        match snapshot.on(base) {
            Some(file) => Ok(file),
            None => bail!(Damaged(format!("the record of '{path}' does not fit its base"))),
        }
    }
}
