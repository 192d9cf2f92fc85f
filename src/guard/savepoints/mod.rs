//! Judges savepoints, and works out which ones a commit answers for.

mod changes;
mod stored;
mod verdict;

pub use changes::judge_changes;
pub use verdict::{Diagnostic, Surroundings, Verdict, is_consulted, judge, needs_surroundings};
