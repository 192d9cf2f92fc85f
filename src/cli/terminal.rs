//! All terminal output. Styles are stripped when piped or under `NO_COLOR`, and a closed pipe is no error.

use std::io::{self, ErrorKind, Write};

use anyhow::{Context, Result};
use serde::Serialize;

fn finish(written: io::Result<()>) -> Result<()> {
    match written {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        other => other.context("cannot write to standard output"),
    }
}

/// Styled text for standard output.
pub fn answer(text: &str) -> Result<()> {
    let mut stdout = anstream::stdout();
    if stdout.current_choice() == anstream::ColorChoice::Never {
        // Stripping as it is written would cost a system call for every line.
        return answer_bytes(anstream::adapter::strip_str(text).to_string().as_bytes());
    }
    finish(stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()))
}

/// Bytes for standard output that must arrive unchanged, such as a patch.
pub fn answer_bytes(bytes: &[u8]) -> Result<()> {
    let mut stdout = io::stdout().lock();
    finish(stdout.write_all(bytes).and_then(|()| stdout.flush()))
}

pub fn answer_json(value: &impl Serialize) -> Result<()> {
    let mut bytes = serde_json::to_vec_pretty(value)?;
    bytes.push(b'\n');
    answer_bytes(&bytes)
}

/// Styled text for standard error: progress, notes, warnings and errors.
pub fn tell(text: &str) {
    let _ = anstream::stderr().write_all(text.as_bytes());
}
