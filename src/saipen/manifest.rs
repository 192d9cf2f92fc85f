//! MANIFEST.md: the list of active subs, one to a line.

use bstr::ByteSlice;

use super::document::Document;
use super::markdown::aside_at;

pub(super) const HEADING: &str = "# SubSaipen Manifest";

#[derive(Clone, Debug)]
pub struct Manifest {
    pub(super) document: Document,
}

impl Manifest {
    pub const FILE: &str = "MANIFEST.md";

    /// An empty file gains the heading.
    pub fn parse(file: &[u8]) -> Self {
        let document = Document::parse(file);
        let fresh = || Document::parse(format!("{HEADING}\n\n").as_bytes());
        Self { document: if document.is_blank() { fresh() } else { document } }
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        self.document.to_bytes()
    }

    /// Each entry's line, counted from 0, and its name.
    pub fn entries(&self) -> impl Iterator<Item = (usize, String)> {
        let asides = self.document.asides();
        let lines = self.document.texts().filter(move |(index, _)| aside_at(&asides, *index).is_none());
        lines.filter_map(|(index, line)| {
            let name = line.trim().strip_prefix(['-', '*'])?.split_whitespace().next()?;
            Some((index, name.trim_matches(['*', '`', ':']).to_owned())).filter(|_| !name.starts_with('-'))
        })
    }

    fn line_of(&self, sub: &str) -> Option<usize> {
        self.entries().find(|(_, name)| name.eq_ignore_ascii_case(sub)).map(|(index, _)| index)
    }

    pub fn lists(&self, sub: &str) -> bool {
        self.line_of(sub).is_some()
    }

    pub fn register(&mut self, sub: &str, folder: &str) {
        if !self.lists(sub) {
            let end = self.entries().last().map_or(self.document.len(), |(index, _)| index + 1);
            self.document.insert(end, format!("- {sub} -- {folder}/"));
        }
    }

    pub fn remove(&mut self, sub: &str) {
        while let Some(index) = self.line_of(sub) {
            self.document.remove(index..index + 1);
        }
    }

    pub fn last_collect(&self, sub: &str) -> Option<String> {
        let line = self.document.text(self.line_of(sub)?);
        line.split('|').find_map(|part| Some(part.trim().strip_prefix("last_collect:")?.trim().to_owned()))
    }

    pub fn set_last_collect(&mut self, sub: &str, value: &str) {
        let Some(index) = self.line_of(sub) else { return };
        let new = format!("last_collect: {value}");
        let parts = self.document.bytes(index).trim_ascii_end().split_str(" | ");
        let kept = parts.filter(|part| !part.trim_ascii().starts_with(b"last_collect:"));
        self.document.set(index, bstr::join(" | ", kept.chain([new.as_bytes()])));
    }
}
