//! Everything that differs between operating systems.

mod files;
mod lock;

pub use files::{FileStamp, is_executable, set_executable, symlink, sync_folder};
pub use lock::lock_within;
