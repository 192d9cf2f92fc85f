//! A verdict, with the facts that explain it.

use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

use super::{On, Sensitive};
use crate::model::{ObjectId, Owner, RepoPath};
use crate::patch::{Rejection, Repairs};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Pass,
    Fail,
    /// The check that fails also fails without the change.
    BrokenBefore,
    Timeout,
    Conflict,
    AlreadyApplied,
    Invalid,
    /// It applies, and no check was run.
    Unchecked,
}

impl Verdict {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Pass => "pass",
            Self::Fail => "fail",
            Self::BrokenBefore => "broken-before",
            Self::Timeout => "timeout",
            Self::Conflict => "conflict",
            Self::AlreadyApplied => "already-applied",
            Self::Invalid => "invalid",
            Self::Unchecked => "unchecked",
        }
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

impl From<&Rejection> for Verdict {
    fn from(rejection: &Rejection) -> Self {
        match rejection {
            Rejection::Invalid(_) => Self::Invalid,
            Rejection::Conflict(_) => Self::Conflict,
            Rejection::AlreadyApplied => Self::AlreadyApplied,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CheckResult {
    Passed,
    /// With its exit code, unless a signal ended it.
    Failed(Option<i32>),
    TimedOut,
}

#[derive(Clone, Debug)]
pub struct CheckRun {
    pub command: String,
    pub result: CheckResult,
    pub took: Duration,
    /// `None` for a pass that was remembered and not run again.
    pub log: Option<PathBuf>,
    /// The end of its output, unless it passed.
    pub tail: Vec<u8>,
}

/// What the checks said of one tree. They stop at the first that does not pass.
#[derive(Clone, Debug)]
pub struct Checked {
    pub verdict: Verdict,
    pub runs: Vec<CheckRun>,
    /// The failing check's run without the change.
    pub before: Option<CheckRun>,
}

/// Someone's uncommitted change to a file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct UncommittedLines {
    pub path: RepoPath,
    /// First and last line in the working file; `None` for the file as a whole.
    pub lines: Option<(usize, usize)>,
    pub owner: Owner,
}

#[derive(Clone, Debug)]
pub struct Outcome {
    pub id: String,
    pub sub: Option<String>,
    pub verdict: Verdict,
    pub base_head: Option<ObjectId>,
    /// What the change was put on top of.
    pub on: On,
    pub files: Vec<RepoPath>,
    pub repairs: Repairs,
    /// HEAD has moved in these files since the base, so the patch was merged.
    pub merged: bool,
    /// Why it gives no tree.
    pub rejection: Option<Rejection>,
    /// Uncommitted lines without which the patch does not fit.
    pub needs: Vec<UncommittedLines>,
    /// Why it cannot go into the working tree as that is now, and whose lines are in the way.
    pub obstacle: Option<Rejection>,
    pub overlaps: Vec<UncommittedLines>,
    pub sensitive: Vec<(RepoPath, Sensitive)>,
    pub checks: Vec<CheckRun>,
    pub before: Option<CheckRun>,
}

impl Outcome {
    pub fn unchecked(id: String, base_head: Option<ObjectId>, on: On) -> Self {
        Self {
            id,
            sub: None,
            verdict: Verdict::Unchecked,
            base_head,
            on,
            files: Vec::new(),
            repairs: Repairs::new(),
            merged: false,
            rejection: None,
            needs: Vec::new(),
            obstacle: None,
            overlaps: Vec::new(),
            sensitive: Vec::new(),
            checks: Vec::new(),
            before: None,
        }
    }

    pub fn reject(&mut self, rejection: Rejection) {
        (self.verdict, self.rejection) = ((&rejection).into(), Some(rejection));
    }

    pub fn record(&mut self, checked: Checked) {
        (self.verdict, self.checks, self.before) = (checked.verdict, checked.runs, checked.before);
    }
}
