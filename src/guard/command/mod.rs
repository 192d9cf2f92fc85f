//! Refuses a shell command that would discard, hide, stage or commit someone else's changes.

mod git;
mod scan;
mod threat;

pub use scan::threats;
pub use threat::{Act, Harm, Scope, Threat};
