//! The files of a SAIPEN workspace, in the specification's dialect and in upstream's.
//!
//! Any bytes can be read. A write changes the lines that it means to and keeps every other byte.

mod board;
pub mod check;
mod desk;
mod dialect;
mod document;
mod event;
pub mod freshness;
mod id;
mod lock;
mod log;
mod manifest;
mod markdown;
mod mentions;
mod new_entry;
pub mod outbox;
mod pen;
mod receipts;
mod records;
mod replay;
mod state;
mod step;
mod subs;
pub mod templates;
pub mod text;
mod workspace;

pub use board::{Board, Section, Ticket};
pub use desk::Desk;
pub use dialect::{Dialect, Phase};
pub use document::Document;
pub use event::Event;
pub use id::Id;
pub use lock::Lock;
pub use log::{Log, Segment};
pub use manifest::Manifest;
pub use mentions::{Mention, mentions};
pub use new_entry::NewEntry;
pub use pen::{Pen, Version};
pub use receipts::{Receipt, Receipts};
pub use records::{BOARD, Files, LOG, Records, STATE, read_if_there};
pub use state::State;
pub use step::{Draft, Key, Step, Verb};
pub use subs::{Sub, sub_folder};
pub use workspace::{FOLDER, Workspace, files_in, ticket_in_progress};
