//! A weave plus the facts about its file as a whole: existence, name, mode and binary content.

mod conflict;
mod content;
mod displaced;
mod history;
mod loss;
mod observe;
mod snapshot;

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

pub use conflict::{Conflicted, Resolved};
pub use content::{Body, Content};
pub use history::Ghosts;
pub use loss::FileLoss;
use serde::{Deserialize, Serialize};
pub use snapshot::{FileOutline, Snapshot};

use super::{Lines, Weave};
use crate::model::{ChangeId, Entry, FileMode, Mark, ObjectId, RepoPath};

/// Stored by position: add variants at the end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Fact {
    Created,
    Deleted,
    Renamed,
    Mode,
    Binary,
    Symlink,
    Submodule,
}

impl Fact {
    pub fn describe(self) -> &'static str {
        match self {
            Self::Created => "new file",
            Self::Deleted => "deleted",
            Self::Renamed => "renamed",
            Self::Mode => "mode",
            Self::Binary => "binary",
            Self::Symlink => "symlink",
            Self::Submodule => "submodule",
        }
    }
}

/// One file's uncommitted changes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FileWeave {
    path: RepoPath,
    /// Where the base has this file, if it has been renamed.
    origin: Option<RepoPath>,
    base: Option<Entry>,
    /// `None` while the working tree has no such file.
    mode: Option<FileMode>,
    /// Content that has no lines is one line here, which names it. So the same rules serve both.
    weave: Weave,
    /// The first four kinds of fact; the others are read off the weave.
    facts: BTreeMap<Fact, Rc<Mark>>,
}

impl FileWeave {
    /// A file with no change, or a path at which neither the base nor the working tree has one.
    pub fn new(path: RepoPath, base: Option<(Entry, Content)>) -> Self {
        let (base, content) = base.unzip();
        let weave = content.map(|content| Weave::new(content.body.into_lines())).unwrap_or_default();
        Self { path, origin: None, base, mode: base.map(|entry| entry.mode), weave, facts: BTreeMap::new() }
    }

    pub fn path(&self) -> &RepoPath {
        &self.path
    }

    pub fn origin(&self) -> Option<&RepoPath> {
        self.origin.as_ref()
    }

    /// Where the base has this file, or would.
    pub fn base_path(&self) -> &RepoPath {
        self.origin.as_ref().unwrap_or(&self.path)
    }

    /// Whether its name, or its name before a rename, lies in `folder`.
    pub fn is_within(&self, folder: &RepoPath) -> bool {
        self.path.is_within(folder) || self.base_path().is_within(folder)
    }

    pub fn base(&self) -> Option<Entry> {
        self.base
    }

    pub fn mode(&self) -> Option<FileMode> {
        self.mode
    }

    pub fn weave(&self) -> &Weave {
        &self.weave
    }

    pub fn facts(&self) -> impl Iterator<Item = (Fact, &Rc<Mark>)> {
        self.facts.iter().map(|(fact, mark)| (*fact, mark))
    }

    /// One for each fact and each changed line.
    pub fn marks(&self) -> impl Iterator<Item = &Rc<Mark>> {
        self.facts.values().chain(self.weave.marks())
    }

    pub fn is_clean(&self) -> bool {
        self.marks().next().is_none()
    }

    /// Whether it is owned as a whole, because one of its versions has no lines.
    pub fn is_whole(&self) -> bool {
        let lines = self.weave.lines();
        self.has_special_mode()
            || [lines.first(), lines.last()].iter().flatten().any(|line| Body::is_named_by(&line.text))
    }

    /// The id of the working content, if that has no lines.
    pub fn opaque_id(&self) -> Option<ObjectId> {
        let line = self
            .weave
            .lines()
            .iter()
            .find(|line| line.is_visible())
            .filter(|line| Body::is_named_by(&line.text))?;
        ObjectId::from_hex(&line.text[1..])
    }

    fn has_special_mode(&self) -> bool {
        self.modes().any(|mode| !mode.is_file())
    }

    fn modes(&self) -> impl Iterator<Item = FileMode> {
        self.mode.into_iter().chain(self.base.map(|entry| entry.mode))
    }

    pub(super) fn whole_kind(&self) -> Fact {
        match self.modes().find(|mode| !mode.is_file()) {
            Some(FileMode::Symlink) => Fact::Symlink,
            Some(_) => Fact::Submodule,
            None => Fact::Binary,
        }
    }

    pub fn base_content(&self) -> Option<Content> {
        self.project(&|_| false).1
    }

    pub fn working(&self) -> Option<Content> {
        self.project(&|_| true).1
    }

    /// The file's name and content with the selected changes alone made.
    pub fn project(&self, select: &dyn Fn(&Mark) -> bool) -> (&RepoPath, Option<Content>) {
        let takes = |fact| self.facts.get(&fact).map(|mark| select(mark));
        let path = if takes(Fact::Renamed) == Some(true) { &self.path } else { self.base_path() };
        let mode = match (takes(Fact::Created), takes(Fact::Deleted), takes(Fact::Mode)) {
            (Some(false), ..) | (_, Some(true), _) => None,
            (_, _, Some(true)) | (Some(true), _, None) => self.mode,
            (Some(true), _, Some(false)) => self.mode.map(content::flipped),
            (None, ..) => self.base.map(|entry| entry.mode),
        };
        (path, mode.map(|mode| Content { mode, body: Body::from_lines(self.weave.project(select)) }))
    }

    /// What a tree must hold, path by path, to have the selected changes. Empty if there are none.
    pub fn tree_edits(&self, select: &dyn Fn(&Mark) -> bool) -> Vec<(RepoPath, Option<Content>)> {
        if !self.marks().any(|mark| select(mark)) {
            return Vec::new();
        }
        let (path, content) = self.project(select);
        let left = (path != self.base_path()).then(|| (self.base_path().clone(), None));
        left.into_iter().chain([(path.clone(), content)]).collect()
    }

    /// The selected changes that need one which is not selected.
    pub fn blocked(&self, select: &dyn Fn(&Mark) -> bool) -> BTreeSet<ChangeId> {
        let left_out: BTreeSet<ChangeId> =
            self.marks().filter(|mark| !select(mark)).map(|mark| mark.id).collect();
        self.marks()
            .filter(|mark| select(mark) && !mark.needs.is_disjoint(&left_out))
            .map(|mark| mark.id)
            .collect()
    }

    /// This file with the selected changes taken back.
    pub fn without(&self, select: &dyn Fn(&Mark) -> bool) -> Self {
        let (path, content) = self.project(&|mark| !select(mark));
        let mut file = Self { path: path.clone(), mode: content.map(|content| content.mode), ..self.clone() };
        file.origin.take_if(|origin| origin == path);
        file.weave.undo(select);
        file.facts.retain(|_, mark| !select(mark));
        file
    }

    /// Like `without`, but a new file stays for the sake of others' lines in it, and becomes theirs.
    pub fn discarding(&self, select: &dyn Fn(&Mark) -> bool) -> Self {
        let mut file = self.clone();
        if let Some(creation) = self.facts.get(&Fact::Created).filter(|creation| select(creation)) {
            let Some(heir) = self.weave.marks().find(|mark| !select(mark)) else {
                return self.without(&|_| true);
            };
            file.facts.insert(Fact::Created, Rc::new(creation.with_owner(heir.owner().clone())));
        }
        file.without(select)
    }

    /// Replaces each mark on the chosen lines for which `relabel` gives a new one. Facts go with the whole file.
    pub fn reassign(&mut self, chosen: &Lines, relabel: &mut dyn FnMut(&Mark) -> Option<Mark>) {
        let chosen = if self.is_whole() || self.mode.is_none() { &Lines::All } else { chosen };
        self.weave.reassign(chosen, relabel);
        for (fact, mark) in &mut self.facts {
            // Whoever is given every line of a new file is given its creation too.
            let emptied = *fact == Fact::Created
                && !self.weave.is_clean()
                && !self.weave.marks().any(|line| line.owner() == mark.owner());
            if (*chosen == Lines::All || emptied)
                && let Some(new) = relabel(mark)
            {
                *mark = Rc::new(new);
            }
        }
    }
}
