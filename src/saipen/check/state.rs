//! STATE.md by itself.

use super::{Findings, action, is_utc};
use crate::saipen::text::clipped;
use crate::saipen::{BOARD, Dialect, FOLDER, LOG, Phase, Records, STATE, State};

const REQUIRED: [&str; 8] =
    ["phase", "task", "next_action", "blocker", "agent", "saipen_version", "mode", "updated"];
const NUMBERS: [&str; 5] = ["saipen_version", "schema_version", "last_event", "goal_waves", "goal_tickets"];
const OPTIONAL: [&str; 12] = [
    "transition_from",
    "style_contract",
    "saipen_home",
    "requires",
    "execution_intent",
    "converge_target",
    "goal_mode",
    "human_note",
    "first_publish_confirmation",
    "role_revision",
    "paused_from_phase",
    "paused_from_na",
];
const CHOICES: [(&str, &[&str]); 4] = [
    ("mode", &["full", "read-only", "no-publish", "manual-verify"]),
    ("execution_intent", &["normal", "goal", "converge"]),
    ("converge_target", &["done", "ship", "crew"]),
    ("goal_mode", &["true", "false"]),
];

impl State {
    /// Counted from 1; the first line if there is no such field.
    pub(super) fn line_of(&self, key: &str) -> usize {
        self.field(key).map_or(1, |field| field.lines.start + 1)
    }

    pub(super) fn pursues_goal(&self) -> bool {
        self.get("execution_intent") == Some("goal") || self.get("goal_mode") == Some("true")
    }

    /// Later releases add fields that we cannot list.
    pub(super) fn is_later_than_known(&self) -> bool {
        self.number("saipen_version") > Some(7)
    }
}

pub(super) fn check(records: &Records, findings: &mut Findings) {
    let state = &records.state;
    findings.bytes_of(&state.document, records.sub.is_some());
    shape(state, findings);
    values(state, findings);
    phase(records, findings);
    if records.dialect == Dialect::Upstream {
        upstream_fields(records, findings);
        intent(state, findings);
        if let Some(problem) = state.get("next_action").and_then(action::problem) {
            findings.error(state.line_of("next_action"), format!("next_action {problem}"));
        }
    }
}

fn shape(state: &State, findings: &mut Findings) {
    if !state.opened || (findings.is_upstream && state.document.text(0).trim() != "---") {
        findings.error(1, "the file does not open with `---`");
    }
    if state.closing.is_none() {
        findings.error(state.document.len(), "no `---` closes the fields");
    }
    for index in &state.strays {
        let line = state.document.text(*index);
        if findings.is_upstream || !line.starts_with('#') {
            findings.error(index + 1, format!("'{}' is no `key: value` line", clipped(&line, 40)));
        }
    }
    for key in REQUIRED.iter().filter(|key| state.field(key).is_none()) {
        findings.error(1, format!("the required field '{key}' is missing"));
    }
    for field in &state.fields {
        let (key, line) = (field.key.as_str(), field.lines.start + 1);
        if state.line_of(key) != line {
            findings.error(line, format!("the field '{key}' is given twice"));
        } else if !REQUIRED.iter().chain(&NUMBERS).chain(&OPTIONAL).any(|known| *known == key) {
            let is_error = findings.is_upstream && !state.is_later_than_known();
            findings.add(is_error, line, format!("the field '{key}' is unknown"));
        }
    }
}

/// The specification's schema shows `a | b` where one is to be chosen.
fn is_schema(value: &str) -> bool {
    value.contains(" | ")
}

fn values(state: &State, findings: &mut Findings) {
    for (key, choices) in CHOICES {
        let is_wrong = |value: &&str| !choices.iter().any(|choice| choice.eq_ignore_ascii_case(value));
        if let Some(value) = state.get(key).filter(is_wrong) {
            let message = format!("{key} is '{value}', not one of {}", choices.join(", "));
            findings.add(findings.is_upstream || !is_schema(value), state.line_of(key), message);
        }
    }
    for key in NUMBERS {
        if let Some(value) = state.get(key).filter(|_| state.number(key).is_none()) {
            findings.strictly(state.line_of(key), format!("{key} is '{value}', not a whole number"));
        }
    }
    if let Some(updated) = state.get("updated").filter(|updated| !is_utc(updated)) {
        let message = format!("updated is '{updated}', not a UTC time such as 2026-07-30T12:00:00Z");
        let is_error = findings.is_upstream || Dialect::read_time(updated).is_none();
        findings.add(is_error, state.line_of("updated"), message);
    }
}

fn phase(Records { state, dialect, sub, .. }: &Records, findings: &mut Findings) {
    let (Some(written), line) = (state.get("phase"), state.line_of("phase")) else { return };
    let is_known = |phase: &Phase| {
        dialect.phases().contains(phase) && (*dialect == Dialect::Spec || phase.to_string() == written)
    };
    let Some(phase) = state.phase().filter(is_known) else {
        let known: Vec<String> = dialect.phases().iter().map(Phase::to_string).collect();
        let message = format!("the phase '{written}' is not one of {}", known.join(", "));
        return findings.add(findings.is_upstream || !is_schema(written), line, message);
    };
    if phase == Phase::Blocked && state.given("blocker").is_none() {
        findings.error(state.line_of("blocker"), "the phase is BLOCKED, but blocker gives no reason");
    }
    if let Some(task) = state.given("task").filter(|_| phase == Phase::Done && findings.is_upstream) {
        findings.error(state.line_of("task"), format!("the phase is DONE, but the task is still '{task}'"));
    }
    let is_read_only = state.get("mode").is_some_and(|mode| mode.eq_ignore_ascii_case("read-only"));
    if is_read_only && dialect.bars_read_only(phase, sub.is_some()) {
        findings.error(line, format!("a read-only agent may not enter {phase}"));
    }
    if sub.is_some() && !is_read_only {
        findings.error(state.line_of("mode"), "a sub's mode must be read-only");
    }
}

fn upstream_fields(Records { state, sub, .. }: &Records, findings: &mut Findings) {
    for field in &state.fields {
        let (key, line) = (&field.key, field.lines.start + 1);
        if key == "requires" && !field.raw.is_empty() {
            findings.error(line, "upstream reads requires only as an indented list");
        } else if key != "requires" && (field.raw.is_empty() || field.lines.len() > 1) {
            findings
                .error(line, format!("upstream wants the value of {key} on its own line, if only as \"\""));
        } else if !state.document.text(field.lines.start).starts_with(&format!("{key}:")) {
            findings.error(line, format!("upstream wants the key spelled `{key}:`"));
        }
        let names_main_file = |name: &&str| field.value.contains(&format!("{FOLDER}/{name}"));
        if let Some(name) = [STATE, BOARD, LOG].into_iter().find(names_main_file).filter(|_| sub.is_some()) {
            findings.error(line, format!("a sub's state may not name the project's {name}"));
        }
    }
    let home = state.field("saipen_home").filter(|home| home.raw.starts_with('"'));
    if home.is_some_and(|home| home.raw.replace("\\\\", "").contains('\\')) {
        findings
            .error(state.line_of("saipen_home"), "each backslash in a quoted saipen_home must be doubled");
    }
    if sub.is_some() {
        return;
    }
    if let Some(agent) = state.get("agent").filter(|agent| Dialect::upstream_rejects(agent)) {
        let message = format!("upstream rejects the agent '{agent}' as a placeholder or the name of a model");
        findings.error(state.line_of("agent"), message);
    }
    let is_token = |token: &str| {
        token
            .strip_prefix("ded-")
            .is_some_and(|hex| hex.len() == 8 && hex.bytes().all(|b| b.is_ascii_hexdigit()))
    };
    match state.get("style_contract") {
        None if state.number("schema_version") == Some(3) => {
            findings.error(state.line_of("schema_version"), "schema_version 3 requires style_contract");
        }
        Some(token) if !is_token(token) => {
            findings.error(state.line_of("style_contract"), "style_contract is not `ded-` and 8 hex digits");
        }
        _ => {}
    }
}

fn intent(state: &State, findings: &mut Findings) {
    let line = state.line_of("execution_intent").max(state.line_of("goal_mode"));
    if state.field("execution_intent").is_some() && state.field("goal_mode").is_some() {
        findings.error(line, "execution_intent replaces goal_mode, and both are given");
    }
    let converges = state.get("execution_intent") == Some("converge");
    let companions = [
        ("goal_waves", state.pursues_goal()),
        ("goal_tickets", state.pursues_goal()),
        ("converge_target", converges),
    ];
    for (key, wanted) in companions {
        if state.field(key).is_some() != wanted {
            let verb = if wanted { "requires" } else { "has no use for" };
            findings.error(line.max(state.line_of(key)), format!("this execution intent {verb} {key}"));
        }
    }
    if !state.pursues_goal() {
        return;
    }
    let action = state.get("next_action").unwrap_or_default();
    let spent = state.number("goal_waves") >= Some(3) || state.number("goal_tickets") >= Some(20);
    if spent && !(action.starts_with("WAIT:") && action.to_lowercase().contains("safety valve")) {
        let message =
            "the goal has used its 3 waves or 20 tickets, so next_action must WAIT at the safety valve";
        findings.error(state.line_of("next_action"), message);
    }
    if state.phase() == Some(Phase::Blocked) {
        findings.error(line, "a BLOCKED state cannot pursue a goal");
    }
}
