//! The plumbing of a commit: its message, its object, and moving HEAD to it.

use std::path::Path;

use anyhow::Result;
use bstr::ByteSlice;

use super::Repo;
use super::coprocess::Coprocess;
use crate::model::ObjectId;

/// Reading more commits than this takes longer than asking git.
const NEAR: usize = 64;

pub struct NewCommit<'a> {
    pub tree: ObjectId,
    pub parents: &'a [ObjectId],
    pub message: &'a [u8],
    /// An author line to keep, as when amending.
    pub author: Option<&'a [u8]>,
    /// `Some` signs, with the key if that is not empty.
    pub signing_key: Option<&'a str>,
}

/// HEAD is locked and known to be where it was expected. Dropping this leaves it there.
pub struct PreparedMove(Coprocess);

impl PreparedMove {
    pub fn commit(mut self) -> Result<()> {
        self.0.ask("commit\n", 1).map(drop)
    }
}

/// Trims trailing spaces and surplus blank lines, as `git commit -m` does.
pub fn tidy_message(message: &[u8]) -> Vec<u8> {
    let is_space = |letter| matches!(letter, ' ' | '\t' | '\r');
    let lines: Vec<&[u8]> = message.split_str("\n").map(|line| line.trim_end_with(is_space)).collect();
    let paragraphs = lines.split(|line| line.is_empty()).filter(|paragraph| !paragraph.is_empty());
    bstr::join("\n", paragraphs.map(|paragraph| [bstr::join("\n", paragraph), b"\n".to_vec()].concat()))
}

impl Repo {
    /// Adds `Key: value` lines to the message in `file`, unless it has them.
    pub fn add_trailers(&self, file: &Path, trailers: &[String]) -> Result<()> {
        // Nothing in our messages is a comment, and trailers would go above one.
        let command = self.git([
            "-c",
            "core.commentChar=\x01",
            "interpret-trailers",
            "--in-place",
            "--no-divider",
            "--if-exists=addIfDifferent",
        ]);
        command
            .args(trailers.iter().map(|trailer| format!("--trailer={trailer}")))
            .arg(file)
            .output()
            .map(drop)
    }

    /// `Name <email>`.
    pub fn committer(&self) -> Result<String> {
        let line = self.git(["var", "GIT_COMMITTER_IDENT"]).output()?;
        Ok(line[..line.rfind_byte(b'>').map_or(0, |end| end + 1)].to_str_lossy().into_owned())
    }

    pub fn write_commit(&self, new: &NewCommit) -> Result<ObjectId> {
        let mut command = self.git(["commit-tree", &new.tree.to_string()]).input(new.message);
        for parent in new.parents {
            command = command.args(["-p", &parent.to_string()]);
        }
        if let Some((name, rest)) = new.author.and_then(|line| line.split_once_str(" <"))
            && let Some((email, date)) = rest.split_once_str("> ")
        {
            command = (command.env("GIT_AUTHOR_NAME", name.to_os_str_lossy()))
                .env("GIT_AUTHOR_EMAIL", email.to_os_str_lossy())
                .env("GIT_AUTHOR_DATE", format!("@{}", date.to_str_lossy()));
        }
        command.args(new.signing_key.map(|key| format!("-S{key}"))).object_id()
    }

    /// Locks HEAD for a move from `old` to `new`. Fails if it is elsewhere by now, or locked.
    pub fn prepare_move(&self, old: Option<ObjectId>, new: ObjectId, reflog: &[u8]) -> Result<PreparedMove> {
        let old = old.map_or_else(|| "0".repeat(new.as_bytes().len() * 2), |id| id.to_string());
        let command = self.git(["update-ref", "--stdin", "-m"]).arg(reflog.to_os_str_lossy());
        let mut git = Coprocess::start(command)?;
        git.ask(&format!("start\nupdate HEAD {new} {old}\nprepare\n"), 2)?;
        Ok(PreparedMove(git))
    }

    /// How many commits `tip` has that `base` lacks; `None` if git no longer has `base`.
    pub fn commits_since(&self, base: Option<ObjectId>, tip: ObjectId) -> Result<Option<usize>> {
        if base == Some(tip) {
            return Ok(Some(0));
        }
        let mut at = Some(tip);
        // Mostly it is a few plain commits back, which is told without starting git.
        for count in 1..=NEAR {
            let commit = at.and_then(|id| self.library.as_ref().and_then(|_| self.commit_if_at_hand(id)));
            let Some(commit) = commit.filter(|commit| commit.parents.len() < 2) else { break };
            at = commit.parents.first().copied();
            if at == base {
                return Ok(Some(count));
            }
        }
        let command =
            self.git(["rev-list", "--count", &tip.to_string()]).args(base.map(|base| format!("^{base}")));
        Ok(command.answer()?.and_then(|count| count.to_str().ok()?.parse().ok()))
    }

    /// A patch from one tree to another that `git apply` takes.
    pub fn patch_between(&self, old: ObjectId, new: ObjectId) -> Result<Vec<u8>> {
        self.git(["diff-tree", "-p", "--binary", "-M", &old.to_string(), &new.to_string()]).output()
    }
}
