//! Which files are text that is worth searching.

use crate::model::Storage;

/// A larger file is data, not somebody's notes.
pub const SIZE_LIMIT: u64 = 64 << 20;
/// How much of a file's start decides whether it is binary, as in git.
pub const SNIFF_LENGTH: usize = 8000;

/// Judges by the start of a file, so that the rest of a binary one need not be read.
pub fn is_binary(start: &[u8]) -> bool {
    Storage::of(start) == Storage::Bytes
        && memchr::memchr(0, &start[..start.len().min(SNIFF_LENGTH)]).is_some()
}
