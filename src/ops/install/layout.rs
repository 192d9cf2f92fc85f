//! Where our shims go, and where the repository's own hooks are then found.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use super::neighbours::is_link_to_neighbour;
use super::shim::{self, Hook};
use crate::git::{HooksScope, Repo, ignore_rule};
use crate::model::{Failure, shell_word};
use crate::writer;

pub const KEPT_SUFFIX: &str = ".saiguard";
/// In the git directory, but outside our state, which may be deleted at any time.
const REDIRECT_FOLDER: &str = "saiguard-hooks";
/// The `core.hooksPath` that a redirect replaced; empty if there was none.
const ORIGINAL_SETTING: &str = "saiguard.hooksPath";

/// Hooks that a redirect passes on even if the repository has none yet. The others cost time, or change
/// what git does, merely by existing.
const PASSED_ON: [&str; 10] = [
    "applypatch-msg",
    "pre-applypatch",
    "post-applypatch",
    "pre-merge-commit",
    "commit-msg",
    "pre-rebase",
    "post-checkout",
    "post-merge",
    "pre-push",
    "pre-auto-gc",
];

pub struct Layout {
    pub folder: PathBuf,
    /// Holds the repository's own hooks of the names that we use.
    pub kept_folder: PathBuf,
    /// The repository's hooks are tracked files, which we never change: git is pointed at a folder of ours instead.
    pub redirected: bool,
    /// For a redirect: `core.hooksPath` as it was.
    pub original: Option<String>,
}

pub fn configured(repo: &Repo) -> Result<(HooksScope, PathBuf, Option<String>)> {
    let (scope, setting) = repo.configured_hooks_path()?;
    Ok((scope, folder_of(repo, setting.as_deref()), setting))
}

fn folder_of(repo: &Repo, setting: Option<&str>) -> PathBuf {
    setting.map_or_else(|| repo.common_dir().join("hooks"), |setting| repo.setting_as_path(setting))
}

fn is_redirect(folder: &Path) -> bool {
    folder.ends_with(REDIRECT_FOLDER)
}

impl Layout {
    pub fn in_place(folder: &Path) -> Self {
        let folder = dunce::canonicalize(folder).unwrap_or_else(|_| folder.components().collect());
        let mut kept_folder = folder.clone().into_os_string();
        kept_folder.push(KEPT_SUFFIX);
        Self { folder, kept_folder: kept_folder.into(), redirected: false, original: None }
    }

    fn redirect(repo: &Repo, original: Option<String>) -> Self {
        let kept_folder = folder_of(repo, original.as_deref());
        Self { folder: repo.common_dir().join(REDIRECT_FOLDER), kept_folder, redirected: true, original }
    }

    pub fn of_folder(repo: &Repo, folder: &Path) -> Result<Self> {
        if !is_redirect(folder) {
            return Ok(Self::in_place(folder));
        }
        Ok(Self::redirect(repo, repo.setting(ORIGINAL_SETTING)?.filter(|original| !original.is_empty())))
    }

    pub fn for_install(repo: &Repo) -> Result<Self> {
        let (scope, folder, setting) = configured(repo)?;
        let switched_off =
            setting.as_deref().is_some_and(|value| ["", "/dev/null", "nul", "NUL"].contains(&value));
        if scope == HooksScope::Global || switched_off {
            let shown = crate::model::printable(setting.unwrap_or_default());
            let why = if switched_off {
                "switches hooks off"
            } else {
                "comes from your global git settings, and other repositories share it"
            };
            let own = shell_word(repo.common_dir().join("hooks").as_os_str().as_encoded_bytes());
            bail!(
                Failure::cannot_run(format!("core.hooksPath ('{shown}') {why}, so nothing was installed"))
                    .hint(format!("give this repository hooks of its own with `git config core.hooksPath {own}`, then install again"))
                    .hint("or call `saiguard hook <name> -- \"$@\"` from your pre-commit, prepare-commit-msg, post-commit, post-rewrite and pre-applypatch hooks")
            );
        }
        let layout = Self::of_folder(repo, &folder)?;
        let slots: Vec<_> =
            Hook::ALL.into_iter().filter_map(|hook| repo.locate(&layout.slot(hook))).collect();
        let tracked = !slots.is_empty()
            && repo.staged_entries(&slots.iter().collect::<Vec<_>>())?.values().any(Option::is_some);
        Ok(if tracked { Self::redirect(repo, setting) } else { layout })
    }

    /// Also the default folder and our own, in case `core.hooksPath` has changed since we were installed.
    pub fn all_in_use(repo: &Repo) -> Result<Vec<Self>> {
        let (scope, folder, _) = configured(repo)?;
        let own = [repo.common_dir().join("hooks"), repo.common_dir().join(REDIRECT_FOLDER)];
        let current = (scope != HooksScope::Global && !own.contains(&folder)).then_some(folder);
        own.into_iter()
            .chain(current)
            .filter(|folder| folder.is_dir())
            .map(|folder| Self::of_folder(repo, &folder))
            .collect()
    }

    pub fn slot(&self, hook: Hook) -> PathBuf {
        self.folder.join(hook.name())
    }

    pub fn kept(&self, hook: Hook) -> PathBuf {
        self.kept_folder.join(hook.name())
    }

    /// Keeps what we add to a hooks folder inside the working tree out of `git status`.
    pub fn hide(&self, repo: &Repo, hidden: bool) -> Result<()> {
        let ours = Hook::ALL.map(|hook| self.slot(hook)).into_iter().chain([self.kept_folder.clone()]);
        for path in ours.filter(|_| !self.redirected).filter_map(|path| repo.locate(&path)) {
            repo.set_excluded("a git hook", &ignore_rule(&path), hidden)?;
        }
        Ok(())
    }

    /// For a redirect: passes the other hooks on, and then points git here.
    pub fn activate(&self, repo: &Repo) -> Result<()> {
        if !self.redirected {
            return Ok(());
        }
        let present = fs::read_dir(&self.kept_folder).into_iter().flatten().flatten();
        let present = present
            .filter(|entry| shim::is_runnable(&entry.path()))
            .filter_map(|entry| entry.file_name().into_string().ok());
        for name in present.chain(PASSED_ON.map(String::from)).filter(|name| name.parse::<Hook>().is_err()) {
            let (path, text) = (self.folder.join(&name), shim::forwarder(self, &name));
            if fs::read(&path).ok().as_deref() != Some(text.as_bytes()) {
                writer::put_file(&path, text.as_bytes(), Some(true))?;
            }
        }
        if configured(repo)?.1 != self.folder {
            repo.put_setting(ORIGINAL_SETTING, Some(self.original.as_deref().unwrap_or_default().as_ref()))?;
            repo.put_setting("core.hooksPath", Some(self.folder.as_os_str()))?;
        }
        Ok(())
    }

    /// Removes what is left once our shims are gone.
    pub fn dismantle(&self, repo: &Repo) -> Result<()> {
        if self.redirected {
            if is_redirect(&configured(repo)?.1) {
                repo.put_setting("core.hooksPath", self.original.as_deref().map(AsRef::as_ref))?;
            }
            repo.put_setting(ORIGINAL_SETTING, None)?;
        }
        let ours = if self.redirected { &self.folder } else { &self.kept_folder };
        for path in fs::read_dir(ours).into_iter().flatten().flatten().map(|entry| entry.path()) {
            if shim::is_ours(&path) || is_link_to_neighbour(&path) {
                fs::remove_file(path)?;
            }
        }
        // Anything else in there is someone's hook, and stays.
        let _ = fs::remove_dir(ours);
        self.hide(repo, false)
    }
}
