//! Finds what subs, which are read-only, have changed outside their folders.

use anyhow::Result;

use super::Session;
use crate::config::Config;
use crate::git::Repo;
use crate::model::{Actor, RepoPath};
use crate::report::saipen::Trespass;
use crate::saipen::Sub;
use crate::tracker::Tracker;

impl Session {
    pub fn trespasses(&self, subs: &[Sub]) -> Result<Vec<Trespass>> {
        // With no ledger, nothing was ever credited to a sub.
        let Some(repo) = Repo::holding(self.workspace.root()).ok().filter(|repo| repo.state_dir().exists())
        else {
            return Ok(Vec::new());
        };
        let config = Config::load(repo.root())?;
        let inbox = repo.locate(&self.workspace.inbox());
        let agents = subs
            .iter()
            .filter_map(|sub| Some((Actor::Agent(sub.name.parse().ok()?), repo.locate(&sub.folder)?, sub)));
        let mut found: Vec<_> = agents
            .map(|(agent, home, sub)| (agent, home, Trespass { sub: sub.name.clone(), paths: Vec::new() }))
            .collect();
        for file in Tracker::scanned(&repo, &config, &[])?.files(&[])? {
            let file = file?;
            for (agent, home, trespass) in &mut found {
                let is_allowed = |path: &RepoPath| path.is_within(home) || Some(path) == inbox.as_ref();
                let outside = [file.path(), file.base_path()].into_iter().find(|path| !is_allowed(path));
                if file.marks().any(|mark| mark.owner().involves(agent)) {
                    trespass.paths.extend(outside.cloned());
                }
            }
        }
        Ok(found
            .into_iter()
            .map(|(.., trespass)| trespass)
            .filter(|trespass| !trespass.paths.is_empty())
            .collect())
    }
}
