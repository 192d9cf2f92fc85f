//! SAIPEN files in a commit.
