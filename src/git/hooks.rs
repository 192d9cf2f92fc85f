//! Where git looks for hooks, and running them.

use std::ffi::OsStr;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use anyhow::Result;
use bstr::ByteSlice;

use super::Repo;
use crate::writer;

/// Where the `core.hooksPath` in force was set.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HooksScope {
    Default,
    Repository,
    /// The user's or the system's settings, which other repositories share.
    Global,
}

impl Repo {
    /// `None` when hooks are switched off, as some coding agents do for their shell.
    pub fn hooks_folder(&self) -> Result<Option<PathBuf>> {
        Ok(match self.setting("core.hooksPath")? {
            None => Some(self.common_dir().join("hooks")),
            Some(off) if ["", "/dev/null", "nul", "NUL"].contains(&off.as_str()) => None,
            Some(folder) => Some(self.setting_as_path(&folder)),
        })
    }

    /// The `core.hooksPath` of the config files, whatever this process's own overrides say.
    pub fn configured_hooks_path(&self) -> Result<(HooksScope, Option<String>)> {
        let listing =
            self.git(["config", "-z", "--show-scope", "--get-all", "core.hooksPath"]).attempt()?.stdout;
        let fields: Vec<&[u8]> = listing.split_str("\0").collect();
        Ok(match fields.chunks_exact(2).rfind(|entry| entry[0] != b"command") {
            None => (HooksScope::Default, None),
            Some(entry) => {
                let own = matches!(entry[0], b"local" | b"worktree");
                (
                    if own { HooksScope::Repository } else { HooksScope::Global },
                    Some(entry[1].to_str_lossy().into()),
                )
            }
        })
    }

    /// A path from git's settings: `~/` is the home folder, and a relative one starts at the root.
    pub fn setting_as_path(&self, value: &str) -> PathBuf {
        match value.strip_prefix("~/").zip(std::env::home_dir()) {
            Some((rest, home)) => home.join(rest),
            None => self.root().join(value),
        }
    }

    /// Sets one of this repository's own settings, or removes it for `None`.
    pub fn put_setting(&self, key: &str, value: Option<&OsStr>) -> Result<()> {
        let command = self.git(["config", "--local"]);
        match value {
            Some(value) => command.arg(key).arg(value).output().map(drop),
            None => command.args(["--unset-all", key]).attempt().map(drop),
        }
    }

    /// Whether hooks are defined in git's settings, which git 2.54 and later run.
    pub fn has_configured_hooks(&self) -> Result<bool> {
        self.has_setting_in("hook", "event")
    }

    /// Runs hook `name` as git would. Its output goes to standard error.
    pub fn hook_command(&self, name: &str, args: &[&OsStr]) -> Command {
        let mut command = self.git(["hook", "run", "--ignore-missing", name, "--"]).args(args).into_command();
        command.stdin(Stdio::null());
        command
    }

    /// Keeps `pattern` out of `git status` in this repository alone, under a comment that says why.
    pub fn set_excluded(&self, note: &str, pattern: &str, excluded: bool) -> Result<()> {
        let list = self.common_dir().join("info/exclude");
        let entry = format!("# saiguard: {note}\n/{pattern}\n");
        let text = if list.exists() { std::fs::read(&list)? } else { Vec::new() };
        match (text.contains_str(&entry), excluded) {
            (true, false) => writer::replace(&list, &text.replace(&entry, "")),
            (false, true) => {
                let gap: &[u8] = if text.is_empty() || text.ends_with(b"\n") { b"" } else { b"\n" };
                writer::replace(&list, &[&text, gap, entry.as_bytes()].concat())
            }
            _ => Ok(()),
        }
    }
}
