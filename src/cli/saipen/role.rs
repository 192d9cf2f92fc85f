//! `saiguard NAME`: becoming a sub.

use std::ffi::OsString;
use std::io::IsTerminal;
use std::process::ExitCode;

use anyhow::{Result, bail};
use clap::Parser;

use super::me;
use crate::cli::{Globals, own, terminal};
use crate::model::{Failure, printable};
use crate::ops::Workspace;
use crate::ops::saipen::{self as ops, Session};
use crate::report::{saipen as report, style};

/// What may follow a sub's name.
#[derive(Parser)]
#[command(about = "Become this sub; from a terminal, run a command or a shell as it")]
struct AfterName {
    #[command(flatten)]
    globals: Globals,
    #[arg(trailing_var_arg = true, value_name = "COMMAND")]
    argv: Vec<OsString>,
}

/// Any word that is no command. `commands` is only built to help with one that is no sub either.
pub fn bare_name(words: &[OsString], globals: &Globals, commands: fn() -> clap::Command) -> Result<ExitCode> {
    let after = AfterName::try_parse_from(words);
    if let Ok(after) = &after {
        after.globals.enter_directory()?;
    }
    let name = words[0].to_string_lossy();
    let subs = ops::workspace().map(|workspace| workspace.subs()).unwrap_or_default();
    if !subs.iter().any(|sub| sub.name.eq_ignore_ascii_case(&name)) {
        let commands = commands();
        let commands = commands.get_subcommands().filter(|command| !command.is_hide_set());
        let mut known: Vec<String> = subs.into_iter().map(|sub| sub.name).collect();
        for command in commands {
            known.push(command.get_name().to_owned());
            known.extend(
                command.get_subcommands().map(|inner| format!("{} {}", command.get_name(), inner.get_name())),
            );
        }
        bail!(unknown(&name, &known));
    }
    let AfterName { globals: mut given, argv } = after.unwrap_or_else(|error| error.exit());
    given.json |= globals.json;
    given.acting_as = given.acting_as.or_else(|| globals.acting_as.clone());
    adopt(&name, &argv, &given)
}

fn unknown(typed: &str, known: &[String]) -> Failure {
    let lower = typed.to_lowercase();
    // `collect` is taken for `sub collect`, where no command of its own is as close.
    let closeness = |name: &String| match name.split_once(' ') {
        Some((_, inner)) => strsim::jaro(&lower, inner) - 0.05,
        None => strsim::jaro(&lower, name),
    };
    let best = known.iter().map(|name| (closeness(name), name)).max_by(|a, b| a.0.total_cmp(&b.0));
    let failure =
        Failure::cannot_run(format!("'{}' is neither a command nor a sub of this project", printable(typed)));
    let failure = match best.filter(|(closeness, _)| *closeness > 0.75) {
        Some((_, name)) => failure.hint(format!("did you mean `saiguard {}`?", printable(name))),
        None => failure,
    };
    failure.hint("`saiguard --help` lists the commands, and `saiguard sub spawn <name>` creates a sub")
}

pub fn adopt(name: &str, argv: &[OsString], globals: &Globals) -> Result<ExitCode> {
    let me = me(globals)?;
    let session = Session::new(ops::workspace()?, me.actor.clone());
    let sub = session.workspace.sub(name)?;
    let role = session.role(&sub)?;
    let run = |argv: &[OsString]| own::run_command(&Workspace::current(Some(&sub.name))?, argv);
    if !argv.is_empty() {
        return run(argv);
    }
    let is_agent = session.adopt(&me, &sub)?;
    globals.answer(|| &role, || report::role(&role))?;
    if is_agent {
        terminal::tell(&style::hint("when you have finished, `saiguard sub leave`"));
    } else if std::io::stdin().is_terminal() && !globals.json {
        terminal::tell(&style::note("this shell acts as the sub until you `exit` it"));
        let shell = ["SHELL", "COMSPEC"].into_iter().find_map(std::env::var_os);
        return run(&[shell.unwrap_or_else(|| "sh".into())]);
    } else {
        terminal::tell(&style::warning("no agent and no terminal was found, so nobody has become the sub"));
        terminal::tell(&style::hint(format!(
            "run a command as it with `saiguard {} -- <command>`",
            printable(&sub.name)
        )));
    }
    Ok(ExitCode::SUCCESS)
}
