//! Copies project files into a fixer's pen, to be edited there.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Result, bail};

use super::Session;
use crate::git::Repo;
use crate::model::Failure;
use crate::report::saipen::Penned;
use crate::saipen::{Pen, Workspace};

impl Session {
    /// Copies working files, and whole folders but for what git ignores.
    pub fn pen(&self, named: &str, typed: &[PathBuf]) -> Result<Penned> {
        let (sub, repo) = (self.kitchen_of(Some(named))?, Repo::current()?);
        let mut files = BTreeMap::new();
        for typed in typed {
            let path = repo.typed_path(typed)?;
            let is_folder = repo.absolute(&path).symlink_metadata().is_ok_and(|about| about.is_dir());
            let inside =
                if is_folder { repo.working_files(std::slice::from_ref(&path))? } else { vec![path.clone()] };
            let mut is_found = false;
            for path in inside.into_iter().filter(|path| !Workspace::has_path(path)) {
                if let Some(version) = Pen::read(&repo.absolute(&path))? {
                    files.insert(path, version);
                    is_found = true;
                }
            }
            if !is_found {
                bail!(
                    Failure::cannot_run(format!(
                        "'{path}' is no regular file of the project, and holds none"
                    ))
                    .hint("to add a file, create it in the pen under the path that it is to have")
                );
            }
        }
        // The pen is committed with the workspace, and an ignored file may be a secret.
        if let Some(path) = repo.ignored(&files.keys().collect::<Vec<_>>())?.first() {
            bail!(Failure::cannot_run(format!("git ignores '{path}', so no patch can change it")));
        }
        let lock = self.lock()?;
        let mut pen = Pen::of(&sub)?;
        let mut kept = Vec::new();
        for (path, current) in &files {
            let (original, copy) = pen.versions(path)?;
            if copy.as_ref().is_some_and(|copy| copy != current) && copy != original {
                kept.push(path.clone());
            }
        }
        let files: Vec<_> = files.into_iter().filter(|(path, _)| !kept.contains(path)).collect();
        pen.copy_in(&lock, &files, repo.head()?)?;
        let copied = files.into_iter().map(|(path, _)| path).collect();
        Ok(Penned { folder: self.workspace.shown(&pen.folder()), copied, kept })
    }
}
