//! A weave without its text, for storage: the base is in git, and most lines are the base's.

use std::rc::Rc;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::{Line, Status, Text, Weave, text};
use crate::model::Mark;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Outline {
    marks: Vec<Rc<Mark>>,
    runs: Vec<(Kind, usize)>,
}

/// The number is a position in `marks`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
enum Kind {
    Kept,
    Added(usize),
    Removed(usize),
}

impl Outline {
    pub fn of(weave: &Weave) -> Self {
        let mut outline = Self::default();
        let mut numbers: HashMap<&Mark, usize> = HashMap::default();
        for run in weave.lines.chunk_by(|a, b| a.status == b.status) {
            let number = run[0].mark().map_or(0, |mark| {
                *numbers.entry(mark).or_insert_with(|| {
                    outline.marks.push(mark.clone());
                    outline.marks.len() - 1
                })
            });
            let kind = match run[0].status {
                Status::Kept => Kind::Kept,
                Status::Added(_) => Kind::Added(number),
                Status::Removed(_) => Kind::Removed(number),
            };
            outline.runs.push((kind, run.len()));
        }
        // A commit's record holds one of these for each of its files.
        outline.marks.shrink_to_fit();
        outline.runs.shrink_to_fit();
        outline
    }

    pub fn marks(&self) -> &[Rc<Mark>] {
        &self.marks
    }

    /// Each line's status, in the weave's order.
    pub fn statuses(&self) -> impl Iterator<Item = Status> {
        self.runs.iter().flat_map(|(kind, count)| {
            let status = match *kind {
                Kind::Kept => Some(Status::Kept),
                Kind::Added(mark) => self.marks.get(mark).cloned().map(Status::Added),
                Kind::Removed(mark) => self.marks.get(mark).cloned().map(Status::Removed),
            };
            std::iter::repeat_n(status, *count).flatten()
        })
    }

    /// `None` if the texts do not fit this outline.
    pub fn fill(&self, base: Vec<u8>, mut added: impl Iterator<Item = Text>) -> Option<Weave> {
        let mut base = text::split(base).into_iter();
        let line = |status: Status| {
            let text = if matches!(status, Status::Added(_)) { added.next() } else { base.next() }?;
            Some(Line { text, status })
        };
        let lines = self.statuses().map(line).collect::<Option<_>>()?;
        (base.next().is_none() && added.next().is_none()).then_some(Weave { lines })
    }

    /// Like `fill`, taking the added lines from the content with every change made.
    pub fn fill_between(&self, base: Vec<u8>, changed: Vec<u8>) -> Option<Weave> {
        let visible = self.statuses().filter(|status| !matches!(status, Status::Removed(_)));
        let added = visible.zip(text::split(changed)).filter(|(status, _)| *status != Status::Kept);
        self.fill(base, added.map(|(_, text)| text))
    }
}
