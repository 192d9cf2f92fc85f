//! Runs a command so that nothing that it starts outlives it, its time limit, or us.

use std::fs::File;
use std::io;
use std::process::{Child, Command, ExitStatus};
use std::sync::mpsc;
use std::time::Duration;

use super::confine::Confinement;

/// How long a process that is told to stop may take to tidy up.
const GRACE: Duration = Duration::from_millis(500);

/// `None` if `limit` ran out. `lock` stays held until the last process is gone, even if we are killed.
pub fn run_in_group(
    command: &mut Command,
    limit: Duration,
    confinement: &Confinement,
    lock: &File,
) -> io::Result<Option<ExitStatus>> {
    let group = Group::start(command, lock)?;
    let mut child = confinement.spawn(command)?;
    let id = child.id();
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || sender.send(child.wait()));
    if let Ok(status) = receiver.recv_timeout(limit) {
        return status.map(Some);
    }
    group.terminate(id);
    let _ = receiver.recv_timeout(GRACE);
    Ok(None)
}

/// Killed when dropped.
struct Group(Option<Child>);

#[cfg(unix)]
impl Group {
    /// The group's leader is a shell that waits on a pipe from us. However we end, by Ctrl-C or by a signal
    /// that cannot be caught, the pipe closes and the shell ends the group.
    fn start(command: &mut Command, lock: &File) -> io::Result<Self> {
        use std::os::unix::process::CommandExt;
        use std::process::Stdio;

        let script = format!(
            "trap '' TERM HUP INT; read _; kill -TERM 0; sleep {}; kill -KILL 0",
            GRACE.as_secs_f32()
        );
        let leader = (Command::new("/bin/sh").args(["-c", &script]).process_group(0))
            .stdin(Stdio::piped())
            .stdout(lock.try_clone()?)
            .stderr(Stdio::null())
            .spawn()?;
        command.process_group(leader.id().cast_signed());
        Ok(Self(Some(leader)))
    }

    fn signal(&self, signal: rustix::process::Signal) {
        if let Some(leader) = &self.0 {
            let _ = rustix::process::kill_process_group(rustix::process::Pid::from_child(leader), signal);
        }
    }

    fn terminate(&self, _child: u32) {
        self.signal(rustix::process::Signal::TERM);
    }
}

/// Windows sends Ctrl-C to everything on the console, so only the time limit needs work.
#[cfg(not(unix))]
#[allow(clippy::unnecessary_wraps, clippy::unused_self)]
impl Group {
    fn start(_command: &mut Command, _lock: &File) -> io::Result<Self> {
        Ok(Self(None))
    }

    fn terminate(&self, child: u32) {
        let _ = Command::new("taskkill").args(["/T", "/F", "/PID", &child.to_string()]).output();
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        #[cfg(unix)]
        self.signal(rustix::process::Signal::KILL);
        if let Some(leader) = &mut self.0 {
            let _ = leader.wait();
        }
    }
}
