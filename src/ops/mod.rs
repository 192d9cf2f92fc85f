//! A file for each use case. Only these sequence a workflow.

pub mod agent;
pub mod patches;
pub mod saipen;
pub mod savepoints;
