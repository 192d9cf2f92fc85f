//! Runs the checks on trees, each job in a sandbox of its own.

use std::collections::HashMap;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use bstr::ByteSlice;

use super::passes::Passes;
use super::{CheckResult, CheckRun, Checked, Verdict};
use crate::config;
use crate::git::Repo;
use crate::model::ObjectId;
use crate::platform;
use crate::sandbox::{Sandbox, Sandboxes};

const TAIL_LINES: usize = 20;
const TAIL_BYTES: u64 = 8 << 10;

pub struct Job {
    pub id: String,
    pub tree: ObjectId,
    /// The same without the change, to tell a failure that it causes from one that was there.
    pub before: ObjectId,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Memory {
    /// A tree that has passed these checks is not checked again.
    Trust,
    Rerun,
}

#[derive(Clone, Copy)]
pub enum Progress<'a> {
    Started {
        id: &'a str,
        command: &'a str,
        without_change: bool,
    },
    /// The system offers no way to keep checks from writing to the repository.
    Unconfined,
}

pub struct Checker<'a> {
    settings: &'a config::Verify,
    sandboxes: Sandboxes,
    passes: Passes,
    progress: fn(Progress),
    /// How each check has done on the unchanged trees, which the patches of one run share.
    baselines: Mutex<HashMap<(ObjectId, usize), CheckRun>>,
}

impl<'a> Checker<'a> {
    /// `settings` must have a check.
    pub fn new(repo: &Repo, settings: &'a config::Verify, progress: fn(Progress)) -> Result<Self> {
        let sandboxes = Sandboxes::of(repo, &settings.copy)?;
        sandboxes.home.trim();
        if !crate::sandbox::is_confined() {
            progress(Progress::Unconfined);
        }
        let passes = Passes::new(&sandboxes, &settings.checks)?;
        Ok(Self { settings, sandboxes, passes, progress, baselines: Mutex::default() })
    }

    /// Results in the order of `jobs`, with up to `at_once` running together.
    pub fn check_all(&self, jobs: &[Job], at_once: usize, memory: Memory) -> Result<Vec<Checked>> {
        let next = AtomicUsize::new(0);
        let work = || -> Result<Vec<(usize, Checked)>> {
            let mut sandbox = self.sandboxes.take()?;
            let mine = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed))
                .take_while(|at| *at < jobs.len());
            mine.map(|at| Ok((at, self.check(&mut sandbox, &jobs[at], memory)?))).collect()
        };
        let mut results = std::thread::scope(|scope| {
            let others: Vec<_> = (1..at_once.min(jobs.len())).map(|_| scope.spawn(work)).collect();
            let mut results = work()?;
            for other in others {
                results.extend(other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?);
            }
            anyhow::Ok(results)
        })?;
        results.sort_by_key(|(at, _)| *at);
        Ok(results.into_iter().map(|(_, checked)| checked).collect())
    }

    fn check(&self, sandbox: &mut Sandbox, job: &Job, memory: Memory) -> Result<Checked> {
        let checks = &self.settings.checks;
        if memory == Memory::Trust && self.passes.has(job.tree) {
            let remembered = |command: &String| CheckRun {
                command: command.clone(),
                result: CheckResult::Passed,
                took: Duration::ZERO,
                log: None,
                tail: Vec::new(),
            };
            return Ok(Checked {
                verdict: Verdict::Pass,
                runs: checks.iter().map(remembered).collect(),
                before: None,
            });
        }
        sandbox.prepare(job.tree, checks)?;
        let mut checked = Checked { verdict: Verdict::Pass, runs: Vec::new(), before: None };
        for (number, command) in checks.iter().enumerate() {
            let run = self.run(sandbox, job, command, false)?;
            checked.verdict = match run.result {
                CheckResult::Passed => Verdict::Pass,
                CheckResult::TimedOut => Verdict::Timeout,
                CheckResult::Failed(_) => {
                    let before = if job.before == job.tree {
                        run.clone()
                    } else {
                        self.baseline(sandbox, job, number)?
                    };
                    let failed_before = matches!(before.result, CheckResult::Failed(_));
                    checked.before = Some(before);
                    if failed_before { Verdict::BrokenBefore } else { Verdict::Fail }
                }
            };
            checked.runs.push(run);
            if checked.verdict != Verdict::Pass {
                break;
            }
        }
        self.passes.record(job.tree, checked.verdict == Verdict::Pass)?;
        Ok(checked)
    }

    /// How check `number` does without the change. The checks before it run too: it may need what they build.
    fn baseline(&self, sandbox: &mut Sandbox, job: &Job, number: usize) -> Result<CheckRun> {
        let known = || self.baselines.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(run) = known().get(&(job.before, number)) {
            return Ok(run.clone());
        }
        sandbox.prepare(job.before, &self.settings.checks)?;
        for (at, command) in self.settings.checks[..=number].iter().enumerate() {
            let run = self.run(sandbox, job, command, true)?;
            known().insert((job.before, at), run);
        }
        Ok(known()[&(job.before, number)].clone())
    }

    fn run(&self, sandbox: &mut Sandbox, job: &Job, command: &str, without_change: bool) -> Result<CheckRun> {
        (self.progress)(Progress::Started { id: &job.id, command, without_change });
        let name: String = job
            .id
            .rsplit('/')
            .next()
            .unwrap_or_default()
            .chars()
            .filter(|c| c.is_ascii_alphanumeric() || *c == '-')
            .take(40)
            .collect();
        let (file, log) = (tempfile::Builder::new().append(platform::CHILDREN_CAN_APPEND))
            .prefix(&format!("{name}{}-", if without_change { "-before" } else { "" }))
            .suffix(".log")
            .tempfile_in(self.sandboxes.home.logs())
            .context("cannot create a log")?
            .keep()?;
        let mut shell = platform::shell();
        // With `-e`, a check of several lines fails when any of them does.
        shell
            .args([if command.trim().contains('\n') { "-ec" } else { "-c" }, command])
            .stdout(file.try_clone()?)
            .stderr(file);
        let started = Instant::now();
        let result = match sandbox.run(&mut shell, self.settings.timeout, Some(&log))? {
            Some(status) if status.success() => CheckResult::Passed,
            Some(status) => CheckResult::Failed(status.code()),
            None => CheckResult::TimedOut,
        };
        let tail = if result == CheckResult::Passed { Vec::new() } else { tail(&log)? };
        Ok(CheckRun { command: command.to_owned(), result, took: started.elapsed(), log: Some(log), tail })
    }
}

fn tail(log: &Path) -> Result<Vec<u8>> {
    let mut file = File::open(log)?;
    let length = file.metadata()?.len();
    file.seek(SeekFrom::Start(length.saturating_sub(TAIL_BYTES)))?;
    let mut bytes = Vec::new();
    file.take(TAIL_BYTES).read_to_end(&mut bytes)?;
    let lines: Vec<&[u8]> = bytes.trim_ascii_end().lines().collect();
    Ok(bstr::join("\n", &lines[lines.len().saturating_sub(TAIL_LINES)..]))
}
