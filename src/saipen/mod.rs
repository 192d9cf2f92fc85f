//! The files of a SAIPEN workspace.

pub mod outbox;
