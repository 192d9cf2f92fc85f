//! A git command that stays open and answers line by line, so that many questions cost one start.

use std::io::{BufRead, BufReader, Read, Seek, Write};
use std::process::{Child, ChildStdin, ChildStdout, Stdio};

use anyhow::{Context, Result, bail};
use bstr::ByteSlice;

use super::GitCommand;
use crate::model::{Failure, printable};

pub struct Coprocess {
    child: Child,
    input: Option<ChildStdin>,
    output: BufReader<ChildStdout>,
    errors: std::fs::File,
}

impl Coprocess {
    /// It gets a process group of its own. If we are killed it sees its input end, and frees its locks.
    pub fn start(command: GitCommand) -> Result<Self> {
        let errors = tempfile::tempfile().context("cannot create a temporary file")?;
        let mut command = command.in_own_group().into_command();
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(errors.try_clone()?);
        let mut child = command.spawn().context("cannot start git")?;
        let output = BufReader::new(child.stdout.take().context("git has no output")?);
        Ok(Self { input: child.stdin.take(), child, output, errors })
    }

    /// Sends `question` and reads `lines` lines, of which it returns the last.
    pub fn ask(&mut self, question: &str, lines: usize) -> Result<Vec<u8>> {
        let mut answer = Vec::new();
        let mut answered =
            self.input.as_mut().is_some_and(|input| input.write_all(question.as_bytes()).is_ok());
        for _ in 0..lines {
            answer.clear();
            answered = answered && self.output.read_until(b'\n', &mut answer)? > 0;
        }
        if !answered {
            self.input = None;
            self.child.wait()?;
            let mut said = Vec::new();
            self.errors.rewind()?;
            self.errors.read_to_end(&mut said)?;
            bail!(
                Failure::cannot_run("git failed").details(ByteSlice::lines(said.trim_ascii()).map(printable))
            );
        }
        Ok(answer.trim_ascii().to_vec())
    }
}

impl Drop for Coprocess {
    fn drop(&mut self) {
        self.input = None;
        let _ = self.child.wait();
    }
}
