//! `savepoint fmt`.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;

use super::read::{STDIN_NAME, read_named, read_stdin};
use super::{Project, Selection};
use crate::identity::Caller;
use crate::model::{Evidence, Owner, RepoPath};
use crate::report::savepoints::Formatting;
use crate::savepoint::{Document, Level, Savepoint};
use crate::shell::Effect;
use crate::tracker::Attribution;
use crate::weave::FileWeave;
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
        rewrite_all(project, caller, &changed)?;
    }
    Ok(Formatting { changed, left: errors_left(&results) })
}

/// Formatting moves and rewrites lines at once, which no diff can follow. So it is done owner by owner:
/// a savepoint that someone is changing stays theirs as a whole, and the others are the caller's.
fn rewrite_all(project: &Project, caller: &Caller, paths: &[RepoPath]) -> Result<()> {
    let (inside, outside): (Vec<_>, Vec<_>) =
        paths.iter().cloned().partition(|path| project.repo_of(path).is_some());
    outside.iter().try_for_each(|path| rewrite(project, path, |_| true))?;
    let Some((mut tracker, me)) = project.tracker(caller, &inside)? else { return Ok(()) };
    tracker.observe(&inside)?;
    let mut shares: BTreeMap<Owner, BTreeMap<RepoPath, BTreeSet<usize>>> = BTreeMap::new();
    for path in &inside {
        let Some(document) = read(project, path)? else { continue };
        for (index, owner) in owners(&tracker.file(path)?, &document).into_iter().enumerate() {
            let share = shares.entry(owner.unwrap_or_else(|| me.clone())).or_default();
            share.entry(path.clone()).or_default().insert(index);
        }
    }
    for (owner, share) in shares {
        let credit = tracker.credit(owner, Evidence::Saiguard);
        let attribution = Attribution { effect: Some(Effect::Formats), ..Attribution::to(credit) };
        tracker.writing_as(&share.keys().cloned().collect::<Vec<_>>(), &attribution, || {
            share
                .iter()
                .try_for_each(|(path, chosen)| rewrite(project, path, |index| chosen.contains(&index)))
        })?;
    }
    Ok(())
}

/// For each savepoint, whose uncommitted changes it holds.
fn owners(file: &FileWeave, document: &Document) -> Vec<Option<Owner>> {
    let joined =
        |owners: &mut dyn Iterator<Item = &Owner>| owners.cloned().reduce(|all, next| all.joined(&next));
    if file.is_whole() {
        return vec![joined(&mut file.weave().marks().map(|mark| mark.owner())); document.savepoints().len()];
    }
    // A removed line has the number of the line after it, and lies between the two.
    let marks = file
        .weave()
        .numbered()
        .filter_map(|at| Some(((at.working, at.line.is_visible()), at.line.mark()?.owner())));
    let marks: Vec<_> = marks.collect();
    let of = |savepoint: Savepoint| {
        let (first, last) = savepoint.lines();
        let from = marks[marks.partition_point(|(place, _)| *place < (first, true))..].iter();
        joined(&mut from.take_while(|((line, _), _)| *line <= last).map(|(_, owner)| *owner))
    };
    document.savepoints().map(of).collect()
}

/// Afresh: someone may have written to the file while the rest of the tree was being read.
fn read(project: &Project, path: &RepoPath) -> Result<Option<Document>> {
    Ok(Document::read(path, &read_named(&project.on_disk(path))?))
}

fn rewrite(project: &Project, path: &RepoPath, chosen: impl Fn(usize) -> bool) -> Result<()> {
    let formatted = read(project, path)?.and_then(|document| document.formatted_where(chosen));
    formatted.map_or(Ok(()), |bytes| writer::replace(&project.on_disk(path), &bytes))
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
