//! A file for each use case. Only these sequence a workflow.

pub mod agent;
pub mod check;
pub mod command_guard;
pub mod commit;
pub mod discard;
pub mod doctor;
pub mod git_hook;
pub mod handover;
pub mod history;
pub mod inspect;
pub mod install;
mod own_hooks;
mod pass;
pub mod patches;
pub mod rescue;
pub mod run;
pub mod saipen;
pub mod savepoints;
pub mod setup;
pub mod workspace;

pub use workspace::Workspace;
