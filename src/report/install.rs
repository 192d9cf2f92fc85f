//! What `install` and `uninstall` did.

use std::path::{Path, PathBuf};

use serde::Serialize;

use super::agent::wiring::{self, Wiring};
use super::style::{DIM, GOOD, paint};
use crate::model::printable;
use crate::verify::Proposal;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum HookChange {
    Installed,
    Unchanged,
    Removed,
}

#[derive(Serialize)]
pub struct HookOutcome {
    pub hook: &'static str,
    pub change: HookChange,
    pub path: PathBuf,
    /// Where the repository's own hook of this name now is.
    pub kept: Option<PathBuf>,
}

#[derive(Serialize)]
pub struct Installed {
    pub hooks: Vec<HookOutcome>,
    pub agents: Vec<Wiring>,
    pub proposed_verify: Option<Proposal>,
    #[serde(skip)]
    pub root: PathBuf,
}

#[derive(Serialize)]
pub struct Uninstalled {
    pub hooks: Vec<HookOutcome>,
    pub agents: Vec<Wiring>,
    /// The folder that was removed.
    pub sandbox: Option<String>,
    #[serde(skip)]
    pub root: PathBuf,
}

impl Installed {
    pub fn text(&self) -> String {
        let alone = "No coding agent was found: connect one with `--agent <name>`, or start any tool with `saiguard run`.\n";
        lines(&self.hooks, &self.agents, &self.root)
            + if self.agents.is_empty() { alone } else { "" }
            + &super::patches::proposal(self.proposed_verify.as_ref())
    }
}

impl Uninstalled {
    pub fn text(&self) -> String {
        let mut text = lines(&self.hooks, &self.agents, &self.root);
        text.extend(self.sandbox.iter().map(|folder| format!("Removed the sandbox in {folder}.\n")));
        if text.is_empty() { "saiguard was not installed here.\n".to_owned() } else { text }
    }
}

fn lines(outcomes: &[HookOutcome], agents: &[Wiring], root: &Path) -> String {
    let shown =
        |path: &Path| printable(path.strip_prefix(root).unwrap_or(path).as_os_str().as_encoded_bytes());
    let line = |outcome: &HookOutcome| {
        let (style, verb) = match outcome.change {
            HookChange::Installed => (GOOD, "installed"),
            HookChange::Unchanged => (DIM, "in place "),
            HookChange::Removed => (GOOD, "removed  "),
        };
        let kept = match &outcome.kept {
            Some(_) if outcome.change == HookChange::Removed => ", and put your own hook back".to_owned(),
            Some(kept) => format!(", which then runs your own {}", shown(kept)),
            None => String::new(),
        };
        format!("{} {}{kept}\n", paint(style, verb), shown(&outcome.path))
    };
    outcomes.iter().map(line).chain(agents.iter().map(wiring::text)).collect()
}
