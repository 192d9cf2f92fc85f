//! Applies a whole patch to a tree of files.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, bail};

use super::diff::{Action, Binary, Section, Sign, counts};
use super::names::{Resolved, Resolver};
use super::safety::{behind_link, check_against, folders};
use super::text::{self, Cut, Freshness};
use super::{
    Cause, Change, Changes, File, Files, Objects, Patch, Rejection, Repair, RepairKind, Repairs, Site,
};
use crate::model::{FileMode, RepoPath};

/// How sure we are that a patch was cut from the content that it was applied to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fit {
    /// Its hunks fit, but their results also stand elsewhere, as if they had been applied to a twin.
    Doubtful,
    Loose,
    AtStatedLines,
    /// Its `index` lines name this content.
    Proven,
}

/// What the hunks are applied to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Source {
    Files,
    /// The blobs that the `index` lines name, where the repository has them.
    NamedBlobs,
}

#[derive(Debug)]
pub struct Applied {
    /// Never empty.
    pub changes: Changes,
    pub repairs: Repairs,
    pub fit: Fit,
}

struct Run<'a> {
    files: &'a dyn Files,
    objects: &'a dyn Objects,
    source: Source,
    changes: Changes,
    /// The state in which the current mail found the files, which its renames and copies refer to.
    before_mail: BTreeMap<RepoPath, Option<File>>,
    /// Paths that the current mail has written.
    written: BTreeSet<RepoPath>,
    repairs: Repairs,
    fits: Vec<Fit>,
    already_there: Vec<RepoPath>,
}

/// Fails with a [`Rejection`] unless it gives what the author meant.
pub fn apply(
    patch: &Patch,
    files: &dyn Files,
    objects: &dyn Objects,
    site: &Site,
    source: Source,
) -> Result<Applied> {
    let names = Resolver::new(&patch.sections, files, site);
    let mut run = Run {
        files,
        objects,
        source,
        changes: Changes::new(),
        before_mail: BTreeMap::new(),
        written: BTreeSet::new(),
        repairs: patch.repairs.clone(),
        fits: Vec::new(),
        already_there: Vec::new(),
    };
    for mail in patch.sections.chunk_by(|a, b| a.mail == b.mail) {
        run.before_mail =
            run.changes.iter().map(|(path, change)| (path.clone(), change.after.clone())).collect();
        run.written.clear();
        // Every name is checked before any content, so that a forbidden path is what gets reported.
        let mut resolved: Vec<Resolved> = Vec::new();
        let mut so_far = BTreeSet::new();
        for section in mail {
            let exists = |path: &RepoPath| Ok(so_far.contains(path) || run.mode(path)?.is_some());
            let paths = names.resolve(section, &exists)?;
            so_far.insert(paths.new.clone());
            resolved.push(paths);
        }
        let leaving = mail
            .iter()
            .zip(&resolved)
            .filter(|(section, _)| matches!(section.action, Action::Delete | Action::Rename));
        let vacated: BTreeSet<&RepoPath> = leaving.map(|(_, paths)| &paths.old).collect();
        for path in resolved.iter().flat_map(|paths| [&paths.old, &paths.new]) {
            for folder in folders(path).filter(|folder| !vacated.contains(folder)) {
                if run.mode(&folder)? == Some(FileMode::Symlink) {
                    bail!(behind_link(path, &folder));
                }
            }
        }
        for (section, paths) in mail.iter().zip(&resolved) {
            run.section(section, paths, vacated.contains(&paths.new))?;
        }
    }
    run.finish()
}

fn mismatch(path: &RepoPath, reason: &str) -> Rejection {
    Rejection::conflict(path, Cause::Mismatch, reason)
}

impl Run<'_> {
    fn mode(&self, path: &RepoPath) -> Result<Option<FileMode>> {
        self.changes
            .get(path)
            .map_or_else(|| self.files.mode(path), |change| Ok(change.after.as_ref().map(|file| file.mode)))
    }

    fn current(&self, path: &RepoPath) -> Result<Option<File>> {
        self.changes.get(path).map_or_else(|| self.files.file(path), |change| Ok(change.after.clone()))
    }

    fn set(&mut self, path: &RepoPath, after: Option<File>) -> Result<&mut Change> {
        let change = match self.changes.entry(path.clone()) {
            std::collections::btree_map::Entry::Occupied(entry) => entry.into_mut(),
            std::collections::btree_map::Entry::Vacant(entry) => {
                entry.insert(Change { before: self.files.file(path)?, after: None, moved_from: None })
            }
        };
        change.after = after;
        Ok(change)
    }

    fn is_blob(&self, content: &[u8], id: Option<&str>) -> Result<bool> {
        let Some(id) = id else { return Ok(false) };
        Ok(self.objects.blob_id(content)?.to_string().starts_with(&id.to_ascii_lowercase()))
    }

    fn section(&mut self, section: &Section, paths: &Resolved, is_vacated: bool) -> Result<()> {
        let Resolved { old, new, .. } = paths;
        if paths.repaired {
            self.repairs.insert(Repair { path: Some(new.clone()), kind: RepairKind::Path });
        }
        let moves = matches!(section.action, Action::Rename | Action::Copy);
        let source = match self.before_mail.get(old) {
            _ if section.action == Action::Create => None,
            Some(file) if moves => file.clone(),
            None if moves => self.files.file(old)?,
            _ => self.current(old)?,
        };
        let starts_empty = |section: &Section| matches!(&section.hunks[..], [hunk] if counts(&hunk.lines).0 == 0 && hunk.stated.is_some_and(|stated| stated.0.start == 0));
        let creates = section.action == Action::Create
            || (source.is_none() && section.action == Action::Modify && starts_empty(section));
        let Some(mut source) =
            source.or_else(|| creates.then(|| File { mode: FileMode::Regular, content: Vec::new() }))
        else {
            let is_done = match (section.action, self.current(new)?) {
                (Action::Delete, _) => true,
                (Action::Rename, Some(file)) => {
                    section.hunks.is_empty() || matches!(text::apply(&section.hunks, &file.content), Ok(None))
                }
                _ => false,
            };
            if !is_done {
                bail!(mismatch(old, "there is no such file"));
            }
            self.already_there.push(new.clone());
            return Ok(());
        };
        if source.mode == FileMode::Symlink
            && section.old_mode != Some(FileMode::Symlink)
            && !section.hunks.is_empty()
        {
            bail!(behind_link(old, old));
        }
        let Some(content) = self.content(section, old, &mut source, creates)? else {
            self.already_there.push(new.clone());
            return Ok(());
        };
        if section.action == Action::Delete {
            let says_nothing =
                section.hunks.is_empty() && section.binary.is_none() && section.old_id.is_none();
            self.fits.extend(says_nothing.then_some(Fit::Loose));
            if !content.is_empty() && !says_nothing && !self.is_blob(&content, section.old_id)? {
                bail!(mismatch(old, "the patch deletes it, but it holds more than the patch shows"));
            }
            if !self.written.contains(old)
                || self.changes.get(old).is_some_and(|change| change.moved_from.is_none())
            {
                self.set(old, None)?;
            }
            return Ok(());
        }
        let mode = section
            .new_mode
            .filter(|_| creates || section.old_mode != section.new_mode)
            .unwrap_or(source.mode);
        let file = File { mode, content };
        let is_free = is_vacated && !self.written.contains(new);
        if (creates || moves)
            && !is_free
            && let Some(existing) = self.current(new)?
        {
            if existing != file || section.action == Action::Rename {
                bail!(mismatch(new, "the patch creates it, but it exists"));
            }
            self.already_there.push(new.clone());
            return Ok(());
        }
        if section.action == Action::Rename && !self.written.contains(old) {
            self.set(old, None)?;
        }
        let change = self.set(new, Some(file))?;
        if section.action == Action::Rename {
            change.moved_from = Some(old.clone());
        }
        self.written.insert(new.clone());
        Ok(())
    }

    /// What `section` makes of `source`; `None` if it has been applied already.
    fn content(
        &mut self,
        section: &Section,
        path: &RepoPath,
        source: &mut File,
        creates: bool,
    ) -> Result<Option<Vec<u8>>> {
        let is_source = creates || self.is_blob(&source.content, section.old_id)?;
        if !is_source && section.old_id != section.new_id && self.is_blob(&source.content, section.new_id)? {
            return Ok(None);
        }
        if let Some(binary) = &section.binary {
            if !is_source {
                bail!(mismatch(path, "it is not the binary file that the patch was made from"));
            }
            return self.binary(section, binary, path, &source.content).map(Some);
        }
        if section.hunks.is_empty() {
            return Ok(Some(source.content.clone()));
        }
        // The `index` line names the very content that was diffed, which settles where the hunks go.
        let is_untouched = section.action == Action::Modify && !self.changes.contains_key(path);
        if self.source == Source::NamedBlobs
            && let Some(id) = section
                .old_id
                .filter(|id| !is_source && is_untouched && id.len() >= 7 && source.mode.is_file())
            && let Some(blob) = self.objects.find_blob(id)?
            && let Ok(Some(content)) = Rejection::caught(self.text(section, path, &blob, true))?
        {
            source.content = blob;
            self.changes.insert(
                path.clone(),
                Change { before: Some(source.clone()), after: Some(source.clone()), moved_from: None },
            );
            return Ok(Some(content));
        }
        self.text(section, path, &source.content, is_source)
    }

    /// `is_source`: `content` is known to be what the diff was made from.
    fn text(
        &mut self,
        section: &Section,
        path: &RepoPath,
        content: &[u8],
        is_source: bool,
    ) -> Result<Option<Vec<u8>>> {
        let is_result = |content: &[u8]| {
            if section.action == Action::Delete {
                Ok(content.is_empty())
            } else {
                self.is_blob(content, section.new_id)
            }
        };
        let literal =
            section.new_id.filter(|_| is_source).and_then(|_| text::apply_literally(&section.hunks, content));
        let (patched, is_proven) = match literal {
            Some(patched) if is_result(&patched.content)? => (patched, true),
            _ => match text::apply(&section.hunks, content) {
                Ok(Some(patched)) => {
                    let is_proven = is_source && is_result(&patched.content)?;
                    (patched, is_proven)
                }
                Ok(None) if !is_source => return Ok(None),
                Ok(None) => bail!(mismatch(path, "the patch removes lines that the file does not have")),
                Err(misfit) => bail!(Rejection::conflict(path, misfit.cause, misfit.reason)),
            },
        };
        if !is_proven {
            let is_disproved = match section.new_id.filter(|_| is_source) {
                // For a new file, only finding the blob shows that its id was not made up.
                Some(id) if section.old_id.is_none() && patched.looks_cut != Cut::No => {
                    self.objects.find_blob(id)?.is_some_and(|blob| !blob.is_empty())
                }
                id => id.and(section.old_id).is_some(),
            };
            if patched.looks_cut == Cut::Likely || (is_disproved && patched.looks_cut == Cut::Perhaps) {
                bail!(Rejection::Invalid(format!(
                    "its diff of '{path}' is cut off: a hunk lacks changes that its header counts"
                )));
            }
            if let Some(hunk) = section.hunks.iter().find(|hunk| hunk.ends_loosely) {
                bail!(Rejection::conflict(path, Cause::Ambiguous, text::unclear_end(hunk)));
            }
            if is_disproved && patched.by_number {
                let reason = "a hunk fits in several places, and the stated one does not give the content that the `index` line names";
                bail!(Rejection::conflict(path, Cause::Ambiguous, reason));
            }
        }
        let changes_lines = section.hunks.iter().any(|hunk| hunk.has(Sign::Added) || hunk.has(Sign::Removed));
        if !changes_lines {
            bail!(Rejection::Invalid(format!("its diff of '{path}' adds and removes nothing")));
        }
        let fit = match patched.freshness {
            _ if is_source => Fit::Proven,
            Freshness::AlreadyThere => return Ok(None),
            Freshness::Doubtful => Fit::Doubtful,
            Freshness::New if patched.at_stated_lines => Fit::AtStatedLines,
            Freshness::New => Fit::Loose,
        };
        // A new file fits any tree, so it says nothing about this one.
        if !content.is_empty() {
            self.fits.push(fit);
        }
        self.repairs.extend(patched.repairs.iter().map(|kind| Repair {
            path: (*kind != RepairKind::SurroundingText).then(|| path.clone()),
            kind: *kind,
        }));
        Ok(Some(patched.content))
    }

    fn binary(&self, section: &Section, binary: &Binary, path: &RepoPath, old: &[u8]) -> Result<Vec<u8>> {
        let content = match (binary, section.new_id) {
            _ if section.action == Action::Delete => Some(Vec::new()),
            (Binary::Encoded(encoded), Some(id)) => self.objects.decode_binary(old, encoded, id)?,
            (Binary::Omitted, Some(id)) if id.len() >= 7 => self.objects.find_blob(id)?,
            _ => None,
        };
        content.ok_or_else(|| {
            Rejection::Invalid(format!(
                "the binary content of '{path}' is missing or damaged; `git diff --binary` writes it"
            ))
            .into()
        })
    }

    fn finish(mut self) -> Result<Applied> {
        self.changes.retain(|_, change| change.before != change.after);
        if self.changes.is_empty() {
            bail!(Rejection::AlreadyApplied);
        }
        if let Some(path) = self.already_there.first() {
            bail!(mismatch(path, "this part of the patch seems to be applied already, and the rest is not"));
        }
        check_against(&self.changes, self.files)?;
        // One file that is plainly unpatched shows that the patch as a whole has not been applied.
        let all_doubtful = self.fits.iter().all(|fit| *fit == Fit::Doubtful);
        let fits = self
            .fits
            .iter()
            .map(|fit| if *fit == Fit::Doubtful && !all_doubtful { Fit::Loose } else { *fit });
        Ok(Applied {
            fit: fits.min().unwrap_or(Fit::AtStatedLines),
            changes: self.changes,
            repairs: self.repairs,
        })
    }
}
