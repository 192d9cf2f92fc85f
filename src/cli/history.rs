//! The commands that say who wrote what, in the working tree and in commits.

use std::io::IsTerminal;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Result, bail};
use clap::{Args, Subcommand, ValueEnum};
use serde_json::{Value, json};

use super::arguments::{actor, targets, typed_paths};
use super::{Globals, terminal};
use crate::git::Walk;
use crate::model::{Actor, Failure, Timestamp, printable};
use crate::ops::Workspace;
use crate::ops::history::{blame, export, log, review};
use crate::platform;
use crate::report::history::{self as report, agent_trace};
use crate::report::style;

/// How many commits a bare `log` shows in a terminal.
const SCREENFUL: usize = 20;

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Open a page that shows who is doing what, and what needs a decision
    #[command(after_help = "Examples:\n  saiguard review\n  saiguard review --output /tmp/review.html src")]
    Review(ReviewArgs),
    /// Show a file with who wrote each line, committed or not
    #[command(after_help = "Examples:\n  saiguard blame src/lib.rs\n  saiguard blame src/lib.rs:10-14")]
    Blame {
        /// A file of the working tree, or some of its lines
        #[arg(value_name = "FILE[:LINES]")]
        file: PathBuf,
    },
    /// List commits with the agents that wrote them
    #[command(after_help = "Examples:\n  saiguard log main..topic\n  saiguard log --stat -- src")]
    Log(LogArgs),
    /// Print the authorship of commits in another tool's format, or store it in git notes
    #[command(after_help = "Examples:\n  saiguard export --format agent-trace > traces.jsonl\n  \
                            saiguard export --format git-ai --write origin/main..HEAD")]
    Export {
        /// Whose format
        #[arg(long, value_enum)]
        format: Format,
        /// For git-ai: put the notes under refs/notes/ai instead of printing them
        #[arg(long)]
        write: bool,
        #[command(flatten)]
        commits: Commits,
    },
}

#[derive(Args)]
pub struct ReviewArgs {
    /// Write the page to this file, or to standard output for `-`, and do not open it
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Only say where the page is
    #[arg(long)]
    no_open: bool,
    /// Look only within these files and folders
    paths: Vec<PathBuf>,
}

#[derive(Args)]
pub struct Commits {
    /// Commits and ranges, such as `main..topic` [default: HEAD and all before it]
    range: Vec<String>,
    /// Only this many of the latest
    #[arg(short = 'n', long, value_name = "COUNT")]
    max_count: Option<usize>,
}

#[derive(Args)]
pub struct LogArgs {
    #[command(flatten)]
    commits: Commits,
    /// Give totals by agent instead
    #[arg(long)]
    stat: bool,
    /// Only the commits in which this agent had a hand; `person` for those with unattributed lines
    #[arg(long, value_name = "NAME", value_parser = actor)]
    agent: Option<Actor>,
    /// Only changes within these files and folders
    #[arg(last = true)]
    paths: Vec<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Format {
    /// Agent Trace records, one to a line
    AgentTrace,
    /// git-ai's authorship notes
    GitAi,
}

impl From<Commits> for Walk {
    fn from(commits: Commits) -> Self {
        Self { revisions: commits.range, most: commits.max_count, paths: Vec::new() }
    }
}

pub fn run(command: Command, globals: &Globals) -> Result<ExitCode> {
    let workspace = &globals.workspace()?.only_looking();
    match command {
        Command::Blame { file } => {
            let target = targets(&workspace.repo, &[file])?.remove(0);
            let blamed = blame::blame(workspace, &target)?;
            globals.answer(|| blamed.json(&target.lines), || blamed.text(&target.lines, Timestamp::now()))
        }
        Command::Review(arguments) => run_review(&arguments, workspace, globals),
        Command::Log(arguments) => run_log(arguments, workspace, globals),
        Command::Export { format: Format::AgentTrace, write: true, .. } => bail!(
            Failure::cannot_run(
                "`--write` is for `--format git-ai`; Agent Trace has no place of its own in git"
            )
            .hint("redirect the output to a file")
        ),
        Command::Export { format: Format::AgentTrace, commits, .. } => {
            let commits = export::commits(workspace, &commits.into())?;
            let records = commits.iter().map(|(commit, authorship)| agent_trace::record(commit, authorship));
            exported(globals, "records", records.collect(), |record| format!("{record}\n"))
        }
        Command::Export { format: Format::GitAi, write, commits } => {
            let mut notes = export::notes(workspace, &commits.into())?;
            if !write {
                return exported(globals, "notes", notes, |note| note.text.clone());
            }
            export::write_notes(workspace, &mut notes)?;
            let code = globals.answer(|| json!({ "notes": notes }), || report::export::written(&notes));
            terminal::tell(&report::export::remarks(&notes));
            code
        }
    }
}

fn run_review(arguments: &ReviewArgs, workspace: &Workspace, globals: &Globals) -> Result<ExitCode> {
    let output = arguments.output.as_deref();
    let review = review::gather(workspace, &typed_paths(&workspace.repo, &arguments.paths)?, output)?;
    if output == Some(Path::new("-")) {
        if globals.json {
            bail!(Failure::cannot_run("`--json` and `--output -` cannot both have standard output"));
        }
        return terminal::answer_bytes(review.page().as_bytes()).map(|()| ExitCode::SUCCESS);
    }
    let path = review::save(workspace, &review.page(), output)?;
    let is_wanted = output.is_none() && !arguments.no_open && !globals.json && review.me == Actor::Person;
    if is_wanted && let Err(error) = platform::open_in_browser(&path) {
        terminal::tell(&style::note(format!(
            "no browser could be started ({error}), so open the page yourself"
        )));
    }
    globals.answer(|| review.json(&path), || printable(path.as_os_str().as_encoded_bytes()) + "\n")
}

fn run_log(
    LogArgs { commits, stat, agent, paths }: LogArgs,
    workspace: &Workspace,
    globals: &Globals,
) -> Result<ExitCode> {
    let mut walk = Walk { paths: typed_paths(&workspace.repo, &paths)?, ..commits.into() };
    let is_bare = walk.revisions.is_empty() && walk.most.is_none() && !stat && !globals.json;
    let is_cut = is_bare && std::io::stdout().is_terminal();
    walk.most = walk.most.or(is_cut.then_some(SCREENFUL));
    let entries = log::log(workspace, &walk, agent.as_ref())?;
    if entries.is_empty() {
        terminal::tell(&style::note(report::log::nothing_matched(&walk, agent.as_ref())));
    }
    if stat {
        return globals.answer(|| report::log::stat_json(&entries), || report::log::stat_text(&entries));
    }
    let code =
        globals.answer(|| report::log::json(&entries), || report::log::text(&entries, Timestamp::now()));
    if is_cut && entries.len() == SCREENFUL {
        terminal::tell(&style::note(format!(
            "these are the latest {SCREENFUL}; `saiguard log HEAD` lists all"
        )));
    }
    code
}

/// Prints `items` byte for byte, since another program reads them.
fn exported<T: serde::Serialize>(
    globals: &Globals,
    key: &str,
    items: Vec<T>,
    text: impl Fn(&T) -> String,
) -> Result<ExitCode> {
    if items.is_empty() {
        terminal::tell(&style::note("no agent is on record for these commits"));
    }
    if globals.json {
        terminal::answer_json(&Value::from_iter([(key, serde_json::to_value(items)?)]))?;
    } else {
        terminal::answer_bytes(items.iter().map(text).collect::<String>().as_bytes())?;
    }
    Ok(ExitCode::SUCCESS)
}
