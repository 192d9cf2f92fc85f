//! Generates a repository, and times two commands in alternation so that both meet the same machine.

use std::ffi::OsString;
use std::fmt::Write;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use crate::common::{BINARY, TestRepo};

const FILES_IN_A_FOLDER: usize = 25;

pub struct Bench {
    /// `files` committed source files, and our hooks. An area leaves it clean for the next.
    pub repo: TestRepo,
    pub files: usize,
    binary: OsString,
    filter: Option<String>,
}

impl Bench {
    pub fn new(files: usize) -> Self {
        let repo = TestRepo::empty();
        for file in 0..files {
            let mut text = String::new();
            for function in 0..10 {
                let _ = writeln!(text, "fn item_{file}_{function}() -> usize {{\n    {function}\n}}\n");
            }
            repo.write(&Self::path(file), text);
        }
        // Git re-reads files that are as new as its index, which a real checkout has few of.
        std::thread::sleep(Duration::from_millis(1100));
        repo.commit_all("base");
        repo.git(&["gc", "-q"]).ok();
        let binary = std::env::var_os("SAIGUARD_BENCH_BINARY").unwrap_or_else(|| BINARY.into());
        let bench =
            Self { repo, files, binary, filter: std::env::args().skip(1).find(|arg| !arg.starts_with('-')) };
        time(&mut bench.saiguard(&["install", "--agent", "claude"]));
        println!("\n{:44} {:>9} {:>9} {:>7}  against", format!("{files} files"), "ms", "other ms", "ratio");
        bench
    }

    /// The path of generated file number `file`.
    pub fn path(file: usize) -> String {
        let folder = file / FILES_IN_A_FOLDER;
        format!("src/part{}/module{}/file{file}.rs", folder / 40, folder % 40)
    }

    pub fn saiguard(&self, args: &[&str]) -> Command {
        let mut command = self.repo.command(&self.binary);
        command.args(args);
        command
    }

    pub fn git(&self, args: &[&str]) -> Command {
        let mut command = self.repo.command("git");
        command.args(args);
        command
    }

    /// Whether the command line asks for the case called `name`.
    pub fn wants(&self, name: &str) -> bool {
        self.filter.as_ref().is_none_or(|word| name.contains(word))
    }

    /// Each closure prepares one round, and returns how long its measured part took.
    pub fn compare(
        &self,
        name: &str,
        mut ours: impl FnMut() -> Duration,
        against: &str,
        mut theirs: impl FnMut() -> Duration,
    ) {
        if !self.wants(name) {
            return;
        }
        let (started, mut rounds) = (Instant::now(), [Vec::new(), Vec::new()]);
        while rounds[0].len() < 5 || (rounds[0].len() < 101 && started.elapsed() < Duration::from_secs(6)) {
            rounds[0].push(ours());
            rounds[1].push(theirs());
        }
        let [ours, theirs] = rounds.map(|mut times| {
            times.sort();
            times[times.len() / 2].as_secs_f64() * 1000.0
        });
        println!("{name:44} {ours:9.1} {theirs:9.1} {:7.2}  {against}", ours / theirs);
    }

    /// Drops whatever is uncommitted.
    pub fn clean_up(&self) {
        self.repo.sh("git reset -q --hard; git clean -qfd").ok();
        time(&mut self.saiguard(&["status"]));
    }
}

/// How long `command` takes. It must succeed.
pub fn time(command: &mut Command) -> Duration {
    time_with_input(command, "")
}

/// `input` must fit a pipe's buffer.
pub fn time_with_input(command: &mut Command, input: &str) -> Duration {
    let started = Instant::now();
    let mut child =
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let _ = std::io::Write::write_all(&mut child.stdin.take().unwrap(), input.as_bytes());
    let output = child.wait_with_output().unwrap();
    let took = started.elapsed();
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    took
}
