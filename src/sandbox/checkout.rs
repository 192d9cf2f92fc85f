//! Brings a kept sandbox to a tree, writing only what differs and leaving nothing of another tree but caches.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::Result;

use super::{Sandbox, current_second};
use crate::git::Borrower;
use crate::model::{ObjectId, RepoPath};
use crate::platform;

impl Sandbox<'_> {
    pub(super) fn check_out(&mut self, tree: ObjectId) -> Result<()> {
        let previous = self.state.tree.take();
        self.save_state()?;
        // A check can wreck its tree in any way, so whatever fails here is cured by starting afresh.
        let updated = previous.and_then(|previous| self.update(previous, tree).ok().flatten());
        let borrower = updated.map_or_else(|| self.start_afresh(tree), Ok)?;
        self.bring_copies(&borrower.open()?, tree)?;
        // Git replaces an index and never writes into it, so this link keeps ours whatever a check stages.
        platform::remove_all(&self.saved_index())?;
        link_or_copy(&borrower.index(), &self.saved_index())?;
        self.state.tree = Some(tree);
        self.state.is_running = false;
        self.save_state()
    }

    fn saved_index(&self) -> PathBuf {
        self.folder.join("index")
    }

    fn start_afresh(&mut self, tree: ObjectId) -> Result<Borrower> {
        platform::remove_all(&self.folder.join("tree"))?;
        let borrower = self.source.lender.lend_to(&self.root)?;
        borrower.check_out_all(tree)?;
        self.state.last_second = current_second();
        Ok(borrower)
    }

    /// `None` if every file has to be written again.
    fn update(&mut self, previous: ObjectId, tree: ObjectId) -> Result<Option<Borrower>> {
        if !self.root.symlink_metadata()?.is_dir() {
            return Ok(None);
        }
        let borrower = self.source.lender.lend_to(&self.root)?;
        let repo = borrower.open()?;
        // Before the index is back, which git would load to no purpose.
        let changes = repo.tree_changes(previous, tree)?;
        link_or_copy(&self.saved_index(), &borrower.index())?;
        let copied = self.source.inventory.tops();
        let (cleaned, built, touched) = std::thread::scope(|scope| {
            let cleaning = scope.spawn(|| borrower.clean(copied, false));
            let listing = scope.spawn(|| if previous == tree { Ok(Vec::new()) } else { borrower.ignored() });
            let touched = borrower.touched();
            (cleaning.join(), listing.join(), touched)
        });
        let (Ok(Ok(())), Ok(Ok(built)), Ok(touched)) = (cleaned, built, touched) else { return Ok(None) };
        let stale: BTreeSet<RepoPath> =
            changes.into_iter().map(|change| change.path).chain(touched).collect();
        let is_stale = |name: &str| stale.iter().any(|path| path.file_name() == name.as_bytes());
        if is_stale(".gitattributes") {
            return Ok(None);
        }
        if stale.is_empty() {
            return Ok(Some(borrower));
        }

        let mut entries = Vec::new();
        for path in &stale {
            self.remove(path)?;
            entries.push((path.clone(), repo.entry(tree, path)?));
        }
        let date = self.fresh_date();
        borrower.check_out(&entries, tree)?;
        let written: Vec<_> =
            entries.iter().filter_map(|(path, entry)| Some((path, (*entry)?.mode))).collect();
        for (path, _) in written.iter().filter(|(_, mode)| mode.is_file()) {
            File::open(self.root.join(path.to_path_buf()))?.set_modified(date)?;
        }
        borrower.refresh(&written.iter().map(|(path, _)| *path).collect::<Vec<_>>())?;

        // What another tree built could stand in for what this one fails to build.
        let (caches, output): (Vec<_>, Vec<_>) = built.into_iter().partition(|path| self.is_cache(path));
        if output.iter().any(|path| !copied.iter().any(|top| path.is_within(top))) {
            borrower.clean(&[&caches, copied].concat(), true)?;
        }
        if is_stale(".gitignore") {
            borrower.clean(copied, false)?;
        }
        Ok(Some(borrower))
    }

    /// A folder whose tool tracks its inputs. Bytecode is removed with its source.
    fn is_cache(&self, path: &RepoPath) -> bool {
        path.file_name() == b"__pycache__" || self.root.join(path.to_path_buf()).join("CACHEDIR.TAG").exists()
    }

    /// Now, or the next second if anything here dates from this one: many caches compare whole seconds.
    fn fresh_date(&mut self) -> SystemTime {
        let now = current_second();
        let last =
            if self.state.is_running { now.max(self.state.last_second) } else { self.state.last_second };
        self.state.last_second = now.max(last + 1);
        SystemTime::now().max(SystemTime::UNIX_EPOCH + Duration::from_secs(last + 1))
    }

    /// `None` if a link stands on the way there, since it could lead out of the sandbox.
    pub(super) fn place_of(&self, path: &RepoPath) -> Option<PathBuf> {
        let place = self.root.join(path.to_path_buf());
        let is_direct =
            !place.ancestors().skip(1).take_while(|folder| *folder != self.root).any(Path::is_symlink);
        is_direct.then_some(place)
    }

    /// Removes a file, any Python bytecode of it, and the folders that this leaves empty.
    pub(super) fn remove(&self, path: &RepoPath) -> Result<()> {
        let Some(place) = self.place_of(path) else { return Ok(()) };
        platform::remove_all(&place)?;
        if path.file_name().ends_with(b".py") {
            platform::remove_all(&place.with_file_name("__pycache__"))?;
        }
        for folder in place.ancestors().skip(1).take_while(|folder| *folder != self.root) {
            if fs::remove_dir(folder).is_err() {
                break;
            }
        }
        Ok(())
    }
}

/// A copy keeps the date, by which git knows the entries that it cannot trust.
fn link_or_copy(from: &Path, to: &Path) -> std::io::Result<()> {
    fs::hard_link(from, to).or_else(|_| {
        fs::copy(from, to)?;
        File::options().write(true).open(to)?.set_modified(from.metadata()?.modified()?)
    })
}
