//! Verdicts, as data that carries its own explanation.

pub mod command;
pub mod commit;
pub mod details;
pub mod edit;
pub mod saipen;
pub mod savepoints;
pub mod selection;
