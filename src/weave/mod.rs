//! Who added or removed each line of one file. Pure: bytes in, bytes out, no git and no clock.
//!
//! A weave is one sequence that holds the base's lines and the added ones. It keeps the alignment that
//! each edit had when it was made, because diffing against the base again would re-pair braces and blanks.

mod align;
mod changes;
mod diff;
mod file;
mod graft;
mod history;
mod moves;
mod nesting;
mod observe;
mod outline;
mod plan;
mod reassign;
mod reformat;
mod slide;
mod text;

use std::rc::Rc;

pub use changes::{Change, LineRange, NumberedLine};
pub use file::{
    Body, Conflicted, Content, Fact, FileLoss, FileOutline, FileWeave, Ghosts, Resolved, Snapshot,
};
pub use moves::Block;
pub use observe::Edit;
pub use reassign::Lines;
pub use text::Text;

use crate::model::Mark;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Status {
    Kept,
    Added(Rc<Mark>),
    Removed(Rc<Mark>),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Line {
    pub text: Text,
    pub status: Status,
}

impl Line {
    fn new(text: &Text, status: Status) -> Self {
        Self { text: text.clone(), status }
    }

    pub fn mark(&self) -> Option<&Rc<Mark>> {
        match &self.status {
            Status::Kept => None,
            Status::Added(mark) | Status::Removed(mark) => Some(mark),
        }
    }

    fn mark_mut(&mut self) -> Option<&mut Rc<Mark>> {
        match &mut self.status {
            Status::Kept => None,
            Status::Added(mark) | Status::Removed(mark) => Some(mark),
        }
    }

    pub fn added(&self) -> Option<&Rc<Mark>> {
        if let Status::Added(mark) = &self.status { Some(mark) } else { None }
    }

    pub fn removed(&self) -> Option<&Rc<Mark>> {
        if let Status::Removed(mark) = &self.status { Some(mark) } else { None }
    }

    pub fn in_base(&self) -> bool {
        self.added().is_none()
    }

    /// Whether the working file has this line.
    pub fn is_visible(&self) -> bool {
        self.removed().is_none()
    }

    /// Whether a version has this line, given whether it takes the line's change.
    fn is_in_version(&self, taken: bool) -> bool {
        if taken { self.is_visible() } else { self.in_base() }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Weave {
    lines: Vec<Line>,
}

impl Weave {
    /// `base`, with no change to it.
    pub fn new(base: Vec<u8>) -> Self {
        Self {
            lines: text::split(base).into_iter().map(|text| Line { text, status: Status::Kept }).collect(),
        }
    }

    pub fn lines(&self) -> &[Line] {
        &self.lines
    }

    pub fn is_clean(&self) -> bool {
        self.marks().next().is_none()
    }

    /// One for each changed line.
    pub fn marks(&self) -> impl Iterator<Item = &Rc<Mark>> {
        self.lines.iter().filter_map(Line::mark)
    }

    pub fn base(&self) -> Vec<u8> {
        self.project(|_| false)
    }

    pub fn working(&self) -> Vec<u8> {
        self.project(|_| true)
    }

    /// The base plus the selected changes alone.
    pub fn project(&self, select: impl Fn(&Mark) -> bool) -> Vec<u8> {
        text::join(self.version(&select))
    }

    fn version<'a>(&'a self, select: &'a dyn Fn(&Mark) -> bool) -> impl Iterator<Item = &'a Text> {
        let is_in = move |line: &&Line| line.is_in_version(line.mark().is_some_and(|mark| select(mark)));
        self.lines.iter().filter(is_in).map(|line| &line.text)
    }

    fn visible(&self) -> Vec<Text> {
        self.version(&|_| true).cloned().collect()
    }

    /// Takes the selected changes back.
    pub fn undo(&mut self, select: impl Fn(&Mark) -> bool) {
        self.lines.retain_mut(|line| match &line.status {
            Status::Added(mark) => !select(mark),
            Status::Removed(mark) if select(mark) => {
                line.status = Status::Kept;
                true
            }
            _ => true,
        });
    }

    /// Replaces each mark for which `relabel` gives a new one.
    fn relabel(&mut self, mut relabel: impl FnMut(&Mark) -> Option<Mark>) {
        let mut last: Option<(Rc<Mark>, Rc<Mark>)> = None;
        for mark in self.lines.iter_mut().filter_map(Line::mark_mut) {
            let (old, new) = last
                .take()
                .filter(|(old, _)| Rc::ptr_eq(old, mark))
                .unwrap_or_else(|| (mark.clone(), relabel(mark).map_or_else(|| mark.clone(), Rc::new)));
            *mark = new.clone();
            last = Some((old, new));
        }
    }

    /// Drops changes that cancel out, so that the weave never claims a change where git sees none.
    fn cancel_out(&mut self) {
        let is_anchor = |line: &Line| line.mark().is_none() && line.text.is_significant();
        let mut lines: Vec<Line> = Vec::with_capacity(self.lines.len());
        let all_cancels = self.version(&|_| false).eq(self.version(&|_| true));
        for stretch in self.lines.split_inclusive(|line| !all_cancels && is_anchor(line)) {
            let side =
                |taken| stretch.iter().filter(move |line| line.is_in_version(taken)).map(|line| &line.text);
            if side(false).eq(side(true)) {
                lines.extend(side(false).map(|text| Line::new(text, Status::Kept)));
                continue;
            }
            for line in stretch {
                let retyped = |last: &&mut Line| {
                    let same_change = last.removed().zip(line.added()).is_some_and(|(old, new)| old == new);
                    same_change && last.text == line.text
                };
                match lines.last_mut().filter(retyped) {
                    Some(last) => last.status = Status::Kept,
                    None => lines.push(line.clone()),
                }
            }
        }
        self.lines = lines;
    }
}
