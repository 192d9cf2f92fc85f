//! Every line of a working file, with who wrote it.

use std::collections::{BTreeMap, HashMap};
use std::fmt::Write;
use std::rc::Rc;

use serde::Serialize;
use serde_json::{Value, json};

use super::history::{author_json, patch_text};
use super::style::{DIM, PLAIN, WARNING, owner_style, paint};
use super::table::{self, Cell};
use super::{diff, json};
use crate::git::Headline;
use crate::history::Author;
use crate::model::{Credit, Mark, ObjectId, Owner, State, Timestamp, printable};
use crate::weave::{FileWeave, Lines, NumberedLine, Text};

pub struct Blamed {
    pub file: FileWeave,
    pub common: bool,
    /// For each line of the file's base; `None` where no commit has it.
    pub origins: Vec<Option<Origin>>,
    pub commits: HashMap<ObjectId, Headline>,
}

/// The commit that brought a line, and the line's author if that is on record.
#[derive(Clone, PartialEq)]
pub struct Origin {
    pub commit: ObjectId,
    pub author: Option<Rc<Author>>,
}

#[derive(Clone, Copy, PartialEq)]
enum Provenance<'a> {
    Uncommitted(&'a Rc<Mark>),
    Committed(&'a Origin),
    /// A merge that is still to be committed brought it.
    Merging,
}

/// Neighbouring lines of one provenance, each with its number.
type Run<'a> = (Provenance<'a>, Vec<(usize, &'a Text)>);

#[derive(Serialize)]
struct JsonLine<'a> {
    line: usize,
    text: std::borrow::Cow<'a, str>,
    #[serde(flatten)]
    provenance: Rc<Value>,
}

#[derive(Serialize)]
struct Json<'a> {
    #[serde(flatten)]
    file: Value,
    lines: Vec<JsonLine<'a>>,
}

impl Blamed {
    fn runs(&self, chosen: &Lines) -> Vec<Run<'_>> {
        let is_chosen = |number: usize| match chosen {
            Lines::All => true,
            Lines::Ranges(ranges) => ranges.iter().any(|(first, last)| (*first..=*last).contains(&number)),
        };
        let mut runs: Vec<Run> = Vec::new();
        let lines = (!self.file.is_whole()).then(|| self.file.weave().numbered()).into_iter().flatten();
        for NumberedLine { line, base, working } in
            lines.filter(|it| it.line.is_visible() && is_chosen(it.working))
        {
            let origin = self.origins.get(base - 1).and_then(Option::as_ref);
            let committed = origin.map_or(Provenance::Merging, Provenance::Committed);
            let provenance = line.added().map_or(committed, Provenance::Uncommitted);
            match runs.last_mut().filter(|(last, _)| *last == provenance) {
                Some((_, lines)) => lines.push((working, &line.text)),
                None => runs.push((provenance, vec![(working, &line.text)])),
            }
        }
        runs
    }

    fn gutter(&self, provenance: Provenance, now: Timestamp) -> Vec<Cell> {
        let (place, author, at) = match provenance {
            Provenance::Merging => return vec![(WARNING, "merging".to_owned())],
            Provenance::Uncommitted(mark) => {
                ((WARNING, "uncommitted".to_owned()), Author::of(&mark.credit), mark.credit.at)
            }
            Provenance::Committed(Origin { commit, author }) => {
                let (place, headline) = ((DIM, commit.short()), &self.commits[commit]);
                let is_known = |author: &&Rc<Author>| {
                    author.owner.state() != State::Unattributed || author.patch.is_some()
                };
                let Some(author) = author.as_ref().filter(is_known) else {
                    // Git's author is all that is known, and need not be who wrote the line.
                    let name = format!("({})", printable(&headline.author));
                    return vec![place, (DIM, name), (DIM, headline.at.age(now))];
                };
                (place, Author::clone(author), headline.at)
            }
        };
        let notes: Vec<String> = author.ticket.iter().map(printable).chain(patch_text(&author)).collect();
        let name = (owner_style(&author.owner), author.owner.to_string());
        vec![place, name, (DIM, at.age(now)), (PLAIN, notes.join(", "))]
    }

    pub fn text(&self, chosen: &Lines, now: Timestamp) -> String {
        let runs = self.runs(chosen);
        let digits =
            runs.last().and_then(|(_, lines)| lines.last()).map_or(0, |(number, _)| number.to_string().len());
        let row = |(provenance, _): &Run| {
            let mut cells = self.gutter(*provenance, now);
            cells.resize(4, (PLAIN, String::new()));
            // A last cell makes the table pad all the others.
            cells.push((PLAIN, "│".to_owned()));
            cells
        };
        let gutters = table::lines(&runs.iter().map(row).collect::<Vec<_>>());
        let mut text = diff::heading(&self.file);
        for ((_, lines), gutter) in runs.iter().zip(&gutters) {
            let gutter = gutter.trim_end_matches('│');
            for (number, line) in lines {
                let _ = writeln!(text, "  {gutter}{DIM}{number:>digits$} │{DIM:#} {}", diff::shown(line));
            }
        }
        if self.file.is_whole() && self.file.is_clean() {
            text += &paint(DIM, "  It has no lines; `saiguard log -- <file>` shows who changed it.\n");
        }
        text
    }

    pub fn json(&self, chosen: &Lines) -> impl Serialize {
        let unknown = Author::named(Owner::unattributed());
        let uncommitted =
            |credit: &Credit| json::extended(json::credit(credit, self.common), json!({ "commit": null }));
        let (mut lines, mut commits) = (Vec::new(), BTreeMap::new());
        for (provenance, texts) in self.runs(chosen) {
            let provenance = Rc::new(match provenance {
                Provenance::Uncommitted(mark) => uncommitted(&mark.credit),
                Provenance::Merging => json!({ "state": "merging", "agents": [], "commit": null }),
                Provenance::Committed(Origin { commit, author }) => {
                    let Headline { author: name, at, subject } = &self.commits[commit];
                    commits
                        .entry(*commit)
                        .or_insert_with(|| json!({ "author": name, "at": at.rfc3339(), "subject": subject }));
                    let author = author.as_deref().unwrap_or(&unknown);
                    let place = json!({ "state": "committed", "committed_as": author.owner.state(), "commit": commit });
                    json::extended(author_json(author), place)
                }
            });
            lines.extend(texts.into_iter().map(|(line, text)| JsonLine {
                line,
                text: String::from_utf8_lossy(text.body()),
                provenance: provenance.clone(),
            }));
        }
        let changes: Value =
            self.file.changes().iter().map(|change| json::change(change, self.common)).collect();
        Json { file: json!({ "path": self.file.path(), "changes": changes, "commits": commits }), lines }
    }
}
