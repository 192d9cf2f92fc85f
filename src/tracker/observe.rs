//! Finds the files that changed since they were last seen.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;

use super::Tracker;
use super::attribution::Attribution;
use crate::git::DirtyPath;
use crate::ledger::FileRow;
use crate::model::{FileMode, RepoPath};
use crate::platform::FileStamp;
use crate::weave::{Block, Edit};
use crate::writer::TEMPORARY_PREFIX;

/// More lost blocks than this are a wipe, not a move.
const MOST_MOVED_BLOCKS: usize = 500;

/// A path whose file may have changed.
#[derive(Clone)]
pub(super) struct Candidate {
    pub path: RepoPath,
    pub row: Option<FileRow>,
    pub existed: bool,
    pub exists: bool,
    /// The mode that `git status` gave it.
    pub listed: Option<FileMode>,
}

#[derive(Clone, Copy, Default)]
struct Listing {
    mode: Option<FileMode>,
    /// Whether the ignore rules cover it, where `git status` has shown that.
    ignored: Option<bool>,
}

impl Tracker<'_> {
    /// Observes all within `folders`, or the whole tree if there are none. One `git status`.
    pub fn scan(&mut self, folders: &[RepoPath]) -> Result<()> {
        self.observe_listed(folders, self.repo.dirty_paths(folders)?)
    }

    pub(super) fn observe_listed(&mut self, folders: &[RepoPath], dirty: Vec<DirtyPath>) -> Result<()> {
        let mut paths: BTreeMap<RepoPath, Listing> = BTreeMap::new();
        for DirtyPath { path, untracked, mode } in dirty {
            let listing = paths.entry(path).or_default();
            listing.mode = listing.mode.or(mode);
            // A path that is only listed as gone, and yet is on disk, has become an ignored one.
            if untracked || mode.is_some() {
                listing.ignored = Some(false);
            }
        }
        let rows = self.ledger.file_rows()?.into_iter().filter(|row| row.is_within(folders));
        let mut unlisted: Vec<RepoPath> = rows.map(|row| row.path).collect();
        // During a merge, a file that is back to HEAD's version differs from the baseline, yet is not listed.
        if self.baseline.merged_at.is_some() {
            let merged = self.repo.tree_changes(self.repo.tree_of(self.head())?, self.baseline.tree)?;
            unlisted.extend(
                merged.into_iter().map(|change| change.path).filter(|path| self.repo.absolute(path).exists()),
            );
        }
        for path in unlisted {
            paths.entry(path).or_default();
        }
        let candidates = self.candidates(paths, true)?;
        if !folders.is_empty() && self.may_have_moved_away(&candidates) {
            return self.scan(&[]);
        }
        self.update_all(candidates, None)?;
        if folders.is_empty() {
            self.drop_dead_calls()?;
        }
        self.save()
    }

    /// Observes just these files, without `git status`, unless one of them may have been renamed.
    pub fn observe(&mut self, paths: &[RepoPath]) -> Result<()> {
        self.observe_as(paths, None)
    }

    pub(super) fn observe_as(&mut self, paths: &[RepoPath], certain: Option<&Attribution>) -> Result<()> {
        let candidates =
            self.candidates(paths.iter().map(|path| (path.clone(), Listing::default())).collect(), false)?;
        if certain.is_none() && self.may_have_moved_away(&candidates) {
            return self.scan(&[]);
        }
        if candidates.is_empty() {
            return Ok(());
        }
        certain.iter().try_for_each(|certain| self.ledger.enrol(&certain.actor, self.now))?;
        self.update_all(candidates, certain)?;
        self.save()
    }

    /// Whether a file with marks has gone with no edit to explain it, so that its marks may belong elsewhere.
    fn may_have_moved_away(&self, candidates: &[Candidate]) -> bool {
        candidates.iter().any(|file| {
            file.row.is_some() && file.existed && !file.exists && !self.is_being_edited(&file.path)
        })
    }

    fn candidates(
        &mut self,
        mut paths: BTreeMap<RepoPath, Listing>,
        from_status: bool,
    ) -> Result<Vec<Candidate>> {
        let mut candidates: Vec<Candidate> = Vec::new();
        let mut doubtful = Vec::new();
        let mut done = BTreeSet::new();
        let mut looked_for_sources = false;
        while let Some((path, listing)) = paths.pop_first() {
            if path.file_name().starts_with(TEMPORARY_PREFIX.as_bytes()) || !done.insert(path.clone()) {
                continue;
            }
            let metadata = self.stat(&path)?;
            let mut row = self.ledger.file_row(&path)?;
            if let Some(renamed) = row.as_ref().filter(|row| row.origin.is_some()) {
                // Both names of a renamed file are always observed together.
                for name in [&renamed.path, renamed.base_path()] {
                    paths.entry(name.clone()).or_default();
                }
            }
            let is_origin = row.take_if(|row| row.path != path).is_some();
            let base = match &row {
                Some(row) => row.base,
                None if is_origin => None,
                None => self.repo.entry(self.baseline.tree, &path)?,
            };
            let existed = row.as_ref().map_or(base.is_some(), |row| row.exists);
            let may_be_submodule =
                [listing.mode, base.map(|entry| entry.mode)].contains(&Some(FileMode::Submodule));
            let exists = metadata
                .as_ref()
                .is_some_and(|metadata| !metadata.is_dir() || may_be_submodule || row.is_some());
            let stamp = row.as_ref().and_then(|row| row.seen.stamp);
            let unchanged = stamp.is_some()
                && stamp == metadata.as_ref().filter(|metadata| !metadata.is_dir()).map(FileStamp::of);

            let unlisted_new = from_status && base.is_none();
            let listed_as_gone = from_status && row.is_none() && existed;
            if exists
                && listing.ignored.is_none()
                && (!existed || unlisted_new || listed_as_gone || (base.is_none() && !unchanged))
            {
                // An open edit's path has been checked already.
                doubtful.extend((existed || !self.is_being_edited(&path)).then_some(candidates.len()));
            } else if unchanged || !(exists || existed) {
                continue;
            }
            if exists && !existed && !std::mem::replace(&mut looked_for_sources, true) {
                // A new file may be one that has marks under another name.
                for row in self.ledger.file_rows()? {
                    if row.exists && !self.repo.absolute(&row.path).exists() {
                        paths.entry(row.path).or_default();
                    }
                }
            }
            candidates.push(Candidate { path, row, existed, exists, listed: listing.mode });
        }
        self.drop_ignored(candidates, &doubtful)
    }

    /// An ignored file is never read. One that we knew as new is forgotten; one that was committed counts as gone.
    fn drop_ignored(&self, mut candidates: Vec<Candidate>, doubtful: &[usize]) -> Result<Vec<Candidate>> {
        let paths: Vec<&RepoPath> = doubtful.iter().map(|at| &candidates[*at].path).collect();
        let ignored: BTreeSet<RepoPath> = self.repo.ignored(&paths)?.into_iter().collect();
        for file in candidates.iter_mut().filter(|file| ignored.contains(&file.path)) {
            file.exists = false;
            if file.row.as_ref().is_some_and(|row| row.base.is_none()) {
                self.ledger.forget_ignored(&file.path)?;
                file.existed = false;
            }
        }
        candidates.retain(|file| !ignored.contains(&file.path) || file.existed);
        Ok(candidates)
    }

    fn update_all(&mut self, mut candidates: Vec<Candidate>, certain: Option<&Attribution>) -> Result<()> {
        self.latest_losses = None;
        self.follow_renames(&mut candidates, certain)?;
        let moved = self.blocks_leaving(&candidates, certain)?;
        for candidate in &candidates {
            let elsewhere = moved.iter().filter(|(path, _)| *path != candidate.path);
            let moved_in: Vec<Block> = elsewhere.map(|(_, block)| block.clone()).collect();
            self.update(candidate, certain, &moved_in)?;
        }
        Ok(())
    }

    /// Other owners' lines that these files are about to lose, in case another of the files gains them.
    fn blocks_leaving(
        &mut self,
        candidates: &[Candidate],
        certain: Option<&Attribution>,
    ) -> Result<Vec<(RepoPath, Block)>> {
        let mut blocks = Vec::new();
        for candidate in candidates.iter().filter(|file| candidates.len() > 1 && file.row.is_some()) {
            let mut file = self.file(&candidate.path)?;
            let credit = certain.cloned().unwrap_or_else(|| self.attribute(&file)).credit;
            if blocks.len() > MOST_MOVED_BLOCKS || file.marks().all(|mark| *mark.owner() == credit.owner) {
                continue;
            }
            let content = self.read_candidate(candidate, &file)?;
            if content != file.working() {
                let loss = file.observe(content, Edit::by(&credit), &mut self.ids.clone());
                blocks.extend(
                    loss.iter().flat_map(|loss| loss.blocks().map(|block| (candidate.path.clone(), block))),
                );
            }
        }
        Ok(blocks)
    }
}
