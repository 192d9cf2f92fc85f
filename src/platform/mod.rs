//! Everything that differs between operating systems.

mod files;
mod lock;
mod parallel;
mod plain_file;

pub use files::{FileStamp, is_executable, set_executable, symlink, sync_folder};
pub use lock::lock_within;
pub use parallel::filter_map_in_parallel;
pub use plain_file::open_unless_link;
