//! A sub's OUTBOX: finding it, reading its entries leniently, and changing a status.
//!
//! Any bytes parse. An entry that is malformed never hides the ones after it, and a write changes the
//! status word and no other byte.

mod entry;
mod find;
mod parse;
mod patch;
#[cfg(test)]
mod tests;
mod unread;

use std::collections::HashMap;
use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use bstr::ByteSlice;

pub use entry::{Entry, Field, Status};
pub use find::{Location, find};
pub use patch::PatchField;

use crate::model::{Failure, Storage, printable};
use crate::writer;

#[derive(Clone, Debug)]
pub struct Outbox {
    /// The file's bytes, BOM included; UTF-16 is held as UTF-8. Every range counts in these.
    bytes: Vec<u8>,
    storage: Storage,
    pub entries: Vec<Entry>,
}

impl Outbox {
    pub fn parse(file: Vec<u8>) -> Self {
        let storage = Storage::of(&file);
        let bytes = if storage == Storage::Bytes { file } else { storage.decode(&file).into_owned() };
        Self { entries: parse::entries(&bytes), bytes, storage }
    }

    pub fn read(path: &Path) -> Result<Self> {
        Ok(Self::parse(fs::read(path).with_context(|| format!("cannot read '{}'", path.display()))?))
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The entry as written, from its heading to the next one.
    pub fn text_of(&self, entry: &Entry) -> &[u8] {
        &self.bytes[entry.range.clone()]
    }

    /// The whole file with `entries`, which may be of an earlier reading, given `status`. One that has no status
    /// gains a line for it. `None` if none of them is still here.
    pub fn with_status_of_all<'e>(
        &self,
        entries: impl IntoIterator<Item = &'e Entry>,
        status: &Status,
    ) -> Option<Vec<u8>> {
        let mut by_id: HashMap<&str, Vec<&Entry>> = HashMap::new();
        for entry in &self.entries {
            by_id.entry(&entry.id).or_default().push(entry);
        }
        let current = entries.into_iter().filter_map(|entry| {
            let namesakes = by_id.get(entry.id.as_str())?;
            let in_place = namesakes.binary_search_by_key(&entry.range.start, |other| other.range.start);
            let in_place = in_place.ok().map(|at| &namesakes[at]);
            in_place.into_iter().chain(namesakes).find(|other| other.says_the_same_as(entry))
        });
        let edits: Vec<_> = current.map(|entry| self.status_edit(entry, status)).collect();
        (!edits.is_empty()).then(|| self.edited(edits))
    }

    fn status_edit(&self, entry: &Entry, status: &Status) -> (Range<usize>, String) {
        if let Some(field) = entry.field("status") {
            let word = entry::first_word_range(&self.bytes, field.first_line.clone());
            let after_colon = self.bytes[..word.start].last().is_some_and(|byte| b":*".contains(byte));
            let gap = if word.is_empty() && after_colon { " " } else { "" };
            return (word, format!("{gap}{status}"));
        }
        let text = parse::with_line_feeds(&self.bytes);
        let heading =
            text[entry.range.clone()].lines().next().unwrap_or_default().trim_end_with(|c| c == '\r');
        let end = entry.range.start + heading.len();
        let ends_in_cr = text.get(end) != self.bytes.get(end);
        (end..end, format!("{}- **status:** {status}", if ends_in_cr { "\r" } else { self.line_ending() }))
    }

    fn edited(&self, mut edits: Vec<(Range<usize>, String)>) -> Vec<u8> {
        edits.sort_by_key(|(range, _)| range.start);
        edits.dedup();
        let (mut bytes, mut copied) = (Vec::with_capacity(self.bytes.len()), 0);
        for (range, text) in edits {
            bytes.extend(&self.bytes[copied..range.start]);
            bytes.extend(text.as_bytes());
            copied = range.end;
        }
        bytes.extend(&self.bytes[copied..]);
        self.storage.encode(bytes)
    }

    /// The whole file with `entry`, given with LF endings, added after a blank line.
    pub fn with_entry_appended(&self, entry: &[u8]) -> Vec<u8> {
        let ending = self.line_ending();
        let mut bytes = self.bytes.clone();
        while !bytes.is_empty() && !bytes.ends_with(ending.repeat(2).as_bytes()) {
            bytes.extend(ending.as_bytes());
        }
        bytes.extend(entry.replace("\n", ending));
        self.storage.encode(bytes)
    }

    fn line_ending(&self) -> &'static str {
        let first = self.bytes.lines_with_terminator().next();
        if first.is_some_and(|line| line.ends_with(b"\r\n")) { "\r\n" } else { "\n" }
    }
}

/// Sets the status of an entry read earlier. The file is read again, so what its sub wrote meanwhile stays.
pub fn set_status(path: &Path, entry: &Entry, status: &Status) -> Result<()> {
    let Some(bytes) = Outbox::read(path)?.with_status_of_all([entry], status) else {
        bail!(Failure::refused(format!(
            "entry '{}' in '{}' was rewritten meanwhile, so its status is left alone",
            printable(&entry.id),
            path.display()
        )));
    };
    writer::replace(path, &bytes)
}

/// Where a sub's OUTBOX belongs.
pub fn path_in(sub_folder: &Path) -> PathBuf {
    sub_folder.join("kitchen").join("OUTBOX.md")
}
