//! The commands that show who owns what.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use serde_json::json;

use super::arguments::{actor, typed_paths};
use super::{Globals, terminal};
use crate::git::Repo;
use crate::identity::Caller;
use crate::model::{Actor, Timestamp};
use crate::ops::inspect;
use crate::report::{self, style};

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Show the uncommitted changes, grouped by owner
    #[command(after_help = "Examples:\n  saiguard status\n  saiguard status --json src")]
    Status {
        /// Look only within these files and folders
        paths: Vec<PathBuf>,
    },
    /// Show the uncommitted lines, with each owner in the gutter
    #[command(after_help = "Examples:\n  saiguard diff\n  saiguard diff --agent alice --patch > alice.patch")]
    Diff {
        /// Only this agent's changes; `person` for the unattributed ones
        #[arg(long, value_name = "NAME", value_parser = actor)]
        agent: Option<Actor>,
        /// Print a patch against HEAD that `git apply` takes
        #[arg(long, conflicts_with = "json")]
        patch: bool,
        /// Look only within these files and folders
        paths: Vec<PathBuf>,
    },
    /// List the agents that have worked in this tree
    #[command(after_help = "Examples:\n  saiguard agents\n  saiguard agents --handovers")]
    Agents {
        /// Show the log of claims and hand-overs instead
        #[arg(long)]
        handovers: bool,
    },
    /// Say who saiguard takes you for, and why
    #[command(after_help = "Example:\n  SAIGUARD_AGENT=alice saiguard whoami")]
    Whoami,
}

pub fn run(command: Command, globals: &Globals) -> Result<ExitCode> {
    let workspace = match (&command, globals.workspace()) {
        (Command::Whoami, Err(_)) if Repo::current().is_err() => None,
        (_, workspace) => Some(workspace?.only_looking()),
    };
    let Some(workspace) = &workspace else {
        return whoami(&Caller::new(globals.acting_as.as_deref())?.identify(None)?, globals);
    };
    match command {
        Command::Status { paths } => {
            let status = inspect::status(workspace, &typed_paths(&workspace.repo, &paths)?)?;
            let code = globals.answer(|| &status, || status.text());
            terminal::tell(&status.remarks());
            code
        }
        Command::Diff { agent, patch, paths } => {
            let (paths, owner) = (typed_paths(&workspace.repo, &paths)?, agent.as_ref());
            if patch {
                let (patch, partial) = inspect::patch(workspace, &paths, owner)?;
                for path in partial {
                    terminal::tell(&style::warning(format!(
                        "{path} has lines that are shared, presumed or built on other work; the patch holds only owned ones"
                    )));
                }
                terminal::answer_bytes(&patch)?;
            } else if globals.json {
                let files = inspect::diff(workspace, &paths, owner, |file, common| {
                    report::diff::json(file, common, owner)
                })?;
                terminal::answer_json(&json!({ "files": files }))?;
            } else {
                terminal::answer(
                    &inspect::diff(workspace, &paths, owner, |file, _| report::diff::text(file, owner))?
                        .join("\n"),
                )?;
            }
            Ok(ExitCode::SUCCESS)
        }
        Command::Agents { handovers: true } => {
            let log = workspace.open()?.0.ledger.handovers()?;
            globals.answer(
                || report::owners::handovers_json(&log),
                || report::owners::handovers_text(&log, Some(Timestamp::now())),
            )
        }
        Command::Agents { handovers: false } => {
            let status = inspect::status(workspace, &[])?;
            terminal::tell(&status.remarks());
            globals.answer(|| report::owners::agents_json(&status), || report::owners::agents_text(&status))
        }
        Command::Whoami => {
            let (_, me) = workspace.open()?;
            whoami(&me, globals)
        }
    }
}

fn whoami(me: &crate::identity::Identity, globals: &Globals) -> Result<ExitCode> {
    globals.answer(
        || json!({ "me": report::json::actor(&me.actor), "reason": me.reason, "parents": me.ancestors }),
        || format!("{} ({})\n", style::paint(style::BOLD, &me.actor), me.reason),
    )
}
