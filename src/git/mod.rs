//! The only code that talks to git.
//!
//! Refs and objects are read in-process through libgit2, so hooks spawn nothing for them. The index,
//! status, filters and commits go to the user's own `git`, as does whatever libgit2 cannot read.

mod changes;
mod command;
mod contents;
mod folder;
mod objects;
mod repo;
mod tree;

pub use changes::{DirtyPath, PathChange};
pub use command::{GitCommand, REPOSITORY_VARIABLES};
pub use contents::BlobSieve;
pub use objects::{Commit, ObjectKind};
pub use repo::Repo;
