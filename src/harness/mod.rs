//! Turns each coding agent's hook payloads into one kind of event, and our answer into its replies.

pub mod apply_patch;
mod claude;
mod codex;
mod copilot;
mod cursor;
mod edit;
mod event;
mod gemini;
mod host;
mod opencode;
mod payload;
pub mod settings;

pub use edit::{Edit, FileEdit, Hunk, Replacement};
pub use event::{Action, Call, Event, Happening, Reply};
pub use host::{Host, Profile, Template};
