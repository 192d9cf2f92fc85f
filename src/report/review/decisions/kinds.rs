//! Finds each kind of decision, and words its question and its choices.

use std::collections::{BTreeMap, BTreeSet};

use super::spots::{Spot, arguments, blockers, exact_lines, files, grouped, named};
use super::{Choice, Decision, MOST_PLACES, Place, in_order};
use crate::git::Operation;
use crate::guard::selection::Reach;
use crate::ledger::AgentState;
use crate::model::{Actor, AgentName, Owner, RepoPath, State, printable, shell_word};
use crate::report::review::owners::actors_of;
use crate::report::review::{Review, patches};
use crate::weave::Change;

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
    review.lost.iter().map(|found| {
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
        let blockers = |agent: &AgentName| blockers(review, &agent.into(), Reach::Shared, &files(&spots));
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
        // A subagent may commit its parent's lines along with its own.
        let author = change.owner().sole_author().map(|author| &review.identities[author]);
        let awaited =
            change.depends_on.iter().filter(move |other| !author.is_some_and(|author| author.owns(other)));
        let awaited = awaited.filter_map(Owner::sole_author);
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
        let blockers = blockers(review, awaited, Reach::Own, &files(&spots));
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
        let blockers = blockers(review, &name.into(), Reach::Own, &files);
        let decision = decision.or_commit("Commit it", commit_as(name, ""), blockers);
        Some(decision.or("Take it over", format!("saiguard claim --from {name}")))
    })
}

impl Decision {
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
}
