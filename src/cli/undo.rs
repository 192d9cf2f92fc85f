//! The commands that take work out of the working tree, and bring it back.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, bail};
use clap::ArgGroup;
use serde_json::json;

use super::arguments::{actor, typed_paths};
use super::{Globals, terminal};
use crate::ledger::LossId;
use crate::model::{Actor, Failure, Timestamp};
use crate::ops::rescue::{self, Query};
use crate::ops::{Workspace, discard};
use crate::report::rescue::{list_json, list_text};
use crate::report::style;

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Revert your own changes, and nobody else's
    #[command(after_help = "Examples:\n  saiguard discard --as bob\n  saiguard discard --as bob src/lib.rs")]
    Discard {
        /// Show what would be discarded, and change nothing
        #[arg(long)]
        dry_run: bool,
        /// Discard only within these files and folders
        paths: Vec<PathBuf>,
    },
    /// List, show or bring back work that vanished without being committed
    #[command(
        after_help = "Examples:\n  saiguard rescue\n  saiguard rescue 12\n  saiguard rescue 12 --restore\n  saiguard rescue --agent alice --restore"
    )]
    #[command(group = ArgGroup::new("which").multiple(true))]
    Rescue {
        /// One entry of the list
        #[arg(group = "which")]
        id: Option<LossId>,
        /// Only this agent's work; `person` for unattributed work
        #[arg(long, value_name = "NAME", value_parser = actor, group = "which")]
        agent: Option<Actor>,
        /// Merge it back under its owner, overwriting nothing
        #[arg(long, requires = "which")]
        restore: bool,
        /// Also list earlier drafts, which their own author wrote over
        #[arg(long, conflicts_with = "restore")]
        all: bool,
        /// Write the whole file, as it was then, to this new file
        #[arg(long, value_name = "FILE", requires = "id", conflicts_with = "restore")]
        output: Option<PathBuf>,
    },
}

pub fn run(command: Command, globals: &Globals) -> Result<ExitCode> {
    let workspace = globals.workspace()?;
    // Restoring credits the caller with nothing, so it need not be known who that is.
    let workspace =
        &if matches!(command, Command::Rescue { .. }) { workspace.only_looking() } else { workspace };
    match command {
        Command::Discard { dry_run, paths } => {
            let discarded = discard::discard(workspace, &typed_paths(&workspace.repo, &paths)?, dry_run)?;
            globals.answer(|| discarded.json(), || discarded.text())
        }
        Command::Rescue { id: Some(id), output: Some(output), .. } => {
            rescue::save_copy(workspace, id, &output).map(|()| ExitCode::SUCCESS)
        }
        Command::Rescue { id, agent, restore, all, .. } => {
            let query = Query { id, owner: agent, drafts: all };
            if restore {
                restore_work(workspace, &query, globals)
            } else {
                list_work(workspace, &query, globals)
            }
        }
    }
}

fn list_work(workspace: &Workspace, query: &Query, globals: &Globals) -> Result<ExitCode> {
    let (list, now) = (rescue::list(workspace, query)?, Timestamp::now());
    let text = || match (&list[..], query.id) {
        ([], Some(id)) => format!("All of entry {id} is back in the working tree, or committed.\n"),
        ([], None) => "No uncommitted work has been lost.\n".to_owned(),
        ([found], Some(_)) => found.text(now),
        _ => list_text(&list, now),
    };
    let code = globals.answer(|| json!({ "lost": list_json(&list, query.id.is_some()) }), text);
    if let Some(first) = list.first().filter(|_| !globals.json) {
        let id = first.record.id;
        let show = if query.id.is_none() {
            format!("`saiguard rescue {id}` shows an entry, and ")
        } else {
            String::new()
        };
        terminal::tell(&style::hint(format!("{show}`saiguard rescue {id} --restore` brings it back")));
    }
    code
}

fn restore_work(workspace: &Workspace, query: &Query, globals: &Globals) -> Result<ExitCode> {
    let (rescued, now) = (rescue::restore(workspace, query)?, Timestamp::now());
    globals.answer(|| rescued.json(), || rescued.text(now))?;
    let blocked = rescued.blocked;
    if let Some(first) = blocked.first() {
        bail!(
            Failure::refused("some work cannot be merged back without overwriting what is there now")
                .details(list_text(&blocked, now).lines().map(str::to_owned))
                .hint(format!(
                    "get it as a file of its own with `saiguard rescue {} --output <new file>`",
                    first.record.id
                ))
        );
    }
    Ok(ExitCode::SUCCESS)
}
