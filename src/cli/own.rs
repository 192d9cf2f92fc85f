//! The commands that make, hand over and commit one's own changes.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use serde_json::json;

use super::arguments::{actor, targets};
use super::{Globals, commit, terminal};
use crate::ledger::Handover;
use crate::model::{Actor, AgentName};
use crate::ops::{Workspace, check, handover, run};
use crate::report::{self, failure, style};

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Run a command as an agent, which then owns what the command changes
    #[command(
        after_help = "Examples:\n  saiguard run --as alice -- sed -i 's/foo/bar/' src/lib.rs\n  saiguard run --as aider -- aider"
    )]
    Run {
        /// The program and its arguments
        #[arg(required = true, trailing_var_arg = true, value_name = "COMMAND")]
        argv: Vec<OsString>,
    },
    /// Commit your own changes and nobody else's, whatever is staged
    Commit(commit::Arguments),
    /// Take unattributed changes, and those presumed to be yours
    #[command(
        after_help = "Examples:\n  saiguard claim --as bob src/lib.rs:10-14\n  saiguard claim --as bob --from alice"
    )]
    Claim {
        /// Take over this agent's changes instead, once it no longer holds them
        #[arg(long, value_name = "AGENT")]
        from: Option<AgentName>,
        /// Only the presumed changes, and no unattributed ones
        #[arg(long, conflicts_with = "from")]
        presumed: bool,
        /// Why; a connected coding agent needs one to take unattributed lines
        #[arg(long)]
        reason: Option<String>,
        /// Files, folders or lines, as in src/lib.rs:10-14; needed unless --from is given
        #[arg(value_name = "PATH[:LINES]", required_unless_present = "from")]
        targets: Vec<PathBuf>,
    },
    /// Say that changes credited to you are not yours
    #[command(after_help = "Example:\n  saiguard disclaim --as bob notes.md")]
    Disclaim {
        /// Only the presumed changes, and none that you own
        #[arg(long)]
        presumed: bool,
        /// Files, folders or lines, as in src/lib.rs:10-14
        #[arg(value_name = "PATH[:LINES]", required = true)]
        targets: Vec<PathBuf>,
    },
    /// Hand your changes to another agent; the person can hand over anyone's
    #[command(
        after_help = "Examples:\n  saiguard give --as alice bob src/lib.rs\n  saiguard give bob --from alice"
    )]
    Give {
        /// Who gets them: an agent, or `person`
        #[arg(value_parser = actor)]
        to: Actor,
        /// For the person: hand over this agent's changes only
        #[arg(long, value_name = "AGENT")]
        from: Option<AgentName>,
        /// Files, folders or lines [default: all your own changes, which for the person are the unattributed ones]
        #[arg(value_name = "PATH[:LINES]")]
        targets: Vec<PathBuf>,
    },
    /// Judge what is staged as the pre-commit hook would
    #[command(after_help = "Example:\n  git add -A && saiguard check --as bob")]
    Check,
}

pub fn run(command: Command, globals: &Globals) -> Result<ExitCode> {
    let workspace = &globals.workspace()?;
    let handed = |handovers: Vec<Handover>| {
        globals.answer(
            || report::owners::handovers_json(&handovers),
            || report::owners::handovers_text(&handovers, None),
        )
    };
    let named = |typed: &[PathBuf]| targets(&workspace.repo, typed);
    match command {
        Command::Run { argv } => run_command(workspace, &argv),
        Command::Commit(arguments) => commit::run(arguments, workspace, globals),
        Command::Claim { from: None, presumed, reason, targets } => {
            handed(handover::claim(workspace, named(&targets)?, presumed, reason.as_deref())?)
        }
        Command::Claim { from: Some(from), reason, targets, .. } => {
            handed(handover::claim_from(workspace, &from, named(&targets)?, reason.as_deref())?)
        }
        Command::Disclaim { presumed, targets } => {
            handed(handover::disclaim(workspace, named(&targets)?, presumed)?)
        }
        Command::Give { to, from, targets } => {
            handed(handover::give(workspace, &to, from.as_ref(), named(&targets)?)?)
        }
        Command::Check => {
            let check::Checked { me, verdict, outcome } = check::check(workspace, &terminal::tell)?;
            if globals.json {
                let (foreign, blocking) =
                    (report::json::files(&verdict.foreign), report::json::files(&verdict.blocking));
                terminal::answer_json(
                    &json!({ "ok": outcome.is_ok(), "me": report::json::actor(&me.actor), "foreign": foreign, "blocking": blocking }),
                )?;
            }
            outcome?;
            terminal::tell(&report::commit::whose_went_in(&verdict.foreign));
            Ok(ExitCode::SUCCESS)
        }
    }
}

/// Ends as the command did, whatever became of our own part.
pub fn run_command(workspace: &Workspace, argv: &[OsString]) -> Result<ExitCode> {
    let run::Finished { code, notices, fault } = run::run(workspace, argv)?;
    terminal::tell(&notices.iter().map(style::note).collect::<String>());
    if let Some(error) = fault {
        terminal::tell(&failure::text(&failure::from_error(&error)));
    }
    Ok(code)
}
