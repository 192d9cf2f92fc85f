//! The lock under which everything in `.saipen/` is written, and the writes that it allows.

use std::cell::Cell;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail};

use super::{FOLDER, Workspace};
use crate::model::{Failure, Timestamp, printable};
use crate::{platform, writer};

const PATIENCE: Duration = Duration::from_secs(20);
/// No write takes this long, so a temporary file of this age was left by a kill.
const ABANDONED_AFTER: Duration = Duration::from_secs(60);

/// Runs a write to the given files, and notes who made it.
pub type Witness = Box<dyn Fn(&[PathBuf], &mut dyn FnMut() -> Result<()>) -> Result<()>>;

/// The right to write in a workspace, until it is dropped.
pub struct Lock {
    pub workspace: Workspace,
    witness: Cell<Option<Witness>>,
    _file: File,
}

impl Workspace {
    /// Takes the lock that upstream's program takes. Refused while that has an operation half done.
    pub fn lock(&self) -> Result<Lock> {
        let path = self.untracked_folder("locks")?.join("core.lock");
        self.confine(&path)?;
        let cannot = || format!("cannot lock '{}'", self.shown(&path));
        let file = platform::open_lock_file(&path).with_context(cannot)?;
        let Some(file) = platform::lock_within(file, PATIENCE).with_context(cannot)? else {
            bail!(
                Failure::cannot_run(format!(
                    "another writer has held '{}' for {PATIENCE:?}",
                    self.shown(&path)
                ))
                .hint("try again when it has finished; the lock is freed when its holder ends")
            );
        };
        if let Some(operation) = self.unfinished_operation() {
            bail!(
                Failure::refused(format!("upstream SAIPEN has not finished its operation '{operation}'"))
                    .hint("let it finish with `saipen recover`")
            );
        }
        Ok(Lock { workspace: self.clone(), witness: Cell::new(None), _file: file })
    }

    fn unfinished_operation(&self) -> Option<String> {
        #[derive(serde::Deserialize)]
        struct Record {
            status: String,
        }
        let mut folders = fs::read_dir(self.folder().join("recovery/ops")).ok()?.flatten();
        folders.find_map(|folder| {
            let record = fs::read(folder.path().join("operation.json")).ok()?;
            let Record { status } = serde_json::from_slice(&record).ok()?;
            let unfinished = matches!(&*status, "PREPARED" | "APPLYING" | "VERIFIED" | "CONFLICT");
            unfinished.then(|| printable(folder.file_name().as_encoded_bytes()))
        })
    }

    /// A repository can hold a link to anywhere, and we write through none that leaves the project.
    fn confine(&self, path: &Path) -> Result<()> {
        let existing = path.ancestors().find(|path| path.symlink_metadata().is_ok()).unwrap_or(path);
        let homes = [self.folder(), self.root().join(super::subs::OLD_SUBS)].map(dunce::canonicalize);
        let real = dunce::canonicalize(existing);
        if !real.is_ok_and(|real| homes.iter().flatten().any(|home| real.starts_with(home))) {
            bail!(Failure::refused(format!(
                "'{}' is reached through a link that leaves {FOLDER}/",
                self.shown(path)
            )));
        }
        Ok(())
    }
}

impl Lock {
    pub fn witnessed_by(self, witness: Witness) -> Self {
        self.witness.set(Some(witness));
        self
    }

    /// Refuses a `path` that leads out of the workspace. `change` does this itself.
    pub fn confine(&self, path: &Path) -> Result<()> {
        self.workspace.confine(path)
    }

    /// Runs `write`, which changes the files at `paths`. Changes made inside it are witnessed with it, as one.
    pub fn change(&self, paths: &[PathBuf], mut write: impl FnMut() -> Result<()>) -> Result<()> {
        paths.iter().try_for_each(|path| self.confine(path))?;
        let Some(witness) = self.witness.take() else { return write() };
        let written = witness(paths, &mut write);
        self.witness.set(Some(witness));
        written
    }

    pub fn write(&self, path: &Path, bytes: impl AsRef<[u8]>) -> Result<()> {
        self.change(&[path.to_owned()], || writer::replace(path, bytes.as_ref()))?;
        path.parent().into_iter().for_each(remove_abandoned);
        Ok(())
    }

    /// Writes only if nothing is there, and says whether it did.
    pub fn create(&self, path: &Path, bytes: impl AsRef<[u8]>) -> Result<bool> {
        let free = path.symlink_metadata().is_err();
        free.then(|| self.write(path, bytes)).transpose().map(|_| free)
    }

    /// A free path in `folder`, named for this moment and ending in `suffix`.
    pub fn stamped(folder: &Path, suffix: &str) -> PathBuf {
        let stamp = Timestamp::now().rfc3339().replace(['-', ':'], "");
        let path = |nth: u32| match nth {
            1 => folder.join(format!("{stamp}{suffix}")),
            _ => folder.join(format!("{stamp}-{nth:03}{suffix}")),
        };
        (1..u32::MAX).map(path).find(|path| path.symlink_metadata().is_err()).unwrap_or_else(|| path(0))
    }

    /// Keeps `bytes` in `home`'s `recovery/`, under the time and `name`.
    pub fn archive(&self, home: &Path, name: &str, bytes: &[u8]) -> Result<PathBuf> {
        let path = Self::stamped(&home.join("recovery"), &format!("-{name}"));
        self.write(&path, bytes)?;
        Ok(path)
    }
}

/// The workspace is committed whole, so what a killed write left in `folder` would be committed with it.
fn remove_abandoned(folder: &Path) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let age = || entry.metadata().ok()?.modified().ok()?.elapsed().ok();
        if entry.file_name().to_string_lossy().starts_with(writer::TEMPORARY_PREFIX)
            && age() > Some(ABANDONED_AFTER)
        {
            let _ = fs::remove_file(entry.path());
        }
    }
}
