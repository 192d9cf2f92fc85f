//! `log`: who wrote how much of each commit.

use std::collections::HashMap;
use std::rc::Rc;

use anyhow::Result;

use super::with_records;
use crate::git::{LoggedCommit, Walk};
use crate::history::{Author, Authorship, Part, Source, check_note};
use crate::model::{Actor, Owner, RepoPath};
use crate::ops::Workspace;
use crate::report::history::log::{Entry, Share};

/// With an `owner`, only the commits in which they had a hand; `walk.most` then counts those.
pub fn log(workspace: &Workspace, walk: &Walk, owner: Option<&Actor>) -> Result<Vec<Entry>> {
    let commits =
        workspace.repo.log(&Walk { most: walk.most.filter(|_| owner.is_none()), ..walk.clone() })?;
    let mut entries: Vec<Entry> = with_records(workspace, |records| {
        let entry = |commit: LoggedCommit| {
            let mut authorship = records.authorship(commit.id)?;
            if let Some(known) = &mut authorship {
                let paths = &walk.paths;
                known.parts.retain(|part| {
                    paths.is_empty() || paths.iter().any(|folder| part.path.is_within(folder))
                });
                // Git's counts are at hand, and spare an honest note the cost of a diff.
                if known.source == Source::Note && cut_to_counts(&mut known.parts.clone(), &commit) {
                    check_note(&workspace.repo, commit.id, known)?;
                    if commit.parents.len() <= 1 {
                        cut_to_counts(&mut known.parts, &commit);
                    }
                }
            }
            Ok(entry(authorship, commit))
        };
        commits.into_iter().map(entry).collect()
    })?;
    if let Some(owner) = owner {
        let is_theirs = |author: &Author| {
            author.owner.involves(owner)
                || owner.agent().is_some_and(|agent| author.sub() == Some(agent.as_str()))
        };
        entries.retain(|entry| entry.shares.iter().any(|share| is_theirs(&share.author)));
        entries.truncate(walk.most.unwrap_or(usize::MAX));
    }
    Ok(entries)
}

/// Leaves `parts` no more lines than git counts in each file of `commit`. Returns whether they had more.
fn cut_to_counts(parts: &mut Vec<Part>, commit: &LoggedCommit) -> bool {
    let mut left: HashMap<&RepoPath, (usize, usize)> =
        commit.files.iter().map(|file| (&file.path, (file.added, file.removed))).collect();
    let size = |parts: &[Part]| parts.iter().map(|part| 1 + part.added_count() + part.removed).sum::<usize>();
    let claimed = size(parts);
    parts.retain_mut(|part| {
        let Some((added, removed)) = left.get_mut(&part.path) else { return false };
        part.removed = part.removed.min(*removed);
        *removed -= part.removed;
        part.added.retain_mut(|(first, last)| {
            let count = (*last + 1 - *first).min(*added);
            *added -= count;
            *last = *first + count - 1;
            count > 0
        });
        part.removed > 0 || !part.added.is_empty()
    });
    size(parts) < claimed
}

fn entry(authorship: Option<Authorship>, commit: LoggedCommit) -> Entry {
    let (source, committer) =
        authorship.as_ref().map(|known| (known.source, known.committer.clone())).unzip();
    let (mut parts, complete) = authorship.map(|known| (known.parts, known.complete)).unwrap_or_default();
    if commit.parents.len() > 1 {
        // What a resolution removes is mostly conflict markers, which no parent has.
        for part in &mut parts {
            part.removed = 0;
        }
    }

    let mut shares: Vec<Share> = Vec::new();
    let mut count = |author: &Rc<Author>, path: &RepoPath, added: usize, removed: usize| {
        let at = shares.iter().position(|share| share.author == *author).unwrap_or_else(|| {
            shares.push(Share { author: author.clone(), added: 0, removed: 0, files: Vec::new() });
            shares.len() - 1
        });
        shares[at].added += added;
        shares[at].removed += removed;
        shares[at].files.push(path.clone());
    };
    for part in &parts {
        count(&part.author, &part.path, part.added_count(), part.removed);
    }
    let nobody = Rc::new(Author::named(Owner::unattributed()));
    parts.sort_by(|a, b| a.path.cmp(&b.path));
    for file in commit.files.iter().filter(|file| !complete.contains(&file.path)) {
        let from = parts.partition_point(|part| part.path < file.path);
        let known = || parts[from..].iter().take_while(|part| part.path == file.path);
        let added = file.added.saturating_sub(known().map(Part::added_count).sum());
        let removed = file.removed.saturating_sub(known().map(|part| part.removed).sum());
        if added + removed > 0 || known().next().is_none() {
            count(&nobody, &file.path, added, removed);
        }
    }
    shares.sort_by_key(|share| (share.author == nobody, share.author.owner.clone()));
    let LoggedCommit { id, parents, headline, .. } = commit;
    Entry {
        id,
        base_head: parents.first().copied(),
        headline,
        source,
        committer: committer.flatten(),
        shares,
    }
}
