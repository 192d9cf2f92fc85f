//! One argument of a command, as far as it is known before the command runs.

use std::path::{Component, Path, PathBuf};
use std::rc::Rc;

use super::find::Search;
use super::paths::{Dialect, Pattern, Tracking};

/// Stands for text that only the run can supply. Bytes that are not UTF-8 decode to it too.
pub(super) const HOLE: char = char::REPLACEMENT_CHARACTER;

#[derive(Clone, Debug, Default)]
pub struct Word {
    text: Rc<str>,
    /// Set when the shell would expand wildcards. Quoted characters are escaped in it.
    glob: Option<Rc<str>>,
    listing: Option<Listing>,
}

/// File names that another command prints.
#[derive(Clone, Debug)]
pub(super) struct Listing {
    pub source: Rc<Source>,
    /// Not every name may get through, as after `grep` or `head`.
    pub filtered: bool,
}

#[derive(Debug)]
pub(super) enum Source {
    Find {
        cwd: PathBuf,
        starts: Vec<Word>,
        search: Search,
    },
    /// `reversed` marks a diff that undoes the changes in its files when it is applied as it is.
    Git {
        cwd: PathBuf,
        pathspec: Vec<Word>,
        tracking: Tracking,
        reversed: bool,
    },
    /// Names as `ls` prints them, which mean what they do in the folder of the command that takes them.
    /// With `deep`, also the files below them.
    Names {
        names: Vec<Word>,
        deep: bool,
    },
}

impl Word {
    pub fn literal(text: impl AsRef<str>) -> Self {
        Self { text: text.as_ref().into(), glob: None, listing: None }
    }

    pub fn unknown() -> Self {
        Self::literal(HOLE.to_string())
    }

    pub(super) fn listed(source: Source, filtered: bool) -> Self {
        Self { listing: Some(Listing { source: Rc::new(source), filtered }), ..Self::unknown() }
    }

    /// One name a line. Should a later command hide the text, these are still the names it can pass on.
    pub(super) fn of_names(names: Vec<Self>) -> Self {
        let text = joined(&names, "\n").into();
        Self { text, ..Self::listed(Source::Names { names, deep: false }, false) }
    }

    /// Reads text in which a backslash marks each quoted character.
    pub(super) fn from_escaped(escaped: &str) -> Self {
        let mut text = String::with_capacity(escaped.len());
        let (mut wild, mut bracket) = (false, false);
        let mut chars = escaped.chars();
        while let Some(c) = chars.next() {
            bracket |= c == '[';
            wild |= matches!(c, '*' | '?') || (bracket && c == ']');
            text.extend(if c == '\\' { chars.next() } else { Some(c) });
        }
        Self { text: text.into(), glob: wild.then(|| escaped.into()), listing: None }
    }

    /// The text, with a replacement character wherever it is unknown.
    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn known(&self) -> Option<&str> {
        (!self.text.contains(HOLE)).then_some(&self.text)
    }

    pub(super) fn listing(&self) -> Option<&Listing> {
        self.listing.as_ref().filter(|_| self.known().is_none())
    }

    pub(super) fn source(&self) -> Option<&Source> {
        self.listing.as_ref().map(|listing| &*listing.source)
    }

    pub(super) fn filtered(&self) -> Self {
        let listing = self.listing.clone().map(|listing| Listing { filtered: true, ..listing });
        Self { listing, ..Self::unknown() }
    }

    /// The words that the shell makes of this one in `cwd`: its matches, or itself if there are none.
    pub fn expanded(&self, cwd: &Path) -> Vec<Self> {
        let Some(glob) = self.glob.as_deref().filter(|_| self.known().is_some()) else {
            return vec![self.clone()];
        };
        let mut found = vec![String::new()];
        for (position, part) in glob.split('/').enumerate() {
            let separator = if position == 0 { "" } else { "/" };
            let name = Self::from_escaped(part);
            if name.glob.is_none() {
                found = found.iter().map(|folder| format!("{folder}{separator}{}", name.text)).collect();
                continue;
            }
            let pattern = Pattern::new(part, Dialect::Shell);
            let matches_in = |folder: &String| {
                let folder = format!("{folder}{separator}");
                (std::fs::read_dir(cwd.join(&folder)).into_iter().flatten().flatten())
                    .map(|entry| entry.file_name().to_string_lossy().into_owned())
                    .filter(|entry| {
                        (part.starts_with('.') || !entry.starts_with('.')) && pattern.matches(entry)
                    })
                    .map(|entry| format!("{folder}{entry}"))
                    .collect::<Vec<_>>()
            };
            found = found.iter().flat_map(matches_in).collect();
        }
        found.retain(|path| cwd.join(path).symlink_metadata().is_ok());
        found.sort();
        if found.is_empty() {
            vec![Self::literal(&self.text)]
        } else {
            found.iter().map(Self::literal).collect()
        }
    }

    /// The absolute path that this word names in `cwd`. It has holes if either has.
    pub fn path_from(&self, cwd: &Path) -> PathBuf {
        if self.text.starts_with(HOLE) {
            return unknown_folder();
        }
        cwd.join(&*self.text).components().filter(|part| *part != Component::CurDir).collect()
    }
}

pub(super) fn unknown_folder() -> PathBuf {
    PathBuf::from(format!("/{HOLE}"))
}

pub(super) fn is_known(path: &Path) -> bool {
    path.to_str().is_none_or(|text| !text.contains(HOLE))
}

pub(super) fn joined(words: &[Word], separator: &str) -> String {
    words.iter().map(Word::text).collect::<Vec<_>>().join(separator)
}
