//! A file with its savepoints found.

use bstr::ByteSlice;

use super::finding::{Finding, Level};
use super::margin;
use super::sniff::is_binary;
use super::tag::{Spot, Tag};
use super::{format, rules, scan};
use crate::model::{RepoPath, Storage};

/// The folder in which a project keeps one savepoint to a file.
pub const FOLDER: &str = ".savepoints";

pub fn is_version_history(path: &RepoPath) -> bool {
    path.file_name().eq_ignore_ascii_case(b"version-history.md")
}

/// In lower case; empty if there is none.
pub(super) fn extension(path: &RepoPath) -> String {
    path.file_name()
        .rsplit_once_str(".")
        .map_or_else(String::new, |(_, end)| end.to_str_lossy().to_lowercase())
}

#[derive(Clone, Debug)]
pub struct Document {
    pub path: RepoPath,
    pub(super) text: Vec<u8>,
    storage: Storage,
    /// Encoding the text gives back the file's bytes.
    lossless: bool,
    tags: Vec<Tag>,
}

impl Document {
    /// `None` for a file that holds no savepoint and is no version history.
    pub fn read(path: &RepoPath, bytes: &[u8]) -> Option<Self> {
        let storage = Storage::of(bytes);
        let text = storage.decode(bytes);
        let is_history = is_version_history(path);
        if !(is_history || scan::may_hold_tag(&text)) || is_binary(&text) {
            return None;
        }
        let tags = match extension(path).as_str() {
            // A patch quotes parts of savepoints, with its own marks in the margin.
            "patch" | "diff" | "rej" => return None,
            other => scan::tags(&text, matches!(other, "" | "md" | "markdown" | "mdx" | "mdc" | "txt")),
        };
        let lossless = storage == Storage::Bytes || storage.encode(text.to_vec()) == bytes;
        (is_history || !tags.is_empty()).then(|| Self {
            path: path.clone(),
            text: text.into_owned(),
            storage,
            lossless,
            tags,
        })
    }

    pub fn savepoints(&self) -> impl ExactSizeIterator<Item = Savepoint<'_>> {
        self.tags.iter().map(|tag| Savepoint { document: self, tag })
    }

    /// The file's new bytes; `None` if it is canonical already, or is damaged UTF-16 that writing would alter.
    pub fn formatted(&self) -> Option<Vec<u8>> {
        self.formatted_where(|_| true)
    }

    /// Like `formatted`, for the savepoints whose index is `chosen`.
    pub fn formatted_where(&self, chosen: impl Fn(usize) -> bool) -> Option<Vec<u8>> {
        let tags = self.tags.iter().enumerate().filter_map(|(index, tag)| chosen(index).then_some(tag));
        let text = format::formatted(&self.text, tags);
        (self.lossless && text != self.text).then(|| self.storage.encode(text))
    }

    /// The line that holds `spot`, as the text before it, in it and after it.
    pub fn line_around(&self, spot: Spot) -> [String; 3] {
        let start = memchr::memrchr2(b'\n', b'\r', &self.text[..spot.start]).map_or(0, |at| at + 1);
        let after = &self.text[spot.end..];
        let after = &after[..memchr::memchr2(b'\n', b'\r', after).unwrap_or(after.len())];
        let before = self.text[start..spot.start].replace("\u{feff}", "");
        let after = if margin::trim(after).is_empty() { b"" } else { after.trim_ascii_end() };
        [&before, spot.of(&self.text), after].map(|part| part.to_str_lossy().into_owned())
    }
}

/// A tag, with the file that it is in.
#[derive(Clone, Copy, Debug)]
pub struct Savepoint<'a> {
    pub document: &'a Document,
    pub tag: &'a Tag,
}

impl Savepoint<'_> {
    /// What is wrong with it, leaving other savepoints and files aside.
    pub fn findings(self) -> Vec<Finding> {
        rules::findings(&self.document.text, self.tag)
    }

    /// Its first and last line, or only the first twice if it is never closed.
    pub fn lines(self) -> (usize, usize) {
        let inside = self.tag.extent().map_or(&[][..], |extent| &self.document.text[extent]);
        (self.tag.opening.line, self.tag.opening.line + memchr::memchr_iter(b'\n', inside).count())
    }

    pub fn is_valid(self) -> bool {
        !self.tag.is_version_2()
            && self.findings().iter().all(|finding| finding.rule.level() == Level::Warning)
    }

    pub(super) fn is_in_folder(self) -> bool {
        self.document.path.as_bytes().split_str("/").any(|name| name == FOLDER.as_bytes())
    }

    /// In a code fence, and not where savepoints are kept.
    pub fn may_be_example(self) -> bool {
        self.tag.fenced && !self.is_in_folder()
    }

    /// Equal for two savepoints that differ only in place, margin, line endings or encoding.
    pub fn fingerprint(self) -> Vec<u8> {
        let spots = std::iter::once(self.tag.opening).chain(self.tag.items.iter().map(|item| item.spot));
        let mut lines = bstr::join("\n", spots.map(|spot| spot.of(&self.document.text)));
        lines.push(u8::from(self.tag.extent().is_some()));
        lines.extend(self.tag.items.iter().map(|item| u8::from(item.crowded)));
        lines
    }
}
