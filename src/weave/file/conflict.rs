//! A conflict that git leaves in a file with no merge pending, as when a stash meets newer lines.
//!
//! It is read as its first side, which is the file as it stood, plus inserted lines. Those that git made up
//! are scaffolding, and the rest are uncommitted work on its way back.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::rc::Rc;

use super::content::lines_of;
use super::{Body, Content, FileLoss, FileWeave};
use crate::model::{ChangeId, Credit, Evidence, Mark, Owner};
use crate::weave::{Edit, Line, Status, Text, diff, text};

/// Positions in the conflicted text. Markers, and any copy of the base, lie around the two sides.
struct Region {
    first: Range<usize>,
    second: Range<usize>,
}

impl Region {
    fn whole(&self) -> Range<usize> {
        self.first.start - 1..self.second.end + 1
    }
}

/// Content in which git has just opened conflicts.
pub struct Conflicted {
    lines: Vec<Text>,
    regions: Vec<Region>,
    /// For a line of a second side that is explained: its author's mark, or `None` if it was committed once.
    known: BTreeMap<usize, Option<Rc<Mark>>>,
}

/// The scaffolding of the conflicts that an edit has closed.
pub struct Resolved(BTreeSet<ChangeId>);

impl Resolved {
    /// Whether `loss` holds only lines that stood in these conflicts. The loss that they came from has them whole.
    pub fn accounts_for(&self, loss: &FileLoss) -> bool {
        loss.marks().all(|mark| !mark.needs.is_disjoint(&self.0))
    }
}

fn regions(lines: &[Text]) -> Vec<Region> {
    let markers: Vec<(usize, u8)> =
        lines.iter().enumerate().filter_map(|(at, line)| Some((at, line.conflict_marker()?))).collect();
    let region = |from: usize| match markers[from..] {
        [(open, b'<'), (end, b'|'), (divider, b'='), (close, b'>'), ..]
        | [(open, b'<'), (end @ divider, b'='), (close, b'>'), ..] => {
            Some(Region { first: open + 1..end, second: divider + 1..close })
        }
        _ => None,
    };
    (0..markers.len()).filter_map(region).collect()
}

impl Conflicted {
    /// `None` if `content` has no conflict, or `file` had one already.
    pub fn find(file: &FileWeave, content: Option<&Content>) -> Option<Self> {
        let Body::Text(text) = &content?.body else { return None };
        memchr::memmem::find(text, b"\n>>>>>>>")?;
        let lines = text::split(text.clone());
        let found = regions(&lines);
        (!found.is_empty() && regions(&file.weave.visible()).is_empty()).then(|| Self {
            lines,
            regions: found,
            known: BTreeMap::new(),
        })
    }

    /// The positions of the lines that taking one side of every conflict would leave.
    fn taking(&self, side: fn(&Region) -> &Range<usize>) -> Vec<usize> {
        let (mut kept, mut next) = (Vec::new(), 0);
        for region in &self.regions {
            kept.extend((next..region.whole().start).chain(side(region).clone()));
            next = region.whole().end;
        }
        kept.extend(next..self.lines.len());
        kept
    }

    pub fn first_sides(&self) -> Body {
        Body::Text(text::join(self.taking(|region| &region.first).into_iter().map(|at| &self.lines[at])))
    }

    /// The unexplained lines of the second sides that `earlier` had too: the place there, and the position here.
    fn paired_with(&self, earlier: &[Line]) -> Vec<(usize, usize)> {
        let before: Vec<usize> = (0..earlier.len()).filter(|at| earlier[*at].is_visible()).collect();
        let now = self.taking(|region| &region.second);
        let paired = diff::pairs(
            &before.iter().map(|at| earlier[*at].text.body()).collect::<Vec<_>>(),
            &now.iter().map(|at| self.lines[*at].body()).collect::<Vec<_>>(),
        );
        let is_open = |at: &usize| {
            !self.known.contains_key(at) && self.regions.iter().any(|region| region.second.contains(at))
        };
        paired.into_iter().map(|(old, new)| (before[old], now[new])).filter(|(_, at)| is_open(at)).collect()
    }

    /// Whether the second sides hold lines from `loss`, which then keep their marks. Offer the latest first.
    pub fn recognise(&mut self, loss: &FileLoss) -> bool {
        let earlier = &loss.earlier.weave.lines;
        let mut paired = self.paired_with(earlier);
        let was_lost = |place: &usize| loss.places.binary_search(place).is_ok();
        let holds_lines =
            paired.iter().any(|(place, _)| was_lost(place) && earlier[*place].text.is_significant());
        if holds_lines || loss.lines().all(Line::in_base) {
            paired.retain(|(place, _)| was_lost(place) || earlier[*place].in_base());
            // The lines that a change removed are on the first side, or have been rewritten there.
            let removing: BTreeSet<ChangeId> =
                loss.lines().filter_map(Line::removed).map(|mark| mark.id).collect();
            let beside = |mark: &Rc<Mark>| {
                Rc::new(Mark {
                    displaced: mark.displaced || removing.contains(&mark.id),
                    ..Mark::clone(mark)
                })
            };
            self.known.extend(paired.into_iter().map(|(place, at)| (at, earlier[place].added().map(beside))));
        }
        holds_lines
    }

    /// What the second sides still have from `committed`, a file with no change, is nobody's work.
    pub fn recognise_base(&mut self, committed: &FileWeave) {
        self.known.extend(self.paired_with(&committed.weave.lines).into_iter().map(|(_, at)| (at, None)));
    }
}

impl FileWeave {
    /// Adds the rest of `conflicted` to this file, whose content is its first sides. `credit` gets what nothing explains.
    pub fn open_conflicts(&mut self, conflicted: &Conflicted, credit: &Credit, ids: &mut ChangeId) {
        let gits = Credit { owner: Owner::unattributed(), evidence: Evidence::Conflict, ..credit.clone() };
        let mut old = std::mem::take(&mut self.weave.lines).into_iter();
        let mut next = 0;
        let mut copy = |lines: &mut Vec<Line>, mut visible: usize| {
            while visible > 0
                && let Some(line) = old.next()
            {
                visible -= usize::from(line.is_visible());
                lines.push(line);
            }
        };
        let lines = &mut self.weave.lines;
        for region in &conflicted.regions {
            let scaffolding = Rc::new(Mark::new(ids.take_next(), gits.clone()));
            let unexplained = Rc::new(Mark::new(ids.take_next(), credit.clone()));
            let inserted = |at: usize| {
                let author = conflicted.known.get(&at).map_or(Some(&unexplained), Option::as_ref);
                // Nobody can commit a line while it stands between markers.
                let waiting = author.filter(|_| region.second.contains(&at)).map(|mark| {
                    Rc::new(Mark { needs: &mark.needs | &[scaffolding.id].into(), ..Mark::clone(mark) })
                });
                Line::new(
                    &conflicted.lines[at],
                    Status::Added(waiting.unwrap_or_else(|| scaffolding.clone())),
                )
            };
            let whole = region.whole();
            copy(lines, whole.start - next);
            lines.push(inserted(whole.start));
            copy(lines, region.first.len());
            lines.extend((region.first.end..whole.end).map(inserted));
            next = whole.end;
        }
        copy(lines, usize::MAX);
        self.settle(false);
    }

    /// Drops the scaffolding of each conflict whose markers `content` no longer has. `observe` must follow.
    pub fn close_conflicts(&mut self, content: Option<&Content>, edit: Edit) -> Option<Resolved> {
        let mut closed: BTreeSet<ChangeId> =
            self.weave.marks().filter(|mark| mark.is_scaffolding()).map(|mark| mark.id).collect();
        if closed.is_empty() {
            return None;
        }
        let mut edited = self.weave.clone();
        edited.observe(lines_of(content.cloned()), edit, &mut ChangeId::default());
        let markers = edited.lines.iter().filter(|line| line.text.conflict_marker().is_some());
        for mark in markers.filter_map(Line::added).filter(|mark| mark.is_scaffolding()) {
            closed.remove(&mark.id);
        }
        self.weave.undo(|mark| mark.is_scaffolding() && closed.contains(&mark.id));
        (!closed.is_empty()).then_some(Resolved(closed))
    }

    /// Whether the base sets out a conflict, as the result of a pending merge may.
    pub fn has_conflicted_base(&self) -> bool {
        !regions(&self.weave.version(&|_| false).cloned().collect::<Vec<_>>()).is_empty()
    }

    /// Like `restore`, for changes whose added lines stood in a conflict: they are whole again if `content` has them so.
    pub fn restore_resolved(
        &mut self,
        resolved: &Resolved,
        loss: &mut FileLoss,
        content: Option<&Content>,
        edit: Edit,
    ) -> bool {
        let without = |lines: &mut dyn Iterator<Item = &Line>| {
            let twins: foldhash::HashSet<(ChangeId, &[u8])> =
                lines.filter_map(|line| Some((line.added()?.id, line.text.body()))).collect();
            let mut file = self.clone();
            file.weave.lines.retain(|line| {
                line.added().is_none_or(|mark| {
                    mark.needs.is_disjoint(&resolved.0) || !twins.contains(&(mark.id, line.text.body()))
                })
            });
            file
        };
        let mut left = loss.clone();
        if !without(&mut loss.lines()).restore(&mut left, content, edit) {
            return false;
        }
        // The lines of a change that is not whole stay where the conflict had them.
        let back = loss.places.iter().filter(|place| left.places.binary_search(place).is_err());
        let mut file = without(&mut back.map(|place| &loss.earlier.weave.lines[*place]));
        let restored = file.restore(loss, content, edit);
        if restored {
            *self = file;
        }
        restored
    }
}
