//! Writes a commit's authorship as a note. The same authorship always gives the same note.

use std::collections::BTreeMap;
use std::fmt::Write as _;

use serde_json::{Map, Value, json};

use super::{ATTRIBUTE, DIVIDER, Details};
use crate::harness::Host;
use crate::history::{Author, Authorship, Part};
use crate::model::{ObjectId, printable};
use crate::sandbox::sha256_hex;

/// `None` if no agent is known to have had a hand in the commit.
pub fn write(authorship: &Authorship, commit: ObjectId) -> Option<String> {
    let mut authors: Vec<&Author> = Vec::new();
    let mut sessions: BTreeMap<String, (Value, BTreeMap<String, Details>)> = BTreeMap::new();
    let (mut map, mut last_path) = (String::new(), None);
    for (part, path) in authorship.certain().filter_map(|part| Some((part, writable_path(part)?))) {
        let number = authors.iter().position(|author| **author == *part.author).unwrap_or_else(|| {
            authors.push(&part.author);
            authors.len() - 1
        });
        let (tool, id) = agent_id(&part.author);
        let (session, edit) = (key("s", &format!("{tool}:{id}")), key("t", &format!("{commit}:{number}")));
        if !part.added.is_empty() {
            if last_path.replace(path) != Some(path) {
                let quote = if path.contains(char::is_whitespace) || path == DIVIDER { "\"" } else { "" };
                let _ = writeln!(map, "{quote}{path}{quote}");
            }
            let range = |&(first, last): &(usize, usize)| {
                if first == last { first.to_string() } else { format!("{first}-{last}") }
            };
            let ranges: Vec<String> = part.added.iter().map(range).collect();
            let _ = writeln!(map, "  {session}::{edit} {}", ranges.join(","));
        }
        let agent = json!({ "tool": tool, "id": id, "model": "unknown" });
        let (_, edits) = sessions.entry(session).or_insert((agent, BTreeMap::new()));
        let details = edits.entry(edit).or_insert_with(|| details(&part.author));
        if part.removed > 0 {
            details.removed.insert(path.to_owned(), u32::try_from(part.removed).ok()?);
        }
    }
    let session = |(key, (agent, edits))| {
        let attributes = json!({ ATTRIBUTE: json!(edits).to_string() });
        (key, json!({ "agent_id": agent, "custom_attributes": attributes }))
    };
    let sessions: Map<String, Value> = sessions.into_iter().map(session).collect();
    let metadata = json!({ "schema_version": "authorship/3.0.0", "base_commit_sha": commit, "prompts": {}, "sessions": sessions });
    (!authors.is_empty()).then(|| format!("{map}{DIVIDER}\n{metadata:#}\n"))
}

/// The format has no escapes, so it cannot name every file, and a note is shown in terminals as it is.
fn writable_path(part: &Part) -> Option<&str> {
    str::from_utf8(part.path.as_bytes()).ok().filter(|path| !path.contains('"') && printable(path) == *path)
}

/// Git-ai shows the tool as the author. The id is the agent's name, never its conversation's id.
fn agent_id(author: &Author) -> (String, String) {
    let names: Vec<&str> = match author.sub() {
        Some(sub) => vec![sub],
        None => author.owner.agents().into_iter().map(crate::model::AgentName::as_str).collect(),
    };
    let tool = |name: &&str| {
        let is_its = |host: &&str| name.strip_prefix(*host).is_some_and(|rest| rest.starts_with('-'));
        Host::ALL.into_iter().map(|host| host.profile().name).find(is_its).unwrap_or(name).to_owned()
    };
    let mut tools: Vec<String> = names.iter().map(tool).collect();
    tools.dedup();
    (tools.join("+"), names.join("+"))
}

fn key(prefix: &str, text: &str) -> String {
    format!("{prefix}_{}", &sha256_hex(text.as_bytes())[..14])
}

fn details(author: &Author) -> Details {
    let Author { owner, base_head, ticket, patch } = author.clone();
    let authors = owner.authors().map(|actor| actor.agent().map(ToString::to_string)).collect();
    Details { authors, base_head, ticket, patch, removed: BTreeMap::new() }
}
