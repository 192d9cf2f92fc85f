//! Runs the user's `git`.

use std::ffi::OsStr;
use std::io::Write;
use std::path::Path;
use std::process::{Command, Output, Stdio};
use std::thread::JoinHandle;

use anyhow::{Context, Result, anyhow};
use bstr::ByteSlice;

use crate::model::{Failure, ObjectId, RepoPath, printable};

/// Variables that tie a process to one repository. Git sets some of them for hooks.
pub const REPOSITORY_VARIABLES: [&str; 5] =
    ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX"];

#[must_use]
pub struct GitCommand {
    command: Command,
    input: Option<Vec<u8>>,
}

/// Work that waits for git while we do something else.
pub struct Running<T>(JoinHandle<Result<T>>);

impl<T: Send + 'static> Running<T> {
    pub(super) fn start(work: impl FnOnce() -> Result<T> + Send + 'static) -> Self {
        Self(std::thread::spawn(work))
    }

    pub fn finish(self) -> Result<T> {
        self.0.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }
}

impl GitCommand {
    /// A command for whatever repository holds `folder`, whichever one our caller was working on.
    pub fn in_folder(folder: &Path) -> Self {
        let mut command = Command::new("git");
        command.current_dir(folder);
        for variable in REPOSITORY_VARIABLES {
            command.env_remove(variable);
        }
        Self { command, input: None }
    }

    pub fn arg(mut self, arg: impl AsRef<OsStr>) -> Self {
        self.command.arg(arg);
        self
    }

    pub fn args(mut self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.command.args(args);
        self
    }

    /// Ends the options and names `paths` literally, whatever characters they hold.
    pub fn paths<'a>(self, paths: impl IntoIterator<Item = &'a RepoPath>) -> Self {
        let spelled = |path: &RepoPath| if path.is_root() { ".".into() } else { path.to_os_string() };
        self.env("GIT_LITERAL_PATHSPECS", "1").arg("--").args(paths.into_iter().map(spelled))
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    pub fn index(self, file: &Path) -> Self {
        self.env("GIT_INDEX_FILE", file)
    }

    pub fn input(mut self, bytes: impl Into<Vec<u8>>) -> Self {
        self.input = Some(bytes.into());
        self
    }

    /// Keeps a signal that is meant for us from cutting git short.
    pub fn in_own_group(mut self) -> Self {
        crate::platform::in_own_group(&mut self.command);
        self
    }

    /// For callers that stream, or that let git write to the terminal.
    pub fn into_command(self) -> Command {
        self.command
    }

    /// Runs to the end, whatever the exit code.
    pub fn attempt(mut self) -> Result<Output> {
        let stdin = if self.input.is_some() { Stdio::piped() } else { Stdio::null() };
        let mut child = (self.command.stdin(stdin).stdout(Stdio::piped()).stderr(Stdio::piped()))
            .spawn()
            .context("cannot start git")?;
        let output = std::thread::scope(|scope| {
            if let (Some(mut pipe), Some(input)) = (child.stdin.take(), &self.input) {
                // If git stops reading, its exit code tells why.
                scope.spawn(move || pipe.write_all(input));
            }
            child.wait_with_output()
        });
        output.context("cannot read git's answer")
    }

    /// Standard output, or an error that quotes git.
    pub fn output(self) -> Result<Vec<u8>> {
        let verb = (self.command.get_args().map(OsStr::to_string_lossy))
            .find(|arg| !arg.starts_with('-') && !arg.contains('='))
            .unwrap_or_default()
            .into_owned();
        let output = self.attempt()?;
        if !output.status.success() {
            let said = output.stderr.trim_ascii().lines().map(printable);
            return Err(Failure::cannot_run(format!("`git {verb}` failed")).details(said).into());
        }
        Ok(output.stdout)
    }

    /// Standard output less its last newline, or `None` if git exits non-zero.
    pub fn answer(self) -> Result<Option<Vec<u8>>> {
        let mut output = self.attempt()?;
        output.stdout.pop_if(|last| *last == b'\n');
        Ok(output.status.success().then_some(output.stdout))
    }

    pub fn object_id(self) -> Result<ObjectId> {
        let output = self.output()?;
        ObjectId::from_hex(output.trim_ascii())
            .ok_or_else(|| anyhow!("git printed '{}' in place of an object id", printable(&output)))
    }
}

/// The records of a `-z` listing.
pub(super) fn records(listing: &[u8]) -> impl Iterator<Item = &[u8]> {
    listing.split(|byte| *byte == 0).filter(|record| !record.is_empty())
}
