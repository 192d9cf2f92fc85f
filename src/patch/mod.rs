//! Reads and applies diffs.
