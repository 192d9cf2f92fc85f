//! Gathers what an agent is told when its conversation starts.

use std::collections::BTreeMap;

use anyhow::Result;

use super::lifecycle;
use crate::ledger::AgentRecord;
use crate::model::{Actor, RepoPath};
use crate::report::agent::briefing::{Briefing, Neighbour};
use crate::saipen;
use crate::tracker::Tracker;

pub fn gather(tracker: &mut Tracker, agent: &AgentRecord) -> Result<Briefing> {
    tracker.scan(&[])?;
    lifecycle::end_orphans(tracker)?;
    let mut paths: BTreeMap<Actor, Vec<RepoPath>> = BTreeMap::new();
    for file in tracker.files(&[])? {
        let file = file?;
        for owner in file.marks().map(|mark| mark.owner()).filter(|_| !tracker.is_common(&file)) {
            for actor in owner.authors().cloned().chain(owner.candidates().map(Actor::from)) {
                let touched = paths.entry(actor).or_default();
                if touched.last() != Some(file.path()) {
                    touched.push(file.path().clone());
                }
            }
        }
    }
    let own = paths.remove(&Actor::from(agent.acting_name())).unwrap_or_default();
    let standings = tracker.ledger.standings(tracker.now)?;
    let neighbour = |(actor, paths): (Actor, Vec<RepoPath>)| {
        let standing =
            standings.iter().find(|standing| actor.agent() == Some(&standing.record.name)).cloned();
        Neighbour { actor, standing, paths }
    };
    Ok(Briefing {
        name: agent.acting_name().clone(),
        parent: agent.parent.clone(),
        sub_folder: saipen::sub_folder(tracker.repo.root(), agent.acting_name()),
        own,
        others: paths.into_iter().map(neighbour).collect(),
    })
}
