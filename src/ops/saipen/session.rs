//! Who is acting on which workspace.

use std::path::PathBuf;

use anyhow::{Result, bail};

use crate::config::Config;
use crate::git::Repo;
use crate::model::{Actor, AgentName, Evidence, Failure, Owner, printable};
use crate::ops;
use crate::report::saipen::Logged;
use crate::saipen::{Desk, Draft, Id, Lock, Sub, Workspace};
use crate::tracker::Tracker;

/// The workspace that holds the current directory.
pub fn workspace() -> Result<Workspace> {
    Workspace::holding(&std::env::current_dir()?).ok_or_else(|| {
        let failure = Failure::cannot_run("there is no .saipen/ workspace here");
        failure.hint("create one with `saiguard init`, or bring back a deleted one with `saiguard recover --from HEAD`").into()
    })
}

pub struct Session {
    pub workspace: Workspace,
    pub actor: Actor,
    /// The sub that the actor is. Its commands act on its own files.
    pub sub: Option<Sub>,
}

impl Session {
    pub fn new(workspace: Workspace, actor: Actor) -> Self {
        let sub = actor.agent().and_then(|agent| workspace.find_sub(agent.as_str()));
        Self { workspace, actor, sub }
    }

    /// For the use cases that need git.
    pub(super) fn working_tree(&self) -> Result<ops::Workspace> {
        ops::Workspace::current(self.actor.agent().map(AgentName::as_str))
    }

    /// What is written under this lock is the actor's work.
    pub(super) fn lock(&self) -> Result<Lock> {
        let lock = self.workspace.lock()?;
        let Ok(repo) = Repo::holding(self.workspace.root()) else { return Ok(lock) };
        let actor = self.actor.clone();
        Ok(lock.witnessed_by(Box::new(move |paths, write| credit(&repo, &actor, paths, write))))
    }

    /// The actor's own STATE, BOARD and LOG.
    pub(super) fn desk<'a>(&self, lock: &'a Lock) -> Result<Desk<'a>> {
        let desk = Desk::open(lock, self.sub.as_ref())?;
        self.sub.as_ref().map(require_running).transpose()?;
        Ok(desk)
    }

    pub(super) fn record(
        &self,
        desk: &mut Desk,
        drafts: &[Draft],
        id: Option<&Id>,
        summary: String,
    ) -> Result<Logged> {
        let events = desk.record(&self.actor, drafts)?;
        let kept = |path: &PathBuf| {
            format!(
                "a file was behind the log and has caught up; it is kept as '{}'",
                self.workspace.shown(path)
            )
        };
        Ok(Logged { summary, id: id.cloned(), events, warnings: desk.archived.iter().map(kept).collect() })
    }

    /// Refuses a sub, which is read-only outside its folder.
    pub fn require_main(&self, action: &str) -> Result<()> {
        if let Some(sub) = &self.sub {
            bail!(
                Failure::refused(format!("'{}' is a sub, and may not {action}", printable(&sub.name))).hint(
                    "hand your results to the main agent with `saiguard sub report` or `saiguard patch cut`"
                )
            );
        }
        Ok(())
    }

    /// The sub whose kitchen the actor may work in: its own or, for anyone else, the one `named`.
    pub(super) fn kitchen_of(&self, named: Option<&str>) -> Result<Sub> {
        let Some(sub) = named.map(|name| self.workspace.sub(name)).transpose()?.or_else(|| self.sub.clone())
        else {
            bail!(
                Failure::cannot_run("you are no sub, and named none")
                    .hint("see the subs with `saiguard sub list`")
            );
        };
        if self.sub.as_ref() != Some(&sub) {
            self.require_main("write in another sub's folder")?;
        }
        require_running(&sub)?;
        Ok(sub)
    }
}

pub(super) fn require_running(sub: &Sub) -> Result<()> {
    if sub.state()?.is_paused() {
        let name = printable(&sub.name);
        bail!(
            Failure::refused(format!("the sub '{name}' is paused"))
                .hint(format!("the main agent lets it go on with `saiguard sub resume {name}`"))
        );
    }
    Ok(())
}

/// The workspace works without the ledger, so a ledger that cannot be used only leaves the write unattributed.
fn credit(
    repo: &Repo,
    actor: &Actor,
    paths: &[PathBuf],
    write: &mut dyn FnMut() -> Result<()>,
) -> Result<()> {
    let mut written = None;
    let mut tracked = || {
        let config = Config::load(repo.root())?;
        let mut tracker = Tracker::open(repo, &config)?;
        let paths: Vec<_> = paths.iter().filter_map(|path| repo.locate(path)).collect();
        let credit = tracker.credit(Owner::of(actor.clone()), Evidence::Saiguard);
        tracker.writing(&paths, credit, || {
            written = Some(write());
            Ok(())
        })
    };
    if actor.agent().is_some() || repo.state_dir().exists() {
        let _ = tracked();
    }
    written.unwrap_or_else(write)
}
