//! `savepoint new`. What it writes is first judged as `check --strict` would judge it.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use super::Project;
use super::read::read_named;
use crate::guard::savepoints::{Surroundings, judge};
use crate::identity::Caller;
use crate::model::{Failure, RepoPath, printable};
use crate::report::savepoints::Created;
use crate::savepoint::{Catalogue, Document, Draft, FOLDER, Savepoint};

pub enum Destination {
    Print,
    Append(PathBuf),
    /// A new file under `.savepoints/`.
    Save,
}

pub fn create(
    project: &Project,
    caller: &Caller,
    mut draft: Draft,
    destination: &Destination,
) -> Result<Created> {
    let (path, existing) = match destination {
        Destination::Print => ("<new>".into(), Vec::new()),
        Destination::Save => (numbered(&draft, 1), Vec::new()),
        Destination::Append(typed) if typed.exists() => (project.name(typed)?, read_named(typed)?),
        Destination::Append(typed) => (project.name(typed)?, Vec::new()),
    };
    let mut others = Vec::new();
    if draft.is_drift() || draft.is_proposal() {
        others.extend(Document::read(&path, &existing));
        others.extend(project.around(&others)?);
        others.sort_by(|a, b| a.path.cmp(&b.path));
    }
    let latest = draft.is_drift().then(|| Catalogue::new(&others).latest(&draft)).flatten();
    if let Some((instant, earlier)) = latest {
        draft.cite(instant, earlier);
    }
    let text = draft.text();
    approve(&path, &text, &others)?;
    let path = match destination {
        Destination::Print => None,
        Destination::Save => Some(save(project, caller, &draft)?),
        Destination::Append(_) => {
            let appendix = draft.appendix(&path, &existing)?;
            // One appending write, so that what others add at the same moment is kept.
            let append = || {
                put(&project.on_disk(&path), File::options().create(true).append(true), &appendix)
                    .with_context(|| format!("cannot write '{path}'"))
            };
            project.writing(caller, &path, append)?;
            Some(path)
        }
    };
    let cites = latest.map(|(instant, _)| instant.to_string());
    Ok(Created { path, timestamp: draft.instant.to_string(), cites, text: String::from_utf8(text)? })
}

fn approve(path: &RepoPath, text: &[u8], others: &[Document]) -> Result<()> {
    // A name of our own, as the destination's kind of file has no bearing on the savepoint.
    let name = if path.is_within(&FOLDER.into()) { path.clone() } else { "<new>".into() };
    let document = Document::read(&name, text).context("these values do not make a savepoint")?;
    let savepoints: Vec<Savepoint> = document.savepoints().collect();
    let surroundings = Surroundings { documents: others.iter().collect(), history_accompanies: &|_| false };
    let faults = judge(&savepoints, &surroundings, true).diagnostics;
    let Some(first) = faults.first() else { return Ok(()) };
    let details = faults.iter().map(|fault| printable(format!("{}: {}", fault.rule.name(), fault.message)));
    bail!(Failure::refused("this savepoint would not be valid").details(details).hint(printable(&first.fix)))
}

fn numbered(draft: &Draft, number: usize) -> RepoPath {
    let suffix = if number == 1 { String::new() } else { format!("-{number}") };
    RepoPath::new(format!("{FOLDER}/{}{suffix}.md", draft.file_stem()))
}

/// Never over another file, even one that is being saved at the same moment.
fn save(project: &Project, caller: &Caller, draft: &Draft) -> Result<RepoPath> {
    let mut number = 0;
    loop {
        number += 1;
        let path = numbered(draft, number);
        let file = project.on_disk(&path);
        let is_taken = || file.symlink_metadata().is_ok();
        let create = || match put(&file, File::options().write(true).create_new(true), &draft.text()) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists && is_taken() => Ok(false),
            other => other.map(|()| true).with_context(|| format!("cannot write '{path}'")),
        };
        if !is_taken() && project.writing(caller, &path, create)? {
            return Ok(path);
        }
    }
}

fn put(path: &Path, options: &fs::OpenOptions, bytes: &[u8]) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    let mut file = options.open(path)?;
    file.write_all(bytes)?;
    file.sync_data()
}
