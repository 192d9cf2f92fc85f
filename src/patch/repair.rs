//! What had to be mended for a patch to apply.

use std::collections::BTreeSet;
use std::fmt;

use serde::Serialize;

use crate::model::RepoPath;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum RepairKind {
    SurroundingText,
    Indentation,
    PatchLineEndings,
    PatchFinalNewline,
    Path,
    BareHeader,
    Counts,
    TrimmedContext,
    LineNumbers,
    HunkOrder,
    LostSpace,
    TrailingWhitespace,
    LineEndings,
    FinalNewline,
    Base,
}

impl RepairKind {
    pub fn describe(self) -> &'static str {
        match self {
            Self::SurroundingText => "skipped the prose or fences around the diff",
            Self::Indentation => "removed the diff's indentation",
            Self::PatchLineEndings => "read a patch that was saved with CRLF line endings",
            Self::PatchFinalNewline => "ended the patch's last line",
            Self::Path => "resolved its path against the tree",
            Self::BareHeader => "placed a hunk that has no line numbers",
            Self::Counts => "recounted a hunk whose header was wrong",
            Self::TrimmedContext => "recounted a hunk that has less trailing context than its header says",
            Self::LineNumbers => "placed a hunk away from its stated line",
            Self::HunkOrder => "put its hunks in order",
            Self::LostSpace => "restored the first column of a line",
            Self::TrailingWhitespace => "matched lines that had lost their trailing whitespace",
            Self::LineEndings => "kept the file's line endings",
            Self::FinalNewline => "kept the file's lack of a final newline",
            Self::Base => "applied at HEAD, because it does not fit its stated base",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Repair {
    /// `None` for the patch as a whole.
    pub path: Option<RepoPath>,
    pub kind: RepairKind,
}

pub type Repairs = BTreeSet<Repair>;

impl From<RepairKind> for Repair {
    fn from(kind: RepairKind) -> Self {
        Self { path: None, kind }
    }
}

impl fmt::Display for Repair {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(path) = &self.path {
            write!(f, "{path}: ")?;
        }
        f.write_str(self.kind.describe())
    }
}
