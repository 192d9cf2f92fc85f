//! Decides which tree a patch gives, runs the project's checks on trees, and says what came of it.

mod checks;
mod fit;
mod outcome;
mod passes;
mod propose;
mod sensitive;

pub use checks::{Checker, Job, Memory, Progress};
pub use fit::{Fitted, On, Trees};
pub use outcome::{CheckResult, CheckRun, Checked, Outcome, UncommittedLines, Verdict};
pub use passes::LastVerdicts;
pub use propose::{Proposal, propose};
pub use sensitive::{Sensitive, sensitive};
