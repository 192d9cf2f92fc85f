//! Linux's `/proc`, read directly because hooks ask at every tool call.

use std::fs::File;
use std::io::Read;

use super::Entry;

pub fn entry(pid: u32) -> Option<Entry> {
    // The file gives no size, so reading it to its end would take half a dozen calls.
    let mut start = [0; 1024];
    let length = File::open(format!("/proc/{pid}/stat")).and_then(|mut file| file.read(&mut start)).ok()?;
    let text = String::from_utf8_lossy(&start[..length]);
    // The command's name comes before these fields, and may hold anything.
    let fields: Vec<&str> = text.rsplit_once(") ")?.1.split(' ').take(20).collect();
    Some(Entry {
        started: fields.get(19)?.parse().ok(),
        parent: fields[1].parse().ok(),
        is_zombie: fields[0] == "Z",
    })
}

pub fn arguments(pid: u32) -> Vec<String> {
    let line = std::fs::read(format!("/proc/{pid}/cmdline")).unwrap_or_default();
    String::from_utf8_lossy(&line).split_terminator('\0').map(str::to_owned).collect()
}
