//! Why a patch gives no tree.

use std::fmt::Display;
use std::ops::Range;

use crate::model::RepoPath;

/// Travels inside `anyhow::Error`, apart from the errors that mean we could not look.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Rejection {
    /// It can be applied to no tree at all.
    #[error("{0}")]
    Invalid(String),
    #[error("{}: {}", .0.path, .0.reason)]
    Conflict(Conflict),
    #[error("its changes are already there")]
    AlreadyApplied,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Conflict {
    pub path: RepoPath,
    pub cause: Cause,
    pub reason: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Cause {
    /// What it changes is not there, so it may have been cut from other content.
    Mismatch,
    /// It can be read in more than one way.
    Ambiguous,
    /// The file has changed since: these lines (from 0) of what the patch started from became those.
    Overlap { old: Range<usize>, new: Range<usize> },
    /// The file has since been created, deleted or replaced whole.
    Replaced,
}

impl Rejection {
    pub fn conflict(path: &RepoPath, cause: Cause, reason: impl Display) -> Self {
        Self::Conflict(Conflict { path: path.clone(), cause, reason: reason.to_string() })
    }

    pub fn is_mismatch(&self) -> bool {
        matches!(self, Self::Conflict(Conflict { cause: Cause::Mismatch, .. }))
    }

    /// Separates a rejection from an error.
    pub fn caught<T>(result: anyhow::Result<T>) -> anyhow::Result<Result<T, Self>> {
        result.map_or_else(|error| error.downcast().map(Err), |value| Ok(Ok(value)))
    }
}
