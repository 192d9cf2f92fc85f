//! Pauses, resumes and removes subs.

use std::fs;
use std::path::PathBuf;

use anyhow::{Result, bail};

use super::Session;
use crate::model::{Failure, printable};
use crate::report::saipen::Logged;
use crate::saipen::outbox::Status;
use crate::saipen::{
    Desk, Draft, Key, Lock, Manifest, Pen, Phase, Receipts, Records, Step, Sub, Verb, files_in,
};

impl Session {
    pub fn pause(&self, name: &str) -> Result<Logged> {
        self.require_main("pause a sub")?;
        let (sub, lock) = (self.workspace.sub(name)?, self.lock()?);
        let mut desk = Desk::open(&lock, Some(&sub))?;
        let (state, name) = (&desk.records.state, printable(&sub.name));
        if state.is_paused() {
            return Ok(Logged { summary: format!("{name} was paused already"), ..Logged::default() });
        }
        if state.phase() == Some(Phase::Blocked) {
            let blocker = state.given("blocker").map(printable);
            bail!(
                Failure::refused(format!("'{name}' is BLOCKED already, for a reason of its own"))
                    .details(blocker)
            );
        }
        // Upstream's state has no field for the blocker that a pause displaces, so the event keeps it.
        let step =
            Step::new(Verb::Pause).with(Key::Reason, state.get("blocker").filter(|text| !text.is_empty()));
        self.record(&mut desk, &[step.on(None)], None, format!("{name} paused"))
    }

    pub fn resume(&self, name: &str) -> Result<Logged> {
        self.require_main("resume a sub")?;
        let (sub, lock) = (self.workspace.sub(name)?, self.lock()?);
        let mut desk = Desk::open(&lock, Some(&sub))?;
        let (state, name) = (&desk.records.state, printable(&sub.name));
        let Some(phase) = state.given("paused_from_phase").filter(|_| state.is_paused()).map(printable)
        else {
            let way_out = format!("once the blocker is cleared, `saiguard --as {name} phase PLAN`");
            let failure = Failure::refused(format!("'{name}' is not paused"))
                .details(state.given("blocker").map(printable));
            bail!(if state.phase() == Some(Phase::Blocked) { failure.hint(way_out) } else { failure });
        };
        let steps = desk.records.log.events().filter_map(|event| Step::of(&event));
        let last = steps.filter(|step| matches!(step.verb, Verb::Pause | Verb::Resume)).last();
        let displaced =
            last.as_ref().filter(|step| step.verb == Verb::Pause).and_then(|step| step.get(Key::Reason));
        let step = Step::new(Verb::Resume).with(Key::Reason, displaced);
        self.record(&mut desk, &[step.on(None)], None, format!("{name} resumed in {phase}"))
    }

    /// Moves the sub's folder to `recovery/subs/`. Work that is not `ready` holds that up unless it is abandoned.
    pub fn clean(&self, name: &str, abandon_unfinished: bool) -> Result<Logged> {
        self.require_main("remove a sub")?;
        let lock = self.lock()?;
        let mut desk = Desk::open(&lock, None)?;
        let (workspace, mut manifest) = (&self.workspace, self.workspace.manifest()?);
        // A kill can leave the manifest's line without its folder.
        let is_only_listed = manifest.lists(name) && workspace.find_sub(name).is_none();
        let sub = (!is_only_listed).then(|| workspace.sub(name)).transpose()?;
        let mut outcome = "its folder was gone".to_owned();
        if let Some(sub) = &sub {
            require_collected(sub, &desk.records, &manifest, abandon_unfinished)?;
            let archive = Lock::stamped(&workspace.folder().join("recovery/subs").join(&sub.name), "");
            let files = files_in(&sub.folder)?;
            let both = |file: &PathBuf| [sub.folder.join(file), archive.join(file)];
            let mut paths: Vec<PathBuf> = files.iter().flat_map(both).collect();
            paths.push(archive.join(crate::saipen::STATE));
            lock.change(&paths, || {
                archive.parent().map(fs::create_dir_all).transpose()?;
                Ok(fs::rename(&sub.folder, &archive)?)
            })?;
            outcome = format!("archived in {}/", workspace.shown(&archive));
        }
        if manifest.lists(name) {
            manifest.remove(name);
            lock.write(&workspace.subs_folder().join(Manifest::FILE), manifest.to_bytes())?;
        }
        let name = printable(sub.as_ref().map_or(name, |sub| &sub.name));
        let draft = Draft::note(&format!("sub removed -- {name}, {outcome}"), None);
        self.record(&mut desk, &[draft], None, format!("{name} removed; {outcome}"))
    }
}

fn require_collected(sub: &Sub, main: &Records, manifest: &Manifest, abandon_unfinished: bool) -> Result<()> {
    let (outbox, receipts, name) = (sub.outbox()?, Receipts::of(&main.log, manifest), printable(&sub.name));
    let (mut uncollected, mut unfinished) = (Vec::new(), outbox.unread_notes().collect::<Vec<_>>());
    let mut has_waiting_patch = false;
    for entry in &outbox.entries {
        let line = |state: &str| printable(format!("{} ({state}): {}", entry.id, entry.title));
        match (entry.status(), receipts.find(&sub.name, &outbox.identity(entry))) {
            (Status::Reviewed | Status::Stale, _) => {}
            (Status::Ready, Some(receipt)) if entry.patch().is_none() || receipt.is_closed(&main.board) => {}
            (Status::Ready, Some(receipt)) => {
                let ticket = receipt.ticket.as_ref().map_or("its ticket".to_owned(), ToString::to_string);
                uncollected.push(line(&format!("its patch is not applied, and {ticket} is open")));
                has_waiting_patch = true;
            }
            (Status::Ready, None) => uncollected.push(line("ready")),
            (status, _) => {
                unfinished.push(line(if status.as_str().is_empty() { "no status" } else { status.as_str() }));
            }
        }
    }
    if !uncollected.is_empty() {
        let failure =
            Failure::refused(format!("'{name}' has findings that are not collected")).details(uncollected);
        bail!(failure.hint(if has_waiting_patch {
            format!("apply its patches with `saiguard sub collect {name} --apply`, or close their tickets")
        } else {
            format!("collect them with `saiguard sub collect {name}`")
        }));
    }
    let pen = Pen::of(sub)?;
    for path in pen.paths()? {
        if !pen.versions(&path).is_ok_and(|(original, copy)| original == copy) {
            unfinished.push(format!("{path} (edited in the pen, and not cut)"));
        }
    }
    if !unfinished.is_empty() && !abandon_unfinished {
        bail!(
            Failure::refused(format!("'{name}' has work that it has not handed over")).details(unfinished).hint(format!(
                "let it finish, or archive that with the rest: `saiguard sub clean {name} --abandon-unfinished`"
            ))
        );
    }
    Ok(())
}
