//! The coding agents that we can hook into, and the facts that differ between them.

use std::fmt;
use std::str::FromStr;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::payload::{self, Fields};
use super::{Event, Reply, claude, codex, copilot, cursor, gemini, opencode};
use crate::model::{Failure, printable};

/// Stored by position: add variants at the end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Host {
    Claude,
    Codex,
    Gemini,
    Cursor,
    Copilot,
    OpenCode,
}

pub struct Profile {
    /// What `saiguard hook` calls it, and how its agents' names start.
    pub name: &'static str,
    pub title: &'static str,
    pub programs: &'static [&'static str],
    /// Its own folder, in a project or in the home directory.
    pub folders: &'static [&'static str],
    /// Variables that hold a conversation's id in its shell commands, the most specific first.
    pub conversation_variables: &'static [&'static str],
    /// Variables that its shell commands carry and a person's terminal does not.
    pub markers: &'static [&'static str],
    /// Whether those variables fail to tell a subagent's commands from its parent's.
    pub shares_environment: bool,
    /// The project file that our hooks go in.
    pub config: &'static str,
    pub template: Template,
    /// What the user must still do once the hooks are in place.
    pub next_step: Option<&'static str>,
    pub(super) read: fn(Fields) -> Result<Option<Event>>,
    pub(super) reply: fn(&str, &Reply) -> Option<Value>,
}

pub enum Template {
    /// Entries to merge into a JSON file that may hold the user's settings too.
    Settings(&'static str),
    /// A whole file of ours.
    Plugin(&'static str),
}

impl Host {
    pub const ALL: [Self; 6] =
        [Self::Claude, Self::Codex, Self::Gemini, Self::Cursor, Self::Copilot, Self::OpenCode];

    pub fn profile(self) -> &'static Profile {
        match self {
            Self::Claude => &claude::PROFILE,
            Self::Codex => &codex::PROFILE,
            Self::Gemini => &gemini::PROFILE,
            Self::Cursor => &cursor::PROFILE,
            Self::Copilot => &copilot::PROFILE,
            Self::OpenCode => &opencode::PROFILE,
        }
    }

    /// `None` for an event that does not concern us. An error never quotes the payload's values.
    pub fn read(self, payload: &[u8]) -> Result<Option<Event>> {
        (self.profile().read)(Fields(&payload::parse(payload)?))
    }

    /// Always a JSON object, since some hosts take anything else for a refusal.
    pub fn reply(self, hook: &str, reply: &Reply) -> String {
        (self.profile().reply)(hook, reply).map_or_else(|| "{}".to_owned(), |answer| answer.to_string())
    }
}

impl FromStr for Host {
    type Err = Failure;

    fn from_str(typed: &str) -> Result<Self, Failure> {
        let is_named =
            |name: &str| name.replace(' ', "-").eq_ignore_ascii_case(&typed.trim().replace(' ', "-"));
        let found = Self::ALL
            .into_iter()
            .find(|host| is_named(host.profile().name) || is_named(host.profile().title));
        found.ok_or_else(|| {
            Failure::cannot_run(format!(
                "'{}' is not one of {}",
                printable(typed),
                Self::ALL.map(|host| host.profile().name).join(", ")
            ))
            .hint("start any other tool with `saiguard run --as <name> -- <command>`")
        })
    }
}

impl fmt::Display for Host {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.profile().name)
    }
}
