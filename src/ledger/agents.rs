//! The agents that have acted in this working tree, and whether each is still at work.

use std::time::Duration;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::calls::EXPIRY;
use super::{Call, Ledger, from_json};
use crate::harness::Host;
use crate::model::{AgentName, Failure, Owner, Timestamp};
use crate::platform::Process;

pub(super) const TABLES: &str = "
    CREATE TABLE agents (name TEXT PRIMARY KEY, data TEXT NOT NULL) WITHOUT ROWID;
    CREATE TABLE conversations (key TEXT PRIMARY KEY, agent TEXT NOT NULL) WITHOUT ROWID;";

/// SAIPEN's claim lease.
const LEASE: Duration = Duration::from_secs(15 * 60);

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct AgentRecord {
    pub name: AgentName,
    pub last_seen: Timestamp,
    /// What its host last said of it.
    pub reported: AgentState,
    /// Its host, for a coding agent.
    pub process: Option<Process>,
    /// The agent that started it, for a subagent.
    pub parent: Option<AgentName>,
    /// The latest one, for a coding agent whose hooks report to us.
    pub conversation: Option<Conversation>,
    /// The sub that it acts as for now.
    pub role: Option<AgentName>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Conversation {
    pub host: Host,
    pub id: String,
    /// `SAIGUARD_AGENT` as its host got it, which its commands will carry too.
    pub inherited: Option<AgentName>,
    pub briefed: bool,
    /// The branch that it believes it is on.
    pub branch: Option<String>,
    /// It was closed to make room for the next one in its process.
    pub replaced: bool,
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
        Self {
            name,
            last_seen: now,
            reported: AgentState::Idle,
            process: None,
            parent: None,
            conversation: None,
            role: None,
        }
    }

    /// The name that its work goes under.
    pub fn acting_name(&self) -> &AgentName {
        self.role.as_ref().unwrap_or(&self.name)
    }

    /// Whether its host has said so, or has died.
    pub fn has_ended(&self) -> bool {
        self.reported == AgentState::Ended || self.process.as_ref().is_some_and(|process| !process.is_alive())
    }

    /// Noting every sign of life would cost each hook a write.
    pub fn is_due_for_renewal(&self, now: Timestamp) -> bool {
        now.since(self.last_seen).as_secs() >= 5
    }

    fn standing(self, calls: &[Call], now: Timestamp) -> Standing {
        let state = if calls.iter().any(|call| call.agent == self.name && call.is_alive()) {
            AgentState::Working
        } else if self.has_ended() {
            AgentState::Ended
        } else if now.since(self.last_seen) > EXPIRY {
            // Some hosts do not report a turn that the user broke off.
            AgentState::Idle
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
        let fresh = AgentRecord::new(name.clone(), now);
        match self.agent(name)? {
            None => self.put_agent(&fresh),
            Some(agent) if agent.has_ended() => {
                self.put_agent(&AgentRecord { parent: agent.parent, ..fresh })
            }
            Some(agent) if agent.is_due_for_renewal(now) => {
                self.put_agent(&AgentRecord { last_seen: now, ..agent })
            }
            Some(_) => Ok(()),
        }
    }

    /// Puts on record those of `owner`'s agents that are not.
    pub fn enrol(&self, owner: &Owner, now: Timestamp) -> Result<()> {
        for name in owner.agents() {
            if self.agent(name)?.is_none() {
                self.put_agent(&AgentRecord::new(name.clone(), now))?;
            }
        }
        Ok(())
    }

    /// By name.
    pub fn agents(&self) -> Result<Vec<AgentRecord>> {
        self.all("SELECT data FROM agents ORDER BY name", [], |row| from_json(row, 0))
    }

    /// Its subagents and theirs, whose names all start with its own.
    pub fn descendants(&self, name: &AgentName) -> Result<Vec<AgentRecord>> {
        let sql = "SELECT data FROM agents WHERE name > ?1 || '.' AND name < ?1 || '/' ORDER BY name";
        let mut agents: Vec<AgentRecord> = self.all(sql, [name.as_str()], |row| from_json(row, 0))?;
        agents.retain(|agent| agent.parent.is_some());
        Ok(agents)
    }

    /// The agent that this conversation belongs to, which may have moved on to another.
    pub fn agent_of(&self, host: Host, conversation: &str) -> Result<Option<AgentRecord>> {
        let sql = "SELECT data FROM conversations JOIN agents ON name = agent WHERE key = ?";
        self.first(sql, [format!("{host} {conversation}")], |row| from_json(row, 0))
    }

    /// Like `put_agent`, for one whose conversation is new to it.
    pub fn put_agent_and_conversation(&self, agent: &AgentRecord) -> Result<()> {
        if let Some(Conversation { host, id, .. }) = &agent.conversation {
            self.run(
                "REPLACE INTO conversations VALUES (?, ?)",
                (format!("{host} {id}"), agent.name.as_str()),
            )?;
        }
        self.put_agent(agent)
    }

    /// By name.
    pub fn standings(&self, now: Timestamp) -> Result<Vec<Standing>> {
        let calls = self.calls()?;
        Ok(self.agents()?.into_iter().map(|agent| agent.standing(&calls, now)).collect())
    }

    /// For a name that the user typed: an agent that has never acted here is an error.
    pub fn known_agent(&self, name: &AgentName, now: Timestamp) -> Result<Standing> {
        if let Some(agent) = self.agent(name)? {
            return Ok(agent.standing(&self.calls()?, now));
        }
        let failure = Failure::cannot_run(format!("no agent called '{name}' has worked in this tree"));
        let distance = |known: &AgentName| strsim::damerau_levenshtein(known.as_str(), name.as_str());
        let nearest = self.agents()?.into_iter().map(|agent| agent.name).min_by_key(distance);
        let hint = match nearest.filter(|known| distance(known) <= 2) {
            Some(known) => format!("did you mean {known}? `saiguard agents` lists them all"),
            None => "list the agents with `saiguard agents`".to_owned(),
        };
        Err(failure.hint(hint).into())
    }

    /// Forgets the coding agents last seen before `before` whose name stands in no dirty file's record.
    pub(super) fn prune_conversations(&self, before: Timestamp) -> Result<()> {
        self.run(
            "DELETE FROM agents WHERE data ->> 'last_seen' < ? AND data ->> 'conversation' IS NOT NULL
                 AND NOT EXISTS (SELECT 1 FROM files WHERE instr(snapshot, CAST(name AS BLOB)))",
            [before.0],
        )?;
        self.batch("DELETE FROM conversations WHERE agent NOT IN (SELECT name FROM agents)")
    }
}
