//! The paths that no patch may write.

use anyhow::{Result, bail};
use bstr::ByteSlice;

use super::{Cause, Changes, Files, Rejection};
use crate::model::{FileMode, RepoPath, printable};

pub(super) fn outside(name: &[u8]) -> Rejection {
    Rejection::Invalid(format!("'{}' is outside the working tree", printable(name)))
}

pub(super) fn climbs(name: &[u8]) -> bool {
    parts(name).any(|part| part == b"..")
}

fn parts(name: &[u8]) -> impl Iterator<Item = &[u8]> {
    name.split(|byte| matches!(byte, b'/' | b'\\'))
}

/// Refuses a name that any file system would take into `.git`, and one that none can hold.
pub(super) fn check_name(name: &[u8]) -> Result<(), Rejection> {
    let is_git = |part: &[u8]| {
        // HFS+ ignores these code points; NTFS ignores a stream's name and final dots and spaces.
        let ignored = |c: &char| matches!(c, '\u{200c}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{206a}'..='\u{206f}' | '\u{feff}');
        let seen: String =
            part.to_str_lossy().chars().filter(|c| !ignored(c)).take_while(|c| *c != ':').collect();
        matches!(seen.trim_end_matches(['.', ' ']).to_lowercase().as_str(), ".git" | "git~1")
    };
    let fault = if name.len() > 4096 || parts(name).any(|part| part.len() > 255) || name.contains(&0) {
        "cannot be the name of a file"
    } else if parts(name).any(is_git) {
        "is inside .git"
    } else {
        return Ok(());
    };
    Err(Rejection::Invalid(format!("'{}' {fault}", printable(&name[..name.len().min(300)]))))
}

pub(super) fn folders(path: &RepoPath) -> impl Iterator<Item = RepoPath> {
    std::iter::successors(path.parent(), RepoPath::parent).filter(|folder| !folder.is_root())
}

pub(super) fn behind_link(path: &RepoPath, link: &RepoPath) -> Rejection {
    Rejection::Invalid(format!("'{path}' is reached through the symlink '{link}'"))
}

/// Refuses `changes` if, made in `files`, they would write through a link or leave a file where a folder is.
pub fn check_against(changes: &Changes, files: &dyn Files) -> Result<()> {
    for (path, change) in changes {
        let Some(after) = &change.after else { continue };
        for folder in folders(path) {
            let mode = match changes.get(&folder) {
                Some(change) => change.after.as_ref().map(|file| file.mode),
                None => files.mode(&folder)?,
            };
            match mode {
                None => {}
                Some(FileMode::Symlink) => bail!(behind_link(path, &folder)),
                Some(FileMode::Submodule) => bail!(Rejection::Invalid(format!(
                    "'{path}' is inside '{folder}', a repository of its own"
                ))),
                Some(_) => bail!(Rejection::conflict(
                    path,
                    Cause::Replaced,
                    format!("'{folder}' is a file, not a folder")
                )),
            }
        }
        let stays = |inner: &RepoPath| changes.get(inner).is_none_or(|change| change.after.is_some());
        if change.before.is_none() && files.below(path)?.iter().any(stays) {
            bail!(Rejection::conflict(path, Cause::Replaced, "a folder has this name"));
        }
        let is_bad = match after.mode {
            FileMode::Symlink => {
                after.content.is_empty()
                    || after.content.contains(&0)
                    || path.file_name().eq_ignore_ascii_case(b".gitmodules")
            }
            FileMode::Submodule => after.submodule_commit().is_none(),
            FileMode::Regular | FileMode::Executable => false,
        };
        if is_bad {
            bail!(Rejection::Invalid(format!("'{path}' is a link or submodule that git would not accept")));
        }
    }
    Ok(())
}
