//! Where an absolute path lies, seen from the working tree.

use std::path::{Component, Path, PathBuf};

use crate::model::RepoPath;
use crate::shell::word::is_known;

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
