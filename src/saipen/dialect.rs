//! What differs between the specification and upstream SAIPEN: phases, times, names and prefixes.

use std::fmt;

use chrono::{DateTime, NaiveDateTime};
use serde::Serialize;

use super::{Log, State};
use crate::model::{Actor, Timestamp};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Dialect {
    Spec,
    Upstream,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    Scout,
    Plan,
    Build,
    Verify,
    Review,
    Done,
    Blocked,
    Init,
    Ship,
    Validate,
    Hunt,
    Markhunt,
    Add,
    Clean,
    Translate,
    Prepare,
}

use Phase::{
    Add, Blocked, Build, Clean, Done, Hunt, Init, Markhunt, Plan, Prepare, Review, Scout, Ship, Translate,
    Validate, Verify,
};

/// The specification's seven come first, in its order.
const PHASES: [Phase; 16] = [
    Scout, Plan, Build, Verify, Review, Done, Blocked, Init, Ship, Validate, Hunt, Markhunt, Add, Clean,
    Translate, Prepare,
];

impl Phase {
    pub fn parse(word: &str) -> Option<Self> {
        PHASES.into_iter().find(|phase| phase.to_string().eq_ignore_ascii_case(word.trim()))
    }

    /// Whether upstream expects a ticket to be in progress.
    pub fn bears_ticket(self) -> bool {
        matches!(self, Scout | Build | Verify | Review | Ship)
    }

    fn upstream_successors(self) -> &'static [Self] {
        match self {
            Init => &[],
            Validate | Blocked => &[Scout, Done],
            Plan | Add => &[Scout, Build, Done],
            Scout => &[Build],
            Build => &[Verify],
            Verify => &[Review, Scout, Build],
            Review => &[Ship, Build, Scout],
            Ship => &[Done, Build],
            Done => &[Scout],
            Hunt => &[Add, Scout],
            Markhunt | Clean | Translate | Prepare => &[Done],
        }
    }
}

impl fmt::Display for Phase {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_ascii_uppercase())
    }
}

pub(super) const ACTION_PREFIXES: [&str; 5] = ["WAIT:", "saipen ", "PHASE ", "RUN:", "RESUME:"];
const UPSTREAM_KEYS: [&str; 6] =
    ["transition_from", "schema_version", "style_contract", "last_event", "execution_intent", "goal_mode"];
const UPSTREAM_TIME: &str = "%d.%m.%y %H:%M";

const PLACEHOLDER_AGENTS: [&str; 11] = [
    "id",
    "name",
    "agent",
    "agentid",
    "unknown",
    "none",
    "todo",
    "tbd",
    "your-agent-id",
    "<name>",
    "<agent>",
];
const MODEL_NAMES: [&str; 15] = [
    "opus", "sonnet", "haiku", "gpt", "gemini", "llama", "deepseek", "flash", "mistral", "qwen", "grok",
    "turbo", "4o", "o1", "o3",
];

impl Dialect {
    /// The name that the person goes by in the files.
    pub const PERSON: &str = "main";

    /// STATE's keys decide, else the newest dated event, else the phase and the form of the next action.
    pub fn detect(state: &State, log: &Log) -> Self {
        Self::shown_by(state).or_else(|| log.dialect_of_last_date()).unwrap_or_else(|| {
            let action = state.get("next_action").unwrap_or_default();
            let upstream = state.phase().is_some_and(|phase| !Self::Spec.phases().contains(&phase))
                || ACTION_PREFIXES.iter().any(|prefix| action.starts_with(prefix));
            if upstream { Self::Upstream } else { Self::Spec }
        })
    }

    fn shown_by(state: &State) -> Option<Self> {
        UPSTREAM_KEYS.iter().any(|key| state.field(key).is_some()).then_some(Self::Upstream)
    }

    pub fn phases(self) -> &'static [Phase] {
        if self == Self::Spec { &PHASES[..7] } else { &PHASES }
    }

    pub fn allows(self, from: Phase, to: Phase, is_sub: bool) -> bool {
        if to == from || to == Blocked {
            return true;
        }
        match self {
            // One step on, or back to any earlier phase. A sub has nothing to build, and may stop at any time.
            Self::Spec => from == Blocked || to as u8 <= from as u8 + 1 || (is_sub && to == Done),
            Self::Upstream => {
                matches!(to, Plan | Hunt | Markhunt | Clean | Translate | Prepare | Validate)
                    || from.upstream_successors().contains(&to)
                    || (is_sub && (from, to) == (Hunt, Done))
            }
        }
    }

    /// Whether a `read-only` state is kept out of `phase`.
    pub fn bars_read_only(self, phase: Phase, is_sub: bool) -> bool {
        match self {
            // A fixer builds in its pen.
            Self::Spec => !is_sub && phase == Build,
            Self::Upstream => {
                matches!(phase, Build | Ship | Clean | Translate)
                    || (!is_sub && matches!(phase, Init | Plan | Add))
            }
        }
    }

    pub fn log_time(self, at: Timestamp) -> String {
        match self {
            Self::Spec => at.rfc3339(),
            Self::Upstream => {
                DateTime::from_timestamp_millis(at.0).unwrap_or_default().format(UPSTREAM_TIME).to_string()
            }
        }
    }

    /// A time as either dialect writes it in the log.
    pub fn read_time(text: &str) -> Option<(Self, Timestamp)> {
        if let Ok(time) = DateTime::parse_from_rfc3339(text) {
            return Some((Self::Spec, Timestamp(time.timestamp_millis())));
        }
        let time = NaiveDateTime::parse_from_str(&text.replace('/', "."), UPSTREAM_TIME).ok()?;
        Some((Self::Upstream, Timestamp(time.and_utc().timestamp_millis())))
    }

    /// The name in an event's `[agent: …]`.
    pub fn author(actor: &Actor) -> &str {
        actor.agent().map_or(Self::PERSON, |name| name.as_str())
    }

    /// The name for STATE's `agent` and a ticket's `owner`. One that upstream rejects is respelled, so that
    /// two agents still differ: `gemini-3f2a` becomes `g.emini-3f2a`.
    pub fn seat(self, author: &str) -> String {
        let mut seat = author.to_owned();
        if self == Self::Upstream {
            for model in MODEL_NAMES {
                seat = seat.replace(model, &format!("{}.{}", &model[..1], &model[1..]));
            }
            if Self::upstream_rejects(&seat) || seat.parse::<i64>().is_ok() {
                seat.push_str("-seat");
            }
        }
        seat
    }

    /// Upstream names the tool (`claude`) where we name one conversation (`claude-3f2a`).
    pub fn is_tool_of(owner: &str, agent: &str) -> bool {
        let suffix = agent.strip_prefix(owner).and_then(|rest| rest.strip_prefix('-'));
        suffix.is_some_and(|suffix| suffix.len() >= 4 && suffix.bytes().all(|byte| byte.is_ascii_hexdigit()))
    }

    pub fn upstream_rejects(agent: &str) -> bool {
        let agent = agent.trim().to_lowercase();
        PLACEHOLDER_AGENTS.contains(&&*agent) || MODEL_NAMES.iter().any(|model| agent.contains(model))
    }

    /// What a sub's entry and ticket ids start with.
    pub fn prefix(self, sub: &str) -> String {
        let name: String = sub.to_ascii_uppercase().chars().filter(char::is_ascii_alphanumeric).collect();
        let known = match (&*name, self) {
            ("SAIHUNT", _) => "HUNT",
            ("SAIPYTHON", _) => "PY",
            ("SAIWIKI", Self::Spec) => "WIKI",
            ("SAIWIKI", Self::Upstream) => "W",
            ("SAITEST", Self::Upstream) => "TEST",
            ("SAIUI", Self::Upstream) => "UI",
            (name, Self::Upstream) => &name[..name.len().min(4)],
            (name, Self::Spec) => name,
        };
        // `T` and `E` belong to tickets and events, and an id starts with a letter.
        let usable = known.starts_with(char::is_alphabetic) && !matches!(known, "T" | "E");
        format!("{}{known}", if usable { "" } else { "SUB" })
    }
}
