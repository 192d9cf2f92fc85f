//! What waits for the person, most urgent first, each with the commands that settle it.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use serde::Serialize;

use super::changes::FileView;
use super::html::{Escaped, command};
use super::order::{self, Commit, Work};
use super::owners::{Legend, actors_of};
use super::{Review, patches};
use crate::git::Operation;
use crate::guard::details;
use crate::ledger::AgentState;
use crate::model::{Actor, AgentName, Owner, RepoPath, State, printable, shell_word};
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

/// One change, with its file and that file's number.
type Spot<'a> = (usize, &'a FileView, &'a Change);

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

    /// For a commit that waits, by way of others, for itself.
    fn or_if_tangled(mut self, review: &Review, spots: &[Spot]) -> Self {
        let changes = || named(spots).iter().flat_map(|(_, file, _)| &file.summary.changes);
        let agents: BTreeSet<&AgentName> = changes().flat_map(|change| change.owner().agents()).collect();
        let working = review.agents.iter().filter(|agent| agent.state == AgentState::Working);
        let working: Vec<&str> = working
            .map(|agent| &agent.record.name)
            .filter(|name| agents.contains(name))
            .map(AgentName::as_str)
            .collect();
        let answer = if working.is_empty() {
            "Commit everyone's".to_owned()
        } else {
            format!("Commit everyone's, after the turn of {}", working.join(" and "))
        };
        let command = format!("saiguard commit --all -m 'Joint work' {}", arguments(spots, |_, _| None));
        self.untangling.push(Choice { answer, command });
        self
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

fn named<'s, 'a>(spots: &'s [Spot<'a>]) -> &'s [Spot<'a>] {
    &spots[..spots.len().min(MOST_PLACES)]
}

/// The changes outside common files, under each key that `group` gives them.
fn grouped<'a, K: Ord, Keys: IntoIterator<Item = K>>(
    review: &'a Review,
    group: impl Fn(&'a FileView, &'a Change) -> Keys,
) -> BTreeMap<K, Vec<Spot<'a>>> {
    let mut groups: BTreeMap<K, Vec<Spot>> = BTreeMap::new();
    for (number, file) in review.files.iter().enumerate().filter(|(_, file)| !file.summary.common) {
        for change in &file.summary.changes {
            for key in group(file, change) {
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

/// The files that a command for `spots` names, with their numbers.
fn files<'a>(spots: &[Spot<'a>]) -> Vec<(usize, &'a FileView)> {
    named(spots).iter().map(|&(number, file, _)| (number, file)).collect()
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
    decisions.extend(review.operation.map(|operation| unfinished(review, operation)));
    decisions.extend(lost(review).chain(presumed(review)).chain(shared(review)));
    decisions.extend(waiting(review).chain(abandoned(review)));
    for patch in review.patches.iter().filter(|patch| patches::is_ready(patch)) {
        if patches::standing(patch).0 == "pass" {
            let question = format!("The patch {} has passed its checks.", printable(patch.name()));
            decisions.push(Decision::new("patch", question).or("Apply it", patches::next_step(patch)));
        }
    }
    in_order(decisions)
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

fn unfinished(review: &Review, operation: Operation) -> Decision {
    let question =
        format!("The tree is in the middle of {operation}, and no agent can commit until that ends.");
    if review.conflicts.is_empty() {
        return Decision::new("unfinished", question).or("Finish it", operation.finisher());
    }
    let question = question + " Resolve the conflicts first, and stage each file with git add.";
    let place = |path: &RepoPath| Place {
        text: path.to_string(),
        file: review.files.iter().position(|file| file.summary.path == *path),
    };
    let places: Vec<Place> = review.conflicts.iter().take(MOST_PLACES).map(place).collect();
    Decision { more: review.conflicts.len() - places.len(), places, ..Decision::new("unfinished", question) }
        .or("Then finish it", operation.finisher())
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
        let decision = Decision::new("presumed", question).at(&spots).settling(owner, &spots);
        let decision = names.iter().fold(decision, |it, name| {
            it.or(format!("{name} did"), format!("saiguard {verb} {name} {targets}"))
        });
        decision.or("You did", format!("saiguard claim {targets}"))
    })
}

fn authors(owner: &Owner) -> String {
    let name = |actor: Actor| actor.agent().map_or("you".to_owned(), ToString::to_string);
    actors_of(owner).map(name).collect::<Vec<_>>().join(" and ")
}

fn shared(review: &Review) -> impl Iterator<Item = Decision> {
    unsettled(review, State::Shared).into_iter().map(move |((owner, is_exact), spots)| {
        let question = format!("{} wrote the same lines, so none can commit them alone.", authors(owner));
        let mut decision = Decision::new("shared", question).at(&spots).settling(owner, &spots);
        for agent in owner.agents().into_iter().filter(|_| is_exact) {
            let give = format!("saiguard give {agent} {}", arguments(&spots, exact_lines));
            decision = decision.or(format!("Give to {agent}"), give);
        }
        let paths = format!("--shared {}", arguments(&spots, |_, _| None));
        let blockers =
            |agent: &AgentName| Commit { by: &agent.into(), is_shared: true }.blockers(&files(&spots));
        let commits = owner.agents().into_iter().map(|agent| (agent, blockers(agent)));
        let Some((agent, blockers)) = commits.min_by_key(|(_, blockers)| blockers.len()) else {
            return decision;
        };
        decision.or_commit("Commit for all", commit_as(agent, &paths), blockers).or_if_tangled(review, &spots)
    })
}

/// One decision for each author whose lines are awaited, as one commit frees all who wait for them.
fn waiting(review: &Review) -> impl Iterator<Item = Decision> {
    let groups = grouped(review, |_, change| {
        let state = change.owner().state();
        let awaited = change.depends_on.iter().filter_map(Owner::sole_author);
        awaited.filter(move |_| state != State::Presumed).map(move |awaited| (awaited, state == State::Owned))
    });
    groups.into_iter().map(move |((awaited, is_an_agents), spots)| {
        let owners: BTreeSet<&Owner> = spots.iter().map(|(.., change)| change.owner()).collect();
        let waiters = owners.iter().fold(spots[0].2.owner().clone(), |all, owner| all.joined(owner));
        let paths = arguments(&spots, |_, _| None);
        let (whose, commit) = match awaited.agent() {
            Some(other) => (format!("{other}'s"), commit_as(other, &paths)),
            None => ("yours".to_owned(), format!("saiguard commit -m 'Commit my changes' {paths}")),
        };
        let question = format!(
            "{} cannot commit these lines before {whose}, on which they are built.",
            authors(&waiters)
        );
        let blockers = Commit { by: awaited, is_shared: false }.blockers(&files(&spots));
        let mut decision = Decision::new("waiting", question)
            .at(&spots)
            .settling(&Owner::of(awaited.clone()), &spots)
            .or_commit("Commit those first", commit, blockers)
            .or_if_tangled(review, &spots);
        decision.owners = owners.into_iter().cloned().chain([Owner::of(awaited.clone())]).collect();
        decision.step.is_only_a_means = !is_an_agents;
        let givers = named(&spots).iter().filter_map(|(.., change)| change.owner().sole_author()?.agent());
        for agent in givers.collect::<BTreeSet<_>>() {
            let to = awaited.agent().map_or("you", AgentName::as_str);
            let verb = awaited.agent().map_or("claim".to_owned(), |other| format!("give {other}"));
            let command = format!("saiguard {verb} --from {agent} {paths}");
            decision.untangling.push(Choice { answer: format!("Give {agent}'s to {to}"), command });
        }
        decision
    })
}

fn abandoned(review: &Review) -> impl Iterator<Item = Decision> {
    let mut work = grouped(review, |_, change| change.owner().sole_author()?.agent());
    let files: Vec<_> = review.files.iter().enumerate().filter(|(_, file)| !file.summary.common).collect();
    review.agents.iter().filter(|agent| !agent.holds).filter_map(move |agent| {
        let (name, seen) = (&agent.record.name, agent.record.last_seen.age(review.now));
        let question = format!("{name} has stopped, and left work uncommitted. It was last seen {seen}.");
        let decision = Decision::new("abandoned", question).at(&work.remove(name)?);
        let blockers = Commit { by: &name.into(), is_shared: false }.blockers(&files);
        let decision = decision.or_commit("Commit it", commit_as(name, ""), blockers);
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
    for Decision { kind, question, places, more, choices, owners, .. } in decisions {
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
