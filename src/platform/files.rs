//! Permissions, links and file identity.

use std::fs::{File, Metadata};
use std::io;
#[cfg(unix)]
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::model::Timestamp;

/// Whether a child's output can go to a file that is open for appending. On Windows such a handle lacks the right
/// to write, which the shell of Git for Windows looks for.
pub const CHILDREN_CAN_APPEND: bool = cfg!(unix);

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

#[cfg(unix)]
pub fn symlink(target: &Path, link: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(target, link)
}

/// Windows has another kind of link for folders, and does not follow a target that is spelled with `/`.
#[cfg(windows)]
pub fn symlink(target: &Path, link: &Path) -> io::Result<()> {
    let target: std::path::PathBuf = target.components().collect();
    if link.parent().unwrap_or(link).join(&target).is_dir() {
        std::os::windows::fs::symlink_dir(target, link)
    } else {
        std::os::windows::fs::symlink_file(target, link)
    }
}

/// Makes a rename in `folder` survive a power cut. Windows cannot open a folder for this.
pub fn sync_folder(folder: &Path) -> io::Result<()> {
    if cfg!(unix) { File::open(folder)?.sync_all() } else { Ok(()) }
}

/// When the file, or anything about it, last changed. No program can set this back. `None` where the system
/// does not tell, or only to the second.
pub fn last_changed(metadata: &Metadata) -> Option<Timestamp> {
    #[cfg(unix)]
    return (metadata.ctime_nsec() != 0)
        .then(|| Timestamp(metadata.ctime() * 1000 + metadata.ctime_nsec() / 1_000_000));
    #[cfg(not(unix))]
    return metadata.is_dir().then(Timestamp::now);
}

/// The clock that files are dated by, which on Linux lags a few milliseconds.
pub fn file_clock() -> Timestamp {
    #[cfg(target_os = "linux")]
    {
        let now = rustix::time::clock_gettime(rustix::time::ClockId::RealtimeCoarse);
        Timestamp(now.tv_sec * 1000 + now.tv_nsec / 1_000_000)
    }
    #[cfg(not(target_os = "linux"))]
    Timestamp::now()
}
