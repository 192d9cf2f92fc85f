//! The scripts that git runs, and telling them from other people's.

use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::str::FromStr;

use anyhow::{Context, Result};
use bstr::ByteSlice;

use super::layout::Layout;
use crate::git::Repo;
use crate::model::{Failure, printable};
use crate::platform;

const SHIM: &str = include_str!("../../../hooks/shim.sh");
const FORWARDER: &str = include_str!("../../../hooks/forward.sh");
const MARKER: &str = "\n# saiguard shim.";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hook {
    PreCommit,
    PrepareCommitMsg,
    PostCommit,
    PostRewrite,
    PreApplypatch,
}

impl Hook {
    pub const ALL: [Self; 5] =
        [Self::PreCommit, Self::PrepareCommitMsg, Self::PostCommit, Self::PostRewrite, Self::PreApplypatch];

    pub fn name(self) -> &'static str {
        match self {
            Self::PreCommit => "pre-commit",
            Self::PrepareCommitMsg => "prepare-commit-msg",
            Self::PostCommit => "post-commit",
            Self::PostRewrite => "post-rewrite",
            Self::PreApplypatch => "pre-applypatch",
        }
    }
}

impl FromStr for Hook {
    type Err = Failure;

    fn from_str(name: &str) -> Result<Self, Failure> {
        let unknown = || Failure::cannot_run(format!("saiguard has no hook called '{}'", printable(name)));
        Self::ALL.into_iter().find(|hook| hook.name() == name).ok_or_else(unknown)
    }
}

fn quoted(path: impl AsRef<Path>) -> String {
    format!("'{}'", path.as_ref().to_string_lossy().replace('\'', r"'\''"))
}

/// A shell word for the repository's own hook called `name`. It stays right if the repository is moved.
fn kept_word(layout: &Layout, name: &str) -> String {
    match &layout.original {
        // Hooks start at the root of the working tree, so each linked worktree finds its own.
        Some(original) if !original.starts_with('~') => quoted(Path::new(original).join(name)),
        _ if layout.redirected => quoted(layout.kept_folder.join(name)),
        _ => {
            let sibling = Path::new("/..").join(layout.kept_folder.file_name().unwrap_or_default());
            // On Windows the last separator may be either.
            format!(r#""${{0%[/\\]*}}"{}"#, quoted(sibling.join(name)))
        }
    }
}

/// The commands that do by hand what `uninstall` does.
fn removal(layout: &Layout) -> Vec<String> {
    if layout.redirected {
        let setting = layout
            .original
            .as_ref()
            .map_or("--unset core.hooksPath".to_owned(), |was| format!("core.hooksPath {}", quoted(was)));
        return vec![format!("  git config {setting}")];
    }
    let (folder, kept, names) =
        (quoted(&layout.folder), quoted(&layout.kept_folder), Hook::ALL.map(Hook::name).join(" "));
    vec![format!(
        "  for h in {names}; do mv {kept}/$h.legacy {folder} 2>/dev/null || :; mv {kept}/$h {folder}/$h 2>/dev/null || rm {folder}/$h; done"
    )]
}

pub fn text(layout: &Layout, hook: Hook) -> Result<String> {
    let binary = std::env::current_exe().context("cannot find saiguard's own path")?;
    let removal: Vec<String> = removal(layout).iter().map(quoted).collect();
    let values = [
        ("HOOK", hook.name().into()),
        ("KEPT", kept_word(layout, hook.name())),
        ("BINARY", quoted(binary)),
        ("REMOVAL", removal.join(" ")),
    ];
    Ok(fill(SHIM, &values))
}

pub fn forwarder(layout: &Layout, name: &str) -> String {
    fill(FORWARDER, &[("KEPT", kept_word(layout, name))])
}

/// Replaces each `@NAME@` in one pass, so that a path which holds such a word stays as it is.
fn fill(template: &str, values: &[(&str, String)]) -> String {
    let line = |line: &str| {
        let value = values
            .iter()
            .map(|(name, value)| (format!("@{name}@"), value))
            .find(|(slot, _)| line.contains(slot));
        value.map_or_else(|| line.to_owned(), |(slot, value)| line.replacen(&slot, value, 1)) + "\n"
    };
    template.lines().map(line).collect()
}

pub fn starts_with_text(path: &Path, text: &str) -> bool {
    let mut start = Vec::new();
    fs::File::open(path).and_then(|file| file.take(2048).read_to_end(&mut start)).is_ok()
        && start.contains_str(text)
}

pub fn is_ours(path: &Path) -> bool {
    starts_with_text(path, MARKER)
}

/// Whether git would run it.
pub fn is_runnable(path: &Path) -> bool {
    path.metadata()
        .is_ok_and(|metadata| metadata.is_file() && platform::is_executable(&metadata) != Some(false))
}

/// Starts a hook through the shell, which also runs a script that has no `#!` line, as git does.
pub fn hook_process(hook: &Path) -> Command {
    let mut command = platform::shell();
    command.args(["-c", r#"exec "$0" "$@""#]).arg(hook);
    command
}

/// The repository's own hook called `name`: in `folder`, or behind our shim there.
pub fn own_hook(repo: &Repo, folder: &Path, name: &str) -> Option<PathBuf> {
    let slot = Some(folder.join(name)).filter(|slot| is_runnable(slot))?;
    if !is_ours(&slot) {
        return Some(slot);
    }
    Some(Layout::of_folder(repo, folder).ok()?.kept_folder.join(name)).filter(|kept| is_runnable(kept))
}
