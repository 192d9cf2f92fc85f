//! The command guard, driven through the hooks that coding agents call.

#[path = "../common/mod.rs"]
mod common;
mod hook;
mod scenarios;
mod scenes;
mod table;
