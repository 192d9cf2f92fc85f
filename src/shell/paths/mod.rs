//! Sets of paths in the working tree, described without listing them.

mod pattern;
mod place;

use bstr::ByteSlice;
use serde::{Deserialize, Serialize};

pub(super) use pattern::split_at_wildcard;
pub use pattern::{Dialect, Pattern};
pub use place::Place;

use super::args::among;
use super::find::Search;
use super::pathspec::Pathspec;
use crate::model::RepoPath;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Paths {
    File(RepoPath),
    /// A path and everything below it.
    Tree(RepoPath),
    /// Files with one of these extensions.
    Typed {
        under: RepoPath,
        extensions: String,
    },
    /// Files whose path from `under` matches.
    Matching {
        under: RepoPath,
        pattern: Pattern,
    },
    /// What `find START` would select. With `contents`, also what lies in a selected folder.
    Found {
        under: RepoPath,
        start: String,
        search: Search,
        contents: bool,
    },
    Spec(Pathspec),
}

/// Which files count, by whether they are in git's index.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tracking {
    Any,
    Tracked,
    Untracked,
}

impl Paths {
    pub fn everything() -> Self {
        Self::Tree(RepoPath::default())
    }

    pub fn contains(&self, path: &RepoPath) -> bool {
        match self {
            Self::File(file) => path == file,
            Self::Tree(folder) => path.is_within(folder),
            Self::Typed { under, extensions } => {
                let extension = path.file_name().rsplit_once_str(".").map(|(_, extension)| extension);
                path.is_within(under)
                    && extension.is_some_and(|found| among(extensions, &found.to_str_lossy()))
            }
            Self::Matching { under, pattern } => {
                below(path, under).is_some_and(|rest| pattern.matches(&rest))
            }
            Self::Found { under, start, search, contents } => {
                below(path, under).is_some_and(|rest| search.selects(start, &rest, *contents))
            }
            Self::Spec(pathspec) => pathspec.contains(path),
        }
    }

    /// Files or folders that hold the whole set.
    pub fn bounds(&self) -> Vec<RepoPath> {
        match self {
            Self::File(under)
            | Self::Tree(under)
            | Self::Typed { under, .. }
            | Self::Matching { under, .. }
            | Self::Found { under, .. } => vec![under.clone()],
            Self::Spec(pathspec) => pathspec.bounds(),
        }
    }
}

/// The part of `path` after `folder`.
pub(super) fn below(path: &RepoPath, folder: &RepoPath) -> Option<String> {
    let rest = path.is_within(folder).then(|| &path.as_bytes()[folder.as_bytes().len()..])?;
    Some(rest.strip_prefix(b"/").unwrap_or(rest).to_str_lossy().into_owned())
}
