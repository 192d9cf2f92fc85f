//! Opens and closes the calls that changes are credited to.

use anyhow::Result;

use super::Tracker;
use crate::config::Config;
use crate::git::Repo;
use crate::ledger::{Call, CallKind, PendingEdit};
use crate::model::RepoPath;
use crate::shell::Import;

/// The paths that must be observed at each end of `call`; `None` for the whole tree.
fn reach(call: &Call) -> Option<Vec<RepoPath>> {
    match &call.kind {
        CallKind::Shell(footprint) if footprint.read_only => Some(Vec::new()),
        CallKind::Run(_) | CallKind::Shell(_) | CallKind::CommitHooks(_) => None,
        CallKind::Edit(edits) => Some(edits.iter().flat_map(PendingEdit::paths).cloned().collect()),
    }
}

impl<'r> Tracker<'r> {
    pub fn calls(&self) -> &[Call] {
        &self.calls
    }

    /// Opens `call`. All that it can reach must have been observed, so that no earlier edit falls to the caller.
    pub fn open_call(&mut self, mut call: Call) -> Result<()> {
        call.opened = call.opened.min(crate::platform::file_clock());
        if let CallKind::Run(footprint) | CallKind::Shell(footprint) = &mut call.kind
            && footprint.import == Some(Import::LatestStash)
        {
            let latest = self.repo.reference("refs/stash")?;
            let changes = latest.map(|entry| self.repo.stashed_changes(entry)).transpose()?;
            let paths = changes.iter().flatten().map(|change| change.path.to_string());
            footprint.import = Some(Import::Stashed(paths.collect()));
        }
        self.ledger.put_call(&call)?;
        self.ledger.touch_agent(&call.agent, self.now)?;
        self.calls.retain(|open| open.key != call.key);
        self.calls.push(call);
        self.save()
    }

    /// Credits what the chosen calls did, and closes them. What their agents should know becomes their notices.
    pub fn close_calls(&mut self, chosen: impl Fn(&Call) -> bool) -> Result<()> {
        let reaches: Vec<_> = self.calls.iter().filter(|call| chosen(call)).map(reach).collect();
        if reaches.is_empty() {
            return Ok(());
        }
        self.closing = self.calls.iter().filter(|call| chosen(call)).map(|call| call.key.clone()).collect();
        self.observe_reach(reaches.into_iter().collect::<Option<Vec<_>>>().map(|paths| paths.concat()))?;
        self.finish_closing()
    }

    /// Closes calls that got no after-event. They may never have run, so what they might explain is only presumed.
    pub fn abandon_calls(&mut self, chosen: impl Fn(&Call) -> bool) -> Result<()> {
        self.calls.iter_mut().filter(|call| chosen(call)).for_each(Call::expire);
        self.close_calls(chosen)
    }

    /// Changes open calls without observing anything. Does not save.
    pub fn amend_calls(&mut self, chosen: impl Fn(&Call) -> bool, change: impl Fn(&mut Call)) -> Result<()> {
        for call in self.calls.iter_mut().filter(|call| chosen(call)) {
            self.ledger.forget_call(&call.key)?;
            change(call);
            self.ledger.put_call(call)?;
        }
        Ok(())
    }

    /// Like `open` and `close_calls` for a command's call, with the scan of the tree outside the lock.
    pub fn closing_command(repo: &'r Repo, config: &'r Config, key: &str) -> Result<Self> {
        let mut tracker = Self::scanned_closing(repo, config, &[], vec![key.to_owned()])?;
        tracker.finish_closing()?;
        Ok(tracker)
    }

    fn finish_closing(&mut self) -> Result<()> {
        let closing = std::mem::take(&mut self.closing);
        for call in self.calls.extract_if(.., |call| closing.contains(&call.key)) {
            self.ledger.forget_call(&call.key)?;
            self.ledger.touch_agent(&call.agent, self.now)?;
        }
        self.save()
    }

    fn observe_reach(&mut self, paths: Option<Vec<RepoPath>>) -> Result<()> {
        match paths {
            Some(paths) => self.observe(&paths),
            None => self.scan(&[]),
        }
    }

    /// After a scan of the whole tree, a call whose process has died can explain nothing more.
    pub(super) fn drop_dead_calls(&mut self) -> Result<()> {
        for call in self.calls.extract_if(.., |call| !call.is_alive()) {
            self.ledger.forget_call(&call.key)?;
        }
        Ok(())
    }
}
