//! The lines under a refusal that say which changes are whose.

use crate::ledger::Standing;
use crate::model::{Owner, State, Timestamp};
use crate::tracker::FileSummary;
use crate::weave::{Change, Fact, LineRange};

/// A refusal goes into a model's context, so it stays short.
const MOST_LINES: usize = 20;
const MOST_RANGES: usize = 6;

/// "10-14,20".
pub fn ranges(ranges: &[LineRange]) -> String {
    let one =
        |(first, last): &LineRange| if first == last { first.to_string() } else { format!("{first}-{last}") };
    let more = (ranges.len() > MOST_RANGES).then(|| "...".to_owned());
    ranges.iter().take(MOST_RANGES).map(one).chain(more).collect::<Vec<_>>().join(",")
}

/// What a change did besides adding lines: "new file", "removed 3-4".
pub fn remarks(file: &FileSummary, change: &Change) -> Vec<String> {
    let mut remarks: Vec<String> = (change.facts.iter())
        .map(|fact| match (fact, &file.origin) {
            (Fact::Renamed, Some(origin)) => format!("renamed from {origin}"),
            _ => fact.describe().to_owned(),
        })
        .collect();
    if change.added.is_empty() && !change.removed.is_empty() && !change.facts.contains(&Fact::Deleted) {
        remarks.push(format!("removed {}", ranges(&change.removed)));
    }
    remarks
}

/// "src/api.rs:10-14", "old.rs (deleted)".
pub fn place(file: &FileSummary, change: &Change) -> String {
    let lines = if change.added.is_empty() { String::new() } else { format!(":{}", ranges(&change.added)) };
    match remarks(file, change).join(", ") {
        remarks if remarks.is_empty() => format!("{}{lines}", file.path),
        remarks => format!("{}{lines} ({remarks})", file.path),
    }
}

/// "alice, working, 2 min ago", "shared by alice + bob".
pub fn whose(owner: &Owner, at: Timestamp, agents: &[Standing], now: Timestamp) -> String {
    match owner.state() {
        State::Owned => {
            let standing = agents.iter().find(|agent| owner.has_author(&(&agent.record.name).into()));
            let state = standing.map(|agent| format!("{}, ", agent.state.word())).unwrap_or_default();
            format!("{owner}, {state}{}", at.age(now))
        }
        State::Shared => format!("shared by {owner}"),
        State::Presumed => format!("presumed: {owner}"),
        State::Unattributed | State::Common => owner.to_string(),
    }
}

/// One aligned line for each change.
pub fn lines(files: &[FileSummary], agents: &[Standing], now: Timestamp) -> Vec<String> {
    table(files, |change| whose(change.owner(), change.credit.at, agents, now))
}

pub fn table(files: &[FileSummary], explain: impl Fn(&Change) -> String) -> Vec<String> {
    let changes = || files.iter().flat_map(|file| file.changes.iter().map(move |change| (file, change)));
    let rows: Vec<_> =
        changes().take(MOST_LINES).map(|(file, change)| (place(file, change), explain(change))).collect();
    let width = rows.iter().map(|(place, _)| place.chars().count()).max().unwrap_or(0).min(60);
    let more = changes().count().checked_sub(MOST_LINES).filter(|more| *more > 0);
    let rows = rows.into_iter().map(|(place, explanation)| format!("{place:width$}   {explanation}"));
    rows.chain(more.map(|more| format!("and {more} more: see `saiguard status`"))).collect()
}
