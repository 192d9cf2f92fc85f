//! Reads unified diffs as tools and models write them, and applies them to files in memory.
//!
//! The result is what the author meant, or a [`Rejection`]. Whatever had to be mended on the way is
//! reported as a [`Repair`]. Nothing here touches git or the disk: files come through [`Files`].

mod apply;
mod diff;
mod files;
mod merge;
mod names;
mod parse;
mod place;
mod rejection;
mod repair;
mod safety;
mod text;

pub use apply::{Applied, Fit, Source, apply};
pub use diff::Patch;
pub use files::{Change, Changes, File, Files, Objects};
pub use merge::{Onto, carry, line_edits};
pub use names::Site;
pub use parse::{LARGEST, is_fence, parse, too_large, written_by_patch};
pub use rejection::{Cause, Conflict, Rejection};
pub use repair::{Repair, RepairKind, Repairs};
pub use safety::check_against;
