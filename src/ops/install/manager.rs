//! The tools that write git hooks, and what each does with a hook that is in its way.

use std::path::{Path, PathBuf};

use super::shim;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Manager {
    /// pre-commit or prek, which run the hook that they set aside.
    Framework,
    Lefthook,
    Saipen,
}

impl Manager {
    pub const ALL: [Self; 3] = [Self::Framework, Self::Lefthook, Self::Saipen];

    /// The tool that wrote the script at `hook`.
    pub fn of(hook: &Path) -> Option<Self> {
        let marker = |manager: &Self| match manager {
            Self::Framework => "hook-impl",
            Self::Lefthook => "call_lefthook",
            Self::Saipen => "# saipen pre-commit hook",
        };
        let is_writer = |manager: &Self| shim::starts_with_text(hook, marker(manager));
        (!shim::is_ours(hook)).then(|| Self::ALL.into_iter().find(is_writer))?
    }

    /// Where it puts whatever it finds at `hook`.
    pub fn aside(self, hook: &Path) -> PathBuf {
        hook.with_extension(match self {
            Self::Framework => "legacy",
            Self::Lefthook => "old",
            Self::Saipen => "pre-saipen.bak",
        })
    }
}
