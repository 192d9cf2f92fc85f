//! Savepoints in a commit.
