//! What a commit may do to the SAIPEN workspace.
//!
//! Real workspaces are often invalid, so only the faults that a commit adds are mentioned, and they never
//! refuse it. Losing lines of the log does.

mod log;

use anyhow::Result;
use bstr::ByteSlice;

use self::log::{is_log, refuse_dropped_lines};
use crate::git::{PathChange, Repo};
use crate::model::{Entry, ObjectId, RepoPath, counted};
use crate::saipen::check::{self, Level};
use crate::saipen::{FOLDER, Files};

const SHOWN: usize = 5;

/// The warnings for a commit of `changes` on `base_tree`, or a refusal.
pub fn check_commit(repo: &Repo, base_tree: ObjectId, changes: &[PathChange]) -> Result<Vec<String>> {
    let checked: Vec<_> =
        changes.iter().filter_map(|change| Some((covered(&change.path)?, change))).collect();
    if checked.is_empty() {
        return Ok(Vec::new());
    }
    let content =
        |entry: Option<Entry>| entry.filter(|entry| entry.mode.is_file()).map(|entry| repo.blob(entry.id));
    let mut before = Files::default();
    for (path, entry) in repo.files_below(base_tree, &FOLDER.into())? {
        if let Some((name, bytes)) = covered(&path).and_then(|name| Some((name, content(Some(entry))?))) {
            before.0.insert(name.to_owned(), bytes?);
        }
    }
    let mut after = before.clone();
    for (name, change) in &checked {
        match content(change.new).transpose()? {
            Some(bytes) => after.0.insert((*name).to_owned(), bytes),
            None => after.0.remove(*name),
        };
    }
    for (name, _) in checked.iter().filter(|(name, _)| is_log(name)) {
        refuse_dropped_lines(repo, name, &before, &after)?;
    }
    if after.0.is_empty() {
        return Ok(Vec::new());
    }
    let mut faults = check::project(&after).1;
    faults.retain(|fault| fault.level == Level::Error);
    if !faults.is_empty() && !before.0.is_empty() {
        faults = check::added(&check::project(&before).1, faults);
    }
    let mut warnings: Vec<String> = faults
        .iter()
        .take(SHOWN)
        .map(|fault| format!("{}:{}: {}", fault.file, fault.line, fault.message))
        .collect();
    if faults.len() > SHOWN {
        warnings.push(format!(
            "and {}; `saiguard validate` lists them",
            counted(faults.len() - SHOWN, "more fault")
        ));
    }
    Ok(warnings)
}

fn covered(path: &RepoPath) -> Option<&str> {
    let path = path.as_bytes();
    path.starts_with_str(FOLDER).then(|| path.to_str().ok().filter(|path| check::covers(path)))?
}
