//! Remembers which trees have passed which checks.

use std::fs;
use std::path::PathBuf;

use anyhow::Result;

use super::Verdict;
use crate::git::Repo;
use crate::model::ObjectId;
use crate::sandbox::{Home, Sandboxes, sha256_hex};

pub(super) struct Passes {
    folder: PathBuf,
    /// All that a result depends on besides the tree: the checks, and the dependencies that are copied in.
    conditions: String,
}

impl Passes {
    pub fn new(sandboxes: &Sandboxes, checks: &[String]) -> Result<Self> {
        Ok(Self {
            folder: sandboxes.home.passes(),
            conditions: format!("{checks:?} {}", sandboxes.inventory.fingerprint()?),
        })
    }

    fn file(&self, tree: ObjectId) -> PathBuf {
        self.folder.join(sha256_hex(format!("{tree} {}", self.conditions).as_bytes()))
    }

    pub fn has(&self, tree: ObjectId) -> bool {
        self.file(tree).exists()
    }

    /// The latest run counts: a failure wipes out an earlier pass.
    pub fn record(&self, tree: ObjectId, passed: bool) -> Result<()> {
        if passed {
            fs::write(self.file(tree), "")?;
        } else {
            crate::platform::remove_all(&self.file(tree))?;
        }
        Ok(())
    }
}

/// What the project's checks last said of each tree. It is for showing: only `Passes` spares a run.
pub struct LastVerdicts<'a> {
    folder: PathBuf,
    checks: &'a [String],
}

impl<'a> LastVerdicts<'a> {
    /// `None` where no check has ever run.
    pub fn of(repo: &Repo, checks: &'a [String]) -> Option<Self> {
        let folder = Home::of(repo).ok()?.passes();
        folder.exists().then_some(Self { folder, checks })
    }

    fn file(&self, tree: ObjectId) -> PathBuf {
        self.folder.join(sha256_hex(format!("last {tree} {:?}", self.checks).as_bytes()))
    }

    pub fn get(&self, tree: ObjectId) -> Option<Verdict> {
        let word = fs::read_to_string(self.file(tree)).ok()?;
        [Verdict::Pass, Verdict::Fail, Verdict::BrokenBefore, Verdict::Timeout]
            .into_iter()
            .find(|verdict| verdict.as_str() == word)
    }

    pub fn set(&self, tree: ObjectId, verdict: Verdict) -> Result<()> {
        crate::platform::remove_all(&self.file(tree))?;
        Ok(fs::write(self.file(tree), verdict.as_str())?)
    }
}
