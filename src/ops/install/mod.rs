//! Puts our git hooks in place and takes them out again, keeping the hooks that were there.
//!
//! A hook that ours displaces moves to a sibling of the hooks folder, along with links to everything else in
//! that folder. So it keeps its name, its depth and its neighbours, by all of which hooks find their parts.

mod layout;
mod shim;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use layout::Layout;
pub use shim::{Hook, has_own_hook, hook_process, is_runnable, refresh_links};

use super::Workspace;
use crate::git::Repo;
use crate::ledger::Ledger;
use crate::report::install::{HookChange, HookOutcome};
use crate::writer;

/// Repeating this changes nothing.
pub fn install_hooks(workspace: &Workspace) -> Result<Vec<HookOutcome>> {
    let repo = &workspace.repo;
    let layout = Layout::for_install(repo)?;
    // What is dirty now must be on record before any agent acts.
    workspace.scan(&[])?.0.ledger.require_writable()?;
    layout.hide(repo, true)?;
    let outcomes = Hook::ALL.into_iter().map(|hook| install_hook(&layout, hook)).collect::<Result<_>>()?;
    layout.activate(repo)?;
    Ok(outcomes)
}

fn install_hook(layout: &Layout, hook: Hook) -> Result<HookOutcome> {
    let (slot, kept) = (layout.slot(hook), layout.kept(hook));
    let text = shim::text(layout, hook)?;
    let mut change = if fs::read(&slot).is_ok_and(|now| now == text.as_bytes()) && is_runnable(&slot) {
        HookChange::Unchanged
    } else {
        HookChange::Installed
    };
    if slot.symlink_metadata().is_ok() && !shim::is_ours(&slot) {
        fs::create_dir_all(&layout.kept_folder)?;
        // The tool that wrote over our shim would have replaced this older hook too, so it is only set aside.
        if kept.symlink_metadata().is_ok() && fs::read(&kept).ok() != fs::read(&slot).ok() {
            let older = (1..u32::MAX)
                .map(|n| kept.with_extension(format!("older-{n}")))
                .find(|older| !older.exists());
            fs::rename(&kept, older.unwrap_or_default())?;
        }
        keep(&slot, &kept).with_context(|| format!("cannot move '{}'", slot.display()))?;
        change = HookChange::Installed;
    }
    if change == HookChange::Installed {
        writer::put_file(&slot, text.as_bytes(), Some(true))?;
    }
    let kept = Some(kept).filter(|kept| kept.exists());
    if let Some(kept) = &kept {
        refresh_links(kept);
    }
    Ok(HookOutcome { hook: hook.name(), change, path: slot, kept })
}

/// Gives the hook its second name while it still has the first, so that a kill never leaves it switched off.
fn keep(slot: &Path, kept: &Path) -> Result<()> {
    let _ = fs::remove_file(kept);
    match fs::read_link(slot) {
        Ok(target) => writer::put_symlink(kept, &target),
        Err(_) => Ok(fs::hard_link(slot, kept).or_else(|_| fs::copy(slot, kept).map(drop))?),
    }
}

/// The ledger stays, since it may hold work that can be rescued.
pub fn uninstall_hooks(repo: &Repo) -> Result<Vec<HookOutcome>> {
    let mut outcomes = Vec::new();
    for layout in Layout::all_in_use(repo)? {
        for hook in Hook::ALL {
            let Some(slot) = layout.our_shim(hook) else { continue };
            let kept = layout.kept(hook);
            let comes_back =
                !layout.redirected && kept.symlink_metadata().is_ok() && !shim::is_outdated(&slot, &kept);
            if comes_back { fs::rename(&kept, &slot) } else { fs::remove_file(&slot) }
                .with_context(|| format!("cannot remove '{}'", slot.display()))?;
            let kept = comes_back.then(|| slot.clone());
            outcomes.push(HookOutcome { hook: hook.name(), change: HookChange::Removed, path: slot, kept });
        }
        layout.dismantle(repo)?;
    }
    Ok(outcomes)
}

/// Where git looks for each of our hooks that it would not find.
pub fn missing_hooks(folder: &Path) -> Vec<PathBuf> {
    let layout = Layout::in_place(folder);
    let runs = |hook: &Hook| layout.our_shim(*hook).is_some_and(|shim| is_runnable(&shim));
    Hook::ALL.into_iter().filter(|hook| !runs(hook)).map(|hook| layout.slot(hook)).collect()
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
