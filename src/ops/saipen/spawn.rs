//! Creates a sub from the project's TEMPLATE, or from ours.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use super::Session;
use crate::model::{AgentName, Failure, RepoPath, Timestamp, printable};
use crate::report::saipen::Logged;
use crate::saipen::{
    BOARD, Desk, Dialect, Draft, LOG, Lock, Manifest, Records, STATE, State, Sub, files_in, outbox, templates,
};
use crate::writer;

const TEMPLATE: &str = "TEMPLATE";

/// A name that serves as an agent's, and as a folder's on every system.
fn checked_name(typed: &str) -> Result<String> {
    let name = typed.parse::<AgentName>()?.to_string();
    let stem = name.split('.').next().unwrap_or_default();
    let is_device = ["con", "prn", "aux", "nul"].contains(&stem)
        || matches!(stem.as_bytes(), [b'c', b'o', b'm', b'1'..=b'9'] | [b'l', b'p', b't', b'1'..=b'9']);
    let problem = match name.rsplit_once('.') {
        _ if !name.is_ascii() => "a sub's name is ASCII",
        _ if !Sub::may_be_named(&name) || name == Dialect::PERSON => "the workspace uses that name",
        _ if is_device => "Windows allows no folder of that name",
        Some((_, "" | "md")) => "a sub's name may not end in `.` or `.md`",
        _ => return Ok(name),
    };
    bail!(Failure::cannot_run(format!("'{}' cannot name a sub: {problem}", printable(name))))
}

impl Session {
    pub fn spawn(&self, typed: &str) -> Result<Logged> {
        self.require_main("spawn a sub")?;
        let (name, lock) = (checked_name(typed)?, self.lock()?);
        if Dialect::author(&self.actor) == name {
            bail!(Failure::refused(format!(
                "you are '{name}', and a sub of that name would make you read-only"
            )));
        }
        let mut desk = Desk::open(&lock, None)?;
        let (workspace, mut manifest) = (&self.workspace, self.workspace.manifest()?);
        let existing = workspace.find_sub(&name);
        if existing.is_some() && manifest.lists(&name) {
            bail!(
                Failure::refused(format!("the sub '{name}' exists already"))
                    .hint(format!("see it with `saiguard sub status {name}`"))
            );
        }
        let subs = workspace.subs_folder();
        lock.create(&subs.join("PROTOCOL.md"), templates::protocol(desk.records.dialect))?;
        lock.create(&workspace.inbox(), templates::INBOX)?;
        // A folder that the manifest lacks, as after a kill, is only registered.
        let verb = if existing.is_some() { "registered" } else { "spawned" };
        let sub = existing.clone().unwrap_or(Sub { folder: subs.join(&name), name });
        if existing.is_none() {
            put_folder(&lock, &sub.folder, &self.first_files(&lock, &sub, &desk.records)?)?;
        }
        let folder = RepoPath::from_relative(sub.folder.strip_prefix(workspace.root())?);
        manifest.register(&sub.name, &folder.to_string());
        lock.write(&subs.join(Manifest::FILE), manifest.to_bytes())?;
        let prefix = desk.records.dialect.prefix(&sub.name);
        let summary = format!("{} {verb} in {folder}/; its ids start with {prefix}-", sub.name);
        self.record(&mut desk, &[Draft::note(&format!("sub {verb} -- {}", sub.name), None)], None, summary)
    }

    fn first_files(&self, lock: &Lock, sub: &Sub, main: &Records) -> Result<BTreeMap<PathBuf, Vec<u8>>> {
        let mut files = BTreeMap::from([
            (STATE.into(), templates::state(main.dialect, true, "<name>").to_bytes()),
            (BOARD.into(), templates::BOARD.into()),
            (LOG.into(), templates::LOG.into()),
            (outbox::path_in(Path::new("")), templates::OUTBOX.into()),
        ]);
        let template = self.workspace.subs_folder().join(TEMPLATE);
        if template.symlink_metadata().is_err() {
            put_folder(lock, &template, &files)?;
        }
        for name in files_in(&template)?.into_iter().filter(|_| !template.is_symlink()) {
            files.insert(name.clone(), fs::read(template.join(name))?);
        }
        let mut state = State::parse(&files[Path::new(STATE)]);
        if state.is_lost() {
            state = templates::state(main.dialect, true, &sub.name);
        }
        state.set("agent", &sub.name);
        state.set("mode", "read-only");
        state.set_bare("updated", &Timestamp::now().rfc3339());
        if let Some(home) = main.state.given("saipen_home") {
            state.set("saipen_home", home);
        }
        if let Some(revision) =
            self.workspace.role_revision(sub).filter(|_| main.dialect == Dialect::Upstream)
        {
            state.set_bare("role_revision", &revision);
        }
        files.insert(STATE.into(), state.to_bytes());
        Ok(files)
    }
}

/// The folder appears whole or not at all.
fn put_folder(lock: &Lock, folder: &Path, files: &BTreeMap<PathBuf, Vec<u8>>) -> Result<()> {
    let paths: Vec<PathBuf> = files.keys().map(|name| folder.join(name)).collect();
    lock.change(&paths, || {
        // Git ignores this folder, so what a kill leaves in it is nobody's work.
        let staging = tempfile::tempdir_in(lock.workspace.untracked_folder("locks")?)?;
        let staged = staging.path().join("folder");
        files.iter().try_for_each(|(name, bytes)| writer::replace(&staged.join(name), bytes))?;
        Ok(fs::rename(staged, folder)?)
    })
}
