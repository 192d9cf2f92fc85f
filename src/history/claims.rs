//! Anyone can write a note, so what it claims is held against what its commit did.

use anyhow::Result;

use super::{Authorship, Part, Source};
use crate::git::Repo;
use crate::model::{ChangeId, Credit, Entry, Evidence, FileMode, ObjectId, Owner, Timestamp};
use crate::weave::{Body, Change, Content, FileWeave, LineRange};

/// Where a note claims more of a file than `commit` did, cuts that down to the commit's own lines.
pub fn check_note(repo: &Repo, commit: ObjectId, authorship: &mut Authorship) -> Result<()> {
    if authorship.source != Source::Note {
        return Ok(());
    }
    let details = repo.commit(commit)?;
    let before = repo.tree_of(details.parents.first().copied())?;
    let credit = Credit::new(Owner::unattributed(), Evidence::Unreported, None, Timestamp::default());
    let mut kept = Vec::new();
    for parts in authorship.parts.chunk_by(|a, b| a.path == b.path) {
        let path = &parts[0].path;
        let (mut old, new) = (repo.entry(before, path)?, repo.entry(details.tree, path)?);
        // Only a file that was renamed can be new and have lost lines.
        if old.is_none()
            && new.is_some()
            && parts.iter().any(|part| part.removed > 0)
            && let Some(origin) = repo.new_name(details.tree, before, path)?
        {
            old = repo.entry(before, &origin)?;
        }
        if old == new {
            continue;
        }
        let content = text(repo, new)?.map(|(_, content)| content);
        let base = FileWeave::new(path.clone(), text(repo, old)?);
        let file = base.changed_to(content, &credit, &mut ChangeId::default());
        let length = file.weave().lines().iter().filter(|line| line.is_visible()).count();
        let changes = file.changes();
        let mut added: Vec<LineRange> = changes.iter().flat_map(|change| &change.added).copied().collect();
        added.sort_unstable();
        let mut removed: usize = changes.iter().map(Change::removed_count).sum();
        // Two diffs may pick different ones among equal lines, so a claim that can be true stays as it is.
        let is_possible = parts.iter().flat_map(|part| &part.added).all(|(_, last)| *last <= length)
            && parts.iter().map(Part::added_count).sum::<usize>()
                <= changes.iter().map(Change::added_count).sum();
        for part in parts {
            let added = if is_possible { part.added.clone() } else { overlap(&part.added, &added) };
            let part = Part { added, removed: part.removed.min(removed), ..part.clone() };
            removed -= part.removed;
            kept.extend(Some(part).filter(|part| part.removed > 0 || !part.added.is_empty()));
        }
    }
    authorship.parts = kept;
    Ok(())
}

/// `None` for a file that has no lines.
fn text(repo: &Repo, entry: Option<Entry>) -> Result<Option<(Entry, Content)>> {
    let Some(entry @ Entry { mode, id }) = entry else { return Ok(None) };
    if mode == FileMode::Submodule || repo.object_size(id)? > Body::MOST_BYTES {
        return Ok(None);
    }
    let bytes = repo.blob(id)?;
    Ok(Body::is_text(&bytes).then_some((entry, Content { mode, body: Body::Text(bytes) })))
}

/// Both lists are ascending.
fn overlap(claimed: &[LineRange], real: &[LineRange]) -> Vec<LineRange> {
    let within = |&(first, last): &LineRange| {
        let reached = &real[real.partition_point(|(_, end)| *end < first)..];
        let touched = reached.iter().take_while(move |(start, _)| *start <= last);
        touched.map(move |&(start, end)| (start.max(first), end.min(last)))
    };
    claimed.iter().flat_map(within).collect()
}
