//! Spells a path as an ignore rule, and lists what the rules cover.

use anyhow::Result;

use super::GitCommand;
use super::command::records;
use crate::model::RepoPath;

/// The rule for `path`, less its leading `/`. `?` stands for a byte that a line of text cannot hold.
pub fn ignore_rule(path: &RepoPath) -> String {
    let mut rule = String::new();
    for chunk in path.as_bytes().utf8_chunks() {
        for c in chunk.valid().chars() {
            rule.extend("*?[\\ ".contains(c).then_some('\\'));
            rule.push(if matches!(c, '\n' | '\r') { '?' } else { c });
        }
        rule.extend(chunk.invalid().iter().map(|_| '?'));
    }
    rule
}

/// Ignored files, and ignored folders as a whole.
pub(super) fn list_ignored(ls_files: GitCommand) -> Result<Vec<RepoPath>> {
    let listing =
        ls_files.args(["-z", "--others", "--ignored", "--exclude-standard", "--directory"]).output()?;
    Ok(records(&listing).map(|name| RepoPath::new(name.strip_suffix(b"/").unwrap_or(name))).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_never_turns_into_wildcards_or_a_second_rule() {
        assert_eq!(ignore_rule(&RepoPath::new(*b"d/[a]*?\\ ")), r"d/\[a]\*\?\\\ ");
        assert_eq!(ignore_rule(&RepoPath::new(*b"x\nsrc\xff")), "x?src?");
    }
}
