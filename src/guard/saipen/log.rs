//! A log is append-only: each of its lines must live on in the log, a sealed segment or an archive.

use std::collections::HashMap;
use std::fs;
use std::path::Path;

use anyhow::{Result, bail};
use bstr::ByteSlice;

use super::SHOWN;
use crate::git::Repo;
use crate::model::{Failure, counted, printable, shell_word};
use crate::saipen::text::clipped;
use crate::saipen::{FOLDER, Files, LOG, Log};

pub(super) fn is_log(path: &str) -> bool {
    path.rsplit('/').next().is_some_and(|name| name.starts_with("LOG")) && !path.contains("/TEMPLATE/")
}

pub(super) fn refuse_dropped_lines(repo: &Repo, path: &str, before: &Files, after: &Files) -> Result<()> {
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
    let home = path.strip_suffix(LOG).or_else(|| Some(path.rsplit_once("logs/")?.0)).unwrap_or_default();
    for (_, file) in after.below(home).filter(|(name, _)| Log::is_segment(name)) {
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
    for (_, file) in on_disk.below("").filter(|(name, _)| Log::is_segment(name)) {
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
