//! A path inside the working tree, as git spells it.

use std::ffi::OsString;
use std::fmt;
use std::fmt::Write as _;
use std::path::{Path, PathBuf};

use bstr::{BString, ByteSlice, ByteVec};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::printable;

/// Bytes relative to the root, joined by `/`. The root itself is empty. `Display` is safe for a terminal.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RepoPath(BString);

impl RepoPath {
    pub fn new(bytes: impl Into<Vec<u8>>) -> Self {
        Self(BString::new(bytes.into()))
    }

    /// `relative` must be free of `.` and `..`.
    pub fn from_relative(relative: &Path) -> Self {
        Self::new(bstr::join("/", relative.iter().map(|part| Vec::from_os_str_lossy(part))))
    }

    pub fn as_bytes(&self) -> &[u8] {
        &self.0
    }

    pub fn to_os_string(&self) -> OsString {
        self.0.to_os_str_lossy().into_owned()
    }

    pub fn to_path_buf(&self) -> PathBuf {
        self.to_os_string().into()
    }

    pub fn is_root(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether this is `folder` itself or lies below it.
    pub fn is_within(&self, folder: &Self) -> bool {
        folder.is_root()
            || self.0.strip_prefix(folder.as_bytes()).is_some_and(|rest| matches!(rest, [] | [b'/', ..]))
    }

    /// The folder that holds this path; `None` for the root.
    pub fn parent(&self) -> Option<Self> {
        (!self.is_root()).then(|| Self::new(&self.0[..self.0.rfind_byte(b'/').unwrap_or(0)]))
    }

    pub fn file_name(&self) -> &[u8] {
        &self.0[self.0.rfind_byte(b'/').map_or(0, |slash| slash + 1)..]
    }

    /// The path behind `prefix`, in the C-style quotes that git reads, where it needs them.
    pub fn git_quoted(&self, prefix: &str) -> String {
        let plain = |byte: u8| (b' '..0x7f).contains(&byte) && !matches!(byte, b'"' | b'\\');
        let mut text = prefix.to_owned();
        for &byte in self.0.iter() {
            if plain(byte) {
                text.push(char::from(byte));
            } else {
                let _ = write!(text, "\\{byte:03o}");
            }
        }
        if self.0.iter().copied().all(plain) { text } else { format!("\"{text}\"") }
    }
}

impl From<&str> for RepoPath {
    fn from(path: &str) -> Self {
        Self::new(path)
    }
}

impl fmt::Display for RepoPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&if self.is_root() { ".".to_owned() } else { printable(&self.0) })
    }
}

impl Serialize for RepoPath {
    /// JSON cannot hold a name that is not UTF-8, so there such a name is quoted as git quotes it.
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0.to_str() {
            _ if !serializer.is_human_readable() => self.0.serialize(serializer),
            Ok(text) => serializer.serialize_str(text),
            Err(_) => serializer.serialize_str(&self.git_quoted("")),
        }
    }
}

impl<'de> Deserialize<'de> for RepoPath {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        BString::deserialize(deserializer).map(Self)
    }
}
