//! Moves a weave onto another base: a commit takes changes out of it, a reset puts them back.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::{Line, Status, Text, Weave, text};
use crate::model::{ChangeId, Mark, Owner};

/// A line on which a version departs from the base, but the working file does not.
#[derive(Clone, Copy)]
pub struct Stray<'a> {
    pub text: &'a Text,
    /// The version adds it; otherwise it is a base line that the version lacks.
    pub added: bool,
}

/// Who made a stray change, and who has since taken it back in the working file.
pub struct StrayMarks {
    pub made: Rc<Mark>,
    pub undone: Rc<Mark>,
}

/// A weave laid against one other version of the file.
pub struct Reading {
    rows: Vec<Row>,
}

struct Row {
    line: Line,
    /// The line as the version has it, if it does.
    in_version: Option<Text>,
    /// For a stray: who took it back.
    undone: Option<Rc<Mark>>,
}

impl Row {
    fn is_taken(&self) -> bool {
        self.line.mark().is_some() && self.in_version.is_some() == self.line.is_visible()
    }
}

impl Weave {
    /// `likely` picks between owners who made the very same change.
    pub(super) fn read(
        &self,
        version: Vec<u8>,
        likely: &dyn Fn(&Owner) -> bool,
        explain: &mut dyn FnMut(Stray) -> StrayMarks,
    ) -> Reading {
        let version = text::split(version);
        let alignment = self.align(&version, likely);
        let mut rows = Vec::new();
        let mut stray = |text: &Text, added: bool| {
            let StrayMarks { made, undone } = explain(Stray { text, added });
            let line = Line::new(text, if added { Status::Added(made) } else { Status::Removed(made) });
            Row { line, in_version: added.then(|| text.clone()), undone: Some(undone) }
        };
        let mut next = 0;
        // Stray additions go after the last base line that the version lacks, as its replacement.
        let mut stray_place = 0;
        for (line, position) in self.lines.iter().zip(alignment) {
            if let Some(position) = position {
                rows.splice(
                    stray_place..stray_place,
                    version[next..position].iter().map(|text| stray(text, true)),
                );
                next = position + 1;
            }
            rows.push(if position.is_none() && line.mark().is_none() {
                stray(&line.text, false)
            } else {
                Row { line: line.clone(), in_version: position.map(|at| version[at].clone()), undone: None }
            });
            if position.is_some() || line.in_base() {
                stray_place = rows.len();
            }
        }
        rows.splice(stray_place..stray_place, version[next..].iter().map(|text| stray(text, true)));
        Reading { rows }
    }

    /// This weave followed by `later`, whose base is this one's working content. `None` if it is not.
    pub(super) fn then(&self, later: &Self) -> Option<Self> {
        if !self.version(&|_| true).eq(later.version(&|_| false)) {
            return None;
        }
        let mut lines = Vec::new();
        let mut earlier = self.lines.iter().peekable();
        // For each later change that cut into earlier additions: the marks of those additions.
        let mut cut: BTreeMap<ChangeId, Vec<&Rc<Mark>>> = BTreeMap::new();
        for line in &later.lines {
            if !line.in_base() {
                lines.push(line.clone());
                continue;
            }
            lines.extend(std::iter::from_fn(|| earlier.next_if(|line| !line.is_visible())).cloned());
            let same = earlier.next()?;
            match (same.added(), line.removed()) {
                (Some(addition), Some(removal)) => cut.entry(removal.id).or_default().push(addition),
                (None, Some(_)) => lines.push(line.clone()),
                (_, None) => lines.push(same.clone()),
            }
        }
        lines.extend(earlier.cloned());

        let editors: BTreeMap<ChangeId, &Owner> = later.marks().map(|mark| (mark.id, mark.owner())).collect();
        let mut cut_by: BTreeMap<ChangeId, &Owner> = BTreeMap::new();
        for (id, additions) in &cut {
            cut_by.extend(additions.iter().map(|addition| (addition.id, editors[id])));
        }
        for line in &mut lines {
            let removed = line.removed().is_some();
            let Some(mark) = line.mark_mut() else { continue };
            let others: Vec<&Owner> = match cut.get(&mark.id) {
                Some(additions) => additions.iter().map(|addition| addition.owner()).collect(),
                None => cut_by.get(&mark.id).filter(|_| removed).copied().into_iter().collect(),
            };
            let owner = others.into_iter().fold(mark.owner().clone(), |all, other| all.joined(other));
            if owner != *mark.owner() {
                *mark = Rc::new(mark.with_owner(owner));
            }
        }
        let mut weave = Self { lines };
        weave.cancel_out();
        Some(weave)
    }
}

impl Reading {
    pub fn has_strays(&self) -> bool {
        self.rows.iter().any(|row| row.undone.is_some())
    }

    /// The version as changes to the old base, with their owners.
    pub fn taken(&self) -> Weave {
        let mut lines = Vec::new();
        for (at, row) in self.rows.iter().enumerate() {
            match &row.in_version {
                Some(text) if row.is_taken() => lines.push(Line::new(text, row.line.status.clone())),
                None if row.is_taken() => lines.push(row.line.clone()),
                Some(text) if *text != row.line.text => {
                    // The old last line gained an ending, for the sake of what was added after it.
                    let cause =
                        self.rows[at..].iter().find(|row| row.is_taken()).and_then(|row| row.line.mark());
                    lines.extend(cause.map(|mark| Line::new(&row.line.text, Status::Removed(mark.clone()))));
                    lines.push(Line::new(
                        text,
                        cause.map_or(Status::Kept, |mark| Status::Added(mark.clone())),
                    ));
                }
                Some(text) => lines.push(Line::new(text, Status::Kept)),
                None => {}
            }
        }
        Weave { lines }
    }

    /// The changes that the version lacks, on the version as base. With `follow`, the working file is taken
    /// to have followed the version's strays, as after a pull; without, to have stayed as it was.
    pub fn left(&self, follow: bool) -> Weave {
        let mut lines = Vec::new();
        for (at, row) in self.rows.iter().enumerate() {
            let undone = row.undone.clone().filter(|_| !follow);
            match (&row.in_version, undone) {
                (Some(text), Some(mark)) => lines.push(Line::new(text, Status::Removed(mark))),
                (None, Some(mark)) => lines.push(Line::new(&row.line.text, Status::Added(mark))),
                (Some(text), None) if !row.line.is_visible() => {
                    lines.push(Line::new(text, row.line.status.clone()));
                }
                (Some(text), None) if *text != row.line.text => {
                    // The working file's last line has no ending, for the sake of what is removed after it.
                    let cause = self.rows[at..].iter().find_map(|row| row.line.removed());
                    lines.extend(cause.map(|mark| Line::new(text, Status::Removed(mark.clone()))));
                    let status = cause.map_or(Status::Kept, |mark| Status::Added(mark.clone()));
                    lines.push(Line::new(if cause.is_some() { &row.line.text } else { text }, status));
                }
                (Some(text), None) => lines.push(Line::new(text, Status::Kept)),
                (None, None) if row.line.is_visible() => lines.push(row.line.clone()),
                (None, None) => {}
            }
        }
        let mut weave = Weave { lines };
        weave.cancel_out();
        weave
    }

    /// The version plus the selected changes. A selected stray is an outdated draft of them, and is left out.
    pub fn combined(&self, select: &dyn Fn(&Mark) -> bool) -> Vec<u8> {
        let is_in = |row: &&Row| {
            let selected = row.line.mark().is_some_and(|mark| select(mark));
            row.line.is_in_version(if row.undone.is_some() { !selected } else { selected || row.is_taken() })
        };
        text::join(self.rows.iter().filter(is_in).map(|row| &row.line.text))
    }
}
