//! Brings the board and the state up to the log, and restores files that were lost.
//!
//! Whatever is replaced is first copied to `recovery/`.

use std::collections::HashSet;
use std::fs;
use std::path::Path;

use anyhow::Result;
use bstr::ByteSlice;

use super::Session;
use crate::model::{Actor, Timestamp};
use crate::report::saipen::Recovered;
use crate::saipen::{
    BOARD, Desk, Dialect, Event, Files, LOG, Lock, Log, Records, STATE, Segment, Workspace, read_if_there,
    templates,
};

/// The source that rebuilds the board and the state from the log's own events.
const FROM_LOG: &str = "log";

pub fn recover(actor: Actor, source: Option<&str>) -> Result<Recovered> {
    let found = super::workspace();
    let was_deleted = found.is_err() && source.is_some();
    let workspace = if was_deleted { Workspace::create(&std::env::current_dir()?)? } else { found? };
    let session = Session::new(workspace, actor);
    let saved =
        source.filter(|source| *source != FROM_LOG).map(|source| session.saved_files(source)).transpose();
    if was_deleted && !matches!(saved, Ok(Some(_))) {
        fs::remove_dir(session.workspace.folder())?;
        saved?;
        return super::workspace().map(|_| Recovered::default());
    }
    let (saved, lock) = (saved?, session.lock()?);
    let mut recovery = Recovery { session: &session, lock: &lock, done: Recovered::default() };
    match (source, saved) {
        (_, Some(saved)) => recovery.restore(&saved, was_deleted)?,
        (Some(_), None) => recovery.rebuild()?,
        (None, None) => recovery.catch_up_all()?,
    }
    if was_deleted {
        // Git keeps no empty folder.
        super::init::create_folders(&session.workspace)?;
    }
    recovery.done.changed.sort();
    recovery.done.changed.dedup();
    Ok(recovery.done)
}

struct Recovery<'a> {
    session: &'a Session,
    lock: &'a Lock,
    done: Recovered,
}

impl<'a> Recovery<'a> {
    fn desk(&self) -> Result<Desk<'a>> {
        Desk::read(self.lock, self.session.sub.as_ref())
    }

    fn catch_up_all(&mut self) -> Result<()> {
        let desk = self.desk()?;
        desk.require_whole()?;
        self.mend_last_line(&desk)?;
        let mut desks = vec![self.desk()?];
        for sub in self.session.workspace.subs().iter().filter(|_| self.session.sub.is_none()) {
            desks.extend(Some(Desk::read(self.lock, Some(sub))?).filter(Desk::was_interrupted));
        }
        for desk in desks {
            let last = desk.last_event_applied();
            // With nothing better to go by, the state has seen what happened before it was updated.
            let updated =
                desk.records.state.get("updated").and_then(Dialect::read_time).map(|(_, time)| time);
            let grain = if desk.records.dialect == Dialect::Spec { 1000 } else { 60_000 };
            let is_later = |time: Timestamp| updated.is_some_and(|updated| time.0 + grain > updated.0);
            self.catch_up(desk, |event| {
                last.map_or_else(|| event.time().is_some_and(is_later), |last| event.number > last)
            })?;
        }
        Ok(())
    }

    fn catch_up(&mut self, mut desk: Desk, lags: impl Fn(&Event) -> bool) -> Result<()> {
        desk.require_whole()?;
        let workspace = &self.session.workspace;
        let is_restored = |name: &&str| self.done.changed.contains(&workspace.shown(&desk.folder.join(name)));
        desk.just_restored = [BOARD, STATE].into_iter().filter(is_restored).collect();
        let changed = desk.catch_up(lags, true)?;
        self.done.changed.extend(changed.iter().map(|name| workspace.shown(&desk.folder.join(name))));
        self.done.archived.extend(desk.archived.iter().map(|path| workspace.shown(path)));
        Ok(())
    }

    /// Ends a last line that is whole, and sets aside one that was torn.
    fn mend_last_line(&mut self, desk: &Desk) -> Result<()> {
        let Some(active) = desk.records.log.active().filter(|active| active.ends_mid_line()) else {
            return Ok(());
        };
        let path = desk.folder.join(LOG);
        let mut bytes = fs::read(&path)?;
        let start = bytes.rfind_byteset("\r\n").map_or(0, |at| at + 1);
        let tail = Log::of([(LOG, &bytes[start..])]);
        if bytes[start..].starts_with(b"-") && tail.events().all(|event| event.kind.is_empty()) {
            let kept = self.lock.archive(&desk.folder, "LOG-tail.md", &bytes.split_off(start))?;
            self.done.archived.push(self.session.workspace.shown(&kept));
        } else {
            bytes.extend(active.ending.as_bytes());
        }
        self.done.changed.push(self.session.workspace.shown(&path));
        self.lock.write(&path, bytes)
    }

    /// Starts each lost file afresh and redoes the whole log.
    fn rebuild(&mut self) -> Result<()> {
        let Desk { folder, records, .. } = self.desk()?;
        if records.log.active().is_none() {
            self.replace(&folder, LOG, templates::LOG.as_bytes())?;
        }
        if records.board.is_lost() {
            self.replace(&folder, BOARD, templates::BOARD.as_bytes())?;
        }
        if records.state.is_lost() {
            let seat = records.dialect.seat(Dialect::author(&self.session.actor));
            self.replace(
                &folder,
                STATE,
                &templates::state(records.dialect, records.sub.is_some(), &seat).to_bytes(),
            )?;
        }
        self.catch_up(self.desk()?, |_| true)
    }

    /// Events that are newer than `saved` stay in the log, and are redone on its board and state.
    fn restore(&mut self, saved: &Files, everything: bool) -> Result<()> {
        let folder = self.desk()?.folder;
        for (name, bytes) in
            saved.0.iter().filter(|(name, _)| everything || Log::sealed_number(name).is_some())
        {
            if self.lock.create(&folder.join(name), bytes)? {
                self.done.changed.push(self.session.workspace.shown(&folder.join(name)));
            }
        }
        let (now, then) = (self.desk()?.records.log, Records::parse(saved, "", None).log);
        let last = then.last_number();
        let lines_now: HashSet<&str> = now.events().map(|event| event.raw).collect();
        let is_intact =
            then.active().is_some_and(|old| old.events().all(|event| lines_now.contains(event.raw)));
        if now.active().is_none() || !is_intact {
            let sealed = now.segments.iter().filter(|segment| segment.name != LOG);
            let sealed: HashSet<&[u8]> =
                sealed.flat_map(Segment::events).map(|event| event.raw.as_bytes()).collect();
            let old = saved.get(LOG).unwrap_or_default().lines_with_terminator();
            let mut log =
                bstr::concat(old.filter(|line| !sealed.contains(line.trim_end_with(|c| "\r\n".contains(c)))));
            let ending = then.active().map_or("\n", |old| old.ending);
            for newer in
                now.active().iter().flat_map(|active| active.events()).filter(|event| event.number > last)
            {
                let gap = if log.is_empty() || log.ends_with(b"\n") { "" } else { ending };
                log.extend([gap, newer.raw, ending].concat().bytes());
            }
            self.replace(&folder, LOG, &log)?;
        }
        for name in [BOARD, STATE] {
            self.replace(&folder, name, saved.get(name).unwrap_or_default())?;
        }
        self.catch_up(self.desk()?, |event| event.number > last)
    }

    fn replace(&mut self, folder: &Path, name: &str, bytes: &[u8]) -> Result<()> {
        let (path, workspace) = (folder.join(name), &self.session.workspace);
        match read_if_there(&path)? {
            Some(old) if old == bytes => return Ok(()),
            Some(old) => self.done.archived.push(workspace.shown(&self.lock.archive(folder, name, &old)?)),
            None => {}
        }
        self.done.changed.push(workspace.shown(&path));
        self.lock.write(&path, bytes)
    }
}
