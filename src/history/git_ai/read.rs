//! Reads a note, whoever wrote it. What cannot be understood names no author.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::rc::Rc;

use bstr::ByteSlice;
use serde::Deserialize;

use super::{ATTRIBUTE, DIVIDER, Details};
use crate::history::{Author, Authorship, Part, Source};
use crate::model::{Actor, AgentName, ObjectId, Owner, RepoPath};
use crate::weave::LineRange;

#[derive(Deserialize)]
struct Metadata {
    schema_version: String,
    base_commit_sha: String,
    #[serde(default)]
    prompts: HashMap<String, Session>,
    #[serde(default)]
    sessions: HashMap<String, Session>,
}

#[derive(Deserialize)]
struct Session {
    agent_id: AgentId,
    custom_attributes: Option<HashMap<String, String>>,
}

#[derive(Deserialize)]
struct AgentId {
    tool: String,
}

/// `None` for a note in another format, and for one that was copied from another commit: its lines have moved.
pub fn read(note: &[u8], commit: ObjectId) -> Option<Authorship> {
    let note = note.strip_prefix(b"\xef\xbb\xbf").unwrap_or(note);
    let is_map = |line: &&[u8]| line.trim_ascii_end() != DIVIDER.as_bytes();
    let map_length: usize = note.lines_with_terminator().take_while(is_map).map(<[u8]>::len).sum();
    let (map, rest) = note.split_at(map_length);
    let metadata: Metadata = serde_json::from_slice(rest.strip_prefix(DIVIDER.as_bytes())?).ok()?;
    if !metadata.schema_version.starts_with("authorship/3.")
        || ObjectId::from_hex(&metadata.base_commit_sha).is_some_and(|named| named != commit)
    {
        return None;
    }

    let mut files: BTreeMap<RepoPath, Vec<Part>> = BTreeMap::new();
    let mut authors: BTreeMap<String, Rc<Author>> = BTreeMap::new();
    let sessions: BTreeMap<_, _> = metadata.prompts.into_iter().chain(metadata.sessions).collect();
    for (key, session) in sessions {
        let ours = session.custom_attributes.as_ref().and_then(|attributes| attributes.get(ATTRIBUTE));
        let edits: Option<BTreeMap<String, Details>> = ours.and_then(|json| serde_json::from_str(json).ok());
        for (edit, details) in edits.into_iter().flatten() {
            let Some(author) = author_of(&details).map(Rc::new) else { continue };
            for (path, removed) in details.removed {
                let path = RepoPath::new(path);
                Part::of(files.entry(path.clone()).or_default(), &path, &author).removed += removed as usize;
            }
            authors.insert(format!("{key}::{edit}"), author);
        }
        authors.extend(
            tool_name(&session.agent_id.tool).map(|name| (key, Author::named(Owner::of(&name)).into())),
        );
    }
    for (path, entries) in entries(map) {
        let parts = files.entry(path.clone()).or_default();
        for (range, key) in disjoint(&entries) {
            // A person's lines have a key that names no session.
            if let Some(author) = authors.get(key).or_else(|| authors.get(key.split_once("::")?.0)) {
                Part::of(parts, &path, author).add(range);
            }
        }
    }
    let parts = files.into_values().flatten().collect();
    Some(Authorship { source: Source::Note, committer: None, parts, complete: BTreeSet::new() })
}

fn author_of(details: &Details) -> Option<Author> {
    let owner = |name: &Option<String>| {
        name.as_ref().map_or(Some(Actor::Person), |name| name.parse().ok().map(Actor::Agent)).map(Owner::of)
    };
    let owners: Vec<Owner> = details.authors.iter().map(owner).collect::<Option<_>>()?;
    let owner = owners.into_iter().reduce(|all, next| all.joined(&next))?;
    Some(Author {
        owner,
        base_head: details.base_head,
        ticket: details.ticket.clone(),
        patch: details.patch.clone(),
    })
}

fn tool_name(tool: &str) -> Option<AgentName> {
    let words = tool.split(|c: char| !c.is_alphanumeric() && !matches!(c, '.' | '_'));
    words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-").parse().ok()
}

/// Each file's ranges with their keys, in the note's order.
fn entries(map: &[u8]) -> BTreeMap<RepoPath, Vec<(LineRange, &str)>> {
    let mut files: BTreeMap<RepoPath, Vec<_>> = BTreeMap::new();
    let mut path = RepoPath::default();
    for line in map.lines().filter(|line| !line.is_empty()) {
        let Some(entry) = line.strip_prefix(b"  ") else {
            path = RepoPath::new(
                line.strip_prefix(b"\"").and_then(|rest| rest.strip_suffix(b"\"")).unwrap_or(line),
            );
            continue;
        };
        let Some((key, ranges)) = entry.to_str().ok().and_then(|entry| entry.split_once(' ')) else {
            continue;
        };
        let ranges = ranges.trim().split(',').filter_map(range);
        files.entry(path.clone()).or_default().extend(ranges.map(|range| (range, key)));
    }
    files
}

fn range(text: &str) -> Option<LineRange> {
    let (first, last) = text.split_once('-').unwrap_or((text, text));
    let (first, last): (u32, u32) = (first.parse().ok()?, last.parse().ok()?);
    (1..=last).contains(&first).then_some((first as usize, last as usize))
}

/// Ascending and without overlaps: where entries overlap, the later one counts, as it does in git-ai.
fn disjoint<'a>(entries: &[(LineRange, &'a str)]) -> Vec<(LineRange, &'a str)> {
    // Each line at which the key changes.
    let mut turns: BTreeMap<usize, Option<&str>> = BTreeMap::new();
    for &((first, last), key) in entries {
        let after = turns.range(..=last + 1).next_back().and_then(|(_, key)| *key);
        while let Some((&covered, _)) = turns.range(first..=last).next() {
            turns.remove(&covered);
        }
        turns.extend([(first, Some(key)), (last + 1, after)]);
    }
    let stretches = turns.iter().zip(turns.keys().skip(1));
    stretches.filter_map(|((first, key), next)| Some(((*first, next - 1), (*key)?))).collect()
}
