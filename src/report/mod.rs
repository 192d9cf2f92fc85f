//! Turns results into text, JSON or a page. Text carries ANSI styles, which `cli` strips when piped.

pub mod agent;
pub mod failure;
pub mod patches;
pub mod saipen;
pub mod savepoints;
pub mod style;
