//! Adds tickets and moves them between the board's sections.

use anyhow::{Result, bail};

use super::Session;
use super::progress::{require_not_upstreams, transition};
use crate::model::{Actor, Failure, Timestamp, printable};
use crate::report::saipen::Logged;
use crate::saipen::text::{typed, typed_if_any};
use crate::saipen::{Dialect, Draft, Event, Id, Key, Phase, Records, Section, Step, Ticket, Verb};

#[derive(Default)]
pub struct NewTicket<'a> {
    pub title: &'a str,
    /// `P0` to `P3`.
    pub priority: Option<&'a str>,
    /// How to tell that it is done.
    pub verify: Option<&'a str>,
    pub needs: &'a [String],
}

/// `T-007`, `t-7` or `7`.
fn typed_id(records: &Records, typed: &str) -> Result<Id> {
    let (typed, prefix) = (typed.trim(), records.ticket_prefix());
    Id::parse(typed).or_else(|| Id::parse(&format!("{prefix}-{typed}"))).ok_or_else(|| {
        Failure::cannot_run(format!("'{}' is no ticket id, such as {prefix}-001", printable(typed))).into()
    })
}

fn not_found(id: &Id) -> Failure {
    Failure::cannot_run(format!("there is no ticket {id}"))
        .hint("see the tickets with `saiguard ticket list`")
}

/// A ticket that is on the board or in the log, spelled as it is there.
pub(super) fn known_id(records: &Records, typed: &str) -> Result<Id> {
    let id = typed_id(records, typed)?;
    Ok(records.ticket_ids().find(|known| *known == id).ok_or_else(|| not_found(&id))?)
}

fn on_board<'a>(records: &'a Records, typed: &str) -> Result<&'a Ticket> {
    let id = typed_id(records, typed)?;
    if records.board.tickets.iter().filter(|ticket| ticket.id == id).count() > 1 {
        bail!(
            Failure::cannot_run(format!("{id} is on the board twice")).hint("give one of the two a new id")
        );
    }
    Ok(records.board.ticket(&id).ok_or_else(|| not_found(&id))?)
}

fn require_open(ticket: &Ticket) -> Result<()> {
    if ticket.is_in(Section::Done) {
        let id = &ticket.id;
        bail!(
            Failure::refused(format!("{id} is done"))
                .hint(format!("if it is not, `saiguard ticket reopen {id}`"))
        );
    }
    Ok(())
}

impl Session {
    pub fn add_ticket(&self, new: &NewTicket) -> Result<Logged> {
        let title = typed("title", new.title)?;
        let title =
            new.priority.map_or(title.clone(), |priority| format!("[{}] {title}", priority.to_uppercase()));
        let lock = self.lock()?;
        let mut desk = self.desk(&lock)?;
        let needs = new.needs.iter().map(|need| Ok(on_board(&desk.records, need)?.id.to_string()));
        let needs = needs.collect::<Result<Vec<_>>>()?;
        let id = desk.records.next_ticket();
        let step = (Step::new(Verb::Add).with(Key::Title, Some(&title)))
            .with(Key::Needs, (!needs.is_empty()).then(|| needs.join(", ")))
            .with(Key::Verify, typed_if_any("verify text", new.verify)?);
        self.record(&mut desk, &[step.on(Some(&id))], Some(&id), format!("{id} added: {title}"))
    }

    /// Claims the ticket, or else the first that can be worked on. Starting one's own again renews the claim.
    pub fn start_ticket(&self, typed: Option<&str>) -> Result<Logged> {
        let lock = self.lock()?;
        let mut desk = self.desk(&lock)?;
        let records @ Records { state, board, dialect, .. } = &desk.records;
        let Some(ticket) =
            typed.map(|typed| self.movable(records, typed)).transpose()?.or(board.next_workable())
        else {
            bail!(Failure::refused("no ticket in TODO can be started"));
        };
        require_open(ticket)?;
        let id = ticket.id.clone();
        if let Some(need) = board.unmet(ticket).find(|need| board.ticket(need).is_some()) {
            bail!(Failure::refused(format!("{id} needs {need}, which is not done")));
        }
        let other = board.under(Section::Doing).find(|other| other.id != id);
        if let Some(Ticket { id: other, .. }) = other.filter(|_| *dialect == Dialect::Upstream) {
            bail!(
                Failure::refused(format!("{other} is in progress, and upstream allows one such ticket"))
                    .hint(format!(
                        "if {other} is yours, end it with `saiguard ticket done`, `block` or `reopen`"
                    ))
            );
        }
        let mut drafts = Vec::new();
        if state.phase() == Some(Phase::Done) {
            require_not_upstreams(records, "leave the phase DONE", &format!("saipen claim {id}"))?;
            drafts.push(transition(records, Phase::Scout).on(None));
        }
        let taken_from =
            ticket.field("owner").filter(|owner| ticket.is_in(Section::Doing) && !self.is(records, owner));
        drafts.push(Step::new(Verb::Start).with(Key::From, taken_from).on(Some(&id)));
        let summary = format!("{id} started: {}", ticket.title);
        self.record(&mut desk, &drafts, Some(&id), summary)
    }

    /// Closes the ticket, or else the actor's own. `verified` says what was run and that it passed.
    pub fn finish_ticket(&self, typed: Option<&str>, verified: Option<&str>) -> Result<Logged> {
        let verified = typed_if_any("verify text", verified)?;
        let lock = self.lock()?;
        let mut desk = self.desk(&lock)?;
        let records = &desk.records;
        let ticket = match (typed, records.board.in_progress(self.actor.agent())) {
            (Some(typed), _) => self.movable(records, typed)?,
            (None, Some(own)) => own,
            (None, None) => {
                bail!(Failure::cannot_run("you have no ticket in progress").hint("name the ticket"))
            }
        };
        let id = ticket.id.clone();
        if ticket.is_in(Section::Done) {
            return Ok(Logged {
                summary: format!("{id} was done already"),
                id: Some(id),
                ..Logged::default()
            });
        }
        require_not_upstreams(records, "close a ticket", &format!("saipen ticket done {id}"))?;
        let mut drafts = Vec::new();
        let mut verify = verified.clone();
        if records.dialect == Dialect::Upstream && self.sub.is_none() {
            let proof = require_proof(records, &id, verified.is_some())?;
            let pass =
                |text: &String| Draft::note(&format!("verify -> PASS conf: high -- {text}"), Some(&id));
            drafts.extend(verified.as_ref().map(pass));
            // The ticket's own condition stays as it is.
            verify = verify.or(proof).filter(|_| ticket.field("verify").is_none());
        }
        drafts.push(Step::new(Verb::Finish).with(Key::Verify, verify).on(Some(&id)));
        if records.state.phase() == Some(Phase::Ship) && ticket.is_in(Section::Doing) {
            drafts.push(transition(records, Phase::Done).on(None));
        }
        let summary = format!("{id} done: {}", ticket.title);
        self.record(&mut desk, &drafts, Some(&id), summary)
    }

    pub fn block_ticket(&self, typed_id: &str, reason: &str) -> Result<Logged> {
        let reason = typed("reason", reason)?;
        let lock = self.lock()?;
        let mut desk = self.desk(&lock)?;
        let ticket = self.movable(&desk.records, typed_id)?;
        require_open(ticket)?;
        let (id, step) = (ticket.id.clone(), Step::new(Verb::Block).with(Key::Reason, Some(&reason)));
        self.record(&mut desk, &[step.on(Some(&id))], Some(&id), format!("{id} blocked: {reason}"))
    }

    /// Puts the ticket back in TODO, unclaimed.
    pub fn reopen_ticket(&self, typed: &str) -> Result<Logged> {
        let lock = self.lock()?;
        let mut desk = self.desk(&lock)?;
        let id = self.movable(&desk.records, typed)?.id.clone();
        self.record(
            &mut desk,
            &[Step::new(Verb::Reopen).on(Some(&id))],
            Some(&id),
            format!("{id} is in TODO"),
        )
    }

    /// The ticket, unless another agent's claim on it is live. The person may move any.
    fn movable<'a>(&self, records: &'a Records, typed: &str) -> Result<&'a Ticket> {
        let ticket = on_board(records, typed)?;
        let holder = ticket.holder(Timestamp::now()).filter(|holder| !self.is(records, holder));
        if let Some(holder) =
            holder.filter(|holder| self.actor != Actor::Person && *holder != Dialect::PERSON)
        {
            bail!(
                Failure::refused(format!("{} is claimed by '{}'", ticket.id, printable(holder)))
                    .hint("take another ticket; a claim lapses 15 minutes after it was made or renewed")
            );
        }
        Ok(ticket)
    }

    fn is(&self, records: &Records, owner: &str) -> bool {
        let name = Dialect::author(&self.actor);
        records.dialect.seat(name).eq_ignore_ascii_case(owner) || Dialect::is_tool_of(owner, name)
    }
}

/// Upstream closes a ticket only on a pass logged in VERIFY. Gives the event that is such a pass already.
fn require_proof(records: &Records, id: &Id, is_given: bool) -> Result<Option<String>> {
    let events: Vec<Event> =
        records.log.events().filter(|event| event.ticket_id().as_ref() == Some(id)).collect();
    if !events.iter().any(Event::enters_verify) {
        bail!(Failure::refused(format!("{id} has not been through VERIFY, which upstream requires")).hint(
            format!("`saiguard ticket start {id}`, then go on to `saiguard phase VERIFY` and test it")
        ));
    }
    let is_proven = Event::prove(&events.iter().collect::<Vec<_>>());
    if !is_proven && !is_given {
        bail!(
            Failure::refused(format!("the log holds no pass for {id} since it entered VERIFY"))
                .hint(format!("once its tests pass, `saiguard ticket done {id} --verify <what you ran>`"))
        );
    }
    let pass =
        events.iter().rev().find(|event| event.text.contains("PASS") || event.text.contains("MANUAL-VERIFY"));
    Ok(pass.filter(|_| is_proven).map(|event| format!("see {}", event.id)))
}
