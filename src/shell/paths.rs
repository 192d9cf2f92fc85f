//! Sets of paths in the working tree, described without listing them.

use std::path::{Component, Path, PathBuf};
use std::sync::OnceLock;

use bstr::ByteSlice;
use globset::{GlobBuilder, GlobMatcher};
use serde::{Deserialize, Serialize};

use super::args::among;
use super::find::Search;
use super::pathspec::Pathspec;
use super::word::is_known;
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

/// Where an absolute path lies, seen from the working tree.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Place {
    Inside(RepoPath),
    /// A folder that holds the working tree.
    Above,
    Outside,
    Unknown,
}

impl Place {
    /// Links among the folders are followed; one at the end only with `follow`.
    pub fn of(path: &Path, root: &Path, follow: bool) -> Self {
        // No system opens a longer one.
        if path.as_os_str().len() > 4096 {
            return Self::Outside;
        }
        let mut real = PathBuf::new();
        let mut parts = path.components().peekable();
        while let Some(part) = parts.next() {
            if !is_known(part.as_ref()) {
                let related = real.starts_with(root) || root.starts_with(&real);
                return if related { Self::Unknown } else { Self::Outside };
            } else if part == Component::ParentDir {
                real.pop();
                continue;
            }
            real.push(part);
            if (follow || parts.peek().is_some()) && !root.starts_with(&real) && real.is_symlink() {
                real = dunce::canonicalize(&real).unwrap_or(real);
            }
        }
        match real.strip_prefix(root) {
            Ok(inside) if inside.iter().any(|part| part == ".git") => Self::Outside,
            Ok(inside) => Self::Inside(RepoPath::from_relative(inside)),
            Err(_) if root.starts_with(&real) => Self::Above,
            Err(_) => Self::Outside,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Dialect {
    /// `*` stays inside one folder.
    Shell,
    /// As `Shell`, with `{a,b}`: what tools that expand their own arguments accept.
    Tool,
    /// `*` also matches `/`, as in a pathspec or `find -path`.
    Loose,
}

/// A wildcard pattern, compiled when it is first used.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Pattern {
    text: String,
    dialect: Dialect,
    any_case: bool,
    #[serde(skip)]
    matcher: OnceLock<Option<GlobMatcher>>,
}

impl Pattern {
    /// No file name is this long, and the matcher cannot be built for a pattern of any size.
    const LONGEST: usize = 1024;

    pub fn new(text: &str, dialect: Dialect) -> Self {
        Self { text: text.to_owned(), dialect, any_case: false, matcher: OnceLock::new() }
    }

    pub fn in_any_case(self, any_case: bool) -> Self {
        Self { any_case, ..self }
    }

    pub fn matches(&self, name: &str) -> bool {
        let plain = |text: &str| !self.any_case && !text.contains(['*', '?', '[', '{', '\\']);
        let one_star = self.text.split_once('*').filter(|(start, end)| plain(start) && plain(end));
        if let Some((start, end)) = one_star {
            let middle = name.strip_prefix(start).and_then(|rest| rest.strip_suffix(end));
            return middle.is_some_and(|middle| self.dialect == Dialect::Loose || !middle.contains('/'));
        }
        name == self.text
            || (!plain(&self.text)
                && self
                    .matcher
                    .get_or_init(|| self.compile())
                    .as_ref()
                    .is_some_and(|glob| glob.is_match(name)))
    }

    /// Whether `name` is this very text. Git tries that first, so `[id]` also names a folder called so.
    pub fn spells(&self, name: &str) -> bool {
        let text = self.text.trim_end_matches('/');
        text == name || (self.any_case && text.eq_ignore_ascii_case(name))
    }

    fn compile(&self) -> Option<GlobMatcher> {
        if self.text.len() > Self::LONGEST || self.text.matches('{').count() > 16 {
            return None;
        }
        let text = match self.dialect {
            Dialect::Tool => self.text.clone(),
            _ => self.text.replace("\\{", "{").replace("\\}", "}").replace('{', "\\{").replace('}', "\\}"),
        };
        let glob = GlobBuilder::new(&text)
            .literal_separator(self.dialect != Dialect::Loose)
            .case_insensitive(self.any_case)
            .backslash_escape(true)
            .build();
        Some(glob.ok()?.compile_matcher())
    }
}

/// Splits a pattern into the folders before its first wildcard and the rest.
pub(super) fn split_at_wildcard<'a>(text: &'a str, wildcards: &[char]) -> Option<(&'a str, &'a str)> {
    let first = text.find(wildcards)?;
    Some(text.split_at(text[..first].rfind('/').map_or(0, |slash| slash + 1)))
}
