//! Finds the faults in a workspace's files. Pure, so the same rules judge the disk, a commit and a write.
//!
//! An upstream project is held to upstream's rules, and one in the specification's dialect to the few that
//! the specification states.

mod action;
mod board;
mod links;
mod log;
mod state;
mod subs;

use std::collections::HashMap;
use std::fmt::Display;

use anyhow::Result;
use serde::Serialize;

use super::document::{Document, Mark};
use super::subs::SUBS;
use super::{BOARD, Dialect, FOLDER, Files, LOG, Log, Manifest, Records, STATE, Workspace};
use crate::model::printable;

const PREFERENCES: &str = "USERPERSON.md";
const OUTBOX: &str = "kitchen/OUTBOX.md";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Error,
    Warning,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Fault {
    pub level: Level,
    pub file: String,
    pub line: usize,
    /// Names no line, so a fault stays the same when lines above it come and go.
    pub message: String,
}

/// Whether `path`, from the project's root, is one of the files that are checked.
pub fn covers(path: &str) -> bool {
    let is_record = |name: &str| [STATE, BOARD].contains(&name) || Log::is_segment(name);
    let inside = |folder: &str| path.strip_prefix(folder)?.strip_prefix('/');
    match inside(SUBS).map(|rest| (rest, rest.split_once('/'))) {
        Some((_, Some((_, name)))) => is_record(name) || name == OUTBOX,
        Some((name, None)) => name == Manifest::FILE,
        None => inside(FOLDER).is_some_and(|name| is_record(name) || name == PREFERENCES),
    }
}

impl Workspace {
    /// The files that `project` checks.
    pub fn checked_files(&self) -> Result<Files> {
        let mut files = Files::default();
        files.add_records(self.root(), &format!("{FOLDER}/"))?;
        files.add(self.root(), format!("{FOLDER}/{PREFERENCES}"))?;
        files.add(self.root(), format!("{SUBS}/{}", Manifest::FILE))?;
        for sub in self.subs() {
            files.add_records(self.root(), &format!("{SUBS}/{}/", sub.name))?;
            files.add(self.root(), format!("{SUBS}/{}/{OUTBOX}", sub.name))?;
        }
        Ok(files)
    }
}

/// The dialect and every fault of a project, given its files by their paths from its root.
pub fn project(files: &Files) -> (Dialect, Vec<Fault>) {
    let prefix = format!("{FOLDER}/");
    let main = Records::parse(files, &prefix, None);
    let mut faults = records(&main, &prefix);
    subs::check(files, main.dialect, &mut faults);
    if let Some(file) = files.get(&format!("{prefix}{PREFERENCES}")) {
        preferences(
            &Document::parse(file),
            &mut Findings::new(&mut faults, &prefix, PREFERENCES, main.dialect),
        );
    }
    faults.sort_by(|a, b| (&a.file, a.line).cmp(&(&b.file, b.line)));
    (main.dialect, faults)
}

/// The faults of one STATE, BOARD and LOG, whose paths start with `prefix`.
pub fn records(records: &Records, prefix: &str) -> Vec<Fault> {
    let mut faults = Vec::new();
    let events: Vec<_> = records.log.events().collect();
    let mut findings = Findings::new(&mut faults, prefix, STATE, records.dialect);
    if records.state.is_lost() {
        findings.error(1, "the state is missing or wiped");
    } else {
        state::check(records, &mut findings);
        links::check(records, &events, &mut findings);
    }
    let mut findings = Findings::new(&mut faults, prefix, BOARD, records.dialect);
    if records.board.is_lost() {
        findings.error(1, "the board is missing or wiped");
    } else {
        board::check(records, &events, &mut findings);
    }
    log::check(records, &events, prefix, &mut faults);
    faults
}

/// Those of `after` that `before` did not have. Sealing moves a log's faults without adding any.
pub fn added(before: &[Fault], mut after: Vec<Fault>) -> Vec<Fault> {
    let key = |fault: &Fault| {
        let sealed = fault.file.split_once("logs/LOG-").map(|(folder, _)| format!("{folder}{LOG}"));
        (sealed.unwrap_or_else(|| fault.file.clone()), fault.message.clone())
    };
    let mut old: HashMap<_, usize> = HashMap::new();
    for fault in before {
        *old.entry(key(fault)).or_default() += 1;
    }
    after.retain(|fault| old.get_mut(&key(fault)).filter(|left| **left > 0).map(|left| *left -= 1).is_none());
    after
}

/// Collects the faults of one file.
struct Findings<'a> {
    faults: &'a mut Vec<Fault>,
    file: String,
    is_upstream: bool,
}

impl<'a> Findings<'a> {
    fn new(faults: &'a mut Vec<Fault>, prefix: &str, name: &str, dialect: Dialect) -> Self {
        Self { faults, file: printable(format!("{prefix}{name}")), is_upstream: dialect == Dialect::Upstream }
    }

    fn add(&mut self, is_error: bool, line: usize, message: impl Display) {
        let level = if is_error { Level::Error } else { Level::Warning };
        self.faults.push(Fault {
            level,
            file: self.file.clone(),
            line,
            message: printable(message.to_string()),
        });
    }

    fn error(&mut self, line: usize, message: impl Display) {
        self.add(true, line, message);
    }

    fn warning(&mut self, line: usize, message: impl Display) {
        self.add(false, line, message);
    }

    /// An error to upstream, and a warning in the specification's dialect.
    fn strictly(&mut self, line: usize, message: impl Display) {
        self.add(self.is_upstream, line, message);
    }

    fn encoding(&mut self, mark: Mark, is_utf8: bool) {
        match mark {
            Mark::Utf16 => self.strictly(1, "the file is UTF-16, not UTF-8"),
            Mark::Utf8 if self.is_upstream => {
                self.error(1, "the file starts with a BOM, which upstream rejects");
            }
            _ if !is_utf8 => self.strictly(1, "the file is not valid UTF-8"),
            _ => {}
        }
    }

    fn unfinished_line(&mut self, line: usize) {
        if self.is_upstream {
            self.error(line, "the file ends mid-line, so the next line appended would join its last");
        }
    }

    /// Upstream looks at the encoding of the project's own files alone.
    fn bytes_of(&mut self, document: &Document, is_sub: bool) {
        if !is_sub {
            self.encoding(document.mark, document.is_utf8());
        }
        if document.ends_mid_line() {
            self.unfinished_line(document.len());
        }
    }
}

fn preferences(document: &Document, findings: &mut Findings) {
    for (index, line) in document.texts() {
        if index == 0 && line != "# USERPERSON" {
            findings.strictly(1, "the file must open with `# USERPERSON`");
        } else if index > 0 && !line.trim().is_empty() && !line.trim_start().starts_with("- ") {
            findings.strictly(index + 1, "each preference must be a bullet that starts with `- `");
        }
    }
}

/// A real moment in ISO 8601, in UTC.
fn is_utc(text: &str) -> bool {
    (text.ends_with('Z') || text.ends_with("+00:00"))
        && text.contains('T')
        && Dialect::read_time(text).is_some()
}
