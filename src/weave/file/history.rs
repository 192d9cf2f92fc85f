//! Lays a file against a staged or committed version, and carries it over when its base changes.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::rc::Rc;

use foldhash::HashMap;

use super::content::lines_of;
use super::{Body, Content, Fact, FileLoss, FileWeave};
use crate::model::{ChangeId, Credit, Entry, FileMode, Mark, Owner, RepoPath};
use crate::weave::history::{Reading, Stray, StrayMarks};
use crate::weave::{Edit, Weave};

/// Changes that the working file once had. What is staged may be older than the working file.
pub struct Ghosts<'a> {
    /// Picks between owners who made the very same change.
    likely: &'a dyn Fn(&Owner) -> bool,
    unknown: Rc<Mark>,
    /// By whether the line was added, and its skeleton: who made the change, and who took it back.
    lines: HashMap<(bool, Vec<u8>), [Rc<Mark>; 2]>,
    facts: BTreeMap<Fact, [Rc<Mark>; 2]>,
    needed: Cell<bool>,
}

impl<'a> Ghosts<'a> {
    /// `unknown` marks what nothing explains.
    pub fn new(unknown: Mark, likely: &'a dyn Fn(&Owner) -> bool) -> Self {
        Self {
            likely,
            unknown: Rc::new(unknown),
            lines: HashMap::default(),
            facts: BTreeMap::new(),
            needed: Cell::new(false),
        }
    }

    /// Add the latest first.
    pub fn remember(&mut self, loss: &FileLoss, undone_by: Mark) {
        let undone = Rc::new(undone_by);
        for line in loss.lines() {
            let Some(made) = line.mark() else { continue };
            let key = (!line.in_base(), line.text.skeleton(false));
            if self
                .lines
                .get(&key)
                .is_none_or(|[known, _]| !(self.likely)(known.owner()) && (self.likely)(made.owner()))
            {
                self.lines.insert(key, [made.clone(), undone.clone()]);
            }
        }
        for (fact, made) in loss.facts.iter().filter_map(|fact| Some((*fact, loss.fact(*fact)?))) {
            self.facts.entry(fact).or_insert_with(|| [made.clone(), undone.clone()]);
        }
    }

    /// Whether anything has been looked up, which the working file alone did not explain.
    pub fn were_needed(&self) -> bool {
        self.needed.get()
    }

    fn of_fact(&self, fact: Fact) -> [Rc<Mark>; 2] {
        self.needed.set(true);
        self.facts.get(&fact).cloned().unwrap_or_else(|| [self.unknown.clone(), self.unknown.clone()])
    }

    fn read(&self, weave: &Weave, version: Option<&Content>) -> Reading {
        let lines = lines_of(version.cloned());
        let mut reformatted: Option<HashMap<Vec<u8>, &Rc<Mark>>> = None;
        weave.read(lines, self.likely, &mut |Stray { text, added }| {
            self.needed.set(true);
            let key = (added, text.skeleton(false));
            let [made, undone] = self.lines.get(&key).cloned().unwrap_or_else(|| {
                // A line that was staged and then re-indented is still its owner's.
                let live = reformatted.get_or_insert_with(|| {
                    weave
                        .lines
                        .iter()
                        .filter_map(|line| Some((line.text.skeleton(false), line.added()?)))
                        .collect()
                });
                let mark = live
                    .get(&key.1)
                    .filter(|_| added && text.is_significant())
                    .map_or(&self.unknown, |mark| mark);
                [mark.clone(), mark.clone()]
            });
            StrayMarks { made, undone }
        })
    }
}

/// What a new base means for a file.
pub struct Rebased {
    /// The new base as changes to the old, with their owners.
    pub taken: FileWeave,
    /// The file on the new base, if the working file followed whatever else the new base brought.
    pub followed: FileWeave,
    /// The same if it did not; `None` where the new base brought nothing else.
    pub stayed: Option<FileWeave>,
}

impl FileWeave {
    /// `version`, found at `path`, as changes to this file's base, each with its owner.
    pub fn attribute(&self, path: &RepoPath, version: Option<&Content>, ghosts: &Ghosts) -> Self {
        self.taken(path, version.map(|content| content.mode), &ghosts.read(&self.weave, version), ghosts)
    }

    fn taken(&self, path: &RepoPath, mode: Option<FileMode>, reading: &Reading, ghosts: &Ghosts) -> Self {
        let origin = Some(self.base_path().clone()).filter(|origin| origin != path);
        let mut facts: Vec<Fact> = fact_between(self.base, mode).into_iter().collect();
        facts.extend(origin.as_ref().map(|_| Fact::Renamed));
        if self.base.is_none() && mode.is_some() && mode == self.mode && self.facts.contains_key(&Fact::Mode)
        {
            facts.push(Fact::Mode);
        }
        let mark = |fact| self.facts.get(&fact).cloned().unwrap_or_else(|| ghosts.of_fact(fact)[0].clone());
        let facts = facts.into_iter().map(|fact| (fact, mark(fact))).collect();
        let mut taken =
            Self { path: path.clone(), origin, base: self.base, mode, weave: reading.taken(), facts };
        if taken.is_whole() {
            taken.settle(false);
        }
        taken
    }

    /// Moves this file onto `base`, which a new commit has at `path`: its own path, or its origin.
    pub fn rebase(&self, path: &RepoPath, base: Option<(Entry, Content)>, ghosts: &Ghosts) -> Rebased {
        let (entry, content) = base.unzip();
        let reading = ghosts.read(&self.weave, content.as_ref());
        let new_mode = entry.map(|entry| entry.mode);
        let taken = self.taken(path, new_mode, &reading, ghosts);
        let moved_on = taken.facts.keys().any(|fact| !self.facts.contains_key(fact));

        let onto = |weave: Weave, mode: Option<FileMode>| {
            let origin = Some(path.clone()).filter(|origin| entry.is_some() && *origin != self.path);
            let mut facts: Vec<Fact> = fact_between(entry, mode).into_iter().collect();
            facts.extend(origin.as_ref().map(|_| Fact::Renamed));
            facts.extend(
                (entry.is_none() && mode.is_some() && self.facts.contains_key(&Fact::Mode))
                    .then_some(Fact::Mode),
            );
            // A fact that was not there before undoes one that the new base has.
            let undone =
                || ghosts.of_fact(fact_between(self.base, new_mode).unwrap_or(Fact::Mode))[1].clone();
            let mark = |fact| self.facts.get(&fact).cloned().unwrap_or_else(undone);
            let facts = facts.into_iter().map(|fact| (fact, mark(fact))).collect();
            let mut file = Self { path: self.path.clone(), origin, base: entry, mode, weave, facts };
            file.settle(false);
            file
        };
        let stayed = onto(reading.left(false), self.mode);
        if !moved_on && !reading.has_strays() {
            return Rebased { taken, followed: stayed, stayed: None };
        }
        let followed = reading.left(true);
        let mode = if moved_on { new_mode } else { self.mode };
        // Lines cannot follow a file out of existence, or into one that has none.
        let fits = if mode.is_none() {
            followed.visible().is_empty()
        } else {
            !stayed.is_whole() || self.is_clean()
        };
        if !fits {
            return Rebased { taken, followed: stayed, stayed: None };
        }
        Rebased { taken, followed: onto(followed, mode), stayed: Some(stayed) }
    }

    /// This file's changes followed by those of `later`, whose base is this file's working content.
    pub fn then(&self, later: &Self) -> Option<Self> {
        let weave = self.weave.then(&later.weave)?;
        let origin =
            Some(self.base_path().clone()).filter(|origin| self.base.is_some() && *origin != later.path);
        let wanted =
            fact_between(self.base, later.mode).into_iter().chain(origin.as_ref().map(|_| Fact::Renamed));
        let any = || later.marks().chain(self.marks()).next();
        let mark = |fact| later.facts.get(&fact).or_else(|| self.facts.get(&fact)).or_else(any).cloned();
        let facts = wanted.map(|fact| Some((fact, mark(fact)?))).collect::<Option<_>>()?;
        let mut file =
            Self { path: later.path.clone(), origin, base: self.base, mode: later.mode, weave, facts };
        file.settle(false);
        Some(file)
    }

    /// Someone's `staged` version of this file with the selected changes made in it as well.
    pub fn combine(
        &self,
        staged: &Content,
        select: &dyn Fn(&Mark) -> bool,
        ghosts: &Ghosts,
    ) -> Option<Content> {
        let ours = self.project(select).1?;
        if self.is_whole() || matches!(staged.body, Body::Opaque(_)) {
            return Some(if self.weave.marks().any(|mark| select(mark)) {
                ours
            } else {
                Content { mode: ours.mode, ..staged.clone() }
            });
        }
        let mode = if Some(ours.mode) == self.base.map(|entry| entry.mode) { staged.mode } else { ours.mode };
        Some(Content { mode, body: Body::Text(ghosts.read(&self.weave, Some(staged)).combined(select)) })
    }

    /// The changes from this file's base to `content`, all under one credit.
    pub fn changed_to(&self, content: Option<Content>, credit: &Credit, ids: &mut ChangeId) -> Self {
        let mut file = self.without(&|_| true);
        file.observe(content, Edit::by(credit), ids);
        file
    }
}

fn fact_between(base: Option<Entry>, mode: Option<FileMode>) -> Option<Fact> {
    match (base, mode) {
        (None, Some(_)) => Some(Fact::Created),
        (Some(_), None) => Some(Fact::Deleted),
        (Some(base), Some(mode)) if base.mode != mode => Some(Fact::Mode),
        _ => None,
    }
}
