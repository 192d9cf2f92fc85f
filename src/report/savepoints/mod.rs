//! Savepoints and their faults as text, JSON and GitHub annotations.

mod diagnostics;
mod github;
mod listing;
mod written;

use bstr::ByteSlice;

pub use diagnostics::{Skip, at_commit, diagnostics, skipped};
pub use github::annotations;
pub use listing::{listing_json, listing_text};
pub use written::{Created, Formatting};

use crate::model::{RepoPath, printable};

/// `path` as seen from the folder `here`, so that a terminal or an editor can open it.
fn from_here(path: &RepoPath, here: &RepoPath) -> String {
    let bytes = path.as_bytes();
    if here.is_root() || bytes.starts_with(b"<") || bytes.to_path_lossy().is_absolute() {
        return path.to_string();
    }
    let (mut folder, mut climb) = (here.clone(), String::new());
    while !path.is_within(&folder) {
        folder = folder.parent().unwrap_or_default();
        climb.push_str("../");
    }
    let rest = &bytes[folder.as_bytes().len()..];
    climb + &printable(rest.strip_prefix(b"/").unwrap_or(rest))
}
