//! An agent becomes a sub, and itself again.

use anyhow::{Result, bail};

use super::session::require_running;
use super::{Session, sub_status};
use crate::git::Repo;
use crate::identity::{self, Caller, Identity};
use crate::ledger::Ledger;
use crate::model::{AgentName, Failure};
use crate::report::saipen::Role;
use crate::saipen::Sub;

/// Who is acting. This works outside a repository and with broken settings too, as the workspace does.
pub fn identify(caller: &Caller) -> Result<Identity> {
    let repo = Repo::current().ok().filter(|repo| repo.state_dir().exists());
    caller.identify(repo.and_then(|repo| Ledger::open(&repo.state_dir()).ok()).as_ref())
}

fn set_role(own: &AgentName, role: Option<&AgentName>) -> Result<()> {
    let ledger = Ledger::open(&Repo::current()?.state_dir())?;
    ledger.require_writable()?;
    identity::set_role(&ledger, own, role)?;
    ledger.save()
}

impl Session {
    pub fn role(&self, sub: &Sub) -> Result<Role> {
        require_running(sub)?;
        let file = self.workspace.role_file(sub);
        Ok(Role {
            sub: sub_status(&self.workspace, sub)?.0,
            prefix: self.workspace.dialect()?.prefix(&sub.name),
            role: file
                .as_ref()
                .map(std::fs::read)
                .transpose()?
                .map(|text| String::from_utf8_lossy(&text).into_owned()),
            role_file: file.map(|file| self.workspace.shown(&file)),
        })
    }

    /// From now on `me` acts as `sub`. Its own changes keep its own name. Says whether `me` is an agent at all.
    pub fn adopt(&self, me: &Identity, sub: &Sub) -> Result<bool> {
        let Some(own) = me.own_name.as_ref().or(me.agent()) else { return Ok(false) };
        if self.sub.as_ref() != Some(sub) {
            if me.own_name.is_none() {
                self.require_main("become another")?;
            }
            set_role(own, Some(&sub.name.parse()?))?;
        }
        Ok(true)
    }
}

/// The name that `me` has again.
pub fn leave(me: &Identity) -> Result<AgentName> {
    let Some(own) = &me.own_name else {
        bail!(
            Failure::refused(format!(
                "you are {} ({}), and have taken on no sub's role",
                me.actor, me.reason
            ))
            .hint("a shell that was started as a sub is left with `exit`")
        );
    };
    set_role(own, None)?;
    Ok(own.clone())
}
