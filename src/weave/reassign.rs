//! Changes the marks of chosen lines, for claims and hand-overs.

use std::rc::Rc;

use super::{Line, LineRange, Weave};
use crate::model::Mark;

/// Lines of the working file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Lines {
    All,
    Ranges(Vec<LineRange>),
}

impl Lines {
    fn contain(&self, number: usize) -> bool {
        match self {
            Self::All => true,
            Self::Ranges(ranges) => ranges.iter().any(|(first, last)| (*first..=*last).contains(&number)),
        }
    }
}

impl Weave {
    /// A removal goes with the lines that replace it, or else with the line on either side of it.
    pub(super) fn reassign(&mut self, chosen: &Lines, relabel: &mut dyn FnMut(&Mark) -> Option<Mark>) {
        if *chosen == Lines::All {
            return self.relabel(relabel);
        }
        let mut number = 1;
        let mut lines = Vec::with_capacity(self.lines.len());
        let same_change = |a: &Line, b: &Line| {
            a.mark().zip(b.mark()).is_some_and(|(x, y)| x.id == y.id && x.owner() == y.owner())
                && (a.in_base() || !b.in_base())
        };
        for run in self.lines.chunk_by(same_change) {
            let (removed, visible) = run.split_at(run.iter().take_while(|line| !line.is_visible()).count());
            let picked: Vec<bool> = (number..number + visible.len()).map(|at| chosen.contain(at)).collect();
            let touched = if visible.is_empty() {
                chosen.contain(number) || chosen.contain(number - 1)
            } else {
                picked.contains(&true)
            };
            number += visible.len();
            let Some((old, new)) =
                run[0].mark().filter(|_| touched).and_then(|old| Some((old, relabel(old)?)))
            else {
                lines.extend_from_slice(run);
                continue;
            };
            let partly = picked.contains(&false);
            let both = Rc::new(new.with_owner(new.owner().joined(old.owner())));
            let new = Rc::new(new);
            let marked = |line: &Line, mark: Option<&Rc<Mark>>| {
                let mut line = line.clone();
                if let Some((slot, mark)) = line.mark_mut().zip(mark) {
                    *slot = mark.clone();
                }
                line
            };
            if partly && removed.len() == visible.len() {
                // Line for line, and each after the one that it replaces, or a projection would reorder them.
                for ((gone, come), picked) in removed.iter().zip(visible).zip(picked) {
                    lines.extend([gone, come].map(|line| marked(line, picked.then_some(&new))));
                }
            } else {
                lines
                    .extend(removed.iter().map(|line| marked(line, Some(if partly { &both } else { &new }))));
                lines.extend(
                    visible.iter().zip(picked).map(|(line, picked)| marked(line, picked.then_some(&new))),
                );
            }
        }
        self.lines = lines;
    }
}
