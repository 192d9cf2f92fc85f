//! The other tools that saiguard is set against. Each is measured only if its variable names its program.
//!
//! Each works in a repository and a HOME of its own, with telemetry and update checks off, and has to show
//! that it did the work that was timed.

mod git_ai;
mod prek;
mod quilt;

pub use git_ai::GitAi;
pub use prek::Prek;
pub use quilt::Quilt;
