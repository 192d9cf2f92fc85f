//! Who wrote what: `review`, `log`, `blame` and `export`, and keeping the record as commits are made anew.

pub mod blame;
pub mod export;
pub mod follow;
pub mod log;
pub mod review;
pub mod trailers;

use anyhow::Result;

use super::Workspace;
use crate::history::Records;
use crate::tracker::Tracker;

/// Runs `read` on records that are up to date. The ledger is locked meanwhile, so slow work belongs outside.
fn with_records<T>(workspace: &Workspace, read: impl FnOnce(&Records) -> Result<T>) -> Result<T> {
    let tracker = Tracker::open(&workspace.repo, &workspace.config)?;
    follow::rebase_so_far(&tracker)?;
    read(&Records::open(&workspace.repo, &tracker.ledger)?)
}
