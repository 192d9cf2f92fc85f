//! The answer of `savepoint list`.

use std::fmt::Write as _;

use serde::Serialize;

use super::from_here;
use crate::model::{RepoPath, printable};
use crate::report::style::{BAD, BOLD, DIM};
use crate::savepoint::{Key, Savepoint};

#[derive(Serialize)]
struct Entry<'a> {
    path: &'a RepoPath,
    line: usize,
    /// In UTC; `None` if it cannot be read.
    timestamp: Option<String>,
    headline: &'a str,
    protocol_version: Option<&'a str>,
    category: Option<&'a str>,
    function: Option<&'a str>,
    project: Option<&'a str>,
    keywords: Vec<&'a str>,
    context: Option<&'a str>,
    importance: Option<&'a str>,
    confidence: Option<&'a str>,
    influence: Option<&'a str>,
    valid: bool,
    fenced: bool,
}

#[derive(Serialize)]
struct Listing<'a> {
    savepoints: Vec<Entry<'a>>,
}

fn entry(savepoint: Savepoint<'_>) -> Entry<'_> {
    let Savepoint { document, tag } = savepoint;
    Entry {
        path: &document.path,
        line: tag.opening.line,
        timestamp: tag.instant().map(|instant| instant.to_string()),
        headline: tag.headline(),
        protocol_version: tag.value(Key::ProtocolVersion),
        category: tag.value(Key::Category),
        function: tag.value(Key::Function),
        project: tag.value(Key::Project),
        keywords: tag.keywords().collect(),
        context: tag.value(Key::Context),
        importance: tag.value(Key::Importance),
        confidence: tag.value(Key::Confidence),
        influence: tag.value(Key::Influence),
        valid: savepoint.is_valid(),
        fenced: tag.fenced,
    }
}

pub fn listing_json<'a>(savepoints: &[Savepoint<'a>]) -> impl Serialize + use<'a> {
    Listing { savepoints: savepoints.iter().copied().map(entry).collect() }
}

/// Two lines for each savepoint, and with `long` also its context and other fields.
pub fn listing_text(savepoints: &[Savepoint], here: &RepoPath, long: bool) -> String {
    let mut text = String::new();
    for &savepoint in savepoints {
        let entry = entry(savepoint);
        let labels = [entry.category, entry.function, entry.project, entry.importance];
        let labels = printable(labels.into_iter().flatten().collect::<Vec<_>>().join(", "));
        let time = entry.timestamp.as_deref().unwrap_or("(no readable time)");
        let place = format!("{}:{}", from_here(entry.path, here), entry.line);
        let flaw = if entry.valid { String::new() } else { format!("  {BAD}invalid{BAD:#}") };
        let _ = writeln!(text, "{BOLD}{time:20}{BOLD:#}  {}", printable(entry.headline));
        let _ = writeln!(text, "  {DIM}{place}  {labels}{DIM:#}{flaw}");
        for key in [Key::Context, Key::Keywords, Key::Confidence, Key::Influence] {
            if let Some(value) = savepoint.tag.value(key).filter(|_| long) {
                let _ = writeln!(text, "  {DIM}{}:{DIM:#} {}", key.name(), printable(value));
            }
        }
    }
    text
}
