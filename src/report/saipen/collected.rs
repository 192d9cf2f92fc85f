//! What `sub collect` did with each entry, and which subs wrote where they may not.

use std::fmt::Write as _;

use serde::Serialize;
use serde_json::{Value, json};

use crate::model::{RepoPath, counted, printable, shell_word};
use crate::report::patches::{self, Applied};
use crate::report::style::{BOLD, hint, paint, warning};
use crate::saipen::outbox::Entry;
use crate::saipen::text::{clipped, one_line};
use crate::saipen::{Id, Sub};
use crate::verify::Outcome;

/// Files outside a sub's folder in which it has uncommitted changes.
#[derive(Serialize)]
pub struct Trespass {
    pub sub: String,
    pub paths: Vec<RepoPath>,
}

pub struct Collected {
    pub sub: Sub,
    pub entry: Entry,
    /// `None` for the inbox.
    pub ticket: Option<Id>,
    /// If not, an earlier run or upstream collected it.
    pub is_new: bool,
    pub is_reviewed: bool,
    /// For a patch that was verified now.
    pub outcome: Option<Outcome>,
    pub applied: Option<Applied>,
    /// A file of `.saipen/` in its patch, which was therefore not applied.
    pub changes_workspace: Option<RepoPath>,
    /// The digest by which its receipt knows it.
    pub identity: String,
}

impl Collected {
    /// Such as `saihunt/HUNT-001`.
    pub fn name(&self) -> String {
        format!("{}/{}", self.sub.name, self.entry.id)
    }

    /// Its title, or else its summary, on one line.
    pub fn headline(&self) -> String {
        let title = Some(self.entry.title.clone()).filter(|title| !title.is_empty());
        one_line(&title.or_else(|| self.entry.text("summary")).unwrap_or_default())
    }
}

pub fn trespass(Trespass { sub, paths }: &Trespass) -> String {
    let sub = printable(sub);
    let mut text = warning(format!(
        "{sub} is read-only, but changed {} outside its folder; nothing is reverted",
        counted(paths.len(), "file")
    ));
    text.extend(paths.iter().map(|path| format!("  {path}\n")));
    text + &hint(format!("look at the changes with `saiguard diff --agent {sub}`"))
}

pub fn collected(all: &[Collected]) -> String {
    let mut text = String::new();
    for item in all {
        let place = item.ticket.as_ref().map(ToString::to_string);
        let fate = match (item.is_new, place) {
            (true, Some(ticket)) => format!("-> {ticket}"),
            (true, None) => "-> inbox".to_owned(),
            (false, Some(ticket)) => format!("was collected as {ticket}"),
            (false, None) => "was collected before".to_owned(),
        };
        let status = if item.is_reviewed { "reviewed" } else { "stays ready" };
        let title = printable(clipped(&item.headline(), 80));
        let _ = writeln!(text, "{} {fate} ({status}): {title}", paint(BOLD, printable(item.name())));
        let patch = match &item.applied {
            Some(applied) if applied.is_applied => patches::applied(applied),
            Some(applied) => format!("not applied: {}", patches::outcome(&applied.outcome)),
            None => item.outcome.as_ref().map(patches::outcome).unwrap_or_default(),
        };
        text.extend(patch.lines().flat_map(|line| ["  ", line, "\n"]));
        if let Some(path) = &item.changes_workspace {
            let _ =
                writeln!(text, "  not applied: it changes {path}, and a sub is read-only in the workspace");
            let name = shell_word(item.name());
            text += &hint(format!(
                "if `saiguard patch show {name}` is what you want, `saiguard patch apply {name}`"
            ));
        }
    }
    if all.is_empty() { "nothing to collect\n".to_owned() } else { text }
}

pub fn collected_json(all: &[Collected], trespasses: &[Trespass]) -> Value {
    let entries = all.iter().map(|item| {
        let outcome = item.applied.as_ref().map(|applied| &applied.outcome).or(item.outcome.as_ref());
        json!({
            "sub": item.sub.name,
            "id": item.entry.id,
            "ticket": item.ticket,
            "new": item.is_new,
            "status": if item.is_reviewed { "reviewed" } else { "ready" },
            "patch": outcome.map(patches::json::outcome),
            "applied": item.applied.as_ref().is_some_and(|applied| applied.is_applied),
            "changes_workspace": item.changes_workspace,
        })
    });
    json!({ "outside_changes": trespasses, "entries": entries.collect::<Vec<_>>() })
}
