//! Who is doing what: each agent's state, and a bar for each owner.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use super::Review;
use super::html::{Escaped, counts};
use super::owners::Legend;
use crate::model::{Owner, RepoPath, State, counted, printable};

#[derive(Default)]
struct Work<'a> {
    files: BTreeSet<&'a RepoPath>,
    tickets: BTreeSet<&'a str>,
    added: usize,
    removed: usize,
}

pub fn write(page: &mut String, review: &Review, legend: &Legend) {
    let mut owners: BTreeMap<(State, Owner), Work> = BTreeMap::new();
    for agent in review.agents.iter().filter(|agent| agent.holds) {
        owners.entry((State::Owned, Owner::of(&agent.record.name))).or_default();
    }
    for (file, change) in review.rows() {
        let work = owners.entry((change.owner().state(), change.owner().clone())).or_default();
        work.files.insert(&file.path);
        work.tickets.extend(change.credit.ticket.as_deref());
        work.added += change.added_count();
        work.removed += change.removed_count();
    }
    if owners.is_empty() {
        return;
    }
    let most = owners.values().map(|work| work.added + work.removed).max().unwrap_or(0).max(1);
    *page += "<section id=\"owners\"><h2>Who is doing what</h2><table class=\"card\">\n";
    for ((_, owner), Work { files, tickets, added, removed }) in &owners {
        let mut size = vec![if files.is_empty() {
            "nothing uncommitted".to_owned()
        } else {
            counted(files.len(), "file")
        }];
        size.extend(tickets.iter().map(printable));
        let piece = |class: &str, lines: usize| {
            let width = (lines * 100).div_ceil(most);
            if lines == 0 {
                String::new()
            } else {
                format!("<i class=\"{class}\" style=\"width:{width}%\"></i>")
            }
        };
        let _ = writeln!(
            page,
            "<tr class=\"{}\"><th scope=\"row\">{}<td>{}<td class=\"dim\">{}<td class=\"bar\"><div>{}{}</div><td>{}",
            legend.colour(owner),
            legend.label(owner),
            state(review, owner),
            Escaped(size.join(" · ")),
            piece("added", *added),
            piece("removed", *removed),
            counts(*added, *removed)
        );
    }
    *page += "</table></section>\n";
}

fn state(review: &Review, owner: &Owner) -> String {
    let standing = review.agents.iter().find(|agent| owner.is_only(&(&agent.record.name).into()));
    let remark = match (owner.state(), standing) {
        (_, Some(agent)) => {
            let (record, word) = (&agent.record, agent.state.word());
            let parent =
                record.parent.as_ref().map(|parent| format!(", subagent of {parent}")).unwrap_or_default();
            let seen = Escaped(record.last_seen.age(review.now) + &parent);
            return format!("<span class=\"state {word}\">{word}</span> <span class=\"dim\">{seen}</span>");
        }
        (State::Shared, _) => "shared lines",
        (State::Presumed, _) => "presumed, not settled",
        (State::Unattributed, _) => "you, or a tool that reports nothing",
        _ => "",
    };
    format!("<span class=\"dim\">{remark}</span>")
}
