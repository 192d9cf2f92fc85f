//! Orders the decisions so that no commit is offered before what would have it refused.

use std::collections::{BTreeMap, BTreeSet};

use crate::model::Owner;

/// One owner's changes in the file of this number.
pub type Work = (usize, Owner);

/// A decision, as far as its order goes.
#[derive(Default)]
pub struct Step {
    pub settles: BTreeSet<Work>,
    pub blockers: BTreeSet<Work>,
    /// It is left out unless another step needs it.
    pub is_only_a_means: bool,
}

pub struct Turn {
    pub step: usize,
    /// The earlier turns that it needs.
    pub after: BTreeSet<usize>,
    /// It needs itself, by way of others, so no order helps.
    pub is_tangled: bool,
}

/// Keeps the order of `steps`, but for moving each up before the first that needs it.
pub fn arrange(steps: &[&Step]) -> Vec<Turn> {
    let mut settlers: BTreeMap<&Work, usize> = BTreeMap::new();
    let (means, ends): (Vec<usize>, Vec<usize>) = (0..steps.len()).partition(|at| steps[*at].is_only_a_means);
    for at in ends.iter().chain(&means) {
        for work in &steps[*at].settles {
            settlers.entry(work).or_insert(*at);
        }
    }
    let needed = |step: &&Step| step.blockers.iter().filter_map(|work| settlers.get(work)).copied().collect();
    let needs: Vec<BTreeSet<usize>> = steps.iter().map(needed).collect();
    let mut turns = Vec::new();
    for step in ends {
        place(step, &needs, &mut turns);
    }
    turns
}

/// Returns the step's turn.
fn place(step: usize, needs: &[BTreeSet<usize>], turns: &mut Vec<Turn>) -> usize {
    if let Some(turn) = turns.iter().position(|turn| turn.step == step) {
        return turn;
    }
    let is_tangled = needs_itself(step, needs);
    let after = needs[step].iter().filter(|_| !is_tangled).map(|need| place(*need, needs, turns)).collect();
    turns.push(Turn { step, after, is_tangled });
    turns.len() - 1
}

fn needs_itself(step: usize, needs: &[BTreeSet<usize>]) -> bool {
    let (mut reached, mut pending) = (BTreeSet::new(), vec![step]);
    while let Some(next) = pending.pop() {
        pending.extend(needs[next].iter().copied().filter(|need| reached.insert(*need)));
    }
    reached.contains(&step)
}
