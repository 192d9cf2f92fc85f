//! Runs a command as an agent, which vouches for what changes meanwhile.

use std::ffi::OsString;
use std::io::ErrorKind;
use std::process::ExitCode;

use anyhow::{Context, Result, bail};

use super::workspace::{Workspace, take_notices};
use crate::identity::AGENT_VARIABLE;
use crate::ledger::{Call, CallKind};
use crate::model::{Failure, printable};
use crate::platform::{self, Process};
use crate::shell::{Footprint, Surroundings};
use crate::tracker::Tracker;

pub struct Finished {
    /// The command's own; as in a shell, 127 or 126 if it could not start.
    pub code: ExitCode,
    pub notices: Vec<String>,
    /// Why it could not start, or why its changes could not be recorded.
    pub fault: Option<anyhow::Error>,
}

pub fn run(workspace: &Workspace, argv: &[OsString]) -> Result<Finished> {
    let Workspace { repo, config, .. } = workspace;
    let (program, arguments) = argv.split_first().context("no command was given")?;
    let (mut tracker, me) = workspace.scan(&[])?;
    let Some(agent) = me.agent() else {
        bail!(
            Failure::cannot_run("`run` needs an agent to credit")
                .hint("name one: `saiguard run --as <name> -- <command>`")
        );
    };
    tracker.ledger.require_writable()?;
    let footprint =
        Footprint::of_argv(argv, &Surroundings { root: repo.root(), cwd: &std::env::current_dir()?, config });
    let process = Process::current();
    let key = format!("run {} {}", process.pid, tracker.now.0);
    let (kind, opened) = (CallKind::Run(footprint), tracker.now);
    tracker.open_call(Call {
        key: key.clone(),
        agent: agent.clone(),
        kind,
        process: Some(process),
        opened,
    })?;
    drop(tracker);

    let ran = platform::run_in_foreground(
        platform::program(program).args(arguments).env(AGENT_VARIABLE, agent.as_str()),
    );
    let closed =
        Tracker::closing_command(repo, config, &key).and_then(|mut tracker| take_notices(&mut tracker, &me));
    let (notices, fault) = closed.map_or_else(|error| (Vec::new(), Some(error)), |notices| (notices, None));
    Ok(match ran {
        Ok(status) => Finished { code: platform::exit_code(status), notices, fault },
        Err(error) => Finished {
            code: ExitCode::from(if error.kind() == ErrorKind::NotFound { 127 } else { 126 }),
            fault: Some(
                anyhow::Error::new(error)
                    .context(format!("cannot run '{}'", printable(program.as_encoded_bytes()))),
            ),
            notices,
        },
    })
}
