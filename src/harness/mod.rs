//! Turns each coding agent's hook payloads into one kind of event, and our answer into its replies.

pub mod apply_patch;
mod edit;

pub use edit::{Edit, FileEdit, Hunk, Replacement};
