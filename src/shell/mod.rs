//! Works out what a shell command reads and writes, without running it.
//!
//! `Script` follows the shell's syntax down to plain commands, `table` says what each one does, and
//! `Footprint` sums that up for the tracker. What only the run itself can tell stays unknown.

mod args;
mod find;
mod footprint;
mod git;
mod inline;
mod paths;
mod pathspec;
mod script;
mod table;
#[cfg(test)]
mod tests;
mod touch;
mod word;

use std::path::Path;

pub use args::{Args, among};
pub use footprint::{Effect, Footprint, Import};
pub use git::GitCall;
pub use paths::{Dialect, Paths, Pattern, Place, Tracking};
pub use pathspec::Pathspec;
pub use script::{Invocation, Reading, Script, Step};
pub use touch::{Action, Incoming, Survey, Touch};
pub use word::Word;

use crate::config::Config;

/// Where a command runs.
#[derive(Clone, Copy)]
pub struct Surroundings<'a> {
    pub root: &'a Path,
    pub cwd: &'a Path,
    pub config: &'a Config,
}
