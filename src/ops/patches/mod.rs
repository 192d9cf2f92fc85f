//! The use cases for patches: listing, verifying and applying them, and verifying the caller's own changes.

mod apply;
mod assess;
mod candidate;
mod list;
mod own;
mod uncommitted;
mod verify;

pub use apply::{Batch, Checks};
pub use candidate::{Candidate, FromEntry};
pub use list::{list, no_longer_applying, show};
pub use own::{verify_commit, verify_own};
pub use verify::{Options, verify};
