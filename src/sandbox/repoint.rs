//! Turns references to the main tree into references to the sandbox.

use std::path::{Component, Path, PathBuf};

use bstr::ByteSlice;

pub(super) struct Repointer {
    /// Real folders and their stand-ins; the first that holds a path wins.
    moves: Vec<(PathBuf, PathBuf)>,
}

fn without_dots(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for part in path.components() {
        if part == Component::ParentDir {
            plain.pop();
        } else {
            plain.push(part);
        }
    }
    plain
}

impl Repointer {
    pub fn new(moves: Vec<(PathBuf, PathBuf)>) -> Self {
        Self { moves }
    }

    /// The stand-in for an absolute path, even one that reaches the main tree through a link.
    pub fn path(&self, path: &Path) -> Option<PathBuf> {
        let direct = |path: &Path| {
            self.moves
                .iter()
                .find_map(|(from, to)| Some(to.iter().chain(path.strip_prefix(from).ok()?).collect()))
        };
        path.is_absolute()
            .then(|| direct(&without_dots(path)).or_else(|| direct(&dunce::canonicalize(path).ok()?)))?
    }

    /// What the copy of the link at `original` must hold.
    pub fn link(&self, original: &Path, target: &Path, copy: &Path) -> PathBuf {
        let seen_from = |link: &Path| without_dots(&link.parent().unwrap_or(link).join(target));
        let wanted = self.path(&seen_from(original)).unwrap_or_else(|| seen_from(original));
        if seen_from(copy) == wanted { target.to_owned() } else { wanted }
    }

    /// `None` if `text` is binary or names none of the folders.
    pub fn text(&self, text: &[u8]) -> Option<Vec<u8>> {
        if text.contains(&0) {
            return None;
        }
        let is_name = |byte: &u8| byte.is_ascii_alphanumeric() || b"-_.".contains(byte) || !byte.is_ascii();
        let mut changed = Vec::with_capacity(text.len());
        let mut at = 0;
        while at < text.len() {
            let starts_here = |(from, to): &'_ (PathBuf, PathBuf)| {
                let rest = text[at..].strip_prefix(from.as_os_str().as_encoded_bytes())?;
                let is_whole = !rest.first().is_some_and(is_name) && !text[..at].last().is_some_and(is_name);
                is_whole.then(|| (text.len() - rest.len(), to.clone()))
            };
            if let Some((end, to)) = self.moves.iter().find_map(starts_here) {
                changed.extend(to.as_os_str().as_encoded_bytes());
                at = end;
            } else {
                changed.push(text[at]);
                at += 1;
            }
        }
        (changed.as_bstr() != text).then_some(changed)
    }
}
