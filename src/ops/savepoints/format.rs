//! `savepoint fmt`.

use anyhow::Result;

use super::read::{STDIN_NAME, read_named, read_stdin};
use super::{Project, Selection};
use crate::model::RepoPath;
use crate::report::savepoints::Formatting;
use crate::savepoint::{Document, Level, Savepoint};
use crate::writer;

/// Rewrites the files that are not canonical or, with `check_only`, just names them.
pub fn format_files(project: &Project, selection: Selection, check_only: bool) -> Result<Formatting> {
    let (mut changed, mut results) = (Vec::new(), Vec::new());
    for document in selection.documents {
        let Some(mut bytes) = document.formatted() else {
            results.push(document);
            continue;
        };
        if !check_only {
            // Someone may have written to the file while the rest of the tree was being read.
            let current = Document::read(&document.path, &read_named(&project.on_disk(&document.path))?);
            let Some(formatted) = current.and_then(|current| current.formatted()) else { continue };
            bytes = formatted;
            project.write(&document.path, |file| writer::replace(file, &bytes))?;
        }
        results.extend(Document::read(&document.path, &bytes));
        changed.push(document.path);
    }
    Ok(Formatting { changed, left: errors_left(&results) })
}

/// Standard input with its savepoints formatted.
pub fn format_text() -> Result<(Vec<u8>, Formatting)> {
    let (path, bytes) = (RepoPath::from(STDIN_NAME), read_stdin()?);
    let formatted = Document::read(&path, &bytes).and_then(|document| document.formatted());
    let changed = formatted.iter().map(|_| path.clone()).collect();
    let bytes = formatted.unwrap_or(bytes);
    let left = errors_left(Document::read(&path, &bytes).as_slice());
    Ok((bytes, Formatting { changed, left }))
}

/// How many errors remain that only the author can put right.
fn errors_left(documents: &[Document]) -> usize {
    let savepoints =
        documents.iter().flat_map(Document::savepoints).filter(|savepoint| !savepoint.tag.fenced);
    let findings = savepoints.flat_map(Savepoint::findings);
    findings.filter(|finding| finding.rule.level() == Level::Error).count()
}
