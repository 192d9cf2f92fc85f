//! Real repositories and the real binary, in a cleared environment with a private HOME.

// Each test binary uses its own part of this.
#![allow(dead_code)]

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;
use tempfile::TempDir;

pub const BINARY: &str = env!("CARGO_BIN_EXE_saiguard");

pub fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures").join(name)
}

/// The folder of specifications and real data, for tests marked `#[ignore]`.
pub fn shared(name: &str) -> PathBuf {
    let default = || Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared");
    std::env::var_os("SAIGUARD_TEST_SHARED").map_or_else(default, PathBuf::from).join(name)
}

/// The lines 1 to 20, with some replaced.
pub fn numbers(replaced: &[(usize, &str)]) -> String {
    let line =
        |n: usize| replaced.iter().find(|(at, _)| *at == n).map_or(n.to_string(), |(_, text)| (*text).into());
    (1..=20).map(|n| line(n) + "\n").collect()
}

pub fn wait_until(what: &str, mut happened: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while !happened() {
        assert!(Instant::now() < deadline, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(5));
    }
}

pub struct TestRepo {
    _scratch: TempDir,
    /// Holds `home` and `repo`, and whatever a test keeps outside the working tree.
    pub top: PathBuf,
    pub root: PathBuf,
}

impl TestRepo {
    /// A folder that is no repository yet.
    pub fn plain_folder() -> Self {
        let scratch = TempDir::new().unwrap();
        let top = scratch.path().canonicalize().unwrap();
        for folder in ["home", "repo", "tmp"] {
            fs::create_dir(top.join(folder)).unwrap();
        }
        let settings = "[user]\nname = Dev\nemail = dev@example.com\n[init]\ndefaultBranch = main\n\
                        [gc]\nauto = 0\n[maintenance]\nauto = false\n[protocol \"file\"]\nallow = always\n";
        fs::write(top.join("home/.gitconfig"), settings).unwrap();
        Self { _scratch: scratch, root: top.join("repo"), top }
    }

    /// No commit and no hooks.
    pub fn empty() -> Self {
        let repo = Self::plain_folder();
        repo.git(&["init", "-q"]).ok();
        repo
    }

    /// These files committed, and no hooks.
    pub fn with_files(files: &[(&str, &str)]) -> Self {
        let repo = Self::empty();
        for (path, content) in files {
            repo.write(path, content);
        }
        repo.commit_all("base");
        repo
    }

    /// `a`, `b` and `d/c` hold the lines 1 to 20, and our hooks are installed.
    pub fn new() -> Self {
        let lines = numbers(&[]);
        Self::with_files(&[("a", &lines), ("b", &lines), ("d/c", &lines)]).installed()
    }

    pub fn installed(self) -> Self {
        self.saiguard(&["install"]).ok();
        self
    }

    /// Any program at the root of the working tree. `SAIGUARD_TEST_GIT` names the folder of another git.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut folders = vec![Path::new(BINARY).parent().unwrap().to_owned()];
        folders.extend(std::env::var_os("SAIGUARD_TEST_GIT").map(PathBuf::from));
        folders.extend(std::env::split_paths(&std::env::var_os("PATH").unwrap()));
        let mut command = Command::new(program);
        command
            .env_clear()
            .current_dir(&self.root)
            .env("PATH", std::env::join_paths(folders).unwrap())
            .env("HOME", self.top.join("home"))
            .env("TMPDIR", self.top.join("tmp"))
            .env("GIT_CEILING_DIRECTORIES", &self.top)
            .envs([("GIT_CONFIG_NOSYSTEM", "1"), ("GIT_EDITOR", "true"), ("LC_ALL", "C"), ("TZ", "UTC")]);
        command
    }

    pub fn git(&self, args: &[&str]) -> Ran {
        self.command("git").args(args).run()
    }

    pub fn saiguard(&self, args: &[&str]) -> Ran {
        self.command(BINARY).args(args).run()
    }

    /// A shell script, run by the person.
    pub fn sh(&self, script: &str) -> Ran {
        self.command("sh").args(["-ec", script]).run()
    }

    pub fn agent<'a>(&'a self, name: &'a str) -> Agent<'a> {
        Agent { repo: self, name }
    }

    /// The person saves a file.
    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        let path = self.root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    pub fn write_script(&self, path: &str, body: &str) {
        self.write(path, format!("#!/bin/sh\n{body}\n"));
        self.command("chmod").args(["+x", path]).run().ok();
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.root.join(path)).unwrap_or_else(|error| panic!("{path}: {error}"))
    }

    pub fn exists(&self, path: &str) -> bool {
        self.root.join(path).symlink_metadata().is_ok()
    }

    pub fn commit_all(&self, message: &str) {
        self.git(&["add", "-A"]).ok();
        self.git(&["commit", "-q", "--allow-empty", "-m", message]).ok();
    }

    pub fn head(&self) -> String {
        self.git(&["rev-parse", "HEAD"]).ok().stdout.trim().to_owned()
    }

    pub fn committed(&self, path: &str) -> String {
        self.git(&["show", &format!("HEAD:{path}")]).ok().stdout
    }

    /// Each change in `status --json` for `path`, as "state agents +added -removed facts".
    pub fn changes(&self, path: &str) -> Vec<String> {
        let status = self.saiguard(&["status", "--json"]).ok().json();
        let files = status["files"].as_array().unwrap();
        let changes =
            files.iter().filter(|file| file["path"] == path).flat_map(|file| list(&file["changes"]));
        changes.map(describe_change).collect()
    }

    /// Refs, index entries and file contents: all that a refusal must leave alone.
    pub fn state(&self) -> (String, String, BTreeMap<PathBuf, Vec<u8>>) {
        let mut files = BTreeMap::new();
        read_folder(&self.root, &mut files);
        (self.git(&["show-ref", "--head"]).stdout, self.git(&["ls-files", "--stage"]).stdout, files)
    }

    /// Asserts that `attempt` is refused and changes nothing, and gives what it said.
    #[track_caller]
    pub fn refuses(&self, attempt: impl FnOnce() -> Ran) -> String {
        let before = self.state();
        let ran = attempt().exits(1);
        assert_eq!(self.state(), before, "a refusal changed something");
        ran.stderr
    }
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn describe_change(change: &Value) -> String {
    let word = |value: &Value| value.as_str().unwrap().to_owned();
    let mut words = vec![word(&change["state"])];
    words.extend(list(&change["agents"]).iter().map(word));
    for (sign, key) in [('+', "added"), ('-', "removed")] {
        words.extend(list(&change[key]).iter().map(|range| {
            if range[0] == range[1] {
                format!("{sign}{}", range[0])
            } else {
                format!("{sign}{}..{}", range[0], range[1])
            }
        }));
    }
    words.extend(list(&change["facts"]).iter().map(word));
    words.join(" ")
}

fn read_folder(folder: &Path, files: &mut BTreeMap<PathBuf, Vec<u8>>) {
    for entry in fs::read_dir(folder).unwrap().map(Result::unwrap).filter(|entry| entry.file_name() != ".git")
    {
        let path = entry.path();
        if entry.file_type().unwrap().is_dir() {
            read_folder(&path, files);
        } else {
            let target = fs::read_link(&path).map(|target| target.into_os_string().into_encoded_bytes());
            files.insert(path.clone(), target.or_else(|_| fs::read(&path)).unwrap());
        }
    }
}

/// Acts with `SAIGUARD_AGENT` set.
#[derive(Clone, Copy)]
pub struct Agent<'a> {
    repo: &'a TestRepo,
    name: &'a str,
}

impl Agent<'_> {
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = self.repo.command(program);
        command.env("SAIGUARD_AGENT", self.name);
        command
    }

    pub fn git(&self, args: &[&str]) -> Ran {
        self.command("git").args(args).run()
    }

    pub fn saiguard(&self, args: &[&str]) -> Ran {
        self.command(BINARY).args(args).run()
    }

    /// A shell script inside `saiguard run`, which must succeed.
    #[track_caller]
    pub fn run(&self, script: &str) -> Ran {
        self.saiguard(&["run", "--", "sh", "-ec", script]).ok()
    }

    #[track_caller]
    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.repo.root.join(path).parent().unwrap()).unwrap();
        self.command(BINARY).args(["run", "--", "tee", path]).run_with_input(content).ok();
    }

    pub fn commit(&self) -> Ran {
        self.saiguard(&["commit", "-m", self.name])
    }

    /// Starts `saiguard run` on a script that first waits to be told to go on.
    pub fn start(&self, script: &str) -> Working {
        let ready = self.repo.top.join(format!("{}-is-working", self.name));
        let _ = fs::remove_file(&ready);
        let script = format!(": > '{}'; read go; {script}", ready.display());
        let mut command = self.command(BINARY);
        command.args(["run", "--", "sh", "-ec", &script]);
        let child =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        wait_until("the command has started", || ready.exists());
        Working(child)
    }
}

pub struct Working(pub Child);

impl Working {
    pub fn finish(mut self) -> Ran {
        self.0.stdin.take().unwrap().write_all(b"\n").unwrap();
        self.0.wait_with_output().unwrap().into()
    }
}

pub trait Run {
    fn run_with_input(&mut self, input: impl AsRef<[u8]>) -> Ran;

    fn run(&mut self) -> Ran {
        self.run_with_input("")
    }
}

impl Run for Command {
    fn run_with_input(&mut self, input: impl AsRef<[u8]>) -> Ran {
        let mut child =
            self.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let (mut stdin, input) = (child.stdin.take().unwrap(), input.as_ref());
        std::thread::scope(|scope| {
            scope.spawn(move || stdin.write_all(input));
            child.wait_with_output().unwrap().into()
        })
    }
}

#[derive(Debug)]
pub struct Ran {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self { code: output.status.code(), stdout: text(&output.stdout), stderr: text(&output.stderr) }
    }
}

impl Ran {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert!(!self.stderr.contains("panicked at"), "{}", self.stderr);
        assert_eq!(self.code, Some(code), "\nstdout:\n{}\nstderr:\n{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn ok(self) -> Self {
        self.exits(0)
    }

    /// Asserts that standard output or standard error holds `text`.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(
            self.stdout.contains(text) || self.stderr.contains(text),
            "no '{text}' in:\n{}{}",
            self.stdout,
            self.stderr
        );
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}:\n{}", self.stdout))
    }
}
