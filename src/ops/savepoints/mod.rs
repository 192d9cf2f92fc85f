//! Use cases for savepoints.
