//! The process table of systems without `/proc`.

use sysinfo::{Pid, Process, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System, UpdateKind};

use super::Entry;

pub fn entry(pid: u32) -> Option<Entry> {
    look_up(pid, ProcessRefreshKind::nothing(), |process| Entry {
        // Zero stands for a time that we may not read.
        started: Some(process.start_time()).filter(|started| *started != 0),
        parent: process.parent().map(Pid::as_u32),
        is_zombie: process.status() == ProcessStatus::Zombie,
    })
}

pub fn arguments(pid: u32) -> Vec<String> {
    let words =
        |process: &Process| process.cmd().iter().map(|word| word.to_string_lossy().into_owned()).collect();
    look_up(pid, ProcessRefreshKind::nothing().with_cmd(UpdateKind::Always), words).unwrap_or_default()
}

fn look_up<T>(pid: u32, wanted: ProcessRefreshKind, read: impl FnOnce(&Process) -> T) -> Option<T> {
    let (mut system, pid) = (System::new(), Pid::from_u32(pid));
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), false, wanted);
    system.process(pid).map(read)
}
