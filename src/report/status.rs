//! The dirty tree, grouped by owner.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use serde::ser::{Serialize, SerializeMap, Serializer};
use serde_json::json;

use super::style::{self, BAD, BOLD, DIM, GOOD, PLAIN, WARNING, owner_style, paint};
use super::table::{self, Cell};
use crate::git::Operation;
use crate::guard::details;
use crate::ledger::Standing;
use crate::model::{Actor, ObjectId, Owner, State, Timestamp, counted, printable};
use crate::saipen::Mention;
use crate::tracker::FileSummary;
use crate::weave::Change;

pub struct Status {
    pub head: Option<ObjectId>,
    pub branch: Option<String>,
    pub operation: Option<Operation>,
    pub me: Actor,
    pub files: Vec<FileSummary>,
    pub agents: Vec<Standing>,
    /// For each `base_head`: how many commits HEAD has gained since, if git still knows.
    pub behind: BTreeMap<Option<ObjectId>, Option<usize>>,
    /// Where the SAIPEN workspace names a path that has unattributed changes.
    pub mentions: Vec<Mention>,
    pub hooks_missing: bool,
    pub notices: Vec<String>,
    pub now: Timestamp,
}

type Row<'a> = (&'a FileSummary, &'a Change);

/// "2 files, +12 -3".
pub fn totals<'a>(rows: impl Iterator<Item = Row<'a>>) -> String {
    let (mut files, mut added, mut removed) = (BTreeSet::new(), 0, 0);
    for (file, change) in rows {
        files.insert(&file.path);
        added += change.added_count();
        removed += change.removed_count();
    }
    format!("{}, +{added} -{removed}", counted(files.len(), "file"))
}

pub fn rows(files: &[FileSummary]) -> impl Iterator<Item = Row<'_>> {
    files.iter().flat_map(|file| file.changes.iter().map(move |change| (file, change)))
}

/// The path, the counts, and the lines or facts.
pub fn change_cells((file, change): Row) -> Vec<Cell> {
    let count = |sign: char, count: usize| if count == 0 { String::new() } else { format!("{sign}{count}") };
    let mut places = details::remarks(file, change);
    if !change.added.is_empty() && !change.facts.contains(&crate::weave::Fact::Created) {
        let noun = if change.added_count() == 1 { "line" } else { "lines" };
        places.insert(0, format!("{noun} {}", details::ranges(&change.added)));
    }
    vec![
        (PLAIN, file.path.to_string()),
        (GOOD, count('+', change.added_count())),
        (BAD, count('-', change.removed_count())),
        (PLAIN, places.join(", ")),
    ]
}

impl Serialize for Status {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let more = |change: &Change| json!({ "commits_since": self.behind.get(&change.credit.base_head).unwrap_or(&Some(0)) });
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("head", &self.head)?;
        map.serialize_entry("me", &self.me.agent())?;
        map.serialize_entry("branch", &self.branch)?;
        map.serialize_entry("files", &super::json::Files { files: &self.files, more: Some(&more) })?;
        map.serialize_entry("mentions", &self.mentions)?;
        map.serialize_entry("hooks_missing", &self.hooks_missing)?;
        map.end()
    }
}

impl Status {
    pub fn text(&self) -> String {
        let place = self
            .branch
            .as_ref()
            .map_or("Detached".to_owned(), |branch| format!("On {}", paint(BOLD, printable(branch))));
        let head =
            self.head.map_or(", with no commit yet".to_owned(), |head| format!(" at {}", head.short()));
        let operation =
            self.operation.map(|operation| format!(", in the middle of {operation}")).unwrap_or_default();
        let mut text = format!("{place}{head}{operation}. You are {}.\n", paint(BOLD, &self.me));
        if self.files.is_empty() {
            text += "Nothing is uncommitted.\n";
        }

        let mut groups: BTreeMap<(State, bool, Option<&Owner>), Vec<Row>> = BTreeMap::new();
        for (file, change) in rows(&self.files) {
            let owner = Some(change.owner()).filter(|_| !file.common);
            let others_first = !owner.is_some_and(|owner| owner.involves(&self.me));
            groups.entry((file.state(change), others_first, owner)).or_default().push((file, change));
        }
        let cells: Vec<Vec<Cell>> = groups.values().flatten().map(|row| self.cells(*row)).collect();
        let mut lines = table::lines(&cells).into_iter();
        for ((state, _, owner), rows) in &groups {
            let _ = writeln!(
                text,
                "\n{}  {}",
                self.heading(*state, *owner),
                paint(DIM, totals(rows.iter().copied()))
            );
            for line in lines.by_ref().take(rows.len()) {
                let _ = writeln!(text, "  {line}");
            }
            for mention in self.mentions.iter().filter(|_| *state == State::Unattributed) {
                let _ = writeln!(text, "  {}", super::saipen::mention(mention));
            }
        }
        text
    }

    /// For standard error.
    pub fn remarks(&self) -> String {
        let mut text: String = self.notices.iter().map(style::note).collect();
        if self.hooks_missing {
            text += &style::warning(
                "saiguard's git hooks are not in place, so a plain `git commit` is not guarded",
            );
            text += &style::hint("run `saiguard install`");
        }
        text
    }

    fn heading(&self, state: State, owner: Option<&Owner>) -> String {
        let Some(owner) = owner else {
            return format!("{} (any agent may commit it)", paint(BOLD, "common"));
        };
        let name = paint(owner_style(owner).bold(), owner);
        let standing = self.agents.iter().find(|agent| owner.is_only(&(&agent.record.name).into()));
        match (state, standing) {
            (State::Shared, _) => format!("{name} (shared: a co-author commits it with --shared)"),
            (State::Presumed, _) => format!("{name} (presumed: to be claimed or disclaimed)"),
            (State::Unattributed, _) => format!("{name} (the person, or a tool that reports nothing)"),
            _ if owner.is_only(&self.me) => format!("{name} (you)"),
            (_, Some(agent)) if agent.holds => format!("{name} ({})", agent.state.word()),
            (_, Some(agent)) => {
                format!("{name} ({}: free to take with `claim --from {owner}`)", agent.state.word())
            }
            (_, None) => name,
        }
    }

    fn cells(&self, row @ (file, change): Row) -> Vec<Cell> {
        let credit = &change.credit;
        let mut how = match &credit.patch {
            Some(patch) => format!("patch {}", printable(&patch.entry)),
            None => credit.evidence.describe().to_owned(),
        };
        if file.common {
            how = format!("{}, {how}", change.owner());
        }
        let base = credit.base_head.map_or("no base".to_owned(), |base| format!("base {}", base.short()));
        let base = match self.behind.get(&credit.base_head) {
            Some(Some(0)) if credit.base_head != self.head => format!("{base}, which HEAD has left"),
            Some(Some(count @ 1..)) => format!("{base}, {} behind", counted(*count, "commit")),
            _ => base,
        };
        let waits: Vec<String> =
            change.depends_on.iter().filter(|_| !file.common).map(Owner::to_string).collect();
        let mut cells = change_cells(row);
        cells.extend([
            (DIM, format!("{how}, {}", credit.at.age(self.now))),
            (DIM, base),
            (PLAIN, credit.ticket.as_ref().map(printable).unwrap_or_default()),
            (
                WARNING,
                if waits.is_empty() { String::new() } else { format!("depends on {}", waits.join(", ")) },
            ),
        ]);
        cells
    }
}
