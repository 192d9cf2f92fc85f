//! Opens, locks, creates and saves the ledger.

use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use rusqlite::config::DbConfig;
use rusqlite::{Connection, ErrorCode};

use super::{Ledger, SETTINGS, agents, blobs, calls, commits, files, losses, messages};
use crate::model::{Failure, Timestamp};
use crate::platform;

/// Goes up with every change to a table or a stored type, along with a migration in `prepare`.
pub const FORMAT: u32 = 1;

const DATABASE: &str = "ledger.db";
const LOG: &str = "ledger.db-wal";
const PATIENCE: Duration = Duration::from_secs(60);
/// Every open reads the whole write-ahead log, and emptying it costs two syncs.
const LONGEST_LOG: u64 = 256 << 10;

/// The ledger cannot be read. Nothing else depends on it, so it can be set aside.
#[derive(Debug, thiserror::Error)]
#[error("the ledger is damaged: {0}")]
pub struct Damaged(pub String);

pub(super) fn explain(error: rusqlite::Error) -> anyhow::Error {
    let damaged =
        matches!(error.sqlite_error_code(), Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase))
            || matches!(
                error,
                rusqlite::Error::FromSqlConversionFailure(..) | rusqlite::Error::InvalidColumnType(..)
            )
            || error.to_string().starts_with("no such ");
    if damaged {
        Damaged(error.to_string()).into()
    } else {
        anyhow::Error::new(error).context("cannot use the ledger")
    }
}

fn lock(folder: &Path, file: File) -> Result<File> {
    platform::lock_within(file, PATIENCE)?.ok_or_else(|| {
        let message =
            format!("another saiguard has held '{}' for {} s", folder.display(), PATIENCE.as_secs());
        Failure::cannot_run(message).hint("try again when it has finished").into()
    })
}

fn open_lock_file(folder: &Path) -> std::io::Result<File> {
    let open = || File::options().write(true).create(true).truncate(false).open(folder.join("ledger.lock"));
    open().or_else(|_| fs::create_dir_all(folder).and_then(|()| open()))
}

/// The ledger gets its name only once it is whole, so any that lacks its tables has been damaged.
fn create(folder: &Path) -> Result<()> {
    let tables = [
        SETTINGS,
        agents::TABLES,
        blobs::TABLES,
        calls::TABLES,
        commits::TABLES,
        files::TABLES,
        losses::TABLES,
        messages::TABLES,
    ];
    let draft = folder.join("ledger.new");
    // What an earlier ledger, or a start that was cut short, left behind.
    for name in [LOG, "ledger.new", "ledger.new-wal"].into_iter().filter(|name| folder.join(name).exists()) {
        fs::remove_file(folder.join(name))?;
    }
    let db = Connection::open(&draft).map_err(explain)?;
    db.execute_batch(&format!(
        "PRAGMA locking_mode = EXCLUSIVE; PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = MEMORY;
         BEGIN; {} PRAGMA user_version = {FORMAT}; COMMIT; PRAGMA journal_mode = WAL",
        tables.concat()
    ))
    .map_err(explain)?;
    db.close().map_err(|(_, error)| explain(error))?;
    Ok(fs::rename(draft, folder.join(DATABASE))?)
}

impl Ledger {
    /// Where `folder` cannot be written, this works on a copy, so that reports are still right.
    pub fn open(folder: &Path) -> Result<Self> {
        let (lock, scratch) = match open_lock_file(folder) {
            Ok(file) => (Some(lock(folder, file)?), None),
            Err(error)
                if matches!(error.kind(), ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem) =>
            {
                let _held =
                    File::open(folder.join("ledger.lock")).ok().map(|file| lock(folder, file)).transpose()?;
                let scratch = tempfile::tempdir().context("cannot create a temporary folder")?;
                for name in [DATABASE, LOG].into_iter().filter(|name| folder.join(name).exists()) {
                    // Not `fs::copy`, which would copy a lack of write permission too.
                    std::io::copy(
                        &mut File::open(folder.join(name))?,
                        &mut File::create(scratch.path().join(name))?,
                    )?;
                }
                (None, Some(scratch))
            }
            Err(error) => return Err(error).with_context(|| format!("cannot open '{}'", folder.display())),
        };
        let home = scratch.as_ref().map_or(folder, tempfile::TempDir::path);
        let file = home.join(DATABASE);
        match file.metadata() {
            // SQLite would take it for a new one, and delete its log.
            Ok(found) if found.len() == 0 => bail!(Damaged("its file is empty".into())),
            Err(error) if error.kind() == ErrorKind::NotFound => create(home)?,
            _ => {}
        }
        let ledger = Self {
            db: Connection::open(file).map_err(explain)?,
            scratch,
            folder: folder.into(),
            _lock: lock,
        };
        ledger.prepare()?;
        Ok(ledger)
    }

    pub fn exists(folder: &Path) -> bool {
        folder.join(DATABASE).exists()
    }

    fn prepare(&self) -> Result<()> {
        // Our own lock admits one process, so SQLite needs no shared memory. It also need not fold the
        // log back at every close, which would cost each hook two syncs.
        self.db.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true).map_err(explain)?;
        self.batch("PRAGMA locking_mode = EXCLUSIVE; PRAGMA synchronous = NORMAL")?;
        match self.first("PRAGMA user_version", [], |row| row.get::<_, u32>(0))? {
            Some(FORMAT) => self.batch("BEGIN"),
            Some(newer) if newer > FORMAT => bail!(
                Failure::cannot_run(format!(
                    "the ledger has format {newer}, from a newer saiguard; saiguard {} reads format {FORMAT}",
                    env!("CARGO_PKG_VERSION")
                ))
                .hint("upgrade saiguard")
            ),
            _ => bail!(Damaged("it names no format".into())),
        }
    }

    pub(super) fn batch(&self, sql: &str) -> Result<()> {
        self.db.execute_batch(sql).map_err(explain)
    }

    /// Makes all changes so far permanent.
    pub fn save(&self) -> Result<()> {
        self.batch("COMMIT")?;
        if self.folder.join(LOG).metadata().is_ok_and(|log| log.len() > LONGEST_LOG) {
            self.batch("PRAGMA wal_checkpoint(TRUNCATE)")?;
        }
        self.batch("BEGIN")
    }

    /// Like `save`, and safe from a power cut too: for what must be on disk before working files change.
    pub fn save_durably(&self) -> Result<()> {
        self.save()?;
        let log = File::options().write(true).open(self.folder.join(LOG));
        log.and_then(|log| log.sync_data()).context("cannot sync the ledger")
    }

    pub fn is_writable(&self) -> bool {
        self.scratch.is_none()
    }

    /// For commands that are pointless unless what they record is kept.
    pub fn require_writable(&self) -> Result<()> {
        if !self.is_writable() {
            let git_dir = self.folder.parent().unwrap_or(&self.folder);
            bail!(
                Failure::cannot_run(format!(
                    "this command needs permission to write to '{}'",
                    git_dir.display()
                ))
                .hint("run it outside the sandbox, or ask the user to approve it")
            );
        }
        Ok(())
    }

    /// Reads every page, and fails with `Damaged` if one is wrong.
    pub fn check_integrity(&self) -> Result<()> {
        match self.first("PRAGMA quick_check(1)", [], |row| row.get::<_, String>(0))? {
            Some(fault) if fault != "ok" => bail!(Damaged(fault)),
            _ => Ok(()),
        }
    }

    /// Moves the ledger into a folder of its own, so that the next use starts afresh. Returns that folder.
    pub fn set_aside(folder: &Path) -> Result<PathBuf> {
        let _held = lock(folder, open_lock_file(folder)?)?;
        let aside = folder.join(format!("damaged-{}", Timestamp::now().0));
        fs::create_dir(&aside)?;
        for name in [LOG, DATABASE].into_iter().filter(|name| folder.join(name).exists()) {
            fs::rename(folder.join(name), aside.join(name))?;
        }
        Ok(aside)
    }
}
