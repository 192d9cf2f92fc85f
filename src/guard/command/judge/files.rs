//! Steps that reach working files or the index.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::rc::Rc;

use anyhow::Result;

use super::Judge;
use crate::git::PathChange;
use crate::guard::command::stakes::{self, Reached, Stake, within};
use crate::guard::command::threat::{Act, Harm, Scope, Threat};
use crate::guard::commit::refuse_amend;
use crate::ledger::AgentState;
use crate::model::{Failure, Owner, RepoPath, State};
use crate::shell::{Paths, Tracking};
use crate::tracker::FileSummary;
use crate::weave::FileWeave;

impl Judge<'_, '_> {
    /// Whether the caller may do `harm` to a change by `owner`. `named`: the command singles this file out.
    pub(super) fn may(&self, harm: Harm, owner: &Owner, path: &RepoPath, named: bool) -> bool {
        let me = self.me;
        // After a claim of some lines only, git's hooks will tell whether a commit holds others.
        let is_checked_later = harm == Harm::Commit && !self.circumstances.hooks_off;
        let taken = (self.takeovers.iter())
            .filter(|claim| claim.whole || is_checked_later)
            .filter(|claim| claim.paths.iter().any(|folder| path.is_within(folder)))
            .fold(Cow::Borrowed(owner), |owner, claim| Cow::Owned(owner.handed(&claim.from, &me.actor)));
        let owner = &*taken;
        let settled = owner.settled(&me.actor);
        let is_presumed_mine = owner.state() == State::Presumed
            && owner.candidates().all(|agent| me.speaks_for(&agent.into()))
            && me.owns(&settled);
        let is_claimed = self.claimed.iter().any(|folder| path.is_within(folder))
            && (owner.state() == State::Unattributed
                || (owner.state() == State::Presumed && owner.involves(&me.actor)));
        match harm {
            Harm::Commit => me.owns(owner) || is_claimed,
            Harm::Stage => me.owns(owner) || is_claimed || is_presumed_mine,
            Harm::Hide => me.owns(owner) || is_presumed_mine,
            // A presumed change may be the person's, so a sweep must leave it.
            Harm::Delete | Harm::Overwrite => me.owns(owner) || (is_presumed_mine && named),
            // A subagent works on its parent's lines, but has no business throwing them away.
            Harm::Discard => owner.is_only(&me.actor) || (is_presumed_mine && named),
        }
    }

    /// Those of the reached changes that the caller may not do `harm` to.
    fn foreign(&self, harm: Harm, reached: &Reached, named: bool) -> Option<FileSummary> {
        let Reached { file, owners } = reached;
        let is_for_all =
            matches!(harm, Harm::Stage | Harm::Commit | Harm::Overwrite) && self.tracker.is_common(file);
        let is_foreign = |owner: &Owner| owners.contains(owner) && !self.may(harm, owner, file.path(), named);
        if is_for_all || !owners.iter().any(|owner| is_foreign(owner)) {
            return None;
        }
        self.tracker.summary(file).only(|change| is_foreign(change.owner()))
    }

    pub(super) fn files(
        &mut self,
        command: &str,
        harm: Harm,
        paths: &Paths,
        scope: &Scope,
    ) -> Result<Option<Failure>> {
        let stakes: Vec<&Stake> = self.stakes.iter().filter(|stake| paths.contains(&stake.path)).collect();
        let revision = if stakes.is_empty() { None } else { stakes::revision_tree(self.tracker, scope)? };
        let bounds = paths.bounds();
        let mut foreign = Vec::new();
        for stake in stakes {
            let in_revision =
                revision.map(|tree| self.tracker.repo.entry(tree, &stake.path)).transpose()?.flatten();
            let names_it = |bound: &RepoPath| {
                *bound == stake.path
                    || (!stake.is_in_base() && !bound.is_root() && stake.path.is_within(bound))
            };
            let reached = stake.reached(scope, in_revision.is_some());
            foreign.extend(
                reached.and_then(|reached| self.foreign(harm, &reached, bounds.iter().any(names_it))),
            );
        }
        if !foreign.is_empty() {
            return self.refusals(command).files(harm, paths, &foreign).map(Some);
        }
        // A known diff stages only the lines that were just judged.
        if harm == Harm::Stage && !matches!(scope, Scope::ShownBy(_)) {
            for stake in within(&mut self.stakes, paths).filter(|stake| stake.reached(scope, false).is_some())
            {
                (stake.staged, stake.in_index) = (Some(stake.working.clone()), true);
            }
        }
        Ok(None)
    }

    pub(super) fn commit(
        &mut self,
        command: &str,
        staged: bool,
        paths: Option<&Paths>,
        amends: bool,
    ) -> Result<Option<Failure>> {
        if amends && let Some(maker) = self.other_maker(self.head.filter(|_| self.commits_made == 0))? {
            return Ok(Some(refuse_amend(self.me, &maker)));
        }
        let mut versions: Vec<Rc<FileWeave>> = Vec::new();
        for stake in &mut self.stakes {
            let is_named = paths.is_some_and(|paths| paths.contains(&stake.path));
            if is_named && stake.reached(&Scope::Unstaged(Tracking::Tracked), false).is_some() {
                stake.staged = None;
                versions.push(stake.working.clone());
            } else if staged || is_named {
                versions.extend(stake.staged.take());
            }
        }
        let foreign: Vec<FileSummary> = versions
            .iter()
            .filter_map(|file| self.foreign(Harm::Commit, &Reached::all(file), false))
            .collect();
        if !foreign.is_empty() {
            return self.refusals(command).files(Harm::Commit, &Paths::everything(), &foreign).map(Some);
        }
        self.commits_made += usize::from(!amends);
        if self.circumstances.hooks_off {
            let mut edits = BTreeMap::new();
            for file in &versions {
                self.tracker.project(file, &|_| true, &mut edits)?;
            }
            let change = |(path, new)| {
                Ok(PathChange { old: self.tracker.repo.entry(self.tracker.base_tree(), &path)?, path, new })
            };
            let changes = edits.into_iter().map(change).collect::<Result<_>>()?;
            self.unchecked_commits.push(changes);
        }
        Ok(None)
    }

    /// Work follows a file to its new name, unless git ignores that.
    pub(super) fn rename(
        &mut self,
        command: &str,
        from: &RepoPath,
        to: &RepoPath,
    ) -> Result<Option<Failure>> {
        let mut foreign = Vec::new();
        for at in 0..self.stakes.len() {
            let stake = &self.stakes[at];
            if stake.path.is_within(from) && stake.working.mode().is_some() {
                let path =
                    RepoPath::new([to.as_bytes(), &stake.path.as_bytes()[from.as_bytes().len()..]].concat());
                foreign.extend(
                    self.foreign(Harm::Hide, &Reached::all(&stake.working), true)
                        .map(|file| (path.clone(), file)),
                );
                self.stakes[at].in_index &= command.starts_with("git");
                self.stakes[at].path = path;
            }
        }
        let ignored = self.tracker.repo.ignored(&foreign.iter().map(|(path, _)| path).collect::<Vec<_>>())?;
        let hidden: Vec<FileSummary> =
            foreign.into_iter().filter(|(path, _)| ignored.contains(path)).map(|(_, file)| file).collect();
        Ok((!hidden.is_empty()).then(|| self.refusals(command).moved_out_of_sight(&hidden)))
    }

    /// The changes come back by themselves, so only an agent at work would miss them.
    pub(super) fn autostash(&mut self, command: &str) -> Result<Option<Failure>> {
        let Some(worker) = self.others().find(|agent| agent.state == AgentState::Working).cloned() else {
            return Ok(None);
        };
        let sweep = [Threat {
            command: command.to_owned(),
            act: Act::Files { harm: Harm::Hide, paths: Paths::everything(), scope: Scope::Tracked(None) },
        }];
        let stakes = stakes::gather(self.tracker, self.me, &sweep, &mut self.circumstances)?;
        let hidden: Vec<FileSummary> = (stakes.iter())
            .filter_map(|stake| {
                self.foreign(Harm::Hide, &stake.reached(&Scope::Tracked(None), false)?, false)
            })
            .collect();
        Ok((!hidden.is_empty()).then(|| self.refusals(command).autostash(&worker.record.name, &hidden)))
    }
}
