//! The commands for patches.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::Result;
use clap::{Args, Subcommand, ValueEnum};

use super::{Globals, terminal};
use crate::git::Repo;
use crate::model::printable;
use crate::ops::Workspace;
use crate::ops::patches::{self, Batch, Candidate, Checks, Options};
use crate::report::{self, patches::json, style};
use crate::verify::{On, Outcome, Progress, Verdict};

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// List, test and apply sub-agents' patches
    #[command(
        subcommand,
        after_help = "Examples:\n  saiguard patch verify fix.diff\n  saiguard patch apply fix.diff\n\n\
        A SAIPEN sub edits copies in its pen, and hands the patch in through its OUTBOX:\n  saiguard init\n  \
        saiguard sub spawn saipython\n  saiguard sub pen saipython src/app.py\n  saiguard patch cut saipython\n  \
        saiguard patch list\n  saiguard patch apply PY-001"
    )]
    Patch(PatchCommand),
    /// Run the project's checks on HEAD plus your changes alone
    #[command(
        after_help = "Examples:\n  saiguard verify\n  saiguard verify --as bob --check \"cargo check\""
    )]
    Verify(CheckArgs),
}

#[derive(Subcommand)]
pub enum PatchCommand {
    /// List the OUTBOX entries that carry a patch, and whether each applies
    #[command(after_help = "Example:\n  saiguard patch list")]
    List(Sources),
    /// Show what a patch would change, once repaired and merged
    #[command(mut_arg("patches", |arg| arg.required(true)))]
    #[command(after_help = "Example:\n  saiguard patch show saipython/PY-001")]
    Show(Sources),
    /// Run the project's checks on a patch, in a sandbox
    #[command(
        after_help = "Examples:\n  saiguard patch verify --all --jobs 2\n  saiguard patch verify fix.diff --check \"npm test\""
    )]
    Verify {
        #[command(flatten)]
        sources: Sources,
        /// Every ready OUTBOX entry that carries a patch [default, if none is named]
        #[arg(long, conflicts_with = "patches")]
        all: bool,
        #[command(flatten)]
        checks: CheckArgs,
        /// What to put the patch on [default: head, or worktree if it needs uncommitted lines]
        #[arg(long, value_enum)]
        on: Option<Ground>,
        /// How many patches to check at once, each in a sandbox of its own
        #[arg(long, short, value_name = "N", default_value = "1")]
        jobs: NonZeroUsize,
    },
    /// Turn the edits in a sub's pen into a verified OUTBOX entry
    #[command(after_help = "Example:\n  saiguard patch cut saipython -m \"Handle empty input\"")]
    Cut(super::saipen::CutArgs),
    /// Verify patches, each on top of those before it, and apply them to the working tree
    #[command(mut_arg("patches", |arg| arg.required(true)))]
    #[command(
        after_help = "Examples:\n  saiguard patch apply PY-001\n  saiguard patch apply --no-verify - < fix.diff"
    )]
    Apply {
        #[command(flatten)]
        sources: Sources,
        #[command(flatten)]
        checks: CheckArgs,
        /// What to verify the patch on [default: head, or worktree if it needs uncommitted lines]
        #[arg(long, value_parser = ["head", "worktree"])]
        on: Option<String>,
        /// Skip the checks; forbidden paths, conflicts and other people's lines still stop it
        #[arg(long, conflicts_with = "check")]
        no_verify: bool,
    },
}

#[derive(Args)]
pub struct Sources {
    /// An OUTBOX entry (`PY-001` or `saipython/PY-001`), a file, or `-` for standard input
    #[arg(value_name = "PATCH")]
    patches: Vec<PathBuf>,
    /// The commit that a patch was cut from, unless its entry names one [default: HEAD]
    #[arg(long, value_name = "COMMIT")]
    base: Option<String>,
}

#[derive(Args, Default)]
pub struct CheckArgs {
    /// A shell command to run in place of `verify.checks`; may be repeated
    #[arg(long, value_name = "CMD")]
    check: Vec<String>,
    /// How long each check may take, such as `90s` or `5m` [default: `verify.timeout`, else 10m]
    #[arg(long, value_name = "TIME", value_parser = duration)]
    timeout: Option<Duration>,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Ground {
    Head,
    Base,
    Worktree,
}

fn duration(text: &str) -> Result<Duration> {
    let time = text
        .parse()
        .map_or_else(|_| humantime::parse_duration(text), |seconds| Ok(Duration::from_secs(seconds)))?;
    anyhow::ensure!(!time.is_zero(), "no check can finish in no time");
    Ok(time)
}

fn show_progress(step: Progress) {
    terminal::tell(&report::patches::progress(step));
}

/// With progress on standard error.
pub fn options(checks: Vec<String>) -> Options {
    Options { checks, progress: show_progress, ..Options::default() }
}

impl CheckArgs {
    pub fn options(self) -> Options {
        Options { timeout: self.timeout, ..options(self.check) }
    }
}

impl Sources {
    fn candidates(&self, repo: &Repo) -> Result<Vec<Candidate>> {
        let mut candidates = Vec::new();
        for typed in &self.patches {
            candidates.extend(Candidate::named(repo, typed)?);
        }
        Ok(candidates)
    }
}

fn warn(faults: &[anyhow::Error]) {
    for fault in faults {
        terminal::tell(&style::warning(printable(format!("{fault:#}"))));
    }
}

fn exit_code(succeeded: bool) -> ExitCode {
    if succeeded { ExitCode::SUCCESS } else { ExitCode::from(1) }
}

pub fn run(command: Command, globals: &Globals) -> Result<ExitCode> {
    let workspace = match command {
        Command::Patch(PatchCommand::List(_) | PatchCommand::Show(_) | PatchCommand::Verify { .. }) => {
            globals.workspace()?.only_looking()
        }
        _ => globals.workspace()?,
    };
    let session = Session { workspace, globals };
    match command {
        Command::Verify(checks) => session.verify_own(checks),
        Command::Patch(PatchCommand::List(sources)) => session.list(&sources),
        Command::Patch(PatchCommand::Cut(arguments)) => super::saipen::cut(arguments, globals),
        Command::Patch(PatchCommand::Show(sources)) => session.show(&sources),
        Command::Patch(PatchCommand::Verify { sources, all: _, checks, on, jobs }) => {
            let on = on.map(|ground| match ground {
                Ground::Head => On::Head,
                Ground::Base => On::Base,
                Ground::Worktree => On::Worktree,
            });
            session.verify(
                &sources,
                &Options { base: sources.base.clone(), on, jobs: jobs.get(), ..checks.options() },
            )
        }
        Command::Patch(PatchCommand::Apply { sources, checks, on, no_verify }) => {
            let on = on.map(|name| if name == On::Head.as_str() { On::Head } else { On::Worktree });
            let options = Options { base: sources.base.clone(), on, ..checks.options() };
            session.apply(&sources, &options, if no_verify { Checks::Skip } else { Checks::Run })
        }
    }
}

struct Session<'a> {
    workspace: Workspace,
    globals: &'a Globals,
}

impl Session<'_> {
    fn list(&self, sources: &Sources) -> Result<ExitCode> {
        let (listed, faults) = patches::list(
            &self.workspace.repo,
            sources.candidates(&self.workspace.repo)?,
            sources.base.as_deref(),
        )?;
        warn(&faults);
        self.globals.answer(|| json::list(&listed), || report::patches::list(&listed))
    }

    fn show(&self, sources: &Sources) -> Result<ExitCode> {
        let show = |candidate| patches::show(&self.workspace, candidate, sources.base.as_deref());
        let shown: Vec<_> =
            sources.candidates(&self.workspace.repo)?.into_iter().map(show).collect::<Result<_>>()?;
        self.globals.answer(
            || json::show(&shown),
            || shown.iter().map(report::patches::show).collect::<Vec<_>>().join("\n"),
        )
    }

    fn verify(&self, sources: &Sources, options: &Options) -> Result<ExitCode> {
        let (candidates, faults) = if sources.patches.is_empty() {
            Candidate::all_ready(&self.workspace.repo)
        } else {
            (sources.candidates(&self.workspace.repo)?, Vec::new())
        };
        warn(&faults);
        if candidates.is_empty() {
            terminal::tell(&style::note("no ready OUTBOX entry carries a patch"));
        }
        let outcomes = patches::verify(&self.workspace, &candidates, options)?;
        Ok(exit_code(self.report(&outcomes, report::patches::hints)? && faults.is_empty()))
    }

    fn verify_own(&self, checks: CheckArgs) -> Result<ExitCode> {
        let outcome = patches::verify_own(&self.workspace, &checks.options())?;
        Ok(exit_code(self.report(&[outcome], report::patches::own_hints)?))
    }

    /// Says whether all have passed.
    fn report(&self, outcomes: &[Outcome], hints: fn(&Outcome) -> Vec<String>) -> Result<bool> {
        self.globals
            .answer(|| json::results(outcomes), || outcomes.iter().map(report::patches::outcome).collect())?;
        let mut told = Vec::new();
        for hint in outcomes.iter().flat_map(hints) {
            if !told.contains(&hint) {
                terminal::tell(&style::hint(&hint));
                told.push(hint);
            }
        }
        Ok(outcomes.iter().all(|outcome| outcome.verdict == Verdict::Pass))
    }

    /// A patch that is refused does not hold back the next.
    fn apply(&self, sources: &Sources, options: &Options, checks: Checks) -> Result<ExitCode> {
        let (mut batch, mut all) = (Batch::default(), Vec::new());
        let named =
            sources.patches.iter().map(|typed| Candidate::named_to_apply(&self.workspace.repo, typed));
        for candidate in named.collect::<Result<Vec<_>>>()?.into_iter().flatten() {
            let applied = batch.apply(&self.workspace, &candidate, options, checks)?;
            if !applied.is_applied {
                terminal::tell(&report::failure::text(&report::patches::not_applied(&applied.outcome)));
            } else if !self.globals.json {
                terminal::answer(&report::patches::applied(&applied))?;
            }
            warn(&applied.warnings);
            all.push(applied);
        }
        self.globals.answer(|| json::applied(&all), String::new)?;
        Ok(exit_code(all.iter().all(|applied| applied.is_applied)))
    }
}
