//! The store: one SQLite file for each working tree, in `<git dir>/saiguard/`.
//!
//! An open `Ledger` holds an exclusive lock and a transaction, so keep it open briefly, and never while a
//! user's command or hook runs. What is not saved is rolled back.

mod agents;
mod blobs;
mod calls;
mod commits;
mod files;
mod history;
mod losses;
mod messages;
mod open;

pub use agents::{AgentRecord, AgentState, Conversation, Standing};
use anyhow::Result;
pub use calls::{Call, CallKind, PendingEdit};
pub use commits::{CommitRecord, StaleEntry};
pub use files::{FileRow, Seen};
pub use losses::{LossId, LossPlace, LossRecord};
pub use messages::Handover;
pub use open::{Damaged, FORMAT};
use rusqlite::{Connection, OptionalExtension, Params, Row};
use serde::Serialize;
use serde::de::DeserializeOwned;

pub struct Ledger {
    db: Connection,
    /// Holds a throw-away copy, when the git directory cannot be written.
    scratch: Option<tempfile::TempDir>,
    folder: std::path::PathBuf,
    // Declared last, so that it is released after the database has closed.
    _lock: Option<std::fs::File>,
}

const SETTINGS: &str = "CREATE TABLE settings (key TEXT PRIMARY KEY, value BLOB NOT NULL) WITHOUT ROWID;";

impl Ledger {
    /// A single value that some other module owns.
    pub fn get<T: DeserializeOwned>(&self, key: &str) -> Result<Option<T>> {
        self.first("SELECT value FROM settings WHERE key = ?", [key], |row| decoded(row, 0))
    }

    pub fn set(&self, key: &str, value: &impl Serialize) -> Result<()> {
        self.run("REPLACE INTO settings VALUES (?, ?)", (key, encode(value)?))
    }

    pub fn unset(&self, key: &str) -> Result<()> {
        self.run("DELETE FROM settings WHERE key = ?", [key])
    }

    fn run(&self, sql: &str, params: impl Params) -> Result<()> {
        self.db.prepare_cached(sql).and_then(|mut query| query.execute(params)).map_err(open::explain)?;
        Ok(())
    }

    fn first<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl FnOnce(&Row) -> rusqlite::Result<T>,
    ) -> Result<Option<T>> {
        self.db
            .prepare_cached(sql)
            .and_then(|mut query| query.query_row(params, read).optional())
            .map_err(open::explain)
    }

    fn all<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl FnMut(&Row) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>> {
        self.db
            .prepare_cached(sql)
            .and_then(|mut query| query.query_map(params, read)?.collect())
            .map_err(open::explain)
    }
}

/// Compact and positional: a change to a stored type is a change of format.
fn encode(value: &impl Serialize) -> Result<Vec<u8>> {
    Ok(postcard::to_stdvec(value)?)
}

fn decoded<T: DeserializeOwned>(row: &Row, column: usize) -> rusqlite::Result<T> {
    postcard::from_bytes(row.get_ref(column)?.as_bytes()?).map_err(unreadable)
}

/// For records whose fields come and go.
fn from_json<T: DeserializeOwned>(row: &Row, column: usize) -> rusqlite::Result<T> {
    serde_json::from_slice(row.get_ref(column)?.as_bytes()?).map_err(unreadable)
}

fn unreadable(error: impl std::error::Error + Send + Sync + 'static) -> rusqlite::Error {
    rusqlite::Error::FromSqlConversionFailure(0, rusqlite::types::Type::Blob, Box::new(error))
}
