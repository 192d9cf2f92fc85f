//! Tells whether a process that we noted earlier still runs, and which processes are above ours.

#[cfg(any(test, not(target_os = "linux")))]
mod portable;
#[cfg(target_os = "linux")]
mod procfs;

use std::process::Command;
use std::sync::OnceLock;

use serde::{Deserialize, Serialize};

#[cfg(not(target_os = "linux"))]
use self::portable as system;
#[cfg(target_os = "linux")]
use self::procfs as system;

/// Ends the walk where Windows has given a dead parent's id to a process whose age it does not tell.
const MOST_ANCESTORS: usize = 256;

/// A process id, with what tells it from a later process that gets the same id.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Process {
    pub pid: u32,
    started: Option<u64>,
    /// Ids mean nothing across a sandbox's boundary.
    namespace: Option<String>,
}

/// What the system says of a process.
struct Entry {
    /// In the system's own unit.
    started: Option<u64>,
    parent: Option<u32>,
    /// It has ended, and its parent has yet to ask how.
    is_zombie: bool,
}

fn our_namespace() -> Option<String> {
    static OURS: OnceLock<Option<String>> = OnceLock::new();
    let read = || Some(std::fs::read_link("/proc/self/ns/pid").ok()?.to_string_lossy().into_owned());
    OURS.get_or_init(|| cfg!(target_os = "linux").then(read)?).clone()
}

impl Process {
    pub fn current() -> Self {
        Self::with_id(std::process::id())
    }

    pub fn with_id(pid: u32) -> Self {
        Self { pid, started: system::entry(pid).and_then(|entry| entry.started), namespace: our_namespace() }
    }

    /// Where that cannot be told, it counts as alive.
    pub fn is_alive(&self) -> bool {
        let is_this = |entry: Entry| {
            !entry.is_zombie && entry.started.zip(self.started).is_none_or(|(now, noted)| now == noted)
        };
        !self.is_in_sight() || system::entry(self.pid).map_or_else(|| is_hidden(self.pid), is_this)
    }

    /// `None` at the top.
    pub fn parent(&self) -> Option<Self> {
        let parent = Self::with_id(system::entry(self.pid)?.parent.filter(|pid| *pid != 0)?);
        // Windows goes on naming a parent that has ended, whose id may have gone to a younger process.
        let is_older = |started: u64| self.started.is_none_or(|ours| started <= ours);
        (cfg!(unix) || parent.started.is_some_and(is_older)).then_some(parent)
    }

    /// The processes above ours with their command lines, nearest first.
    pub fn ancestry() -> impl Iterator<Item = (Self, Vec<String>)> {
        // Most callers stop at the first, so no parent is looked up before it is asked for.
        let mut last = Self::current();
        let next = move || {
            last = last.parent()?;
            Some((last.clone(), last.arguments()))
        };
        std::iter::from_fn(next).take(MOST_ANCESTORS)
    }

    /// Whether its id means anything to us.
    pub fn is_in_sight(&self) -> bool {
        self.namespace == our_namespace()
    }

    /// Its command line; empty if we may not read it.
    pub fn arguments(&self) -> Vec<String> {
        system::arguments(self.pid)
    }
}

/// Whether a process that the system does not list is there all the same, as when a sandbox hides it.
#[cfg(unix)]
fn is_hidden(pid: u32) -> bool {
    let pid = i32::try_from(pid).ok().and_then(rustix::process::Pid::from_raw);
    pid.is_some_and(|pid| rustix::process::test_kill_process(pid) != Err(rustix::io::Errno::SRCH))
}

/// Windows lists every process or none.
#[cfg(not(unix))]
fn is_hidden(_pid: u32) -> bool {
    system::entry(std::process::id()).is_none()
}

/// Keeps a signal that is meant for us from reaching `command`.
pub fn in_own_group(command: &mut Command) {
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(command, 0);
    #[cfg(windows)]
    {
        const CREATE_NEW_PROCESS_GROUP: u32 = 0x200;
        std::os::windows::process::CommandExt::creation_flags(command, CREATE_NEW_PROCESS_GROUP);
    }
}

#[cfg(all(test, unix))]
mod tests {
    use std::io::Read;
    use std::process::Stdio;

    use super::*;

    #[test]
    fn both_sources_follow_a_child_from_start_to_end() {
        let words = ["sh", "-c", "echo; read _", "a message with --amend in it"];
        let mut command = Command::new(words[0]);
        let mut child =
            command.args(&words[1..]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        child.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
        let process = Process::with_id(child.id());

        for entry in [system::entry(child.id()), portable::entry(child.id())].map(Option::unwrap) {
            assert_eq!(entry.parent, Some(std::process::id()));
            assert!(entry.started.is_some() && !entry.is_zombie);
        }
        assert_eq!(process.arguments(), words);
        assert_eq!(portable::arguments(child.id()), words);
        assert_eq!(process.parent(), Some(Process::current()));
        assert!(process.is_alive());
        assert!(!Process { started: Some(1), ..process.clone() }.is_alive());

        child.wait().unwrap();
        assert!(portable::entry(child.id()).is_none());
        assert!(!process.is_alive());
    }
}
