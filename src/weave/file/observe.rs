//! Brings a file's facts up to what the working tree holds.

use std::rc::Rc;

use super::content::lines_of;
use super::{Content, Fact, FileLoss, FileWeave};
use crate::model::{ChangeId, Credit, Mark, Owner, RepoPath};
use crate::weave::{Edit, Line, Status, Weave, diff, text};

impl FileWeave {
    /// Credits whatever differs in `content` (`None`: there is no such file). Returns what that cost others.
    pub fn observe(&mut self, content: Option<Content>, edit: Edit, ids: &mut ChangeId) -> Option<FileLoss> {
        let earlier = self.clone();
        let mode = content.as_ref().map(|content| content.mode);
        let lines = lines_of(content);

        // A file written in place of one that someone else deleted is the work of both.
        let deletion = self.facts.get(&Fact::Deleted).filter(|_| mode.is_some()).cloned();
        let joint = deletion
            .map(|mark| Credit { owner: mark.owner().joined(&edit.credit.owner), ..edit.credit.clone() });
        let edit = Edit { credit: joint.as_ref().unwrap_or(edit.credit), ..edit };
        let mut lost = Vec::new();
        if joint.is_some() {
            lost = self.weave.observe(self.weave.base(), edit, ids);
        }
        lost.extend(self.weave.observe(lines, edit, ids));

        if mode != earlier.mode {
            let mark = Rc::new(Mark::new(ids.take_next(), edit.credit.clone()));
            self.mode = mode;
            self.mark_facts(&earlier, &mark);
        }
        self.settle(!lost.is_empty());
        let facts = earlier.facts.keys().filter(|fact| !self.facts.contains_key(fact)).copied().collect();
        FileLoss::new(earlier, lost, facts)
    }

    /// Called when the file has come, gone or changed its mode.
    fn mark_facts(&mut self, earlier: &Self, mark: &Rc<Mark>) {
        let had_mode_change = self.facts.remove(&Fact::Mode).is_some();
        self.facts.remove(&Fact::Deleted);
        let fact = match (self.base, earlier.mode, self.mode) {
            (None, _, None) => return self.facts.clear(),
            (None, None, _) => Some(Fact::Created),
            // A creator's own mode is part of the creation.
            (None, ..) => {
                let by_creator =
                    self.facts.get(&Fact::Created).is_some_and(|made| made.owner() == mark.owner());
                (!by_creator && !had_mode_change).then_some(Fact::Mode)
            }
            (Some(_), _, None) => Some(Fact::Deleted),
            (Some(base), _, Some(mode)) => (base.mode != mode).then_some(Fact::Mode),
        };
        self.facts.extend(fact.map(|fact| (fact, mark.clone())));
    }

    /// Restores the rules that tie facts and lines together.
    pub(super) fn settle(&mut self, lines_were_lost: bool) {
        if self.is_whole() || self.mode.is_none() {
            // Part of such a change is no version of the file at all, so it is one change with all its authors.
            let special = self.has_special_mode();
            let is_part = |fact: &Fact| *fact != Fact::Renamed && (*fact != Fact::Mode || special);
            let parts = self.facts.iter().filter(|(fact, _)| is_part(fact)).map(|(_, mark)| mark);
            let Some(whole) = joined(parts.chain(self.weave.marks())) else { return };
            self.weave.relabel(|_| Some(whole.clone()));
            let whole = Rc::new(whole);
            self.facts
                .iter_mut()
                .filter(|(fact, _)| is_part(fact))
                .for_each(|(_, mark)| *mark = whole.clone());
        }
        let Some(mut creation) = self.facts.get(&Fact::Created).cloned() else { return };
        if lines_were_lost
            && !self.weave.marks().any(|mark| mark.owner() == creation.owner())
            && let Some(heirs) = joined(self.weave.marks())
        {
            // Nothing of the creator's own is left, so an empty file is not worth waiting for.
            creation = Rc::new(creation.with_owner(heirs.owner().clone()));
            self.facts.insert(Fact::Created, creation.clone());
        }
        let needing = |mark: &Mark| {
            (mark.id != creation.id && !mark.needs.contains(&creation.id)).then(|| {
                let mut mark = mark.clone();
                mark.needs.insert(creation.id);
                mark
            })
        };
        self.weave.relabel(needing);
        if let Some(mode) = self.facts.get_mut(&Fact::Mode) {
            *mode = needing(mode).map_or_else(|| mode.clone(), Rc::new);
        }
    }

    /// The file is now called `path`. The rename is the mover's; the lines keep their owners.
    pub fn rename(&mut self, path: RepoPath, mark: Mark) {
        let base_path = self.base_path().clone();
        self.origin = self.base.map(|_| base_path).filter(|origin| *origin != path);
        self.path = path;
        self.facts.remove(&Fact::Renamed);
        self.facts.extend(self.origin.as_ref().map(|_| (Fact::Renamed, Rc::new(mark))));
    }

    /// A commit has renamed the file, which is no change of anyone's here.
    pub fn follow_base_to(&mut self, path: RepoPath) {
        self.path = path;
    }

    /// For a renamed file whose old name is in use again: it is now a new file, made by the mover.
    pub fn make_copy(&mut self) {
        let Some(mark) = self.facts.remove(&Fact::Renamed) else { return };
        let copied =
            |line: &Line| Line::new(&line.text, Status::Added(line.added().unwrap_or(&mark).clone()));
        self.weave =
            Weave { lines: self.weave.lines.iter().filter(|line| line.is_visible()).map(copied).collect() };
        (self.origin, self.base) = (None, None);
        self.facts = [(Fact::Created, mark)].into();
        self.settle(false);
    }

    /// For a renamed file: what its old name's removal amounts to by itself.
    pub fn as_deleted_by_mover(&self) -> Self {
        let mut file = self.without(&|_| true);
        if let Some(mark) = self.facts.get(&Fact::Renamed) {
            file.observe(None, Edit::by(&mark.credit), &mut ChangeId::default());
        }
        file
    }

    /// Whether `content` has more than half of the added lines that are not mere punctuation, or none is added.
    pub fn is_mostly_in(&self, content: Option<&Content>) -> bool {
        let lines = text::split(lines_of(content.cloned()));
        let present: foldhash::HashSet<Vec<u8>> = lines.iter().map(|line| line.skeleton(false)).collect();
        let added = || self.weave.lines.iter().filter(|line| !line.in_base());
        let telling: Vec<&Line> = added().filter(|line| line.text.is_significant()).collect();
        let found = telling.iter().filter(|line| present.contains(&line.text.skeleton(false))).count();
        found * 2 > telling.len() || added().next().is_none()
    }

    /// How many lines `content` differs by.
    pub fn distance_to(&self, content: Option<&Content>) -> usize {
        let lines = lines_of(content.cloned());
        let presence = usize::from(self.mode != content.map(|content| content.mode));
        presence + diff::distance(&self.weave.visible(), &text::split(lines))
    }
}

/// The latest of `marks`, with the owners of all.
fn joined<'a>(marks: impl Iterator<Item = &'a Rc<Mark>>) -> Option<Mark> {
    let mut marks: Vec<&Rc<Mark>> = marks.collect();
    marks.dedup();
    let owner = marks.iter().map(|mark| mark.owner().clone()).reduce(|all: Owner, next| all.joined(&next))?;
    let latest = marks.into_iter().max_by_key(|mark| mark.credit.at)?;
    Some(Mark::new(latest.id, Credit { owner, ..latest.credit.clone() }))
}
