//! Changes the phase, and logs what happened.

use anyhow::{Result, bail};

use super::Session;
use crate::git::Repo;
use crate::model::{Actor, Failure, PatchOrigin, printable};
use crate::report::saipen::Logged;
use crate::saipen::text::{typed, typed_if_any};
use crate::saipen::{Desk, Dialect, Draft, Key, Phase, Records, Section, Step, Verb, Workspace};

#[derive(Default)]
pub struct PhaseChange<'a> {
    pub reason: Option<&'a str>,
    pub next_action: Option<&'a str>,
    pub task: Option<&'a str>,
}

/// Once upstream's program has written to a log, it wants `action` in its own journal.
pub(super) fn require_not_upstreams(records: &Records, action: &str, command: &str) -> Result<()> {
    if records.sub.is_none() && records.log.has_operation_ids() {
        bail!(
            Failure::refused(format!("this log has `[op:]` ids, so only upstream's program may {action}"))
                .hint(format!("use `{command}`"))
        );
    }
    Ok(())
}

pub(super) fn transition(records: &Records, to: Phase) -> Step {
    Step::new(Verb::Transition(to)).with(Key::From, records.state.phase())
}

fn names(phases: impl Iterator<Item = Phase>) -> String {
    phases.map(|phase| phase.to_string()).collect::<Vec<_>>().join(", ")
}

impl Session {
    pub fn phase(&self, name: &str, change: &PhaseChange) -> Result<Logged> {
        let reason = typed_if_any("reason", change.reason)?;
        let lock = self.lock()?;
        let mut desk = self.desk(&lock)?;
        let records @ Records { state, board, dialect, .. } = &desk.records;
        let phases = || dialect.phases().iter().copied();
        let Some(to) = Phase::parse(name).filter(|phase| dialect.phases().contains(phase)) else {
            let failure = Failure::cannot_run(format!("'{}' is no phase of this project", printable(name)));
            bail!(failure.details([format!("its phases are {}", names(phases()))]));
        };
        require_not_upstreams(records, "change the phase", &format!("saipen transition {to}"))?;
        // A phase that the dialect does not know can be left for any other.
        let from = state.phase().filter(|phase| dialect.phases().contains(phase));
        let may_follow = |to: &Phase| from.is_none_or(|from| dialect.allows(from, *to, self.sub.is_some()));
        if let Some(from) = from.filter(|_| !may_follow(&to)) {
            let allowed = names(phases().filter(may_follow).filter(|phase| *phase != from));
            bail!(
                Failure::refused(format!("{from} cannot be followed by {to}"))
                    .details([format!("it can by {allowed}")])
            );
        }
        if to == Phase::Blocked && reason.is_none() && (from != Some(to) || state.given("blocker").is_none())
        {
            bail!(
                Failure::refused("BLOCKED needs a reason")
                    .hint("give it with `saiguard phase BLOCKED --reason <text>`")
            );
        }
        let is_doing = |id: &_| board.ticket(id).is_some_and(|ticket| ticket.is_in(Section::Doing));
        let ticket = (state.ticket().filter(is_doing))
            .or_else(|| Some(board.in_progress(self.actor.agent())?.id.clone()))
            .or_else(|| {
                Some(board.under(Section::Doing).next().filter(|_| *dialect == Dialect::Upstream)?.id.clone())
            });
        let open = board.tickets.iter().find(|ticket| to == Phase::Done && !ticket.is_in(Section::Done));
        let warning = open.map(|ticket| format!("the phase is DONE, but {} is still open", ticket.id));
        let step = (transition(records, to).with(Key::Reason, reason))
            .with(Key::Task, typed_if_any("task", change.task)?)
            .with(Key::Next, typed_if_any("next action", change.next_action)?);
        let summary = from
            .filter(|from| *from != to)
            .map_or(format!("phase {to}"), |from| format!("phase {from} -> {to}"));
        let mut logged = self.record(&mut desk, &[step.on(ticket.as_ref())], ticket.as_ref(), summary)?;
        logged.warnings.extend(warning);
        Ok(logged)
    }

    /// Logs `text` under `ticket`, or else under the actor's ticket in progress.
    pub fn event(&self, text: &str, ticket: Option<&str>, is_decision: bool) -> Result<Logged> {
        let text = typed("event", text)?;
        let lock = self.lock()?;
        let mut desk = self.desk(&lock)?;
        let ticket = match ticket {
            Some(typed) if typed.eq_ignore_ascii_case("none") => None,
            Some(typed) => Some(super::tickets::known_id(&desk.records, typed)?),
            None => desk.records.board.in_progress(self.actor.agent()).map(|ticket| ticket.id.clone()),
        };
        let draft = if is_decision { Draft::decision } else { Draft::note }(&text, ticket.as_ref());
        let summary = ticket.as_ref().map_or("logged".to_owned(), |ticket| format!("logged under {ticket}"));
        self.record(&mut desk, &[draft], ticket.as_ref(), summary)
    }
}

/// Logs that `actor` applied a patch. Does nothing where there is no workspace. Call it with no ledger open.
pub fn log_applied_patch(repo: &Repo, actor: &Actor, origin: &PatchOrigin) -> Result<()> {
    let Some(workspace) = Workspace::of(repo) else { return Ok(()) };
    let session = Session::new(workspace, actor.clone());
    let lock = session.lock()?;
    let mut desk = Desk::open(&lock, None)?;
    let entry = origin.sub.as_ref().map_or(origin.entry.clone(), |sub| format!("{sub}/{}", origin.entry));
    let collected = desk.records.log.collections().filter(|(_, name)| *name == entry);
    let board = &desk.records.board;
    let is_open = |id: &_| board.ticket(id).is_some_and(|ticket| !ticket.is_in(Section::Done));
    let ticket = (collected.last().and_then(|(event, _)| event.ticket_id()).filter(is_open))
        .or_else(|| Some(board.in_progress(actor.agent())?.id.clone()));
    let base = origin.base_head.map_or("none".to_owned(), |base| base.to_string());
    let text = format!("patch applied -- {entry} base_head={base}");
    desk.record(actor, &[Draft::note(&text, ticket.as_ref())]).map(drop)
}
