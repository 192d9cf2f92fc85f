//! `claim`, `disclaim` and `give`: changing who owns uncommitted work.

use anyhow::{Result, bail};

use super::workspace::{Workspace, require_known};
use crate::guard::details;
use crate::identity::Identity;
use crate::ledger::Handover;
use crate::model::{Actor, AgentName, Evidence, Failure, Owner, RepoPath, State};
use crate::tracker::{Target, Tracker};

/// An observed tree, and the changes in it that the caller named.
struct Deed<'a> {
    tracker: Tracker<'a>,
    me: Identity,
    paths: Vec<RepoPath>,
    targets: Vec<Target>,
}

impl<'a> Deed<'a> {
    /// No target means the whole tree.
    fn start(workspace: &'a Workspace, mut targets: Vec<Target>) -> Result<Self> {
        let paths: Vec<RepoPath> = targets.iter().map(|target| target.path.clone()).collect();
        let (tracker, me) = workspace.scan(&paths)?;
        tracker.ledger.require_writable()?;
        require_known(&tracker, &paths)?;
        targets.extend(targets.is_empty().then(Target::everything));
        Ok(Self { tracker, me, paths, targets })
    }

    fn apply(
        &mut self,
        how: Evidence,
        reason: Option<&str>,
        rule: &dyn Fn(&Owner) -> Option<Owner>,
    ) -> Result<Vec<Handover>> {
        self.tracker.reassign(&self.targets, &self.me.actor, how, reason, rule)
    }

    /// Saves, or refuses with `nothing` and what is there instead.
    fn finish(mut self, done: Vec<Handover>, nothing: Failure) -> Result<Vec<Handover>> {
        if done.is_empty() {
            let (files, now) = (self.tracker.summaries(&self.paths)?, self.tracker.now);
            bail!(nothing.details(details::lines(&files, &self.tracker.ledger.standings(now)?, now)));
        }
        self.tracker.save()?;
        Ok(done)
    }
}

/// Takes unattributed changes and those presumed for the caller, and never another agent's.
pub fn claim(
    workspace: &Workspace,
    targets: Vec<Target>,
    only_presumed: bool,
    reason: Option<&str>,
) -> Result<Vec<Handover>> {
    let mut deed = Deed::start(workspace, targets)?;
    let me = deed.me.actor.clone();
    let done = deed.apply(Evidence::Claimed, reason, &|owner| match owner.state() {
        State::Presumed => {
            me.agent().is_none_or(|agent| owner.has_candidate(agent)).then(|| owner.settled(&me))
        }
        _ if only_presumed => None,
        State::Unattributed => Some(Owner::of(me.clone())),
        // An unreported rewrite of the caller's own line.
        _ => owner.has_author(&me).then(|| owner.handed(&Actor::Person, &me)),
    })?;
    let takes_unreported = done
        .iter()
        .any(|handover| handover.from.has_author(&Actor::Person) && !handover.to.has_author(&Actor::Person));
    if takes_unreported && deed.me.hooked && reason.is_none() {
        bail!(
            Failure::refused("your own edits are reported to saiguard, so these unattributed changes are probably the user's")
                .hint("leave them out of your commit, unless the user told you to take them: then add `--reason <why>`")
        );
    }
    let nothing = Failure::refused(format!("there is nothing here for {me} to claim"))
        .hint("another agent's changes stay its own until it gives them away with `saiguard give`");
    deed.finish(done, nothing)
}

/// Takes over the changes of an agent that no longer holds them.
pub fn claim_from(
    workspace: &Workspace,
    from: &AgentName,
    targets: Vec<Target>,
    reason: Option<&str>,
) -> Result<Vec<Handover>> {
    let mut deed = Deed::start(workspace, targets)?;
    let (me, now) = (deed.me.actor.clone(), deed.tracker.now);
    let holder = deed.tracker.ledger.known_agent(from, now)?;
    if holder.holds && me.agent().is_some() && !deed.me.speaks_for(&from.into()) {
        let (state, age) = (holder.state.word(), holder.record.last_seen.age(now));
        bail!(
            Failure::refused(format!("{from} still holds its changes ({state}, last seen {age})"))
                .hint(format!("wait until it has ended or been idle for 15 minutes, or ask it or the user to run `saiguard give {me}`"))
        );
    }
    let done = deed.apply(Evidence::Claimed, reason, &|owner| Some(owner.handed(&from.into(), &me)))?;
    deed.finish(done, Failure::refused(format!("{from} has no uncommitted changes here")))
}

/// Says "not mine" of the caller's changes, its shares, and what is presumed to be its.
pub fn disclaim(workspace: &Workspace, targets: Vec<Target>, only_presumed: bool) -> Result<Vec<Handover>> {
    let mut deed = Deed::start(workspace, targets)?;
    let me = deed.me.actor.clone();
    let done = deed.apply(Evidence::Disclaimed, None, &|owner| {
        (!only_presumed || owner.state() == State::Presumed).then(|| owner.handed(&me, &Actor::Person))
    })?;
    deed.finish(done, Failure::refused(format!("nothing here is credited to {me}")))
}

/// Hands over the caller's changes and shares. The person hands over `from`'s, or anyone's in the paths given.
pub fn give(
    workspace: &Workspace,
    to: &Actor,
    from: Option<&AgentName>,
    targets: Vec<Target>,
) -> Result<Vec<Handover>> {
    let mut deed = Deed::start(workspace, targets)?;
    for agent in to.agent().into_iter().chain(from) {
        deed.tracker.ledger.known_agent(agent, deed.tracker.now)?;
    }
    let giver = from.map_or_else(|| deed.me.actor.clone(), Actor::from);
    if deed.me.agent().is_some() && !deed.me.speaks_for(&giver) {
        bail!(Failure::refused(format!("only {giver} or the user can give away {giver}'s changes")));
    }
    let anyones = giver == Actor::Person && !deed.paths.is_empty();
    let done = deed.apply(Evidence::Given, None, &|owner| {
        if anyones {
            Some(Owner::of(to.clone()))
        } else {
            owner.has_author(&giver).then(|| owner.handed(&giver, to))
        }
    })?;
    deed.finish(done, Failure::refused(format!("{giver} has nothing here to give to {to}")))
}
