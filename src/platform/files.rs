//! Permissions, links and file identity.

use std::fs::{File, Metadata};
use std::io;
#[cfg(unix)]
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::Path;

use serde::{Deserialize, Serialize};

/// Changes whenever the file does, so an equal stamp saves reading it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FileStamp([u64; 4]);

impl FileStamp {
    pub fn of(metadata: &Metadata) -> Self {
        let since_epoch =
            metadata.modified().ok().and_then(|at| at.duration_since(std::time::UNIX_EPOCH).ok());
        let modified = since_epoch.map_or(0, |span| u64::try_from(span.as_nanos()).unwrap_or(0));
        #[cfg(unix)]
        let (changed, inode) = (
            metadata.ctime().wrapping_mul(1_000_000_000).wrapping_add(metadata.ctime_nsec()).cast_unsigned(),
            metadata.ino(),
        );
        #[cfg(not(unix))]
        let (changed, inode) = (0, 0);
        Self([metadata.len(), modified, changed, inode])
    }
}

/// `None` where the system has no such bit.
pub fn is_executable(metadata: &Metadata) -> Option<bool> {
    #[cfg(unix)]
    return Some(metadata.mode() & 0o100 != 0);
    #[cfg(not(unix))]
    return metadata.is_dir().then_some(false);
}

/// Whoever may read the file may then run it.
#[cfg(unix)]
pub fn set_executable(file: &File, executable: bool) -> io::Result<()> {
    let mode = file.metadata()?.mode();
    let wanted = if executable { mode | (mode & 0o444) >> 2 } else { mode & !0o111 };
    file.set_permissions(std::fs::Permissions::from_mode(wanted))
}

#[cfg(not(unix))]
pub fn set_executable(_file: &File, _executable: bool) -> io::Result<()> {
    Ok(())
}

pub fn symlink(target: &Path, link: &Path) -> io::Result<()> {
    #[cfg(unix)]
    return std::os::unix::fs::symlink(target, link);
    #[cfg(windows)]
    return std::os::windows::fs::symlink_file(target, link);
}

/// Makes a rename in `folder` survive a power cut. Windows cannot open a folder for this.
pub fn sync_folder(folder: &Path) -> io::Result<()> {
    if cfg!(unix) { File::open(folder)?.sync_all() } else { Ok(()) }
}
