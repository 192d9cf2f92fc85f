//! Reads the arguments that several commands share: paths, line ranges and owners.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use bstr::ByteSlice;

use crate::git::Repo;
use crate::model::{Actor, Failure, RepoPath, printable};
use crate::tracker::Target;
use crate::weave::{LineRange, Lines};

pub fn typed_paths(repo: &Repo, typed: &[PathBuf]) -> Result<Vec<RepoPath>> {
    typed.iter().map(|path| repo.typed_path(path)).collect()
}

/// An agent's name, or a word for the person.
pub fn actor(typed: &str) -> Result<Actor, Failure> {
    let is_person = ["person", "unattributed"].iter().any(|word| typed.eq_ignore_ascii_case(word));
    if is_person { Ok(Actor::Person) } else { typed.parse().map(Actor::Agent) }
}

/// `PATH` or `PATH:LINES`, where LINES is like `3` or `10-14,20`. A file whose own name looks like that wins.
pub fn targets(repo: &Repo, typed: &[PathBuf]) -> Result<Vec<Target>> {
    typed.iter().map(|typed| target(repo, typed)).collect()
}

fn target(repo: &Repo, typed: &Path) -> Result<Target> {
    let is_lines = |text: &[u8]| {
        text.first().is_some_and(u8::is_ascii_digit)
            && text.iter().all(|byte| b"0123456789-, ".contains(byte))
    };
    let split = typed.as_os_str().as_encoded_bytes().rsplit_once_str(":");
    let Some((path, lines)) = split.filter(|(_, lines)| is_lines(lines) && typed.symlink_metadata().is_err())
    else {
        return Ok(Target { path: repo.typed_path(typed)?, lines: Lines::All });
    };
    let path = repo.typed_path(&path.to_path_lossy())?;
    let Some(ranges) = lines.to_str_lossy().split(',').map(range).collect() else {
        let failure = Failure::cannot_run(format!("'{}' is not a list of lines", printable(lines)));
        bail!(failure.hint("write lines as in `src/lib.rs:3` or `src/lib.rs:10-14,20`, counting from 1"));
    };
    if repo.absolute(&path).is_dir() {
        bail!(Failure::cannot_run(format!("'{path}' is a folder, which has no lines")));
    }
    Ok(Target { path, lines: Lines::Ranges(ranges) })
}

fn range(text: &str) -> Option<LineRange> {
    let (first, last) = text.split_once('-').unwrap_or((text, text));
    Some((first.trim().parse().ok()?, last.trim().parse().ok()?))
        .filter(|(first, last)| (1..=*last).contains(first))
}
