//! Everything that differs between operating systems.

mod browser;
mod cache;
mod confine;
mod files;
mod foreground;
mod group;
mod lock;
mod parallel;
mod parent;
mod plain_file;
mod process;
mod programs;

pub use browser::open_in_browser;
pub use cache::{cache_dir, create_private_folder, remove_all};
pub use confine::Confinement;
pub use files::{
    CHILDREN_CAN_APPEND, FileStamp, file_clock, is_executable, last_changed, set_executable, symlink,
    sync_folder,
};
pub use foreground::{exit_code, run_in_foreground};
pub use group::run_in_group;
pub use lock::{lock_within, open_lock_file};
pub use parallel::filter_map_in_parallel;
pub use parent::stop_parent;
pub use plain_file::open_unless_link;
pub use process::{Process, in_own_group};
pub use programs::{program, shell};
