//! Finds the diff in a text. Hunks are counted from their bodies, never from their headers.
//!
//! A line that looks like a change is never skipped: it joins a hunk, or the patch is invalid.

mod header;
mod hunk;
mod skipped;
mod spelling;
mod written;

use bstr::ByteSlice;
pub use written::written_by_patch;

use super::diff::{Action, Patch, Section};
use super::{Rejection, RepairKind, Repairs};
use crate::model::printable;

/// The limit on a patch, and on a file that a binary patch unpacks to.
pub const LARGEST: usize = 64 << 20;

pub fn too_large() -> Rejection {
    Rejection::Invalid("it is larger than 64 MiB".into())
}

struct Reader<'a> {
    lines: Vec<&'a [u8]>,
    at: usize,
    /// The text does not end with a newline.
    unterminated: bool,
    in_fence: bool,
    repairs: Repairs,
}

pub fn parse(text: &[u8]) -> Result<Patch<'_>, Rejection> {
    if text.len() > LARGEST {
        return Err(too_large());
    }
    let mut reader = Reader::new(text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text));
    let sections = reader.sections()?;
    if sections.is_empty() {
        let has_changes = reader.lines.iter().any(|line| hunk::is_change(line.trim_ascii_start()));
        let fault = if text.contains_str("\x1b[m") {
            "it holds a terminal's colour codes, which `git diff --no-color` leaves out"
        } else if has_changes {
            NO_FILE
        } else {
            "it is not a unified diff"
        };
        return Err(Rejection::Invalid(fault.into()));
    }
    Ok(Patch { sections, repairs: reader.repairs })
}

const NO_FILE: &str = "it names no file: a diff starts with `--- a/<path>` and `+++ b/<path>`";

pub fn is_fence(line: &[u8]) -> bool {
    line.starts_with(b"```") || line.starts_with(b"~~~")
}

fn starts_mail(line: &[u8]) -> bool {
    let id = line.strip_prefix(b"From ").and_then(|rest| rest.get(..40));
    id.is_some_and(|id| id.iter().all(u8::is_ascii_hexdigit))
}

impl<'a> Reader<'a> {
    /// Undoes what happened to the text as a whole: indentation, and CRLF from an editor or a shell.
    fn new(text: &'a [u8]) -> Self {
        let mut lines: Vec<&[u8]> = text.split_str("\n").collect();
        let unterminated = lines.pop_if(|last| last.is_empty()).is_none();
        let mut repairs = Repairs::new();
        let margin = |line: &[u8]| line.len() - line.trim_ascii_start().len();
        let is_header = |at: &usize| {
            let starts = |at: usize, with: &str| {
                lines.get(at).is_some_and(|line| line.trim_ascii_start().starts_with_str(with))
            };
            starts(*at, "diff --git ") || (starts(*at, "--- ") && starts(at + 1, "+++ "))
        };
        let headers = (0..lines.len()).filter(is_header).map(|at| lines[at]);
        if let Some(header) = headers.min_by_key(|line| margin(line)) {
            if header.ends_with(b"\r") {
                repairs.insert(RepairKind::PatchLineEndings.into());
                for line in &mut lines {
                    *line = line.strip_suffix(b"\r").unwrap_or(line);
                }
            }
            let indent = margin(header);
            if indent > 0 {
                repairs.insert(RepairKind::Indentation.into());
                for line in &mut lines {
                    *line = &line[margin(line).min(indent)..];
                }
            }
        }
        Self { lines, at: 0, unterminated, in_fence: false, repairs }
    }

    fn line(&self, at: usize) -> &'a [u8] {
        self.lines.get(at).copied().unwrap_or_default()
    }

    fn invalid(&self, at: usize, fault: &str) -> Rejection {
        let shown: String = printable(self.line(at)).chars().take(60).collect();
        Rejection::Invalid(format!("line {} of the patch {fault}: {shown}", at + 1))
    }

    /// Without `-N`, `diff -r` names a new file and leaves out its content.
    fn check_left_out(&self, section: &Section) -> Result<(), Rejection> {
        let top = |name: &'_ [u8]| name.split_str("/").next().map(<[u8]>::to_vec);
        let [old, new] = [&section.old_name, &section.new_name].map(|name| top(name.as_ref()?));
        let is_left_out = |line: &&[u8]| {
            let place = line.strip_prefix(b"Only in ").and_then(|rest| rest.split_once_str(": "));
            place.is_some_and(|(folder, name)| {
                top(folder) == new && !name.starts_with(b".") && name != b"__pycache__"
            })
        };
        match self.lines.iter().position(is_left_out).filter(|_| old != new) {
            Some(at) => {
                Err(self.invalid(at, "names a new file without its content, which `diff -N` would give"))
            }
            None => Ok(()),
        }
    }

    fn sections(&mut self) -> Result<Vec<Section<'a>>, Rejection> {
        let mut sections: Vec<Section> = Vec::new();
        let mut mail = 0;
        // Before a mail's first file comes its message, where any line may stand.
        let mut in_message = true;
        while self.at < self.lines.len() {
            let line = self.line(self.at);
            if self.starts_section(self.at) {
                let section = Section { mail, ..self.section()? };
                sections.push(section);
                in_message = false;
            } else if line.starts_with(b"@@@") || line.starts_with(b"diff --cc ") {
                return Err(
                    self.invalid(self.at, "starts the combined diff of a merge, which cannot be applied")
                );
            } else if line.starts_with(b"@@") && (!in_message || mail == 0) {
                let section = sections.last_mut().ok_or_else(|| Rejection::Invalid(NO_FILE.into()))?;
                section.hunks.push(self.hunk()?);
            } else if line.starts_with(b"Binary files ") && line.ends_with(b" differ") {
                return Err(self.invalid(self.at, "names a binary file without its content"));
            } else if !in_message
                && hunk::is_change(line)
                && !hunk::could_be_prose(line)
                && !line.starts_with(b"--")
            {
                return Err(self.invalid(self.at, "looks like a change but belongs to no hunk"));
            } else {
                if !in_message || mail == 0 {
                    self.check_skipped(!sections.is_empty())?;
                }
                if starts_mail(line) {
                    (mail, in_message) = (mail + 1, true);
                } else if mail == 0 && is_fence(line) && matches!(line[3..].trim_ascii(), b"diff" | b"patch")
                {
                    in_message = false;
                }
                self.in_fence ^= is_fence(line);
                let from_a_tool =
                    ["diff ", "Index: ", "====="].iter().any(|start| line.starts_with_str(start));
                if mail == 0 && !from_a_tool && !line.trim_ascii().is_empty() {
                    self.repairs.insert(RepairKind::SurroundingText.into());
                }
                self.at += 1;
            }
        }
        sections.iter_mut().try_for_each(Section::finish)?;
        sections.first().map_or(Ok(()), |first| self.check_left_out(first))?;
        self.check_summaries(sections.len())?;
        Ok(sections)
    }
}

impl Section<'_> {
    fn finish(&mut self) -> Result<(), Rejection> {
        let name =
            printable(self.new_name.as_ref().or(self.old_name.as_ref()).map_or(&[][..], Vec::as_slice));
        self.hunks.retain(|hunk| !hunk.lines.is_empty() || !hunk.tail.is_empty());
        let changes_mode = self.new_mode.is_some() && self.old_mode != self.new_mode;
        if self.action == Action::Modify && self.hunks.is_empty() && self.binary.is_none() && !changes_mode {
            return Err(Rejection::Invalid(format!("it has a header for '{name}' but no change to it")));
        }
        Ok(())
    }
}
