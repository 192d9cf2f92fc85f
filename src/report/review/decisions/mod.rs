//! What waits for the person, most urgent first, each with the commands that settle it.

mod cards;
mod kinds;
mod order;
mod spots;

use std::collections::BTreeSet;
use std::fmt::Write;

pub use cards::write;
pub use kinds::all;
use serde::Serialize;

use self::order::Work;
use self::spots::{Spot, named};
use crate::guard::details;
use crate::model::Owner;

/// A decision names no more files than this; the rest come up once those are settled.
const MOST_PLACES: usize = 8;

#[derive(Serialize)]
pub struct Decision {
    kind: &'static str,
    question: String,
    places: Vec<Place>,
    /// How many more places there are.
    more: usize,
    choices: Vec<Choice>,
    /// The positions of the decisions that must be settled before this one's commit.
    after: Vec<usize>,
    #[serde(skip)]
    owners: Vec<Owner>,
    /// Which of `choices` is a commit.
    #[serde(skip)]
    commit: Option<usize>,
    #[serde(skip)]
    step: order::Step,
    /// Takes the commit's place if nothing can come before it.
    #[serde(skip)]
    untangling: Vec<Choice>,
}

#[derive(Serialize)]
#[serde(transparent)]
struct Place {
    text: String,
    /// The file's number on the page.
    #[serde(skip)]
    file: Option<usize>,
}

#[derive(Serialize)]
struct Choice {
    answer: String,
    command: String,
}

impl Decision {
    fn new(kind: &'static str, question: String) -> Self {
        Self {
            kind,
            question,
            places: Vec::new(),
            more: 0,
            choices: Vec::new(),
            after: Vec::new(),
            owners: Vec::new(),
            commit: None,
            step: order::Step::default(),
            untangling: Vec::new(),
        }
    }

    fn at(mut self, spots: &[Spot]) -> Self {
        let place = |&(number, file, change): &Spot| Place {
            text: details::place(&file.summary, change),
            file: Some(number),
        };
        self.places = named(spots).iter().map(place).collect();
        self.more = spots.len() - self.places.len();
        self.owners.push(spots[0].2.owner().clone());
        self
    }

    fn or(mut self, answer: impl Into<String>, command: impl Into<String>) -> Self {
        self.choices.push(Choice { answer: answer.into(), command: command.into() });
        self
    }

    /// Once it is made, `owner`'s changes in the files of `spots` hold up no commit.
    fn settling(mut self, owner: &Owner, spots: &[Spot]) -> Self {
        self.step.settles = spots.iter().map(|(number, ..)| (*number, owner.clone())).collect();
        self
    }

    fn or_commit(mut self, answer: &str, command: String, blockers: BTreeSet<Work>) -> Self {
        (self.commit, self.step.blockers) = (Some(self.choices.len()), blockers);
        self.or(answer, command)
    }

    fn untangle(&mut self) {
        self.question += " The changes here wait for each other, so none can go first.";
        if let Some(commit) = self.commit {
            self.choices.remove(commit);
            self.commit = Some(self.choices.len());
        }
        self.choices.append(&mut self.untangling);
    }

    /// Says that its commit is refused until the `earlier` decisions at these positions are settled.
    fn wait_for(&mut self, positions: Vec<usize>, earlier: &[Self]) {
        let Some(commit) = self.commit.filter(|_| !positions.is_empty()) else { return };
        let name = |at: &usize| match earlier[*at].step.settles.first() {
            Some((_, owner)) => format!("the {} decision on the lines of {owner}", earlier[*at].kind),
            None => format!("the {} decision", earlier[*at].kind),
        };
        let names: Vec<String> = positions.iter().map(name).collect();
        let _ = write!(self.question, " Before committing, settle {}, above.", names.join(" and "));
        self.choices[commit].answer += " (after that)";
        self.after = positions;
    }
}

/// Puts each decision after those without which its commit is refused.
fn in_order(decisions: Vec<Decision>) -> Vec<Decision> {
    let turns = order::arrange(&decisions.iter().map(|decision| &decision.step).collect::<Vec<_>>());
    let mut unplaced: Vec<Option<Decision>> = decisions.into_iter().map(Some).collect();
    let mut placed: Vec<Decision> = Vec::new();
    for turn in turns {
        let Some(mut decision) = unplaced[turn.step].take() else { continue };
        if turn.is_tangled {
            decision.untangle();
        }
        let unfinished = placed.iter().position(|earlier| earlier.kind == "unfinished");
        decision.wait_for(unfinished.into_iter().chain(turn.after).collect(), &placed);
        placed.push(decision);
    }
    placed
}
