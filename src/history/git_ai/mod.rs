//! Authorship notes in git-ai's format, `authorship/3.0.0`.

mod read;
mod write;

use std::collections::BTreeMap;

pub use read::read;
use serde::{Deserialize, Serialize};
pub use write::write;

use crate::model::{ObjectId, PatchOrigin};

pub const NOTES: &str = "refs/notes/ai";
const DIVIDER: &str = "---";
/// The custom attribute of a session that holds, as JSON, the `Details` of each of its edits.
const ATTRIBUTE: &str = "saiguard";

/// What we know of an edit that the format has no field for.
#[derive(Serialize, Deserialize)]
struct Details {
    /// `None` stands for the person.
    authors: Vec<Option<String>>,
    base_head: Option<ObjectId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    ticket: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    patch: Option<PatchOrigin>,
    /// How many lines it removed from each file.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    removed: BTreeMap<String, u32>,
}
