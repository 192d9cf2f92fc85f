//! The one crash-safe way to change a file: write beside it, sync, and rename over it.

use std::fs;
use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result};

use crate::platform;

/// Temporary files start with this, so that one left by a kill is never taken for someone's work.
pub const TEMPORARY_PREFIX: &str = ".saiguard-tmp-";

/// Replaces or creates a file whole, keeping its permissions. A symlink stays, and its target is written.
pub fn replace(path: &Path, bytes: &[u8]) -> Result<()> {
    let target = dunce::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    put_file(&target, bytes, None)
}

/// Puts a regular file at exactly `path`, in place of any file or link, creating its folders.
/// `executable` sets or clears that bit; `None` keeps it.
pub fn put_file(path: &Path, bytes: &[u8], executable: Option<bool>) -> Result<()> {
    put(path, |temporary| {
        let mut file = fs::File::create_new(temporary)?;
        if let Some(old) = path.symlink_metadata().ok().filter(fs::Metadata::is_file) {
            file.set_permissions(old.permissions())?;
        }
        if let Some(executable) = executable {
            platform::set_executable(&file, executable)?;
        }
        file.write_all(bytes)?;
        file.sync_data()
    })
}

pub fn put_symlink(path: &Path, target: &Path) -> Result<()> {
    put(path, |temporary| platform::symlink(target, temporary))
}

fn put(path: &Path, create: impl Fn(&Path) -> std::io::Result<()>) -> Result<()> {
    let write = || -> std::io::Result<()> {
        let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        fs::create_dir_all(folder)?;
        let create_or_clean = |temporary: &Path| {
            create(temporary).inspect_err(|error| {
                if error.kind() != std::io::ErrorKind::AlreadyExists {
                    let _ = fs::remove_file(temporary);
                }
            })
        };
        tempfile::Builder::new().prefix(TEMPORARY_PREFIX).make_in(folder, create_or_clean)?.persist(path)?;
        platform::sync_folder(folder)
    };
    write().with_context(|| format!("cannot write '{}'", path.display()))
}

/// Removes a file, and the folders below `root` that this leaves empty, as git does.
pub fn remove(path: &Path, root: &Path) -> Result<()> {
    fs::remove_file(path).with_context(|| format!("cannot remove '{}'", path.display()))?;
    let here = std::env::current_dir().unwrap_or_default();
    let mut folders = path.ancestors().skip(1).take_while(|folder| *folder != root && *folder != here);
    folders.all(|folder| fs::remove_dir(folder).is_ok());
    Ok(())
}

/// Removes the temporary files that a killed write of `path` left beside it.
pub fn remove_leftovers(path: &Path) {
    for entry in path.parent().and_then(|folder| fs::read_dir(folder).ok()).into_iter().flatten().flatten() {
        if entry.file_name().as_encoded_bytes().starts_with(TEMPORARY_PREFIX.as_bytes()) {
            let _ = fs::remove_file(entry.path());
        }
    }
}
