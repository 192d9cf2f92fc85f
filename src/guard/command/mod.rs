//! Refuses a shell command that would discard, hide, stage or commit someone else's changes.
//!
//! `threats` lists what a script would do, whoever owns the work, and looks at no working file. `Judge` then
//! plays those steps through against the changes that they can reach.

mod git;
mod judge;
mod refusal;
mod scan;
mod stakes;
mod stash;
mod threat;

pub use judge::Judge;
pub use scan::threats;
pub(super) use stakes::missing_from;
pub use threat::Threat;

use crate::model::Failure;

#[derive(Clone, Copy, Debug)]
pub struct Circumstances {
    /// Git's hooks will not see the script's commits.
    pub hooks_off: bool,
    /// The tracker has just observed the whole tree.
    pub scanned: bool,
}

/// There is no "allow": that would skip the user's own permission prompt.
#[derive(Clone, Debug)]
pub enum Verdict {
    Pass,
    /// The user must agree. This is what they are shown.
    Ask(String),
    Deny(Failure),
}
