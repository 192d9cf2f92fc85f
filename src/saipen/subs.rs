//! Finds a project's subs.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use super::outbox::{self, Location, Outbox};
use super::{Manifest, STATE, State, Workspace, read_if_there, templates};
use crate::model::{AgentName, Failure, RepoPath, printable, shell_word};

pub(super) const SUBS: &str = ".saipen/extensions/subs";
/// Where old projects keep them.
pub(super) const OLD_SUBS: &str = "extensions/subs";
/// The one sub that upstream keeps directly in `.saipen/`.
pub(super) const TRANSLATOR: &str = "saitranslate";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Sub {
    pub name: String,
    pub folder: PathBuf,
}

impl Sub {
    /// Whether a folder among the subs can be one.
    pub fn may_be_named(name: &str) -> bool {
        !name.starts_with(['_', '.']) && !name.eq_ignore_ascii_case("TEMPLATE")
    }

    pub fn state(&self) -> Result<State> {
        Ok(State::parse(&read_if_there(&self.folder.join(STATE))?.unwrap_or_default()))
    }

    /// Where its OUTBOX is, or belongs.
    pub fn location(&self) -> Location {
        Location::in_folder(self.folder.clone()).unwrap_or_else(|| Location {
            sub: self.name.clone(),
            folder: self.folder.clone(),
            path: outbox::path_in(&self.folder),
        })
    }

    pub fn outbox(&self) -> Result<Outbox> {
        Ok(Outbox::parse(read_if_there(&self.location().path)?.unwrap_or_else(|| templates::OUTBOX.into())))
    }
}

impl Workspace {
    /// The folder that holds the subs, or will.
    pub fn subs_folder(&self) -> PathBuf {
        let (new, old) = (self.root().join(SUBS), self.root().join(OLD_SUBS));
        if !new.is_dir() && old.join(Manifest::FILE).is_file() { old } else { new }
    }

    /// The one file that all subs may write.
    pub fn inbox(&self) -> PathBuf {
        self.subs_folder().join("_shared/inbox.md")
    }

    pub fn manifest(&self) -> Result<Manifest> {
        Ok(Manifest::parse(&read_if_there(&self.subs_folder().join(Manifest::FILE))?.unwrap_or_default()))
    }

    /// Every sub that has a folder, by name, whether or not the manifest lists it.
    pub fn subs(&self) -> Vec<Sub> {
        let listed = fs::read_dir(self.subs_folder()).into_iter().flatten().flatten();
        let folders = listed.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
        let translator = Some(self.folder().join(TRANSLATOR)).filter(|folder| folder.is_dir());
        let mut subs: Vec<Sub> = (folders.map(|entry| entry.path()).chain(translator))
            .filter_map(|folder| Some(Sub { name: folder.file_name()?.to_str()?.to_owned(), folder }))
            .filter(|sub| Sub::may_be_named(&sub.name))
            .collect();
        subs.sort_by(|a, b| a.name.cmp(&b.name));
        subs
    }

    pub fn find_sub(&self, name: &str) -> Option<Sub> {
        self.subs().into_iter().find(|sub| sub.name.eq_ignore_ascii_case(name))
    }

    pub fn sub(&self, name: &str) -> Result<Sub> {
        let Some(sub) = self.find_sub(name) else {
            let known: Vec<String> = self.subs().iter().map(|sub| printable(&sub.name)).collect();
            bail!(
                Failure::cannot_run(format!("there is no sub named '{}'", printable(name)))
                    .details((!known.is_empty()).then(|| format!("this project has: {}", known.join(", "))))
                    .hint(format!("create it with `saiguard sub spawn {}`", shell_word(name)))
            );
        };
        Ok(sub)
    }
}

/// The one folder that `agent` may write, if it is a sub. Without `.saipen/` this costs one `stat`.
pub fn sub_folder(root: &Path, agent: &AgentName) -> Option<RepoPath> {
    let sub = Workspace::at(root)?.find_sub(agent.as_str())?;
    Some(RepoPath::from_relative(sub.folder.strip_prefix(root).ok()?))
}
