//! One STATE, BOARD and LOG, the project's own or a sub's, in memory.

use std::collections::BTreeMap;
use std::fs;
use std::io::ErrorKind;
use std::path::Path;

use anyhow::{Context, Result};

use super::{Board, Dialect, Id, Log, State};

pub const STATE: &str = "STATE.md";
pub const BOARD: &str = "BOARD.md";
pub const LOG: &str = "LOG.md";

/// Contents by path, from the disk or from a commit.
#[derive(Clone, Debug, Default)]
pub struct Files(pub BTreeMap<String, Vec<u8>>);

impl Files {
    /// The three files and the sealed logs in `folder`, by their paths from there.
    pub fn of_records(folder: &Path) -> Result<Self> {
        let mut files = Self::default();
        files.add_records(folder, "")?;
        Ok(files)
    }

    /// `prefix` is empty or ends in a slash.
    pub(super) fn add_records(&mut self, root: &Path, prefix: &str) -> Result<()> {
        let listed = fs::read_dir(root.join(prefix).join("logs")).into_iter().flatten().flatten();
        let sealed = listed.map(|entry| format!("logs/{}", entry.file_name().to_string_lossy()));
        let sealed = sealed.filter(|name| Log::sealed_number(name).is_some());
        sealed
            .chain([STATE, BOARD, LOG].map(String::from))
            .try_for_each(|name| self.add(root, format!("{prefix}{name}")))
    }

    pub(super) fn add(&mut self, root: &Path, name: String) -> Result<()> {
        if let Some(bytes) = read_if_there(&root.join(&name))? {
            self.0.insert(name, bytes);
        }
        Ok(())
    }

    pub fn get(&self, name: &str) -> Option<&[u8]> {
        self.0.get(name).map(Vec::as_slice)
    }

    /// The files whose paths start with `prefix`, by the rest of their paths.
    pub fn below<'a>(&'a self, prefix: &'a str) -> impl Iterator<Item = (&'a str, &'a [u8])> {
        let from = self.0.range(prefix.to_owned()..);
        from.map_while(move |(name, bytes)| Some((name.strip_prefix(prefix)?, bytes.as_slice())))
    }
}

pub fn read_if_there(path: &Path) -> Result<Option<Vec<u8>>> {
    match fs::read(path) {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(None),
        read => read.map(Some).with_context(|| format!("cannot read '{}'", path.display())),
    }
}

#[derive(Clone, Debug)]
pub struct Records {
    /// `None` for the project's own.
    pub sub: Option<String>,
    pub dialect: Dialect,
    pub state: State,
    pub board: Board,
    pub log: Log,
}

impl Records {
    /// Those below `prefix`. A sub, given with the project's dialect, speaks that one.
    pub fn parse(files: &Files, prefix: &str, sub: Option<(&str, Dialect)>) -> Self {
        let file = |name: &str| files.get(&format!("{prefix}{name}")).unwrap_or_default();
        let state = State::parse(file(STATE));
        let log = Log::of(files.below(prefix).filter(|(name, _)| Log::is_segment(name)));
        Self {
            sub: sub.map(|(name, _)| name.to_owned()),
            dialect: sub.map_or_else(|| Dialect::detect(&state, &log), |(_, dialect)| dialect),
            board: Board::parse(file(BOARD)),
            state,
            log,
        }
    }

    pub fn ticket_prefix(&self) -> String {
        self.sub.as_ref().map_or_else(|| "T".to_owned(), |sub| self.dialect.prefix(sub))
    }

    /// Finished tickets get pruned from the board, so the log counts too.
    pub fn ticket_ids(&self) -> impl Iterator<Item = Id> {
        self.board.ids().into_iter().chain(self.log.events().filter_map(|event| event.ticket_id()))
    }

    pub fn next_ticket(&self) -> Id {
        Id::next(&self.ticket_prefix(), self.ticket_ids())
    }
}
