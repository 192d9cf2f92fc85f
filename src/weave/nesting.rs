//! Finds lines that only make sense inside another owner's uncommitted block, by their indentation.

use std::rc::Rc;

use super::Line;
use crate::model::Mark;

/// Makes each of the just `written` lines depend on a foreign change that gives it its depth: a new line that it
/// is indented under, or the re-indenting of the base line above it. Only touching changes are looked at.
pub fn tie_to_blocks(lines: &mut [Line], written: &[usize]) {
    // The added lines above, of rising depth, with no unchanged line since.
    let mut above: Vec<usize> = Vec::new();
    let mut written = written.iter().peekable();
    for place in 0..lines.len() {
        let is_new = written.next_if(|at| **at == place).is_some();
        let line = &lines[place];
        if line.mark().is_none() && !above.is_empty() && !line.text.is_blank() {
            above.clear();
        }
        let Some(mark) = line.added().filter(|_| !line.text.is_blank()) else { continue };
        let depth = line.text.indent();
        let sibling = std::iter::from_fn(|| above.pop_if(|at| lines[*at].text.indent() >= depth)).last();
        let parent = above.last().copied();
        above.push(place);
        // A base line that is merely re-indented stands by itself.
        if !is_new
            || replaced(lines, place).is_some_and(|old| old.text.skeleton(false) == line.text.skeleton(false))
        {
            continue;
        }
        let is_moved = |at: &usize| {
            replaced(lines, *at).is_some_and(|old| old.text.indent() != lines[*at].text.indent())
        };
        let parent = parent.filter(|at| is_moved(at) || !replaces_anything(lines, *at));
        let sibling = sibling.filter(|at| lines[*at].text.indent() == depth && is_moved(at));
        let needed = [parent, sibling].into_iter().flatten().filter_map(|at| lines[at].added());
        let needed: Vec<_> =
            needed.filter(|other| other.owner() != mark.owner()).map(|other| other.id).collect();
        if let Some(mark) =
            lines[place].mark_mut().filter(|mark| !needed.iter().all(|id| mark.needs.contains(id)))
        {
            Rc::<Mark>::make_mut(mark).needs.extend(needed);
        }
    }
}

/// The base line directly before `place`, if the line at `place` replaces it.
fn replaced(lines: &[Line], place: usize) -> Option<&Line> {
    let before = &lines[place.checked_sub(1)?];
    (before.removed()?.id == lines[place].added()?.id).then_some(before)
}

/// Whether the change that added the line at `place` removed one of the same depth, such as a function's old heading.
fn replaces_anything(lines: &[Line], place: usize) -> bool {
    const NEAR: usize = 200;
    let id = |line: &Line| line.mark().map(|mark| mark.id);
    let same_change = lines[..place].iter().rev().take(NEAR).take_while(|line| id(line) == id(&lines[place]));
    same_change.filter(|line| line.in_base()).any(|line| line.text.indent() == lines[place].text.indent())
}
