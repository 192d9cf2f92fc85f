//! The only code that talks to git.
//!
//! Refs and objects are read in-process through libgit2, so hooks spawn nothing for them. The index,
//! status, filters and commits go to the user's own `git`, as does whatever libgit2 cannot read.

mod borrowed;
mod changes;
mod command;
mod committing;
mod contents;
mod coprocess;
mod filters;
mod folder;
mod holdings;
mod hooked;
mod hooks;
mod ignoring;
mod index;
mod notes;
mod objects;
mod operation;
mod past;
mod patch_files;
mod repo;
mod rewriting;
mod source;
mod tree;

pub use borrowed::{Borrower, Lender};
pub use changes::{DirtyPath, PathChange};
pub use command::{GitCommand, REPOSITORY_VARIABLES, Running};
pub use committing::{NewCommit, PreparedMove, tidy_message};
pub use contents::BlobSieve;
pub use filters::Filters;
pub use hooks::HooksScope;
pub use ignoring::ignore_rule;
pub use objects::{Commit, ObjectKind};
pub use operation::Operation;
pub use past::{Blame, Headline, LoggedCommit, Walk};
pub use patch_files::{TreeFiles, WorkingFiles};
pub use repo::Repo;
pub use rewriting::Rewrite;
