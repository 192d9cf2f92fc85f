//! Verdicts, as data that carries its own explanation.

pub mod command;
pub mod saipen;
pub mod savepoints;
