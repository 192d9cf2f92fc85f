//! Whether a commit may hold the changes that it does.

use super::details;
use crate::git::Operation;
use crate::identity::Identity;
use crate::ledger::{AgentState, CommitRecord, Standing};
use crate::model::{Actor, AgentName, Failure, Owner, State, Timestamp, shell_word};
use crate::tracker::FileSummary;
use crate::weave::Change;

pub const COMMIT_OWN: &str = "commit only your own lines with `saiguard commit -m <message>`";

/// The changes in a commit that are not the committer's.
pub struct Verdict {
    pub foreign: Vec<FileSummary>,
    /// Those of them that stop it.
    pub blocking: Vec<FileSummary>,
}

/// Whether an agent other than the caller, who had a hand in `owner`'s change, is at work right now.
pub fn is_in_use(owner: &Owner, me: &Identity, agents: &[Standing]) -> bool {
    let mut working = agents.iter().filter(|agent| agent.state == AgentState::Working);
    working.any(|agent| {
        let actor = (&agent.record.name).into();
        owner.involves(&actor) && !me.speaks_for(&actor)
    })
}

/// An agent commits only its own changes. The person commits anyone's, but for an agent's that is at work.
pub fn judge(me: &Identity, contents: &[FileSummary], agents: &[Standing]) -> Verdict {
    let private = contents.iter().filter(|file| !file.common);
    let foreign: Vec<FileSummary> =
        private.filter_map(|file| file.only(|change| !me.owns(change.owner()))).collect();
    let blocks = |owner: &Owner| me.agent().is_some() || is_in_use(owner, me, agents);
    let blocking = foreign.iter().filter_map(|file| file.only(|change| blocks(change.owner()))).collect();
    Verdict { foreign, blocking }
}

impl Verdict {
    pub fn refusal(&self, me: &Identity, agents: &[Standing], now: Timestamp) -> Option<Failure> {
        if self.blocking.is_empty() {
            return None;
        }
        let details = details::lines(&self.blocking, agents, now);
        let Some(name) = me.agent() else {
            return Some(
                Failure::refused("this commit holds lines of an agent that is still working")
                    .details(details)
                    .hint(format!("wait until it has finished, or {COMMIT_OWN}")),
            );
        };
        let refusal = Failure::refused(format!("this commit holds work that is not yours (you are {name})"));
        Some(with_ways_out(refusal.details(details).hint(COMMIT_OWN), me, &self.blocking))
    }
}

/// In the middle of an operation `saiguard commit` is no way out, so `refusal` gets another.
pub fn during(operation: Option<Operation>, mut refusal: Failure) -> Failure {
    if let Some(operation) = operation {
        refusal.hints[0] = format!(
            "unstage the files that are no part of {operation} with `git restore --staged -- <path>`, and finish it with `{}`; \
             if others resolved its conflicts, ask the user to finish it",
            operation.finisher()
        );
    }
    refusal
}

/// Adds how to settle those of `files`' changes in which the caller has a part.
pub fn with_ways_out(mut failure: Failure, me: &Identity, files: &[FileSummary]) -> Failure {
    let first = |state: State| {
        let is_it = |owner: &Owner| owner.state() == state && owner.involves(&me.actor);
        files
            .iter()
            .find_map(|file| Some((file, file.changes.iter().map(Change::owner).find(|owner| is_it(owner))?)))
    };
    if let Some((file, owner)) = first(State::Shared) {
        failure = failure.hint("`saiguard commit --shared -m <message>` also takes the lines that you share, and credits their co-authors");
        let other = owner.agents().into_iter().find(|agent| me.agent() != Some(agent));
        let (other, path) = (other.map_or("person", AgentName::as_str), shell_word(file.path.as_bytes()));
        failure = failure.hint(format!(
            "or leave such a line to its co-author with `saiguard give {other} {path}:<line>`"
        ));
    }
    if let Some((file, _)) = first(State::Presumed) {
        let path = shell_word(file.path.as_bytes());
        failure = failure.hint(format!("if you wrote a presumed change, say so with `saiguard claim {path} --presumed`; if not, `saiguard disclaim {path} --presumed`"));
    }
    failure
}

/// The agents other than the caller who made a commit. Unless someone is known to have, its lines tell.
pub fn other_makers(me: &Identity, record: &CommitRecord) -> Vec<AgentName> {
    let mut makers: Vec<Actor> = match &record.committer {
        Some(committer) => vec![committer.clone()],
        None => record.owners().iter().flat_map(|owner| owner.authors().cloned()).collect(),
    };
    makers.sort();
    makers.dedup();
    makers.iter().filter(|maker| !me.speaks_for(maker)).filter_map(Actor::agent).cloned().collect()
}

pub fn refuse_amend(me: &Identity, maker: &dyn std::fmt::Display) -> Failure {
    Failure::refused(format!(
        "the last commit was made by {maker}, so it is not yours to amend (you are {})",
        me.actor
    ))
    .hint("make a new commit with `saiguard commit -m <message>`")
}
