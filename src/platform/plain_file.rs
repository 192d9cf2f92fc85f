//! Opens a listed file without first asking what it is, which would double the cost of reading a tree.

use std::fs::File;
use std::io;
use std::path::Path;

/// `None` for a symlink. A pipe is not waited for.
#[cfg(unix)]
pub fn open_unless_link(path: &Path) -> io::Result<Option<File>> {
    use rustix::fs::{Mode, OFlags};
    let flags = OFlags::RDONLY | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC;
    match rustix::fs::open(path, flags, Mode::empty()) {
        Ok(descriptor) => Ok(Some(descriptor.into())),
        Err(_) if path.is_symlink() => Ok(None),
        Err(error) => Err(error.into()),
    }
}

#[cfg(not(unix))]
pub fn open_unless_link(path: &Path) -> io::Result<Option<File>> {
    path.symlink_metadata()?.is_file().then(|| File::open(path)).transpose()
}
