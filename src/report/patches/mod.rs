//! Patches and their verdicts, as text and JSON.

pub mod json;
mod listing;
mod verdict;

pub use listing::{list, no_longer_applying, proposal, show};
pub use verdict::{applied, hints, not_applied, not_committed, outcome, own_hints, progress};
