//! Lets several coding agents and a person share one git working tree.
//!
//! `docs/architecture.md` gives each module's floor. Imports point down or sideways, never in a cycle.

pub mod cli;
pub mod config;
pub mod git;
pub mod guard;
pub mod harness;
pub mod history;
pub mod identity;
pub mod ledger;
pub mod model;
pub mod ops;
pub mod patch;
pub mod platform;
pub mod report;
pub mod saipen;
pub mod sandbox;
pub mod savepoint;
pub mod shell;
pub mod tracker;
pub mod verify;
pub mod weave;
pub mod writer;
