//! Plays a script's threats through, in order, against the real owners of what they reach.

mod files;
mod refs;

use anyhow::Result;

use super::refusal::Refusals;
use super::stakes::{self, Stake, within};
use super::threat::{Act, Threat};
use super::{Circumstances, Verdict};
use crate::git::PathChange;
use crate::guard::details;
use crate::identity::Identity;
use crate::ledger::{AgentState, Standing};
use crate::model::{Actor, AgentName, Failure, ObjectId, Owner, RepoPath};
use crate::tracker::{FileSummary, Tracker};

pub struct Judge<'a, 'r> {
    tracker: &'a mut Tracker<'r>,
    me: &'a Identity,
    agents: Vec<Standing>,
    stakes: Vec<Stake>,
    circumstances: Circumstances,
    /// HEAD as the script has moved it, less the commits that it has made on top.
    head: Option<ObjectId>,
    commits_made: usize,
    /// The stash as the script has left it; `None` for an entry that it is safe to drop.
    stash: Option<Vec<Option<ObjectId>>>,
    /// Where the script has claimed what was unattributed or presumed.
    claimed: Vec<RepoPath>,
    takeovers: Vec<Takeover>,
    /// What each commit would hold that git's hooks will not see.
    pub unchecked_commits: Vec<Vec<PathChange>>,
}

/// A `saiguard claim --from` earlier in the script, of an agent that no longer holds its changes.
struct Takeover {
    from: Actor,
    paths: Vec<RepoPath>,
    whole: bool,
}

impl<'a, 'r> Judge<'a, 'r> {
    pub fn new(
        tracker: &'a mut Tracker<'r>,
        me: &'a Identity,
        threats: &[Threat],
        mut circumstances: Circumstances,
    ) -> Result<Self> {
        circumstances.hooks_off |=
            threats.iter().any(|threat| matches!(threat.act, Act::Commit { hooks_off: true, .. }));
        Ok(Self {
            stakes: stakes::gather(tracker, me, threats, &mut circumstances)?,
            agents: tracker.ledger.standings(tracker.now)?,
            head: tracker.head(),
            commits_made: 0,
            stash: None,
            claimed: Vec::new(),
            takeovers: Vec::new(),
            unchecked_commits: Vec::new(),
            tracker,
            me,
            circumstances,
        })
    }

    /// The first refusal, or else the first question for the user.
    pub fn verdict(&mut self, threats: &[Threat]) -> Result<Verdict> {
        let mut verdict = Verdict::Pass;
        for threat in threats {
            if let Some(refusal) = self.refusal(threat)? {
                return Ok(Verdict::Deny(refusal));
            } else if matches!(verdict, Verdict::Pass) {
                verdict = self.question(threat)?.map_or(Verdict::Pass, Verdict::Ask);
            }
        }
        Ok(verdict)
    }

    fn refusals<'s>(&'s self, command: &'s str) -> Refusals<'s> {
        Refusals {
            command,
            me: self.me,
            agents: &self.agents,
            repo: self.tracker.repo,
            now: self.tracker.now,
        }
    }

    fn refusal(&mut self, Threat { command, act }: &Threat) -> Result<Option<Failure>> {
        match act {
            Act::Files { harm, paths, scope } => return self.files(command, *harm, paths, scope),
            Act::Commit { staged, paths, amends, .. } => {
                return self.commit(command, *staged, paths.as_ref(), *amends);
            }
            Act::Move { from, to } => return self.rename(command, from, to),
            Act::Autostash => return self.autostash(command),
            Act::ChangeBranch => return self.change_branch(command),
            Act::Uninstall => {
                let reliant = self.agent_at_work()?;
                return Ok(reliant.map(|(agent, files)| self.refusals(command).uninstall(&agent, &files)));
            }
            Act::Rewind(revision) => return self.rewind(command, revision),
            Act::Stash(step) => return self.stash_step(command, *step),
            Act::UseName(name) => return self.use_name(command, name),
            Act::Unreadable => {
                let me = self.me;
                let foreign = self.everyones_changes(|owner| !me.owns(owner))?;
                return Ok((!foreign.is_empty()).then(|| self.refusals(command).unreadable(&foreign)));
            }
            Act::Unstage(paths) => within(&mut self.stakes, paths).for_each(|stake| {
                (stake.staged, stake.in_index) = (None, stake.is_in_base());
            }),
            Act::Track(paths) => within(&mut self.stakes, paths).for_each(|stake| stake.in_index = true),
            Act::Claim { paths, from: None, .. } if !self.circumstances.hooks_off => {
                self.claimed.extend_from_slice(paths);
            }
            Act::Claim { paths, from: Some(from), whole } => {
                if !self.others().any(|agent| agent.record.name == *from && agent.holds) {
                    self.takeovers.push(Takeover { from: from.into(), paths: paths.clone(), whole: *whole });
                }
            }
            Act::CommitOwn | Act::CommitAll => self.commits_made += 1,
            Act::Claim { .. } => {}
        }
        Ok(None)
    }

    fn question(&mut self, threat: &Threat) -> Result<Option<String>> {
        let me = self.me;
        let (wish, files) = match &threat.act {
            Act::CommitAll => {
                ("commit work that is not its own", self.everyones_changes(|owner| !me.owns(owner))?)
            }
            Act::Claim { paths, from: None, .. } => {
                let is_yours = |owner: &Owner| {
                    owner.has_author(&Actor::Person)
                        && owner.agents().iter().all(|agent| me.agent() == Some(agent))
                };
                let files = self.tracker.summaries(paths)?;
                let yours = files.iter().filter_map(|file| file.only(|change| is_yours(change.owner())));
                ("take over changes that are probably yours", yours.collect())
            }
            _ => return Ok(None),
        };
        let lines = details::lines(&files, &self.agents, self.tracker.now);
        Ok((!files.is_empty()).then(|| format!("{} wants to {wish}:\n  {}", me.actor, lines.join("\n  "))))
    }

    /// The chosen changes anywhere in the tree, outside the common paths.
    fn everyones_changes(&mut self, chosen: impl Fn(&Owner) -> bool) -> Result<Vec<FileSummary>> {
        stakes::scan_once(self.tracker, &mut self.circumstances.scanned)?;
        let files = self.tracker.summaries(&[])?;
        Ok(files
            .iter()
            .filter(|file| !file.common)
            .filter_map(|file| file.only(|change| chosen(change.owner())))
            .collect())
    }

    fn others(&self) -> impl Iterator<Item = &Standing> {
        self.agents.iter().filter(|agent| !self.me.speaks_for(&(&agent.record.name).into()))
    }

    /// A name that nobody holds is free to use, and stays free for whoever took it up.
    fn use_name(&mut self, command: &str, name: &AgentName) -> Result<Option<Failure>> {
        if self.me.speaks_for(&name.into()) {
            return Ok(None);
        }
        let key = format!("user of the name {name}");
        let is_borrowed =
            self.tracker.ledger.get::<Actor>(&key)?.is_some_and(|user| self.me.speaks_for(&user));
        let is_live = |agent: &&Standing| {
            if agent.record.conversation.is_some() {
                agent.state != AgentState::Ended
            } else {
                agent.holds && !is_borrowed
            }
        };
        if let Some(agent) = self.others().filter(|agent| agent.record.name == *name).find(is_live) {
            return Ok(Some(self.refusals(command).use_name(agent)));
        }
        self.tracker.ledger.set(&key, &self.me.actor)?;
        self.tracker.save()?;
        Ok(None)
    }
}
