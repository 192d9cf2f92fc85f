//! What a commit may do to the SAIPEN workspace.
//!
//! Real workspaces are often invalid, so only the faults that a commit adds are mentioned, and they never
//! refuse it. Losing lines of the log does.

use std::collections::HashMap;
use std::fs;
use std::path::Path;

use anyhow::{Result, bail};
use bstr::ByteSlice;

use crate::git::{PathChange, Repo};
use crate::model::{Entry, Failure, ObjectId, RepoPath, counted, printable, shell_word};
use crate::saipen::check::{self, Level};
use crate::saipen::text::clipped;
use crate::saipen::{FOLDER, Files, LOG, Log};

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

fn is_log(path: &str) -> bool {
    path.rsplit('/').next().is_some_and(|name| name.starts_with("LOG")) && !path.contains("/TEMPLATE/")
}

fn refuse_dropped_lines(repo: &Repo, path: &str, before: &Files, after: &Files) -> Result<()> {
    let Some(old) = before.get(path) else { return Ok(()) };
    if after.get(path).is_some_and(|new| old.ends_with(b"\n") && new.starts_with(old)) {
        return Ok(());
    }
    // Both sides of a merge have used the same ids, so settling the conflict has to rewrite lines.
    if old.lines().any(|line| line.starts_with(b"<<<<<<< ")) {
        return Ok(());
    }
    let old = Log::of([(LOG, old)]);
    let mut dropped: HashMap<&str, usize> =
        old.segments[0].lines().map(|(at, line)| (line.trim(), at)).collect();
    let home = path.rsplit_once("logs/").or_else(|| path.rsplit_once(LOG)).map_or("", |(home, _)| home);
    let is_segment = |name: &str| name == LOG || Log::sealed_number(name).is_some();
    for (_, file) in after.below(home).filter(|(name, _)| is_segment(name)) {
        strike_off(&mut dropped, file);
    }
    // A log that git merely stops tracking is still there. Projects often ignore their archives.
    if after.get(path).is_none() {
        strike_off(&mut dropped, &fs::read(repo.root().join(path)).unwrap_or_default());
    }
    for archives in [format!("{home}recovery"), format!("{FOLDER}/recovery/subs")] {
        strike_off_archived(&mut dropped, &repo.root().join(archives));
    }
    if dropped.is_empty() {
        return Ok(());
    }

    let mut lines: Vec<(usize, &str)> = dropped.iter().map(|(line, at)| (*at, *line)).collect();
    lines.sort_unstable();
    let shown = lines.iter().take(SHOWN).map(|(at, line)| format!("{at}: {}", printable(clipped(line, 100))));
    let failure = Failure::refused(format!(
        "this commit drops {} from the append-only '{}'",
        counted(lines.len(), "line"),
        printable(path)
    ))
    .details(shown);
    let on_disk = Files::of_records(&repo.root().join(home)).unwrap_or_default();
    for (_, file) in on_disk.below("").filter(|(name, _)| is_segment(name)) {
        strike_off(&mut dropped, file);
    }
    bail!(if dropped.is_empty() {
        failure.hint(format!(
            "the working tree still has them: commit the logs in {} together",
            shell_word(home)
        ))
    } else {
        failure
            .hint(format!(
                "put them back from `git show {}`, and log a correction as a new event",
                shell_word(format!("HEAD:{path}"))
            ))
            .hint(format!(
                "to mend a damaged line, first keep a copy of the old log in {}",
                shell_word(format!("{home}recovery/"))
            ))
            .hint("if the workspace was wiped, `saiguard recover --from HEAD` restores it")
    })
}

/// A line counts as kept whatever became of its ending or its file's encoding.
fn strike_off(dropped: &mut HashMap<&str, usize>, file: &[u8]) {
    for (_, line) in Log::of([(LOG, file)]).segments[0].lines() {
        dropped.remove(line.trim());
    }
}

fn strike_off_archived(dropped: &mut HashMap<&str, usize>, folder: &Path) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let name = entry.file_name();
        match entry.file_type() {
            _ if dropped.is_empty() => return,
            // Upstream's journal stages a whole copy of the log for every write, which is no archive.
            Ok(kind) if kind.is_dir() && name != "ops" && name != "settled" => {
                strike_off_archived(dropped, &entry.path());
            }
            Ok(kind) if kind.is_file() && name.as_encoded_bytes().contains_str("LOG") => {
                strike_off(dropped, &fs::read(entry.path()).unwrap_or_default());
            }
            _ => {}
        }
    }
}
