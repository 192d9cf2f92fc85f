//! The table of patches, and one patch in full.

use std::fmt::Write as _;

use bstr::ByteSlice;

use super::unified::file_diff;
use super::verdict::{facts, name, qualified};
use crate::config::FILE_NAME;
use crate::model::{counted, printable};
use crate::patch::{Changes, Rejection};
use crate::report::diff::with_tabs;
use crate::report::style::{BAD, BOLD, DIM, GOOD, HINT, PLAIN, note, paint};
use crate::report::table;
use crate::saipen::outbox::Entry;
use crate::verify::{On, Outcome, Proposal, Verdict};

pub struct Listed {
    pub sub: Option<String>,
    pub id: String,
    pub entry: Option<Entry>,
    /// `None` for an entry that has been dealt with, and so is not tried.
    pub outcome: Option<Outcome>,
    /// What the checks last said of the very tree that it gives on HEAD now.
    pub checked: Option<Verdict>,
}

impl Listed {
    /// As the patch commands take it, such as `saipython/PY-001`.
    pub fn name(&self) -> String {
        qualified(self.sub.as_deref(), &self.id)
    }
}

pub struct Shown {
    pub entry: Option<Entry>,
    pub outcome: Outcome,
    /// What it would change, once repaired and merged.
    pub changes: Option<Changes>,
    /// The text as it was handed over.
    pub written: Vec<u8>,
}

/// How a patch stands before any check has run.
pub fn state(outcome: &Outcome) -> &'static str {
    match (&outcome.rejection, &outcome.obstacle) {
        (Some(_), _) => outcome.verdict.as_str(),
        (None, Some(Rejection::AlreadyApplied)) => "in-worktree",
        (None, Some(_)) => "overlaps",
        (None, None) if outcome.on == On::Worktree => "needs-worktree",
        (None, None) => "applies",
    }
}

pub fn list(patches: &[Listed]) -> String {
    if patches.is_empty() {
        return "no OUTBOX entry carries a patch\n".into();
    }
    let row = |patch: &Listed| {
        let outcome = patch.outcome.as_ref();
        [
            printable(patch.name()),
            patch.entry.as_ref().map_or("-".into(), |entry| printable(entry.status().as_str())),
            outcome.map_or("-", state).to_owned(),
            patch.checked.map_or("-", Verdict::as_str).to_owned(),
            outcome.and_then(|outcome| outcome.base_head).map_or("-".into(), |base| base.short()),
            patch.entry.as_ref().map_or_else(String::new, |entry| printable(&entry.title)),
        ]
    };
    let heading =
        ["PATCH", "STATUS", "STATE", "CHECKS", "BASE", "TITLE"].map(|title| (BOLD, title.to_owned()));
    let styled =
        |patch: &Listed| row(patch).map(|cell| (if patch.outcome.is_some() { PLAIN } else { DIM }, cell));
    let rows: Vec<_> = [heading].into_iter().chain(patches.iter().map(styled)).map(Vec::from).collect();
    let lines = table::lines(&rows);
    let mut text = format!("{}\n", lines[0]);
    for (line, patch) in lines[1..].iter().zip(patches) {
        let _ = writeln!(text, "{line}");
        if let Some(rejection) = patch.outcome.as_ref().and_then(|outcome| outcome.rejection.as_ref()) {
            let _ = writeln!(text, "  {}", paint(DIM, rejection));
        }
    }
    text
}

/// For `install`; empty if there is nothing to propose.
pub fn proposal(proposal: Option<&Proposal>) -> String {
    let Some(yaml) = proposal.and_then(Proposal::to_yaml) else { return String::new() };
    let block: String = yaml.lines().flat_map(|line| ["  ", line, "\n"]).collect();
    format!("To have patches and `commit --verify` run your tests, put this in {FILE_NAME}:\n{block}")
}

/// For `post-commit`; empty if there are none.
pub fn no_longer_applying(outcomes: &[Outcome]) -> String {
    let line = |outcome: &Outcome| {
        Some(note(format!(
            "the ready patch {} no longer applies: {}",
            name(outcome),
            outcome.rejection.as_ref()?
        )))
    };
    outcomes.iter().filter_map(line).collect()
}

pub fn show(shown: &Shown) -> String {
    let outcome = &shown.outcome;
    let title =
        shown.entry.as_ref().map_or_else(String::new, |entry| format!(": {}", printable(&entry.title)));
    let mut text = paint(BOLD, name(outcome) + &title) + "\n";
    let mut field = |key: &str, value: &str| writeln!(text, "  {key:9} {value}").unwrap_or_default();
    for (label, key) in [("status", "status"), ("summary", "summary"), ("claims", "verified")] {
        if let Some(value) = shown.entry.as_ref().and_then(|entry| entry.text(key)) {
            field(label, &printable(value.replace('\n', " ")));
        }
    }
    field("base", &outcome.base_head.map_or("unknown".into(), |base| base.short()));
    field(
        "state",
        &format!("{}, {}", state(outcome), counted(outcome.files.len(), "file")).replace(", 0 files", ""),
    );
    text.extend(facts(outcome).iter().map(|line| format!("  {line}\n")));
    text.push('\n');
    for line in diff(shown).lines() {
        let style = match line.first() {
            Some(b'+') => GOOD,
            Some(b'-') => BAD,
            Some(b'@') => HINT,
            _ => PLAIN,
        };
        let _ = writeln!(text, "{}", paint(style, with_tabs(line)));
    }
    text
}

/// What the patch really changes, or its own text if it gives no tree.
pub(super) fn diff(shown: &Shown) -> Vec<u8> {
    let Some(changes) = &shown.changes else { return shown.written.clone() };
    changes.iter().flat_map(|(path, change)| file_diff(path, change)).collect()
}
