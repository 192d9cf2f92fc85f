//! One version of a file, as git would store it.

use serde::{Deserialize, Serialize};

use crate::model::{FileMode, ObjectId};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Content {
    pub mode: FileMode,
    pub body: Body,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Body {
    /// Lines, or a symlink's target. Never holds a NUL.
    Text(Vec<u8>),
    /// Binary or huge content, or a submodule's commit: known by its id and owned whole.
    Opaque(ObjectId),
}

impl Body {
    /// Larger files are owned whole, which bounds the memory that one file takes.
    pub const MOST_BYTES: u64 = 24 << 20;
    pub const MOST_LINES: usize = 400_000;

    /// Whether `bytes` can be owned line by line. A git-lfs pointer stands for binary content.
    pub fn is_text(bytes: &[u8]) -> bool {
        bytes.len() as u64 <= Self::MOST_BYTES
            && memchr::memchr(0, bytes).is_none()
            && !bytes.starts_with(b"version https://git-lfs.github.com/spec/")
            && memchr::memchr_iter(b'\n', bytes).count() <= Self::MOST_LINES
    }

    pub(super) fn into_lines(self) -> Vec<u8> {
        match self {
            Self::Text(bytes) => bytes,
            Self::Opaque(id) => format!("\0{id}").into_bytes(),
        }
    }

    pub(super) fn from_lines(lines: Vec<u8>) -> Self {
        lines.strip_prefix(b"\0").and_then(ObjectId::from_hex).map_or(Self::Text(lines), Self::Opaque)
    }

    pub(super) fn is_named_by(line: &[u8]) -> bool {
        line.starts_with(b"\0")
    }
}

/// A new file's mode before someone else changed it.
pub(super) fn flipped(mode: FileMode) -> FileMode {
    match mode {
        FileMode::Regular => FileMode::Executable,
        FileMode::Executable => FileMode::Regular,
        other => other,
    }
}

/// What the weave holds for a version of a file. An absent one has no lines.
pub(super) fn lines_of(content: Option<Content>) -> Vec<u8> {
    content.map(|content| content.body.into_lines()).unwrap_or_default()
}
