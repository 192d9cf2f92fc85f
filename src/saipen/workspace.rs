//! Finds `.saipen/`, and holds the lock under which everything in it is written.

use std::cell::Cell;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail};

use super::{Dialect, LOG, Log, STATE, State, read_if_there};
use crate::git::Repo;
use crate::model::{Failure, RepoPath, Timestamp, printable};
use crate::{platform, writer};

pub const FOLDER: &str = ".saipen";
const PATIENCE: Duration = Duration::from_secs(20);
/// No write takes this long, so a temporary file of this age was left by a kill.
const ABANDONED_AFTER: Duration = Duration::from_secs(60);

#[derive(Clone, Debug)]
pub struct Workspace {
    root: PathBuf,
}

impl Workspace {
    /// The workspace of the project at exactly `root`.
    pub fn at(root: &Path) -> Option<Self> {
        root.join(FOLDER).is_dir().then(|| Self { root: root.to_owned() })
    }

    /// This working tree's workspace or, in a linked worktree that has none, the main one's.
    pub fn of(repo: &Repo) -> Option<Self> {
        let main = repo.common_dir().parent().filter(|_| repo.common_dir().ends_with(".git"));
        Self::at(repo.root()).or_else(|| Self::at(main?))
    }

    /// The nearest one at or above `folder`, within its working tree. Git is not needed.
    pub fn holding(folder: &Path) -> Option<Self> {
        for root in folder.ancestors() {
            if let Some(workspace) = Self::at(root) {
                return Some(workspace);
            }
            if root.join(".git").exists() {
                return Self::of(&Repo::holding(root).ok()?);
            }
        }
        None
    }

    /// The one that `init` would use for `folder`, with its folder created if it has none.
    pub fn create(folder: &Path) -> Result<Self> {
        let repo = Repo::holding(folder).ok();
        if let Some(existing) = repo.as_ref().and_then(|_| Self::holding(folder)) {
            return Ok(existing);
        }
        let workspace = Self { root: repo.as_ref().map_or(folder, Repo::root).to_owned() };
        fs::create_dir_all(workspace.folder()).with_context(|| format!("cannot create {FOLDER}/"))?;
        Ok(workspace)
    }

    /// Whether `path` is in `.saipen/`, on a file system that ignores letter case too.
    pub fn has_path(path: &RepoPath) -> bool {
        let top = path.as_bytes().split(|byte| *byte == b'/').next();
        top.is_some_and(|top| top.eq_ignore_ascii_case(FOLDER.as_bytes()))
    }

    /// The folder that holds `.saipen/`.
    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn folder(&self) -> PathBuf {
        self.root.join(FOLDER)
    }

    /// A path as messages give it: from the project's root.
    pub fn shown(&self, path: &Path) -> String {
        printable(path.strip_prefix(&self.root).unwrap_or(path).as_os_str().as_encoded_bytes())
    }

    /// The project's dialect, without reading the sealed logs.
    pub fn dialect(&self) -> Result<Dialect> {
        let read = |name: &str| read_if_there(&self.folder().join(name)).map(Option::unwrap_or_default);
        Ok(Dialect::detect(&State::parse(&read(STATE)?), &Log::of([(LOG, &*read(LOG)?)])))
    }

    /// Takes the lock that upstream's program takes. Refused while that has an operation half done.
    pub fn lock(&self) -> Result<Lock> {
        let path = self.untracked_folder("locks")?.join("core.lock");
        self.confine(&path)?;
        let cannot = || format!("cannot lock '{}'", self.shown(&path));
        let file = File::options().append(true).create(true).open(&path).with_context(cannot)?;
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

    /// A folder of `.saipen/` that, if we are the ones to create it, git ignores.
    pub fn untracked_folder(&self, name: impl AsRef<Path>) -> Result<PathBuf> {
        let folder = self.folder().join(name);
        if fs::create_dir(&folder).is_ok() {
            fs::write(folder.join(".gitignore"), "*\n")?;
        }
        Ok(folder)
    }

    /// A repository can hold a link to anywhere, and we write through none that leaves the project.
    fn confine(&self, path: &Path) -> Result<()> {
        let existing = path.ancestors().find(|path| path.symlink_metadata().is_ok()).unwrap_or(path);
        let homes = [self.folder(), self.root.join(super::subs::OLD_SUBS)].map(dunce::canonicalize);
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

/// Runs a write to the given files, and notes who made it.
pub type Witness = Box<dyn Fn(&[PathBuf], &mut dyn FnMut() -> Result<()>) -> Result<()>>;

/// The right to write in a workspace, until it is dropped.
pub struct Lock {
    pub workspace: Workspace,
    witness: Cell<Option<Witness>>,
    _file: File,
}

impl Lock {
    pub fn witnessed_by(self, witness: Witness) -> Self {
        self.witness.set(Some(witness));
        self
    }

    /// To be called before `path` is changed by other means than `change`.
    pub fn touch(&self, path: &Path) -> Result<()> {
        self.workspace.confine(path)
    }

    /// Runs `write`, which changes the files at `paths`. Changes made inside it are witnessed with it, as one.
    pub fn change(&self, paths: &[PathBuf], mut write: impl FnMut() -> Result<()>) -> Result<()> {
        paths.iter().try_for_each(|path| self.touch(path))?;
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

/// The regular files below `folder`, in order, by their paths from there. Links are not followed.
pub fn files_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let (mut files, mut folders) = (Vec::new(), Vec::from_iter(folder.is_dir().then(PathBuf::new)));
    while let Some(inner) = folders.pop() {
        let path = folder.join(&inner);
        for entry in fs::read_dir(&path).with_context(|| format!("cannot read '{}'", path.display()))? {
            let entry = entry?;
            let (name, kind) = (entry.file_name(), entry.file_type()?);
            if kind.is_dir() {
                folders.push(inner.join(name));
            } else if kind.is_file() && !name.to_string_lossy().starts_with(writer::TEMPORARY_PREFIX) {
                files.push(inner.join(name));
            }
        }
    }
    files.sort();
    Ok(files)
}
