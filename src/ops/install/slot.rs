//! Takes one hook's place and gives it back, leaving each hook where it would be had we never come.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use super::layout::Layout;
use super::manager::Manager;
use super::neighbours::is_link_to_neighbour;
use super::shim::{self, Hook};
use crate::model::Failure;
use crate::writer;

fn is_there(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}

/// The tool that has set our shim aside to put its own script in the slot.
pub fn displacer(layout: &Layout, hook: Hook) -> Option<Manager> {
    let slot = layout.slot(hook);
    Manager::of(&slot).filter(|manager| shim::is_ours(&manager.aside(&slot)))
}

/// Puts our shim in the slot. Returns whether that changed anything.
pub fn take(layout: &Layout, hook: Hook) -> Result<bool> {
    let (slot, text) = (layout.slot(hook), shim::text(layout, hook)?);
    if is_there(&slot) && !shim::is_ours(&slot) {
        if layout.redirected {
            bail!(
                Failure::cannot_run(format!("another tool has written over '{}'", slot.display()))
                    .hint("run `saiguard uninstall`, set that tool up again, then run `saiguard install`")
            );
        }
        keep_newcomer(layout, hook).with_context(|| format!("cannot move '{}'", slot.display()))?;
    }
    let is_in_place = fs::read(&slot).is_ok_and(|now| now == text.as_bytes()) && shim::is_runnable(&slot);
    if !is_in_place {
        writer::put_file(&slot, text.as_bytes(), Some(true))?;
    }
    for manager in Manager::ALL {
        let (aside, kept_aside) = (manager.aside(&slot), manager.aside(&layout.kept(hook)));
        let has_moved = !is_link_to_neighbour(&kept_aside) && is_same(&aside, &kept_aside);
        if has_moved || shim::is_ours(&aside) {
            fs::remove_file(aside)?;
        }
    }
    Ok(!is_in_place)
}

fn is_same(one: &Path, other: &Path) -> bool {
    fs::read(one).is_ok_and(|bytes| fs::read(other).is_ok_and(|others| bytes == others))
}

fn keep_newcomer(layout: &Layout, hook: Hook) -> Result<()> {
    let (slot, kept) = (layout.slot(hook), layout.kept(hook));
    let manager = Manager::of(&slot);
    fs::create_dir_all(&layout.kept_folder)?;
    if let Some(manager) = manager {
        // Left where it is, the tool's next install would put our shim over the hook that it once set aside.
        let (aside, kept_aside) = (manager.aside(&slot), manager.aside(&kept));
        if aside.exists() && !shim::is_ours(&aside) {
            make_room(&kept_aside, &aside)?;
            keep(&aside, &kept_aside)?;
        }
    }
    match manager {
        Some(_) if Manager::of(&kept) == manager => {}
        // The tool set our shim aside, so without us it would have done so with the hook behind it.
        Some(manager) if is_there(&kept) && displacer(layout, hook).is_some() => {
            make_room(&manager.aside(&kept), &kept)?;
            fs::rename(&kept, manager.aside(&kept))?;
        }
        _ => make_room(&kept, &slot)?,
    }
    keep(&slot, &kept)
}

/// What wrote `newcomer` would have replaced the hook at `place`. We only give that another name.
fn make_room(place: &Path, newcomer: &Path) -> Result<()> {
    if is_there(place) && !is_link_to_neighbour(place) && !is_same(place, newcomer) {
        let older =
            (1..u32::MAX).map(|n| place.with_extension(format!("older-{n}"))).find(|older| !is_there(older));
        fs::rename(place, older.unwrap_or_default())?;
    }
    Ok(())
}

/// Gives the hook its second name while it still has the first, so that a kill never leaves it switched off.
fn keep(slot: &Path, kept: &Path) -> Result<()> {
    let _ = fs::remove_file(kept);
    match fs::read_link(slot) {
        Ok(target) => writer::put_symlink(kept, &target),
        Err(_) => Ok(fs::hard_link(slot, kept).or_else(|_| fs::copy(slot, kept).map(drop))?),
    }
}

/// Whether anything of ours, or kept by us, belongs to this slot.
pub fn is_used(layout: &Layout, hook: Hook) -> bool {
    let slot = layout.slot(hook);
    let keeps_one = is_there(&layout.kept(hook)) && !is_link_to_neighbour(&layout.kept(hook));
    shim::is_ours(&slot) || (!layout.redirected && (keeps_one || displacer(layout, hook).is_some()))
}

/// Takes our shim out. Returns where the repository's own hook is back, if there is one.
pub fn give_back(layout: &Layout, hook: Hook) -> Result<Option<PathBuf>> {
    // Whatever other tools have done meanwhile is thereby put in order.
    take(layout, hook)?;
    let (slot, kept) = (layout.slot(hook), layout.kept(hook));
    if layout.redirected || !is_there(&kept) {
        fs::remove_file(&slot)?;
        return Ok(None);
    }
    for manager in Manager::ALL {
        let (aside, kept_aside) = (manager.aside(&slot), manager.aside(&kept));
        if is_there(&kept_aside) && !is_there(&aside) && !is_link_to_neighbour(&kept_aside) {
            fs::rename(kept_aside, aside)?;
        }
    }
    fs::rename(&kept, &slot)?;
    Ok(Some(slot))
}
