//! Finds the working trees that an event concerns. An agent can edit files and run commands outside its own.

use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::git::Repo;
use crate::ledger::Ledger;
use crate::ops::install;

const VISITED: &str = "trees that agents visited";
const MOST_VISITED: usize = 8;

/// Asks git nothing, since many an edit is to a file in no repository.
pub fn root_of(path: &Path) -> Option<PathBuf> {
    let existing = path.ancestors().find_map(|folder| dunce::canonicalize(folder).ok())?;
    existing.ancestors().find(|folder| folder.join(".git").exists()).map(Path::to_owned)
}

/// The tree that the host was started in. Claude Code's hooks follow its shell from folder to folder.
pub fn home() -> Option<PathBuf> {
    let project = std::env::var_os("CLAUDE_PROJECT_DIR").map(PathBuf::from);
    root_of(&project.or_else(|| std::env::current_dir().ok())?)
}

/// `None` where nobody has run `install`: the hooks may have come with the team's settings.
pub fn guarded(root: &Path) -> Option<Repo> {
    let repo = Repo::holding(root).ok()?;
    let in_use = Ledger::exists(&repo.state_dir())
        || install::configured_folder(&repo).is_ok_and(|folder| install::missing_hooks(&folder).is_empty());
    in_use.then_some(repo)
}

/// The other trees in which agents from this one have worked, and which must hear when they stop.
pub fn visited(ledger: &Ledger) -> Result<Vec<PathBuf>> {
    Ok(ledger.get(VISITED)?.unwrap_or_default())
}

pub fn note_visit(home: &Path, root: &Path) -> Result<()> {
    let Some(home) = guarded(home) else { return Ok(()) };
    let ledger = Ledger::open(&home.state_dir())?;
    let mut roots = visited(&ledger)?;
    if !roots.iter().any(|known| known == root) {
        roots.insert(0, root.to_owned());
        roots.truncate(MOST_VISITED);
        ledger.set(VISITED, &roots)?;
    }
    ledger.save()
}
