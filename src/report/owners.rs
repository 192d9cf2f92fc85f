//! The agents of a tree, and what has changed hands between them.

use serde_json::{Value, json};

use super::status::{Status, rows, totals};
use super::style::{DIM, GOOD, PLAIN, owner_style, paint};
use super::table;
use crate::ledger::{AgentState, Handover, Standing};
use crate::model::{Owner, Timestamp, counted, printable};

fn work_of<'a>(
    status: &'a Status,
    agent: &Standing,
) -> impl Iterator<Item = (&'a crate::tracker::FileSummary, &'a crate::weave::Change)> + use<'a> {
    let actor = (&agent.record.name).into();
    rows(&status.files).filter(move |(_, change)| change.owner().involves(&actor))
}

pub fn agents_text(status: &Status) -> String {
    if status.agents.is_empty() {
        return "No agent has worked in this tree yet.\n".to_owned();
    }
    let cells = |agent: &Standing| {
        let has_work = work_of(status, agent).next().is_some();
        let record = &agent.record;
        vec![
            (owner_style(&Owner::of(&record.name)).bold(), record.name.to_string()),
            (if agent.state == AgentState::Working { GOOD } else { PLAIN }, agent.state.word().to_owned()),
            (DIM, format!("seen {}", record.last_seen.age(status.now))),
            (PLAIN, if has_work { totals(work_of(status, agent)) } else { "nothing uncommitted".to_owned() }),
            (DIM, if has_work && !agent.holds { "free to take".to_owned() } else { String::new() }),
            (DIM, record.parent.as_ref().map(|parent| format!("subagent of {parent}")).unwrap_or_default()),
        ]
    };
    table::text(&status.agents.iter().map(cells).collect::<Vec<_>>(), "")
}

pub fn agents_json(status: &Status) -> Value {
    let agent = |agent: &Standing| {
        let mut paths: Vec<_> = work_of(status, agent).map(|(file, _)| &file.path).collect();
        paths.dedup();
        let record = &agent.record;
        json!({
            "name": record.name, "state": agent.state, "holds": agent.holds, "last_seen": record.last_seen.rfc3339(),
            "parent": record.parent, "files": paths,
            "added": work_of(status, agent).map(|(_, change)| change.added_count()).sum::<usize>(),
            "removed": work_of(status, agent).map(|(_, change)| change.removed_count()).sum::<usize>(),
        })
    };
    json!({ "agents": status.agents.iter().map(agent).collect::<Vec<_>>() })
}

/// With `now`, as a log that also says when and by whom.
pub fn handovers_text(handovers: &[Handover], now: Option<Timestamp>) -> String {
    let line = |Handover { at, by, how, from, to, paths, reason }: &Handover| {
        let names: Vec<String> = paths.iter().map(ToString::to_string).collect();
        let place = if paths.len() > 3 { counted(paths.len(), "file") } else { names.join(", ") };
        let why = reason.as_ref().map(|reason| format!(": {}", printable(reason))).unwrap_or_default();
        let when = now
            .map(|now| paint(DIM, format!("  {} by {by}, {}{why}", how.describe(), at.age(now))))
            .unwrap_or_default();
        format!("{place}: {} -> {}{when}\n", paint(owner_style(from), from), paint(owner_style(to), to))
    };
    handovers.iter().map(line).collect()
}

pub fn handovers_json(handovers: &[Handover]) -> Value {
    let one = |Handover { at, by, how, from, to, paths, reason }: &Handover| {
        let (from, to) = (super::json::owner(from, false), super::json::owner(to, false));
        json!({ "at": at.rfc3339(), "by": super::json::actor(by), "how": how, "from": from, "to": to, "paths": paths, "reason": reason })
    };
    json!({ "handovers": handovers.iter().map(one).collect::<Vec<_>>() })
}
