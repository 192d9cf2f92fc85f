//! Reads the difference between a weave's working lines and new content as a series of steps.

use std::ops::Range;
use std::rc::Rc;

use super::diff::{self, Hunk};
use super::{Line, Text, Weave, reformat, slide};
use crate::model::{Mark, Owner};

/// Two versions side by side. Positions in `old` count visible lines.
pub struct Comparison<'a> {
    pub lines: &'a [Line],
    /// Where each visible line stands in `lines`.
    pub places: Vec<usize>,
    pub old: Vec<Text>,
    pub new: &'a [Text],
    pub editor: &'a Owner,
    pub by_formatter: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StepKind {
    /// The same content in another layout: the lines keep their owners.
    Reformat,
    Change,
}

pub type Step = (StepKind, Hunk);

impl<'a> Comparison<'a> {
    pub fn new(weave: &'a Weave, new: &'a [Text], editor: &'a Owner, by_formatter: bool) -> Self {
        let lines = weave.lines();
        let places = (0..lines.len()).filter(|place| lines[*place].is_visible()).collect();
        Self { lines, places, old: weave.visible(), new, editor, by_formatter }
    }

    /// In order, and covering every line that differs.
    pub fn steps(&self) -> Vec<Step> {
        let (old, new) = (diff::bodies(&self.old), diff::bodies(self.new));
        let whole = Hunk { old: 0..old.len(), new: 0..new.len() };
        let hunks = slide::settle(self, diff::anchored_hunks(&old, &new), &whole, &old, &new);

        let mut steps = Vec::new();
        let (mut old_at, mut new_at) = (0, 0);
        let end = (StepKind::Change, Hunk { old: old.len()..old.len(), new: new.len()..new.len() });
        for (kind, hunk) in reformat::classify(self, &hunks).into_iter().chain([end]) {
            // Lines that paired up may still differ in their ending or their spacing.
            for (old, new) in (old_at..hunk.old.start).zip(new_at..) {
                if self.old[old] != self.new[new] {
                    steps.push((StepKind::Reformat, Hunk { old: old..old + 1, new: new..new + 1 }));
                }
            }
            (old_at, new_at) = (hunk.old.end, hunk.new.end);
            steps.push((kind, hunk));
        }
        steps.pop();
        steps
    }

    /// The mark of the visible line at `old`, if it is an added one.
    pub fn added(&self, old: usize) -> Option<&'a Rc<Mark>> {
        self.lines[*self.places.get(old)?].added()
    }

    pub fn is_foreign(&self, mark: &Mark) -> bool {
        mark.owner() != self.editor
    }

    /// The part of the weave between the visible lines that surround `old`, with its removed lines.
    pub fn span(&self, old: &Range<usize>) -> Range<usize> {
        let start = old.start.checked_sub(1).map_or(0, |before| self.places[before] + 1);
        start..self.places.get(old.end).copied().unwrap_or(self.lines.len())
    }

    /// The marks of the added lines on both sides of the gap before `old`, if no base line is in it.
    pub fn neighbours(&self, old: usize) -> Option<(&'a Rc<Mark>, &'a Rc<Mark>)> {
        let both = self.added(old.checked_sub(1)?).zip(self.added(old))?;
        self.span(&(old..old)).is_empty().then_some(both)
    }
}
