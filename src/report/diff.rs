//! A file's lines with their owners in the gutter.

use std::fmt::Write;
use std::ops::Range;

use serde_json::{Value, json};

use super::style::{BAD, BOLD, DIM, GOOD, PLAIN, owner_style, paint};
use crate::model::{Actor, Mark, printable};
use crate::weave::{Fact, FileWeave, Line, NumberedLine, Text};

const CONTEXT: usize = 3;
/// A minified file would fill the screen with one line.
const LONGEST_LINE: usize = 2000;

/// A line for a terminal: tabs stay tabs, and nothing else can move the cursor.
pub fn with_tabs(line: &[u8]) -> String {
    let mut parts = line.split(|byte| *byte == b'\t').map(printable);
    let first = parts.next().unwrap_or_default();
    parts.fold(first, |text, part| text + "\t" + &part)
}

/// A line of a file, cut short if it is very long.
pub fn shown(text: &Text) -> String {
    match text.body().split_at_checked(LONGEST_LINE) {
        Some((start, rest @ [_, ..])) => format!("{} [{} more bytes]", with_tabs(start), rest.len()),
        _ => with_tabs(text.body()),
    }
}

/// The stretches of `lines` within a few lines of a wanted one.
pub fn hunks(lines: &[NumberedLine], wanted: impl Fn(&Line) -> bool) -> Vec<Range<usize>> {
    let mut hunks: Vec<Range<usize>> = Vec::new();
    for at in (0..lines.len()).filter(|at| wanted(lines[*at].line)) {
        let around = at.saturating_sub(CONTEXT)..(at + CONTEXT + 1).min(lines.len());
        match hunks.last_mut().filter(|last| last.end >= around.start) {
            Some(last) => last.end = around.end,
            None => hunks.push(around),
        }
    }
    hunks
}

fn concerns(mark: &Mark, owner: Option<&Actor>) -> bool {
    owner.is_none_or(|owner| mark.owner().involves(owner))
}

/// The file's name, and who did what to it as a whole.
pub fn heading(file: &FileWeave) -> String {
    let mut text = paint(BOLD, file.path());
    for change in file.changes().iter().filter(|change| !change.facts.is_empty()) {
        let describe = |fact: &Fact| match (fact, file.origin(), file.mode()) {
            (Fact::Renamed, Some(origin), _) => format!("renamed from {origin}"),
            (Fact::Mode, _, Some(mode)) => format!("mode {}", mode.octal()),
            _ => fact.describe().to_owned(),
        };
        let facts: Vec<String> = change.facts.iter().map(describe).collect();
        let _ =
            write!(text, "  {} ({})", facts.join(", "), paint(owner_style(change.owner()), change.owner()));
    }
    text + "\n"
}

/// With an `owner`, only the hunks in which they had a hand.
pub fn text(file: &FileWeave, owner: Option<&Actor>) -> String {
    let wanted = |line: &Line| line.mark().is_some_and(|mark| concerns(mark, owner));
    heading(file) + &body(file, wanted)
}

/// The hunks around the wanted lines. Nothing for a file that is owned whole.
pub fn body(file: &FileWeave, wanted: impl Fn(&Line) -> bool) -> String {
    let lines: Vec<NumberedLine> = file.weave().numbered().filter(|_| !file.is_whole()).collect();
    let hunks = hunks(&lines, wanted);
    let shown_lines = || hunks.iter().flat_map(|hunk| &lines[hunk.clone()]);
    let names = shown_lines()
        .filter_map(|line| line.line.mark())
        .map(|mark| mark.owner().to_string().chars().count());
    let name_width = names.max().unwrap_or(0);
    let digits = shown_lines().map(|line| line.base.max(line.working)).max().unwrap_or(0).to_string().len();

    let mut text = String::new();
    for (at, hunk) in hunks.iter().enumerate() {
        if at > 0 {
            let _ = writeln!(text, "{}{}", " ".repeat(name_width + digits * 2 + 5), paint(DIM, "┊"));
        }
        for NumberedLine { line, base, working } in &lines[hunk.clone()] {
            let number = |number: usize, has: bool| if has { number.to_string() } else { String::new() };
            let numbers = format!(
                "{:>digits$} {:>digits$} │",
                number(*base, line.in_base()),
                number(*working, line.is_visible())
            );
            let name = line.mark().map_or(" ".repeat(name_width), |mark| {
                paint(owner_style(mark.owner()), format!("{:name_width$}", mark.owner()))
            });
            let (style, sign) = match (line.in_base(), line.is_visible()) {
                (false, _) => (GOOD, '+'),
                (_, false) => (BAD, '-'),
                _ => (PLAIN, ' '),
            };
            let ending = if line.mark().is_some() && line.text.ending().is_empty() {
                paint(DIM, " (no newline)")
            } else {
                String::new()
            };
            let _ = writeln!(
                text,
                "  {name} {}{}{ending}",
                paint(DIM, numbers),
                paint(style, format!("{sign} {}", shown(&line.text)))
            );
        }
    }
    text
}

pub fn json(file: &FileWeave, common: bool, owner: Option<&Actor>) -> Value {
    let line = |NumberedLine { line, base, working }: NumberedLine| {
        let mark = line.mark().filter(|mark| concerns(mark, owner) && !file.is_whole())?;
        let (kind, number) = if line.is_visible() { ("added", working) } else { ("removed", base) };
        let place = json!({ "kind": kind, "line": number, "text": String::from_utf8_lossy(&line.text) });
        Some(super::json::extended(place, super::json::owner(mark.owner(), common)))
    };
    let changes =
        file.changes().into_iter().filter(|change| owner.is_none_or(|owner| change.owner().involves(owner)));
    let changes: Vec<Value> = changes.map(|change| super::json::change(&change, common)).collect();
    let lines: Vec<Value> = file.weave().numbered().filter_map(line).collect();
    json!({ "path": file.path(), "renamed_from": file.origin(), "changes": changes, "lines": lines })
}
