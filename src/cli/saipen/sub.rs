//! `sub …` and `patch cut`

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use serde_json::json;

use super::{logged, me, role, session};
use crate::cli::patches::CheckArgs;
use crate::cli::{Globals, terminal};
use crate::model::printable;
use crate::ops::saipen::{self as ops, Finding};
use crate::report::{self, style};
use crate::saipen::outbox::Status;

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// List the subs and their phases, with a WARNING for each that is BLOCKED
    #[command(after_help = "Example:\n  saiguard sub list")]
    List,
    /// Create a sub from the project's TEMPLATE, or from the built-in one
    #[command(after_help = "Example:\n  saiguard sub spawn saihunt")]
    Spawn {
        /// The sub's name
        name: String,
    },
    /// Show a sub's state and OUTBOX, collecting nothing
    #[command(after_help = "Example:\n  saiguard sub status saihunt")]
    Status {
        /// The sub's name
        name: String,
    },
    /// Turn ready entries into tickets and inbox lines, verifying their patches
    #[command(after_help = "Examples:\n  saiguard sub collect\n  saiguard sub collect saipython --apply")]
    Collect {
        /// Only these subs
        names: Vec<String>,
        /// Apply each patch that passes
        #[arg(long)]
        apply: bool,
        #[command(flatten)]
        checks: CheckArgs,
    },
    /// Freeze a sub, keeping its state
    #[command(after_help = "Example:\n  saiguard sub pause saihunt")]
    Pause {
        /// The sub's name
        name: String,
    },
    /// Let a paused sub go on where it was
    #[command(after_help = "Example:\n  saiguard sub resume saihunt")]
    Resume {
        /// The sub's name
        name: String,
    },
    /// Archive and remove a sub whose findings are all collected
    #[command(after_help = "Example:\n  saiguard sub clean saihunt")]
    Clean {
        /// The sub's name
        name: String,
        /// Go on although it has drafts, or edits in its pen; they are archived with the rest
        #[arg(long)]
        abandon_unfinished: bool,
    },
    /// Become a sub, as plain `saiguard NAME` does; from a terminal, run a command or a shell as it
    #[command(after_help = "Examples:\n  saiguard saihunt\n  saiguard saihunt -- ./hunt.sh")]
    Adopt {
        /// The sub's name
        name: String,
        /// A command to run as the sub
        #[arg(trailing_var_arg = true, value_name = "COMMAND")]
        argv: Vec<OsString>,
    },
    /// Stop being a sub, and have your own name and work back
    #[command(after_help = "Example:\n  saiguard sub leave")]
    Leave,
    /// Add a finding to a sub's OUTBOX
    #[command(
        after_help = "Example:\n  saiguard sub report \"Crash on empty input\" --critical --ref src/parse.py"
    )]
    Report(ReportArgs),
    /// Copy project files into a sub's kitchen/pen/, to be edited there
    #[command(after_help = "Example:\n  saiguard sub pen saipython src/parse.py")]
    Pen {
        /// The sub's name
        name: String,
        /// Files and folders of the project
        #[arg(required = true)]
        paths: Vec<PathBuf>,
    },
}

#[derive(clap::Args)]
struct Description {
    /// The finding in one line [default: the title]
    #[arg(long, value_name = "TEXT")]
    summary: Option<String>,
    /// The full description
    #[arg(long, value_name = "TEXT")]
    details: Option<String>,
    /// It cannot wait for the next round of planning
    #[arg(long)]
    critical: bool,
    /// The priority of its ticket
    #[arg(long, value_parser = ["P0", "P1", "P2"], ignore_case = true)]
    severity: Option<String>,
}

impl Description {
    fn finding<'a>(&'a self, title: &'a str, refs: Vec<String>) -> Finding<'a> {
        let Self { summary, details, critical, severity } = self;
        let (summary, details, severity) = (summary.as_deref(), details.as_deref(), severity.as_deref());
        Finding { title, summary, details, refs, critical: *critical, severity }
    }
}

#[derive(clap::Args)]
pub struct ReportArgs {
    /// What was found
    #[arg(required = true)]
    title: Vec<String>,
    /// Whose OUTBOX [default: the sub that you are]
    #[arg(long, value_name = "NAME")]
    sub: Option<String>,
    /// A file that it is about; may be repeated
    #[arg(long = "ref", value_name = "PATH")]
    refs: Vec<String>,
    #[command(flatten)]
    description: Description,
    /// It is about the whole project or the protocol, and gets a SYS- id
    #[arg(long)]
    sys: bool,
    /// Do not hand it over yet
    #[arg(long)]
    draft: bool,
}

#[derive(clap::Args)]
pub struct CutArgs {
    /// Whose pen [default: the sub that you are, else the only one with files in its pen]
    sub: Option<String>,
    /// What the patch does [default: the names of its files]
    #[arg(short = 'm', long, alias = "message", value_name = "TEXT")]
    title: Option<String>,
    #[command(flatten)]
    description: Description,
    #[command(flatten)]
    checks: CheckArgs,
}

pub fn run(command: Command, globals: &Globals) -> Result<ExitCode> {
    match command {
        Command::List => {
            let subs = ops::subs(&ops::workspace()?)?;
            globals.answer(|| json!({ "subs": subs }), || report::saipen::sub_list(&subs, ""))
        }
        Command::Spawn { name } => logged(&session(globals)?.spawn(&name)?, globals),
        Command::Status { name } => {
            let workspace = ops::workspace()?;
            let (sub, entries) = ops::sub_status(&workspace, &workspace.sub(&name)?)?;
            globals.answer(
                || json!({ "sub": sub, "entries": entries }),
                || report::saipen::sub_status(&sub, &entries),
            )
        }
        Command::Collect { names, apply, checks } => collect(&names, apply, checks, globals),
        Command::Pause { name } => logged(&session(globals)?.pause(&name)?, globals),
        Command::Resume { name } => logged(&session(globals)?.resume(&name)?, globals),
        Command::Clean { name, abandon_unfinished } => {
            logged(&session(globals)?.clean(&name, abandon_unfinished)?, globals)
        }
        Command::Adopt { name, argv } => role::adopt(&name, &argv, globals),
        Command::Leave => {
            let name = ops::leave(&me(globals)?)?;
            globals.answer(|| json!({ "me": name }), || format!("you are {name} again\n"))
        }
        Command::Report(ReportArgs { title, sub, refs, description, sys, draft }) => {
            let (title, status) = (title.join(" "), if draft { Status::Draft } else { Status::Ready });
            logged(
                &session(globals)?.report(
                    sub.as_deref(),
                    &description.finding(&title, refs),
                    &status,
                    sys,
                )?,
                globals,
            )
        }
        Command::Pen { name, paths } => {
            let penned = session(globals)?.pen(&name, &paths)?;
            globals.answer(|| &penned, || report::saipen::penned(&penned))
        }
    }
}

fn collect(names: &[String], apply: bool, checks: CheckArgs, globals: &Globals) -> Result<ExitCode> {
    let session = session(globals)?;
    let subs = session.collectable(names)?;
    let trespasses = session.trespasses(&subs)?;
    for trespass in &trespasses {
        terminal::tell(&report::saipen::trespass(trespass));
    }
    let unreadable = ops::Session::unreadable(&subs)?;
    terminal::tell(&unreadable.iter().map(style::warning).collect::<String>());
    let all = session.collect(&subs, &checks.options(), apply)?;
    for fault in all.iter().filter_map(|item| item.applied.as_ref()).flat_map(|applied| &applied.warnings) {
        terminal::tell(&style::warning(printable(format!("{fault:#}"))));
    }
    globals
        .answer(|| report::saipen::collected_json(&all, &trespasses), || report::saipen::collected(&all))?;
    Ok(ExitCode::from(u8::from(apply && all.iter().any(|item| !item.is_reviewed))))
}

pub fn cut(CutArgs { sub, title, description, checks }: CutArgs, globals: &Globals) -> Result<ExitCode> {
    let finding = description.finding(title.as_deref().unwrap_or_default(), Vec::new());
    let cut = session(globals)?.cut(sub.as_deref(), &finding, &checks.options())?;
    globals.answer(|| report::saipen::cut_json(&cut), || report::saipen::cut(&cut))?;
    Ok(ExitCode::from(u8::from(cut.status != Status::Ready)))
}
