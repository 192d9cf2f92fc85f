//! A dirty file reduced to its changes, for reports and verdicts.

use anyhow::Result;

use super::Tracker;
use crate::model::{RepoPath, State};
use crate::weave::{Change, FileWeave};

#[derive(Clone, Debug)]
pub struct FileSummary {
    pub path: RepoPath,
    /// Its name before a rename.
    pub origin: Option<RepoPath>,
    pub common: bool,
    pub changes: Vec<Change>,
}

impl FileSummary {
    pub fn state(&self, change: &Change) -> State {
        if self.common { State::Common } else { change.owner().state() }
    }

    /// This file with only the chosen changes; `None` if there are none.
    pub fn only(&self, chosen: impl Fn(&Change) -> bool) -> Option<Self> {
        let mut changes: Vec<Change> = self.changes.iter().filter(|change| chosen(change)).cloned().collect();
        changes.shrink_to_fit();
        (!changes.is_empty()).then(|| Self {
            path: self.path.clone(),
            origin: self.origin.clone(),
            common: self.common,
            changes,
        })
    }
}

impl Tracker<'_> {
    /// Whether everyone writes `file`, so that any agent may commit it.
    pub fn is_common(&self, file: &FileWeave) -> bool {
        self.config.common.matches(file.path()) && self.config.common.matches(file.base_path())
    }

    pub fn summary(&self, file: &FileWeave) -> FileSummary {
        let (path, origin) = (file.path().clone(), file.origin().cloned());
        // Most files have one change, and spare room for three more adds up in a large tree.
        let mut changes = file.changes();
        changes.shrink_to_fit();
        FileSummary { path, origin, common: self.is_common(file), changes }
    }

    /// The dirty files within `folders` (none: anywhere) as last observed.
    pub fn summaries(&self, folders: &[RepoPath]) -> Result<Vec<FileSummary>> {
        self.files(folders)?.map(|file| Ok(self.summary(&file?))).collect()
    }
}
