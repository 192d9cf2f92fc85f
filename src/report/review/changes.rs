//! The diff, with each line coloured and labelled by its owner.

use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{Display, Write};
use std::rc::Rc;

use super::html::{Escaped, command, counts};
use super::owners::Legend;
use crate::guard::details;
use crate::model::{Mark, Owner, counted, printable, shell_word};
use crate::report::diff;
use crate::tracker::FileSummary;
use crate::weave::{Change, FileWeave, Line, NumberedLine};

/// These bound the page's size, and so the time that a browser takes to read it.
pub const MOST_ROWS: usize = 100_000;
const MOST_ROWS_OF_A_FILE: usize = 3000;
/// A longer diff starts folded, so that it does not bury the next file.
const MOST_ROWS_UNFOLDED: usize = 400;
/// Lets the browser place a file that it has not laid out yet.
const ROW_PIXELS: usize = 20;

/// As much of a dirty file as the page needs.
pub struct FileView {
    pub summary: FileSummary,
    hunks: Vec<Vec<Row>>,
    /// How many changed lines are not in `hunks`.
    left_out: usize,
    /// For each owner: the working file's lines by which a command can name its changes.
    pub(super) handles: BTreeMap<Owner, BTreeSet<usize>>,
}

struct Row {
    base: Option<usize>,
    working: Option<usize>,
    mark: Option<Rc<Mark>>,
    text: String,
    is_unended: bool,
}

impl FileView {
    /// Takes its rows out of `rows_left`.
    pub fn of(file: &FileWeave, common: bool, rows_left: &Cell<usize>) -> Self {
        let lines: Vec<NumberedLine> = file.weave().numbered().filter(|_| !file.is_whole()).collect();
        let row = |&NumberedLine { line, base, working }: &NumberedLine| Row {
            base: line.in_base().then_some(base),
            working: line.is_visible().then_some(working),
            mark: line.mark().cloned(),
            text: diff::shown(&line.text),
            is_unended: line.mark().is_some() && line.text.ending().is_empty(),
        };
        let mut room = rows_left.get().min(MOST_ROWS_OF_A_FILE);
        let mut hunks: Vec<Vec<Row>> = Vec::new();
        for hunk in diff::hunks(&lines, |line| line.mark().is_some()) {
            let rows: Vec<Row> = lines[hunk].iter().take(room).map(row).collect();
            room -= rows.len();
            rows_left.set(rows_left.get() - rows.len());
            hunks.extend(Some(rows).filter(|rows| !rows.is_empty()));
        }
        let shown = hunks.iter().flatten().filter(|row| row.mark.is_some()).count();
        let (path, origin) = (file.path().clone(), file.origin().cloned());
        Self {
            summary: FileSummary { path, origin, common, changes: file.changes() },
            left_out: lines.iter().filter(|line| line.line.mark().is_some()).count() - shown,
            hunks,
            handles: handles(&lines),
        }
    }

    pub(super) fn owners(&self) -> BTreeSet<&Owner> {
        self.summary.changes.iter().map(Change::owner).collect()
    }
}

/// A removal is named by what replaces it, or else by a line beside it that is nobody else's change.
fn handles(lines: &[NumberedLine]) -> BTreeMap<Owner, BTreeSet<usize>> {
    let mut handles: BTreeMap<Owner, BTreeSet<usize>> = BTreeMap::new();
    let visible: Vec<&Line> = lines.iter().map(|line| line.line).filter(|line| line.is_visible()).collect();
    for NumberedLine { line, working, .. } in lines {
        let Some(mark) = line.mark().filter(|mark| mark.owner().sole_author().is_none()) else { continue };
        let is_free = |number: &usize| {
            let line = number.checked_sub(1).and_then(|at| visible.get(at));
            line.is_some_and(|line| line.mark().is_none_or(|other| other.owner() == mark.owner()))
        };
        handles
            .entry(mark.owner().clone())
            .or_default()
            .extend([*working, working - 1].into_iter().find(is_free));
    }
    handles
}

pub fn write(page: &mut String, files: &[FileView], legend: &Legend) {
    *page += "<section id=\"changes\"><h2>Changes</h2>\n";
    if files.is_empty() {
        *page += "<p class=\"card calm\">Nothing is uncommitted.</p>\n";
    }
    for (number, file) in files.iter().enumerate() {
        let rows: usize = file.hunks.iter().map(Vec::len).sum();
        let is_open = rows <= MOST_ROWS_UNFOLDED;
        let _ = write!(
            page,
            "<details id=\"file{number}\" class=\"card file {}\" style=\"--height:{}px\"{}>",
            legend.filtered(file.owners()),
            (2 + if is_open { rows } else { 0 }) * ROW_PIXELS,
            if is_open { " open" } else { "" }
        );
        write_heading(page, file, legend);
        for hunk in &file.hunks {
            write_hunk(page, hunk, legend);
        }
        if file.left_out > 0 {
            let show = command(&format!("saiguard diff -- {}", shell_word(file.summary.path.as_bytes())));
            let _ = write!(
                page,
                "<p class=\"rest\">{} not shown: {show}</p>",
                counted(file.left_out, "changed line")
            );
        }
        *page += "</details>\n";
    }
    *page += "</section>\n";
}

fn write_heading(page: &mut String, file: &FileView, legend: &Legend) {
    let summary = &file.summary;
    let _ = write!(page, "<summary><b class=\"path\">{}</b>", Escaped(&summary.path));
    if summary.common {
        *page += "<span class=\"dim\">common</span>";
    }
    for owner in file.owners() {
        let changes = || summary.changes.iter().filter(|change| change.owner() == owner);
        let with_facts = changes().filter(|change| !change.facts.is_empty());
        let mut remarks: Vec<String> =
            with_facts.flat_map(|change| details::remarks(summary, change)).collect();
        let patches: BTreeSet<_> =
            changes().filter_map(|change| Some(&change.credit.patch.as_ref()?.entry)).collect();
        remarks.extend(patches.into_iter().map(|entry| format!("patch {}", printable(entry))));
        let lines =
            counts(changes().map(Change::added_count).sum(), changes().map(Change::removed_count).sum());
        let remarks = Escaped(remarks.join(", "));
        let _ = write!(
            page,
            "<span class=\"share\"><span class=\"dim\">{remarks}</span>{}{lines}</span>",
            legend.label(owner)
        );
    }
    *page += "</summary>";
}

fn write_hunk(page: &mut String, rows: &[Row], legend: &Legend) {
    fn owner(row: &Row) -> Option<&Owner> {
        row.mark.as_deref().map(Mark::owner)
    }
    let _ = write!(page, "<div class=\"hunk {}\">", legend.filtered(rows.iter().filter_map(owner)));
    for run in rows.chunk_by(|a, b| owner(a) == owner(b)) {
        if let Some(owner) = owner(&run[0]) {
            let (classes, colour, name) = (legend.filtered([owner]), legend.colour(owner), Escaped(owner));
            let _ = write!(page, "<div class=\"run line {classes} {colour}\"><b title=\"{name}\">{name}</b>");
        } else {
            *page += "<div class=\"run\"><b></b>";
        }
        for Row { base, working, text, is_unended, .. } in run {
            let (tag, sign) = match (base, working) {
                (None, _) => ("ins", '+'),
                (_, None) => ("del", '−'),
                _ => ("samp", ' '),
            };
            let [base, working] =
                [base, working].map(|number| number.as_ref().map_or(&"" as &dyn Display, |n| n));
            let class = if *is_unended { " class=\"unended\"" } else { "" };
            // In an attribute, the numbers stay out of whatever the reader copies.
            let _ = writeln!(
                page,
                "<{tag}{class} data-at=\"{base:>5}{working:>6} {sign} \">{}</{tag}>",
                Escaped(text)
            );
        }
        *page += "</div>";
    }
    *page += "</div>";
}
