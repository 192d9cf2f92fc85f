//! Tells whether a process that we noted earlier still runs.

use std::collections::HashMap;
use std::process::Command;

use serde::{Deserialize, Serialize};

/// A process id, with what tells it from a later process that gets the same id.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Process {
    pub pid: u32,
    started: Option<u64>,
    /// Ids mean nothing across a sandbox's boundary.
    namespace: Option<String>,
}

/// The fields of Linux's `stat` file that follow the command name.
fn stat(pid: u32) -> Option<Vec<String>> {
    let text = std::fs::read(format!("/proc/{pid}/stat")).ok()?;
    let text = String::from_utf8_lossy(&text);
    Some(text.rsplit_once(") ")?.1.split(' ').take(20).map(str::to_owned).collect())
}

fn our_namespace() -> Option<String> {
    Some(std::fs::read_link("/proc/self/ns/pid").ok()?.to_string_lossy().into_owned())
}

impl Process {
    pub fn current() -> Self {
        Self::with_id(std::process::id())
    }

    pub fn with_id(pid: u32) -> Self {
        let started = stat(pid).and_then(|fields| fields.get(19)?.parse().ok());
        Self { pid, started, namespace: our_namespace() }
    }

    /// Where that cannot be told, it counts as alive.
    pub fn is_alive(&self) -> bool {
        match self.started {
            _ if !self.is_in_sight() => true,
            Some(started) => stat(self.pid)
                .is_some_and(|fields| fields[0] != "Z" && fields.get(19) == Some(&started.to_string())),
            None => exists(self.pid),
        }
    }

    /// `None` at the top, and on systems without `/proc`.
    pub fn parent(&self) -> Option<Self> {
        stat(self.pid)?.get(1)?.parse().ok().filter(|pid| *pid != 0).map(Self::with_id)
    }

    /// The processes above ours with their command lines, nearest first. Empty on Windows.
    pub fn ancestry() -> Box<dyn Iterator<Item = (Self, Vec<String>)>> {
        if cfg!(target_os = "linux") {
            let above = std::iter::successors(Self::current().parent(), Self::parent);
            Box::new(above.map(|process| (process.clone(), process.arguments())))
        } else {
            Box::new(listed_ancestry().into_iter())
        }
    }

    /// Whether its id means anything to us.
    pub fn is_in_sight(&self) -> bool {
        self.namespace == our_namespace()
    }

    /// Its command line; empty on systems without `/proc`.
    pub fn arguments(&self) -> Vec<String> {
        let line = std::fs::read(format!("/proc/{}/cmdline", self.pid)).unwrap_or_default();
        String::from_utf8_lossy(&line).split_terminator('\0').map(str::to_owned).collect()
    }
}

/// For systems without `/proc`.
fn listed_ancestry() -> Vec<(Process, Vec<String>)> {
    let listing = cfg!(unix)
        .then(|| Command::new("ps").args(["-A", "-o", "pid=", "-o", "ppid=", "-o", "args="]).output());
    let listing = listing.and_then(Result::ok).map(|output| output.stdout).unwrap_or_default();
    let row = |line: &str| {
        let mut words = line.split_whitespace();
        let (pid, parent): (u32, u32) = (words.next()?.parse().ok()?, words.next()?.parse().ok()?);
        Some((pid, (parent, words.map(str::to_owned).collect())))
    };
    let mut table: HashMap<u32, (u32, Vec<String>)> =
        String::from_utf8_lossy(&listing).lines().filter_map(row).collect();
    let (mut ancestry, mut pid) = (Vec::new(), std::process::id());
    while let Some((parent, arguments)) = table.remove(&pid) {
        ancestry.push((Process::with_id(pid), arguments));
        pid = parent;
    }
    ancestry.into_iter().skip(1).collect()
}

#[cfg(unix)]
fn exists(pid: u32) -> bool {
    let pid = i32::try_from(pid).ok().and_then(rustix::process::Pid::from_raw);
    pid.is_some_and(|pid| rustix::process::test_kill_process(pid) != Err(rustix::io::Errno::SRCH))
}

#[cfg(not(unix))]
fn exists(pid: u32) -> bool {
    let listing =
        Command::new("tasklist").args(["/NH", "/FO", "CSV", "/FI", &format!("PID eq {pid}")]).output();
    listing.map_or(true, |listing| String::from_utf8_lossy(&listing.stdout).contains(&format!("\"{pid}\"")))
}

/// Keeps a signal that is meant for us from reaching `command`.
pub fn in_own_group(command: &mut Command) {
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(command, 0);
    #[cfg(windows)]
    std::os::windows::process::CommandExt::creation_flags(command, 0x200);
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    #[test]
    fn ps_gives_the_same_ancestry_as_proc() {
        let listed: Vec<Process> = listed_ancestry().into_iter().map(|(process, _)| process).collect();
        assert_eq!(listed, Process::ancestry().map(|(process, _)| process).collect::<Vec<_>>());
    }
}
