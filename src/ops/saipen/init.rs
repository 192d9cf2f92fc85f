//! Creates a workspace, or whatever an existing one lacks.

use std::fs;

use anyhow::{Result, bail};

use super::Session;
use crate::model::{Actor, Failure};
use crate::report::saipen::Initialised;
use crate::saipen::{BOARD, Desk, Dialect, Draft, LOG, STATE, Workspace, templates};

pub fn init(actor: Actor, upstream: bool) -> Result<Initialised> {
    let session = Session::new(Workspace::create(&std::env::current_dir()?)?, actor);
    session.require_main("create the project's files")?;
    let (lock, folder) = (session.lock()?, session.workspace.folder());
    let (_, found) = session.workspace.records(None)?;
    let has_history = found.log.highest().is_some();
    let is_new = found.state.is_lost() && !has_history;
    if upstream && !is_new && found.dialect == Dialect::Spec {
        bail!(Failure::refused("this workspace already uses the specification's dialect, and keeps it"));
    }
    let dialect = if upstream { Dialect::Upstream } else { found.dialect };
    let mut state = templates::state(dialect, false, &dialect.seat(Dialect::author(&session.actor)));
    let is_fresh = !has_history && [LOG, BOARD, STATE].iter().all(|name| !folder.join(name).exists());
    if is_fresh && dialect == Dialect::Upstream {
        // The first event sets it. It makes recovery exact, where the log's times are only to the minute.
        state.set_bare("last_event", "0");
    }
    let mut created = Vec::new();
    for (name, bytes) in
        [(LOG, templates::LOG.into()), (BOARD, templates::BOARD.into()), (STATE, state.to_bytes())]
    {
        if lock.create(&folder.join(name), bytes)? {
            created.push(name.to_owned());
        }
    }
    let was_wiped = has_history && created.iter().any(|name| name != LOG);
    created.extend(create_folders(&session.workspace)?);
    if is_fresh {
        Desk::open(&lock, None)?.record(&session.actor, &[Draft::note("workspace created", None)])?;
    }
    Ok(Initialised { folder: folder.display().to_string(), dialect, created, was_wiped })
}

/// Those of the workspace's folders that are missing. Returns their names.
pub(super) fn create_folders(workspace: &Workspace) -> Result<Vec<String>> {
    let mut created = Vec::new();
    for name in ["KNOWLEDGE", "kitchen", "snapshots", "recovery"] {
        let path = workspace.folder().join(name);
        if path.symlink_metadata().is_err() {
            fs::create_dir_all(if name == "snapshots" { workspace.untracked_folder(name)? } else { path })?;
            created.push(format!("{name}/"));
        }
    }
    Ok(created)
}
