//! Reports for savepoints.
