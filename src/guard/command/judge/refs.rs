//! Steps that change the branch, its commits or the stash.

use anyhow::Result;

use super::Judge;
use crate::guard::command::stash;
use crate::guard::command::threat::{Harm, StashStep};
use crate::guard::commit::other_makers;
use crate::ledger::{AgentState, Standing};
use crate::model::{AgentName, Failure, ObjectId, Owner};
use crate::tracker::FileSummary;

impl Judge<'_, '_> {
    pub(super) fn change_branch(&mut self, command: &str) -> Result<Option<Failure>> {
        Ok(self.agent_at_work()?.map(|(agent, files)| self.refusals(command).change_branch(&agent, &files)))
    }

    /// Another agent that is working or still holds uncommitted changes, and the changes that others hold.
    pub(super) fn agent_at_work(&mut self) -> Result<Option<(Standing, Vec<FileSummary>)>> {
        let holders: Vec<Standing> = self.others().filter(|agent| agent.holds).cloned().collect();
        if holders.is_empty() {
            return Ok(None);
        }
        let has_part = |agent: &Standing, owner: &Owner| owner.involves(&(&agent.record.name).into());
        let theirs = self.everyones_changes(|owner| holders.iter().any(|agent| has_part(agent, owner)))?;
        let is_affected = |agent: &&Standing| {
            agent.state == AgentState::Working
                || theirs.iter().flat_map(|file| &file.changes).any(|change| has_part(agent, change.owner()))
        };
        let agent = holders.iter().find(is_affected).cloned();
        Ok(agent.map(|agent| (agent, theirs)))
    }

    pub(super) fn other_maker(&self, commit: Option<ObjectId>) -> Result<Option<AgentName>> {
        let record = commit.map(|commit| self.tracker.ledger.commit_record(commit)).transpose()?.flatten();
        Ok(record.and_then(|record| other_makers(self.me, &record).pop()))
    }

    pub(super) fn rewind(&mut self, command: &str, revision: &str) -> Result<Option<Failure>> {
        let (Some(head), made) = (self.head, self.commits_made) else { return Ok(None) };
        let spelled = match steps_back(revision) {
            Some(steps) if steps <= made => {
                self.commits_made -= steps;
                return Ok(None);
            }
            Some(steps) => format!("{head}~{}", steps - made),
            None => revision.to_owned(),
        };
        let repo = self.tracker.repo;
        let commit = |name: &str| repo.resolve(&format!("{name}^{{commit}}"));
        let target = match spelled.split_once("...") {
            Some((one, other)) => commit(one)?
                .zip(commit(other)?)
                .map_or(Ok(None), |(one, other)| repo.common_ancestor(one, other))?,
            None => commit(&spelled)?,
        };
        let Some(target) = target else { return Ok(None) };
        for commit in repo.commits_only_in(head, target)? {
            if let Some(maker) = self.other_maker(Some(commit))? {
                return Ok(Some(self.refusals(command).rewind(commit, &maker)));
            }
        }
        (self.head, self.commits_made) = (Some(target), 0);
        Ok(None)
    }

    pub(super) fn stash_step(&mut self, command: &str, step: StashStep) -> Result<Option<Failure>> {
        let mut entries = match self.stash.take() {
            Some(entries) => entries,
            None => self.tracker.repo.stash_entries()?.into_iter().map(Some).collect(),
        };
        let mut dropped = Vec::new();
        match step {
            // With nothing to save, git adds no entry.
            StashStep::Push if self.stakes.is_empty() && self.tracker.summaries(&[])?.is_empty() => {}
            StashStep::Push => entries.insert(0, None),
            StashStep::Apply(at) if at < entries.len() => entries[at] = None,
            StashStep::Pop(at) if at < entries.len() => drop(entries.remove(at)),
            StashStep::Drop(at) if at < entries.len() => dropped.push(entries.remove(at)),
            StashStep::DropAny => dropped = std::mem::take(&mut entries),
            _ => {}
        }
        self.stash = Some(entries);
        let mut foreign = Vec::new();
        for entry in dropped.into_iter().flatten() {
            let files = stash::held_only_by(self.tracker, self.me, entry)?;
            foreign.extend(files.iter().filter_map(|file| {
                file.only(|change| !self.may(Harm::Discard, change.owner(), &file.path, true))
            }));
        }
        Ok((!foreign.is_empty()).then(|| self.refusals(command).drop_stash(&foreign)))
    }
}

/// How many first parents `HEAD~2` or `@^` goes back.
fn steps_back(revision: &str) -> Option<usize> {
    let rest = revision.strip_prefix("HEAD").or_else(|| revision.strip_prefix('@'))?;
    if rest.bytes().all(|byte| b"^~".contains(&byte)) {
        Some(rest.len())
    } else {
        rest.strip_prefix('~')?.parse().ok()
    }
}
