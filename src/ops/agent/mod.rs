//! Use cases for coding agents' hooks.
