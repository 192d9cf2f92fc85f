//! The commands that set saiguard up, and the entry point of its git hooks.

use std::ffi::OsString;
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::CommandFactory;

use super::{Cli, Globals, terminal};
use crate::git::Repo;
use crate::harness::Host;
use crate::ops::git_hook::{self, Invocation};
use crate::ops::install::Hook;
use crate::ops::setup;
use crate::report::agent::wiring::{Wiring, WiringState};

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Install the git hooks, and connect the coding agents that are found
    #[command(after_help = "Examples:\n  saiguard install\n  saiguard install --agent claude --agent codex")]
    Install {
        /// Connect this coding agent only: claude, codex, gemini, cursor, copilot or opencode
        #[arg(long, value_name = "NAME", value_hint = clap::ValueHint::Other)]
        agent: Vec<Host>,
    },
    /// Remove saiguard's hooks, and put back those that were there
    #[command(after_help = "Example:\n  saiguard uninstall")]
    Uninstall,
    /// Check the hooks, the settings and the ledger
    #[command(after_help = "Examples:\n  saiguard doctor\n  saiguard doctor --fix")]
    Doctor {
        /// Put displaced or outdated hooks back, and set a damaged ledger aside
        #[arg(long)]
        fix: bool,
    },
    /// Print completions for a shell
    #[command(after_help = "Example, for ~/.bashrc:\n  source <(saiguard completions bash)")]
    Completions { shell: clap_complete::Shell },
    /// Write the man pages into a folder
    #[command(after_help = "Example:\n  saiguard man ~/.local/share/man/man1")]
    Man { folder: std::path::PathBuf },
    /// Run as a hook; called by git and by coding agents
    #[command(after_help = "Example, in a hook of your own:\n  saiguard hook prepare-commit-msg -- \"$@\"")]
    Hook {
        /// A git hook's name, or a coding agent's
        name: Hook,
        /// A hook to run afterwards, if it exists
        #[arg(long, value_name = "FILE", hide = true)]
        then: Option<OsString>,
        /// What git passed to the hook
        args: Vec<OsString>,
    },
}

pub fn run(command: Command, globals: &Globals) -> Result<ExitCode> {
    match command {
        Command::Install { agent } => {
            let installed = setup::install(&globals.workspace()?, &agent)?;
            globals.answer(|| &installed, || installed.text())?;
            let is_unusable = |wiring: &Wiring| wiring.state != WiringState::Wired;
            // An agent that was merely found may be one that the user does not run here.
            let failed = !agent.is_empty() && installed.agents.iter().any(is_unusable);
            Ok(ExitCode::from(if failed { 2 } else { 0 }))
        }
        Command::Uninstall => {
            let removed = setup::uninstall(&Repo::current()?)?;
            globals.answer(|| &removed, || removed.text())
        }
        Command::Doctor { fix } => {
            let diagnosis = crate::ops::doctor::diagnose(globals.acting_as.as_deref(), fix)?;
            globals.answer(|| &diagnosis, || diagnosis.text())?;
            Ok(ExitCode::from(u8::from(!diagnosis.ok)))
        }
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "saiguard", &mut script);
            terminal::answer_bytes(&script).map(|()| ExitCode::SUCCESS)
        }
        Command::Man { folder } => {
            let written = std::fs::create_dir_all(&folder)
                .and_then(|()| clap_mangen::generate_to(Cli::command(), &folder));
            written
                .with_context(|| format!("cannot write to '{}'", folder.display()))
                .map(|()| ExitCode::SUCCESS)
        }
        Command::Hook { name, then, args } => git_hook::run(&Invocation {
            hook: name,
            kept: then.as_ref().map(AsRef::as_ref),
            args: &args,
            acting_as: globals.acting_as.as_deref(),
            tell: &terminal::tell,
        }),
    }
}
