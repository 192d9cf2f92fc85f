//! The links by which a hook that we have moved still finds the files that stood beside it.

use std::fs;
use std::path::{Path, PathBuf};

use super::layout::KEPT_SUFFIX;
use super::shim::{Hook, is_ours};
use crate::platform;

/// For an entry of a folder of kept hooks: the entry of the same name in the hooks folder, as a relative path.
fn neighbour(entry: &Path) -> Option<PathBuf> {
    let folder = entry.parent()?.file_name()?.to_str()?.strip_suffix(KEPT_SUFFIX)?;
    Some(Path::new("..").join(folder).join(entry.file_name()?))
}

pub fn is_link_to_neighbour(entry: &Path) -> bool {
    fs::read_link(entry).is_ok_and(|target| Some(target) == neighbour(entry))
}

/// Links everything in the hooks folder into the folder of `kept`, where that hook will look for it.
pub fn refresh_links(kept: &Path) {
    let Some((kept_folder, slot)) = kept.parent().zip(neighbour(kept)) else { return };
    let hooks = kept_folder.join(slot.parent().unwrap_or(&slot));
    for entry in fs::read_dir(hooks).into_iter().flatten().flatten() {
        let link = kept_folder.join(entry.file_name());
        let is_sample = link.extension().is_some_and(|extension| extension == "sample");
        // A link to one of our slots would lead to our shim, sooner or later, and have it call itself.
        let is_slot = Hook::ALL.iter().any(|hook| entry.file_name() == hook.name());
        if let Some(target) = neighbour(&link)
            .filter(|_| !is_sample && !is_slot && link.symlink_metadata().is_err() && !is_ours(&entry.path()))
        {
            // Where links cannot be made, only a hook that reads its neighbours is affected, and it will say so.
            let _ = platform::symlink(&target, &link);
        }
    }
}
