//! Times commands in alternation, so that all meet the same machine, and prints the rows.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use crate::common::{BINARY, Ran, TestRepo};
use crate::trees;

const FILES_IN_A_FOLDER: usize = 25;
pub const DIRTY_FILES: usize = 20;

/// Prepares one round, and returns how long its measured part took.
pub type Round<'a> = &'a mut dyn FnMut() -> Duration;

/// A git command that shows what the least possible cost is.
#[derive(Clone, Copy)]
pub enum Floor {
    /// For work that should not grow with the tree.
    RevParse,
    /// For work that has to look at every file.
    Status,
}

pub struct Bench {
    /// `files` generated source files, and our hooks. An area leaves it clean for the next.
    pub repo: TestRepo,
    pub files: usize,
    pub binary: PathBuf,
    base: String,
    filter: Option<String>,
}

impl Bench {
    pub fn new(files: usize, real: Option<&Path>) -> Self {
        let repo = trees::generate(files, real);
        let title = format!("{} files", repo.git(&["ls-files"]).ok().stdout.lines().count());
        let binary = path_in("SAIGUARD_BENCH_BINARY").unwrap_or_else(|| BINARY.into());
        let filter = std::env::args().skip(1).find(|arg| !arg.starts_with('-'));
        let bench = Self { base: repo.head(), repo, files, binary, filter };
        time(&mut bench.saiguard(&["install", "--agent", "claude"]));
        println!("\n{title:48} {:>9} {:>9} {:>7}  against", "ms", "other ms", "ratio");
        bench
    }

    /// The path of generated file number `file`.
    pub fn path(file: usize) -> String {
        let folder = file / FILES_IN_A_FOLDER;
        format!("src/part{}/module{}/file{file}.rs", folder / 40, folder % 40)
    }

    /// The files that other agents change, spread over the tree. Numbers 0 to 3 are left for the cases.
    pub fn dirty_files(&self) -> impl Iterator<Item = usize> {
        (4..self.files).step_by(self.files / DIRTY_FILES).take(DIRTY_FILES)
    }

    /// The same files in another repository, so that a peer and saiguard never see each other's work.
    pub fn twin(&self) -> TestRepo {
        trees::twin(&self.repo, &self.base)
    }

    /// `program`, with the measured saiguard first on its PATH.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = self.repo.command(program);
        let usual = command.get_envs().find(|(name, _)| *name == "PATH").and_then(|(_, path)| path).unwrap();
        let first = self.binary.parent().unwrap().to_owned();
        let path = std::env::join_paths([first].into_iter().chain(std::env::split_paths(usual))).unwrap();
        command.env("PATH", path);
        command
    }

    pub fn saiguard(&self, args: &[&str]) -> Command {
        let mut command = self.command(&self.binary);
        command.args(args);
        command
    }

    pub fn git(&self, args: &[&str]) -> Command {
        let mut command = self.command("git");
        command.args(args);
        command
    }

    pub fn sh(&self, script: &str) {
        time(self.command("sh").args(["-ec", script]));
    }

    /// `agent` adds a line to each of `files`.
    pub fn append(&self, agent: &str, files: impl IntoIterator<Item = usize>) -> Duration {
        let paths: Vec<String> = files.into_iter().map(Self::path).collect();
        let script = format!("for file in {}; do printf '{}' >> $file; done", paths.join(" "), new_line());
        time(&mut self.saiguard(&["run", "--as", agent, "--", "sh", "-c", &script]))
    }

    /// Whether the command line asks for the case called `name`.
    pub fn wants(&self, name: &str) -> bool {
        self.filter.as_ref().is_none_or(|word| name.contains(word))
    }

    pub fn wants_any(&self, names: &[&str]) -> bool {
        names.iter().any(|name| self.wants(name))
    }

    /// On a large tree, a case that takes minutes runs only if the command line names it.
    pub fn wants_slow(&self, name: &str) -> bool {
        self.wants(name) && (self.files <= 5000 || self.filter.is_some())
    }

    /// Each closure is a [`Round`].
    pub fn compare(
        &self,
        name: &str,
        mut ours: impl FnMut() -> Duration,
        against: &str,
        mut theirs: impl FnMut() -> Duration,
    ) {
        if self.wants(name) {
            let [ours, theirs] = medians([&mut ours, &mut theirs]);
            print_row(name, ours, theirs, against);
        }
    }

    pub fn compare_to(&self, floor: Floor, name: &str, ours: impl FnMut() -> Duration) {
        let (against, args): (_, &[&str]) = match floor {
            Floor::RevParse => ("git rev-parse HEAD", &["rev-parse", "HEAD"]),
            Floor::Status => ("git status", &["--no-optional-locks", "status", "--porcelain"]),
        };
        self.compare(name, ours, against, || time(&mut self.git(args)));
    }

    /// Drops whatever is uncommitted.
    pub fn clean_up(&self) {
        self.sh("git reset -q --hard; git clean -qfd; saiguard status");
    }
}

/// The file or folder that an environment variable names, if it is set.
pub fn path_in(variable: &str) -> Option<PathBuf> {
    let path = std::path::absolute(std::env::var_os(variable).filter(|path| !path.is_empty())?).unwrap();
    assert!(path.exists(), "{variable}: there is no {}", path.display());
    Some(path)
}

/// A number that no earlier call gave.
pub fn serial() -> usize {
    static NEXT: AtomicUsize = AtomicUsize::new(1);
    NEXT.fetch_add(1, Ordering::Relaxed)
}

pub fn new_line() -> String {
    format!("// line {}\n", serial())
}

/// In milliseconds, from 11 to 101 rounds of each; from 5 if they are very slow.
pub fn medians<const N: usize>(mut contenders: [Round; N]) -> [f64; N] {
    let (started, mut times) = (Instant::now(), [const { Vec::new() }; N]);
    for round in 0..101 {
        let seconds = if round < 11 { 30 } else { 3 * N as u64 };
        if round >= 5 && started.elapsed() > Duration::from_secs(seconds) {
            break;
        }
        for (contender, times) in contenders.iter_mut().zip(&mut times) {
            times.push(contender());
        }
    }
    times.map(|mut times| {
        times.sort();
        times[times.len() / 2].as_secs_f64() * 1000.0
    })
}

pub fn print_row(name: &str, ours: f64, theirs: f64, against: &str) {
    println!("{name:48} {ours:9.1} {theirs:9.1} {:7.2}  {against}", ours / theirs);
}

/// How long `command` takes. It must succeed.
pub fn time(command: &mut Command) -> Duration {
    time_with_input(command, "")
}

pub fn time_with_input(command: &mut Command, input: &str) -> Duration {
    time_and_hear(command, input).0
}

/// Also gives what `command` printed. `input` must fit a pipe's buffer.
pub fn time_and_hear(command: &mut Command, input: &str) -> (Duration, Ran) {
    let started = Instant::now();
    let mut child =
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let _ = std::io::Write::write_all(&mut child.stdin.take().unwrap(), input.as_bytes());
    let output = child.wait_with_output().unwrap();
    let took = started.elapsed();
    let ran = Ran::from(output);
    assert_eq!(ran.code, Some(0), "{command:?}: {}{}", ran.stdout, ran.stderr);
    (took, ran)
}
