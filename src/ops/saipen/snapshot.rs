//! Saves the three files, and finds saved copies of them again.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use super::Session;
use crate::git::Repo;
use crate::model::{Failure, printable};
use crate::saipen::{BOARD, Desk, FOLDER, Files, LOG, Lock, Records, STATE, read_if_there};
use crate::writer;

impl Session {
    fn home(&self) -> PathBuf {
        self.sub.as_ref().map_or_else(|| self.workspace.folder(), |sub| sub.folder.clone())
    }

    /// The new snapshot's name. A wiped workspace is refused, so that the latest snapshot is always of use.
    pub fn snapshot(&self) -> Result<String> {
        let lock = self.lock()?;
        Desk::open(&lock, self.sub.as_ref())?;
        let home = self.home();
        lock.confine(&home)?;
        let folder = Lock::stamped(&self.workspace.untracked_folder(home.join("snapshots"))?, "");
        // STATE.md comes last, and a folder without it is no snapshot.
        let names = [LOG, BOARD, STATE];
        lock.change(&names.map(|name| folder.join(name)), || {
            names.iter().try_for_each(|name| writer::replace(&folder.join(name), &fs::read(home.join(name))?))
        })?;
        Ok(folder.file_name().unwrap_or_default().to_string_lossy().into_owned())
    }

    /// Oldest first. A snapshot is a folder, or three files with one prefix.
    pub fn snapshots(&self) -> Vec<String> {
        let listed = fs::read_dir(self.home().join("snapshots")).into_iter().flatten().flatten();
        let names = listed.filter_map(|entry| {
            let name = entry.file_name().into_string().ok()?;
            let flat = name.strip_suffix("-STATE.md").map(str::to_owned);
            flat.or_else(|| entry.path().join(STATE).is_file().then_some(name))
        });
        names.collect::<BTreeSet<_>>().into_iter().collect()
    }

    /// The files of a snapshot, a folder or a commit, by their paths from the folder that holds STATE.md.
    pub(super) fn saved_files(&self, source: &str) -> Result<Files> {
        let (snapshots, shown) = (self.snapshots(), printable(source));
        let name =
            if source == "latest" { snapshots.last() } else { snapshots.iter().find(|name| *name == source) };
        let files = match name {
            Some(name) => Some(saved_at(&self.home().join("snapshots").join(name))?),
            None if Path::new(source).join(STATE).is_file() => Some(Files::of_records(Path::new(source))?),
            None => self.committed_files(source)?,
        };
        let Some(files) = files else {
            let known = snapshots.iter().rev().take(5).map(|name| format!("snapshot {}", printable(name)));
            bail!(Failure::cannot_run(format!("'{shown}' is no snapshot, folder or commit")).details(known));
        };
        let saved = Records::parse(&files, "", None);
        if saved.state.is_lost() || saved.board.is_lost() || saved.log.active().is_none() {
            bail!(Failure::cannot_run(format!(
                "'{shown}' lacks a state, a board or a log, so nothing was restored"
            )));
        }
        Ok(files)
    }

    fn committed_files(&self, revision: &str) -> Result<Option<Files>> {
        let Ok(repo) = Repo::holding(self.workspace.root()) else { return Ok(None) };
        let Some(tree) = repo.resolve(&format!("{revision}^{{tree}}"))? else { return Ok(None) };
        let home =
            repo.locate(&self.home()).with_context(|| format!("{FOLDER}/ is outside the working tree"))?;
        let mut files = Files::default();
        for (path, entry) in
            repo.files_below(tree, &home)?.into_iter().filter(|(_, entry)| entry.mode.is_file())
        {
            let name = str::from_utf8(&path.as_bytes()[home.as_bytes().len() + 1..]).ok();
            if let Some(name) = name.filter(|name| name.split('/').all(|part| part != "..")) {
                files.0.insert(name.to_owned(), repo.blob(entry.id)?);
            }
        }
        Ok(Some(files))
    }
}

fn saved_at(path: &Path) -> Result<Files> {
    let mut files = Files::of_records(path)?;
    for name in [STATE, BOARD, LOG].into_iter().filter(|_| !path.is_dir()) {
        let flat = read_if_there(Path::new(&format!("{}-{name}", path.display())))?;
        files.0.extend(flat.map(|bytes| (name.to_owned(), bytes)));
    }
    Ok(files)
}
