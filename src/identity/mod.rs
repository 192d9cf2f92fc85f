//! Who is acting: `--as`, then `SAIGUARD_AGENT`, then a recognised coding agent, and otherwise the person.

mod ancestry;
pub mod enrol;
mod naming;
mod recognise;

use anyhow::{Result, bail};
use recognise::Recognised;

use crate::ledger::{AgentRecord, Ledger};
use crate::model::{Actor, AgentName, Failure, Owner, Timestamp};

pub const AGENT_VARIABLE: &str = "SAIGUARD_AGENT";

/// What the command line and the environment say. Checked before anything else happens.
#[derive(Clone, Debug, Default)]
pub struct Caller {
    flag: Option<AgentName>,
    variable: Option<AgentName>,
    /// The command changes nobody's work, so it need not know which of several subagents runs it.
    pub only_looks: bool,
}

#[derive(Clone, Debug)]
pub struct Identity {
    pub actor: Actor,
    /// Why we think so, in a few words.
    pub reason: String,
    /// The caller's own name, while it acts as a sub.
    pub own_name: Option<AgentName>,
    /// For a subagent: its parent, and so on up.
    pub ancestors: Vec<AgentName>,
    /// Its subagents that have stopped, whose work and commits are now its own.
    pub finished_subagents: Vec<AgentName>,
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
        Ok(Self { flag, variable, only_looks: false })
    }

    /// `SAIGUARD_AGENT`.
    pub fn inherited_name(&self) -> Option<&AgentName> {
        self.variable.as_ref()
    }

    /// Without a ledger, as outside a repository, only the command line and the environment count.
    pub fn identify(&self, ledger: Option<&Ledger>) -> Result<Identity> {
        if let Some(name) = &self.flag {
            return Identity::of(name, "named by --as", ledger);
        }
        let recognised = recognise::recognise(ledger)?;
        // A variable that the host inherited names all its conversations and subagents at once.
        let is_inherited =
            |name| recognised.as_ref().is_some_and(|found| found.inherited.as_ref() == Some(name));
        if let Some(name) = self.variable.as_ref().filter(|name| !is_inherited(name)) {
            return Identity::of(name, "named by SAIGUARD_AGENT", ledger);
        }
        match recognised {
            Some(Recognised { name, rivals, reason, .. }) if rivals.is_empty() => {
                Identity::of(&name, &reason, ledger)
            }
            Some(Recognised { name, rivals, .. }) => {
                let names = rivals.iter().map(AgentName::as_str).collect::<Vec<_>>().join(" or ");
                let doubt =
                    format!("cannot tell whether you are {names}, whose commands share one environment");
                if self.only_looks {
                    return Identity::of(&name, &doubt, ledger);
                }
                bail!(Failure::refused(doubt).hint(
                    "give the name that you were told at your start: `saiguard --as <name> commit -m <message>`, and likewise for other commands"
                ))
            }
            None => Ok(Identity::bare(
                Actor::Person,
                "no --as, no SAIGUARD_AGENT, and no coding agent recognised",
            )),
        }
    }
}

/// From now on `own` is `role` in its commands and its hooks, or with `None` itself again. Does not save.
pub fn set_role(ledger: &Ledger, own: &AgentName, role: Option<&AgentName>) -> Result<()> {
    let agent = ledger.agent(own)?.unwrap_or_else(|| AgentRecord::new(own.clone(), Timestamp::now()));
    ledger.put_agent(&AgentRecord { role: role.filter(|role| *role != own).cloned(), ..agent })
}

impl Identity {
    /// With no family and no hooks.
    pub fn bare(actor: Actor, reason: &str) -> Self {
        Self {
            actor,
            reason: reason.to_owned(),
            own_name: None,
            ancestors: Vec::new(),
            finished_subagents: Vec::new(),
            hooked: false,
        }
    }

    /// The agent called `name`, with what the ledger knows of its family.
    pub fn of(name: &AgentName, reason: &str, ledger: Option<&Ledger>) -> Result<Self> {
        let mut identity = Self::bare(name.into(), reason);
        let Some(ledger) = ledger else { return Ok(identity) };
        let Some(record) = ledger.agent(name)? else { return Ok(identity) };
        identity.hooked = record.conversation.is_some() && !record.has_ended();
        if let Some(role) = &record.role {
            let reason = format!("{name}, acting as the sub {role}");
            return Ok(Self { actor: role.into(), own_name: Some(name.clone()), reason, ..identity });
        }
        let mut next = record.parent;
        while let Some(parent) = next.map(|parent| ledger.agent(&parent)).transpose()?.flatten()
            && !identity.ancestors.contains(parent.acting_name())
        {
            identity.ancestors.push(parent.acting_name().clone());
            next = parent.parent.filter(|_| parent.role.is_none());
        }
        let finished = ledger.descendants(name)?.into_iter().filter(AgentRecord::has_ended);
        identity.finished_subagents = finished.map(|subagent| subagent.name).collect();
        Ok(identity)
    }

    pub fn agent(&self) -> Option<&AgentName> {
        self.actor.agent()
    }

    /// Whether `actor` is the caller, an agent that it works for, or one that worked for it.
    pub fn speaks_for(&self, actor: &Actor) -> bool {
        let is_kin = |agent| self.ancestors.contains(agent) || self.finished_subagents.contains(agent);
        *actor == self.actor || actor.agent().is_some_and(is_kin)
    }

    /// Whether a change by `owner` is the caller's to commit, with nobody else's leave.
    pub fn owns(&self, owner: &Owner) -> bool {
        owner.candidates().next().is_none() && owner.authors().all(|author| self.speaks_for(author))
    }
}
