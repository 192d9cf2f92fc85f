//! A commit's authorship as an Agent Trace 0.1.0 record.

use std::fmt::Write;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::author_json;
use crate::git::LoggedCommit;
use crate::history::{Authorship, Part};
use crate::model::{Actor, AgentName, ObjectId};
use crate::report::json::extended;

/// Lines whose author is not certain are left out. What the format has no field for goes in `metadata`.
pub fn record(commit: &LoggedCommit, authorship: &Authorship) -> Value {
    let adding: Vec<&Part> = authorship.certain().filter(|part| !part.added.is_empty()).collect();
    let file = |parts: &[&Part]| json!({ "path": parts[0].path, "conversations": parts.iter().copied().map(conversation).collect::<Value>() });
    let change = |part: &Part| {
        extended(
            author_json(&part.author),
            json!({ "path": part.path, "added": part.added, "removed": part.removed }),
        )
    };
    let ours = json!({
        "base_head": commit.parents.first(),
        "committed_by": authorship.committer.as_ref().and_then(Actor::agent),
        "changes": authorship.certain().map(change).collect::<Value>(),
    });
    json!({
        "version": "0.1.0",
        "id": uuid(commit.id),
        "timestamp": commit.headline.at.rfc3339(),
        "vcs": { "type": "git", "revision": commit.id },
        "tool": { "name": "saiguard", "version": env!("CARGO_PKG_VERSION") },
        "files": adding.chunk_by(|a, b| a.path == b.path).map(file).collect::<Value>(),
        "metadata": { "saiguard": ours },
    })
}

/// No field names an agent, so the names go in the URL.
fn conversation(part: &Part) -> Value {
    let owner = &part.author.owner;
    let names = owner.agents().into_iter().map(AgentName::as_str).map(percent_encoded);
    let (url, kind) = match part.author.sub() {
        Some(sub) => (format!("urn:saiguard:sub:{}", percent_encoded(sub)), "ai"),
        None => (
            format!("urn:saiguard:agent:{}", names.collect::<Vec<_>>().join("+")),
            if owner.has_author(&Actor::Person) { "mixed" } else { "ai" },
        ),
    };
    let ranges = part.added.iter().map(|(first, last)| json!({ "start_line": first, "end_line": last }));
    json!({ "url": url, "contributor": { "type": kind }, "ranges": ranges.collect::<Value>() })
}

fn percent_encoded(name: &str) -> String {
    name.bytes().fold(String::new(), |mut text, byte| {
        let is_plain = byte.is_ascii_alphanumeric() || b"-._".contains(&byte);
        let _ = if is_plain { text.write_char(byte.into()) } else { write!(text, "%{byte:02X}") };
        text
    })
}

/// A version 8 UUID from the commit's id, so that exporting again gives the same record.
fn uuid(commit: ObjectId) -> String {
    let mut bytes = Sha256::digest(format!("saiguard:{commit}"));
    bytes[6] = bytes[6] & 0x0f | 0x80;
    bytes[8] = bytes[8] & 0x3f | 0x80;
    bytes[..16].iter().enumerate().fold(String::new(), |mut text, (at, byte)| {
        let _ = write!(text, "{}{byte:02x}", if matches!(at, 4 | 6 | 8 | 10) { "-" } else { "" });
        text
    })
}
