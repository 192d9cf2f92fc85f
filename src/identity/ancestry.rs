//! Finds a coding agent's own process among those above ours.

use std::path::Path;

use crate::harness::Host;
use crate::platform::Process;

/// Programs that stand between a host and us, and live no longer than one command.
const GO_BETWEENS: [&str; 18] = [
    "sh",
    "bash",
    "dash",
    "zsh",
    "fish",
    "ksh",
    "ash",
    "busybox",
    "pwsh",
    "powershell",
    "cmd",
    "env",
    "timeout",
    "nice",
    "time",
    "sudo",
    "git",
    "saiguard",
];

pub struct Ancestor {
    pub process: Process,
    /// For an interpreter, its script.
    program: String,
}

impl Ancestor {
    pub fn is(&self, host: Host) -> bool {
        host.profile().programs.contains(&self.program.as_str())
    }
}

/// Nearest first.
pub fn ancestors() -> impl Iterator<Item = Ancestor> {
    Process::ancestry().map(|(process, arguments)| {
        let mut words = arguments.iter().enumerate().filter(|(at, word)| *at == 0 || !word.starts_with('-'));
        let mut next = || {
            words.next().and_then(|(_, word)| Path::new(word.trim_start_matches('-')).file_stem()?.to_str())
        };
        let program =
            next().and_then(|first| if matches!(first, "node" | "bun") { next() } else { Some(first) });
        Ancestor { process, program: program.unwrap_or_default().to_owned() }
    })
}

/// The process that runs this hook or command.
pub fn starter() -> Option<Process> {
    let goes_between =
        |above: &Ancestor| GO_BETWEENS.iter().any(|name| name.eq_ignore_ascii_case(&above.program));
    ancestors().find(|above| !goes_between(above)).map(|above| above.process)
}
