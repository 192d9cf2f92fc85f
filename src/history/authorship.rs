//! One commit's lines by author, in the same form wherever the knowledge came from.

use std::collections::BTreeSet;
use std::rc::Rc;

use serde::Serialize;

use crate::ledger::CommitRecord;
use crate::model::{Actor, Credit, ObjectId, Owner, PatchOrigin, RepoPath, State};
use crate::weave::{FileOutline, LineRange, Status};

/// Who wrote some lines, and in what circumstances.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Author {
    pub owner: Owner,
    /// HEAD when the lines were written.
    pub base_head: Option<ObjectId>,
    pub ticket: Option<String>,
    pub patch: Option<PatchOrigin>,
}

impl Author {
    pub fn named(owner: Owner) -> Self {
        Self { owner, base_head: None, ticket: None, patch: None }
    }

    /// All that nobody reported is one author, whenever it was written.
    pub fn of(credit: &Credit) -> Self {
        let Credit { owner, base_head, ticket, patch, .. } = credit.clone();
        if owner.state() == State::Unattributed && patch.is_none() {
            return Self::named(owner);
        }
        Self { owner, base_head, ticket, patch }
    }

    /// Whether an agent is known, and not just presumed, to have written the lines.
    pub fn is_certain(&self) -> bool {
        match self.owner.state() {
            State::Owned | State::Shared => true,
            State::Presumed => false,
            State::Unattributed | State::Common => self.sub().is_some(),
        }
    }

    /// The sub whose patch the lines came from.
    pub fn sub(&self) -> Option<&str> {
        self.patch.as_ref()?.sub.as_deref()
    }
}

/// What one author did to one file.
#[derive(Clone, Debug)]
pub struct Part {
    pub path: RepoPath,
    pub author: Rc<Author>,
    /// Ascending, in the file as committed.
    pub added: Vec<LineRange>,
    pub removed: usize,
}

impl Part {
    pub fn added_count(&self) -> usize {
        self.added.iter().map(|(first, last)| last + 1 - first).sum()
    }

    pub(super) fn add(&mut self, (first, last): LineRange) {
        match self.added.last_mut() {
            Some((_, end)) if *end + 1 == first => *end = last,
            _ => self.added.push((first, last)),
        }
    }

    /// The part of `parts`, which are all of one file, that is `author`'s.
    pub(super) fn of<'a>(parts: &'a mut Vec<Self>, path: &RepoPath, author: &Rc<Author>) -> &'a mut Self {
        let at = parts.iter().position(|part| part.author == *author).unwrap_or_else(|| {
            parts.push(Self { path: path.clone(), author: author.clone(), added: Vec::new(), removed: 0 });
            parts.len() - 1
        });
        &mut parts[at]
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Source {
    Ledger,
    Note,
}

#[derive(Clone, Debug)]
pub struct Authorship {
    pub source: Source,
    pub committer: Option<Actor>,
    /// Those of one file stand together.
    pub parts: Vec<Part>,
    /// The files of which `parts` hold every changed line.
    pub complete: BTreeSet<RepoPath>,
}

impl Authorship {
    pub fn of_record(record: &CommitRecord) -> Self {
        Self {
            source: Source::Ledger,
            committer: record.committer.clone(),
            parts: record.files.iter().flat_map(parts_of).collect(),
            complete: record.files.iter().map(|file| file.path.clone()).collect(),
        }
    }

    /// The parts that may be credited to an agent outside this machine.
    pub fn certain(&self) -> impl Iterator<Item = &Part> {
        self.parts.iter().filter(|part| part.author.is_certain())
    }

    /// Each added stretch of `path` with its author, in the file's order.
    pub fn stretches(&self, path: &RepoPath) -> Vec<(LineRange, Rc<Author>)> {
        let parts = self.parts.iter().filter(|part| part.path == *path);
        let mut stretches: Vec<_> =
            parts.flat_map(|part| part.added.iter().map(|range| (*range, part.author.clone()))).collect();
        stretches.sort_by_key(|(range, _)| *range);
        stretches
    }
}

fn parts_of(file: &FileOutline) -> Vec<Part> {
    let mut parts = Vec::new();
    for mark in file.facts.values() {
        Part::of(&mut parts, &file.path, &Rc::new(Author::of(&mark.credit)));
    }
    let mut statuses = file.statuses().peekable();
    let mut line = 1;
    while let Some(status) = statuses.next() {
        let count = 1 + std::iter::from_fn(|| statuses.next_if_eq(&status)).count();
        if let Status::Added(mark) | Status::Removed(mark) = &status {
            let part = Part::of(&mut parts, &file.path, &Rc::new(Author::of(&mark.credit)));
            if let Status::Removed(_) = status {
                part.removed += count;
                continue;
            }
            part.add((line, line + count - 1));
        }
        line += count;
    }
    parts
}
