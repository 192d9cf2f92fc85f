//! The commands for patches.

use std::process::ExitCode;

use anyhow::Result;

use super::Globals;

#[derive(clap::Subcommand)]
pub enum Command {}

#[allow(clippy::needless_pass_by_value)]
pub fn run(command: Command, _globals: &Globals) -> Result<ExitCode> {
    match command {}
}
