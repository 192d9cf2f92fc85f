//! Whether STATE.md agrees with the board and the log.

use super::{Findings, action};
use crate::saipen::{Dialect, Event, Id, Phase, Records, Section, Ticket};

pub(super) fn check(records: &Records, events: &[Event], findings: &mut Findings) {
    task(records, findings);
    if records.dialect == Dialect::Spec {
        return;
    }
    transition(records, events, findings);
    if records.sub.is_some() {
        return;
    }
    next_ticket(records, findings);
    last_event(records, events, findings);
    if records.state.pursues_goal() {
        goal_counters(records, events, findings);
    }
}

fn task(records: &Records, findings: &mut Findings) {
    let Records { state, board, sub, .. } = records;
    let (line, phase) = (state.line_of("task"), state.phase());
    let is_free = sub.is_some() && matches!(phase, Some(Phase::Blocked | Phase::Done));
    if let Some(id) = state.ticket().filter(|id| id.prefix == records.ticket_prefix() && !is_free)
        && !board.ticket(&id).is_some_and(|ticket| ticket.is_in(Section::Doing))
    {
        findings.strictly(line, format!("the task is {id}, which is not in DOING"));
    }
    let is_ours =
        |ticket: &&Ticket| ticket.field("owner").is_none_or(|owner| state.get("agent") == Some(owner));
    let is_bound = if sub.is_some() { !is_free } else { phase.is_some_and(Phase::bears_ticket) };
    if let Some(ticket) = board.under(Section::Doing).find(is_ours)
        && is_bound
        && state.given("task").is_none()
    {
        findings.strictly(
            line,
            format!("there is no task, but {} is in DOING: the state is behind the board", ticket.id),
        );
    }
    let open = board.tickets.iter().find(|ticket| !ticket.is_in(Section::Done));
    if let Some(ticket) =
        open.filter(|_| phase == Some(Phase::Done) && (sub.is_some() || !findings.is_upstream))
    {
        findings
            .strictly(state.line_of("phase"), format!("the phase is DONE, but {} is still open", ticket.id));
    }
}

fn transition(
    Records { state, board, dialect, sub, .. }: &Records,
    events: &[Event],
    findings: &mut Findings,
) {
    let (Some(phase), line) = (state.phase(), state.line_of("transition_from")) else { return };
    let Some(written) = state.get("transition_from") else {
        if phase != Phase::Init {
            findings
                .error(state.line_of("phase"), "transition_from is missing, and only INIT may go without");
        }
        return;
    };
    let Some(from) = Phase::parse(written) else {
        return findings.error(line, format!("transition_from is '{written}', which is no phase"));
    };
    // Upstream's program drops to DONE when it blocks the ticket in progress.
    let was_parked = |ticket: &Ticket| {
        let last = events.iter().rev().find(|event| event.ticket_id().as_ref() == Some(&ticket.id));
        last.is_some_and(|event| {
            event.operation.is_some() && event.text.starts_with("ticket block via SAIOPS (active)")
        })
    };
    let parked =
        || phase == Phase::Done && from.bears_ticket() && board.under(Section::Blocked).any(was_parked);
    if !dialect.allows(from, phase, sub.is_some()) && !parked() {
        findings.error(line, format!("{from} cannot be followed by {phase}"));
    }
}

fn next_ticket(Records { state, board, .. }: &Records, findings: &mut Findings) {
    let (action, line) = (state.get("next_action").unwrap_or_default(), state.line_of("next_action"));
    let phase = state.phase();
    if let Some(workable) = board.next_workable().filter(|_| phase == Some(Phase::Blocked)) {
        let message = format!("the phase cannot be BLOCKED while {} could be worked on", workable.id);
        findings.error(state.line_of("phase"), message);
    }
    if phase == Some(Phase::Done)
        && board.under(Section::Todo).next().is_none()
        && action::stalls_when_done(action)
    {
        findings
            .error(line, "with the phase DONE and nothing in TODO, only `WAIT: user brake -- …` may wait");
    }
    let Some(id) = Id::all_in(action).find(|id| id.prefix == "T") else { return };
    let is_phase = action.starts_with("PHASE ");
    let task = state.ticket().filter(|_| phase.is_some_and(Phase::bears_ticket));
    if let Some(task) = task.filter(|task| *task != id && (is_phase || action.starts_with("RESUME:"))) {
        findings.error(line, format!("next_action names {id}, but the task is {task}"));
    }
    let first = board.next_workable().filter(|_| board.under(Section::Doing).next().is_none());
    let problem = match board.ticket(&id) {
        _ if !is_phase => return,
        None => "is not on the board",
        Some(ticket) if ticket.is_in(Section::Done) || ticket.is_in(Section::Blocked) => "is done or blocked",
        Some(ticket) if board.unmet(ticket).next().is_some() => "needs a ticket that is not done",
        Some(ticket) if ticket.field("owner").is_some_and(|owner| state.get("agent") != Some(owner)) => {
            "another agent has claimed"
        }
        Some(_) if first.is_some_and(|first| first.id != id) => "is not the first workable ticket in TODO",
        Some(_) => return,
    };
    findings.error(line, format!("next_action names {id}, which {problem}"));
}

fn last_event(Records { state, .. }: &Records, events: &[Event], findings: &mut Findings) {
    let highest = events.iter().map(|event| event.number).max().unwrap_or(0);
    match state.number("last_event") {
        None if highest > 0 && state.number("schema_version") == Some(3) => {
            findings.error(state.line_of("schema_version"), "schema_version 3 requires last_event");
        }
        Some(last) if last != highest || last == 0 => {
            let cause = if last < highest { "; `saiguard recover` brings the state up to it" } else { "" };
            let message = format!("last_event is {last}, but the log ends at E-{highest}{cause}");
            findings.error(state.line_of("last_event"), message);
        }
        _ => {}
    }
}

/// The counters must be what the log's increments add up to since the goal was last set.
fn goal_counters(Records { state, .. }: &Records, events: &[Event], findings: &mut Findings) {
    let decisions: Vec<&str> =
        events.iter().filter(|event| event.kind == "DEC").map(|event| event.text).collect();
    let restarts = |text: &&str| text.starts_with("goal pivot") || text.starts_with("goal reauthorized");
    let Some(start) = decisions.iter().rposition(restarts) else { return };
    for key in ["goal_waves", "goal_tickets"] {
        let rises = |text: &&str| {
            let (from, to) = text.strip_prefix(key)?.trim_start().split_once("->")?;
            let to = to.split(|c: char| !c.is_ascii_digit()).next()?;
            (to.parse::<u64>().ok()? > from.parse().ok()?).then_some(1)
        };
        let logged: u64 = decisions[start + 1..].iter().filter_map(rises).sum();
        if let Some(stated) = state.number(key).filter(|stated| *stated != logged) {
            let message =
                format!("{key} is {stated}, but the log counts {logged} since the goal was last set");
            findings.error(state.line_of(key), message);
        }
    }
}
