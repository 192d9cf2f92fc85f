//! Lists a file's changes by owner, with line numbers.

use std::collections::BTreeSet;
use std::rc::Rc;

use foldhash::HashMap;

use super::{Fact, FileWeave, Line, Weave};
use crate::model::{ChangeId, Credit, Mark, Owner, Timestamp};

/// First and last line, counted from 1.
pub type LineRange = (usize, usize);

pub struct NumberedLine<'a> {
    pub line: &'a Line,
    /// The line's number in the base, or for an added line that of the next base line.
    pub base: usize,
    /// Likewise in the working file.
    pub working: usize,
}

/// All that one owner did to one file, from one HEAD and known in one way.
#[derive(Clone, Debug)]
pub struct Change {
    /// With the time of the latest part.
    pub credit: Credit,
    /// In the working file.
    pub added: Vec<LineRange>,
    /// In the base.
    pub removed: Vec<LineRange>,
    pub facts: Vec<Fact>,
    /// Other owners whose uncommitted changes must go in first.
    pub depends_on: BTreeSet<Owner>,
}

impl Change {
    pub fn owner(&self) -> &Owner {
        &self.credit.owner
    }

    pub fn added_count(&self) -> usize {
        count(&self.added)
    }

    pub fn removed_count(&self) -> usize {
        count(&self.removed)
    }
}

fn count(ranges: &[LineRange]) -> usize {
    ranges.iter().map(|(first, last)| last + 1 - first).sum()
}

fn extend(ranges: &mut Vec<LineRange>, number: usize) {
    match ranges.last_mut() {
        Some((_, last)) if *last + 1 == number => *last = number,
        _ => ranges.push((number, number)),
    }
}

impl Weave {
    pub fn numbered(&self) -> impl Iterator<Item = NumberedLine<'_>> {
        let (mut base, mut working) = (1, 1);
        self.lines.iter().map(move |line| {
            let numbered = NumberedLine { line, base, working };
            base += usize::from(line.in_base());
            working += usize::from(line.is_visible());
            numbered
        })
    }
}

impl FileWeave {
    /// In the order in which they first appear.
    pub fn changes(&self) -> Vec<Change> {
        let mut list = ChangeList::default();
        for mark in self.marks() {
            list.owners.entry(mark.id).or_default().insert(mark.owner());
        }
        for (fact, mark) in self.facts() {
            list.entry(mark).facts.push(fact);
        }
        if self.is_whole() {
            if let Some(mark) = self.weave().marks().next() {
                let facts = &mut list.entry(mark).facts;
                facts.push(self.whole_kind());
            }
            return list.changes;
        }
        for NumberedLine { line, base, working } in self.weave().numbered() {
            if let Some(mark) = line.added() {
                extend(&mut list.entry(mark).added, working);
            } else if let Some(mark) = line.removed() {
                extend(&mut list.entry(mark).removed, base);
            }
        }
        list.changes
    }
}

#[derive(Default)]
struct ChangeList<'a> {
    changes: Vec<Change>,
    owners: HashMap<ChangeId, BTreeSet<&'a Owner>>,
    positions: HashMap<(Credit, BTreeSet<Owner>), usize>,
    last: Option<(&'a Rc<Mark>, usize)>,
}

impl<'a> ChangeList<'a> {
    fn entry(&mut self, mark: &'a Rc<Mark>) -> &mut Change {
        if let Some((_, at)) = self.last.filter(|(last, _)| Rc::ptr_eq(last, mark)) {
            return &mut self.changes[at];
        }
        let needed = mark.needs.iter().filter_map(|id| self.owners.get(id)).flatten();
        let depends_on: BTreeSet<Owner> =
            needed.filter(|owner| **owner != mark.owner()).copied().cloned().collect();
        let timeless = Credit { at: Timestamp::default(), ..mark.credit.clone() };
        let at = *self.positions.entry((timeless.clone(), depends_on.clone())).or_insert_with(|| {
            let change =
                Change { credit: timeless, added: vec![], removed: vec![], facts: vec![], depends_on };
            self.changes.push(change);
            self.changes.len() - 1
        });
        self.last = Some((mark, at));
        let change = &mut self.changes[at];
        change.credit.at = change.credit.at.max(mark.credit.at);
        change
    }
}
