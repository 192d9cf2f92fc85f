//! Finds uncommitted lines that an edit only moved, so that the mover does not gain them.

use std::rc::Rc;

use foldhash::{HashMap, HashSet};

use super::plan::{Comparison, Step, StepKind};
use super::{Line, Text};
use crate::model::Mark;

/// A shorter line recurs too easily to count as moved by itself.
const DISTINCTIVE: usize = 8;
/// How many places are tried for a block whose first line recurs.
const MOST_TRIES: usize = 64;

/// Added lines of one owner that left a file together.
#[derive(Clone, Debug)]
pub struct Block {
    lines: Vec<Text>,
    mark: Rc<Mark>,
    /// They stood in for base lines, whose removal now has two authors.
    replaced_something: bool,
    /// Where they were, if in the file being compared.
    places: Vec<usize>,
}

impl Block {
    /// Groups `places`, which ascend, into blocks.
    pub(super) fn at(lines: &[Line], places: &[usize]) -> Vec<Self> {
        let owner = |place: &usize| lines[*place].added().map(|mark| mark.owner());
        let block = |run: &[usize]| {
            let mark = lines[run[0]].added()?.clone();
            let before = run[0].checked_sub(1).and_then(|before| lines[before].removed());
            Some(Self {
                lines: run.iter().map(|place| lines[*place].text.clone()).collect(),
                replaced_something: before.is_some_and(|removal| removal.id == mark.id),
                mark,
                places: run.to_vec(),
            })
        };
        places.chunk_by(|a, b| a + 1 == *b && owner(a) == owner(b)).filter_map(block).collect()
    }

    pub(super) fn in_another_file(self) -> Self {
        Self { places: Vec::new(), ..self }
    }
}

#[derive(Default)]
pub struct Moves {
    /// For a position in the new content: the mark that came with it, and whether the mover shares it.
    pub arrived: HashMap<usize, (Rc<Mark>, bool)>,
    /// Places in the weave whose line lives on elsewhere.
    pub departed: HashSet<usize>,
}

pub fn find(sides: &Comparison, steps: &[Step], elsewhere: &[Block]) -> Moves {
    let changes = || steps.iter().filter(|(kind, _)| *kind == StepKind::Change).map(|(_, hunk)| hunk);
    let deleted: Vec<usize> = changes().flat_map(|hunk| &sides.places[hunk.old.clone()]).copied().collect();
    let here = Block::at(sides.lines, &deleted);
    let blocks: Vec<&Block> =
        here.iter().chain(elsewhere).filter(|block| sides.is_foreign(&block.mark)).collect();
    let mut moves = Moves::default();
    if blocks.is_empty() {
        return moves;
    }

    let skeleton = |line: &Text| line.skeleton(sides.by_formatter && line.is_significant());
    let mut free: HashMap<usize, Vec<u8>> = HashMap::default();
    let mut by_skeleton: HashMap<Vec<u8>, Vec<usize>> = HashMap::default();
    for new in changes().flat_map(|hunk| hunk.new.clone()) {
        free.insert(new, skeleton(&sides.new[new]));
        by_skeleton.entry(skeleton(&sides.new[new])).or_default().push(new);
    }
    let tries = |wanted: &[u8]| by_skeleton.get(wanted).into_iter().flatten().copied().take(MOST_TRIES);

    for block in blocks {
        let wanted: Vec<Vec<u8>> = block.lines.iter().map(skeleton).collect();
        let Some(anchor) = block.lines.iter().position(Text::is_significant) else { continue };
        let first = block.lines.iter().position(|line| !line.is_blank()).unwrap_or(anchor);
        let last = block.lines.iter().rposition(|line| !line.is_blank()).unwrap_or(anchor);
        let fits = |at: usize, line: usize| {
            (at + line).checked_sub(anchor).filter(|new| free.get(new) == Some(&wanted[line]))
        };
        let whole = tries(&wanted[anchor]).find(|at| (first..=last).all(|line| fits(*at, line).is_some()));

        let found: Vec<(usize, usize)> = match whole {
            Some(at) => (0..wanted.len()).filter_map(|line| Some((line, fits(at, line)?))).collect(),
            None => (0..wanted.len())
                .filter(|line| block.lines[*line].is_significant() && wanted[*line].len() >= DISTINCTIVE)
                .filter_map(|line| Some((line, tries(&wanted[line]).find(|new| free.contains_key(new))?)))
                .collect(),
        };
        // Part of a block may have been moved or merely typed again: neither side may commit it alone.
        let shared = !sides.by_formatter && (whole.is_none() || block.replaced_something);
        for (line, new) in found {
            free.remove(&new);
            moves.arrived.insert(new, (block.mark.clone(), shared));
            moves.departed.extend(block.places.get(line));
        }
    }
    moves
}
