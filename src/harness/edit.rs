//! What an edit tool says it will do to a file, as a function from old content to new.

use std::borrow::Cow;
use std::ops::Range;
use std::path::PathBuf;

use bstr::ByteSlice;
use serde::{Deserialize, Serialize};

const BOM: &[u8] = b"\xef\xbb\xbf";

/// One file's part in a tool call.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FileEdit {
    /// As the payload spells it: absolute, or relative to the event's directory.
    pub path: PathBuf,
    pub edit: Edit,
    /// The edited content goes here, and `path` is deleted.
    pub moved_to: Option<PathBuf>,
}

impl FileEdit {
    pub fn new(path: impl Into<PathBuf>, edit: Edit) -> Self {
        Self { path: path.into(), edit, moved_to: None }
    }
}

/// Stored by position: add variants at the end.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Edit {
    Write(String),
    /// Each replacement sees the result of the one before.
    Replace(Vec<Replacement>),
    Hunks(Vec<Hunk>),
    Delete,
    /// The tool rewrites the file in a way that its payload does not spell out, as for a notebook.
    Opaque,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Replacement {
    /// Empty to create the file.
    pub old: String,
    pub new: String,
    pub all: bool,
}

/// A hunk of an `apply_patch` call, which is placed by its text and has no line numbers.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Hunk {
    /// Lines that come somewhere before the hunk, in this order.
    pub anchors: Vec<String>,
    pub old: Vec<String>,
    pub new: Vec<String>,
    pub at_end: bool,
}

impl Edit {
    /// The content that this edit makes of `old`, which is `None` for a missing file.
    /// Outer `None`: the edit does not fit. Inner `None`: it deletes the file.
    /// The result keeps the file's byte order mark and line endings, whichever the payload uses.
    pub fn apply(&self, old: Option<&[u8]>) -> Option<Option<Vec<u8>>> {
        let edited = match self {
            Self::Delete => return Some(None),
            Self::Opaque => return None,
            Self::Write(content) => match old {
                Some(old) if old.contains(&b'\n') => with_endings_of(old, content).into_owned(),
                _ => content.as_bytes().to_vec(),
            },
            Self::Replace(replacements) => {
                let start = old.unwrap_or_default().to_vec();
                replacements.iter().try_fold(start, |text, replacement| replacement.apply(&text))?
            }
            Self::Hunks(hunks) => apply_hunks(hunks, without_bom(old?))?,
        };
        let lost_bom = old.is_some_and(|old| old.starts_with(BOM)) && !edited.starts_with(BOM);
        Some(Some(if lost_bom { [BOM, &edited].concat() } else { edited }))
    }

    /// The same edit as made by a tool that takes the line ending along with text that it deletes.
    pub fn with_line_endings_deleted(&self) -> Option<Self> {
        let Self::Replace(replacements) = self else { return None };
        let mut replacements = replacements.clone();
        for deletion in replacements.iter_mut().filter(|it| it.new.is_empty() && !it.old.ends_with('\n')) {
            deletion.old.push('\n');
        }
        Some(Self::Replace(replacements)).filter(|other| other != self)
    }

    /// Whether the tool replaces the file without regard to what it holds.
    pub fn is_blind(&self) -> bool {
        matches!(self, Self::Write(_) | Self::Delete)
    }
}

impl Replacement {
    fn apply(&self, text: &[u8]) -> Option<Vec<u8>> {
        if self.old.is_empty() {
            return text.trim_ascii().is_empty().then(|| self.new.as_bytes().to_vec());
        }
        let new = with_endings_of(text, &self.new);
        let spellings = [with_endings_of(text, &self.old), Cow::Borrowed(self.old.as_bytes())];
        match spellings.iter().find(|old| text.contains_str(old)) {
            Some(old) => Some(text.replacen(old, &new, if self.all { usize::MAX } else { 1 })),
            None => self.apply_to_similar_lines(text),
        }
    }

    /// Most tools forgive wrong indentation, and then shift the new lines to the indentation they found.
    fn apply_to_similar_lines(&self, text: &[u8]) -> Option<Vec<u8>> {
        let lines: Vec<&[u8]> = text.lines_with_terminator().collect();
        let old: Vec<&str> = self.old.lines().collect();
        let start = find_lines(&lines, &old, 0..lines.len())?;
        let (typed, found) = (indentation(old[0].as_bytes()), indentation(lines[start]));
        let shifted = self.new.lines().map(|line| match line.as_bytes().strip_prefix(typed) {
            Some(rest) if !line.is_empty() => [found, rest, line_ending(text)].concat(),
            _ => [line.as_bytes(), line_ending(text)].concat(),
        });
        let mut result = lines[..start].concat();
        result.extend(shifted.flatten());
        result.extend(lines[start + old.len()..].concat());
        Some(result)
    }
}

fn apply_hunks(hunks: &[Hunk], text: &[u8]) -> Option<Vec<u8>> {
    let lines: Vec<&[u8]> = text.lines_with_terminator().collect();
    let mut places: Vec<(Range<usize>, &[String])> = Vec::new();
    let mut from = 0;
    for hunk in hunks {
        for anchor in &hunk.anchors {
            from = find_lines(&lines, &[anchor], from..lines.len())? + 1;
        }
        if hunk.old.is_empty() {
            places.push((lines.len()..lines.len(), &hunk.new));
            continue;
        }
        let find = |old: &[String]| {
            let last = lines.len().saturating_sub(old.len());
            let at_end = find_lines(&lines, old, last.max(from)..lines.len()).filter(|_| hunk.at_end);
            at_end.or_else(|| find_lines(&lines, old, from..lines.len())).map(|at| at..at + old.len())
        };
        // Models often end a hunk with a blank line that stands for the file's last line ending.
        let place = (find(&hunk.old).map(|range| (range, &hunk.new[..])))
            .or_else(|| Some((find(without_last_blank(&hunk.old))?, without_last_blank(&hunk.new))))?;
        from = place.0.end;
        places.push(place);
    }
    places.sort_by_key(|(range, _)| range.start);

    let ending = line_ending(text);
    let mut result = Vec::with_capacity(text.len());
    let copy = |result: &mut Vec<u8>, kept: &[&[u8]]| {
        result.extend(kept.concat());
        if !result.is_empty() && !result.ends_with(b"\n") {
            result.extend(ending);
        }
    };
    let mut next = 0;
    for (range, new) in places {
        copy(&mut result, &lines[next..range.start]);
        result.extend(new.iter().flat_map(|line| [line.as_bytes(), ending].concat()));
        next = range.end;
    }
    copy(&mut result, &lines[next..]);
    Some(result)
}

fn without_last_blank(lines: &[String]) -> &[String] {
    lines.split_last().filter(|(last, _)| last.is_empty()).map_or(lines, |(_, rest)| rest)
}

/// Where `wanted` first starts within `starts`: exactly if possible, else ignoring outer whitespace.
fn find_lines(lines: &[&[u8]], wanted: &[impl AsRef<str>], starts: Range<usize>) -> Option<usize> {
    [without_ending, <[u8]>::trim_ascii_end, <[u8]>::trim_ascii].into_iter().find_map(|tidy| {
        starts.clone().find(|&start| {
            lines.get(start..start + wanted.len()).is_some_and(|window| {
                !window.is_empty()
                    && window
                        .iter()
                        .zip(wanted)
                        .all(|(line, want)| tidy(line) == tidy(want.as_ref().as_bytes()))
            })
        })
    })
}

fn without_ending(line: &[u8]) -> &[u8] {
    line.lines().next().unwrap_or_default()
}

fn without_bom(text: &[u8]) -> &[u8] {
    text.strip_prefix(BOM).unwrap_or(text)
}

fn indentation(line: &[u8]) -> &[u8] {
    &line[..line.iter().take_while(|byte| matches!(byte, b' ' | b'\t')).count()]
}

/// The first line speaks for the file.
fn line_ending(text: &[u8]) -> &'static [u8] {
    if text.lines_with_terminator().next().is_some_and(|line| line.ends_with(b"\r\n")) {
        b"\r\n"
    } else {
        b"\n"
    }
}

fn with_endings_of<'a>(file: &[u8], typed: &'a str) -> Cow<'a, [u8]> {
    match line_ending(file) {
        b"\n" if !typed.contains('\r') => Cow::Borrowed(typed.as_bytes()),
        ending => Cow::Owned(typed.as_bytes().replace("\r\n", "\n").replace("\n", ending)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn replace(old: &str, new: &str, all: bool) -> Edit {
        Edit::Replace(vec![Replacement { old: old.into(), new: new.into(), all }])
    }

    fn applied(edit: &Edit, old: &str) -> Option<String> {
        edit.apply(Some(old.as_bytes())).map(|new| String::from_utf8(new.unwrap()).unwrap())
    }

    #[test]
    fn replaces_once_or_everywhere() {
        assert_eq!(applied(&replace("x", "y", false), "x\nx\n").unwrap(), "y\nx\n");
        assert_eq!(applied(&replace("x", "y", true), "x\nx\n").unwrap(), "y\ny\n");
        assert_eq!(applied(&replace("z", "y", false), "x\n"), None);
    }

    #[test]
    fn empty_old_text_only_creates() {
        assert_eq!(replace("", "x\n", false).apply(None), Some(Some(b"x\n".to_vec())));
        assert_eq!(applied(&replace("", "x\n", false), "kept\n"), None);
    }

    #[test]
    fn the_file_keeps_its_line_endings_and_byte_order_mark() {
        assert_eq!(applied(&replace("a\nb", "a\nc\nd", false), "a\r\nb\r\n").unwrap(), "a\r\nc\r\nd\r\n");
        assert_eq!(applied(&replace("a\r\nb", "c\r\nd", false), "a\nb\n").unwrap(), "c\nd\n");
        assert_eq!(applied(&Edit::Write("b\n".into()), "\u{feff}a\r\n").unwrap(), "\u{feff}b\r\n");
        let hunk = Hunk { old: vec!["a".into()], new: vec!["b".into()], ..Hunk::default() };
        assert_eq!(applied(&Edit::Hunks(vec![hunk]), "\u{feff}a\r\nc\r\n").unwrap(), "\u{feff}b\r\nc\r\n");
    }

    #[test]
    fn wrong_indentation_is_forgiven() {
        let edit = replace("if a {\n  b\n}", "if a {\n  c\n}", false);
        assert_eq!(applied(&edit, "x\n  if a {\n    b\n  }\ny\n").unwrap(), "x\n  if a {\n    c\n  }\ny\n");
    }

    #[test]
    fn hunks_follow_their_anchors_and_the_end_of_the_file() {
        let hunk = Hunk { old: vec!["x".into()], new: vec!["y".into()], ..Hunk::default() };
        let anchored = Hunk { anchors: vec!["fn b".into()], ..hunk.clone() };
        let text = "fn a\nx\n  fn b\nx\nx";
        assert_eq!(applied(&Edit::Hunks(vec![anchored]), text).unwrap(), "fn a\nx\n  fn b\ny\nx\n");
        assert_eq!(
            applied(&Edit::Hunks(vec![Hunk { at_end: true, ..hunk }]), text).unwrap(),
            "fn a\nx\n  fn b\nx\ny\n"
        );
        let appended = Hunk { new: vec!["z".into()], ..Hunk::default() };
        assert_eq!(applied(&Edit::Hunks(vec![appended]), "a").unwrap(), "a\nz\n");
    }
}
