//! The answers of `savepoint fmt` and `savepoint new`.

use serde::Serialize;

use super::from_here;
use crate::model::{RepoPath, counted};
use crate::report::style::note;

#[derive(Debug, Serialize)]
pub struct Formatting {
    /// The files that were rewritten or, in a check, would be.
    pub changed: Vec<RepoPath>,
    /// Errors that formatting does not put right.
    #[serde(rename = "errors_left")]
    pub left: usize,
}

impl Formatting {
    pub fn text(&self, here: &RepoPath, check_only: bool) -> String {
        let verb = if check_only { "would format" } else { "formatted" };
        self.changed.iter().map(|path| [verb, " ", &from_here(path, here), "\n"].concat()).collect()
    }

    pub fn remark(&self) -> String {
        if self.left == 0 {
            return String::new();
        }
        note(format_args!(
            "{} cannot be fixed safely; see `saiguard savepoint check`",
            counted(self.left, "error")
        ))
    }
}

#[derive(Debug, Serialize)]
pub struct Created {
    /// `None` if it was only printed.
    pub path: Option<RepoPath>,
    pub timestamp: String,
    /// The timestamp of the savepoint that it cites.
    pub cites: Option<String>,
    pub text: String,
}

impl Created {
    /// The savepoint itself, or the file that it went to.
    pub fn answer(&self, here: &RepoPath) -> String {
        self.path.as_ref().map_or_else(|| self.text.clone(), |path| from_here(path, here) + "\n")
    }
}
