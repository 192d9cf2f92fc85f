//! Changes that left the working tree, and how they come back.

use std::collections::BTreeSet;
use std::rc::Rc;

use super::content::lines_of;
use super::{Content, Fact, FileWeave};
use crate::model::Mark;
use crate::weave::{Block, Edit, Line, Status, text};

/// A file as it was, and the changes in it that the next state no longer had.
#[derive(Clone, Debug)]
pub struct FileLoss {
    pub earlier: FileWeave,
    /// Places in the earlier weave, ascending.
    pub places: Vec<usize>,
    pub facts: Vec<Fact>,
}

impl FileLoss {
    /// `None` if nothing was lost.
    pub fn new(earlier: FileWeave, mut places: Vec<usize>, facts: Vec<Fact>) -> Option<Self> {
        places.sort_unstable();
        places.dedup();
        places.retain(|place| earlier.weave.lines.get(*place).is_some_and(|line| line.mark().is_some()));
        Some(Self { earlier, places, facts }).filter(|loss| !loss.is_empty())
    }

    pub fn is_empty(&self) -> bool {
        self.places.is_empty() && self.facts.is_empty()
    }

    pub fn lines(&self) -> impl Iterator<Item = &Line> {
        self.places.iter().map(|place| &self.earlier.weave.lines[*place])
    }

    pub fn marks(&self) -> impl Iterator<Item = &Rc<Mark>> {
        self.facts.iter().filter_map(|fact| self.fact(*fact)).chain(self.lines().filter_map(Line::mark))
    }

    /// The mark of `fact`, if that is among what was lost.
    pub fn fact(&self, fact: Fact) -> Option<&Rc<Mark>> {
        self.earlier.facts.get(&fact).filter(|_| self.facts.contains(&fact))
    }

    /// The lost lines, in case they turn up in another file.
    pub fn blocks(&self) -> impl Iterator<Item = Block> {
        Block::at(&self.earlier.weave.lines, &self.places).into_iter().map(Block::in_another_file)
    }

    /// The earlier file with the lost changes as its only ones, for showing them.
    pub fn alone(&self) -> FileWeave {
        let line = |(at, line): (usize, &Line)| match self.places.binary_search(&at) {
            Ok(_) => Some(line.clone()),
            Err(_) => line.is_visible().then(|| Line::new(&line.text, Status::Kept)),
        };
        let mut file = self.earlier.clone();
        file.weave.lines = self.earlier.weave.lines.iter().enumerate().filter_map(line).collect();
        file.facts.retain(|fact, _| self.facts.contains(fact));
        file
    }

    /// Only the selected part of this loss.
    pub fn of(&self, select: &dyn Fn(&Mark) -> bool) -> Option<Self> {
        let lines = &self.earlier.weave.lines;
        let places =
            self.places.iter().copied().filter(|at| lines[*at].mark().is_some_and(|mark| select(mark)));
        let facts =
            self.facts.iter().copied().filter(|fact| self.fact(*fact).is_some_and(|mark| select(mark)));
        Self::new(self.earlier.clone(), places.collect(), facts.collect())
    }

    /// The part that `file` does not have, committed or not.
    pub fn missing_from(&self, file: &FileWeave) -> Option<Self> {
        let pieces = file.weave.graft(&self.earlier.weave, &self.places).pieces;
        let is_missing = |fact: &Fact| match fact {
            Fact::Created => file.mode.is_none(),
            Fact::Renamed => false,
            _ => file.mode != self.earlier.mode,
        };
        let facts = self.facts.iter().copied().filter(is_missing).collect();
        Self::new(self.earlier.clone(), pieces.into_iter().flat_map(|piece| piece.from).collect(), facts)
    }
}

impl FileWeave {
    /// Takes back from `loss` whatever `content` holds whole and in its old place, under its old marks.
    /// Returns whether anything came back. `observe` must follow.
    pub fn restore(&mut self, loss: &mut FileLoss, content: Option<&Content>, edit: Edit) -> bool {
        let mode = content.map(|content| content.mode);
        let new = text::split(lines_of(content.cloned()));
        // Another's deletion gives way only to the file that it removed.
        let mut file =
            if self.mode.is_none() && mode.is_some() { self.without(&|_| true) } else { self.clone() };
        if mode.is_none() && loss.fact(Fact::Deleted).is_none() {
            return false;
        }
        let back = file.weave.restore(&loss.earlier.weave, &loss.places, &new, edit);
        let same_file = !back.is_empty() || loss.earlier.weave.visible() == new;
        let is_back = |fact: &Fact| match fact {
            Fact::Created => same_file && file.base.is_none() && file.mode.is_none(),
            Fact::Deleted => mode.is_none() && file.base.is_some() && file.mode.is_some(),
            Fact::Mode => {
                mode == loss.earlier.mode && file.mode != mode && (file.mode.is_some() || same_file)
            }
            _ => false,
        };
        let (facts, still_lost): (Vec<Fact>, Vec<Fact>) = loss.facts.iter().partition(|fact| is_back(fact));
        if back.is_empty() && facts.is_empty() {
            return false;
        }
        file.take_facts(loss, &facts);
        *self = file;
        loss.facts = still_lost;
        loss.places.retain(|place| back.binary_search(place).is_err());
        true
    }

    /// The changes that `later`, which was made from this file's own marks, no longer has.
    pub fn loss_to(&self, later: &Self) -> Option<FileLoss> {
        let kept: BTreeSet<_> = later.weave.marks().map(|mark| (mark.id, mark.owner())).collect();
        let is_lost = |line: &Line| line.mark().is_some_and(|mark| !kept.contains(&(mark.id, mark.owner())));
        let places = (0..self.weave.lines.len()).filter(|at| is_lost(&self.weave.lines[*at])).collect();
        let facts =
            self.facts.keys().filter(|fact| !later.facts.contains_key(fact) && **fact != Fact::Renamed);
        FileLoss::new(self.clone(), places, facts.copied().collect())
    }

    fn take_facts(&mut self, loss: &FileLoss, facts: &[Fact]) {
        for fact in facts {
            self.facts.extend(loss.fact(*fact).map(|mark| (*fact, mark.clone())));
            self.mode = loss.earlier.mode;
        }
    }

    /// This file with `loss` merged in. `None` if that would overwrite something.
    pub fn with_rescued(&self, loss: &FileLoss) -> Option<Self> {
        let replaces_all = self.is_whole() || loss.earlier.is_whole() || loss.fact(Fact::Deleted).is_some();
        if replaces_all && self.mode.is_some() && (!self.is_clean() || self.base != loss.earlier.base) {
            return None;
        }
        let mut file = self.without(&|_| self.mode.is_none());
        if file.mode.is_none() {
            // The base no longer has the file either, so all of it comes back as a new one.
            let creation = loss.marks().next()?.clone();
            let mut copy = Self { path: self.path.clone(), ..loss.earlier.clone() };
            copy.mode?;
            copy.facts
                .insert(Fact::Renamed, loss.earlier.facts.get(&Fact::Created).cloned().unwrap_or(creation));
            copy.make_copy();
            return Some(copy);
        }
        file.weave = file.weave.graft(&loss.earlier.weave, &loss.places).weave;
        let applies =
            |fact: &Fact| matches!(fact, Fact::Deleted | Fact::Mode) && file.mode != loss.earlier.mode;
        let facts: Vec<Fact> = loss.facts.iter().copied().filter(applies).collect();
        file.take_facts(loss, &facts);
        file.settle(false);
        Some(file)
    }
}
