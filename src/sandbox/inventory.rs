//! The untracked files of the main tree that checks need: `verify.copy`, and checked-out submodules.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use bstr::ByteVec;
use globset::Glob;

use super::sha256_hex;
use crate::git::Repo;
use crate::model::{Failure, RepoPath, printable};
use crate::platform::FileStamp;

/// Every file, link and folder at or below some paths. A folder has no stamp.
pub(super) type Listing = BTreeMap<RepoPath, Option<FileStamp>>;

pub struct Inventory {
    tops: Vec<RepoPath>,
    /// For each of `tops`, where it really is: it may be a link.
    pub(super) sources: Vec<(PathBuf, Listing)>,
}

impl Inventory {
    pub(super) fn take(repo: &Repo, patterns: &[String]) -> Result<Self> {
        let mut tops = repo.submodule_paths()?;
        for pattern in patterns {
            tops.extend(expand(repo.root(), pattern)?);
        }
        tops.sort();
        tops.dedup();
        let all = tops.clone();
        tops.retain(|top| !all.iter().any(|other| other != top && top.is_within(other)));
        let mut sources = Vec::new();
        for top in &tops {
            let real = dunce::canonicalize(repo.absolute(top))?;
            let listing =
                list(&real, top).with_context(|| format!("cannot read '{top}', which the checks need"))?;
            sources.push((real, listing));
        }
        Ok(Self { tops, sources })
    }

    pub(super) fn tops(&self) -> &[RepoPath] {
        &self.tops
    }

    /// Changes when a dependency does. Bytecode comes and goes without that.
    pub fn fingerprint(&self) -> Result<String> {
        let files = self.sources.iter().flat_map(|(_, listing)| listing);
        let files: Vec<_> =
            files.filter(|(path, stamp)| stamp.is_some() && !path.as_bytes().ends_with(b".pyc")).collect();
        Ok(sha256_hex(&postcard::to_stdvec(&files)?))
    }
}

fn joined(folder: &RepoPath, name: &std::ffi::OsStr) -> RepoPath {
    let slash = if folder.is_root() { "" } else { "/" };
    RepoPath::new([folder.as_bytes(), slash.as_bytes(), &Vec::from_os_str_lossy(name)].concat())
}

/// The existing paths that `pattern` names. `*` stands for one folder's names, as in `packages/*/node_modules`.
fn expand(root: &Path, pattern: &str) -> Result<Vec<RepoPath>> {
    let parts: Vec<&str> = pattern
        .trim_end_matches("/**")
        .split(['/', '\\'])
        .filter(|part| !matches!(*part, "" | "."))
        .collect();
    let invalid = |fault: &str| Failure::cannot_run(format!("verify.copy: '{}' {fault}", printable(pattern)));
    if parts.is_empty() || parts.iter().any(|part| *part == ".." || part.eq_ignore_ascii_case(".git")) {
        bail!(invalid("is not a path inside the working tree"));
    }
    if Path::new(pattern).is_absolute() && !root.join(parts[0]).exists() && Path::new(pattern).exists() {
        bail!(invalid("is absolute").hint("give the path from the root of the working tree"));
    }
    if parts.contains(&"**") {
        bail!(invalid("has `**`").hint("write `*` for each folder, as in `packages/*/node_modules`"));
    }
    let mut found = vec![RepoPath::default()];
    for part in parts {
        let glob = part
            .contains(['*', '?', '[', '{'])
            .then(|| Glob::new(part))
            .transpose()
            .map_err(|error| invalid(&error.to_string()))?;
        let matcher = glob.map(|glob| glob.compile_matcher());
        let matches_in = |folder: &RepoPath| -> Vec<RepoPath> {
            let Some(matcher) = &matcher else { return vec![joined(folder, part.as_ref())] };
            let names = fs::read_dir(root.join(folder.to_path_buf()))
                .into_iter()
                .flatten()
                .flatten()
                .map(|entry| entry.file_name());
            names
                .filter(|name| name != ".git" && matcher.is_match(name))
                .map(|name| joined(folder, &name))
                .collect()
        };
        found =
            found.iter().flat_map(matches_in).filter(|path| root.join(path.to_path_buf()).exists()).collect();
    }
    Ok(found)
}

/// Lists what is at `place` under the name `top`, without following links or entering a `.git`.
pub(super) fn list(place: &Path, top: &RepoPath) -> std::io::Result<Listing> {
    let mut found = Vec::new();
    let mut folders = Vec::new();
    let mut note = |path: RepoPath, place: PathBuf, metadata: fs::Metadata, folders: &mut Vec<_>| {
        if metadata.is_dir() {
            folders.push((path.clone(), place));
            found.push((path, None));
        } else if metadata.is_file() || metadata.is_symlink() {
            found.push((path, Some(FileStamp::of(&metadata))));
        }
    };
    if let Ok(metadata) = place.symlink_metadata() {
        note(top.clone(), place.to_owned(), metadata, &mut folders);
    }
    while let Some((folder, place)) = folders.pop() {
        for entry in fs::read_dir(place)? {
            let entry = entry?;
            // A file that has just been removed is simply not there.
            if let Some(metadata) = entry.metadata().ok().filter(|_| entry.file_name() != ".git") {
                note(joined(&folder, &entry.file_name()), entry.path(), metadata, &mut folders);
            }
        }
    }
    Ok(found.into_iter().collect())
}
