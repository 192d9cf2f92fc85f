//! What a command did to the workspace's files, and what is wrong with them.

use std::fmt::Write as _;

use serde::Serialize;

use crate::model::{counted, printable};
use crate::report::style::{DIM, ERROR, GOOD, WARNING, hint, paint};
use crate::saipen::check::{Fault, Level};
use crate::saipen::{Dialect, Id};

#[derive(Serialize)]
pub struct Initialised {
    pub folder: String,
    pub dialect: Dialect,
    /// Names inside the folder.
    pub created: Vec<String>,
    /// The log has a history that the files just created know nothing of.
    pub was_wiped: bool,
}

/// What a write did.
#[derive(Debug, Default, Serialize)]
pub struct Logged {
    pub summary: String,
    /// The ticket or OUTBOX entry concerned.
    pub id: Option<Id>,
    pub events: Vec<String>,
    pub warnings: Vec<String>,
}

#[derive(Serialize)]
pub struct Validation {
    pub valid: bool,
    pub dialect: Dialect,
    pub faults: Vec<Fault>,
}

/// Paths from the project's root.
#[derive(Default, Serialize)]
pub struct Recovered {
    pub changed: Vec<String>,
    pub archived: Vec<String>,
}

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
