//! Stops the process that started us.

/// Asks it to end. Does nothing where there are no signals.
pub fn stop_parent() {
    #[cfg(unix)]
    if let Some(parent) = rustix::process::getppid() {
        let _ = rustix::process::kill_process(parent, rustix::process::Signal::TERM);
    }
}
