//! Carries a patch's changes over to files that have moved on, by a three-way merge.
//!
//! Changes that merely touch are both kept, where git would stop. Changes to the same lines never are.

use std::ops::Range;

use anyhow::{Result, bail};
use bstr::ByteSlice;
use similar::{Algorithm, DiffTag, capture_diff_slices};

use super::{Cause, Change, Changes, File, Files, Rejection, check_against};
use crate::model::RepoPath;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Onto {
    /// Two insertions at one place conflict, as in git.
    Commit,
    /// Unrelated insertions at one place are both kept, the patch's last, as when two agents append to a file.
    WorkingTree,
}

/// Old lines, and the new lines that stand in their place, both counted from 0.
pub type Edit = (Range<usize>, Range<usize>);

/// Each edit is moved as far down as it can slide, so that one change always gets one position.
pub fn line_edits(old: &[&[u8]], new: &[&[u8]]) -> Vec<Edit> {
    let mut edits: Vec<Edit> = Vec::new();
    for op in capture_diff_slices(Algorithm::Myers, old, new) {
        let (tag, removed, added) = op.as_tag_tuple();
        match edits.last_mut() {
            _ if tag == DiffTag::Equal => {}
            Some(last) if last.0.end == removed.start && last.1.end == added.start => {
                (last.0.end, last.1.end) = (removed.end, added.end);
            }
            _ => edits.push((removed, added)),
        }
    }
    let mut limit = old.len();
    for (removed, added) in edits.iter_mut().rev() {
        while removed.end < limit
            && if Range::is_empty(removed) {
                new[added.start] == new[added.end]
            } else {
                Range::is_empty(added) && old[removed.start] == old[removed.end]
            }
        {
            (*removed, *added) = (removed.start + 1..removed.end + 1, added.start + 1..added.end + 1);
        }
        limit = removed.start;
    }
    edits
}

/// The same changes, made to `target`. `renamed` tells where a file that `target` lacks has gone.
pub fn carry(
    changes: &Changes,
    target: &dyn Files,
    onto: Onto,
    renamed: &dyn Fn(&RepoPath) -> Result<Option<RepoPath>>,
) -> Result<Changes> {
    let mut carried = Changes::new();
    let moved_away: std::collections::BTreeSet<&RepoPath> =
        changes.values().filter_map(|change| change.moved_from.as_ref()).collect();
    for (path, change) in changes {
        let mut path = path.clone();
        let mut current = target.file(&path)?;
        if current.is_none()
            && change.before.is_some()
            && !moved_away.contains(&path)
            && let Some(new_path) = renamed(&path)?.filter(|new_path| !changes.contains_key(new_path))
        {
            current = target.file(&new_path)?;
            path = new_path;
        }
        let origin =
            change.moved_from.as_ref().and_then(|from| Some((from, changes.get(from)?.before.as_ref()?)));
        let after = match (origin, &change.after) {
            // What was done to a file meanwhile moves with it.
            (Some((from, base)), Some(after)) if current == change.before => {
                merge(from, Some(base), target.file(from)?.as_ref(), Some(after), onto)?
            }
            (_, None) if moved_away.contains(&path) => None,
            _ => merge(&path, change.before.as_ref(), current.as_ref(), change.after.as_ref(), onto)?,
        };
        if after != current {
            carried.insert(path, Change { before: current, after, moved_from: change.moved_from.clone() });
        }
    }
    if carried.is_empty() {
        bail!(Rejection::AlreadyApplied);
    }
    check_against(&carried, target)?;
    Ok(carried)
}

fn merge(
    path: &RepoPath,
    base: Option<&File>,
    current: Option<&File>,
    patched: Option<&File>,
    onto: Onto,
) -> Result<Option<File>, Rejection> {
    if current == base || current == patched {
        return Ok(patched.cloned());
    }
    let replaced = |reason: &str| Rejection::conflict(path, Cause::Replaced, reason);
    let (base, current, patched) = match (base, current, patched) {
        (Some(base), Some(current), Some(patched)) => (base, current, patched),
        (None, ..) => return Err(replaced("the patch creates it, but it exists")),
        (_, None, _) => return Err(replaced("it has been deleted since the patch was made")),
        (.., None) => return Err(replaced("the patch deletes it, but it has changed since")),
    };
    let all = [base, current, patched];
    if !all.iter().all(|file| file.mode.is_file()) && base != patched {
        return Err(replaced("it has been replaced since the patch was made"));
    }
    let content = if patched.content == base.content {
        current.content.clone()
    } else if current.content == base.content || current.content == patched.content {
        patched.content.clone()
    } else if all.iter().any(|file| file.content.contains(&0)) {
        return Err(replaced("it is binary, and has changed since the patch was made"));
    } else {
        let [old, new] = in_endings_of(&current.content, [&base.content, &patched.content]);
        merge_lines(&old, &current.content, &new, onto).map_err(|(old, new)| {
            let place = if new.len() > 1 {
                format!("lines {}-{}", new.start + 1, new.end)
            } else {
                format!("line {}", new.start + 1)
            };
            Rejection::conflict(
                path,
                Cause::Overlap { old, new },
                format!("the patch overlaps a later change at {place}"),
            )
        })?
    };
    Ok(Some(File { mode: if patched.mode == base.mode { current.mode } else { patched.mode }, content }))
}

/// A file that has been converted as a whole keeps its endings, and has not thereby changed in every line.
fn in_endings_of(current: &[u8], versions: [&[u8]; 2]) -> [Vec<u8>; 2] {
    let is_crlf = |text: &[u8]| {
        let (all, with_cr) = (text.find_iter("\n").count(), text.find_iter("\r\n").count());
        (all > 0 && (with_cr == 0 || with_cr == all)).then_some(with_cr > 0)
    };
    versions.map(|text| match (versions.map(is_crlf), is_crlf(current)) {
        ([Some(false), Some(false)], Some(true)) => text.replace("\n", "\r\n"),
        ([Some(true), Some(true)], Some(false)) => text.replace("\r\n", "\n"),
        _ => text.to_vec(),
    })
}

/// Fails with the edit of `current` that is in the way.
fn merge_lines(base: &[u8], current: &[u8], patched: &[u8], onto: Onto) -> Result<Vec<u8>, Edit> {
    let [base, current, patched] =
        [base, current, patched].map(|text| text.lines_with_terminator().collect::<Vec<_>>());
    let theirs = line_edits(&base, &current);
    let mut kept: Vec<(Range<usize>, &[&[u8]])> =
        theirs.iter().map(|(old, new)| (old.clone(), &current[new.clone()])).collect();
    let ours = line_edits(&base, &patched);
    let is_there = |(old, new): &Edit| {
        let at = theirs.partition_point(|other| other.0.end < old.end);
        theirs
            .get(at)
            .is_some_and(|other| holds((&other.0, &current[other.1.clone()]), (old, &patched[new.clone()])))
    };
    if ours.iter().all(is_there) {
        return Ok(current.concat());
    }
    for (old, new) in ours {
        let added = &patched[new];
        let near = theirs[theirs.partition_point(|other| other.0.end < old.start)..]
            .iter()
            .take_while(|other| other.0.start <= old.end);
        if near.clone().any(|other| other.0 == old && current[other.1.clone()] == *added) {
            continue;
        }
        if let Some(other) =
            near.clone().find(|other| clash((&old, added), (&other.0, &current[other.1.clone()]), onto))
        {
            return Err(other.clone());
        }
        kept.push((old, added));
    }
    kept.sort_by_key(|(old, _)| (old.start, old.end));
    let mut lines: Vec<&[u8]> = Vec::new();
    let mut copied = 0;
    for (old, added) in kept {
        lines.extend(&base[copied..old.start]);
        lines.extend(added);
        copied = old.end;
    }
    lines.extend(&base[copied..]);
    match theirs.last() {
        Some(last) if lines.iter().rev().skip(1).any(|line| !line.ends_with(b"\n")) => Err(last.clone()),
        _ => Ok(lines.concat()),
    }
}

/// Whether `outer` is `inner`, alone or run together with changes to the lines beside it.
fn holds(outer: (&Range<usize>, &[&[u8]]), inner: (&Range<usize>, &[&[u8]])) -> bool {
    if outer.0 == inner.0 {
        return outer.1 == inner.1;
    }
    let (Some(above), Some(below)) =
        (inner.0.start.checked_sub(outer.0.start), outer.0.end.checked_sub(inner.0.end))
    else {
        return false;
    };
    // Lines that are only added or only removed leave nothing to show that they stand in the same place.
    (1..=inner.1.len()).contains(&inner.0.len())
        && (outer.1.get(above..).is_some_and(|rest| rest.starts_with(inner.1))
            || outer.1[..outer.1.len().saturating_sub(below)].ends_with(inner.1))
}

/// For two edits that overlap or touch, each given as its old lines and what it puts there.
fn clash(ours: (&Range<usize>, &[&[u8]]), theirs: (&Range<usize>, &[&[u8]]), onto: Onto) -> bool {
    let overlap = ours.0.start < theirs.0.end && theirs.0.start < ours.0.end;
    let same_place = ours.0 == theirs.0 && onto == Onto::Commit;
    // An insertion at the edge of a deleted block may have belonged inside it.
    let orphaned = (ours.0.is_empty() && theirs.1.is_empty()) || (theirs.0.is_empty() && ours.1.is_empty());
    // If much of what one adds is in the other, this is one change made twice, and merging would double it.
    let (fewer, more) = if ours.1.len() <= theirs.1.len() { (ours.1, theirs.1) } else { (theirs.1, ours.1) };
    let more: foldhash::HashSet<&[u8]> = more.iter().copied().collect();
    let telling = || fewer.iter().filter(|line| line.iter().any(u8::is_ascii_alphanumeric));
    let repeated = telling().filter(|line| more.contains(**line)).count();
    overlap || same_place || orphaned || (repeated > 0 && repeated * 2 >= telling().count())
}
