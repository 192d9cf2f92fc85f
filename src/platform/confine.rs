//! Keeps a command from writing to certain folders, with Landlock.

use std::io;
use std::path::PathBuf;
use std::process::{Child, Command};

pub struct Confinement {
    /// Real paths, with no symlink in them.
    pub protected: Vec<PathBuf>,
    /// Writable even if they lie in a protected folder.
    pub writable: Vec<PathBuf>,
}

#[cfg(target_os = "linux")]
impl Confinement {
    /// The first version that can refuse truncation. Older ones also break renames between folders.
    const NEEDED: landlock::ABI = landlock::ABI::V3;

    fn ruleset() -> Result<landlock::RulesetCreated, landlock::RulesetError> {
        use landlock::{AccessFs, CompatLevel, Compatible, Ruleset, RulesetAttr};

        (Ruleset::default().set_compatibility(CompatLevel::HardRequirement))
            .handle_access(AccessFs::from_write(Self::NEEDED))?
            .create()
    }

    pub fn is_available() -> bool {
        Self::ruleset().is_ok()
    }

    /// Landlock can only allow, so everything beside the way to a protected folder is allowed.
    fn allowed(&self) -> Vec<PathBuf> {
        let is_protected =
            |path: &std::path::Path| self.protected.iter().any(|folder| path.starts_with(folder));
        let on_the_way: std::collections::BTreeSet<_> = self
            .protected
            .iter()
            .flat_map(|folder| folder.ancestors())
            .filter(|path| !is_protected(path))
            .collect();
        let beside = (on_the_way.iter().flat_map(std::fs::read_dir).flatten().flatten())
            .filter(|entry| entry.file_type().is_ok_and(|kind| !kind.is_symlink()))
            .map(|entry| entry.path())
            .filter(|path| !is_protected(path) && !on_the_way.contains(path.as_path()));
        beside.chain(self.writable.iter().cloned()).collect()
    }

    /// Landlock binds the calling thread and its children, so a thread of its own starts the command.
    pub(super) fn spawn(&self, command: &mut Command) -> io::Result<Child> {
        use landlock::{AccessFs, RulesetCreatedAttr, path_beneath_rules};

        let Ok(ruleset) = Self::ruleset() else { return command.spawn() };
        let confined = || {
            let rules = path_beneath_rules(self.allowed(), AccessFs::from_write(Self::NEEDED));
            ruleset
                .add_rules(rules)
                .and_then(landlock::RulesetCreated::restrict_self)
                .map_err(io::Error::other)?;
            command.spawn()
        };
        std::thread::scope(|scope| scope.spawn(confined).join())
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }
}

#[cfg(not(target_os = "linux"))]
impl Confinement {
    pub fn is_available() -> bool {
        false
    }

    #[allow(clippy::unused_self)]
    pub(super) fn spawn(&self, command: &mut Command) -> io::Result<Child> {
        command.spawn()
    }
}
