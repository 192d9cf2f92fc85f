//! Adds our hooks to the coding agents' project settings, and removes them. Settings in the home
//! directory are never touched, and a file that only we need stays out of `git status`.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use bstr::ByteSlice;
use sha2::{Digest, Sha256};

use crate::git::Repo;
use crate::harness::{Host, settings};
use crate::model::{RepoPath, printable};
use crate::report::agent::wiring::{Wiring, WiringState};
use crate::writer;

const EXCLUDE_NOTE: &str = "a coding agent's hooks";
/// The hook command falls back on this git setting where `saiguard` is not on `PATH`.
const BINARY_SETTING: &str = "saiguard.binary";

/// The user's file as it was before we wired it. Taking our entries out cannot bring that back: they change
/// the layout around them, and fill lists that were empty.
struct Original {
    host: Host,
    copy: PathBuf,
    /// Holds the digest of what we made of it.
    seal: PathBuf,
}

impl Original {
    fn of(repo: &Repo, host: Host) -> Self {
        let file = |extension: &str| repo.state_dir().join(format!("{host}-settings.{extension}"));
        Self { host, copy: file("original"), seal: file("sha256") }
    }

    /// Call it before `file`, which holds `text`, is replaced by `wired`.
    fn keep(&self, file: &Path, text: Option<&str>, wired: &str) -> Result<()> {
        let seal = || writer::replace(&self.seal, &Sha256::digest(wired));
        match text {
            // Only our own entries are being brought up to date.
            Some(text) if self.behind(text).is_some() => seal(),
            Some(text) if !settings::mentions_us(self.host, text) => {
                self.forget()?;
                seal()?;
                // A copy has the file's permissions, which matter where the settings hold keys.
                fs::copy(file, &self.copy).map(drop).context("it cannot be backed up")
            }
            Some(_) => Ok(()),
            None => self.forget(),
        }
    }

    /// `None` if the file has changed since we wired it.
    fn behind(&self, wired: &str) -> Option<String> {
        fs::read(&self.seal).ok().filter(|seal| seal[..] == Sha256::digest(wired)[..])?;
        fs::read_to_string(&self.copy).ok()
    }

    fn forget(&self) -> Result<()> {
        Ok([&self.seal, &self.copy].into_iter().filter(|file| file.exists()).try_for_each(fs::remove_file)?)
    }
}

/// The hosts that this machine or this project shows signs of.
pub fn detect(repo: &Repo) -> Vec<Host> {
    let search_path: Vec<PathBuf> =
        std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()).collect();
    let is_installed = |program: &&str| {
        let spellings = ["", "exe", "cmd"].map(|extension| Path::new(program).with_extension(extension));
        search_path.iter().any(|folder| spellings.iter().any(|name| folder.join(name).is_file()))
    };
    let tops: Vec<PathBuf> = std::env::home_dir().into_iter().chain([repo.root().to_owned()]).collect();
    let has_folder = |folder: &&str| tops.iter().any(|top| top.join(folder).is_dir());
    let is_present = |host: &Host| {
        let profile = host.profile();
        profile.programs.iter().any(is_installed)
            || profile.folders.iter().any(has_folder)
            || repo.root().join(profile.config).exists()
    };
    Host::ALL.into_iter().filter(is_present).collect()
}

/// Wires `chosen`, or every host found if none is. A file that cannot be used stops only its own host.
pub fn wire(repo: &Repo, chosen: &[Host]) -> Result<Vec<Wiring>> {
    let hosts = if chosen.is_empty() { detect(repo) } else { chosen.to_vec() };
    if !hosts.is_empty() {
        repo.put_setting(BINARY_SETTING, Some(std::env::current_exe()?.as_os_str()))?;
    }
    let wire_one = |host: Host, file: &Path, tracked: bool| {
        let text = read(repo, file)?;
        let wired = settings::with_hooks(host, text.as_deref().unwrap_or_default())?;
        if !tracked && (text.is_none() || host.profile().config.contains(".local.")) {
            repo.set_excluded(EXCLUDE_NOTE, host.profile().config, true)?;
        }
        let changed = text.as_ref() != Some(&wired);
        if changed {
            Original::of(repo, host).keep(file, text.as_deref(), &wired)?;
            writer::replace(file, wired.as_bytes())?;
        }
        Ok((WiringState::Wired, changed))
    };
    each(repo, &hosts, wire_one)
}

/// Reports only the hosts that were wired.
pub fn unwire(repo: &Repo) -> Result<Vec<Wiring>> {
    let unwire_one = |host: Host, file: &Path, tracked: bool| {
        let text = fs::read(file).ok().filter(|bytes| settings::mentions_us(host, &bytes.to_str_lossy()));
        let original = Original::of(repo, host);
        if text.is_some() {
            let wired = read(repo, file)?.unwrap_or_default();
            let rest = match original.behind(&wired) {
                None => settings::without_hooks(host, &wired)?,
                exact => exact,
            };
            let is_users = tracked || file.is_symlink() || original.copy.exists();
            match rest {
                Some(rest) => writer::replace(file, rest.as_bytes())?,
                None if is_users => writer::replace(file, b"{}\n")?,
                None => writer::remove(file, repo.root())?,
            }
        }
        original.forget()?;
        // Linked worktrees share the list of excluded files, and may still be wired.
        if !repo.common_dir().join("worktrees").exists() {
            repo.set_excluded(EXCLUDE_NOTE, host.profile().config, false)?;
        }
        Ok((WiringState::Unwired, text.is_some()))
    };
    let mut wirings = each(repo, &Host::ALL, unwire_one)?;
    wirings.retain(|wiring| wiring.changed || wiring.state != WiringState::Unwired);
    repo.put_setting(BINARY_SETTING, None)?;
    Ok(wirings)
}

/// The state of every host found, changing nothing.
pub fn inspect(repo: &Repo) -> Result<Vec<Wiring>> {
    each(repo, &detect(repo), |host, file, _| {
        let text = read(repo, file)?.unwrap_or_default();
        let state = match settings::with_hooks(host, &text)? {
            wired if wired == text => WiringState::Wired,
            _ if settings::mentions_us(host, &text) => WiringState::Outdated,
            _ => WiringState::Unwired,
        };
        Ok((state, false))
    })
}

/// `step` gets the file and whether git tracks it, and gives the state and whether it changed the file.
fn each(
    repo: &Repo,
    hosts: &[Host],
    step: impl Fn(Host, &Path, bool) -> Result<(WiringState, bool)>,
) -> Result<Vec<Wiring>> {
    if hosts.is_empty() {
        return Ok(Vec::new());
    }
    let files: Vec<RepoPath> = hosts.iter().map(|host| host.profile().config.into()).collect();
    let index = repo.git(["ls-files"]).paths(&files).output()?;
    let visit = |(&agent, file): (&Host, RepoPath)| {
        let tracked = index.lines().any(|line| line == file.as_bytes());
        let (state, changed) = step(agent, &repo.absolute(&file), tracked)
            .unwrap_or_else(|error| (WiringState::Unusable(printable(format!("{error:#}"))), false));
        Wiring { agent, file, state, changed, tracked }
    };
    Ok(hosts.iter().zip(files).map(visit).collect())
}

fn read(repo: &Repo, file: &Path) -> Result<Option<String>> {
    if std::env::home_dir().and_then(|home| dunce::canonicalize(home).ok()).as_deref() == Some(repo.root()) {
        bail!("it is in the home directory, where it would apply to every project");
    }
    let real = dunce::canonicalize(file).unwrap_or_else(|_| file.to_owned());
    if repo.locate(&real).is_none() {
        bail!("it is a link to a place outside the working tree");
    }
    match fs::read_to_string(file) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        text => text.map(Some).context("it cannot be read"),
    }
}
