//! Works out what a shell command reads and writes.

use std::ffi::OsString;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::config::Config;
use crate::model::RepoPath;

/// Where a command runs.
pub struct Surroundings<'a> {
    pub root: &'a Path,
    pub cwd: &'a Path,
    pub config: &'a Config,
}

/// What a command is known to do to one path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// It writes content of the agent's making.
    Writes,
    /// It only reformats, so every line keeps its owner.
    Formats,
    /// It removes, moves or brings back content that existed, as `git stash pop` does.
    Restores,
}

/// What a command may change. The ledger stores it while the command is open.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Footprint {
    /// The command changes no file in the working tree.
    pub read_only: bool,
    /// A few words for reports, such as "git stash". Never arguments, which may hold secrets.
    pub label: String,
}

impl Footprint {
    pub fn of_script(_script: &str, _surroundings: &Surroundings) -> Self {
        Self::default()
    }

    pub fn of_argv(_argv: &[OsString], _surroundings: &Surroundings) -> Self {
        Self::default()
    }

    /// `None` if the command is not known to write `path`.
    pub fn effect_on(&self, _path: &RepoPath) -> Option<Effect> {
        None
    }
}
