//! What `install` and `uninstall` did.

use std::path::{Path, PathBuf};

use serde::Serialize;

use super::style::{DIM, GOOD, paint};
use crate::model::printable;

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

pub fn text(outcomes: &[HookOutcome], root: &Path) -> String {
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
    outcomes.iter().map(line).collect()
}
