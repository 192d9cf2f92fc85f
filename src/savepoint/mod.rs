//! Parses and checks savepoints.
