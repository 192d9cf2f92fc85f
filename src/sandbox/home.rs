//! The cache folder that holds one working tree's sandboxes, logs and remembered passes.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use bstr::ByteSlice;

use super::sha256_hex;
use crate::git::Repo;
use crate::model::Failure;
use crate::platform;

pub struct Home {
    folder: PathBuf,
    git_dir: PathBuf,
}

/// Removes this working tree's sandboxes, and those of repositories that are gone. Gives the folder if it existed.
pub fn remove(repo: &Repo) -> Result<Option<PathBuf>> {
    if platform::cache_dir().is_none() {
        return Ok(None);
    }
    let home = Home::of(repo)?;
    home.prune_others();
    if !home.folder.exists() {
        return Ok(None);
    }
    if !remove_if_idle(&home.folder).with_context(|| format!("cannot remove '{}'", home.folder.display()))? {
        bail!(Failure::refused("checks are running in the sandbox").hint("try again when they have ended"));
    }
    Ok(Some(home.folder))
}

fn remove_if_idle(folder: &Path) -> Result<bool> {
    let mut held = Vec::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.extension().is_some_and(|extension| extension == "lock") {
            let Some(lock) = try_lock(&path)? else { return Ok(false) };
            held.push(lock);
        }
    }
    platform::remove_all(folder)?;
    Ok(true)
}

fn try_lock(path: &Path) -> Result<Option<File>> {
    let file = platform::open_lock_file(path)?;
    match file.try_lock() {
        Ok(()) => Ok(Some(file)),
        Err(TryLockError::WouldBlock) => Ok(None),
        Err(TryLockError::Error(error)) => Err(error.into()),
    }
}

/// Once a folder holds twice `kept` files, removes all but the newest `kept`.
fn keep_newest(folder: &Path, kept: usize) {
    let mut files: Vec<_> = fs::read_dir(folder).into_iter().flatten().flatten().collect();
    if files.len() >= 2 * kept {
        files.sort_by_cached_key(|file| file.metadata().and_then(|metadata| metadata.modified()).ok());
        for file in &files[..files.len() - kept] {
            let _ = fs::remove_file(file.path());
        }
    }
}

impl Home {
    pub fn of(repo: &Repo) -> Result<Self> {
        let cache = platform::cache_dir().ok_or_else(|| {
            Failure::cannot_run("there is no cache directory for the sandbox")
                .hint("set XDG_CACHE_HOME to an absolute path")
        })?;
        let git_dir = dunce::canonicalize(repo.git_dir())?;
        let name = repo.root().file_name().unwrap_or_default().to_string_lossy();
        let name: String =
            name.chars().filter(|c| c.is_ascii_alphanumeric() || matches!(c, '-' | '_')).take(20).collect();
        let hash = sha256_hex(git_dir.as_os_str().as_encoded_bytes());
        Ok(Self {
            folder: cache.join("saiguard").join("sandboxes").join(format!("{name}-{}", &hash[..10])),
            git_dir,
        })
    }

    pub(super) fn create(&self) -> Result<()> {
        let create = || {
            // The sandbox holds copies of private code, and perhaps of an `.env`.
            platform::create_private_folder(&self.logs())?;
            platform::create_private_folder(&self.passes())?;
            let origin = self.folder.join("origin");
            if origin.exists() {
                Ok(())
            } else {
                fs::write(origin, self.git_dir.as_os_str().as_encoded_bytes())
            }
        };
        create().map_err(|error| {
            Failure::cannot_run(format!("cannot create the sandbox in '{}': {error}", self.folder.display()))
                .hint("allow writing there, or set XDG_CACHE_HOME to a folder outside the repository")
        })?;
        self.prune_others();
        Ok(())
    }

    pub fn logs(&self) -> PathBuf {
        self.folder.join("logs")
    }

    pub fn passes(&self) -> PathBuf {
        self.folder.join("passes")
    }

    /// Removes old logs, and forgets old passes.
    pub fn trim(&self) {
        keep_newest(&self.logs(), 100);
        keep_newest(&self.passes(), 500);
    }

    pub(super) fn free_slot(&self) -> Result<(PathBuf, File)> {
        let mut number = 0;
        loop {
            if let Some(lock) = try_lock(&self.folder.join(format!("{number}.lock")))? {
                let folder = self.folder.join(number.to_string());
                fs::create_dir_all(&folder)?;
                return Ok((dunce::canonicalize(folder)?, lock));
            }
            number += 1;
        }
    }

    /// Failing to tidy up after another repository is no reason to stop.
    fn prune_others(&self) {
        for other in self.folder.parent().into_iter().flat_map(fs::read_dir).flatten().flatten() {
            let origin = fs::read(other.path().join("origin")).unwrap_or_default();
            if !origin.is_empty() && matches!(origin.to_path_lossy().try_exists(), Ok(false)) {
                let _ = remove_if_idle(&other.path());
            }
        }
    }
}
