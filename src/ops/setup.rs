//! `install` and `uninstall`: the git hooks, the coding agents and the sandbox together.

use anyhow::Result;

use super::agent::wiring;
use super::{Workspace, install};
use crate::git::Repo;
use crate::harness::Host;
use crate::model::printable;
use crate::report::install::{Installed, Uninstalled};
use crate::{sandbox, verify};

/// With no `hosts`, connects those that are found.
pub fn install(workspace: &Workspace, hosts: &[Host]) -> Result<Installed> {
    let root = workspace.repo.root();
    Ok(Installed {
        hooks: install::install_hooks(workspace)?,
        agents: wiring::wire(&workspace.repo, hosts)?,
        proposed_verify: workspace.config.verify.checks.is_empty().then(|| verify::propose(root)),
        root: root.to_owned(),
    })
}

pub fn uninstall(repo: &Repo) -> Result<Uninstalled> {
    Ok(Uninstalled {
        sandbox: sandbox::remove(repo)?.map(|folder| printable(folder.as_os_str().as_encoded_bytes())),
        hooks: install::uninstall_hooks(repo)?,
        agents: wiring::unwire(repo)?,
        root: repo.root().to_owned(),
    })
}
