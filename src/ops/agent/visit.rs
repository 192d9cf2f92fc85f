//! One event in one working tree.

use std::path::PathBuf;

use anyhow::Result;

use super::{briefing, health, lifecycle, trees};
use crate::config::Config;
use crate::git::Repo;
use crate::harness::{Action, Event, Happening, Host, Reply};
use crate::identity::enrol::Roll;
use crate::identity::{self, Caller};
use crate::ledger::{AgentRecord, AgentState, Call};
use crate::tracker::Tracker;
use crate::{report, saipen};

pub struct Visit<'a> {
    pub repo: &'a Repo,
    pub config: &'a Config,
    pub caller: &'a Caller,
    pub host: Host,
    pub event: &'a Event,
}

impl<'a> Visit<'a> {
    /// Gives the reply, and the other trees that must hear of this event.
    pub fn run(&self) -> Result<(Reply, Vec<PathBuf>)> {
        let (mut tracker, reply) = match &self.event.happening {
            Happening::Before(call) => match &call.action {
                Action::Edit(files) => self.before_edit(&call.id, files)?,
                Action::Shell(script) => match self.before_command(&call.id, script)? {
                    Some(judged) => judged,
                    None => return Ok((Reply::Nothing, Vec::new())),
                },
            },
            Happening::After { call, enclosing } => match &call.action {
                Action::Edit(files) => {
                    (self.after_edit(&call.id, files, enclosing.as_deref())?, Reply::Nothing)
                }
                Action::Shell(script) => (self.after_command(&call.id, script)?, Reply::Nothing),
            },
            Happening::Backgrounded(call) => (self.left_running(&call.id)?, Reply::Nothing),
            Happening::Started { .. } | Happening::TurnStarted => (self.begin()?, Reply::Nothing),
            Happening::Settled(_) | Happening::TurnEnded | Happening::Ended { .. } => {
                return self.wind_down();
            }
        };
        health::note_fired(&tracker, self.host, &self.event.hook)?;
        let reply =
            if self.event.listens && reply == Reply::Nothing { self.news(&mut tracker)? } else { reply };
        tracker.save()?;
        Ok((reply, Vec::new()))
    }

    pub(super) fn open(&self) -> Result<Tracker<'a>> {
        Tracker::open(self.repo, self.config)
    }

    pub(super) fn roll<'t>(&'t self, tracker: &'t Tracker) -> Roll<'t> {
        Roll {
            ledger: &tracker.ledger,
            host: self.host,
            inherited: self.caller.inherited_name(),
            now: tracker.now,
        }
    }

    /// The agent that the event comes from, now on record as working.
    pub(super) fn working_agent(&self, tracker: &Tracker) -> Result<AgentRecord> {
        let mut agent = self.roll(tracker).enrol(self.event)?;
        if agent.reported != AgentState::Working || agent.is_due_for_renewal(tracker.now) {
            (agent.reported, agent.last_seen) = (AgentState::Working, tracker.now);
            agent.conversation.iter_mut().for_each(|talk| talk.replaced = false);
            tracker.ledger.put_agent(&agent)?;
        }
        Ok(agent)
    }

    pub(super) fn key(&self, call: &str) -> String {
        Call::hooked_key(self.host, &self.event.conversation, call)
    }

    fn begin(&self) -> Result<Tracker<'a>> {
        let mut tracker = self.open()?;
        if self.event.happening == Happening::TurnStarted {
            let agent = self.working_agent(&tracker)?;
            // OpenCode reports a message as it is queued, while a tool may be running, and closes every call itself.
            if self.host != Host::OpenCode {
                lifecycle::close_calls_of(&mut tracker, &agent)?;
            }
            // The person has had the tree to themselves, and may have overwritten the agent's work.
            let known: Vec<_> = tracker.ledger.file_rows()?.into_iter().map(|row| row.path).collect();
            tracker.observe(&known)?;
        } else if self.event.parent.is_some() {
            let agent = self.working_agent(&tracker)?;
            // A subagent of a kind that is named after a sub is that sub.
            let kind = self.event.role.as_ref().and_then(|kind| kind.parse().ok());
            if let Some(sub) = kind.filter(|kind| saipen::sub_folder(self.repo.root(), kind).is_some()) {
                identity::set_role(&tracker.ledger, &agent.name, Some(&sub))?;
            }
        } else {
            self.roll(&tracker).enrol(self.event)?;
        }
        Ok(tracker)
    }

    /// These events never make an agent known, and nothing that we reply to them is heard.
    fn wind_down(&self) -> Result<(Reply, Vec<PathBuf>)> {
        let mut tracker = self.open()?;
        if let Some(agent) = self.roll(&tracker).current(&self.event.conversation)? {
            match &self.event.happening {
                Happening::Settled(ids) => {
                    let keys: Vec<String> = ids.iter().map(|id| self.key(id)).collect();
                    tracker.abandon_calls(|call| keys.contains(&call.key))?;
                }
                Happening::Ended { replaced: false } => lifecycle::end(&mut tracker, &agent.name)?,
                happening => lifecycle::rest(&mut tracker, agent, *happening != Happening::TurnEnded)?,
            }
        }
        health::note_fired(&tracker, self.host, &self.event.hook)?;
        tracker.save()?;
        Ok((Reply::Nothing, trees::visited(&tracker.ledger)?))
    }

    /// The briefing if it is due, and whatever has happened that the agent should know.
    fn news(&self, tracker: &mut Tracker) -> Result<Reply> {
        let Some(mut agent) = self.roll(tracker).current(&self.event.conversation)? else {
            return Ok(Reply::Nothing);
        };
        let (known, branch) = (agent.clone(), self.repo.branch()?);
        let mut lines = Vec::new();
        if let Some(talk) = &mut agent.conversation {
            if !talk.briefed {
                lines = report::agent::briefing::lines(&briefing::gather(tracker, &known)?);
            } else if talk.branch != branch {
                lines
                    .push(report::agent::briefing::branch_changed(talk.branch.as_deref(), branch.as_deref()));
            }
            (talk.briefed, talk.branch) = (true, branch);
        }
        if agent != known {
            tracker.ledger.put_agent(&agent)?;
        }
        lines.extend(tracker.ledger.take_notices(agent.acting_name())?);
        Ok(if lines.is_empty() {
            Reply::Nothing
        } else {
            Reply::Tell(format!("saiguard: {}", lines.join("\n")))
        })
    }
}
