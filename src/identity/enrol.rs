//! Gives each conversation that a hook reports its agent, and keeps the name through clear and resume.

use anyhow::Result;

use super::{ancestry, naming};
use crate::harness::{Event, Happening, Host};
use crate::ledger::{AgentRecord, Conversation, Ledger};
use crate::model::{AgentName, Timestamp};
use crate::platform::Process;

pub struct Roll<'a> {
    pub ledger: &'a Ledger,
    pub host: Host,
    /// `SAIGUARD_AGENT` in the host's environment.
    pub inherited: Option<&'a AgentName>,
    pub now: Timestamp,
}

impl Roll<'_> {
    /// The agent whose present conversation this is.
    pub fn current(&self, id: &str) -> Result<Option<AgentRecord>> {
        let is_in_it = |agent: &AgentRecord| agent.conversation.as_ref().is_some_and(|talk| talk.id == id);
        Ok(self.ledger.agent_of(self.host, id)?.filter(is_in_it))
    }

    /// The agent that `event` comes from, which is put on record if it is new, or back from an end.
    pub fn enrol(&self, event: &Event) -> Result<AgentRecord> {
        let starts = matches!(event.happening, Happening::Started { .. });
        if let Some(agent) = self.current(&event.conversation)?.filter(|agent| !starts && !agent.has_ended())
        {
            return Ok(agent);
        }
        let parent = match &event.parent {
            Some(id) => Some(self.current(id)?.map_or_else(|| self.seat(id, None, false), Ok)?.name),
            None => None,
        };
        self.seat(&event.conversation, parent, event.happening == Happening::Started { continues: true })
    }

    fn seat(&self, id: &str, parent: Option<AgentName>, continues: bool) -> Result<AgentRecord> {
        let process = ancestry::starter();
        // A cleared conversation can be resumed while its successor carries the name on elsewhere.
        let is_free = |agent: &AgentRecord| {
            agent.conversation.as_ref().is_none_or(|talk| talk.id == id)
                || agent.has_ended()
                || agent.process == process
        };
        let known = match self.ledger.agent_of(self.host, id)?.filter(is_free) {
            None if parent.is_none() => self.predecessor(process.as_ref(), continues)?,
            known => known,
        };
        let mut agent = match (known, &parent, self.inherited) {
            (Some(agent), ..) => agent,
            (None, Some(parent), _) => {
                self.newcomer(naming::derived(&format!("{parent}."), id, Some(self.ledger))?)
            }
            (None, None, Some(name)) => self.newcomer(naming::numbered(name, self.ledger)?),
            (None, None, None) => {
                self.newcomer(naming::derived(&format!("{}-", self.host), id, Some(self.ledger))?)
            }
        };
        // A role is the conversation's, and goes when that is cleared.
        agent.role.take_if(|_| agent.conversation.as_ref().is_some_and(|talk| talk.id != id));
        if agent.has_ended() {
            agent = AgentRecord { parent: agent.parent, role: agent.role, ..self.newcomer(agent.name) };
        }
        agent.conversation = Some(Conversation {
            host: self.host,
            id: id.to_owned(),
            inherited: self.inherited.cloned(),

            briefed: false,
            branch: None,
            replaced: false,
        });
        (agent.process, agent.parent) = (process, parent.or(agent.parent));
        self.ledger.put_agent_and_conversation(&agent)?;
        Ok(agent)
    }

    fn newcomer(&self, name: AgentName) -> AgentRecord {
        AgentRecord::new(name, self.now)
    }

    /// The agent in this process whose conversation the new one takes the place of.
    fn predecessor(&self, process: Option<&Process>, continues: bool) -> Result<Option<AgentRecord>> {
        let rank = |agent: &AgentRecord| {
            let talk = agent.conversation.as_ref()?;
            let is_neighbour =
                talk.host == self.host && agent.parent.is_none() && agent.process.as_ref() == process;
            let is_same = talk.inherited.as_ref() == self.inherited;
            // With no process to go by, both sides must say so.
            let follows =
                if process.is_some() { talk.replaced || continues } else { talk.replaced && continues };
            (is_neighbour && is_same && follows).then_some((talk.replaced, agent.last_seen))
        };
        Ok(self.ledger.agents()?.into_iter().filter(|agent| rank(agent).is_some()).max_by_key(rank))
    }
}
