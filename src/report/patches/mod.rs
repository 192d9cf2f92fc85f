//! Patches and their verdicts, as text and JSON.

pub mod json;
mod listing;
mod unified;
mod verdict;

pub use listing::{Listed, Shown, list, no_longer_applying, proposal, show, state};
pub use verdict::{Applied, applied, facts, hints, not_applied, not_committed, outcome, own_hints, progress};
