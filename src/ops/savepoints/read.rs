//! Reads the files that a command names, keeping only those with something to judge.

use std::collections::HashSet;
use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use bstr::ByteSlice;

use super::Project;
use crate::guard::savepoints::is_consulted;
use crate::model::{Failure, RepoPath, printable};
use crate::platform::{filter_map_in_parallel, open_unless_link};
use crate::report::savepoints::Skip;
use crate::savepoint::{Document, SIZE_LIMIT, SNIFF_LENGTH, is_binary};

pub(super) const STDIN_NAME: &str = "<stdin>";

pub enum Input {
    Path(PathBuf),
    Stdin,
}

#[derive(Default)]
pub struct Selection {
    /// In order of their paths.
    pub documents: Vec<Document>,
    /// Files that were named but not read, so that their silence is not taken for a pass.
    pub skipped: Vec<(RepoPath, Skip)>,
    /// Version histories under `savepoints.ignore`: not judged, but their entries count.
    pub(super) histories: Vec<Document>,
    /// The whole project was read.
    pub(super) complete: bool,
}

impl Selection {
    fn add(&mut self, path: RepoPath, bytes: &[u8]) {
        self.documents.extend(Document::read(&path, bytes));
        self.skipped.extend(is_binary(bytes).then_some((path, Skip::Binary)));
    }
}

impl Project {
    /// With no `inputs`, the whole project.
    pub fn select(&self, inputs: &[Input]) -> Result<Selection> {
        let mut selection = Selection::default();
        let mut folders: Vec<RepoPath> = inputs.is_empty().then(RepoPath::default).into_iter().collect();
        for input in inputs {
            let Input::Path(typed) = input else {
                selection.add(STDIN_NAME.into(), &read_stdin()?);
                continue;
            };
            let path = self.name(typed)?;
            if typed.is_dir() {
                folders.push(path);
            } else if self.config.savepoints.ignore.matches(&path) {
                selection.skipped.push((path, Skip::Ignored));
            } else {
                selection.add(path, &read_named(typed)?);
            }
        }
        for folder in &folders {
            let mut files = self.files_in(folder)?;
            files.retain(|path| is_consulted(path, &self.config.savepoints.ignore));
            selection.documents.extend(self.read_all(&files)?);
        }
        selection.complete = folders.iter().any(RepoPath::is_root);
        selection.histories = selection
            .documents
            .extract_if(.., |file| self.config.savepoints.ignore.matches(&file.path))
            .collect();
        selection.documents.sort_by(|a, b| a.path.cmp(&b.path));
        selection.documents.dedup_by(|a, b| a.path == b.path);
        Ok(selection)
    }

    /// The project's other savepoints and version histories.
    pub(super) fn around(&self, documents: &[Document]) -> Result<Vec<Document>> {
        let known: HashSet<&RepoPath> = documents.iter().map(|document| &document.path).collect();
        let mut files = self.neighbours(known.iter().copied())?;
        files.retain(|path| !known.contains(path));
        self.read_all(&files)
    }

    fn read_all(&self, files: &[RepoPath]) -> Result<Vec<Document>> {
        let root = &self.root;
        let read = |buffer: &mut Vec<u8>, path: &RepoPath| {
            match read_listed(&root.join(path.as_bytes().to_path_lossy()), buffer) {
                Ok(()) => Document::read(path, buffer).map(Ok),
                // Deleted, left out of a sparse checkout, or a submodule.
                Err(error)
                    if matches!(
                        error.kind(),
                        ErrorKind::NotFound
                            | ErrorKind::NotADirectory
                            | ErrorKind::IsADirectory
                            | ErrorKind::FileTooLarge
                    ) =>
                {
                    None
                }
                Err(error) => Some(Err(error).with_context(|| format!("cannot read '{path}'"))),
            }
        };
        filter_map_in_parallel(files, read).into_iter().collect()
    }
}

fn read_listed(path: &Path, buffer: &mut Vec<u8>) -> io::Result<()> {
    buffer.clear();
    open_unless_link(path)?.map_or(Ok(()), |file| read_text(&file, buffer))
}

/// Reads only the start of a binary file, and nothing more of one past the size limit.
fn read_text(file: &File, buffer: &mut Vec<u8>) -> io::Result<()> {
    buffer.reserve(SNIFF_LENGTH);
    if file.take(SNIFF_LENGTH as u64).read_to_end(buffer)? < SNIFF_LENGTH || is_binary(buffer) {
        return Ok(());
    }
    if file.metadata()?.len() > SIZE_LIMIT {
        return Err(ErrorKind::FileTooLarge.into());
    }
    read_rest(file, buffer)
}

fn read_rest(source: impl Read, buffer: &mut Vec<u8>) -> io::Result<()> {
    source.take(SIZE_LIMIT + 1).read_to_end(buffer)?;
    if buffer.len() as u64 > SIZE_LIMIT { Err(ErrorKind::FileTooLarge.into()) } else { Ok(()) }
}

fn read_or_explain(name: &[u8], read: impl FnOnce(&mut Vec<u8>) -> io::Result<()>) -> Result<Vec<u8>> {
    let (name, mut bytes) = (printable(name), Vec::new());
    match read(&mut bytes) {
        Err(error) if error.kind() == ErrorKind::FileTooLarge => {
            bail!(Failure::cannot_run(format!(
                "'{name}' is over the limit of {} MiB for savepoints",
                SIZE_LIMIT >> 20
            )))
        }
        other => other.map(|()| bytes).with_context(|| format!("cannot read '{name}'")),
    }
}

pub(super) fn read_named(path: &Path) -> Result<Vec<u8>> {
    read_or_explain(path.as_os_str().as_encoded_bytes(), |bytes| read_text(&File::open(path)?, bytes))
}

pub(super) fn read_stdin() -> Result<Vec<u8>> {
    read_or_explain(STDIN_NAME.as_bytes(), |bytes| read_rest(io::stdin().lock(), bytes))
}
