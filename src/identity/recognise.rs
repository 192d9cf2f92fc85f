//! Tells which coding agent runs this command, from its environment, its ancestry and the open shell calls.

use anyhow::Result;

use super::ancestry::{self, Ancestor};
use super::naming;
use crate::harness::Host;
use crate::ledger::{AgentRecord, Call, CallKind, Ledger};
use crate::model::AgentName;

pub struct Recognised {
    pub name: AgentName,
    /// Every agent that it could be, if that is more than one.
    pub rivals: Vec<AgentName>,
    /// `SAIGUARD_AGENT` as its host got it.
    pub inherited: Option<AgentName>,
    pub reason: String,
}

fn variable(name: &&str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

fn is_marked(host: Host) -> bool {
    let profile = host.profile();
    profile.conversation_variables.iter().chain(profile.markers).any(|name| variable(name).is_some())
}

pub fn recognise(ledger: Option<&Ledger>) -> Result<Option<Recognised>> {
    let mut marked: Vec<Host> = Host::ALL.into_iter().filter(|host| is_marked(*host)).collect();
    if marked.len() > 1 {
        // An agent that was started by another carries the marks of both, and the nearer one is acting.
        let above: Vec<Ancestor> = ancestry::ancestors().collect();
        marked.sort_by_key(|host| above.iter().position(|ancestor| ancestor.is(*host)).unwrap_or(usize::MAX));
    }
    match (marked.first(), ledger) {
        (Some(&host), Some(ledger)) => {
            hooked(host, ledger)?.map_or_else(|| unhooked(host, Some(ledger)), Ok).map(Some)
        }
        (Some(&host), None) => unhooked(host, None).map(Some),
        (None, Some(ledger)) => unmarked(ledger),
        (None, None) => Ok(None),
    }
}

fn hooked(host: Host, ledger: &Ledger) -> Result<Option<Recognised>> {
    let profile = host.profile();
    let ids: Vec<String> = profile.conversation_variables.iter().filter_map(variable).collect();
    for id in &ids {
        let Some(agent) = ledger.agent_of(host, id)? else { continue };
        let mut family = if profile.shares_environment { in_a_command(ledger)? } else { Vec::new() };
        let subagents = ledger.descendants(&agent.name)?;
        family.retain(|member| member.name == agent.name || subagents.contains(member));
        return Ok(Some(one_of(
            &family,
            &agent,
            &format!("a {} conversation, known by its id", profile.title),
        )));
    }

    let above: Vec<Ancestor> = ancestry::ancestors().collect();
    let is_of_host = |agent: &AgentRecord| agent.conversation.as_ref().is_some_and(|talk| talk.host == host);
    let mut acting = in_a_command(ledger)?;
    acting.retain(is_of_host);
    // A conversation that we have never heard of is not the one that happens to share its process.
    let mut present = if ids.is_empty() { ledger.agents()? } else { acting.clone() };
    present.retain(|agent| is_of_host(agent) && !agent.has_ended());
    let reason = format!("a {} conversation, known by its process", profile.title);
    for ancestor in &above {
        let here = in_process(&present, ancestor);
        let Some(latest) = here.iter().max_by_key(|agent| agent.last_seen) else { continue };
        let acting_here = in_process(&acting, ancestor);
        return Ok(Some(one_of(if acting_here.is_empty() { &here } else { &acting_here }, latest, &reason)));
    }
    // On Windows and in a sandbox, the host's process cannot be seen.
    acting.retain(|agent| agent.process.as_ref().is_none_or(|process| !process.is_in_sight()));
    let reason = format!("the {} conversation that has a command open", profile.title);
    Ok(acting.first().map(|first| one_of(&acting, first, &reason)))
}

/// No hook has told us of it, so its name comes from its id or its process.
fn unhooked(host: Host, ledger: Option<&Ledger>) -> Result<Recognised> {
    let profile = host.profile();
    let seed = profile.conversation_variables.iter().find_map(variable).unwrap_or_else(|| {
        let named = ancestry::ancestors().find(|ancestor| ancestor.is(host)).map(|ancestor| ancestor.process);
        format!("{:?}", named.or_else(ancestry::starter))
    });
    Ok(Recognised {
        name: naming::derived(&format!("{host}-"), &seed, ledger)?,
        rivals: Vec::new(),
        inherited: None,
        reason: format!("{}, known by its environment; its hooks have not reported here", profile.title),
    })
}

/// A command that has dropped its environment, as under `env -i`.
fn unmarked(ledger: &Ledger) -> Result<Option<Recognised>> {
    let mut acting = in_a_command(ledger)?;
    // These have a terminal for the person in the same process.
    acting.retain(|agent| {
        agent.conversation.as_ref().is_some_and(|talk| !matches!(talk.host, Host::Cursor | Host::OpenCode))
    });
    if acting.is_empty() {
        return Ok(None);
    }
    let mut hosts =
        ancestry::ancestors().filter(|ancestor| Host::ALL.into_iter().any(|host| ancestor.is(host)));
    let here = hosts.next().map(|ancestor| in_process(&acting, &ancestor)).unwrap_or_default();
    Ok(here.first().map(|first| one_of(&here, first, "a coding agent, known by its process")))
}

/// The agents that have a shell call open. A command in the background is seldom the one that calls us.
fn in_a_command(ledger: &Ledger) -> Result<Vec<AgentRecord>> {
    let is_command =
        |call: &Call| matches!(call.kind, CallKind::Shell(_)) && !call.is_in_background() && call.is_alive();
    let mut agents = Vec::new();
    for call in ledger.calls()?.into_iter().filter(is_command) {
        let Some((host, conversation)) = call.conversation() else { continue };
        agents.extend(ledger.agent_of(host, conversation)?.filter(|agent| !agents.contains(agent)));
    }
    Ok(agents)
}

fn in_process(agents: &[AgentRecord], ancestor: &Ancestor) -> Vec<AgentRecord> {
    agents.iter().filter(|agent| agent.process.as_ref() == Some(&ancestor.process)).cloned().collect()
}

fn one_of(candidates: &[AgentRecord], otherwise: &AgentRecord, reason: &str) -> Recognised {
    let (agent, rivals) = match candidates {
        [sole] => (sole, Vec::new()),
        _ => (otherwise, candidates.iter().map(|agent| agent.name.clone()).collect()),
    };
    let inherited = agent.conversation.as_ref().and_then(|talk| talk.inherited.clone());
    Recognised { name: agent.name.clone(), rivals, inherited, reason: reason.to_owned() }
}
