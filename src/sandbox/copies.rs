//! Keeps a sandbox's copies of the dependencies equal to the main tree's.
//!
//! A link to them would load the main tree's own packages, and a hard link would let a check write through.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::path::Path;

use anyhow::{Context, Result};

use super::inventory::list;
use super::repoint::Repointer;
use super::{Sandbox, write_anew};
use crate::git::Repo;
use crate::model::{ObjectId, RepoPath};
use crate::platform::{self, FileStamp};

/// For each copied file, the stamps of the original and of the copy when it was made.
type Manifest = BTreeMap<RepoPath, (FileStamp, FileStamp)>;

impl Sandbox<'_> {
    /// What `tree` holds is never replaced by a copy, or the checks would not see the patch.
    pub(super) fn bring_copies(&self, repo: &Repo, tree: ObjectId) -> Result<()> {
        let file = self.folder.join("copies");
        let old: Manifest =
            fs::read(&file).ok().and_then(|bytes| postcard::from_bytes(&bytes).ok()).unwrap_or_default();
        let inventory = &self.source.inventory;
        for path in old.keys().filter(|path| !inventory.tops().iter().any(|top| path.is_within(top))) {
            if repo.entry(tree, path)?.is_none() {
                self.remove(path)?;
            }
        }
        let mut manifest = Vec::new();
        for (top, (source, wanted)) in inventory.tops().iter().zip(&inventory.sources) {
            let is_tracked =
                repo.entry(tree, top)?.is_some_and(|entry| entry.mode != crate::model::FileMode::Submodule);
            let Some(place) = self.place_of(top).filter(|_| !is_tracked) else { continue };
            let tracked: BTreeSet<RepoPath> = repo.paths_below(tree, top)?.into_iter().collect();
            let with_folders = |path: &RepoPath| std::iter::successors(Some(path.clone()), RepoPath::parent);
            let spared: BTreeSet<RepoPath> = tracked.iter().flat_map(with_folders).collect();
            let present = list(&place, top)?;
            for (path, stamp) in &present {
                let is_wanted =
                    wanted.get(path).is_some_and(|original| original.is_some() == stamp.is_some());
                if !is_wanted && !spared.contains(path) {
                    platform::remove_all(&self.root.join(path.to_path_buf()))?;
                }
            }
            let repointer = Repointer::new(vec![
                (source.clone(), place.clone()),
                (self.source.lender.root.clone(), self.root.clone()),
            ]);
            let is_covered = |path: &RepoPath| {
                !tracked.is_empty() && with_folders(path).any(|path| tracked.contains(&path))
            };
            for (path, original) in
                wanted.iter().filter(|(path, _)| !spared.contains(path) && !is_covered(path))
            {
                let copy = present.get(path).copied();
                let unchanged = original.zip(copy.flatten()).filter(|stamps| old.get(path) == Some(stamps));
                if unchanged.is_some() || (original.is_none() && copy == Some(None)) {
                    manifest.extend(unchanged.map(|stamps| (path.clone(), stamps)));
                    continue;
                }
                let to = self.root.join(path.to_path_buf());
                let Some(original) = original else {
                    fs::create_dir_all(&to)?;
                    continue;
                };
                let from = if path == top { source.clone() } else { source.join(to.strip_prefix(&place)?) };
                copy_one(&from, &to, &repointer).with_context(|| format!("cannot copy '{path}'"))?;
                manifest.push((path.clone(), (*original, FileStamp::of(&to.symlink_metadata()?))));
            }
        }
        let manifest: Manifest = manifest.into_iter().collect();
        if manifest != old {
            write_anew(&file, &postcard::to_stdvec(&manifest)?)?;
        }
        Ok(())
    }
}

fn copy_one(from: &Path, to: &Path, repointer: &Repointer) -> std::io::Result<()> {
    platform::remove_all(to)?;
    to.parent().map_or(Ok(()), fs::create_dir_all)?;
    let metadata = from.symlink_metadata()?;
    if metadata.is_symlink() {
        return platform::symlink(&repointer.link(from, &fs::read_link(from)?, to), to);
    }
    if may_name_the_tree(from)
        && metadata.len() < 1 << 20
        && let Some(text) = repointer.text(&fs::read(from)?)
    {
        fs::write(to, text)?;
        return fs::set_permissions(to, metadata.permissions());
    }
    reflink_copy::reflink_or_copy(from, to)?;
    // With its date, a file's bytecode stays valid.
    File::open(to)?.set_modified(metadata.modified()?)
}

/// Launchers, and the files by which Python finds an editable install.
fn may_name_the_tree(path: &Path) -> bool {
    let folder = path.parent().and_then(Path::file_name).unwrap_or_default();
    ["bin", ".bin", "Scripts"].iter().any(|name| folder == *name)
        || ["pyvenv.cfg", "direct_url.json"].iter().any(|name| path.ends_with(name))
        || super::python::locates_source(path)
}
