//! Savepoint syntax 3.0 to 3.2: finds tags in a text, judges them, and writes them in canonical form.
//!
//! Bytes in, values out. Which files to read, and which savepoints a commit answers for, is decided above.

mod appendix;
mod citation;
mod document;
mod draft;
mod fence;
mod filter;
mod finding;
mod format;
mod instant;
mod item;
mod key;
mod margin;
mod rules;
mod scan;
mod sniff;
mod tag;

pub use citation::{Catalogue, VersionHistory};
pub use document::{Document, FOLDER, Savepoint, is_version_history};
pub use draft::Draft;
pub use filter::{Filter, Period};
pub use finding::{Finding, Level, Rule};
pub use instant::Instant;
pub use key::{IMPORTANCES, Key};
pub use sniff::{SIZE_LIMIT, SNIFF_LENGTH, is_binary};
pub use tag::{Spot, Tag};
