//! Checks that everything saiguard stands on is in order, and mends what can be mended safely.

use anyhow::Result;

use super::agent::wiring;
use super::{Workspace, install};
use crate::config::{self, Config};
use crate::git::Repo;
use crate::identity::Caller;
use crate::ledger::{self, Damaged, Ledger};
use crate::report::agent::wiring::WiringState;
use crate::report::doctor::{Check, Diagnosis};
use crate::report::failure;

const OLDEST_GIT: (u32, u32) = (2, 39);
/// From here on, `git status` is most of what a command costs.
const LARGE_TREE: u32 = 10_000;
const FIX: &str = "run `saiguard doctor --fix`";

pub fn diagnose(acting_as: Option<&str>, fix: bool) -> Result<Diagnosis> {
    let (caller, repo) = (Caller::new(acting_as)?, Repo::current()?);
    let (config, settings) = match Config::load(repo.root()) {
        Ok(config) if repo.root().join(config::FILE_NAME).exists() => {
            (config, Check::ok("settings", config::FILE_NAME))
        }
        Ok(config) => (config, Check::ok("settings", "the defaults")),
        Err(error) => (Config::default(), failed("settings", &error)),
    };
    let workspace = Workspace { repo, config, caller }.only_looking();
    let mut checks = vec![git(&workspace.repo)?, settings, ledger(&workspace, fix)];
    checks.push(git_hooks(&workspace, fix).unwrap_or_else(|error| failed("git hooks", &error)));
    checks.extend(speed(&workspace.repo)?);

    let mut agents = wiring::inspect(&workspace.repo)?;
    let unwired: Vec<_> = agents
        .iter()
        .filter(|agent| matches!(agent.state, WiringState::Outdated | WiringState::Unwired))
        .map(|agent| agent.agent)
        .collect();
    if fix && !unwired.is_empty() {
        wiring::wire(&workspace.repo, &unwired)?;
        agents = wiring::inspect(&workspace.repo)?;
    }
    Ok(Diagnosis::new(checks, agents, super::agent::health::read(&workspace.repo)))
}

fn failed(name: &'static str, error: &anyhow::Error) -> Check {
    let failure = failure::from_error(error);
    Check::fault(name, failure.message, failure.hints.first().map_or("", String::as_str))
}

fn git(repo: &Repo) -> Result<Check> {
    let version = repo.git_version()?;
    let found = format!("version {}.{}", version.0, version.1);
    let upgrade = format!("upgrade to git {}.{} or later", OLDEST_GIT.0, OLDEST_GIT.1);
    Ok(if version < OLDEST_GIT { Check::fault("git", found, &upgrade) } else { Check::ok("git", found) })
}

fn ledger(workspace: &Workspace, fix: bool) -> Check {
    let folder = workspace.repo.state_dir();
    let examine = || -> Result<usize> {
        Ledger::open(&folder)?.check_integrity()?;
        Ok(workspace.scan(&[])?.0.summaries(&[])?.len())
    };
    match examine() {
        Ok(files) => Check::ok(
            "ledger",
            format!("format {}, {}", ledger::FORMAT, crate::model::counted(files, "dirty file")),
        ),
        Err(error) if error.is::<Damaged>() && !fix => Check::fault("ledger", format!("{error:#}"), FIX),
        Err(error) if error.is::<Damaged>() => {
            match Ledger::set_aside(&folder).and_then(|aside| examine().map(|_| aside)) {
                Ok(aside) => Check::mended(
                    "ledger",
                    format!(
                        "damaged, so moved to '{}'; what is uncommitted is now unattributed",
                        aside.display()
                    ),
                ),
                Err(error) => failed("ledger", &error),
            }
        }
        Err(error) => failed("ledger", &error),
    }
}

fn git_hooks(workspace: &Workspace, fix: bool) -> Result<Check> {
    let folder = install::configured_folder(&workspace.repo)?;
    let missing = install::missing_hooks(&folder);
    let names: Vec<_> =
        missing.iter().filter_map(|hook| hook.file_name()).map(|name| name.to_string_lossy()).collect();
    let shown = folder.strip_prefix(workspace.repo.root()).unwrap_or(&folder).display();
    if missing.is_empty() {
        return Ok(Check::ok("git hooks", format!("in {shown}")));
    }
    if !fix {
        return Ok(Check::fault(
            "git hooks",
            format!("missing from {shown}, or displaced: {}", names.join(", ")),
            FIX,
        ));
    }
    install::install_hooks(workspace)?;
    Ok(Check::mended("git hooks", format!("put back: {}", names.join(", "))))
}

fn speed(repo: &Repo) -> Result<Option<Check>> {
    let files = repo.tracked_count();
    let cached = repo.flag("core.untrackedCache")?.or(repo.flag("feature.manyFiles")?) == Some(true);
    let watcher = if cfg!(target_os = "linux") { "" } else { " and `git config core.fsmonitor true`" };
    Ok((files >= LARGE_TREE && !cached).then(|| {
        let hint =
            format!("`git config core.untrackedCache true`{watcher} would speed up git and saiguard alike");
        Check::advice("speed", format!("{files} files, and no untracked cache"), &hint)
    }))
}
