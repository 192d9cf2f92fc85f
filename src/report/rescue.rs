//! Work that was discarded or lost.

use std::fmt::Write;

use serde_json::{Value, json};

use super::commit::{by_owner, listing};
use super::status::{change_cells, rows};
use super::style::{BOLD, DIM, WARNING, owner_style, paint};
use super::{diff, table};
use crate::guard::details;
use crate::ledger::LossRecord;
use crate::model::{Actor, Owner, State, Timestamp, printable};
use crate::tracker::FileSummary;
use crate::weave::Change;

pub struct Discarded {
    pub me: Actor,
    pub files: Vec<FileSummary>,
    pub left: Vec<FileSummary>,
    pub dry_run: bool,
}

impl Discarded {
    pub fn text(&self) -> String {
        let heading =
            if self.dry_run { "Would discard:" } else { "Discarded (`saiguard rescue` can bring it back):" };
        let mut text = format!("{heading}\n{}", listing(&self.files, &self.me));
        if !self.left.is_empty() {
            let _ = writeln!(text, "{} {}", paint(DIM, "Left alone:"), by_owner(&self.left));
        }
        let builds_on_mine = |change: &Change| change.depends_on.iter().any(|owner| owner.is_only(&self.me));
        for (file, change) in rows(&self.left).filter(|(_, change)| builds_on_mine(change)) {
            let (heading, place) = (paint(WARNING, "Needs a look:"), details::place(file, change));
            let _ =
                writeln!(text, "{heading} others' lines at {place}, as numbered before, were built on yours");
        }
        text
    }

    pub fn json(&self) -> Value {
        json!({ "dry_run": self.dry_run, "files": super::json::files(&self.files), "left": super::json::files(&self.left) })
    }
}

pub struct Found {
    pub record: LossRecord,
    /// The lost changes alone.
    pub summary: FileSummary,
    /// False for content that was too large to keep.
    pub rescuable: bool,
    /// Whose lines have been restored next to newer ones, which took the place of those that they replaced.
    pub displaced: Vec<Owner>,
}

pub struct Rescued {
    pub restored: Vec<Found>,
    /// It would overwrite what is there now.
    pub blocked: Vec<Found>,
    /// Earlier takes of what is there now.
    pub superseded: Vec<Found>,
}

impl Rescued {
    pub fn text(&self, now: Timestamp) -> String {
        let mut text = match &self.restored[..] {
            [] => "Nothing was restored.\n".to_owned(),
            restored => format!("Restored:\n{}", list_text(restored, now)),
        };
        if !self.superseded.is_empty() {
            text += "Left out, as dropped by their author or rewritten (`saiguard rescue <id> --restore` brings one back):\n";
            text += &list_text(&self.superseded, now);
        }
        text
    }

    pub fn json(&self) -> Value {
        let [restored, blocked, superseded] =
            [&self.restored, &self.blocked, &self.superseded].map(|list| list_json(list, false));
        json!({ "restored": restored, "blocked": blocked, "superseded": superseded })
    }
}

impl Found {
    /// "3 min ago, after git stash by bob".
    fn circumstances(&self, now: Timestamp) -> String {
        let LossRecord { by, cause, .. } = &self.record;
        let cause = if cause.is_empty() { "a command".to_owned() } else { printable(cause) };
        match by.owner.state() {
            State::Unattributed if self.record.cause.is_empty() => {
                format!("{}, cause not reported", by.at.age(now))
            }
            State::Unattributed => format!("{}, after {cause}", by.at.age(now)),
            _ => format!("{}, after {cause} by {}", by.at.age(now), by.owner),
        }
    }

    /// With the lost lines in place.
    pub fn text(&self, now: Timestamp) -> String {
        let alone = self.record.loss.alone();
        format!(
            "{} {}\n{}",
            paint(BOLD, format!("Lost work {}:", self.record.id)),
            self.circumstances(now),
            diff::text(&alone, None)
        )
    }
}

pub fn list_text(list: &[Found], now: Timestamp) -> String {
    let mut cells = Vec::new();
    for found in list {
        for row @ (_, change) in rows(std::slice::from_ref(&found.summary)) {
            let mut line = vec![
                (BOLD, found.record.id.to_string()),
                (owner_style(change.owner()), change.owner().to_string()),
            ];
            line.extend(change_cells(row));
            line.push((DIM, found.circumstances(now)));
            line.extend((!found.rescuable).then(|| (WARNING, "too large to be rescued".to_owned())));
            line.extend(
                found
                    .displaced
                    .contains(change.owner())
                    .then(|| (WARNING, "what it replaced has changed since, and stays".to_owned())),
            );
            cells.push(line);
        }
    }
    table::text(&cells, "")
}

pub fn list_json(list: &[Found], with_lines: bool) -> Value {
    let one = |Found { record, summary, rescuable, displaced }: &Found| {
        let mut file = diff::json(&record.loss.alone(), summary.common, None);
        if let Some(object) = file.as_object_mut().filter(|_| !with_lines) {
            object.remove("lines");
        }
        let by = super::json::owner(&record.by.owner, false);
        let loss = json!({ "id": record.id, "at": record.by.at.rfc3339(), "by": by, "cause": record.cause, "rescuable": rescuable, "displaced": !displaced.is_empty() });
        super::json::extended(loss, file)
    };
    list.iter().map(one).collect()
}
