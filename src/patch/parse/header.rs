//! The lines that name a file and say what happens to it as a whole.

use bstr::ByteSlice;

use super::spelling::{git_names, last_part, name, undecorated, unquoted};
use super::{LARGEST, Reader, hunk, too_large};
use crate::model::FileMode;
use crate::patch::diff::{Action, Binary, Section, counts};
use crate::patch::{Rejection, RepairKind};

impl<'a> Reader<'a> {
    pub(super) fn starts_section(&self, at: usize) -> bool {
        self.line(at).starts_with(b"diff --git ") || self.has_names(at)
    }

    pub(super) fn has_names(&self, at: usize) -> bool {
        self.line(at).starts_with(b"--- ") && self.line(at + 1).starts_with(b"+++ ")
    }

    /// The two lines name one file, and a hunk follows.
    pub(super) fn surely_has_names(&self, at: usize) -> bool {
        let [old, new] = [at, at + 1].map(|at| name(&self.line(at)[4..]).0);
        let differ = old.zip(new).is_some_and(|(old, new)| {
            last_part(&old) != last_part(&new) || !new.iter().any(|byte| b"./".contains(byte))
        });
        !differ && self.line(at + 2).starts_with(b"@@")
    }

    /// Reads a file's headers, and its first hunk or its binary data.
    pub(super) fn section(&mut self) -> Result<Section<'a>, Rejection> {
        let start = self.at;
        let mut section = Section::default();
        if let Some(names) = self.line(self.at).strip_prefix(b"diff --git ") {
            (section.old_name, section.new_name) = git_names(names.trim_ascii_end()).unzip();
            self.at += 1;
            while self.extended_header(&mut section)? {
                self.at += 1;
            }
        }
        let mut dated_at_epoch = (false, false);
        if self.has_names(self.at) && !self.names_another_file(&section) {
            let ((old, old_epoch), (new, new_epoch)) =
                (name(&self.line(self.at)[4..]), name(&self.line(self.at + 1)[4..]));
            if [self.at, self.at + 1].iter().any(|at| undecorated(&self.line(*at)[4..]).is_some()) {
                self.repairs.insert(RepairKind::Path.into());
            }
            dated_at_epoch = (old_epoch, new_epoch);
            match (&old, &new) {
                (None, None) => return Err(self.invalid(self.at, "names no file")),
                (None, _) => section.action = Action::Create,
                (_, None) => section.action = Action::Delete,
                _ => {}
            }
            if !matches!(section.action, Action::Rename | Action::Copy) {
                section.old_name = old.or(section.old_name);
                section.new_name = new.or(section.new_name);
            }
            self.at += 2;
            let line = self.line(self.at);
            if !self.starts_section(self.at)
                && (hunk::is_change(line) || line.starts_with(b" ") || line.starts_with(b"@@"))
            {
                section.hunks.push(self.hunk()?);
            }
        }
        if section.old_name.is_none() && section.new_name.is_none() {
            return Err(self.invalid(start, "has file names that cannot be told apart"));
        }
        // `diff -N` dates a file that does not exist at the epoch.
        match (section.hunks.first().map(|hunk| counts(&hunk.lines)), dated_at_epoch) {
            (Some((0, _)), (true, false)) => section.action = Action::Create,
            (Some((_, 0)), (false, true)) => section.action = Action::Delete,
            _ => {}
        }
        Ok(section)
    }

    /// A rename or a change of mode has no `---` line, so one that follows may start the next file.
    fn names_another_file(&self, section: &Section) -> bool {
        let whole_file = section.action != Action::Modify || section.old_mode != section.new_mode;
        let named = name(&self.line(self.at + 1)[4..]).0.or_else(|| name(&self.line(self.at)[4..]).0);
        whole_file
            && named
                .zip(section.new_name.as_ref())
                .is_some_and(|(named, own)| last_part(&named) != last_part(own))
    }

    /// `false` at the first line that is not one.
    fn extended_header(&mut self, section: &mut Section<'a>) -> Result<bool, Rejection> {
        let line = self.line(self.at).trim_ascii_end();
        let after = |start: &str| line.strip_prefix(start.as_bytes());
        let mode = |octal: &[u8]| {
            FileMode::from_octal(octal).map(Some).ok_or_else(|| self.invalid(self.at, "has an unknown mode"))
        };
        if let Some(octal) = after("old mode ") {
            section.old_mode = mode(octal)?;
        } else if let Some(octal) = after("new mode ") {
            section.new_mode = mode(octal)?;
        } else if let Some(octal) = after("new file mode ") {
            (section.action, section.new_mode) = (Action::Create, mode(octal)?);
        } else if let Some(octal) = after("deleted file mode ") {
            (section.action, section.old_mode) = (Action::Delete, mode(octal)?);
        } else if let Some(from) = after("rename from ") {
            (section.action, section.old_name) = (Action::Rename, Some(unquoted(from)));
        } else if let Some(from) = after("copy from ") {
            (section.action, section.old_name) = (Action::Copy, Some(unquoted(from)));
        } else if let Some(to) = after("rename to ").or(after("copy to ")) {
            section.new_name = Some(unquoted(to));
        } else if let Some(index) = after("index ") {
            let (ids, octal) = index.split_once_str(" ").unwrap_or((index, b""));
            let id = |hex: &'a [u8]| {
                let is_id = hex.len() >= 4
                    && hex.iter().all(u8::is_ascii_hexdigit)
                    && hex.iter().any(|digit| *digit != b'0');
                hex.to_str().ok().filter(|_| is_id)
            };
            (section.old_id, section.new_id) =
                ids.split_once_str("..").map_or((None, None), |(old, new)| (id(old), id(new)));
            if let Some(mode) = FileMode::from_octal(octal).filter(|_| section.action != Action::Create) {
                section.old_mode.get_or_insert(mode);
                section.new_mode.get_or_insert(mode);
            }
        } else if line.starts_with(b"Binary files ") {
            section.binary = Some(Binary::Omitted);
        } else if line == b"GIT binary patch" {
            section.binary = Some(Binary::Encoded(self.binary_data()?));
        } else {
            return Ok(after("similarity index ").or(after("dissimilarity index ")).is_some());
        }
        Ok(true)
    }

    /// The forward block. The reverse one is passed over, and the reader is left on the last line of both.
    fn binary_data(&mut self) -> Result<Vec<u8>, Rejection> {
        let mut blocks = Vec::new();
        let mut next = self.at + 1;
        while let Some(size) =
            ["literal ", "delta "].iter().find_map(|kind| self.line(next).strip_prefix(kind.as_bytes()))
        {
            if blocks.is_empty() && size.to_str_lossy().parse().is_ok_and(|size: u128| size > LARGEST as u128)
            {
                return Err(too_large());
            }
            let is_data =
                |line: &&&[u8]| line.first().is_some_and(u8::is_ascii_alphabetic) && !line.contains(&b' ');
            let end = next + 1 + self.lines[next + 1..].iter().take_while(is_data).count();
            blocks.push(next..end);
            (self.at, next) = (end - 1, end + 1);
        }
        let forward = blocks.first().ok_or_else(|| self.invalid(self.at, "is followed by no data"))?;
        Ok([&bstr::join("\n", &self.lines[forward.clone()])[..], b"\n\n"].concat())
    }
}
