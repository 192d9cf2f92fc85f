//! The digests by which upstream tells whether an OUTBOX entry is still about this source and this role.

use std::collections::BTreeMap;
use std::fs;

use anyhow::Result;
use bstr::{ByteSlice, ByteVec};
use sha2::{Digest, Sha256};

use super::{FOLDER, Sub, Workspace};
use crate::git::Repo;
use crate::model::{FileMode, ObjectId, RepoPath};
use crate::platform;

/// SHA-256 over a label and parts that each follow their length.
pub(super) struct Framed(Sha256);

impl Framed {
    pub(super) fn new(label: &str) -> Self {
        Self(Sha256::new().chain_update(label).chain_update([0]))
    }

    pub(super) fn part(self, bytes: impl AsRef<[u8]>) -> Self {
        let bytes = bytes.as_ref();
        Self(self.0.chain_update((bytes.len() as u64).to_be_bytes()).chain_update(bytes))
    }

    fn bare(self, bytes: impl AsRef<[u8]>) -> Self {
        Self(self.0.chain_update(bytes))
    }

    pub(super) fn hex(self) -> String {
        let id = ObjectId::from_bytes(&self.0.finalize());
        id.map(|id| id.to_string()).unwrap_or_default()
    }
}

/// Over every uncommitted file outside `.saipen/`. `None` where upstream has none either: for a changed submodule.
pub fn source_fingerprint(repo: &Repo) -> Result<Option<String>> {
    const MODEL: &str = "git-delta-v1";
    let paths: BTreeMap<RepoPath, _> = repo.differences_from_head()?.into_iter().collect();
    let mut digest = Framed::new("saipen-source-fingerprint-v1").part(MODEL);
    for (path, modes) in paths.iter().filter(|(path, _)| !path.is_within(&FOLDER.into())) {
        let file = repo.absolute(path);
        let (kind, mode, content) = match (file.symlink_metadata().ok(), *modes) {
            (_, Some((Some(old), None))) => ("D", old, Vec::new()),
            (Some(about), _) if about.is_symlink() => {
                ("L", FileMode::Symlink, Vec::from_path_lossy(&fs::read_link(file)?).into_owned())
            }
            (Some(about), modes) if about.is_file() => {
                let is_executable = platform::is_executable(&about) == Some(true);
                let on_disk = if is_executable { FileMode::Executable } else { FileMode::Regular };
                ("F", modes.and_then(|(_, new)| new).unwrap_or(on_disk), fs::read(file)?)
            }
            _ => return Ok(None),
        };
        let mode = u32::from_str_radix(mode.octal(), 8)?;
        digest = digest.bare(kind).part(path.as_bytes()).bare(mode.to_be_bytes()).part(content);
    }
    Ok(Some(format!("{MODEL}:{}", digest.hex())))
}

impl Workspace {
    /// The file that describes the sub's job: its own charter, else the protocol that all subs follow.
    pub fn role_file(&self, sub: &Sub) -> Option<std::path::PathBuf> {
        let files = [format!("{}.md", sub.name), "PROTOCOL.md".to_owned()];
        files.into_iter().map(|name| self.subs_folder().join(name)).find(|path| path.is_file())
    }

    pub fn role_revision(&self, sub: &Sub) -> Option<String> {
        let path = self.role_file(sub)?;
        let text = fs::read(&path).ok()?.replace("\r\n", "\n").replace("\r", "\n");
        let digest = if path.ends_with("PROTOCOL.md") {
            Framed::new("saipen-generic-role-revision-v1").part(text)
        } else {
            let lines = text.lines_with_terminator();
            let kept = lines.filter(|line| !line.trim_ascii_start().starts_with(b"role_revision:"));
            Framed::new("saipen-role-revision-v1").part(bstr::concat(kept))
        };
        Some(format!("sha256:{}", digest.hex()))
    }
}
