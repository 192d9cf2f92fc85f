//! The actions that agents have announced and not yet finished.

use std::time::Duration;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::{Ledger, from_json};
use crate::harness::{Edit, Host};
use crate::model::{AgentName, RepoPath, Timestamp};
use crate::platform::Process;
use crate::shell::Footprint;

pub(super) const TABLES: &str =
    "CREATE TABLE calls (key TEXT PRIMARY KEY, data TEXT NOT NULL) WITHOUT ROWID;";

/// How long a hook's word stands with no further event. A call that the user refuses may never be closed.
pub(super) const EXPIRY: Duration = Duration::from_secs(30 * 60);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Call {
    /// Unique among open calls.
    pub key: String,
    pub agent: AgentName,
    pub kind: CallKind,
    /// Once this has died, the call will never be closed, and vouches for nothing.
    pub process: Option<Process>,
    pub opened: Timestamp,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum CallKind {
    /// `saiguard run`: the caller vouches for what changes.
    Run(Footprint),
    /// A coding agent's shell tool.
    Shell(Footprint),
    /// A coding agent's edit tool.
    Edit(Vec<PendingEdit>),
    /// The repository's own hooks, at work on an agent's commit of these paths.
    CommitHooks(#[serde(with = "raw_paths")] Vec<RepoPath>),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PendingEdit {
    pub path: RepoPath,
    /// `None` once it has been credited.
    pub edit: Option<Edit>,
    pub moved_to: Option<RepoPath>,
}

impl PendingEdit {
    pub fn paths(&self) -> impl Iterator<Item = &RepoPath> {
        self.moved_to.iter().chain([&self.path])
    }
}

impl Call {
    /// Ends the key of a command that runs on after its tool has returned.
    pub const IN_BACKGROUND: &str = " &";

    /// The key of a call that a hook reports. It holds no name, since an agent may take on a role meanwhile.
    pub fn hooked_key(host: Host, conversation: &str, id: &str) -> String {
        format!("{host}\n{conversation}\n{id}")
    }

    /// The conversation that reported it.
    pub fn conversation(&self) -> Option<(Host, &str)> {
        let mut parts = self.key.split('\n');
        Some((parts.next()?.parse().ok()?, parts.next()?))
    }

    /// Whether it may still be at work, and so vouches for what it is known to write.
    pub fn is_alive(&self) -> bool {
        let expired = self.is_hooked() && Timestamp::now().since(self.opened) > EXPIRY;
        !expired && self.process.as_ref().is_none_or(Process::is_alive)
    }

    /// Whether a coding agent's hook opened it.
    pub fn is_hooked(&self) -> bool {
        matches!(self.kind, CallKind::Shell(_) | CallKind::Edit(_))
    }

    /// For a hooked call that may never have run.
    pub fn expire(&mut self) {
        self.opened = Timestamp::default();
    }

    pub fn is_in_background(&self) -> bool {
        self.key.ends_with(Self::IN_BACKGROUND)
    }

    pub fn is_run(&self) -> bool {
        matches!(self.kind, CallKind::Run(_))
    }

    pub fn footprint(&self) -> Option<&Footprint> {
        match &self.kind {
            CallKind::Run(footprint) | CallKind::Shell(footprint) => Some(footprint),
            CallKind::Edit(_) | CallKind::CommitHooks(_) => None,
        }
    }
}

/// As bytes, since JSON text would not bring back a name that is not UTF-8.
mod raw_paths {
    use serde::{Deserialize, Deserializer, Serializer};

    use crate::model::RepoPath;

    pub fn serialize<S: Serializer>(paths: &[RepoPath], serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(paths.iter().map(RepoPath::as_bytes))
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<RepoPath>, D::Error> {
        Vec::deserialize(deserializer)
    }
}

impl Ledger {
    /// Oldest first.
    pub fn calls(&self) -> Result<Vec<Call>> {
        let mut calls: Vec<Call> = self.all("SELECT data FROM calls", [], |row| from_json(row, 0))?;
        calls.sort_by_key(|call| call.opened);
        Ok(calls)
    }

    pub fn put_call(&self, call: &Call) -> Result<()> {
        self.run("REPLACE INTO calls VALUES (?, ?)", (&call.key, serde_json::to_string(call)?))
    }

    pub fn forget_call(&self, key: &str) -> Result<()> {
        self.run("DELETE FROM calls WHERE key = ?", [key])
    }
}
