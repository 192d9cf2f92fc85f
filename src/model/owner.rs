//! Who made a change, and how we know.

use std::collections::BTreeSet;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Actor, AgentName, ObjectId, Timestamp};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum State {
    Owned,
    Shared,
    Presumed,
    Unattributed,
    /// Decided by the path, so no `Owner` is in this state by itself.
    Common,
}

/// Never empty: a change that nobody reported has the person as its author.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Owner {
    authors: BTreeSet<Actor>,
    /// Agents of whom one probably had a hand in the change.
    candidates: BTreeSet<AgentName>,
}

impl Owner {
    pub fn of(author: impl Into<Actor>) -> Self {
        Self { authors: [author.into()].into(), candidates: BTreeSet::new() }
    }

    pub fn unattributed() -> Self {
        Self::of(Actor::Person)
    }

    pub fn presumed(candidates: impl IntoIterator<Item = AgentName>) -> Self {
        let candidates: BTreeSet<_> = candidates.into_iter().collect();
        if candidates.is_empty() {
            Self::unattributed()
        } else {
            Self { authors: BTreeSet::new(), candidates }
        }
    }

    pub fn state(&self) -> State {
        match self.sole_author() {
            Some(Actor::Person) => State::Unattributed,
            Some(Actor::Agent(_)) => State::Owned,
            None if self.candidates.is_empty() => State::Shared,
            None => State::Presumed,
        }
    }

    pub fn sole_author(&self) -> Option<&Actor> {
        self.authors.first().filter(|_| self.authors.len() == 1 && self.candidates.is_empty())
    }

    pub fn is_only(&self, actor: &Actor) -> bool {
        self.sole_author() == Some(actor)
    }

    pub fn has_author(&self, actor: &Actor) -> bool {
        self.authors.contains(actor)
    }

    pub fn has_candidate(&self, agent: &AgentName) -> bool {
        self.candidates.contains(agent)
    }

    /// Whether `actor` is an author or a candidate.
    pub fn involves(&self, actor: &Actor) -> bool {
        self.has_author(actor) || actor.agent().is_some_and(|agent| self.has_candidate(agent))
    }

    /// Whether the two have an author in common.
    pub fn involves_any(&self, other: &Self) -> bool {
        !self.authors.is_disjoint(&other.authors)
    }

    pub fn candidates(&self) -> impl Iterator<Item = &AgentName> {
        self.candidates.iter()
    }

    pub fn authors(&self) -> impl Iterator<Item = &Actor> {
        self.authors.iter()
    }

    /// Every agent that is an author or a candidate, by name.
    pub fn agents(&self) -> BTreeSet<&AgentName> {
        self.authors.iter().filter_map(Actor::agent).chain(&self.candidates).collect()
    }

    /// The owner of a line that both had a hand in.
    pub fn joined(&self, other: &Self) -> Self {
        Self { authors: &self.authors | &other.authors, candidates: &self.candidates | &other.candidates }
    }

    /// `from`'s part, as author or candidate, passes to `to`.
    pub fn handed(&self, from: &Actor, to: &Actor) -> Self {
        let mut owner = self.clone();
        if owner.authors.remove(from) {
            owner.authors.insert(to.clone());
        }
        if from.agent().is_some_and(|agent| owner.candidates.remove(agent)) {
            match to {
                Actor::Agent(agent) => drop(owner.candidates.insert(agent.clone())),
                Actor::Person if owner.candidates.is_empty() => drop(owner.authors.insert(Actor::Person)),
                Actor::Person => {}
            }
        }
        owner
    }

    /// The open question of who did it is answered: `author` did.
    pub fn settled(&self, author: &Actor) -> Self {
        Self { authors: &self.authors | &[author.clone()].into(), candidates: BTreeSet::new() }
    }
}

impl fmt::Display for Owner {
    /// "alice", "alice + bob", "alice? or bob?", "unattributed".
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut parts: Vec<String> = (self.authors.iter())
            .map(|author| author.agent().map_or("unattributed", AgentName::as_str).to_owned())
            .collect();
        if !self.candidates.is_empty() {
            parts.push(
                self.candidates.iter().map(|agent| format!("{agent}?")).collect::<Vec<_>>().join(" or "),
            );
        }
        f.pad(&parts.join(" + "))
    }
}

/// How a change came by its owner. Stored by position: add variants at the end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Evidence {
    Unreported,
    Run,
    EditTool,
    Shell,
    /// It changed while commands were open that are not known to have written it.
    Overlap,
    /// The repository's own commit hook wrote it.
    CommitHook,
    /// One of our commands wrote it for the caller.
    Saiguard,
    Patch,
    Claimed,
    Given,
    Disclaimed,
    /// Git wrote it to set out a conflict.
    Conflict,
}

impl Evidence {
    pub fn describe(self) -> &'static str {
        match self {
            Self::Unreported => "not reported",
            Self::Run => "run",
            Self::EditTool => "edit tool",
            Self::Shell => "shell command",
            Self::Overlap => "changed during a command",
            Self::CommitHook => "commit hook",
            Self::Saiguard => "saiguard",
            Self::Patch => "patch",
            Self::Claimed => "claimed",
            Self::Given => "handed over",
            Self::Disclaimed => "disclaimed",
            Self::Conflict => "conflict",
        }
    }
}

/// The patch that a change was applied from.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct PatchOrigin {
    pub sub: Option<String>,
    /// The OUTBOX entry's id, or the patch file's name.
    pub entry: String,
    pub base_head: Option<ObjectId>,
}

/// What is recorded of every change that one observation finds.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Credit {
    pub owner: Owner,
    pub evidence: Evidence,
    /// HEAD when the change was made; `None` before the first commit.
    pub base_head: Option<ObjectId>,
    pub at: Timestamp,
    /// The SAIPEN ticket in progress at the time.
    pub ticket: Option<String>,
    pub patch: Option<PatchOrigin>,
}

impl Credit {
    pub fn new(owner: Owner, evidence: Evidence, base_head: Option<ObjectId>, at: Timestamp) -> Self {
        Self { owner, evidence, base_head, at, ticket: None, patch: None }
    }
}

/// Names the lines that were written together in one place. Unique within a ledger.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ChangeId(pub u64);

impl ChangeId {
    /// Uses this value as a counter.
    pub fn take_next(&mut self) -> Self {
        self.0 += 1;
        *self
    }
}

/// The label on a changed line or a whole-file fact.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Mark {
    pub id: ChangeId,
    pub credit: Credit,
    /// Changes in the same file that must be committed first, or along with this one.
    pub needs: BTreeSet<ChangeId>,
    /// It replaced lines that a commit has rewritten since, and now stands beside their successors.
    pub displaced: bool,
}

impl Mark {
    pub fn new(id: ChangeId, credit: Credit) -> Self {
        Self { id, credit, needs: BTreeSet::new(), displaced: false }
    }

    /// Whether git wrote it to set out a conflict, so that it is nobody's work.
    pub fn is_scaffolding(&self) -> bool {
        self.credit.evidence == Evidence::Conflict
    }

    pub fn owner(&self) -> &Owner {
        &self.credit.owner
    }

    pub fn with_owner(&self, owner: Owner) -> Self {
        let mut mark = self.clone();
        mark.credit.owner = owner;
        mark
    }
}
