//! Subs, their entries, and what became of them.

use std::fmt::Write as _;

use serde_json::{Value, json};

use super::{columns, facts};
use crate::model::{counted, printable, shell_word};
use crate::ops::saipen::{Collected, Cut, EntryView, Penned, Role, SubView, Trespass};
use crate::report::patches;
use crate::report::style::{BOLD, WARNING, hint, paint, warning};
use crate::saipen::text::clipped;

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

pub fn penned(Penned { folder, copied, kept }: &Penned) -> String {
    let mut text: String =
        copied.iter().map(|path| [folder, "/", &path.to_string(), "\n"].concat()).collect();
    text.extend(kept.iter().map(|path| format!("{folder}/{path} (keeps its edits)\n")));
    text
}

pub fn cut(Cut { id, status, outcome, deleted }: &Cut) -> String {
    let mut text = patches::outcome(outcome);
    text.extend(deleted.iter().map(|path| format!("  it deletes {path}, whose copy has left the pen\n")));
    let _ = writeln!(text, "{id} is in the OUTBOX as {status}");
    text.extend(patches::hints(outcome).iter().map(hint));
    text
}
