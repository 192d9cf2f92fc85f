//! What a commit took, and what it left.

use std::collections::BTreeMap;
use std::fmt::Write;

use serde::Serialize;

use super::json::{self, Files};
use super::status::{change_cells, rows, totals};
use super::style::{self, BOLD, DIM, owner_style, paint};
use super::table;
use crate::model::{Actor, AgentName, ObjectId, Owner, printable};
use crate::tracker::FileSummary;

pub struct Committed {
    /// `None` for a dry run.
    pub commit: Option<ObjectId>,
    pub base_head: Option<ObjectId>,
    pub branch: Option<String>,
    pub subject: String,
    pub me: Actor,
    pub files: Vec<FileSummary>,
    pub left: Vec<FileSummary>,
    pub notices: Vec<String>,
}

/// "alice (2 files, +12 -3), unattributed (1 file, +1 -0)".
pub fn by_owner(files: &[FileSummary]) -> String {
    let mut groups: BTreeMap<(bool, Option<&Owner>), Vec<_>> = BTreeMap::new();
    for row @ (file, change) in rows(files) {
        groups.entry((file.common, (!file.common).then(|| change.owner()))).or_default().push(row);
    }
    let group = |((_, owner), rows): ((bool, Option<&Owner>), Vec<_>)| {
        let name = owner.map_or("common".to_owned(), |owner| paint(owner_style(owner), owner));
        format!("{name} ({})", totals(rows.into_iter()))
    };
    groups.into_iter().map(group).collect::<Vec<_>>().join(", ")
}

/// The one line that the person sees when a plain commit holds agents' work; otherwise nothing.
pub fn whose_went_in(foreign: &[FileSummary]) -> String {
    if foreign.is_empty() {
        String::new()
    } else {
        style::note(format!("this commit holds the work of {}", by_owner(foreign)))
    }
}

/// An indented line for each change, with its owner unless that is `me`.
pub fn listing(files: &[FileSummary], me: &Actor) -> String {
    let cells = |row @ (_, change): (&FileSummary, &crate::weave::Change)| {
        let (mut cells, owner) = (change_cells(row), change.owner());
        cells.extend((!owner.is_only(me)).then(|| (owner_style(owner), owner.to_string())));
        cells
    };
    table::text(&rows(files).map(cells).collect::<Vec<_>>(), "  ")
}

impl Committed {
    pub fn text(&self) -> String {
        let branch = self.branch.as_ref().map_or("detached HEAD".to_owned(), printable);
        let mut text = match self.commit {
            Some(id) => format!("[{branch} {}] {}\n", paint(BOLD, id.short()), self.subject),
            None => format!("Would commit to {branch} as {}:\n", self.me),
        };
        text += &listing(&self.files, &self.me);
        if !self.left.is_empty() {
            let _ = writeln!(text, "{} {}", paint(DIM, "Left uncommitted:"), by_owner(&self.left));
        }
        text
    }

    pub fn json(&self) -> impl Serialize {
        #[derive(Serialize)]
        struct Json<'a> {
            commit: Option<ObjectId>,
            base_head: Option<ObjectId>,
            me: Option<&'a AgentName>,
            files: Files<'a>,
            left: Files<'a>,
        }
        let (files, left) = (json::files(&self.files), json::files(&self.left));
        Json { commit: self.commit, base_head: self.base_head, me: self.me.agent(), files, left }
    }
}
