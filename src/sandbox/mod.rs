//! Working trees in the user's cache, kept between runs, in which commands run on any tree of the repository.
//!
//! ```text
//! <cache>/saiguard/sandboxes/<name>-<hash>/
//!   origin        the git directory that these belong to
//!   0.lock, 0/    one sandbox: its tree, a private TMPDIR, and what was last put there
//!   logs/, passes/
//! ```

mod checkout;
mod copies;
mod environment;
mod home;
mod inventory;
mod python;
mod repoint;

use std::ffi::OsString;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

pub use home::{Home, remove};
pub use inventory::Inventory;

use crate::git::{Lender, Repo};
use crate::model::ObjectId;
use crate::platform::{self, Confinement};

/// What a repository's sandboxes are made from. Threads share one.
pub struct Sandboxes {
    pub home: Home,
    pub inventory: Inventory,
    lender: Lender,
}

/// One sandbox, ours alone until it is dropped.
pub struct Sandbox<'s> {
    source: &'s Sandboxes,
    folder: PathBuf,
    root: PathBuf,
    lock: File,
    state: State,
    /// The variables that commands get besides ours, or lose for `None`.
    environment: Vec<(OsString, Option<OsString>)>,
}

/// What is remembered of a sandbox between runs.
#[derive(Default, Serialize, Deserialize)]
struct State {
    /// What the saved index holds; `None` while that is being changed.
    tree: Option<ObjectId>,
    /// No file here is dated after this second, unless `is_running`.
    last_second: u64,
    is_running: bool,
}

/// Whether commands in a sandbox are kept from writing to the repository.
pub fn is_confined() -> bool {
    Confinement::is_available()
}

pub fn sha256_hex(bytes: &[u8]) -> String {
    Sha256::digest(bytes)
        .iter()
        .flat_map(|byte| [byte >> 4, byte & 15])
        .filter_map(|digit| char::from_digit(digit.into(), 16))
        .collect()
}

fn current_second() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().map_or(0, |span| span.as_secs())
}

impl Sandboxes {
    /// `copy` is the `verify.copy` setting.
    pub fn of(repo: &Repo, copy: &[String]) -> Result<Self> {
        let home = Home::of(repo)?;
        home.create()?;
        Ok(Self { home, inventory: Inventory::take(repo, copy)?, lender: repo.lender()? })
    }

    /// The first sandbox that nobody is using, so that the warmest gets most of the work.
    pub fn take(&self) -> Result<Sandbox<'_>> {
        let (folder, lock) = self.home.free_slot()?;
        let state = fs::read(folder.join("state")).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok());
        // Some tools name a project after its folder.
        let root = folder.join("tree").join(self.lender.root.file_name().unwrap_or("root".as_ref()));
        Ok(Sandbox {
            source: self,
            folder,
            root,
            lock,
            state: state.unwrap_or_default(),
            environment: Vec::new(),
        })
    }
}

impl Sandbox<'_> {
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Makes the files and the index hold `tree`, with the repository's HEAD, so its changes show as staged.
    /// `commands` are the shell commands that will run, in case they name a Python environment.
    pub fn prepare(&mut self, tree: ObjectId, commands: &[String]) -> Result<()> {
        let prepare = |sandbox: &mut Self| -> Result<()> {
            sandbox.check_out(tree)?;
            let temporary = sandbox.temporary_folder();
            platform::remove_all(&temporary)?;
            fs::create_dir(&temporary)?;
            sandbox.environment = sandbox.environment_for(commands);
            Ok(())
        };
        prepare(self).with_context(|| format!("cannot prepare the sandbox '{}'", self.root.display()))
    }

    /// Runs `command` at the root, with no input. `None` if `limit` ran out. Nothing that it starts survives it.
    /// `log` is a file that it may write to.
    pub fn run(
        &mut self,
        command: &mut Command,
        limit: Duration,
        log: Option<&Path>,
    ) -> Result<Option<ExitStatus>> {
        let Lender { root, git_dir, common_dir, .. } = &self.source.lender;
        let main_tree = common_dir.parent().filter(|_| common_dir.ends_with(".git"));
        let confinement = Confinement {
            protected: [root, git_dir, common_dir]
                .into_iter()
                .cloned()
                .chain(main_tree.map(Path::to_owned))
                .collect(),
            writable: [self.root.clone(), self.temporary_folder()]
                .into_iter()
                .chain(log.map(Path::to_owned))
                .collect(),
        };
        self.running(command, |command, lock| platform::run_in_group(command, limit, &confinement, lock))
    }

    /// Like `run`, for what git would run in the main tree anyway: unconfined, on our terminal, with no time limit.
    pub fn run_trusted(&mut self, command: &mut Command) -> Result<ExitStatus> {
        self.running(command, |command, _| platform::run_in_foreground(command))
    }

    fn running<T>(
        &mut self,
        command: &mut Command,
        start: impl FnOnce(&mut Command, &File) -> std::io::Result<T>,
    ) -> Result<T> {
        self.set_environment(command);
        command.current_dir(&self.root).stdin(Stdio::null());
        self.state.is_running = true;
        self.save_state()?;
        let status = start(command, &self.lock);
        self.state.is_running = false;
        self.state.last_second = self.state.last_second.max(current_second());
        self.save_state()?;
        status.with_context(|| format!("cannot run '{}'", command.get_program().display()))
    }

    fn temporary_folder(&self) -> PathBuf {
        self.folder.join("tmp")
    }

    /// Not synced: a state that cannot be read just means a fresh checkout.
    fn save_state(&self) -> Result<()> {
        Ok(write_anew(&self.folder.join("state"), &serde_json::to_vec(&self.state)?)?)
    }
}

/// Writing over a file's content makes ext4 flush it, which costs more than all else that a small run does.
fn write_anew(path: &Path, bytes: &[u8]) -> std::io::Result<()> {
    platform::remove_all(path)?;
    fs::write(path, bytes)
}
