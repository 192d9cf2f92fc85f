//! What each step does to the board and the state. A write and a recovery both go through here.
//!
//! Doing a step again changes nothing, so it does not matter how far an interrupted write had come.

use std::collections::HashMap;

use super::{Board, Dialect, Event, Id, Key, Phase, Records, Section, State, Step, Ticket, Verb};
use crate::model::Timestamp;

const PAUSED: &str = "paused by main agent";
/// Where a pause keeps each field that it overwrites.
const KEPT_BY_PAUSE: [(&str, &str); 2] = [("paused_from_phase", "phase"), ("paused_from_na", "next_action")];

impl Records {
    /// Brings the board and the state up to the events that `lags` picks.
    pub(super) fn replay(&mut self, lags: impl Fn(&Event) -> bool) {
        let Self { state, board, log, dialect, sub } = self;
        let events = log.events().filter(|event| lags(event));
        let steps: Vec<_> = events.filter_map(|event| Some((Step::of(&event)?, event))).collect();
        // A ticket that is already where its last step leaves it would lose its place by moving again.
        let mut in_place = HashMap::new();
        for (step, event) in &steps {
            if let (Some(section), Some(id)) = (step.verb.section(), event.ticket_id()) {
                let there = board.ticket(&id).is_some_and(|ticket| ticket.is_in(section));
                in_place.insert(id, (there, event.number));
            }
        }
        let mut target = Target { state, board, dialect: *dialect, is_sub: sub.is_some() };
        for (step, event) in &steps {
            let ticket = event.ticket_id();
            let seat = target.dialect.seat(event.agent.unwrap_or(Dialect::PERSON));
            if let Some((id, (there, last))) = ticket.as_ref().and_then(|id| in_place.get_key_value(id))
                && (!there || event.number == *last)
            {
                target.edit_board(step, id, &seat, event.time());
            }
            target.edit_state(step, ticket.as_ref(), &seat);
        }
    }

    /// Names the ticket in progress as the task, where a hand edit was cut short between the two files.
    pub(super) fn adopt_claimed_ticket(&mut self) {
        let Self { state, board, dialect, sub, .. } = self;
        let ours =
            |ticket: &&Ticket| ticket.field("owner").is_none_or(|owner| state.get("agent") == Some(owner));
        let claimed = board.under(Section::Doing).find(ours).map(|ticket| ticket.id.clone());
        if claimed.is_some()
            && state.given("task").is_none()
            && state.phase().is_some_and(Phase::bears_ticket)
        {
            Target { state, board, dialect: *dialect, is_sub: sub.is_some() }.work_on(claimed.as_ref(), None);
        }
    }
}

struct Target<'a> {
    state: &'a mut State,
    board: &'a mut Board,
    dialect: Dialect,
    is_sub: bool,
}

impl Target<'_> {
    fn edit_board(&mut self, step: &Step, id: &Id, seat: &str, at: Option<Timestamp>) {
        let board = &mut *self.board;
        match (step.verb, step.verb.section()) {
            (Verb::Add | Verb::Collect, _) => {
                let Some(title) = step.get(Key::Title).filter(|_| board.ticket(id).is_none()) else { return };
                board.add(id, title);
                board.set_field(id, "needs", step.get(Key::Needs));
            }
            (verb, Some(section)) => {
                board.move_to(id, section);
                board.set_field(id, "blocker", step.get(Key::Reason).filter(|_| verb == Verb::Block));
                if matches!(verb, Verb::Start | Verb::Reopen) {
                    let claimed = at.filter(|_| verb == Verb::Start).map(Timestamp::rfc3339);
                    board.set_field(id, "owner", claimed.as_ref().map(|_| seat));
                    board.set_field(id, "claim_time", claimed.as_deref());
                }
            }
            (_, None) => return,
        }
        if let Some(verify) = step.get(Key::Verify) {
            board.set_field(id, "verify", Some(verify));
        }
    }

    fn edit_state(&mut self, step: &Step, ticket: Option<&Id>, seat: &str) {
        match step.verb {
            Verb::Transition(phase) => self.enter(phase, step, ticket, seat),
            Verb::Start => self.work_on(ticket, Some(seat)),
            Verb::Finish | Verb::Block | Verb::Reopen => {
                let in_action = Id::all_in(self.state.get("next_action").unwrap_or_default()).next();
                let doing = self.board.under(Section::Doing).map(|ticket| ticket.id.clone()).next();
                if ticket.is_some() && self.state.ticket().as_ref() == ticket {
                    self.work_on(doing.as_ref(), Some(seat));
                } else if ticket.is_some() && in_action.as_ref() == ticket {
                    self.plan_next(self.state.ticket().as_ref());
                }
            }
            Verb::Pause if self.state.phase() != Some(Phase::Blocked) => {
                for (kept, key) in KEPT_BY_PAUSE {
                    let value = self.state.get(key).unwrap_or_default().to_owned();
                    self.state.set(kept, &value);
                }
                self.state.set("phase", "BLOCKED");
                self.state.set("blocker", PAUSED);
                self.plan_next(None);
            }
            Verb::Resume if self.state.is_paused() => {
                for (kept, key) in KEPT_BY_PAUSE {
                    if let Some(value) = self.state.given(kept).map(str::to_owned) {
                        self.state.set(key, &value);
                    }
                    self.state.remove(kept);
                }
                self.state.set("blocker", step.get(Key::Reason).unwrap_or_default());
            }
            Verb::Add | Verb::Collect | Verb::Pause | Verb::Resume => {}
        }
    }

    fn enter(&mut self, phase: Phase, step: &Step, ticket: Option<&Id>, seat: &str) {
        let from = step.get(Key::From).and_then(Phase::parse).or(self.state.phase());
        if let Some(from) = from.filter(|from| self.dialect == Dialect::Upstream && *from != phase) {
            self.state.set("transition_from", &from.to_string());
        }
        self.state.set("phase", &phase.to_string());
        if let Some(reason) = step.get(Key::Reason).filter(|_| phase == Phase::Blocked) {
            self.state.set("blocker", reason);
        } else if phase != Phase::Blocked && self.state.given("blocker").is_some() {
            self.state.set("blocker", "");
        }
        // A task in someone's own words outlives a change of phase.
        if phase == Phase::Done || (ticket.is_some() && self.state.ticket().as_ref() != ticket) {
            self.work_on(ticket.filter(|_| phase != Phase::Done), Some(seat));
        } else {
            self.sign(seat);
            self.plan_next(ticket);
        }
        for (field, key) in [("task", Key::Task), ("next_action", Key::Next)] {
            if let Some(value) = step.get(key) {
                self.state.set(field, value);
            }
        }
    }

    fn work_on(&mut self, id: Option<&Id>, seat: Option<&str>) {
        let task = match (id.map(|id| (id, self.board.ticket(id))), self.dialect) {
            (None, Dialect::Spec) => String::new(),
            (None, Dialect::Upstream) => "none".to_owned(),
            (Some((_, Some(ticket))), Dialect::Spec) => format!("{} {}", ticket.id, ticket.title),
            (Some((id, _)), _) => id.to_string(),
        };
        self.state.set("task", &task);
        if let Some(seat) = seat {
            self.sign(seat);
        }
        self.plan_next(id);
    }

    /// Upstream wants the agent to be whoever has claimed the task.
    fn sign(&mut self, seat: &str) {
        let task = self.state.ticket().filter(|_| self.dialect == Dialect::Upstream);
        let owner = task.and_then(|id| self.board.ticket(&id)?.field("owner"));
        if !self.is_sub {
            self.state.set("agent", owner.unwrap_or(seat));
        }
    }

    fn plan_next(&mut self, ticket: Option<&Id>) {
        let phase = self.state.phase().unwrap_or(Phase::Plan);
        let action = match (self.dialect, phase, ticket) {
            (Dialect::Upstream, Phase::Blocked, _) => {
                "WAIT: blocked -- the blocker field says why".to_owned()
            }
            // The form has room for the main board's ids alone.
            (Dialect::Upstream, _, Some(id)) if !self.is_sub => {
                format!("PHASE {} {id}", if phase.bears_ticket() { phase } else { Phase::Scout })
            }
            (Dialect::Upstream, Phase::Plan, None) => "saipen plan".to_owned(),
            (Dialect::Upstream, ..) => "saipen continue".to_owned(),
            (Dialect::Spec, Phase::Blocked, _) => "Clear the blocker".to_owned(),
            (Dialect::Spec, Phase::Done, _) => "Wait for new work".to_owned(),
            (Dialect::Spec, Phase::Scout, _) => "Inspect the code, its dependencies and the log".to_owned(),
            (Dialect::Spec, Phase::Plan, None) => "Put the work on the board as tickets".to_owned(),
            (Dialect::Spec, Phase::Plan, Some(id)) => format!("Design {id}"),
            (Dialect::Spec, Phase::Build, Some(id)) => format!("Implement {id}"),
            (Dialect::Spec, Phase::Build, None) => "Start the next ticket".to_owned(),
            (Dialect::Spec, Phase::Verify, _) => "Run the tests and linters".to_owned(),
            (Dialect::Spec, ..) => "Review the diff and log the result".to_owned(),
        };
        self.state.set("next_action", &action);
    }
}
