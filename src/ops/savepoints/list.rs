//! `savepoint list`.

use super::Selection;
use crate::savepoint::{Document, Filter, Savepoint};

/// Oldest first, after any with no readable time. `last` keeps only that many of the newest.
pub fn list<'a>(selection: &'a Selection, filter: &Filter, last: Option<usize>) -> Vec<Savepoint<'a>> {
    let all = selection.documents.iter().flat_map(Document::savepoints);
    let mut found: Vec<Savepoint> = all.filter(|savepoint| filter.admits(savepoint.tag)).collect();
    found.sort_by_cached_key(|savepoint| savepoint.tag.instant());
    found.split_off(last.map_or(0, |count| found.len().saturating_sub(count)))
}
