//! Puts our git hooks in place and takes them out again, keeping the hooks that were there.
//!
//! A hook that ours displaces moves to a sibling of the hooks folder, along with links to everything else in
//! that folder. So it keeps its name, its depth and its neighbours, by all of which hooks find their parts.

mod layout;
mod manager;
mod neighbours;
mod shim;
mod slot;
mod survey;

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use layout::Layout;
use manager::Manager;
pub use neighbours::refresh_links;
pub use shim::{Hook, hook_process, is_ours, is_runnable, own_hook};
pub use survey::{Hides, Survey, survey};

use super::Workspace;
use crate::git::Repo;
use crate::ledger::Ledger;
use crate::report::install::{HookChange, HookOutcome};

/// Repeating this changes nothing.
pub fn install_hooks(workspace: &Workspace) -> Result<Vec<HookOutcome>> {
    let repo = &workspace.repo;
    let layout = Layout::for_install(repo)?;
    // What is dirty now must be on record before any agent acts.
    workspace.scan(&[])?.0.ledger.require_writable()?;
    let _lock = lock(repo)?;
    layout.hide(repo, true)?;
    let outcomes = Hook::ALL.into_iter().map(|hook| install_hook(&layout, hook)).collect::<Result<_>>()?;
    layout.activate(repo)?;
    Ok(outcomes)
}

/// Two processes that both found a foreign hook in a slot would keep our own shim as that hook.
fn lock(repo: &Repo) -> Result<File> {
    let folder = repo.common_dir().join("saiguard");
    let file = fs::create_dir_all(&folder).and_then(|()| File::create(folder.join("install.lock")))?;
    file.lock()?;
    Ok(file)
}

fn install_hook(layout: &Layout, hook: Hook) -> Result<HookOutcome> {
    let change = if slot::take(layout, hook)? { HookChange::Installed } else { HookChange::Unchanged };
    let kept = Some(layout.kept(hook)).filter(|kept| kept.exists());
    if let Some(kept) = &kept {
        refresh_links(kept);
    }
    Ok(HookOutcome { hook: hook.name(), change, path: layout.slot(hook), kept })
}

/// Goes back in front of lefthook, which sets our shims aside whenever it runs with changed settings, and of
/// the pre-commit framework, which calls us but from behind. If that fails, `status` and `doctor` still tell.
pub fn retake_slots(repo: &Repo) {
    let retake = || -> Result<()> {
        let Some(folder) = repo.hooks_folder()? else { return Ok(()) };
        let layout = Layout::of_folder(repo, &folder)?;
        for hook in Hook::ALL {
            if matches!(slot::displacer(&layout, hook), Some(Manager::Framework | Manager::Lefthook)) {
                let _lock = lock(repo)?;
                install_hook(&layout, hook)?;
            }
        }
        Ok(())
    };
    let _ = retake();
}

/// The ledger stays, since it may hold work that can be rescued.
pub fn uninstall_hooks(repo: &Repo) -> Result<Vec<HookOutcome>> {
    let mut outcomes = Vec::new();
    for layout in Layout::all_in_use(repo)? {
        for hook in Hook::ALL.into_iter().filter(|hook| slot::is_used(&layout, *hook)) {
            let path = layout.slot(hook);
            let kept = slot::give_back(&layout, hook)
                .with_context(|| format!("cannot remove '{}'", path.display()))?;
            outcomes.push(HookOutcome { hook: hook.name(), change: HookChange::Removed, path, kept });
        }
        layout.dismantle(repo)?;
    }
    Ok(outcomes)
}

/// Where git looks for each of our hooks, and finds none or another's.
pub fn missing_hooks(folder: &Path) -> Vec<PathBuf> {
    let layout = Layout::in_place(folder);
    Hook::ALL
        .into_iter()
        .map(|hook| layout.slot(hook))
        .filter(|slot| !is_ours(slot) || !is_runnable(slot))
        .collect()
}

/// Whether a plain `git commit` here would go unguarded, other than by this shell's own choice.
pub fn hooks_missing(repo: &Repo) -> Result<bool> {
    let in_use = Ledger::exists(&repo.state_dir());
    Ok(in_use && repo.hooks_folder()?.is_some_and(|folder| !missing_hooks(&folder).is_empty()))
}

/// The folder that git's settings name for hooks, whatever this shell overrides.
pub fn configured_folder(repo: &Repo) -> Result<PathBuf> {
    Ok(layout::configured(repo)?.1)
}
