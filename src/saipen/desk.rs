//! Writes one STATE, BOARD and LOG on disk: the log first, then the board, then the state.
//!
//! A kill can therefore only leave the later files behind the log. A marker that lasts as long as a write
//! tells the next writer so, and from which event.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use super::check::{self, Level};
use super::document::Mark;
use super::{
    BOARD, Board, Dialect, Draft, Event, LOG, Lock, Phase, Records, STATE, Segment, State, Sub, read_if_there,
};
use crate::model::{Actor, Failure, Timestamp};

pub struct Desk<'a> {
    lock: &'a Lock,
    pub folder: PathBuf,
    pub records: Records,
    /// Copies of what catching up replaced.
    pub archived: Vec<PathBuf>,
    /// Files that are themselves copies, and so need no keeping.
    pub just_restored: Vec<&'static str>,
}

impl<'a> Desk<'a> {
    /// The project's own files or a sub's, as they are.
    pub fn read(lock: &'a Lock, sub: Option<&Sub>) -> Result<Self> {
        let (folder, records) = lock.workspace.records(sub)?;
        Ok(Self { lock, folder, records, archived: Vec::new(), just_restored: Vec::new() })
    }

    /// Ready to be written to: a write that was interrupted is finished first.
    pub fn open(lock: &'a Lock, sub: Option<&Sub>) -> Result<Self> {
        let mut desk = Self::read(lock, sub)?;
        desk.require_whole()?;
        if let Some(last) = desk.last_event_applied() {
            let highest = desk.records.log.last_number();
            if desk.records.state.number("last_event") > Some(highest) {
                bail!(
                    Failure::refused(format!("the state has seen E-{last}, but the log ends at E-{highest}"))
                        .hint("if the log lost events, restore them with `saiguard recover --from HEAD`")
                        .hint("if the state is wrong, `saiguard recover` corrects it")
                );
            }
            if last < highest || desk.was_interrupted() {
                desk.catch_up(|event| event.number > last, false)?;
            }
        }
        Ok(desk)
    }

    pub fn require_whole(&self) -> Result<()> {
        let Records { state, board, log, .. } = &self.records;
        let files = [
            (STATE, state.is_lost(), state.document.mark),
            (BOARD, board.is_lost(), board.document.mark),
            (LOG, log.active().is_none(), log.active().map_or(Mark::None, |active| active.mark)),
        ];
        for (name, is_lost, mark) in files {
            let shown = self.lock.workspace.shown(&self.folder.join(name));
            if is_lost {
                bail!(Failure::cannot_run(format!("'{shown}' is missing or wiped")).hint(
                    "restore it with `saiguard recover --from <source>`: `latest` (snapshot), `HEAD` or `log`"
                ));
            }
            if mark == Mark::Utf16 {
                bail!(Failure::cannot_run(format!("'{shown}' is UTF-16")).hint("save it as UTF-8"));
            }
        }
        Ok(())
    }

    fn marker(&self) -> PathBuf {
        let name = self.records.sub.as_ref().map_or_else(String::new, |sub| format!("-{sub}"));
        self.lock.workspace.folder().join(format!("locks/saiguard{name}.pending"))
    }

    pub fn was_interrupted(&self) -> bool {
        self.marker().exists()
    }

    /// The event that the board and the state are known to reflect, where anything says so.
    pub fn last_event_applied(&self) -> Option<u64> {
        let marked = fs::read_to_string(self.marker()).ok().and_then(|text| text.trim().parse().ok());
        self.records.state.number("last_event").or(marked)
    }

    /// Redoes the events that `lags` picks, keeping a copy of each file that this changes. Returns their names.
    /// `thoroughly` also mends what a hand edit left behind.
    pub fn catch_up(&mut self, lags: impl Fn(&Event) -> bool, thoroughly: bool) -> Result<Vec<&'static str>> {
        let (state, board) = (self.records.state.clone(), self.records.board.clone());
        self.records.replay(lags);
        if thoroughly {
            self.records.adopt_claimed_ticket();
        }
        if thoroughly || self.was_interrupted() {
            self.note_last_event();
        }
        let mut changed = Vec::new();
        for (name, old, differs) in [
            (BOARD, board.to_bytes(), board != self.records.board),
            (STATE, state.to_bytes(), state != self.records.state),
        ] {
            if differs && !self.just_restored.contains(&name) {
                self.archived.push(self.lock.archive(&self.folder, name, &old)?);
            }
            changed.extend(differs.then_some(name));
        }
        if !changed.is_empty() {
            self.save(board != self.records.board)?;
        }
        let _ = fs::remove_file(self.marker());
        Ok(changed)
    }

    /// Logs `drafts` and makes their changes, unless that would add an error. Returns the events' ids.
    pub fn record(&mut self, actor: &Actor, drafts: &[Draft]) -> Result<Vec<String>> {
        let before = self.records.clone();
        let last = before.log.last_number();
        let (ids, lines): (Vec<_>, Vec<_>) = self.word(actor, drafts).into_iter().unzip();
        for line in &lines {
            self.records.log.push(line);
        }
        self.records.replay(|event| event.number > last);
        self.note_last_event();
        if let Err(refusal) = self.refuse_new_errors(&before) {
            self.records = before;
            return Err(refusal);
        }

        let (lock, paths) = (self.lock, [LOG, BOARD, STATE].map(|name| self.folder.join(name)));
        lock.change(&paths, || self.write_in_order(&before, last, &lines))?;
        Ok(ids)
    }

    /// `lines` are the events after the one numbered `last`.
    fn write_in_order(&mut self, before: &Records, last: u64, lines: &[String]) -> Result<()> {
        let (log, marker) = (self.folder.join(LOG), self.marker());
        let active = before.log.active();
        let ending = active.map_or("\n", |active| active.ending);
        let gap = if active.is_some_and(Segment::ends_mid_line) { ending } else { "" };
        let _ = fs::remove_file(&marker);
        (File::create_new(&marker).and_then(|mut file| file.write_all(last.to_string().as_bytes())))
            .and_then(|()| append(&log, &format!("{gap}{}{ending}", lines.join(ending))))
            .with_context(|| format!("cannot write '{}'", self.lock.workspace.shown(&log)))?;

        // Agents that edit by hand take no lock, so what they saved during the sync is read in.
        let read = |name: &str| read_if_there(&self.folder.join(name)).map(Option::unwrap_or_default);
        let (state, board) = (State::parse(&read(STATE)?), Board::parse(&read(BOARD)?));
        if state != before.state || board != before.board {
            (self.records.state, self.records.board) = (state, board.clone());
            self.require_whole()?;
            self.records.replay(|event| event.number > last);
        }
        self.save(board != self.records.board)?;
        let _ = fs::remove_file(marker);
        Ok(())
    }

    /// Each draft's id and line.
    fn word(&self, actor: &Actor, drafts: &[Draft]) -> Vec<(String, String)> {
        let Records { dialect, log, .. } = &self.records;
        let highest = log.highest();
        let usual_width = if *dialect == Dialect::Spec { 3 } else { 1 };
        let width = highest.as_ref().map_or(usual_width, |event| event.id.len() - 2);
        let mut parent = highest.as_ref().map(|event| event.id.to_ascii_uppercase());
        let first = highest.map_or(1, |event| event.number + 1);
        let (time, author) = (dialect.log_time(Timestamp::now()), Dialect::author(actor));
        let has_operation_ids = log.has_operation_ids();
        let word = |(draft, number): (&Draft, u64)| {
            let id = format!("E-{number:0width$}");
            let parent = parent.replace(id.clone()).filter(|_| *dialect == Dialect::Upstream);
            let slots = [
                Some(id.clone()),
                parent.map(|parent| format!("parent: {parent}")),
                draft.ticket.as_ref().map(ToString::to_string),
                Some(format!("agent: {author}")),
            ];
            let slots = slots.into_iter().flatten().collect::<Vec<_>>().join("] [");
            (id, format!("- {time} [{slots}] {}", draft.wording(*dialect, has_operation_ids)))
        };
        drafts.iter().zip(first..).map(word).collect()
    }

    fn refuse_new_errors(&self, before: &Records) -> Result<()> {
        let errors = |records: &Records| {
            let mut faults = check::records(records, "");
            faults.retain(|fault| fault.level == Level::Error);
            faults
        };
        let after = errors(&self.records);
        let added = if after.is_empty() { after } else { check::added(&errors(before), after) };
        if added.is_empty() {
            return Ok(());
        }
        let details = added.iter().map(|fault| format!("{}: {}", fault.file, fault.message));
        let failure =
            Failure::refused("this would make the workspace invalid, so it was not done").details(details);
        let is_blocked =
            [before, &self.records].iter().all(|records| records.state.phase() == Some(Phase::Blocked));
        bail!(if is_blocked {
            failure.hint("if the work can go on, first `saiguard phase PLAN`")
        } else {
            failure
        })
    }

    fn note_last_event(&mut self) {
        let Records { state, log, .. } = &mut self.records;
        let wanted = state.field("last_event").is_some() || state.number("schema_version") >= Some(3);
        if let Some(highest) = wanted.then(|| log.highest()).flatten() {
            state.set_bare("last_event", &highest.number.to_string());
        }
    }

    fn save(&mut self, with_board: bool) -> Result<()> {
        if with_board {
            self.lock.write(&self.folder.join(BOARD), self.records.board.to_bytes())?;
        }
        self.note_last_event();
        self.records.state.set_bare("updated", &Timestamp::now().rfc3339());
        self.lock.write(&self.folder.join(STATE), self.records.state.to_bytes())
    }
}

/// One write in append mode, so that a line added by hand at the same moment is kept too.
fn append(path: &Path, text: &str) -> std::io::Result<()> {
    let mut file = File::options().append(true).create(true).open(path)?;
    file.write_all(text.as_bytes())?;
    file.sync_data()
}
