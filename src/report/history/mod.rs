//! The authorship of commits, as text and in other tools' formats.

pub mod agent_trace;
pub mod export;
pub mod log;

use serde_json::{Value, json};

use crate::history::Author;
use crate::model::printable;

pub fn author_json(author: &Author) -> Value {
    let Author { owner, base_head, ticket, patch } = author;
    super::json::extended(
        super::json::owner(owner, false),
        json!({ "base_head": base_head, "ticket": ticket, "patch": patch }),
    )
}

/// "patch saipython/PY-001".
pub fn patch_text(author: &Author) -> Option<String> {
    let sub = author.sub().map(|sub| format!("{sub}/")).unwrap_or_default();
    Some(printable(format!("patch {sub}{}", author.patch.as_ref()?.entry)))
}
