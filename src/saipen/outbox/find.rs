//! Finds every sub's OUTBOX, registered in the manifest or not.

use std::fs;
use std::path::{Path, PathBuf};

use crate::saipen::subs::{OLD_SUBS, SUBS, TRANSLATOR};
use crate::saipen::{FOLDER, Sub};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Location {
    pub sub: String,
    /// The sub's folder, which a patch named by an entry must stay inside.
    pub folder: PathBuf,
    pub path: PathBuf,
}

impl Location {
    /// `None` if the sub has no OUTBOX.
    pub fn in_folder(folder: PathBuf) -> Option<Self> {
        let path =
            [super::path_in(&folder), folder.join("OUTBOX.md")].into_iter().find(|path| path.is_file())?;
        Some(Self { sub: folder.file_name()?.to_string_lossy().into_owned(), folder, path })
    }
}

/// Sorted by sub. `project` is the folder that holds `.saipen/`; without that, this costs one `stat`.
pub fn find(project: &Path) -> Vec<Location> {
    let workspace = project.join(FOLDER);
    if !workspace.is_dir() {
        return Vec::new();
    }
    let mut found: Vec<Location> = [project.join(SUBS), project.join(OLD_SUBS)]
        .iter()
        .flat_map(fs::read_dir)
        .flatten()
        .flatten()
        .map(|entry| entry.path())
        .chain([workspace.join(TRANSLATOR)])
        .filter_map(Location::in_folder)
        .filter(|location| Sub::may_be_named(&location.sub))
        .collect();
    found.sort_by(|a, b| a.sub.cmp(&b.sub));
    found
}
