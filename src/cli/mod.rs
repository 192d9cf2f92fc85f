//! Parses arguments, calls one operation, and prints.

mod agent_hook;
mod arguments;
mod commit;
mod history;
mod own;
mod patches;
mod reminders;
mod saipen;
mod savepoints;
mod see;
mod setup;
pub mod terminal;
mod undo;

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::{Args, CommandFactory, Parser, Subcommand, ValueHint};
use serde::Serialize;

use crate::ops::Workspace;
use crate::report::failure;

#[derive(Parser)]
#[command(name = "saiguard", version, about, max_term_width = 100)]
#[command(
    after_help = "Examples:\n  saiguard install\n  saiguard run --as bob -- sh -c 'echo hello >> notes.md'\n  saiguard status\n  saiguard commit --as bob -m \"Say hello\""
)]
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
    #[arg(short = 'C', value_name = "DIR", value_hint = ValueHint::DirPath, global = true)]
    directory: Option<PathBuf>,
    /// Act as this agent [default: `SAIGUARD_AGENT`, else the coding agent that runs us, else the person]
    #[arg(long = "as", value_name = "NAME", value_hint = ValueHint::Other, global = true)]
    pub acting_as: Option<String>,
    /// Print the answer as JSON
    #[arg(long, global = true)]
    pub json: bool,
}

impl Globals {
    fn enter_directory(&self) -> Result<()> {
        let Some(directory) = &self.directory else { return Ok(()) };
        std::env::set_current_dir(directory)
            .with_context(|| format!("cannot enter '{}'", directory.display()))
    }

    pub fn workspace(&self) -> Result<Workspace> {
        Workspace::current(self.acting_as.as_deref())
    }

    /// Prints one of the two forms of an answer, and succeeds.
    pub fn answer<T: Serialize>(
        &self,
        json: impl FnOnce() -> T,
        text: impl FnOnce() -> String,
    ) -> Result<ExitCode> {
        if self.json { terminal::answer_json(&json()) } else { terminal::answer(&text()) }?;
        Ok(ExitCode::SUCCESS)
    }
}

#[derive(Subcommand)]
enum Command {
    #[command(flatten)]
    See(see::Command),
    #[command(flatten)]
    History(history::Command),
    #[command(flatten)]
    Own(own::Command),
    #[command(flatten)]
    Undo(undo::Command),
    #[command(flatten)]
    Setup(setup::Command),
    #[command(flatten)]
    Patches(patches::Command),
    #[command(flatten)]
    Savepoints(savepoints::Command),
    #[command(flatten)]
    Saipen(saipen::Command),
    #[command(external_subcommand)]
    BareName(Vec<OsString>),
}

/// Exit 0: done. 1: refused, or a check failed. 2: could not run.
pub fn main() -> ExitCode {
    if let Some(code) = agent_hook::intercept() {
        return code;
    }
    let cli = Cli::parse();
    let acting_as = cli.globals.acting_as.clone();
    dispatch(cli).unwrap_or_else(|error| {
        let failure = reminders::add(failure::from_error(&error), acting_as.as_deref());
        let rendered = error.downcast_ref::<failure::Rendered>().map(|rendered| rendered.0.clone());
        terminal::tell(&rendered.unwrap_or_else(|| failure::text(&failure)));
        ExitCode::from(if failure.is_refusal() { 1 } else { 2 })
    })
}

fn dispatch(Cli { globals, command }: Cli) -> Result<ExitCode> {
    globals.enter_directory()?;
    match command {
        Command::See(command) => see::run(command, &globals),
        Command::History(command) => history::run(command, &globals),
        Command::Own(command) => own::run(command, &globals),
        Command::Undo(command) => undo::run(command, &globals),
        Command::Setup(command) => setup::run(command, &globals),
        Command::Patches(command) => patches::run(command, &globals),
        Command::Savepoints(command) => savepoints::run(command, &globals),
        Command::Saipen(command) => saipen::run(command, &globals),
        Command::BareName(words) => saipen::bare_name(&words, &globals, Cli::command),
    }
}
