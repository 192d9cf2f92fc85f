//! What went into a fixer's pen, and the patch that was cut from it.

use std::fmt::Write as _;

use serde::Serialize;
use serde_json::{Value, json};

use crate::model::RepoPath;
use crate::report::patches;
use crate::report::style::hint;
use crate::saipen::Id;
use crate::saipen::outbox::Status;
use crate::verify::Outcome;

#[derive(Serialize)]
pub struct Penned {
    /// From the project's root.
    pub folder: String,
    pub copied: Vec<RepoPath>,
    /// Already in the pen with edits, which stay.
    pub kept: Vec<RepoPath>,
}

pub struct Cut {
    pub id: Id,
    pub status: Status,
    pub outcome: Outcome,
    /// The files whose copies were removed from the pen.
    pub deleted: Vec<RepoPath>,
}

pub fn penned(Penned { folder, copied, kept }: &Penned) -> String {
    let mut text: String =
        copied.iter().map(|path| [folder, "/", &path.to_string(), "\n"].concat()).collect();
    text.extend(kept.iter().map(|path| format!("{folder}/{path} (keeps its edits)\n")));
    text
}

pub fn cut(Cut { id, status, outcome, deleted }: &Cut) -> String {
    let mut text = patches::outcome(outcome);
    text.extend(deleted.iter().map(|path| format!("  it deletes {path}, whose copy has left the pen\n")));
    let _ = writeln!(text, "{id} is in the OUTBOX as {status}");
    text.extend(patches::hints(outcome).iter().map(hint));
    text
}

pub fn cut_json(Cut { id, status, outcome, deleted }: &Cut) -> Value {
    json!({ "id": id, "status": status.as_str(), "deleted": deleted, "patch": patches::json::outcome(outcome) })
}
