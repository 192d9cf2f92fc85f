//! Finds where the workspace mentions a path.
//!
//! That is only a hint for `status`, so a workspace that is missing or broken gives nothing and no error.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use serde::Serialize;

use super::document::Document;
use super::text::clipped;
use super::{BOARD, Board, FOLDER, Id, LOG, Log, Section};
use crate::model::{RepoPath, printable};

const RECENT_EVENTS: usize = 30;
const KITCHEN_FILES: usize = 40;
const KITCHEN_FILE_BYTES: u64 = 256 * 1024;

/// A place in the workspace that names a path.
#[derive(Clone, Debug, Serialize)]
pub struct Mention {
    pub path: RepoPath,
    /// From the project's root.
    pub file: String,
    pub line: usize,
    pub ticket: Option<String>,
    /// Who holds the ticket, or wrote the event.
    pub agent: Option<String>,
    pub excerpt: String,
}

/// For each of `paths`, the best mention: in a DOING ticket, else in the recent log, else in the kitchen.
pub fn mentions(root: &Path, paths: &[&RepoPath]) -> Vec<Mention> {
    let folder = root.join(FOLDER);
    if paths.is_empty() || !folder.is_dir() {
        return Vec::new();
    }
    let mut search = Search::new(paths);
    let read = |path: &Path| fs::read(path).unwrap_or_default();
    let board = Board::parse(&read(&folder.join(BOARD)));
    for ticket in board.under(Section::Doing) {
        for index in ticket.lines.clone() {
            let text = board.document.text(index);
            let text = if index == ticket.lines.start {
                text.split_once("] ").map_or(&*text, |(_, rest)| rest)
            } else {
                &text
            };
            search.read(text, (BOARD, index + 1), Some(&ticket.id), ticket.field("owner"));
        }
    }
    let log = Log::of([(LOG, &*read(&folder.join(LOG)))]);
    for event in log.recent(RECENT_EVENTS).iter().rev() {
        search.read(event.text, (LOG, event.line), event.ticket_id().as_ref(), event.agent);
    }
    for path in newest_notes(&folder.join("kitchen")) {
        if search.wanted.is_empty() {
            break;
        }
        let name = RepoPath::from_relative(path.strip_prefix(&folder).unwrap_or(&path)).to_string();
        let ticket =
            path.file_stem().and_then(|stem| Id::parse(stem.to_str()?)).filter(|id| id.prefix == "T");
        for (index, text) in Document::parse(&read(&path)).texts() {
            search.read(&text, (&name, index + 1), ticket.as_ref(), None);
        }
    }
    search.found.sort_by(|a, b| a.path.cmp(&b.path));
    search.found
}

fn newest_notes(kitchen: &Path) -> Vec<PathBuf> {
    let mut folders = vec![(kitchen.to_owned(), 0)];
    let mut files = Vec::new();
    while let Some((folder, depth)) = folders.pop() {
        for entry in fs::read_dir(folder).into_iter().flatten().flatten().take(1000) {
            match entry.metadata() {
                Ok(about) if about.is_dir() && depth < 2 => folders.push((entry.path(), depth + 1)),
                Ok(about) if about.is_file() && about.len() <= KITCHEN_FILE_BYTES => {
                    files.push((about.modified().ok(), entry.path()));
                }
                _ => {}
            }
        }
    }
    files.sort();
    files.into_iter().rev().take(KITCHEN_FILES).map(|(_, path)| path).collect()
}

struct Search<'a> {
    wanted: HashMap<&'a str, &'a RepoPath>,
    /// Paths that are no single word, or that could be an ordinary one, each with the spellings that name it.
    awkward: Vec<(&'a str, Vec<String>)>,
    found: Vec<Mention>,
}

fn is_in_path(c: char) -> bool {
    c.is_alphanumeric() || "/._-+@~".contains(c)
}

/// `test` and `a` are words before they are files; `Makefile` is not.
fn is_ordinary_word(name: &str) -> bool {
    name.chars().all(char::is_lowercase) || name.chars().count() < 4 && !name.contains(['.', '/'])
}

impl<'a> Search<'a> {
    fn new(paths: &[&'a RepoPath]) -> Self {
        let named = paths.iter().filter_map(|path| Some((path.as_bytes().to_str().ok()?, *path)));
        let wanted: HashMap<_, _> = named.collect();
        let spellings = |name: &'a str| {
            if is_ordinary_word(name) {
                Some((name, ['`', '"', '\''].map(|quote| format!("{quote}{name}{quote}")).to_vec()))
            } else {
                (!name.chars().all(is_in_path)).then(|| (name, vec![name.to_owned()]))
            }
        };
        Self {
            awkward: wanted.keys().copied().filter_map(spellings).take(500).collect(),
            wanted,
            found: Vec::new(),
        }
    }

    fn read(&mut self, text: &str, (file, line): (&str, usize), ticket: Option<&Id>, agent: Option<&str>) {
        let slashed = text.replace("\\\\", "/").replace('\\', "/");
        let words = slashed.split(|c| !is_in_path(c)).map(|word| word.trim_end_matches('.'));
        let words = words.filter(|word| !is_ordinary_word(word)).map(|word| word.trim_start_matches("./"));
        let stands_alone = |spelling: &String| {
            let mut places = slashed.match_indices(spelling.as_str());
            places.any(|(at, _)| {
                let after = slashed[at + spelling.len()..].trim_start_matches('.');
                !slashed[..at].ends_with(is_in_path) && !after.starts_with(is_in_path)
            })
        };
        let spelled = self.awkward.iter().filter(|(_, spellings)| spellings.iter().any(stands_alone));
        for name in words.chain(spelled.map(|(name, _)| *name)) {
            self.found.extend(self.wanted.remove(name).map(|path| Mention {
                path: path.clone(),
                file: format!("{FOLDER}/{file}"),
                line,
                ticket: ticket.map(Id::to_string),
                agent: agent.map(printable),
                excerpt: printable(clipped(text.split(" | owner: ").next().unwrap_or(text).trim(), 80)),
            }));
        }
    }
}
