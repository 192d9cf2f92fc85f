//! Runs a command in our stead: it gets our terminal and our signals, and we end as it did.

use std::io;
use std::process::{Command, ExitCode, ExitStatus};

/// Waits for `command`, passing on the signals that are sent to us.
#[cfg(unix)]
pub fn run_in_foreground(command: &mut Command) -> io::Result<ExitStatus> {
    use rustix::process::{Pid, Signal, kill_process};
    use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
    use signal_hook::iterator::{SignalsInfo, exfiltrator::WithOrigin};

    let mut signals = SignalsInfo::<WithOrigin>::new([SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2])?;
    let mut child = command.spawn()?;
    let (pid, handle) = (Pid::from_child(&child), signals.handle());
    std::thread::scope(|scope| {
        scope.spawn(|| {
            let sent = signals.forever().filter(|origin| !is_typed(origin));
            for signal in sent.filter_map(|origin| Signal::from_named_raw(origin.signal)) {
                let _ = kill_process(pid, signal);
            }
        });
        let status = child.wait();
        handle.close();
        status
    })
}

/// The terminal's Ctrl-C reaches the child by itself, and must not arrive twice. Only Linux says that a signal
/// comes from there.
#[cfg(unix)]
fn is_typed(origin: &signal_hook::low_level::siginfo::Origin) -> bool {
    use std::io::IsTerminal;

    use signal_hook::consts::{SIGINT, SIGQUIT};
    use signal_hook::low_level::siginfo::Cause;

    [SIGINT, SIGQUIT].contains(&origin.signal)
        && if cfg!(target_os = "linux") { origin.cause == Cause::Kernel } else { io::stdin().is_terminal() }
}

#[cfg(not(unix))]
pub fn run_in_foreground(command: &mut Command) -> io::Result<ExitStatus> {
    command.status()
}

/// A shell's code for `status`: 128 plus the number of a fatal signal.
pub fn exit_code(status: ExitStatus) -> ExitCode {
    #[cfg(unix)]
    let code = status
        .code()
        .or_else(|| std::os::unix::process::ExitStatusExt::signal(&status).map(|signal| 128 + signal));
    #[cfg(not(unix))]
    let code = status.code();
    ExitCode::from(code.and_then(|code| u8::try_from(code).ok()).unwrap_or(1))
}
