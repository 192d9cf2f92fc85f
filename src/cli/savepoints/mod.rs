//! The commands for savepoints.

mod arguments;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, bail};
use clap::Subcommand;

use self::arguments::{Check, Fmt, Format, List, New};
use super::{Globals, terminal};
use crate::identity::Caller;
use crate::model::{Failure, RepoPath};
use crate::ops::savepoints::{self as ops, Destination, Input, Project, Selection};
use crate::report::savepoints as report;
use crate::report::style::note;
use crate::savepoint::{Draft, Filter, Instant, Key};

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Check, format, write and find savepoints
    #[command(subcommand, alias = "savepoints")]
    #[command(after_help = "Examples:\n  saiguard savepoint check\n  saiguard savepoint list --since 2weeks")]
    Savepoint(Box<Action>),
}

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Action {
    /// Report faults in savepoints, each with its place and its fix
    #[command(
        after_help = "Examples:\n  saiguard savepoint check\n  saiguard savepoint check --staged\n  saiguard savepoint check --range main..HEAD --format github"
    )]
    Check(Check),
    /// Put savepoints in canonical order and spelling, and make the safe fixes
    #[command(after_help = "Examples:\n  saiguard savepoint fmt\n  saiguard savepoint fmt --check docs")]
    Fmt(Fmt),
    /// Write a valid savepoint: print it, append it to a file, or save it
    #[command(
        after_help = "Example:\n  saiguard savepoint new --category decision --function declaration --save \"Use one queue\""
    )]
    New(New),
    /// Find savepoints, oldest first
    #[command(
        after_help = "Examples:\n  saiguard savepoint list -n 5 --long\n  saiguard savepoint list --project mailer --since 2026-03-01"
    )]
    List(List),
}

pub fn run(Command::Savepoint(action): Command, globals: &Globals) -> Result<ExitCode> {
    let passed = match *action {
        Action::Check(arguments) => check(&arguments, globals)?,
        Action::Fmt(arguments) => format(&arguments, globals)?,
        Action::New(arguments) => new(arguments, globals).map(|()| true)?,
        Action::List(arguments) => list(arguments, globals).map(|()| true)?,
    };
    Ok(ExitCode::from(u8::from(!passed)))
}

fn caller(globals: &Globals) -> Result<Caller> {
    Caller::new(globals.acting_as.as_deref())
}

fn names_stdin(paths: &[PathBuf]) -> bool {
    paths.iter().any(|path| path.as_os_str() == "-")
}

fn select(project: &Project, paths: &[PathBuf]) -> Result<Selection> {
    let input =
        |path: &PathBuf| if path.as_os_str() == "-" { Input::Stdin } else { Input::Path(path.clone()) };
    let selection = project.select(&paths.iter().map(input).collect::<Vec<_>>())?;
    terminal::tell(&report::skipped(&selection.skipped, &project.here));
    Ok(selection)
}

fn check(Check { paths, staged, range, strict, format }: &Check, globals: &Globals) -> Result<bool> {
    if (*staged || range.is_some()) && names_stdin(paths) {
        bail!(Failure::cannot_run("`--staged` and `--range` read from git, not from standard input"));
    }
    let project = Project::current()?;
    let verdict = match range {
        Some(range) => ops::check_range(range, paths, *strict)?,
        None if *staged => ops::check_staged(paths, *strict)?,
        None => ops::check_files(&project, &select(&project, paths)?, *strict)?,
    };
    match if globals.json { Format::Json } else { *format } {
        Format::Text => terminal::answer(&report::diagnostics(&verdict, &project.here))?,
        Format::Json => terminal::answer_json(&verdict)?,
        Format::Github => terminal::answer_bytes(report::annotations(&verdict).as_bytes())?,
    }
    Ok(!verdict.blocks())
}

fn format(Fmt { paths, check }: &Fmt, globals: &Globals) -> Result<bool> {
    let (formatting, here) = if names_stdin(paths) {
        if paths.len() > 1 || (globals.json && !check) {
            bail!(Failure::cannot_run(
                "`fmt -` prints the formatted text, so it takes neither other paths nor `--json`"
            ));
        }
        let (bytes, formatting) = ops::format_text()?;
        if !check {
            terminal::tell(&formatting.remark());
            return terminal::answer_bytes(&bytes).map(|()| true);
        }
        (formatting, RepoPath::default())
    } else {
        let project = Project::current()?;
        (ops::format_files(&project, &caller(globals)?, select(&project, paths)?, *check)?, project.here)
    };
    if globals.json {
        terminal::answer_json(&formatting)?;
    } else {
        terminal::answer(&formatting.text(&here, *check))?;
        terminal::tell(&formatting.remark());
    }
    Ok(!check || formatting.changed.is_empty())
}

fn new(arguments: New, globals: &Globals) -> Result<()> {
    let keywords =
        arguments.keywords.iter().map(|keyword| keyword.trim()).filter(|keyword| !keyword.is_empty());
    let fields = [
        (Key::Category, Some(arguments.category)),
        (Key::Function, Some(arguments.function)),
        (Key::Project, arguments.project),
        (Key::Keywords, Some(keywords.collect::<Vec<_>>().join(", "))),
        (Key::Context, arguments.context),
        (Key::Importance, arguments.importance.map(|importance| importance.to_lowercase())),
        (Key::Confidence, arguments.confidence),
        (Key::Influence, arguments.influence),
    ];
    let given = fields.into_iter().filter_map(|(key, value)| Some((key, value?)));
    let draft = Draft::new(arguments.timestamp.unwrap_or_else(Instant::now), given, &arguments.headline)?;
    let destination = match arguments.append {
        Some(file) => Destination::Append(file),
        None if arguments.save => Destination::Save,
        None => Destination::Print,
    };
    let project = Project::current()?;
    let created = ops::create(&project, &caller(globals)?, draft, &destination)?;
    if globals.json {
        return terminal::answer_json(&created);
    }
    terminal::answer_bytes(created.answer(&project.here).as_bytes())
}

fn list(arguments: List, globals: &Globals) -> Result<()> {
    let filter = Filter {
        fields: vec![
            (Key::Project, arguments.project),
            (Key::Category, arguments.category),
            (Key::Function, arguments.function),
            (Key::Importance, arguments.importance),
        ],
        keywords: arguments.keyword,
        since: arguments.since,
        until: arguments.until,
        text: arguments.text,
    };
    let project = Project::current()?;
    let selection = select(&project, &arguments.paths)?;
    let found = ops::list(&selection, &filter, arguments.last);
    if globals.json {
        return terminal::answer_json(&report::listing_json(&found));
    }
    if found.is_empty() {
        terminal::tell(&note("no savepoints found"));
    }
    terminal::answer(&report::listing_text(&found, &project.here, arguments.long))
}
