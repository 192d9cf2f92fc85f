//! Lays what a hook did to the committed version of a file over the working file, which holds others' lines too.

use std::collections::BTreeMap;
use std::ops::Range;

use bstr::ByteSlice;

use crate::model::{ChangeId, Credit, Entry, Mark, Owner, RepoPath};
use crate::weave::{Body, Content, Edit, FileWeave, Line, Text};

pub struct Blend {
    pub working: Option<Content>,
    /// Fixes of HEAD's lines that someone else has changed too. That work stands in the working file, so each
    /// is given as its author's credit and the hook's input with just those fixes made.
    pub withheld: Vec<(Credit, Content)>,
}

/// Lines of the hook's input, and what it put in their place.
struct Fix {
    old: Range<usize>,
    new: Vec<Text>,
}

/// `file` as it would be had the hook turned `input` into `output` there. `select` picks the commit's changes.
/// `None` if that cannot be done without rewriting someone else's work.
pub fn blend(
    file: &FileWeave,
    select: &dyn Fn(&Mark) -> bool,
    input: Option<(Entry, Content)>,
    output: Option<Content>,
    credit: &Credit,
) -> Option<Blend> {
    let working = file.working();
    if working == output || working.as_ref() == input.as_ref().map(|(_, content)| content) {
        return Some(Blend { working: output, withheld: Vec::new() });
    }
    let (input, output, working) = (input?, output?, working?);
    let mode = if output.mode == input.1.mode { working.mode } else { output.mode };
    if output.body == input.1.body {
        return Some(Blend { working: Some(Content { mode, ..working }), withheld: Vec::new() });
    }
    let has_lines = |content: &Content| content.mode.is_file() && matches!(content.body, Body::Text(_));
    if ![&input.1, &output, &working].into_iter().all(has_lines) {
        return None;
    }
    let fixes = fixes(file.path(), input.clone(), output, credit);
    let content = |text| Content { mode, body: Body::Text(text) };
    if file.project(select).1.as_ref() != Some(&input.1) {
        // The commit's own lines changed while the hook ran, so only a diff can place the fixes.
        let since = FileWeave::new(file.path().clone(), Some(input));
        let since = since.changed_to(Some(working), credit, &mut ChangeId::default());
        let layout = Layout::new(since.weave().lines(), &|_| false);
        let is_free = fixes.iter().all(|fix| layout.rival(fix).is_none());
        let working = is_free.then(|| content(layout.with(&fixes, &Line::is_visible)))?;
        return Some(Blend { working: Some(working), withheld: Vec::new() });
    }

    let layout = Layout::new(file.weave().lines(), select);
    let (mut free, mut withheld) = (Vec::new(), BTreeMap::<&Owner, (&Mark, Vec<Fix>)>::new());
    for fix in fixes {
        match layout.rival(&fix) {
            None => free.push(fix),
            // Withheld, the rival's commit would take the committer's lines out again.
            Some(_) if layout.places[fix.old.clone()].iter().any(|at| !layout.lines[*at].in_base()) => {
                return None;
            }
            Some(rival) => withheld.entry(rival.owner()).or_insert((rival, Vec::new())).1.push(fix),
        }
    }
    let in_input = |line: &Line| is_in_input(line, select);
    let version =
        |(rival, fixes): (&Mark, Vec<Fix>)| (rival.credit.clone(), content(layout.with(&fixes, &in_input)));
    Some(Blend {
        working: Some(content(layout.with(&free, &Line::is_visible))),
        withheld: withheld.into_values().map(version).collect(),
    })
}

/// Read as a formatter's work, a run of rewritten lines falls into the smallest fixes that stand alone.
fn fixes(path: &RepoPath, input: (Entry, Content), output: Content, credit: &Credit) -> Vec<Fix> {
    let mut file = FileWeave::new(path.clone(), Some(input));
    file.observe(Some(output), Edit { by_formatter: true, ..Edit::by(credit) }, &mut ChangeId::default());
    let (mut fixes, mut at) = (Vec::new(), 0);
    let goes_on = |last: &Line, next: &Line| {
        last.removed().is_some() && next.mark().is_some() || !last.in_base() && !next.in_base()
    };
    for run in file.weave().lines().chunk_by(goes_on) {
        let old = at..at + run.iter().filter(|line| line.in_base()).count();
        at = old.end;
        let new = run.iter().filter(|line| !line.in_base()).map(|line| line.text.clone()).collect();
        fixes.extend(run[0].mark().map(|_| Fix { old, new }));
    }
    fixes
}

fn is_in_input(line: &Line, select: &dyn Fn(&Mark) -> bool) -> bool {
    if line.mark().is_some_and(|mark| select(mark)) { line.is_visible() } else { line.in_base() }
}

/// The working file's weave, and the place in it of each line of the hook's input.
struct Layout<'a> {
    lines: &'a [Line],
    select: &'a dyn Fn(&Mark) -> bool,
    places: Vec<usize>,
}

impl<'a> Layout<'a> {
    fn new(lines: &'a [Line], select: &'a dyn Fn(&Mark) -> bool) -> Self {
        Self {
            lines,
            select,
            places: (0..lines.len()).filter(|at| is_in_input(&lines[*at], select)).collect(),
        }
    }

    /// New lines go straight after the line that they follow in the hook's output.
    fn span(&self, fix: &Fix) -> Range<usize> {
        let end = fix.old.end.checked_sub(1).map_or(0, |last| self.places[last] + 1);
        if fix.old.is_empty() { end..end } else { self.places[fix.old.start]..end }
    }

    /// A change outside the commit that touches the lines of `fix`, or that has added its very lines there.
    fn rival(&self, fix: &Fix) -> Option<&'a Mark> {
        let mut lines = &self.lines[self.span(fix)];
        if fix.old.is_empty() {
            let next = self.places.get(fix.old.start).copied().unwrap_or(self.lines.len());
            let is_same = |run: &&[Line]| {
                run.iter().zip(&fix.new).all(|(line, text)| line.is_visible() && line.text == *text)
            };
            lines = self.lines[self.span(fix).start..next].windows(fix.new.len()).find(is_same)?;
        }
        lines.iter().filter_map(Line::mark).map(AsRef::as_ref).find(|mark| !(self.select)(mark))
    }

    /// The `shown` lines, with `fixes` made.
    fn with(&self, fixes: &[Fix], shown: &dyn Fn(&Line) -> bool) -> Vec<u8> {
        let between =
            |span: Range<usize>| self.lines[span].iter().filter(|line| shown(line)).map(|line| &line.text);
        let (mut texts, mut at) = (Vec::new(), 0);
        for fix in fixes {
            let span = self.span(fix);
            texts.extend(between(at..span.start).chain(&fix.new));
            at = span.end;
        }
        texts.extend(between(at..self.lines.len()));
        let ending =
            texts.first().map(|text| text.ending()).filter(|ending| !ending.is_empty()).unwrap_or(b"\n");
        let mut bytes = Vec::new();
        for text in &texts {
            if !bytes.is_empty() && !bytes.ends_with_str("\n") {
                bytes.extend_from_slice(ending);
            }
            bytes.extend_from_slice(text);
        }
        bytes
    }
}
