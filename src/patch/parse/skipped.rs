//! Text around a diff which shows that the diff is not the whole change.

use bstr::ByteSlice;

use super::Reader;
use crate::model::FileMode;
use crate::patch::Rejection;

/// Such as `[... output truncated ...]` or `... (38 more lines)`.
fn marks_a_cut(line: &[u8]) -> bool {
    let line = line.trim_ascii().to_ascii_lowercase();
    ["[", "(", "<", "...", "…"].iter().any(|start| line.starts_with_str(start))
        && ["truncated", "more lines", "lines omitted", "more files"]
            .iter()
            .any(|words| line.contains_str(words))
}

/// The number in the last line of `git diff --stat`.
fn files_changed(line: &[u8]) -> Option<usize> {
    let (number, rest) = line.strip_prefix(b" ")?.split_once_str(" ")?;
    rest.starts_with(b"files changed, ").then(|| number.to_str().ok()?.parse().ok())?
}

impl Reader<'_> {
    /// Refuses to pass over the current line as prose if a part of the change would go with it.
    pub(super) fn check_skipped(&self, follows_a_diff: bool) -> Result<(), Rejection> {
        let line = self.line(self.at).trim_ascii_end();
        let starts = |starts: &[&str]| starts.iter().any(|start| line.starts_with_str(start));
        let mode = |start: &str| FileMode::from_octal(line.strip_prefix(start.as_bytes())?);
        let next = self.line(self.at + 1);
        let fault = if starts(&["*** Add File:", "*** Delete File:", "*** Update File:", "*** Move to:"])
            && !self.starts_section(self.at + 1)
            || line == b"<<<<<<< SEARCH"
        {
            "starts a change that is not written as a unified diff"
        } else if (starts(&["rename from "]) && next.starts_with(b"rename to "))
            || (starts(&["copy from "]) && next.starts_with(b"copy to "))
            || mode("new mode ").is_some()
            || mode("new file mode ").is_some_and(|mode| mode != FileMode::Regular)
        {
            "has no `diff --git` line above it to say which file it is about"
        } else if starts(&["Submodule "]) && line.contains_str("..") && line.ends_with(b":") {
            "sums up a change to a submodule, which `git diff --submodule=short` would give"
        } else if follows_a_diff && marks_a_cut(line) {
            "says that it is cut off"
        } else {
            return Ok(());
        };
        Err(self.invalid(self.at, fault))
    }

    /// A diff that is cut off between two files shows it only against the summary above it.
    pub(super) fn check_summaries(&self, files: usize) -> Result<(), Rejection> {
        let above = (0..self.lines.len()).take_while(|at| !self.starts_section(*at));
        match above.filter(|_| files > 0).find(|at| files_changed(self.line(*at)) > Some(files)) {
            Some(at) => Err(self.invalid(at, "counts more files than follow, so it is cut off")),
            None => Ok(()),
        }
    }
}
