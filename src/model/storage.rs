//! Reads a file's bytes as text, and writes text back the way the file had it.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_16BE, UTF_16LE};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Storage {
    /// UTF-8 or any legacy code page: our formats are ASCII, so the bytes are used as they are.
    Bytes,
    Utf16(&'static Encoding),
}

impl Storage {
    pub fn of(bytes: &[u8]) -> Self {
        match Encoding::for_bom(bytes) {
            Some((encoding, _)) if encoding == UTF_16LE || encoding == UTF_16BE => Self::Utf16(encoding),
            _ => Self::Bytes,
        }
    }

    /// A byte order mark stays in the text, so that `encode` gives it back.
    pub fn decode(self, bytes: &[u8]) -> Cow<'_, [u8]> {
        match self {
            Self::Bytes => bytes.into(),
            Self::Utf16(encoding) => {
                encoding.decode_without_bom_handling(bytes).0.into_owned().into_bytes().into()
            }
        }
    }

    pub fn encode(self, text: Vec<u8>) -> Vec<u8> {
        let Self::Utf16(encoding) = self else { return text };
        let unit = if encoding == UTF_16LE { u16::to_le_bytes } else { u16::to_be_bytes };
        String::from_utf8_lossy(&text).encode_utf16().flat_map(unit).collect()
    }
}
