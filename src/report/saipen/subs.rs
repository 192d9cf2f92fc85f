//! The subs, their OUTBOXes and their roles.

use std::collections::BTreeMap;
use std::fmt::Write as _;

use serde::Serialize;

use super::{columns, facts};
use crate::model::printable;
use crate::report::style::{BOLD, WARNING, paint};
use crate::saipen::Id;
use crate::saipen::text::clipped;

#[derive(Default, Serialize)]
pub struct SubView {
    pub name: String,
    pub folder: String,
    pub phase: Option<String>,
    pub task: Option<String>,
    pub next_action: Option<String>,
    pub blocker: Option<String>,
    /// How many entries have each status.
    pub outbox: BTreeMap<String, usize>,
    pub warnings: Vec<String>,
}

#[derive(Serialize)]
pub struct EntryView {
    pub id: String,
    pub title: String,
    pub status: String,
    pub critical: bool,
    pub severity: Option<String>,
    pub has_patch: bool,
    pub collected: bool,
    /// The ticket that collecting it made.
    pub ticket: Option<Id>,
}

#[derive(Serialize)]
pub struct Role {
    #[serde(flatten)]
    pub sub: SubView,
    pub prefix: String,
    /// The file that describes its job, and what that says.
    pub role_file: Option<String>,
    pub role: Option<String>,
}

fn warnings(sub: &SubView) -> impl Iterator<Item = String> {
    let line = |text: &String| {
        format!("{} {}: {}\n", paint(WARNING, "WARNING"), printable(&sub.name), printable(text))
    };
    sub.warnings.iter().map(line)
}

pub fn sub_list(subs: &[SubView], indent: &str) -> String {
    if subs.is_empty() {
        return "no subs; `saiguard sub spawn <name>` creates one\n".to_owned();
    }
    let cells = subs.iter().map(|sub| {
        let counts: Vec<_> = sub.outbox.iter().map(|(status, count)| format!("{count} {status}")).collect();
        (
            sub,
            if counts.is_empty() { "no entries".to_owned() } else { counts.join(", ") },
            clipped(sub.task.as_deref().unwrap_or(""), 60),
        )
    });
    let cells: Vec<_> = cells.collect();
    let rows = cells
        .iter()
        .map(|(sub, counts, task)| vec![&*sub.name, sub.phase.as_deref().unwrap_or("-"), counts, task]);
    let mut text = columns(&rows.collect::<Vec<_>>(), indent);
    text.extend(subs.iter().flat_map(warnings).map(|line| [indent, &line].concat()));
    text
}

fn standing(sub: &SubView) -> String {
    let SubView { phase, task, next_action, folder, .. } = sub;
    let mut text = facts(&[
        ("folder", &Some(format!("{folder}/"))),
        ("phase", phase),
        ("task", task),
        ("next", next_action),
    ]);
    text.extend(warnings(sub));
    text
}

pub fn sub_status(sub: &SubView, entries: &[EntryView]) -> String {
    let notes = entries.iter().map(|entry| {
        let collected =
            entry.ticket.as_ref().map_or("collected".to_owned(), |ticket| format!("collected as {ticket}"));
        let notes = [
            entry.critical.then(|| "critical".to_owned()),
            entry.severity.clone(),
            entry.has_patch.then(|| "patch".to_owned()),
            entry.collected.then_some(collected),
        ];
        notes.into_iter().flatten().collect::<Vec<_>>().join(", ")
    });
    let notes: Vec<String> = notes.collect();
    let rows =
        entries.iter().zip(&notes).map(|(entry, notes)| vec![&*entry.id, &entry.status, notes, &entry.title]);
    let outbox = if entries.is_empty() {
        "its OUTBOX is empty\n".to_owned()
    } else {
        columns(&rows.collect::<Vec<_>>(), "")
    };
    format!("{}\n{}\n{outbox}", paint(BOLD, printable(&sub.name)), standing(sub))
}

pub fn role(role: &Role) -> String {
    let (name, prefix) = (paint(BOLD, printable(&role.sub.name)), &role.prefix);
    let mut text = String::new();
    if let (Some(file), Some(charter)) = (&role.role_file, &role.role) {
        let _ = writeln!(text, "From {file}:\n");
        text.extend(
            charter
                .trim_start_matches('\u{feff}')
                .lines()
                .map(|line| printable(line.replace('\t', "    ")) + "\n"),
        );
        text.push('\n');
    }
    let _ = writeln!(
        text,
        "You are the sub {name}: read anything, and write only in your folder. Your ids start with {prefix}-."
    );
    text + &standing(&role.sub)
}
