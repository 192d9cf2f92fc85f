//! When each agent hook last fired, and what went wrong in them: a hook itself must stay silent.

use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::path::Path;
use std::time::Duration;

use anyhow::Result;

use super::trees;
use crate::git::Repo;
use crate::harness::Host;
use crate::ledger::Ledger;
use crate::model::{Timestamp, printable};
use crate::report::agent::health::{Fault, Fired, Health};
use crate::tracker::Tracker;
use crate::writer;

const FIRED: &str = "agent hooks fired";
/// A plain file, since the fault may be the ledger's.
const FAULT_LOG: &str = "faults.log";
const LONGEST_LOG: u64 = 64 << 10;
const MOST_FAULTS: usize = 10;
const RECENT: Duration = Duration::from_secs(7 * 24 * 60 * 60);

type FiredAt = BTreeMap<(Host, String), Timestamp>;

/// To the nearest half minute, which spares most hooks a write.
pub(super) fn note_fired(tracker: &Tracker, host: Host, hook: &str) -> Result<()> {
    let mut fired: FiredAt = tracker.ledger.get(FIRED)?.unwrap_or_default();
    let last = fired.insert((host, hook.to_owned()), tracker.now);
    if last.is_none_or(|last| tracker.now.since(last).as_secs() >= 30) {
        tracker.ledger.set(FIRED, &fired)
    } else {
        Ok(())
    }
}

/// In the tree at `root`, or else the host's own. If even this fails, there is nobody left to tell.
pub fn log_fault(host: Host, root: Option<&Path>, error: &anyhow::Error) {
    let root = root.map(Path::to_owned).or_else(trees::home);
    let Some(repo) = root.and_then(|root| trees::guarded(&root)) else { return };
    let message = printable(format!("{error:#}")).chars().take(300).collect();
    let _ = append(&repo.state_dir().join(FAULT_LOG), &(host, Timestamp::now(), message));
}

fn append(log: &Path, fault: &(Host, Timestamp, String)) -> Result<()> {
    if log.metadata().is_ok_and(|log| log.len() > LONGEST_LOG) {
        let text = fs::read(log)?;
        writer::replace(log, &text[text.len() / 2..])?;
    }
    let line = serde_json::to_string(fault)? + "\n";
    Ok(fs::File::options().create(true).append(true).open(log)?.write_all(line.as_bytes())?)
}

/// Opens the ledger, if it can be opened.
pub fn read(repo: &Repo) -> Health {
    let folder = repo.state_dir();
    let ledger = Ledger::exists(&folder).then(|| Ledger::open(&folder).ok()).flatten();
    let fired: FiredAt = ledger.and_then(|ledger| ledger.get(FIRED).ok()?).unwrap_or_default();

    let (log, now) = (fs::read(folder.join(FAULT_LOG)).unwrap_or_default(), Timestamp::now());
    let entries = log.rsplit(|byte| *byte == b'\n').filter_map(|line| serde_json::from_slice(line).ok());
    let mut faults: Vec<Fault> = Vec::new();
    for (agent, at, message) in
        entries.filter(|(_, at, _): &(Host, Timestamp, String)| now.since(*at) < RECENT)
    {
        match faults.iter_mut().find(|fault| fault.agent == agent && fault.message == message) {
            Some(fault) => fault.count += 1,
            None => faults.push(Fault { agent, at, message, count: 1 }),
        }
    }
    faults.truncate(MOST_FAULTS);
    Health { fired: fired.into_iter().map(|((agent, hook), at)| Fired { agent, hook, at }).collect(), faults }
}
