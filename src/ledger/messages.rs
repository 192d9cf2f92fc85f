//! What agents have yet to be told, and the log of claims and hand-overs.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::{Ledger, LossId, decoded, encode};
use crate::model::{Actor, AgentName, Evidence, Owner, RepoPath, Timestamp};

pub(super) const TABLES: &str = "
    CREATE TABLE notices (agent TEXT NOT NULL, at INTEGER NOT NULL, loss INTEGER, text TEXT NOT NULL,
                          UNIQUE (agent, text) ON CONFLICT REPLACE);
    CREATE TABLE handovers (at INTEGER NOT NULL, data BLOB NOT NULL);";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Handover {
    pub at: Timestamp,
    pub by: Actor,
    pub how: Evidence,
    pub from: Owner,
    pub to: Owner,
    pub paths: Vec<RepoPath>,
    pub reason: Option<String>,
}

impl Ledger {
    /// Leaves one printable line for `agent`. If it is about a `loss`, it is dropped should the work come back.
    pub fn tell(&self, agent: &AgentName, text: &str, loss: Option<LossId>) -> Result<()> {
        self.run("INSERT INTO notices VALUES (?, ?, ?, ?)", (agent.as_str(), Timestamp::now().0, loss, text))
    }

    /// Oldest first, and cut short, since they go into a model's context. Each is given once.
    pub fn take_notices(&self, agent: &AgentName) -> Result<Vec<String>> {
        const MOST: usize = 12;
        let mut notices: Vec<String> =
            self.all("SELECT text FROM notices WHERE agent = ? ORDER BY rowid", [agent.as_str()], |row| {
                row.get(0)
            })?;
        if !notices.is_empty() {
            self.run("DELETE FROM notices WHERE agent = ?", [agent.as_str()])?;
        }
        if notices.len() > MOST {
            let more = notices.split_off(MOST - 1).len();
            notices.push(format!("and {more} more: see `saiguard status` and `saiguard rescue`"));
        }
        Ok(notices)
    }

    pub fn retract_notices(&self, loss: LossId) -> Result<()> {
        self.run("DELETE FROM notices WHERE loss = ?", [loss])
    }

    pub fn log_handover(&self, handover: &Handover) -> Result<()> {
        self.run("INSERT INTO handovers VALUES (?, ?)", (handover.at.0, encode(handover)?))
    }

    /// Oldest first.
    pub fn handovers(&self) -> Result<Vec<Handover>> {
        self.all("SELECT data FROM handovers ORDER BY rowid", [], |row| decoded(row, 0))
    }

    pub(super) fn prune_messages(&self, before: Timestamp) -> Result<()> {
        self.run("DELETE FROM notices WHERE at < ?", [before.0])
    }
}
