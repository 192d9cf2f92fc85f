//! The commands for the SAIPEN workspace.

mod role;
mod sub;
mod ticket;

use std::process::ExitCode;

use anyhow::Result;
pub use role::bare_name;
use serde_json::json;
pub use sub::{CutArgs, cut};

use super::{Globals, terminal};
use crate::identity::{Caller, Identity};
use crate::model::printable;
use crate::ops::saipen::{self as ops, PhaseChange, Session};
use crate::report::{saipen as report, style};

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Create the SAIPEN workspace in .saipen/, never overwriting a file
    #[command(after_help = "Examples:\n  saiguard init\n  saiguard init --upstream")]
    Init {
        /// Write the dialect of upstream SAIPEN, not that of the specification
        #[arg(long)]
        upstream: bool,
    },
    /// Show the phase, the task, the board and recent events
    #[command(after_help = "Example:\n  saiguard state -n 20")]
    State {
        /// How many events to show
        #[arg(short = 'n', long, value_name = "N", default_value_t = 5)]
        events: usize,
    },
    /// Move to another phase, or restate the current one
    #[command(
        after_help = "Examples:\n  saiguard phase BUILD --next \"Write the parser\"\n  saiguard phase BLOCKED \"no API key\""
    )]
    Phase {
        /// SCOUT, PLAN, BUILD, VERIFY, REVIEW, DONE or BLOCKED; upstream's dialect has more
        name: String,
        #[command(flatten)]
        reason: ticket::Reason,
        /// What to do next [default: the usual step in that phase]
        #[arg(long, value_name = "TEXT")]
        next: Option<String>,
        /// The active task [default: the ticket in progress]
        #[arg(long, value_name = "TEXT")]
        task: Option<String>,
    },
    /// Add, start, close, block and list tickets
    #[command(subcommand)]
    #[command(
        after_help = "Examples:\n  saiguard ticket add \"Export dates\"\n  saiguard ticket start T-001\n  saiguard ticket done"
    )]
    Ticket(ticket::Command),
    /// Append an event to the log
    #[command(after_help = "Example:\n  saiguard event \"cargo test -> PASS\"")]
    Event {
        /// What happened
        #[arg(required = true)]
        text: Vec<String>,
        /// The ticket that it belongs to, or `none` [default: your ticket in progress]
        #[arg(long, value_name = "ID")]
        ticket: Option<String>,
        /// Log a decision (DEC), not something that was run (RUN)
        #[arg(long)]
        decision: bool,
    },
    /// Save a copy of STATE, BOARD and LOG in .saipen/snapshots/
    #[command(after_help = "Example:\n  saiguard snapshot")]
    Snapshot {
        /// List the snapshots, oldest first
        #[arg(long)]
        list: bool,
    },
    /// Bring the board and the state up to the log, or restore a wiped workspace
    #[command(
        after_help = "Examples:\n  saiguard recover\n  saiguard recover --from latest\n  saiguard recover --from HEAD"
    )]
    Recover {
        /// Restore from a snapshot, `latest`, a folder, a commit such as HEAD, or `log`
        #[arg(long, value_name = "SOURCE", num_args = 0..=1, default_missing_value = "latest")]
        from: Option<String>,
    },
    /// Check the workspace's files, and list each fault with its file and line
    #[command(after_help = "Example:\n  saiguard validate --strict")]
    Validate {
        /// Fail on warnings too
        #[arg(long)]
        strict: bool,
    },
    /// Spawn, watch and remove read-only sub-agents, and collect their results
    #[command(subcommand)]
    #[command(
        after_help = "Examples:\n  saiguard sub spawn saihunt\n  saiguard saihunt\n  saiguard sub collect"
    )]
    Sub(sub::Command),
}

pub fn run(command: Command, globals: &Globals) -> Result<ExitCode> {
    match command {
        Command::Init { upstream } => {
            let done = ops::init(me(globals)?.actor, upstream)?;
            globals.answer(|| &done, || report::initialised(&done))
        }
        Command::State { events } => {
            let overview = looking(globals)?.overview(events)?;
            globals.answer(|| &overview, || report::overview(&overview))
        }
        Command::Phase { name, reason, next, task } => {
            let reason = reason.text();
            let change = PhaseChange {
                reason: reason.as_deref(),
                next_action: next.as_deref(),
                task: task.as_deref(),
            };
            logged(&session(globals)?.phase(&name, &change)?, globals)
        }
        Command::Ticket(command) => ticket::run(command, globals),
        Command::Event { text, ticket, decision } => {
            logged(&session(globals)?.event(&text.join(" "), ticket.as_deref(), decision)?, globals)
        }
        Command::Snapshot { list: true } => {
            let names = looking(globals)?.snapshots();
            globals.answer(
                || json!({ "snapshots": names }),
                || names.iter().map(|name| printable(name) + "\n").collect(),
            )
        }
        Command::Snapshot { list: false } => {
            let name = session(globals)?.snapshot()?;
            globals.answer(|| json!({ "snapshot": name }), || format!("saved the snapshot {name}\n"))
        }
        Command::Recover { from } => {
            let done = ops::recover(me(globals)?.actor, from.as_deref())?;
            globals.answer(|| &done, || report::recovered(&done))
        }
        Command::Validate { strict } => {
            let validation = ops::validate(&ops::workspace()?, strict)?;
            globals.answer(|| &validation, || report::validation(&validation))?;
            Ok(ExitCode::from(u8::from(!validation.valid)))
        }
        Command::Sub(command) => sub::run(command, globals),
    }
}

fn me(globals: &Globals) -> Result<Identity> {
    ops::identify(&Caller::new(globals.acting_as.as_deref())?)
}

fn session(globals: &Globals) -> Result<Session> {
    Ok(Session::new(ops::workspace()?, me(globals)?.actor))
}

/// For a report, which may run although we cannot tell which subagent is asking.
fn looking(globals: &Globals) -> Result<Session> {
    let mut caller = Caller::new(globals.acting_as.as_deref())?;
    caller.only_looks = true;
    Ok(Session::new(ops::workspace()?, ops::identify(&caller)?.actor))
}

fn logged(logged: &report::Logged, globals: &Globals) -> Result<ExitCode> {
    for warning in &logged.warnings {
        terminal::tell(&style::warning(warning));
    }
    globals.answer(|| logged, || report::logged(logged))
}
