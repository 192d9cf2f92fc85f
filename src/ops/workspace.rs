//! What every use case starts from: the repository, its settings and the caller.

use anyhow::Result;

use crate::config::Config;
use crate::git::Repo;
use crate::identity::{Caller, Identity};
use crate::model::{Failure, RepoPath};
use crate::tracker::Tracker;

pub struct Workspace {
    pub repo: Repo,
    pub config: Config,
    pub caller: Caller,
}

impl Workspace {
    /// The working tree that holds the current directory. `acting_as` is the `--as` option.
    pub fn current(acting_as: Option<&str>) -> Result<Self> {
        let caller = Caller::new(acting_as)?;
        let repo = Repo::current()?;
        Ok(Self { config: Config::load(repo.root())?, repo, caller })
    }

    /// For a command that changes nobody's work, and so may run when we cannot tell which subagent is acting.
    pub fn only_looking(mut self) -> Self {
        self.caller.only_looks = true;
        self
    }

    /// The tracker, which has looked at no file yet, and who is acting.
    pub fn open(&self) -> Result<(Tracker<'_>, Identity)> {
        self.with_identity(Tracker::open(&self.repo, &self.config)?)
    }

    /// The tracker after observing all within `folders` (none: the whole tree), and who is acting.
    pub fn scan(&self, folders: &[RepoPath]) -> Result<(Tracker<'_>, Identity)> {
        self.with_identity(Tracker::scanned(&self.repo, &self.config, folders)?)
    }

    fn with_identity<'r>(&self, mut tracker: Tracker<'r>) -> Result<(Tracker<'r>, Identity)> {
        super::history::follow::rebase_so_far(&tracker)?;
        let me = self.caller.identify(Some(&tracker.ledger))?;
        // A name goes on record with its first work, so that a mistyped one leaves no trace.
        if let Some(agent) = me.agent()
            && tracker.ledger.agent(agent)?.is_some()
        {
            tracker.ledger.touch_agent(agent, tracker.now)?;
            tracker.save()?;
        }
        Ok((tracker, me))
    }
}

/// What the caller has not been told yet. Each is given once.
pub fn take_notices(tracker: &mut Tracker, me: &Identity) -> Result<Vec<String>> {
    let notices = me.agent().map(|agent| tracker.ledger.take_notices(agent)).transpose()?.unwrap_or_default();
    tracker.save()?;
    Ok(notices)
}

/// A mistyped path must not pass for one that has no changes.
pub fn require_known(tracker: &Tracker, paths: &[RepoPath]) -> Result<()> {
    for path in paths {
        if tracker.repo.absolute(path).symlink_metadata().is_err()
            && !tracker.ledger.file_rows()?.iter().any(|row| row.is_within(std::slice::from_ref(path)))
            && tracker.repo.entry(tracker.base_tree(), path)?.is_none()
        {
            return Err(Failure::cannot_run(format!("there is no file or folder '{path}'")).into());
        }
    }
    Ok(())
}
