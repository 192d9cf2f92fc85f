//! `savepoint fmt`.

use anyhow::Result;

use super::read::{STDIN_NAME, read_named, read_stdin};
use super::{Project, Selection};
use crate::identity::Caller;
use crate::model::RepoPath;
use crate::report::savepoints::Formatting;
use crate::savepoint::{Document, Level, Savepoint};
use crate::shell::Effect;
use crate::writer;

/// Rewrites the files that are not canonical or, with `check_only`, just names them.
pub fn format_files(
    project: &Project,
    caller: &Caller,
    selection: Selection,
    check_only: bool,
) -> Result<Formatting> {
    let (mut changed, mut results) = (Vec::new(), Vec::new());
    for document in selection.documents {
        match document.formatted() {
            Some(bytes) => {
                results.extend(Document::read(&document.path, &bytes));
                changed.push(document.path);
            }
            None => results.push(document),
        }
    }
    if !check_only {
        project.writing(caller, &changed, Effect::Formats, || {
            changed.iter().try_for_each(|path| rewrite(project, path))
        })?;
    }
    Ok(Formatting { changed, left: errors_left(&results) })
}

/// Reads the file afresh: someone may have written to it while the rest of the tree was being read.
fn rewrite(project: &Project, path: &RepoPath) -> Result<()> {
    let file = project.on_disk(path);
    let formatted = Document::read(path, &read_named(&file)?).and_then(|document| document.formatted());
    formatted.map_or(Ok(()), |bytes| writer::replace(&file, &bytes))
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
