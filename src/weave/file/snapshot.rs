//! A file's changes in the form that the ledger stores. Changing these types changes its format.

use std::collections::BTreeMap;
use std::rc::Rc;

use bstr::BString;
use serde::{Deserialize, Serialize};

use super::content::lines_of;
use super::{Content, Fact, FileWeave};
use crate::model::{Entry, FileMode, Mark, RepoPath};
use crate::weave::outline::Outline;
use crate::weave::{Status, Text, Weave};

/// The marks alone: enough for a commit, since git has both sides.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FileOutline {
    pub path: RepoPath,
    pub origin: Option<RepoPath>,
    pub base: Option<Entry>,
    pub mode: Option<FileMode>,
    pub facts: BTreeMap<Fact, Rc<Mark>>,
    lines: Outline,
}

/// The marks and the added lines: everything but the base.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Snapshot {
    pub outline: FileOutline,
    added: Vec<BString>,
}

impl FileWeave {
    pub fn outline(&self) -> FileOutline {
        FileOutline {
            path: self.path.clone(),
            origin: self.origin.clone(),
            base: self.base,
            mode: self.mode,
            facts: self.facts.clone(),
            lines: Outline::of(&self.weave),
        }
    }

    pub fn snapshot(&self) -> Snapshot {
        let added =
            self.weave.lines.iter().filter(|line| !line.in_base()).map(|line| line.text.to_vec().into());
        Snapshot { outline: self.outline(), added: added.collect() }
    }
}

impl FileOutline {
    pub fn marks(&self) -> impl Iterator<Item = &Rc<Mark>> {
        self.facts.values().chain(self.lines.marks())
    }

    /// Each line's status, base and added lines interleaved.
    pub fn statuses(&self) -> impl Iterator<Item = Status> {
        self.lines.statuses()
    }

    /// `None` if the two versions do not fit this outline.
    pub fn between(self, base: Option<Content>, changed: Option<Content>) -> Option<FileWeave> {
        let weave = self.lines.fill_between(lines_of(base), lines_of(changed))?;
        Some(self.with(weave))
    }

    fn with(self, weave: Weave) -> FileWeave {
        FileWeave {
            path: self.path,
            origin: self.origin,
            base: self.base,
            mode: self.mode,
            weave,
            facts: self.facts,
        }
    }
}

impl Snapshot {
    /// `None` if `base` does not fit this snapshot.
    pub fn on(self, base: Option<Content>) -> Option<FileWeave> {
        let added = self.added.into_iter().map(|line| Text::from(Vec::from(line)));
        let weave = self.outline.lines.fill(lines_of(base), added)?;
        Some(self.outline.with(weave))
    }
}
