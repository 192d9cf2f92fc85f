//! What waits for the person, most urgent first, each with the commands that settle it.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use serde::Serialize;

use super::changes::FileView;
use super::html::{Escaped, command};
use super::owners::{Legend, actors_of};
use super::{Review, patches};
use crate::guard::details;
use crate::model::{Actor, AgentName, Owner, State, printable, shell_word};
use crate::weave::{Change, Fact};

/// A decision names no more files than this; the rest come up once those are settled.
const MOST_PLACES: usize = 8;
const MOST_LOSSES: usize = 5;

#[derive(Serialize)]
pub struct Decision {
    kind: &'static str,
    question: String,
    places: Vec<Place>,
    /// How many more places there are.
    more: usize,
    choices: Vec<Choice>,
    #[serde(skip)]
    owners: Vec<Owner>,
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

/// One change, with its file and that file's number.
type Spot<'a> = (usize, &'a FileView, &'a Change);

impl Decision {
    fn new(kind: &'static str, question: String) -> Self {
        Self { kind, question, places: Vec::new(), more: 0, choices: Vec::new(), owners: Vec::new() }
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
}

fn named<'s, 'a>(spots: &'s [Spot<'a>]) -> &'s [Spot<'a>] {
    &spots[..spots.len().min(MOST_PLACES)]
}

/// The changes outside common files, by the key that `group` gives them, if any.
fn grouped<'a, K: Ord>(
    review: &'a Review,
    group: impl Fn(&'a FileView, &'a Change) -> Option<K>,
) -> BTreeMap<K, Vec<Spot<'a>>> {
    let mut groups: BTreeMap<K, Vec<Spot>> = BTreeMap::new();
    for (number, file) in review.files.iter().enumerate().filter(|(_, file)| !file.summary.common) {
        for change in &file.summary.changes {
            if let Some(key) = group(file, change) {
                groups.entry(key).or_default().push((number, file, change));
            }
        }
    }
    groups
}

/// Arguments for the named spots: each file's path, and what `lines` adds to it.
fn arguments(spots: &[Spot], lines: impl Fn(&FileView, &Change) -> Option<String>) -> String {
    let word = |&(_, file, change): &Spot| {
        let path = file.summary.path.as_bytes();
        let guard: &[u8] = if path.starts_with(b"-") { b"./" } else { b"" };
        shell_word([guard, path, lines(file, change).unwrap_or_default().as_bytes()].concat())
    };
    named(spots).iter().map(word).collect::<BTreeSet<_>>().into_iter().collect::<Vec<_>>().join(" ")
}

/// What after the path names this owner's changes and no other's: ":3,10-14", or nothing if the file has no other.
fn exact_lines(file: &FileView, change: &Change) -> Option<String> {
    if file.owners().len() == 1 {
        return Some(String::new());
    }
    let handles = file.handles.get(change.owner()).filter(|lines| !lines.is_empty())?;
    let numbers: Vec<usize> = handles.iter().copied().collect();
    let range = |run: &[usize]| match run {
        [first, .., last] => format!("{first}-{last}"),
        _ => run[0].to_string(),
    };
    let ranges: Vec<String> = numbers.chunk_by(|a, b| a + 1 == *b).map(range).collect();
    change.facts.iter().all(|fact| *fact == Fact::Created).then(|| format!(":{}", ranges.join(",")))
}

fn commit_as(agent: &AgentName, options: &str) -> String {
    let message = shell_word(format!("Work of {agent}"));
    format!("saiguard commit --as {agent} -m {message} {options}").trim_end().to_owned()
}

pub fn all(review: &Review) -> Vec<Decision> {
    let mut decisions = Vec::new();
    if review.hooks_missing {
        let question = "The git hooks are not in place, so a plain git commit is not guarded.".to_owned();
        decisions.push(Decision::new("unguarded", question).or("Install them", "saiguard install"));
    }
    if let Some(operation) = review.operation {
        let question =
            format!("The tree is in the middle of {operation}, and no agent can commit until that ends.");
        decisions.push(Decision::new("unfinished", question).or("Finish it", operation.finisher()));
    }
    decisions.extend(lost(review).chain(presumed(review)).chain(shared(review)));
    decisions.extend(waiting(review).chain(abandoned(review)));
    for patch in review.patches.iter().filter(|patch| patches::is_ready(patch)) {
        if patches::standing(patch).0 == "pass" {
            let question = format!("The patch {} has passed its checks.", printable(patches::name(patch)));
            decisions.push(Decision::new("patch", question).or("Apply it", patches::next_step(patch)));
        }
    }
    decisions
}

fn lost(review: &Review) -> impl Iterator<Item = Decision> {
    review.lost.iter().take(MOST_LOSSES).map(|found| {
        let owners: BTreeSet<&Owner> = found.summary.changes.iter().map(Change::owner).collect();
        let names: Vec<String> = owners.iter().map(ToString::to_string).collect();
        let (id, age) = (found.record.id, found.record.by.at.age(review.now));
        let question =
            format!("Work of {} left the tree {age} without being committed.", names.join(" and "));
        let places = vec![Place { text: found.summary.path.to_string(), file: None }];
        Decision { places, owners: owners.into_iter().cloned().collect(), ..Decision::new("lost", question) }
            .or("Bring it back", format!("saiguard rescue {id} --restore"))
    })
}

/// The changes in `state` by owner, and by whether a command can name them apart from their neighbours.
fn unsettled(review: &Review, state: State) -> BTreeMap<(&Owner, bool), Vec<Spot<'_>>> {
    grouped(review, |file, change| {
        (change.owner().state() == state).then(|| (change.owner(), exact_lines(file, change).is_some()))
    })
}

fn presumed(review: &Review) -> impl Iterator<Item = Decision> {
    unsettled(review, State::Presumed).into_iter().map(|((owner, is_exact), spots)| {
        let names: Vec<&str> = owner.candidates().map(AgentName::as_str).collect();
        let question =
            format!("Who made this change? It appeared during a command of {}.", names.join(" and of "));
        let targets = arguments(&spots, exact_lines);
        // `give` would take every line of the file, where `claim` leaves other agents' alone.
        let verb = if is_exact { "give" } else { "claim --as" };
        let decision = Decision::new("presumed", question).at(&spots);
        let decision = names.iter().fold(decision, |it, name| {
            it.or(format!("{name} did"), format!("saiguard {verb} {name} {targets}"))
        });
        decision.or("You did", format!("saiguard claim {targets}"))
    })
}

fn shared(review: &Review) -> impl Iterator<Item = Decision> {
    unsettled(review, State::Shared).into_iter().map(|((owner, is_exact), spots)| {
        let name = |actor: Actor| actor.agent().map_or("you".to_owned(), ToString::to_string);
        let names: Vec<String> = actors_of(owner).map(name).collect();
        let question =
            format!("{} wrote the same lines, so none can commit them alone.", names.join(" and "));
        let mut decision = Decision::new("shared", question).at(&spots);
        for agent in owner.agents().into_iter().filter(|_| is_exact) {
            let give = format!("saiguard give {agent} {}", arguments(&spots, exact_lines));
            decision = decision.or(format!("Give to {agent}"), give);
        }
        let paths = format!("--shared {}", arguments(&spots, |_, _| None));
        let together = owner.agents().first().map(|agent| commit_as(agent, &paths));
        together.into_iter().fold(decision, |it, commit| it.or("Commit for all", commit))
    })
}

fn waiting(review: &Review) -> impl Iterator<Item = Decision> {
    let pairs = grouped(review, |_, change| {
        let awaited = change.depends_on.iter().find_map(Owner::sole_author)?;
        Some((change.owner().sole_author()?.agent()?, awaited))
    });
    pairs.into_iter().map(|((agent, awaited), spots)| {
        let paths = arguments(&spots, |_, _| None);
        let (whose, commit) = match awaited.agent() {
            Some(other) => (format!("{other}'s"), commit_as(other, &paths)),
            None => ("yours".to_owned(), format!("saiguard commit -m 'Commit my changes' {paths}")),
        };
        let question = format!("{agent} cannot commit these lines before {whose}, on which they are built.");
        let mut decision = Decision::new("waiting", question).at(&spots).or("Commit those first", commit);
        decision.owners.push(Owner::of(awaited.clone()));
        decision
    })
}

fn abandoned(review: &Review) -> impl Iterator<Item = Decision> {
    let mut work = grouped(review, |_, change| change.owner().sole_author()?.agent());
    review.agents.iter().filter(|agent| !agent.holds).filter_map(move |agent| {
        let (name, seen) = (&agent.record.name, agent.record.last_seen.age(review.now));
        let question = format!("{name} has stopped, and left work uncommitted. It was last seen {seen}.");
        let decision =
            Decision::new("abandoned", question).at(&work.remove(name)?).or("Commit it", commit_as(name, ""));
        Some(decision.or("Take it over", format!("saiguard claim --from {name}")))
    })
}

pub fn write(page: &mut String, decisions: &[Decision], legend: &Legend) {
    let count =
        if decisions.is_empty() { String::new() } else { format!(" <span>{}</span>", decisions.len()) };
    let _ = writeln!(page, "<section id=\"decisions\"><h2>Needs a decision{count}</h2>");
    if decisions.is_empty() {
        *page += "<p class=\"card calm\">Nothing waits for you.</p>\n";
    }
    for Decision { kind, question, places, more, choices, owners } in decisions {
        let classes = if owners.is_empty() { String::new() } else { legend.filtered(owners) };
        let _ = write!(page, "<article class=\"card {classes}\"><span class=\"kind\">{kind}</span>");
        let _ = write!(page, "<div><p>{}</p><p class=\"places\">", Escaped(question));
        for Place { text, file } in places {
            let _ = match file {
                Some(number) => write!(page, "<a href=\"#file{number}\">{}</a> ", Escaped(text)),
                None => write!(page, "<span>{}</span> ", Escaped(text)),
            };
        }
        if *more > 0 {
            let _ = write!(page, "<span class=\"dim\">and {more} more</span>");
        }
        *page += "</p></div><dl>";
        for choice in choices {
            let _ = write!(page, "<dt>{}<dd>{}", Escaped(&choice.answer), command(&choice.command));
        }
        *page += "</dl></article>\n";
    }
    *page += "</section>\n";
}
