//! Turns results into text, JSON or a page. Text carries ANSI styles, which `cli` strips when piped.

pub mod agent;
pub mod blame;
pub mod commit;
pub mod diff;
pub mod doctor;
pub mod failure;
pub mod history;
pub mod install;
pub mod json;
pub mod owners;
pub mod patches;
pub mod rescue;
pub mod review;
pub mod saipen;
pub mod savepoints;
pub mod status;
pub mod style;
pub mod table;
