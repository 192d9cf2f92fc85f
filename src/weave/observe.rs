//! Brings a weave up to new content, marking what changed.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::rc::Rc;

use super::diff::{self, Hunk};
use super::moves::{self, Block, Moves};
use super::plan::{Comparison, StepKind};
use super::{Line, Status, Text, Weave, nesting, text};
use crate::model::{ChangeId, Credit, Mark, Owner};

/// Who is to be credited with what an observation finds.
#[derive(Clone, Copy)]
pub struct Edit<'a> {
    pub credit: &'a Credit,
    /// Whatever a formatter does to a line, the line keeps its owner.
    pub by_formatter: bool,
    /// Lines that left other files in the same edit.
    pub moved_in: &'a [Block],
}

impl<'a> Edit<'a> {
    pub fn by(credit: &'a Credit) -> Self {
        Self { credit, by_formatter: false, moved_in: &[] }
    }
}

impl Weave {
    /// Returns the places, in the weave as it was, of the changes that `content` no longer has.
    pub fn observe(&mut self, content: Vec<u8>, edit: Edit, ids: &mut ChangeId) -> Vec<usize> {
        self.observe_lines(&text::split(content), edit, ids)
    }

    pub(super) fn observe_lines(&mut self, new: &[Text], edit: Edit, ids: &mut ChangeId) -> Vec<usize> {
        if self.version(&|_| false).eq(new) {
            let lost = (0..self.lines.len()).filter(|place| self.lines[*place].mark().is_some()).collect();
            self.undo(|_| true);
            return lost;
        }
        let sides = Comparison::new(self, new, &edit.credit.owner, edit.by_formatter);
        let steps = sides.steps();
        let mut rewrite = Rewrite {
            moves: moves::find(&sides, &steps, edit.moved_in),
            sides: &sides,
            credit: edit.credit,
            ids,
            lines: self.lines.iter().cloned().map(Some).collect(),
            inserted: BTreeMap::new(),
            lost: BTreeSet::new(),
            reindented: BTreeMap::new(),
        };
        for (kind, hunk) in &steps {
            match kind {
                StepKind::Reformat => rewrite.reformat(hunk),
                StepKind::Change => rewrite.change(hunk),
            }
        }
        let (lines, lost) = rewrite.finish();
        self.lines = lines;
        self.cancel_out();
        lost
    }
}

/// Edits to a weave, addressed by its places before any of them.
struct Rewrite<'a> {
    sides: &'a Comparison<'a>,
    credit: &'a Credit,
    ids: &'a mut ChangeId,
    moves: Moves,
    /// `None` where an added line is gone.
    lines: Vec<Option<Line>>,
    /// New lines, by the place that they precede.
    inserted: BTreeMap<usize, Vec<Line>>,
    lost: BTreeSet<usize>,
    /// Visible lines whose indent or kind of line ending changed, each with that change's id if it is a base line.
    reindented: BTreeMap<usize, Option<ChangeId>>,
}

impl Rewrite<'_> {
    fn fresh_mark(&mut self) -> Mark {
        Mark::new(self.ids.take_next(), self.credit.clone())
    }

    fn set(&mut self, place: usize, status: Status) {
        self.lines[place] = Some(Line::new(&self.sides.lines[place].text, status));
    }

    fn delete(&mut self, place: usize, mark: &Rc<Mark>) {
        if self.sides.lines[place].in_base() {
            self.set(place, Status::Removed(mark.clone()));
        } else {
            self.lines[place] = None;
        }
    }

    fn insert(&mut self, place: usize, new: usize, mark: Rc<Mark>) {
        self.inserted.entry(place).or_default().push(Line::new(&self.sides.new[new], Status::Added(mark)));
    }

    fn reformat(&mut self, hunk: &Hunk) {
        let sides = self.sides;
        let mut added = hunk.old.clone().filter_map(|old| sides.added(old));
        let was_added = added.next().map(|first| {
            added.fold(first.clone(), |all, next| {
                if all.owner() == next.owner() {
                    all
                } else {
                    Rc::new(all.with_owner(all.owner().joined(next.owner())))
                }
            })
        });
        let is_base = was_added.is_none();
        let mark = was_added.unwrap_or_else(|| Rc::new(self.fresh_mark()));
        let (before, after) = (&sides.old[hunk.old.start], &sides.new[hunk.new.start]);
        if before.indent() != after.indent()
            || matches!((before.ending(), after.ending()), (b"\n", b"\r\n") | (b"\r\n", b"\n"))
        {
            self.reindented.extend(hunk.old.clone().map(|old| (old, is_base.then_some(mark.id))));
        }
        // A formatter may change any byte, so the earlier form is kept: it may be what is staged.
        let was_reworded = |old: &usize| sides.by_formatter && sides.added(*old).is_some();
        self.lost.extend(hunk.old.clone().filter(was_reworded).map(|old| sides.places[old]));
        for old in hunk.old.clone() {
            self.delete(sides.places[old], &mark);
        }
        for new in hunk.new.clone() {
            self.insert(sides.places[hunk.old.end - 1] + 1, new, mark.clone());
        }
    }

    fn change(&mut self, hunk: &Hunk) {
        let span = self.sides.span(&hunk.old);
        let put_back = self.put_back(&span, &hunk.new);
        let reverted: BTreeSet<ChangeId> =
            put_back.iter().filter_map(|(place, _)| Some(self.sides.lines[*place].mark()?.id)).collect();
        let (mut place_at, mut new_at) = (span.start, hunk.new.start);
        for (place, new) in put_back {
            self.replace(place_at..place, new_at..new, &reverted);
            self.set(place, Status::Kept);
            self.lost.insert(place);
            (place_at, new_at) = (place + 1, new + 1);
        }
        self.replace(place_at..span.end, new_at..hunk.new.end, &reverted);
    }

    /// Pairs removed base lines in `span` with the new lines that bring them back.
    fn put_back(&self, span: &Range<usize>, new: &Range<usize>) -> Vec<(usize, usize)> {
        let lines = self.sides.lines;
        let typed = &self.sides.new[new.clone()];
        let removed: Vec<usize> = span.clone().filter(|place| lines[*place].removed().is_some()).collect();
        if removed.is_empty() || typed.is_empty() {
            return Vec::new();
        }
        let texts: Vec<Text> = removed.iter().map(|place| lines[*place].text.clone()).collect();
        let pairs: BTreeMap<usize, usize> =
            diff::pairs(&texts, typed).into_iter().map(|(old, at)| (removed[old], new.start + at)).collect();
        if pairs.len() == typed.len() {
            return pairs.into_iter().collect();
        }
        // A brace in new code is not the brace of the function that was removed there.
        let is_back = |run: &&[usize]| {
            let whole = run.iter().all(|place| pairs.contains_key(place));
            let own = lines[run[0]].mark().is_some_and(|mark| !self.sides.is_foreign(mark));
            (whole || own)
                && run.iter().any(|place| pairs.contains_key(place) && lines[*place].text.is_significant())
        };
        let runs = removed.chunk_by(|a, b| a + 1 == *b && lines[*a].mark() == lines[*b].mark());
        runs.filter(is_back).flatten().filter_map(|place| Some((*place, *pairs.get(place)?))).collect()
    }

    /// Deletes the visible lines in `span` and puts the `new` lines in their stead.
    fn replace(&mut self, span: Range<usize>, new: Range<usize>, reverted: &BTreeSet<ChangeId>) {
        let lines = self.sides.lines;
        let deleted: Vec<usize> = span.clone().filter(|place| lines[*place].is_visible()).collect();
        if deleted.is_empty() && new.is_empty() {
            return;
        }
        let place = deleted.last().map_or_else(|| self.insertion_place(&span), |last| last + 1);
        let mut mark = self.fresh_mark();
        let mut rewritten: Vec<&Rc<Mark>> = Vec::new();
        let mut orphaned = Vec::new();
        for &at in &deleted {
            let Some(old) = lines[at].added() else { continue };
            // Git wrote a conflict's markers and its copies of the base, so clearing them away shares nothing.
            if old.is_scaffolding() {
                continue;
            }
            if self.is_only_reformatted(at) {
                // Nobody wrote this line, so the editor takes it over as they would the base line.
                orphaned.extend((!self.has_been_put_back(at - 1)).then_some(at - 1));
                continue;
            }
            if !self.moves.departed.contains(&at) {
                self.lost.insert(at);
                let counts = !(reverted.contains(&old.id)
                    || (self.sides.is_foreign(old) && lines[at].text.is_blank()));
                if counts && rewritten.last() != Some(&old) {
                    rewritten.push(old);
                }
            }
        }
        let only_blanks = self.sides.new[new.clone()].iter().all(Text::is_blank);
        if let Some(first) = rewritten.first().filter(|_| self.sides.by_formatter) {
            mark = first
                .with_owner(rewritten.iter().fold(first.owner().clone(), |all, old| all.joined(old.owner())));
        } else if let Some(first) = rewritten.first().filter(|_| !new.is_empty()) {
            // A rewrite carries on the change that it cuts into, and has the same dependencies.
            (mark.id, mark.displaced) = (first.id, first.displaced);
            for old in &rewritten {
                mark.needs.extend(&old.needs);
                if self.sides.is_foreign(old) && !only_blanks {
                    mark.credit.owner = mark.owner().joined(old.owner());
                    mark.needs.insert(old.id);
                }
            }
        } else if deleted.iter().all(|at| !lines[*at].in_base()) && !new.is_empty() {
            let enclosing = self.enclosing(deleted.first().map_or(place, |first| *first)..place);
            match enclosing.first() {
                Some(block) if only_blanks || self.sides.by_formatter => mark = Mark::clone(block),
                _ => mark.needs.extend(enclosing.iter().map(|block| block.id)),
            }
        }

        let mark = Rc::new(mark);
        self.share_removals(&deleted, mark.owner());
        for at in deleted {
            self.delete(at, &mark);
        }
        for at in orphaned {
            self.set(at, Status::Removed(mark.clone()));
        }
        self.insert_new(place, new, &mark);
    }

    fn insert_new(&mut self, place: usize, new: Range<usize>, mark: &Rc<Mark>) {
        let inside_typed =
            [new.start, new.end.saturating_sub(1)].iter().all(|at| !self.moves.arrived.contains_key(at));
        for at in new {
            let own = self.moves.arrived.get(&at).map(|(came_with, shared)| {
                let mut moved = Mark { needs: mark.needs.clone(), ..Mark::clone(came_with) };
                if *shared {
                    moved.credit.owner = moved.owner().joined(mark.owner());
                }
                moved.needs.extend((inside_typed || *shared).then_some(mark.id));
                Rc::new(moved)
            });
            self.insert(place, at, own.unwrap_or_else(|| mark.clone()));
        }
    }

    fn has_been_put_back(&self, place: usize) -> bool {
        self.lines[place].as_ref().is_some_and(Line::is_visible)
    }

    /// Whether the added line at `place` is the base line before it in another layout.
    fn is_only_reformatted(&self, place: usize) -> bool {
        let line = &self.sides.lines[place];
        place.checked_sub(1).map(|before| &self.sides.lines[before]).is_some_and(|before| {
            before.removed().map(|mark| mark.id) == line.added().map(|mark| mark.id)
                && before.text.skeleton(false) == line.text.skeleton(false)
        })
    }

    /// Where a replacement is deleted or rewritten, the removal that it stood for has two authors.
    fn share_removals(&mut self, deleted: &[usize], editor: &Owner) {
        let lines = self.sides.lines;
        let mut seen_to = 0;
        for &at in deleted {
            let Some(old) = lines[at].added().filter(|old| old.owner() != editor) else { continue };
            if lines[at].text.is_blank() || self.is_only_reformatted(at) || self.sides.by_formatter {
                continue;
            }
            let before = (seen_to..at).rev().take_while(|place| lines[*place].mark().is_some());
            for place in before {
                if let Some(removal) = lines[place].removed().filter(|removal| removal.id == old.id)
                    && !self.has_been_put_back(place)
                {
                    let mut shared = removal.with_owner(removal.owner().joined(editor));
                    shared.needs.insert(removal.id);
                    self.set(place, Status::Removed(Rc::new(shared)));
                    self.lost.insert(place);
                }
            }
            seen_to = at;
        }
    }

    /// Where committed lines had been moved and are now deleted from their new place, their removal has two authors.
    fn share_moves(&mut self) {
        let (sides, editor) = (self.sides, &self.credit.owner);
        let key = |line: &Line| Some((line.mark()?.owner().clone(), line.text.skeleton(false)));
        let is_foreign = |line: &&Line| {
            line.added().is_some_and(|mark| sides.is_foreign(mark)) && line.text.is_significant()
        };
        let mut gone: BTreeSet<_> =
            self.lost.iter().map(|at| &sides.lines[*at]).filter(is_foreign).filter_map(key).collect();
        if gone.is_empty() || sides.by_formatter {
            return;
        }
        for kept in self.lines.iter().flatten().filter(is_foreign).filter_map(key) {
            gone.remove(&kept);
        }
        let places: Vec<usize> = (0..self.lines.len()).collect();
        let removal = |at: usize| sides.lines[at].removed();
        for run in places.chunk_by(|a, b| removal(*a) == removal(*b)).filter(|run| removal(run[0]).is_some())
        {
            let is_gone = |at: &usize| key(&sides.lines[*at]).is_some_and(|line| gone.contains(&line));
            let telling: Vec<usize> =
                run.iter().copied().filter(|at| sides.lines[*at].text.is_significant()).collect();
            let whole = !telling.is_empty() && telling.iter().all(is_gone);
            for &at in run.iter().filter(|at| whole || is_gone(at)) {
                if let Some(mark) = self.lines[at]
                    .as_ref()
                    .and_then(Line::removed)
                    .filter(|mark| !mark.owner().involves_any(editor))
                {
                    let mut shared = mark.with_owner(mark.owner().joined(editor));
                    shared.needs.insert(mark.id);
                    self.set(at, Status::Removed(Rc::new(shared)));
                }
            }
        }
    }

    /// An insertion goes after removed lines, unless that would part them from their replacement.
    fn insertion_place(&self, gap: &Range<usize>) -> usize {
        let lines = self.sides.lines;
        let next = lines.get(gap.end).and_then(Line::added);
        let replaced = |place: &usize| {
            lines[*place]
                .mark()
                .zip(next)
                .is_some_and(|(a, b)| a.id == b.id || (a.owner() == b.owner() && self.sides.is_foreign(b)))
        };
        gap.clone().find(replaced).unwrap_or(gap.end)
    }

    /// Other owners' changes that have lines on both sides of `gap`, with no base line between.
    fn enclosing(&self, gap: Range<usize>) -> Vec<Rc<Mark>> {
        let lines = self.sides.lines;
        let before: Vec<&Rc<Mark>> = lines[..gap.start].iter().rev().map_while(Line::added).collect();
        let after: Vec<&Rc<Mark>> = lines[gap.end..].iter().map_while(Line::added).collect();
        let mut enclosing: Vec<&Rc<Mark>> = match (before.first(), after.first()) {
            (Some(a), Some(b)) if a.owner() == b.owner() => vec![a, b],
            _ => Vec::new(),
        };
        let later: BTreeSet<(ChangeId, &Owner)> = after.iter().map(|mark| (mark.id, mark.owner())).collect();
        enclosing.extend(before.iter().filter(|mark| later.contains(&(mark.id, mark.owner()))));
        enclosing.dedup();
        enclosing.into_iter().filter(|mark| self.sides.is_foreign(mark)).cloned().collect()
    }

    /// Added lines that were re-indented along with the base lines next to them only fit once those are committed.
    fn tie_to_reindents(&mut self) {
        let sides = self.sides;
        let reindented: Vec<(usize, Option<ChangeId>)> =
            std::mem::take(&mut self.reindented).into_iter().collect();
        let follows = |a: usize, b: usize| (a + 1..b).all(|old| sides.old[old].is_blank());
        for run in reindented.chunk_by(|a, b| follows(a.0, b.0)) {
            let Some(mut nearest) = run.iter().find_map(|(_, id)| *id) else { continue };
            for (old, id) in run {
                nearest = id.unwrap_or(nearest);
                let lines = self.inserted.get_mut(&(sides.places[*old] + 1)).filter(|_| id.is_none());
                for mark in lines.into_iter().flatten().filter_map(Line::mark_mut) {
                    if sides.is_foreign(mark) {
                        Rc::make_mut(mark).needs.insert(nearest);
                    }
                }
            }
        }
    }

    fn finish(mut self) -> (Vec<Line>, Vec<usize>) {
        self.share_moves();
        self.tie_to_reindents();
        let mut lines = Vec::with_capacity(self.lines.len());
        let mut written = Vec::new();
        let mut inserted = self.inserted.into_iter().peekable();
        for (place, line) in self.lines.into_iter().chain([None]).enumerate() {
            let start = lines.len();
            lines.extend(
                inserted.next_if(|(before, _)| *before == place).into_iter().flat_map(|(_, new)| new),
            );
            written.extend(start..lines.len());
            lines.extend(line);
        }
        nesting::tie_to_blocks(&mut lines, &written);
        (lines, self.lost.into_iter().collect())
    }
}
