//! Who is acting: `--as`, then `SAIGUARD_AGENT`, then a recognised coding agent, and otherwise the person.

use anyhow::Result;

use crate::ledger::Ledger;
use crate::model::{Actor, AgentName, Failure, Owner};

pub const AGENT_VARIABLE: &str = "SAIGUARD_AGENT";

/// What the command line and the environment say. Checked before anything else happens.
#[derive(Clone, Debug, Default)]
pub struct Caller {
    flag: Option<AgentName>,
    variable: Option<AgentName>,
}

#[derive(Clone, Debug)]
pub struct Identity {
    pub actor: Actor,
    /// Why we think so, in a few words.
    pub reason: String,
    /// For a subagent: its parent, and so on up.
    pub ancestors: Vec<AgentName>,
    /// A coding agent whose host reports its actions to us.
    pub hooked: bool,
}

impl Caller {
    pub fn new(acting_as: Option<&str>) -> Result<Self> {
        let flag = acting_as.map(str::parse).transpose()?;
        let variable = std::env::var_os(AGENT_VARIABLE).filter(|name| flag.is_none() && !name.is_empty());
        let variable = variable.map(|name| name.to_string_lossy().parse()).transpose();
        let variable =
            variable.map_err(|error: Failure| anyhow::Error::new(error).context(AGENT_VARIABLE))?;
        Ok(Self { flag, variable })
    }

    /// Without a ledger, as outside a repository, only what the caller says of itself is known.
    pub fn identify(&self, _ledger: Option<&Ledger>) -> Result<Identity> {
        let (actor, reason) = match (&self.flag, &self.variable) {
            (Some(name), _) => (name.into(), "named by --as"),
            (None, Some(name)) => (name.into(), "named by SAIGUARD_AGENT"),
            (None, None) => (Actor::Person, "no --as, no SAIGUARD_AGENT, and no coding agent recognised"),
        };
        Ok(Identity { actor, reason: reason.to_owned(), ancestors: Vec::new(), hooked: false })
    }
}

impl Identity {
    pub fn agent(&self) -> Option<&AgentName> {
        self.actor.agent()
    }

    /// Whether `actor` is the caller, or an agent on whose behalf the caller works.
    pub fn speaks_for(&self, actor: &Actor) -> bool {
        *actor == self.actor || actor.agent().is_some_and(|agent| self.ancestors.contains(agent))
    }

    /// Whether a change by `owner` is the caller's to commit, with nobody else's leave.
    pub fn owns(&self, owner: &Owner) -> bool {
        owner.candidates().next().is_none() && owner.authors().all(|author| self.speaks_for(author))
    }
}
