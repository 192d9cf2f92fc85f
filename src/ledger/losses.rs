//! Earlier states of dirty files. One is kept whenever the next state lacks some of its changes, so
//! every uncommitted line that was ever observed is in the working tree, in a commit, or here.

use std::time::Duration;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::{Ledger, decoded, encode};
use crate::model::{Credit, ObjectId, RepoPath, Timestamp};
use crate::weave::{Fact, FileLoss, Snapshot};

pub(super) const TABLES: &str = "
    CREATE TABLE losses (id INTEGER PRIMARY KEY AUTOINCREMENT, path BLOB NOT NULL, at INTEGER NOT NULL,
                         draft INTEGER NOT NULL, base_blob BLOB, content_blob BLOB, data BLOB NOT NULL);
    CREATE INDEX losses_by_path ON losses (path, draft);";

pub const KEPT_FOR: Duration = Duration::from_secs(14 * 24 * 3600);
const MOST_BYTES: i64 = 256 << 20;
/// Pruning reads every row, so it waits until this much has been stored, or a day has passed.
const PRUNE_AFTER_BYTES: usize = 16 << 20;
const PRUNE_AFTER: Duration = Duration::from_secs(24 * 3600);

pub type LossId = i64;

#[derive(Clone, Debug)]
pub struct LossRecord {
    pub id: LossId,
    pub loss: FileLoss,
    /// Who was acting when it went, and when.
    pub by: Credit,
    /// The command after which it was gone, in a few words; empty if unknown.
    pub cause: String,
    /// Its own author or a formatter wrote over it, which is no accident.
    pub draft: bool,
    /// The calls that were still open, and may only have been half-way through writing the file.
    pub during: Vec<String>,
}

/// Where a loss happened, which is known without loading it.
pub struct LossPlace {
    pub id: LossId,
    pub path: RepoPath,
    /// The committed content that its file had.
    pub base: Option<ObjectId>,
}

#[derive(Serialize, Deserialize)]
struct Stored(Snapshot, Vec<usize>, Vec<Fact>, Credit, String, Vec<String>);

impl Ledger {
    /// Stores a record whose `id` is 0 under a new id, and returns that. An empty loss leaves the ledger.
    pub fn put_loss(&self, record: &LossRecord) -> Result<LossId> {
        let LossRecord { id, loss, by, cause, draft, during } = record.clone();
        if loss.is_empty() {
            self.forget_loss(id)?;
            return Ok(id);
        }
        let [base_blob, content_blob] = self.keep_blobs(&loss.earlier)?;
        let (path, at) = (loss.earlier.path().as_bytes(), by.at.0);
        let data = encode(&Stored(loss.earlier.snapshot(), loss.places, loss.facts, by, cause, during))?;
        let data = lz4_flex::block::compress_prepend_size(&data);
        self.note_growth(data.len())?;
        let row = ((id != 0).then_some(id), path, at, draft, base_blob, content_blob, data);
        self.run("REPLACE INTO losses VALUES (?, ?, ?, ?, ?, ?, ?)", row)?;
        Ok(self.db.last_insert_rowid())
    }

    /// Keeps it as a draft, which is neither listed nor comes back by itself.
    pub fn retire_loss(&self, id: LossId) -> Result<()> {
        self.run("UPDATE losses SET draft = 1 WHERE id = ?", [id])
    }

    pub fn forget_loss(&self, id: LossId) -> Result<()> {
        self.retract_notices(id)?;
        self.run("DELETE FROM losses WHERE id = ?", [id])
    }

    pub fn loss(&self, id: LossId) -> Result<Option<LossRecord>> {
        let read = |row: &rusqlite::Row| {
            let data = lz4_flex::block::decompress_size_prepended(row.get_ref(1)?.as_bytes()?)
                .map_err(super::unreadable)?;
            Ok((row.get(0)?, postcard::from_bytes(&data).map_err(super::unreadable)?))
        };
        let Some((draft, Stored(snapshot, places, facts, by, cause, during))) =
            self.first("SELECT draft, data FROM losses WHERE id = ?", [id], read)?
        else {
            return Ok(None);
        };
        let loss = FileLoss::new(self.unfold(snapshot)?, places, facts);
        Ok(loss.map(|loss| LossRecord { id, loss, by, cause, draft, during }))
    }

    /// The latest `most` at `path`, latest first.
    pub fn loss_ids_at(&self, path: &RepoPath, drafts: bool, most: u32) -> Result<Vec<LossId>> {
        let sql = "SELECT id FROM losses WHERE path = ? AND draft = ? ORDER BY id DESC LIMIT ?";
        self.all(sql, (path.as_bytes(), drafts, most), |row| row.get(0))
    }

    /// The last thousand, latest first, without drafts.
    pub fn latest_losses(&self) -> Result<Vec<LossPlace>> {
        let sql = "SELECT id, path, base_blob FROM (SELECT id, path, base_blob, draft FROM losses ORDER BY id DESC LIMIT 1000) WHERE NOT draft";
        self.all(sql, [], |row| {
            let base = row.get_ref(2)?.as_blob_or_null()?.and_then(ObjectId::from_bytes);
            Ok(LossPlace { id: row.get(0)?, path: RepoPath::new(row.get::<_, Vec<u8>>(1)?), base })
        })
    }

    /// Latest first.
    pub fn loss_ids(&self, with_drafts: bool) -> Result<Vec<LossId>> {
        self.all("SELECT id FROM losses WHERE draft <= ? ORDER BY id DESC", [with_drafts], |row| row.get(0))
    }

    pub(super) fn note_growth(&self, bytes: usize) -> Result<()> {
        let (grown, since) = self.growth()?;
        self.set("growth", &(grown + bytes, since))
    }

    fn growth(&self) -> Result<(usize, Timestamp)> {
        let stored =
            self.first("SELECT value FROM settings WHERE key = 'growth'", [], |row| decoded(row, 0))?;
        Ok(stored.unwrap_or_else(|| (0, Timestamp::now())))
    }

    pub fn prune_if_due(&self, now: Timestamp) -> Result<()> {
        let (grown, since) = self.growth()?;
        if grown < PRUNE_AFTER_BYTES && now.since(since) < PRUNE_AFTER { Ok(()) } else { self.prune(now) }
    }

    /// Drops what is too old or over the size cap, drafts first, and then the blobs that nothing needs.
    pub fn prune(&self, now: Timestamp) -> Result<()> {
        self.run(
            "DELETE FROM losses WHERE at < ? OR id IN (
                 SELECT id FROM (
                     SELECT losses.id, sum(length(losses.data) + coalesce(length(blobs.data), 0))
                                       OVER (ORDER BY draft, losses.id DESC) AS total
                     FROM losses LEFT JOIN blobs ON blobs.id = content_blob)
                 WHERE total > ?)",
            (now.minus(KEPT_FOR).0, MOST_BYTES),
        )?;
        self.prune_messages(now.minus(KEPT_FOR))?;
        self.prune_conversations(now.minus(2 * KEPT_FOR))?;
        self.batch(
            "DELETE FROM blobs WHERE id NOT IN (
                 SELECT id FROM (SELECT base_blob AS id FROM files UNION SELECT content_blob FROM files
                                 UNION SELECT base_blob FROM losses UNION SELECT content_blob FROM losses)
                 WHERE id IS NOT NULL)",
        )?;
        self.all("PRAGMA incremental_vacuum", [], |_| Ok(()))?;
        self.set("growth", &(0_usize, now))
    }
}
