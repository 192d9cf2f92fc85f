//! Who can act in a working tree.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::{Failure, printable};

/// A validated, lower-case agent name: safe in a terminal, a shell word and a commit trailer.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct AgentName(String);

impl AgentName {
    const LONGEST: usize = 128;
    /// Words that reports use for something other than an agent.
    const RESERVED: [&str; 5] = ["person", "unattributed", "presumed", "shared", "common"];

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl FromStr for AgentName {
    type Err = Failure;

    /// `Alice` and `alice` are one agent: a name typed twice must not split one agent's work.
    fn from_str(typed: &str) -> Result<Self, Failure> {
        let name = typed.trim().to_lowercase();
        let well_formed = name.starts_with(char::is_alphanumeric)
            && name.chars().all(|c| c.is_alphanumeric() || matches!(c, '-' | '_' | '.'))
            && name.len() <= Self::LONGEST;
        if !well_formed {
            let shown: String = typed.chars().take(Self::LONGEST).collect();
            return Err(Failure::cannot_run(format!("'{}' is not a valid agent name", printable(shown)))
                .hint("use up to 128 letters, digits, '-', '_' or '.', starting with a letter or digit"));
        }
        if Self::RESERVED.contains(&name.as_str()) {
            return Err(Failure::cannot_run(format!("'{name}' is reserved and cannot name an agent")));
        }
        Ok(Self(name))
    }
}

impl fmt::Display for AgentName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

/// An agent, or the person, who also stands for any tool that reports nothing.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Actor {
    Agent(AgentName),
    Person,
}

impl Actor {
    pub fn agent(&self) -> Option<&AgentName> {
        match self {
            Self::Agent(name) => Some(name),
            Self::Person => None,
        }
    }
}

impl From<&AgentName> for Actor {
    fn from(name: &AgentName) -> Self {
        Self::Agent(name.clone())
    }
}

impl fmt::Display for Actor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.agent().map_or("the person", AgentName::as_str))
    }
}
