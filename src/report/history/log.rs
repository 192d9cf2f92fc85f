//! Commits with their agents, and the totals by agent.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};
use std::fmt::Write;
use std::rc::Rc;

use serde_json::{Value, json};

use super::{author_json, patch_text};
use crate::git::{Headline, Walk};
use crate::history::{Author, Source};
use crate::model::{Actor, ObjectId, Owner, RepoPath, Timestamp, counted, printable};
use crate::report::json;
use crate::report::style::{BAD, BOLD, DIM, GOOD, PLAIN, owner_style, paint};
use crate::report::table::{self, Cell};

pub struct Entry {
    pub id: ObjectId,
    /// HEAD when the commit was made.
    pub base_head: Option<ObjectId>,
    pub headline: Headline,
    pub source: Option<Source>,
    pub committer: Option<Actor>,
    pub shares: Vec<Share>,
}

/// What one author put into one commit.
pub struct Share {
    pub author: Rc<Author>,
    pub added: usize,
    pub removed: usize,
    pub files: Vec<RepoPath>,
}

fn counts(added: usize, removed: usize) -> [Cell; 2] {
    [(GOOD, format!("+{added}")), (BAD, format!("-{removed}"))]
}

pub fn text(entries: &[Entry], now: Timestamp) -> String {
    let cells = |share: &Share| {
        let Author { owner, base_head, ticket, .. } = &*share.author;
        let mut cells = vec![(owner_style(owner), owner.to_string())];
        cells.extend(counts(share.added, share.removed));
        cells.extend([
            (PLAIN, counted(share.files.len(), "file")),
            (DIM, base_head.map(|base| format!("base {}", base.short())).unwrap_or_default()),
            (PLAIN, ticket.as_ref().map(printable).unwrap_or_default()),
            (PLAIN, patch_text(&share.author).unwrap_or_default()),
        ]);
        cells
    };
    let rows: Vec<_> = entries.iter().flat_map(|entry| &entry.shares).map(cells).collect();
    let mut lines = table::lines(&rows).into_iter();
    let mut text = String::new();
    for Entry { id, headline, source, committer, shares, .. } in entries {
        let mut facts = vec![printable(&headline.author), headline.at.age(now)];
        facts.extend(committer.as_ref().and_then(Actor::agent).map(|agent| format!("committed by {agent}")));
        facts.extend((*source == Some(Source::Note)).then(|| "from a git note".to_owned()));
        let facts = paint(DIM, format!("({})", facts.join(", ")));
        let _ = writeln!(text, "{} {}  {facts}", paint(BOLD, id.short()), printable(&headline.subject));
        for line in lines.by_ref().take(shares.len()) {
            let _ = writeln!(text, "  {line}");
        }
    }
    text
}

/// Says what was looked for in vain.
pub fn nothing_matched(walk: &Walk, owner: Option<&Actor>) -> String {
    let mut text = "no commit matched".to_owned();
    if !walk.revisions.is_empty() {
        let _ = write!(text, " in '{}'", printable(walk.revisions.join(" ")));
    }
    let paths: Vec<String> = walk.paths.iter().map(|path| format!("'{path}'")).collect();
    let within = if paths.is_empty() { String::new() } else { format!(" {}", paths.join(" or ")) };
    let _ = match owner {
        Some(owner) if paths.is_empty() => write!(text, ": none has work of {owner} on record"),
        Some(owner) => write!(text, ": none has work of {owner} on record in{within}"),
        None if paths.is_empty() => Ok(()),
        None => write!(text, ": none changes{within}"),
    };
    text
}

pub fn json(entries: &[Entry]) -> Value {
    let share = |Share { author, added, removed, files }: &Share| {
        json::extended(author_json(author), json!({ "added": added, "removed": removed, "files": files }))
    };
    let commit = |entry: &Entry| {
        let Headline { author, at, subject } = &entry.headline;
        let mut commit = json!({
            "commit": entry.id, "base_head": entry.base_head, "subject": subject, "author": author,
            "at": at.rfc3339(), "committed_by": entry.committer.as_ref().and_then(Actor::agent), "source": entry.source,
        });
        commit["changes"] = entry.shares.iter().map(share).collect();
        commit
    };
    Value::from_iter([("commits", entries.iter().map(commit).collect::<Value>())])
}

#[derive(Default)]
struct Total<'a> {
    commits: HashSet<ObjectId>,
    files: HashSet<&'a RepoPath>,
    added: usize,
    removed: usize,
}

/// By owner and by the sub whose patches they applied, the most added lines first.
fn totals(entries: &[Entry]) -> Vec<((&Owner, Option<&str>), Total<'_>)> {
    let mut totals: BTreeMap<_, Total> = BTreeMap::new();
    for entry in entries {
        for share in &entry.shares {
            let total = totals.entry((&share.author.owner, share.author.sub())).or_default();
            total.commits.insert(entry.id);
            total.files.extend(&share.files);
            total.added += share.added;
            total.removed += share.removed;
        }
    }
    let mut totals: Vec<_> = totals.into_iter().collect();
    totals.sort_by_key(|(_, total)| Reverse(total.added));
    totals
}

pub fn stat_text(entries: &[Entry]) -> String {
    const BAR: usize = 24;
    let totals = totals(entries);
    let all: usize = totals.iter().map(|(_, total)| total.added).sum();
    let cells = |((owner, sub), total): &((&Owner, Option<&str>), Total)| {
        let name =
            sub.map_or_else(|| owner.to_string(), |sub| format!("{}, applied by {owner}", printable(sub)));
        let part_of = |whole: usize| (total.added * whole + all / 2).checked_div(all).unwrap_or(0);
        let mut cells = vec![(owner_style(owner), name)];
        cells.extend(counts(total.added, total.removed));
        cells.extend([
            (PLAIN, counted(total.commits.len(), "commit")),
            (PLAIN, counted(total.files.len(), "file")),
            (PLAIN, format!("{:>3}%", part_of(100))),
            (owner_style(owner), "█".repeat(part_of(BAR))),
        ]);
        cells
    };
    let table = table::text(&totals.iter().map(cells).collect::<Vec<_>>(), "  ");
    format!("{}, {} added\n{table}", counted(entries.len(), "commit"), counted(all, "line"))
}

pub fn stat_json(entries: &[Entry]) -> Value {
    let one = |((owner, sub), Total { commits, files, added, removed })| {
        let counts = json!({ "sub": sub, "commits": commits.len(), "files": files.len(), "added": added, "removed": removed });
        json::extended(json::owner(owner, false), counts)
    };
    json!({ "commits": entries.len(), "totals": totals(entries).into_iter().map(one).collect::<Value>() })
}
