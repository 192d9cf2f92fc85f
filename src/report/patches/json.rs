//! The JSON forms, whose keys are a contract.

use bstr::ByteSlice;
use serde_json::{Value, json};

use super::listing::{diff, state};
use super::{Applied, Listed, Shown};
use crate::saipen::outbox::Entry;
use crate::verify::{CheckResult, CheckRun, Outcome, Sensitive, UncommittedLines, Verdict};

fn check(run: &CheckRun) -> Value {
    let (result, exit_code) = match run.result {
        CheckResult::Passed => ("pass", Some(0)),
        CheckResult::Failed(code) => ("fail", code),
        CheckResult::TimedOut => ("timeout", None),
    };
    json!({
        "command": run.command,
        "result": result,
        "exit_code": exit_code,
        "seconds": run.took.as_secs_f64(),
        "remembered": run.log.is_none(),
        "log": run.log.as_ref().map(|log| log.to_string_lossy()),
        "tail": run.tail.to_str_lossy(),
    })
}

fn lines(all: &[UncommittedLines]) -> Value {
    let one = |lines: &UncommittedLines| json!({"path": lines.path, "lines": lines.lines, "state": lines.owner.state(), "agents": lines.owner.agents()});
    all.iter().map(one).collect()
}

pub fn outcome(outcome: &Outcome) -> Value {
    let touched = |kind: Sensitive| -> Vec<_> {
        outcome.sensitive.iter().filter(|(_, other)| *other == kind).map(|(path, _)| path).collect()
    };
    let repair = |repair: &crate::patch::Repair| json!({"kind": repair.kind, "path": repair.path, "message": repair.kind.describe()});
    json!({
        "id": outcome.id,
        "sub": outcome.sub,
        "verdict": outcome.verdict.as_str(),
        "reason": outcome.rejection.as_ref().map(ToString::to_string),
        "base_head": outcome.base_head,
        "on": outcome.on.as_str(),
        "merged": outcome.merged,
        "files": outcome.files,
        "repairs": outcome.repairs.iter().map(repair).collect::<Value>(),
        "needs": lines(&outcome.needs),
        "obstacle": outcome.obstacle.as_ref().map(ToString::to_string),
        "overlaps": lines(&outcome.overlaps),
        "touches": {
            "tests": touched(Sensitive::Tests),
            "checks": touched(Sensitive::Checks),
            "config": touched(Sensitive::Config),
            "saipen": touched(Sensitive::Saipen),
            "hooks": touched(Sensitive::Hooks),
        },
        "checks": outcome.checks.iter().map(check).collect::<Value>(),
        "before": outcome.before.as_ref().map(check),
    })
}

pub fn results(outcomes: &[Outcome]) -> Value {
    json!({"results": outcomes.iter().map(outcome).collect::<Value>(), "write_protection": crate::sandbox::is_confined()})
}

pub fn applied(all: &[Applied]) -> Value {
    let one = |applied: &Applied| {
        let mut result = outcome(&applied.outcome);
        (result["applied"], result["reviewed"]) = (applied.is_applied.into(), applied.is_reviewed.into());
        result
    };
    json!({"results": all.iter().map(one).collect::<Value>()})
}

/// A patch that has not been checked has a state, and no verdict yet.
fn unchecked(found: Option<&Outcome>, entry: Option<&Entry>) -> Value {
    let mut patch = found.map_or_else(|| json!({}), outcome);
    if let Some(keys) = patch.as_object_mut() {
        keys.retain(|key, _| !matches!(key.as_str(), "verdict" | "checks" | "before"));
    }
    patch["state"] = found.map(state).into();
    patch["title"] = entry.map(|entry| entry.title.as_str()).into();
    patch["status"] = entry.map(|entry| entry.status().to_string()).into();
    patch
}

pub fn list(patches: &[Listed]) -> Value {
    let one = |listed: &Listed| {
        let mut patch = unchecked(listed.outcome.as_ref(), listed.entry.as_ref());
        (patch["id"], patch["sub"]) = (listed.id.as_str().into(), listed.sub.as_deref().into());
        patch["checked"] = listed.checked.map(Verdict::as_str).into();
        patch
    };
    json!({"patches": patches.iter().map(one).collect::<Value>()})
}

pub fn show(all: &[Shown]) -> Value {
    let one = |shown: &Shown| {
        let mut patch = unchecked(Some(&shown.outcome), shown.entry.as_ref());
        patch["diff"] = diff(shown).to_str_lossy().into();
        patch
    };
    json!({"patches": all.iter().map(one).collect::<Value>()})
}
