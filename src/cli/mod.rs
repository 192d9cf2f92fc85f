//! Parses arguments, calls one operation, and prints.

mod patches;
mod saipen;
mod savepoints;
pub mod terminal;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::{Args, Parser, Subcommand};

use crate::model::Severity;
use crate::report::failure;

#[derive(Parser)]
#[command(name = "saiguard", version, about, max_term_width = 100)]
struct Cli {
    #[command(flatten)]
    globals: Globals,
    #[command(subcommand)]
    command: Command,
}

/// Options that every command takes.
#[derive(Args, Default)]
#[command(next_help_heading = "Global options")]
pub struct Globals {
    /// Run as if started in this directory
    #[arg(short = 'C', value_name = "DIR", global = true)]
    directory: Option<PathBuf>,
    /// Act as this agent [default: `SAIGUARD_AGENT`, else the coding agent that runs us, else the person]
    #[arg(long = "as", value_name = "NAME", global = true)]
    pub acting_as: Option<String>,
    /// Print the answer as JSON
    #[arg(long, global = true)]
    pub json: bool,
}

#[derive(Subcommand)]
enum Command {
    #[command(flatten)]
    Patches(patches::Command),
    #[command(flatten)]
    Savepoints(savepoints::Command),
    #[command(flatten)]
    Saipen(saipen::Command),
}

/// Exit 0: done. 1: refused, or a check failed. 2: could not run.
pub fn main() -> ExitCode {
    dispatch(Cli::parse()).unwrap_or_else(|error| {
        let failure = failure::from_error(&error);
        terminal::tell(&failure::text(&failure));
        ExitCode::from(if failure.severity == Severity::Refused { 1 } else { 2 })
    })
}

fn dispatch(Cli { globals, command }: Cli) -> Result<ExitCode> {
    if let Some(directory) = &globals.directory {
        std::env::set_current_dir(directory)
            .with_context(|| format!("cannot enter '{}'", directory.display()))?;
    }
    match command {
        Command::Patches(command) => patches::run(command, &globals),
        Command::Savepoints(command) => savepoints::run(command, &globals),
        Command::Saipen(command) => saipen::run(command, &globals),
    }
}
