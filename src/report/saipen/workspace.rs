//! The state, the board, the log and their faults.

use std::fmt::Write as _;

use super::{columns, facts, sub_list};
use crate::model::{counted, printable};
use crate::ops::saipen::{Initialised, Logged, Overview, Recovered, TicketView, Validation};
use crate::report::style::{BOLD, DIM, ERROR, GOOD, WARNING, hint, paint, warning};
use crate::saipen::check::Level;
use crate::saipen::text::clipped;
use crate::saipen::{Dialect, Section};

/// How many tickets of a section fit in a glance.
const GLANCE: usize = 8;

fn named(dialect: Dialect) -> &'static str {
    if dialect == Dialect::Spec { "the specification's dialect" } else { "upstream's dialect" }
}

pub fn initialised(Initialised { folder, dialect, created, was_wiped }: &Initialised) -> String {
    let (folder, dialect) = (printable(folder), named(*dialect));
    if created.is_empty() {
        return format!("{folder} is complete already, in {dialect}\n");
    }
    let text = format!("created in {folder}, in {dialect}: {}\n", created.join(", "));
    if *was_wiped {
        text + &hint("the log has a history; `saiguard recover --from log` redoes it on the new files")
    } else {
        text
    }
}

pub fn logged(logged: &Logged) -> String {
    let events =
        if logged.events.is_empty() { String::new() } else { format!(" ({})", logged.events.join(", ")) };
    format!("{}{}\n", printable(&logged.summary), paint(DIM, events))
}

pub fn overview(overview: &Overview) -> String {
    let Overview { phase, task, next_action, blocker, agent, updated, sub, .. } = overview;
    let updated =
        updated.as_ref().map(|at| agent.as_ref().map_or(at.clone(), |agent| format!("{at} by {agent}")));
    let phase = phase.clone().or_else(|| Some("unknown".to_owned()));
    let mut text = facts(&[
        ("sub", sub),
        ("phase", &phase),
        ("task", task),
        ("next", next_action),
        ("blocker", blocker),
        ("updated", &updated),
    ]);
    for section in [Section::Doing, Section::Blocked, Section::Todo, Section::Done] {
        let all: Vec<_> = overview.tickets.iter().filter(|ticket| ticket.section == Some(section)).collect();
        if !all.is_empty() {
            let _ = writeln!(text, "\n{} ({})", paint(BOLD, section), all.len());
            let shown = if section == Section::Done { 0 } else { all.len().min(GLANCE) };
            text += &ticket_lines(&all[..shown], 100);
            if (1..all.len()).contains(&shown) {
                let _ = writeln!(text, "  and {} more", all.len() - shown);
            }
        }
    }
    if !overview.events.is_empty() {
        let cells = overview.events.iter().map(|event| {
            let ticket = event.ticket.as_ref().map(ToString::to_string);
            [
                Some(event.id.clone()),
                event.time.clone(),
                ticket,
                event.agent.clone(),
                Some(clipped(&event.text, 100)),
            ]
        });
        let cells: Vec<_> = cells.collect();
        let rows: Vec<_> =
            cells.iter().map(|row| row.iter().map(|cell| cell.as_deref().unwrap_or("")).collect()).collect();
        let _ = write!(text, "\n{}\n{}", paint(BOLD, "Recent events"), columns(&rows, "  "));
    }
    if !overview.subs.is_empty() {
        let _ = write!(text, "\n{}\n{}", paint(BOLD, "Subs"), sub_list(&overview.subs, "  "));
    }
    if overview.errors > 0 {
        text += "\n";
        text += &warning(format!(
            "these files have {}; `saiguard validate` lists them",
            counted(overview.errors, "error")
        ));
    }
    text
}

fn ticket_lines(tickets: &[&TicketView], longest: usize) -> String {
    let mut text = String::new();
    for ticket in tickets {
        let shown: &[&str] = match ticket.section {
            Some(Section::Done) => &[],
            Some(Section::Doing) => &["owner"],
            _ => &["needs", "blocker"],
        };
        let notes = shown
            .iter()
            .filter_map(|key| Some(format!("  {key}: {}", clipped(ticket.fields.get(*key)?, longest))));
        let (title, notes) = (clipped(&ticket.title, longest), notes.collect::<String>());
        let _ = writeln!(text, "  {}  {}{}", ticket.id, printable(title), paint(DIM, printable(notes)));
    }
    text
}

/// `tickets` are in the order of their sections.
pub fn tickets(tickets: &[TicketView]) -> String {
    let mut text = String::new();
    for group in tickets.chunk_by(|a, b| a.section == b.section) {
        let heading = paint(BOLD, group[0].section.map_or("In no section", Section::name));
        let _ = write!(text, "{heading}\n{}", ticket_lines(&group.iter().collect::<Vec<_>>(), usize::MAX));
    }
    if text.is_empty() { "no tickets\n".to_owned() } else { text }
}

pub fn validation(Validation { valid, dialect, faults }: &Validation) -> String {
    let mut text = String::new();
    for fault in faults {
        let level =
            if fault.level == Level::Error { paint(ERROR, "error:") } else { paint(WARNING, "warning:") };
        let _ = writeln!(text, "{}:{}: {level} {}", fault.file, fault.line, fault.message);
    }
    let errors = faults.iter().filter(|fault| fault.level == Level::Error).count();
    let verdict = if *valid { paint(GOOD, "valid") } else { paint(ERROR, "not valid") };
    let counts = format!(": {}, {}", counted(errors, "error"), counted(faults.len() - errors, "warning"));
    format!("{text}{verdict} in {}{}\n", named(*dialect), if faults.is_empty() { "" } else { &counts })
}

pub fn recovered(Recovered { changed, archived }: &Recovered) -> String {
    let changed = changed.iter().flat_map(|path| ["recovered ", path, "\n"]);
    let text: String =
        changed.chain(archived.iter().flat_map(|path| ["what was there is in ", path, "\n"])).collect();
    if text.is_empty() {
        "nothing to recover: the board and the state are up to the log\n".to_owned()
    } else {
        text
    }
}
