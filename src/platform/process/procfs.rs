//! Linux's `/proc`, read directly because hooks ask at every tool call.

use super::Entry;

pub fn entry(pid: u32) -> Option<Entry> {
    let text = std::fs::read(format!("/proc/{pid}/stat")).ok()?;
    let text = String::from_utf8_lossy(&text);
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
