//! The agents that have acted in this working tree, and whether each is still at work.

use std::time::Duration;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::{Call, Ledger, from_json};
use crate::model::{AgentName, Failure, Timestamp};
use crate::platform::Process;

pub(super) const TABLES: &str =
    "CREATE TABLE agents (name TEXT PRIMARY KEY, data TEXT NOT NULL) WITHOUT ROWID;";

/// SAIPEN's claim lease.
const LEASE: Duration = Duration::from_secs(15 * 60);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct AgentRecord {
    pub name: AgentName,
    pub last_seen: Timestamp,
    /// What its host last said of it.
    pub reported: AgentState,
    /// Its host, for a coding agent.
    pub process: Option<Process>,
    /// The agent that started it, for a subagent.
    pub parent: Option<AgentName>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum AgentState {
    Working,
    Idle,
    Ended,
}

impl AgentState {
    pub fn word(self) -> &'static str {
        match self {
            Self::Working => "working",
            Self::Idle => "idle",
            Self::Ended => "ended",
        }
    }
}

/// An agent as it is now.
#[derive(Clone, Debug)]
pub struct Standing {
    pub record: AgentRecord,
    pub state: AgentState,
    /// Whether its changes are still out of other agents' reach.
    pub holds: bool,
}

impl AgentRecord {
    pub fn new(name: AgentName, now: Timestamp) -> Self {
        Self { name, last_seen: now, reported: AgentState::Idle, process: None, parent: None }
    }

    fn standing(self, calls: &[Call], now: Timestamp) -> Standing {
        let state = if calls.iter().any(|call| call.agent == self.name && call.is_alive()) {
            AgentState::Working
        } else if self.process.as_ref().is_some_and(|process| !process.is_alive()) {
            AgentState::Ended
        } else {
            self.reported
        };
        let holds =
            state == AgentState::Working || (state == AgentState::Idle && now.since(self.last_seen) < LEASE);
        Standing { record: self, state, holds }
    }
}

impl Ledger {
    pub fn agent(&self, name: &AgentName) -> Result<Option<AgentRecord>> {
        self.first("SELECT data FROM agents WHERE name = ?", [name.as_str()], |row| from_json(row, 0))
    }

    pub fn put_agent(&self, agent: &AgentRecord) -> Result<()> {
        self.run("REPLACE INTO agents VALUES (?, ?)", (agent.name.as_str(), serde_json::to_string(agent)?))
    }

    /// Notes that `name` has just acted, which renews its hold on its changes.
    pub fn touch_agent(&self, name: &AgentName, now: Timestamp) -> Result<()> {
        let mut agent = self.agent(name)?.unwrap_or_else(|| AgentRecord::new(name.clone(), now));
        agent.last_seen = now;
        if agent.reported == AgentState::Ended {
            (agent.reported, agent.process) = (AgentState::Idle, None);
        }
        self.put_agent(&agent)
    }

    /// By name.
    pub fn standings(&self, now: Timestamp) -> Result<Vec<Standing>> {
        let calls = self.calls()?;
        let agents: Vec<AgentRecord> =
            self.all("SELECT data FROM agents ORDER BY name", [], |row| from_json(row, 0))?;
        Ok(agents.into_iter().map(|agent| agent.standing(&calls, now)).collect())
    }

    /// For a name that the user typed: an agent that has never acted here is an error.
    pub fn known_agent(&self, name: &AgentName, now: Timestamp) -> Result<Standing> {
        if let Some(agent) = self.agent(name)? {
            return Ok(agent.standing(&self.calls()?, now));
        }
        let failure = Failure::cannot_run(format!("no agent called '{name}' has worked in this tree"));
        Err(failure.hint("list the agents with `saiguard agents`").into())
    }
}
