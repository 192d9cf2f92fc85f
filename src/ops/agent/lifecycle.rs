//! An agent's turn ends, or the agent does.

use anyhow::Result;

use crate::ledger::{AgentRecord, AgentState, Call};
use crate::model::{Actor, AgentName, Evidence, Owner};
use crate::tracker::{Target, Tracker};

/// No call outlives its turn. One in the background did run; any other may have been refused.
pub fn close_calls_of(tracker: &mut Tracker, agent: &AgentRecord) -> Result<()> {
    let conversation = agent.conversation.as_ref().map(|talk| (talk.host, talk.id.as_str()));
    let is_its =
        |call: &Call| call.is_hooked() && (call.agent == agent.name || call.conversation() == conversation);
    tracker.abandon_calls(|call| is_its(call) && !call.is_in_background())?;
    tracker.close_calls(is_its)
}

/// `replaced`: its conversation is over, but the next one in its process will carry the name on.
pub fn rest(tracker: &mut Tracker, mut agent: AgentRecord, replaced: bool) -> Result<()> {
    close_calls_of(tracker, &agent)?;
    if agent.reported != AgentState::Ended {
        (agent.reported, agent.last_seen) = (AgentState::Idle, tracker.now);
    }
    agent.conversation.iter_mut().for_each(|talk| talk.replaced = replaced);
    tracker.ledger.put_agent(&agent)
}

/// Its subagents end with it, and each one's work passes to its parent.
pub fn end(tracker: &mut Tracker, name: &AgentName) -> Result<()> {
    let mut family = tracker.ledger.descendants(name)?;
    family.retain(|subagent| subagent.reported != AgentState::Ended);
    for mut agent in family.into_iter().rev().chain(tracker.ledger.agent(name)?) {
        close_calls_of(tracker, &agent)?;
        if let Some(parent) = &agent.parent {
            let (from, to) = (Actor::from(&agent.name), Actor::from(parent));
            let rule = |owner: &Owner| Some(owner.handed(&from, &to));
            // Done in the parent's name, so that it is not told of what it expects.
            tracker.reassign(
                &[Target::everything()],
                &to,
                Evidence::Given,
                Some("the subagent stopped"),
                &rule,
            )?;
            tracker.ledger.take_notices(&agent.name)?;
        }
        agent.reported = AgentState::Ended;
        tracker.ledger.put_agent(&agent)?;
    }
    Ok(())
}

/// Ends the subagents whose host died before it could say so.
pub fn end_orphans(tracker: &mut Tracker) -> Result<()> {
    let is_orphan = |agent: &AgentRecord| {
        agent.parent.is_some() && agent.reported != AgentState::Ended && agent.has_ended()
    };
    tracker.ledger.agents()?.into_iter().filter(is_orphan).try_for_each(|orphan| end(tracker, &orphan.name))
}
