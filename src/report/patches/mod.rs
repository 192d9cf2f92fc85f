//! Patches and their verdicts, as text and JSON.

pub mod json;
mod listing;
mod verdict;

pub use listing::{list, no_longer_applying, proposal, show, state};
pub use verdict::{applied, facts, hints, not_applied, not_committed, outcome, own_hints, progress};
