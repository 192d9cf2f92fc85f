//! The changes that a decision is about, and how a command names them.

use std::collections::{BTreeMap, BTreeSet};

use super::MOST_PLACES;
use super::order::Work;
use crate::guard::selection::{Reach, Selection};
use crate::model::{Actor, shell_word};
use crate::report::review::{FileView, Review};
use crate::weave::{Change, Fact};

/// One change, with its file and that file's number.
pub(super) type Spot<'a> = (usize, &'a FileView, &'a Change);

/// Those that the decision shows, and its commands act on.
pub(super) fn named<'s, 'a>(spots: &'s [Spot<'a>]) -> &'s [Spot<'a>] {
    &spots[..spots.len().min(MOST_PLACES)]
}

/// The changes outside common files, under each key that `group` gives them.
pub(super) fn grouped<'a, K: Ord, Keys: IntoIterator<Item = K>>(
    review: &'a Review,
    group: impl Fn(&'a FileView, &'a Change) -> Keys,
) -> BTreeMap<K, Vec<Spot<'a>>> {
    let mut groups: BTreeMap<K, Vec<Spot>> = BTreeMap::new();
    for (number, file) in review.files.iter().enumerate().filter(|(_, file)| !file.summary.common) {
        for change in &file.summary.changes {
            for key in group(file, change) {
                groups.entry(key).or_default().push((number, file, change));
            }
        }
    }
    groups
}

/// Arguments for the named spots: each file's path, and what `lines` adds to it.
pub(super) fn arguments(spots: &[Spot], lines: impl Fn(&FileView, &Change) -> Option<String>) -> String {
    let word = |&(_, file, change): &Spot| {
        let path = file.summary.path.as_bytes();
        let guard: &[u8] = if path.starts_with(b"-") { b"./" } else { b"" };
        shell_word([guard, path, lines(file, change).unwrap_or_default().as_bytes()].concat())
    };
    named(spots).iter().map(word).collect::<BTreeSet<_>>().into_iter().collect::<Vec<_>>().join(" ")
}

/// What after the path names this owner's changes and no other's: ":3,10-14", or nothing if the file has no other.
pub(super) fn exact_lines(file: &FileView, change: &Change) -> Option<String> {
    if file.owners().len() == 1 {
        return Some(String::new());
    }
    let handles = file.handles.get(change.owner()).filter(|lines| !lines.is_empty())?;
    let numbers: Vec<usize> = handles.iter().copied().collect();
    let range = |run: &[usize]| match run {
        [first, .., last] => format!("{first}-{last}"),
        _ => run[0].to_string(),
    };
    let ranges: Vec<String> = numbers.chunk_by(|a, b| a + 1 == *b).map(range).collect();
    change.facts.iter().all(|fact| *fact == Fact::Created).then(|| format!(":{}", ranges.join(",")))
}

/// The files that a command for `spots` names, with their numbers.
pub(super) fn files<'a>(spots: &[Spot<'a>]) -> Vec<(usize, &'a FileView)> {
    named(spots).iter().map(|&(number, file, _)| (number, file)).collect()
}

/// The work in `files` that would have a commit of them by `by` refused.
pub(super) fn blockers(
    review: &Review,
    by: &Actor,
    reach: Reach,
    files: &[(usize, &FileView)],
) -> BTreeSet<Work> {
    let selection =
        Selection { me: &review.identities[by], reach, paths: &[], agents: &review.agents, founded: None };
    let mut blockers = BTreeSet::new();
    for (number, file) in files {
        let takes = selection.takes(&file.summary);
        for change in &file.summary.changes {
            if takes(change.owner()) {
                let awaited = change.depends_on.iter().filter(|owner| !takes(owner));
                blockers.extend(awaited.map(|owner| (*number, owner.clone())));
            } else if change.owner().involves(by) {
                blockers.insert((*number, change.owner().clone()));
            }
        }
    }
    blockers
}
