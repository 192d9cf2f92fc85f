//! A diff as it was read, before any file is looked at.

use super::Repairs;
use crate::model::FileMode;

#[derive(Debug)]
pub struct Patch<'a> {
    pub(super) sections: Vec<Section<'a>>,
    pub(super) repairs: Repairs,
}

impl Patch<'_> {
    /// For a text that was taken out of a fence, and so has no prose after its hunks.
    pub fn fenced(mut self) -> Self {
        for hunk in self.sections.iter_mut().flat_map(|section| &mut section.hunks) {
            hunk.ends_loosely = false;
        }
        self
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Action {
    #[default]
    Modify,
    Create,
    Delete,
    Rename,
    Copy,
}

/// What a diff says of one file.
#[derive(Debug, Default)]
pub(super) struct Section<'a> {
    /// Which mail of a `format-patch` series holds it.
    pub mail: usize,
    pub action: Action,
    /// Unquoted, with any prefix.
    pub old_name: Option<Vec<u8>>,
    pub new_name: Option<Vec<u8>>,
    pub old_mode: Option<FileMode>,
    pub new_mode: Option<FileMode>,
    /// The abbreviated blob ids of the `index` line. Models make these up, so only a match means anything.
    pub old_id: Option<&'a str>,
    pub new_id: Option<&'a str>,
    pub hunks: Vec<Hunk<'a>>,
    pub binary: Option<Binary>,
}

#[derive(Debug)]
pub(super) enum Binary {
    /// "Binary files differ".
    Omitted,
    /// The lines after `GIT binary patch`.
    Encoded(Vec<u8>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Sign {
    Context,
    Removed,
    Added,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Line<'a> {
    pub sign: Sign,
    /// Without the sign and the `\n`; a `\r` stays.
    pub text: &'a [u8],
    /// Marked "No newline at end of file".
    pub ends_file: bool,
    /// It had no sign, and is taken for context.
    pub unsigned: bool,
}

/// One side of an `@@` line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Span {
    pub start: usize,
    pub count: usize,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Hunk<'a> {
    /// Where it starts in the patch, counted from 1.
    pub at: usize,
    /// The old and the new side, unless the `@@` is bare.
    pub stated: Option<(Span, Span)>,
    /// The text after the second `@@`.
    pub heading: &'a [u8],
    pub lines: Vec<Line<'a>>,
    /// What follows and could be either more of the hunk or a list in prose. The file decides.
    pub tail: Vec<Line<'a>>,
    /// Empty lines after `lines`, which are either context or the gap before whatever comes next.
    pub trailing_blanks: usize,
    /// The patch's text ends right after it.
    pub ends_patch: bool,
    /// It ends in a paragraph of `+` lines that could as well be prose, as in "+1 for this".
    pub ends_loosely: bool,
}

impl Span {
    /// The index of its first line. An empty side is numbered by the line before it.
    pub fn index(self) -> usize {
        if self.count == 0 { self.start } else { self.start.saturating_sub(1) }
    }
}

/// How many old and new lines these are.
pub(super) fn counts(lines: &[Line]) -> (usize, usize) {
    let without = |sign| lines.iter().filter(|line| line.sign != sign).count();
    (without(Sign::Added), without(Sign::Removed))
}

impl<'a> Hunk<'a> {
    pub fn old_side(&self) -> impl Iterator<Item = &Line<'a>> {
        self.lines.iter().filter(|line| line.sign != Sign::Added)
    }

    pub fn has(&self, sign: Sign) -> bool {
        self.lines.iter().any(|line| line.sign == sign)
    }

    pub fn leading_context(&self) -> usize {
        self.lines.iter().take_while(|line| line.sign == Sign::Context).count()
    }

    pub fn trailing_context(&self) -> usize {
        self.lines.iter().rev().take_while(|line| line.sign == Sign::Context).count()
    }

    /// How many old and new lines the header promises beyond the body; `None` if it promises fewer.
    pub fn shortfall(&self) -> Option<(usize, usize)> {
        let ((old, new), (old_lines, new_lines)) = (self.stated?, counts(&self.lines));
        Some((old.count.checked_sub(old_lines)?, new.count.checked_sub(new_lines)?))
    }

    pub fn is_counted_right(&self) -> bool {
        self.shortfall().is_some_and(|(old, new)| old == new && old <= self.trailing_blanks)
    }

    pub fn reversed(&self) -> Self {
        let flip = |line: &Line<'a>| match line.sign {
            Sign::Context => *line,
            Sign::Removed => Line { sign: Sign::Added, ..*line },
            Sign::Added => Line { sign: Sign::Removed, ..*line },
        };
        Self {
            stated: self.stated.map(|(old, new)| (new, old)),
            lines: self.lines.iter().map(flip).collect(),
            tail: Vec::new(),
            ..*self
        }
    }
}
