//! The environment of a command in a sandbox: the user's, with nothing that leads back to the main tree.

use std::env;
use std::ffi::OsString;
use std::process::Command;

use super::repoint::Repointer;
use super::{Sandbox, python};
use crate::git::REPOSITORY_VARIABLES;

/// Set for every command in a sandbox.
const MARKER: &str = "SAIGUARD_SANDBOX";

impl Sandbox<'_> {
    pub(super) fn environment_for(&self, commands: &[String]) -> Vec<(OsString, Option<OsString>)> {
        let repointer = Repointer::new(vec![(self.source.lender.root.clone(), self.root.clone())]);
        let mut variables: Vec<(OsString, Option<OsString>)> = Vec::new();
        for (name, value) in env::vars_os().filter(|(name, _)| name != "HOME") {
            // What the sandbox lacks, such as a tool in an ignored folder, is still used from the main tree.
            let moved = env::split_paths(&value)
                .map(|path| repointer.path(&path).filter(|moved| moved.exists()).unwrap_or(path));
            variables.extend(
                env::join_paths(moved).ok().filter(|moved| *moved != value).map(|moved| (name, Some(moved))),
            );
        }
        let mut set = |name: &str, value: Option<OsString>| variables.push((name.into(), value));
        for name in REPOSITORY_VARIABLES {
            set(name, None);
        }
        for name in ["TMPDIR", "TMP", "TEMP"] {
            set(name, Some(self.temporary_folder().into()));
        }
        set("PWD", Some(self.root.clone().into()));
        set(MARKER, Some("1".into()));
        // In a build folder shared with the main tree, Cargo would take one tree's output for the other's.
        if self.root.join("Cargo.toml").exists() || env::var_os("CARGO_TARGET_DIR").is_some() {
            set("CARGO_TARGET_DIR", Some(self.root.join("target").into()));
            set("CARGO_BUILD_BUILD_DIR", Some(self.root.join("target").into()));
        }
        if python::is_project(&self.root) {
            let latest = |name: &str| {
                variables
                    .iter()
                    .rfind(|(other, _)| other == name)
                    .map_or_else(|| env::var_os(name), |(_, value)| value.clone())
            };
            let sources = python::editable_sources(
                &self.source.lender.root,
                &self.temporary_folder(),
                latest("PATH").as_ref(),
                commands,
            );
            let mut path: Vec<_> = latest("PYTHONPATH").iter().flat_map(env::split_paths).collect();
            path.extend(sources.iter().filter_map(|source| repointer.path(source)));
            variables.extend((!path.is_empty()).then(|| ("PYTHONPATH".into(), env::join_paths(path).ok())));
        }
        variables
    }

    /// What the caller has set on `command` stands.
    pub(super) fn set_environment(&self, command: &mut Command) {
        let own: Vec<OsString> = command.get_envs().map(|(name, _)| name.to_owned()).collect();
        for (name, value) in self.environment.iter().filter(|(name, _)| !own.contains(name)) {
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
    }
}
