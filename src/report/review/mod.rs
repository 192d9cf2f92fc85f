//! The review page: one HTML file with no script and no outside asset.

mod changes;
mod decisions;
mod html;
mod overview;
mod owners;
mod patches;
mod tree;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

pub use changes::{FileView, MOST_ROWS};
use serde_json::{Value, json};

use self::html::Escaped;
use self::owners::Legend;
use super::patches::Listed;
use super::rescue::Found;
use super::status::{rows, totals};
use crate::git::Operation;
use crate::identity::Identity;
use crate::ledger::Standing;
use crate::model::{Actor, ObjectId, RepoPath, Timestamp, printable};
use crate::tracker::FileSummary;
use crate::weave::Change;

/// How every page starts, by which an earlier one is known.
pub const PAGE_START: &str = "<!doctype html>\n<!-- saiguard review -->\n";
const STYLE: &str = include_str!("page.css");
/// Even markup that got past the escaping could run nothing and load nothing.
const POLICY: &str =
    "default-src 'none'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'; form-action 'none'";

pub struct Review {
    /// The name of the working tree's folder.
    pub project: String,
    pub me: Actor,
    pub branch: Option<String>,
    pub head: Option<ObjectId>,
    pub operation: Option<Operation>,
    /// The files that `operation` has left unmerged.
    pub conflicts: Vec<RepoPath>,
    pub hooks_missing: bool,
    pub now: Timestamp,
    pub agents: Vec<Standing>,
    /// For each of `actors`: who they are when they commit.
    pub identities: BTreeMap<Actor, Identity>,
    /// In path order.
    pub files: Vec<FileView>,
    pub lost: Vec<Found>,
    pub patches: Vec<Listed>,
    /// What is wrong with the OUTBOX files that could not be read.
    pub unreadable: Vec<String>,
}

/// Everyone who has a hand in `files`, or whose lines those are built on.
pub fn actors(files: &[FileView]) -> BTreeSet<Actor> {
    let changes = files.iter().flat_map(|file| &file.summary.changes);
    let owners: BTreeSet<_> =
        changes.flat_map(|change| change.depends_on.iter().chain([change.owner()])).collect();
    owners.into_iter().flat_map(owners::actors_of).collect()
}

impl Review {
    fn rows(&self) -> impl Iterator<Item = (&FileSummary, &Change)> {
        self.files.iter().flat_map(|file| rows(std::slice::from_ref(&file.summary)))
    }

    pub fn page(&self) -> String {
        let legend = Legend::of(self.rows().map(|(_, change)| change.owner()));
        let place = self.branch.as_ref().map_or("detached".to_owned(), printable);
        let (project, place) = (Escaped(&self.project), Escaped(&place));
        let head =
            self.head.map_or("no commit yet".to_owned(), |head| format!("at <code>{}</code>", head.short()));
        let (totals, taken) =
            (totals(self.rows()), self.now.rfc3339().replace('T', " ").replace('Z', " UTC"));
        let mut page = format!(
            "{PAGE_START}<html lang=\"en\"><head><meta charset=\"utf-8\">\n\
             <meta http-equiv=\"Content-Security-Policy\" content=\"{POLICY}\">\n\
             <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
             <link rel=\"icon\" href=\"data:,\"><title>{project}: review</title>\n\
             <style>\n{STYLE}{}</style></head><body>\n\
             <header><h1>{project}</h1><p><b>{place}</b> {head} · {totals} uncommitted · {taken}</p></header>\n",
            legend.style()
        );
        legend.write_filter(&mut page);
        page += "<div class=\"columns\"><main>\n";
        decisions::write(&mut page, &decisions::all(self), &legend);
        overview::write(&mut page, self, &legend);
        patches::write(&mut page, self);
        changes::write(&mut page, &self.files, &legend);
        page += "</main>\n";
        tree::write(&mut page, &self.files, &legend);
        page + "</div></body></html>\n"
    }

    /// Where the page is, and what it says must be decided.
    pub fn json(&self, path: &Path) -> Value {
        json!({ "path": path.to_string_lossy(), "head": self.head, "decisions": decisions::all(self) })
    }
}
