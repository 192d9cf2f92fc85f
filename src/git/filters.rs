//! Converts between a working file's bytes and what git stores: filters, encodings and line endings.
//!
//! Git does every conversion. We only tell cheaply when there can be none, which is nearly always.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use bstr::ByteSlice;
use tempfile::TempDir;

use super::coprocess::Coprocess;
use super::{GitCommand, ObjectKind, Repo};
use crate::model::{ObjectId, RepoPath};

/// The most that the attributes of a folder may ask for.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Conversion {
    None,
    Endings,
    Anything,
}

impl Conversion {
    fn asked_by(attributes_file: &Path) -> Self {
        let text = std::fs::read(attributes_file).unwrap_or_default();
        let names = |words: &[&str]| words.iter().any(|word| text.contains_str(word));
        if names(&["filter", "ident", "working-tree-encoding"]) {
            Self::Anything
        } else if names(&["text", "eol", "crlf"]) {
            Self::Endings
        } else {
            Self::None
        }
    }
}

pub struct Filters<'r> {
    repo: &'r Repo,
    /// `None` is the key for the settings that hold in every folder.
    folders: HashMap<Option<RepoPath>, Conversion>,
    /// Cleaned content goes to a scratch object store, so that looking leaves nothing in the repository.
    cleaner: Option<(Coprocess, TempDir)>,
}

impl<'r> Filters<'r> {
    pub fn new(repo: &'r Repo) -> Self {
        Self { repo, folders: HashMap::new(), cleaner: None }
    }

    fn conversion_in(&mut self, folder: Option<RepoPath>) -> Result<Conversion> {
        if let Some(known) = self.folders.get(&folder) {
            return Ok(*known);
        }
        let conversion = match &folder {
            Some(folder) => Conversion::asked_by(&self.repo.absolute(folder).join(".gitattributes"))
                .max(self.conversion_in(folder.parent())?),
            None => self.conversion_everywhere()?,
        };
        self.folders.insert(folder, conversion);
        Ok(conversion)
    }

    fn conversion_everywhere(&self) -> Result<Conversion> {
        let home = std::env::home_dir().unwrap_or_default();
        let personal = match self.repo.setting("core.attributesFile")? {
            Some(file) => self.repo.setting_as_path(&file),
            None => (std::env::var_os("XDG_CONFIG_HOME").filter(|folder| !folder.is_empty()))
                .map_or_else(|| home.join(".config"), PathBuf::from)
                .join("git/attributes"),
        };
        let automatic =
            self.repo.setting("core.autocrlf")?.is_some() && self.repo.flag("core.autocrlf")? != Some(false);
        let files = [personal, self.repo.common_dir().join("info/attributes"), "/etc/gitattributes".into()];
        let least = if automatic { Conversion::Endings } else { Conversion::None };
        Ok(files.iter().map(|file| Conversion::asked_by(file)).fold(least, Ord::max))
    }

    /// What git would store for the working file at `path`, which holds `raw`.
    /// `stored_with_crlf` says whether the committed version has CRLF endings.
    pub fn clean(&mut self, path: &RepoPath, raw: Vec<u8>, stored_with_crlf: bool) -> Result<Vec<u8>> {
        match self.conversion_in(path.parent())? {
            Conversion::None => return Ok(raw),
            Conversion::Endings if !raw.contains_str("\r\n") => return Ok(raw),
            _ => {}
        }
        let id = self.clean_id(path)?;
        if id == self.repo.hash_object(ObjectKind::Blob, &raw)? {
            return Ok(raw);
        }
        let with_lf = raw.replace("\r\n", "\n");
        if id != self.repo.hash_object(ObjectKind::Blob, &with_lf)? {
            return self.cleaned(id);
        }
        // `git add` leaves the endings of a file that was stored with CRLF, unless its attributes insist.
        // `hash-object` does not look at what was stored.
        Ok(if stored_with_crlf && !self.is_declared_text(path)? { raw } else { with_lf })
    }

    /// For a file too large to read: the id that git would give it and, if a filter makes it small, that content.
    pub fn clean_large(&mut self, path: &RepoPath, small: u64) -> Result<(ObjectId, Option<Vec<u8>>)> {
        let threshold = format!("core.bigFileThreshold={small}");
        if !self.attributes(path, &["filter"])?.ends_with(b"\0unspecified\0") {
            let id = self.clean_id(path)?;
            let size: u64 = self
                .in_scratch(&["cat-file", "-s", &id.to_string()])
                .output()?
                .trim_ascii()
                .to_str()?
                .parse()?;
            return Ok((id, (size <= small).then(|| self.cleaned(id)).transpose()?));
        }
        Ok((self.repo.git(["-c", &threshold, "hash-object"]).paths([path]).object_id()?, None))
    }

    fn in_scratch(&self, args: &[&str]) -> GitCommand {
        let command = self.repo.git(args);
        match &self.cleaner {
            Some((_, scratch)) => command.env("GIT_OBJECT_DIRECTORY", scratch.path()),
            None => command,
        }
    }

    fn cleaned(&self, id: ObjectId) -> Result<Vec<u8>> {
        self.in_scratch(&["cat-file", "blob", &id.to_string()]).output()
    }

    fn clean_id(&mut self, path: &RepoPath) -> Result<ObjectId> {
        let (mut cleaner, scratch) = if let Some(running) = self.cleaner.take() {
            running
        } else {
            let scratch = TempDir::new()?;
            let command = self.repo.git(["-c", "core.safecrlf=false", "-c", "core.looseCompression=0"]);
            let command = command.args(["hash-object", "-w", "--stdin-paths"]);
            (
                Coprocess::start(command.env("GIT_OBJECT_DIRECTORY", scratch.path()).env("GIT_FLUSH", "1"))?,
                scratch,
            )
        };
        let answer = cleaner.ask(&format!("{}\n", path.git_quoted("")), 1);
        let id = answer.ok().and_then(ObjectId::from_hex);
        // After a failure the process is gone, and the next file starts another.
        self.cleaner = id.map(|_| (cleaner, scratch));
        id.map_or_else(|| self.repo.git(["hash-object"]).paths([path]).object_id(), Ok)
            .with_context(|| format!("cannot convert '{path}' as git would store it"))
    }

    fn attributes(&self, path: &RepoPath, names: &[&str]) -> Result<Vec<u8>> {
        self.repo.git(["check-attr", "-z"]).args(names).arg("--").arg(path.to_os_string()).output()
    }

    fn is_declared_text(&self, path: &RepoPath) -> Result<bool> {
        let answer = self.attributes(path, &["text", "eol"])?;
        let values: Vec<&[u8]> = answer.split_str("\0").skip(2).step_by(3).collect();
        Ok(matches!(values[..], [b"set", ..] | [b"unspecified", b"lf" | b"crlf"]))
    }

    /// What to write at `path` for git to store `stored`. The line endings of the file now there are kept.
    pub fn smudge(&mut self, path: &RepoPath, stored: Vec<u8>) -> Result<Vec<u8>> {
        if self.conversion_in(path.parent())? == Conversion::None {
            return Ok(stored);
        }
        let id = self.repo.write_object(ObjectKind::Blob, &stored)?;
        let command = self.repo.git(["cat-file", "--filters", "--path"]).arg(path.to_os_string());
        let smudged = command.arg(id.to_string()).output()?;
        let now = std::fs::read(self.repo.absolute(path)).unwrap_or_default();
        let with_crlf = stored.replace("\n", "\r\n");
        if stored.contains_str("\r") || !now.contains(&b'\n') || (smudged != stored && smudged != with_crlf) {
            return Ok(smudged);
        }
        let converts = now.contains_str("\r\n") && !self.clean(path, now, false)?.contains_str("\r\n");
        Ok(if converts { with_crlf } else { stored })
    }
}
