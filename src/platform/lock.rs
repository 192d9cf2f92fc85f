//! File locks that the system frees when their holder dies.

use std::fs::{File, TryLockError};
use std::io;
use std::path::Path;
use std::sync::mpsc;
use std::time::Duration;

/// Creates it if need be, and keeps what it holds. Windows cannot lock a file that is open only for appending.
pub fn open_lock_file(path: &Path) -> io::Result<File> {
    File::options().read(true).append(true).create(true).open(path)
}

/// Takes an exclusive lock on `file`, held until the result is dropped. `None` if `patience` runs out.
pub fn lock_within(file: File, patience: Duration) -> io::Result<Option<File>> {
    match file.try_lock() {
        Ok(()) => return Ok(Some(file)),
        Err(TryLockError::Error(error)) => return Err(error),
        Err(TryLockError::WouldBlock) => {}
    }
    // A blocking lock wakes the moment it is free, where polling would starve some of a crowd. If it
    // comes too late, the send fails and the lock is dropped at once.
    let (sender, receiver) = mpsc::sync_channel(0);
    std::thread::spawn(move || sender.send(file.lock().map(|()| file)).is_ok());
    receiver.recv_timeout(patience).ok().transpose()
}
