//! Checks, formats, writes and lists savepoints.

mod check;
mod create;
mod format;
mod list;
mod project;
mod read;

pub use check::{CommitCheck, check_commit, check_files, check_range, check_staged};
pub use create::{Destination, create};
pub use format::{format_files, format_text};
pub use list::list;
pub use project::Project;
pub use read::{Input, Selection};
