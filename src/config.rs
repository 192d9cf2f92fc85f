//! `.saiguard.yaml`: optional settings at the root of the working tree.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};
use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use serde::{Deserialize, Deserializer, de::Error as _};

use crate::model::{Failure, RepoPath, printable};

pub const FILE_NAME: &str = ".saiguard.yaml";

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    /// Paths that everyone writes, and any agent may commit.
    pub common: Globs,
    /// What each command, given by its first words, writes.
    #[serde(deserialize_with = "blank_as_default")]
    pub writers: BTreeMap<String, Globs>,
    #[serde(deserialize_with = "blank_as_default")]
    pub verify: Verify,
    #[serde(deserialize_with = "blank_as_default")]
    pub savepoints: Savepoints,
    #[serde(deserialize_with = "blank_as_default")]
    pub commit: Commit,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Verify {
    #[serde(deserialize_with = "blank_as_default")]
    pub checks: Vec<String>,
    #[serde(deserialize_with = "duration")]
    pub timeout: Duration,
    /// Ignored paths that the checks need.
    #[serde(deserialize_with = "blank_as_default")]
    pub copy: Vec<String>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Savepoints {
    pub ignore: Globs,
    pub strict: bool,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Commit {
    pub trailers: bool,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            common: Globs::folder(".saipen"),
            writers: BTreeMap::new(),
            verify: Verify::default(),
            savepoints: Savepoints::default(),
            commit: Commit::default(),
        }
    }
}

impl Default for Verify {
    fn default() -> Self {
        Self { checks: Vec::new(), timeout: Duration::from_secs(600), copy: Vec::new() }
    }
}

impl Config {
    pub fn load(root: &Path) -> Result<Self> {
        let bytes = match std::fs::read(root.join(FILE_NAME)) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Self::default()),
            read => read.with_context(|| format!("cannot read {FILE_NAME}"))?,
        };
        let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
        let config: Option<Self> = serde_yaml::from_str(&text).map_err(|error| {
            Failure::cannot_run(format!("{FILE_NAME} is not valid: {}", printable(error.to_string())))
        })?;
        Ok(config.unwrap_or_default())
    }
}

/// Patterns matched against whole paths from the root; `*` stays inside one folder.
#[derive(Clone, Debug, Default)]
pub struct Globs {
    patterns: Vec<String>,
    /// `folder/**` is by far the commonest pattern, and compiling it would slow every hook.
    folders: Vec<RepoPath>,
    others: GlobSet,
}

impl Globs {
    fn folder(folder: &str) -> Self {
        Self {
            patterns: vec![format!("{folder}/**")],
            folders: vec![folder.into()],
            others: GlobSet::empty(),
        }
    }

    pub fn new(patterns: Vec<String>) -> Result<Self, globset::Error> {
        let mut folders = Vec::new();
        let mut others = GlobSetBuilder::new();
        for pattern in &patterns {
            let pattern = pattern.trim_start_matches("./").trim_start_matches('/');
            let stem = pattern.trim_end_matches("/**").trim_end_matches('/');
            if stem.contains(['*', '?', '[', '{', '\\']) {
                others.add(GlobBuilder::new(pattern).literal_separator(true).build()?);
            } else if !stem.is_empty() {
                folders.push(stem.into());
            }
        }
        Ok(Self { patterns, folders, others: others.build()? })
    }

    pub fn patterns(&self) -> &[String] {
        &self.patterns
    }

    pub fn matches(&self, path: &RepoPath) -> bool {
        self.folders.iter().any(|folder| path.is_within(folder))
            || (!self.others.is_empty() && self.others.is_match(path.to_path_buf()))
    }
}

impl<'de> Deserialize<'de> for Globs {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::new(blank_as_default(deserializer)?).map_err(D::Error::custom)
    }
}

/// A key whose entries are all commented out reads as null.
fn blank_as_default<'de, D: Deserializer<'de>, T: Default + Deserialize<'de>>(
    from: D,
) -> Result<T, D::Error> {
    Ok(Option::deserialize(from)?.unwrap_or_default())
}

fn duration<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Duration, D::Error> {
    let text = String::deserialize(deserializer)?;
    humantime::parse_duration(&text).map_err(|error| D::Error::custom(format!("timeout '{text}': {error}")))
}
