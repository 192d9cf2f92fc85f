//! Walks history: the commits of a range, and the commit behind each line of a file.

use std::collections::HashMap;

use anyhow::{Context, Result, bail};
use bstr::ByteSlice;

use super::command::records;
use super::{GitCommand, Repo, Running};
use crate::model::{Failure, ObjectId, RepoPath, Timestamp, printable};

/// Which commits to list.
#[derive(Clone, Debug, Default)]
pub struct Walk {
    /// Commits and ranges; none means HEAD.
    pub revisions: Vec<String>,
    pub most: Option<usize>,
    pub paths: Vec<RepoPath>,
}

/// What git itself says of a commit.
#[derive(Clone, Debug, Default)]
pub struct Headline {
    pub author: String,
    pub at: Timestamp,
    pub subject: String,
}

pub struct LoggedCommit {
    pub id: ObjectId,
    pub parents: Vec<ObjectId>,
    pub headline: Headline,
    /// Empty for a merge.
    pub files: Vec<LineCount>,
}

pub struct LineCount {
    pub path: RepoPath,
    pub added: usize,
    pub removed: usize,
}

/// Lines that one commit brought, and that still stand together.
pub struct BlamedRun {
    pub commit: ObjectId,
    /// The file's name in that commit, and the run's first line there.
    pub path: RepoPath,
    pub first_then: usize,
    pub first_now: usize,
    pub count: usize,
}

#[derive(Default)]
pub struct Blame {
    /// In the file's order. Lines that no commit has are in no run.
    pub runs: Vec<BlamedRun>,
    pub commits: HashMap<ObjectId, Headline>,
}

impl Repo {
    /// Newest first, with each file's line counts.
    pub fn log(&self, walk: &Walk) -> Result<Vec<LoggedCommit>> {
        self.list_commits(walk, &["--numstat", "--root", "-M", "--no-textconv", "--diff-merges=off"])
    }

    /// Like `log`, without the cost of the line counts.
    pub fn commits(&self, walk: &Walk) -> Result<Vec<LoggedCommit>> {
        self.list_commits(walk, &[])
    }

    fn list_commits(&self, walk: &Walk, options: &[&str]) -> Result<Vec<LoggedCommit>> {
        if walk.revisions.is_empty() && self.head()?.is_none() {
            return Ok(Vec::new());
        }
        let output = self
            .git(["-c", "log.follow=false", "log", "-z", "--no-show-signature", "--no-notes", "--no-color"])
            .args(["--encoding=UTF-8", "--format=commit %H %P%n%at%n%aN%n%s"])
            .args(options)
            .args(walk.most.map(|most| format!("--max-count={}", most.min(i32::MAX as usize))))
            .arg("--end-of-options")
            .args(&walk.revisions)
            .paths(&walk.paths)
            // Git would otherwise flush its pipe after every commit.
            .env("GIT_FLUSH", "0")
            .attempt()?;
        if !output.status.success() {
            let range = if walk.revisions.is_empty() { "HEAD".into() } else { walk.revisions.join(" ") };
            bail!(
                Failure::cannot_run(format!("git cannot list the commits of '{}'", printable(range)))
                    .details(output.stderr.lines().map(printable))
                    .hint("name a commit or a range, such as `main..topic`; paths go after `--`")
            );
        }
        self.require_commits(&walk.revisions)?;
        parse_log(&output.stdout).context("cannot read git's list of commits")
    }

    /// `git log` passes over a file or a folder in silence.
    fn require_commits(&self, revisions: &[String]) -> Result<()> {
        if revisions.is_empty() {
            return Ok(());
        }
        let names: Vec<&str> = revisions
            .iter()
            .flat_map(|range| range.split(".."))
            .map(|name| name.trim_start_matches(['^', '.']))
            .collect();
        let kinds =
            self.git(["cat-file", "--batch-check=%(objecttype)"]).input(names.join("\n") + "\n").answer()?;
        for (name, kind) in names.iter().zip(kinds.unwrap_or_default().lines()) {
            let what = match kind {
                b"blob" => "file",
                b"tree" => "tree",
                _ => continue,
            };
            bail!(
                Failure::cannot_run(format!("'{}' names a {what}, not a commit", printable(name)))
                    .hint("name a commit or a range, such as `main..topic`; paths go after `--`")
            );
        }
        Ok(())
    }

    /// Blames `path` as `commit` has it.
    pub fn start_blame(&self, commit: ObjectId, path: &RepoPath) -> Running<Blame> {
        let command = self.blame_command().arg(commit.to_string()).paths([path]);
        Running::start(|| Ok(parse_blame(&command.output()?)))
    }

    /// Blames `content` as the next version of `path`, after HEAD and any commits being merged.
    pub fn blame_content(&self, path: &RepoPath, content: Vec<u8>) -> Result<Blame> {
        let listing = self.blame_command().args(["--contents", "-"]).input(content).paths([path]).answer()?;
        Ok(parse_blame(&listing.unwrap_or_default()))
    }

    fn blame_command(&self) -> GitCommand {
        self.git(["blame", "--incremental", "--no-textconv", "--encoding=UTF-8"]).env("GIT_FLUSH", "0")
    }
}

fn number(digits: &[u8]) -> Option<usize> {
    digits.to_str().ok()?.parse().ok()
}

fn moment(seconds: &[u8]) -> Timestamp {
    Timestamp(number(seconds).and_then(|seconds| i64::try_from(seconds).ok()?.checked_mul(1000)).unwrap_or(0))
}

fn parse_log(listing: &[u8]) -> Option<Vec<LoggedCommit>> {
    let mut commits = Vec::new();
    let mut records = records(listing);
    while let Some(record) = records.next() {
        if let Some(header) = record.strip_prefix(b"commit ") {
            let mut fields = header.splitn_str(4, "\n");
            let mut ids = fields.next()?.split_str(" ").filter_map(ObjectId::from_hex);
            let at = moment(fields.next()?);
            let [author, subject] = [fields.next()?, fields.next()?].map(|text| text.to_str_lossy().into());
            let headline = Headline { author, at, subject };
            commits.push(LoggedCommit { id: ids.next()?, parents: ids.collect(), headline, files: vec![] });
            continue;
        }
        let mut fields = record.trim_ascii_start().splitn_str(3, "\t");
        // A binary file has a dash for each count.
        let [added, removed] = [fields.next()?, fields.next()?].map(|count| number(count).unwrap_or(0));
        // A rename has no name here; the old and the new one follow.
        let path = fields.next().filter(|name| !name.is_empty()).or_else(|| records.nth(1))?;
        commits.last_mut()?.files.push(LineCount { path: RepoPath::new(path), added, removed });
    }
    Some(commits)
}

fn parse_blame(listing: &[u8]) -> Blame {
    let mut blame = Blame::default();
    let mut lines = listing.split_str("\n");
    while let Some(header) = lines.next() {
        let (mut headline, mut path) = (Headline::default(), None);
        while path.is_none()
            && let Some(line) = lines.next()
        {
            match line.split_once_str(" ") {
                Some((b"author", name)) => headline.author = name.to_str_lossy().into(),
                Some((b"author-time", seconds)) => headline.at = moment(seconds),
                Some((b"summary", subject)) => headline.subject = subject.to_str_lossy().into(),
                Some((b"filename", name)) => path = Some(RepoPath::new(unquoted(name))),
                _ => {}
            }
        }
        let mut fields = header.split_str(" ");
        let commit = fields.next().and_then(ObjectId::from_hex);
        if let Some((commit, path)) = commit.zip(path)
            && let [first_then, first_now, count] = fields.filter_map(number).collect::<Vec<_>>()[..]
        {
            // Git describes a commit only the first time.
            blame.commits.entry(commit).or_insert(headline);
            blame.runs.push(BlamedRun { commit, path, first_then, first_now, count });
        }
    }
    blame.runs.sort_by_key(|run| run.first_now);
    blame
}

/// Undoes git's C-style quoting, which `blame` has no option to leave out.
fn unquoted(name: &[u8]) -> Vec<u8> {
    let Some(quoted) = name.strip_prefix(b"\"").and_then(|rest| rest.strip_suffix(b"\"")) else {
        return name.to_vec();
    };
    let mut bytes = quoted.iter().copied();
    let next = || match bytes.next()? {
        b'\\' => Some(match bytes.next()? {
            first @ b'0'..=b'3' => (first - b'0') << 6 | (bytes.next()? & 7) << 3 | bytes.next()? & 7,
            letter => {
                (7..).zip(b"abtnvfr").find(|(_, known)| **known == letter).map_or(letter, |(code, _)| code)
            }
        }),
        plain => Some(plain),
    };
    std::iter::from_fn(next).collect()
}
