//! The state of each coding agent's hooks, as `install`, `uninstall` and `doctor` show it.

use serde::Serialize;

use crate::harness::Host;
use crate::model::RepoPath;
use crate::report::style::{hint, warning};

#[derive(Debug, Serialize)]
pub struct Wiring {
    pub agent: Host,
    pub file: RepoPath,
    #[serde(flatten)]
    pub state: WiringState,
    /// Whether this call changed the file.
    pub changed: bool,
    /// The file is the team's, so our change to it shows in `git status`.
    pub tracked: bool,
}

#[derive(Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "state", content = "cause", rename_all = "lowercase")]
pub enum WiringState {
    Wired,
    /// Some of our hooks are there, but not today's.
    Outdated,
    Unwired,
    /// The file was left alone, for this reason.
    Unusable(String),
}

/// A line for the host, then whatever the user must still do.
pub fn text(wiring: &Wiring) -> String {
    let (profile, file) = (wiring.agent.profile(), &wiring.file);
    let title = profile.title;
    let again = hint(format!("run `saiguard install --agent {}`", profile.name));
    match (&wiring.state, wiring.changed) {
        (WiringState::Wired, false) => format!("{title}: hooks are in {file}\n"),
        (WiringState::Wired, true) => {
            let mut text = format!("{title}: added hooks to {file}\n  restart it if it is running\n");
            text.extend(profile.next_step.map(|step| format!("  {step}\n")));
            if wiring.tracked {
                text += "  the file is tracked, and safe to commit: the hooks do nothing without saiguard\n";
            }
            text
        }
        (WiringState::Unwired, true) => format!("{title}: removed hooks from {file}\n"),
        (WiringState::Unwired, false) => warning(format!("{title} has no hooks in {file}")) + &again,
        (WiringState::Outdated, _) => warning(format!("{title} lacks some hooks in {file}")) + &again,
        (WiringState::Unusable(cause), _) => {
            warning(format!("left {file} alone, which {title} reads: {cause}"))
        }
    }
}
