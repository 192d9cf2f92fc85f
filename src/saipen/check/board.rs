//! BOARD.md, and the proof that the log holds for its finished tickets.

use std::collections::HashMap;

use super::{Findings, is_utc};
use crate::saipen::text::clipped;
use crate::saipen::{Board, Event, Id, Records, Section, Ticket};

const FIELDS: [&str; 10] = [
    "needs",
    "owner",
    "claim_time",
    "blocker",
    "verify",
    "review_passes",
    "verify_attempts",
    "source_reports",
    "recurrence",
    "weak_model",
];

pub(super) fn check(records: &Records, events: &[Event], findings: &mut Findings) {
    let board = &records.board;
    findings.bytes_of(&board.document, records.sub.is_some());
    layout(records, findings);
    let mut by_id: HashMap<&Id, &Ticket> = HashMap::new();
    for ticket in &board.tickets {
        if by_id.insert(&ticket.id, ticket).is_some() {
            findings.error(ticket.line(), format!("{} is on the board twice", ticket.id));
        }
        placement(records, ticket, findings);
        if findings.is_upstream && records.sub.is_none() {
            upstream_fields(records, ticket, findings);
        }
    }
    needs(board, &by_id, findings);
    if findings.is_upstream {
        for ticket in board.under(Section::Doing).skip(1) {
            findings.error(
                ticket.line(),
                format!("{} is a second ticket in DOING, where upstream allows one", ticket.id),
            );
        }
        if records.sub.is_none() {
            proofs(board, events, findings);
        }
    }
}

fn layout(Records { board, sub, .. }: &Records, findings: &mut Findings) {
    let is_upstream = findings.is_upstream;
    for section in Section::ALL {
        let mut headings = board.headings.iter().filter(|(_, known)| *known == Some(section));
        match headings.next() {
            None => findings.strictly(1, format!("the section `## {section}` is missing")),
            Some((index, _))
                if is_upstream && board.document.text(*index).trim_end()[3..] != *section.name() =>
            {
                findings.error(index + 1, format!("upstream wants this heading spelled `## {section}`"));
            }
            Some(_) => {}
        }
        for (index, _) in headings {
            findings.error(index + 1, format!("the section `## {section}` is given twice"));
        }
    }
    for (index, _) in board.headings.iter().filter(|(_, known)| known.is_none() && sub.is_some()) {
        findings.strictly(index + 1, "a sub's board has the four sections and no other");
    }
    for index in board.examples.iter().filter(|_| is_upstream) {
        let line = clipped(board.document.text(*index).trim(), 40);
        findings.warning(
            index + 1,
            format!("upstream takes '{line}' for a ticket, even in a fence or a comment"),
        );
    }
    for index in &board.strays {
        let line = clipped(board.document.text(*index).trim(), 40);
        findings.strictly(index + 1, format!("'{line}' is no ticket of the form `- [ ] T-001 title`"));
    }
}

fn placement(records: &Records, ticket: &Ticket, findings: &mut Findings) {
    let (id, line) = (&ticket.id, ticket.line());
    let prefix = records.ticket_prefix();
    let is_history = || {
        let mut above = records.board.document.texts().take(ticket.lines.start);
        ticket.is_in(Section::Done) && above.any(|(_, line)| line.starts_with("# LEGACY"))
    };
    if id.prefix != prefix && records.sub.is_none() {
        findings.error(line, format!("{id} is no `T-` id; a sub's id belongs in a ticket's description"));
    } else if id.prefix != prefix && !is_history() {
        findings.strictly(line, format!("{id} does not start with this sub's prefix, `{prefix}-`"));
    }
    let Some(section) = ticket.section else {
        return findings.strictly(line, format!("{id} is in none of the four sections"));
    };
    if ticket.checkbox.to_ascii_lowercase() != section.checkbox() {
        findings.strictly(
            line,
            format!("{id} is in {section}, so its box should be [{}]", char::from(section.checkbox())),
        );
    }
}

fn upstream_fields(Records { board, state, .. }: &Records, ticket: &Ticket, findings: &mut Findings) {
    let (id, line) = (&ticket.id, ticket.line());
    for (index, (key, value)) in ticket.fields.iter().enumerate() {
        if !FIELDS.contains(&key.as_str()) {
            let name = if key.is_empty() { clipped(value, 30) } else { key.clone() };
            findings.add(!state.is_later_than_known(), line, format!("{id} has the unknown field '{name}'"));
        } else if ticket.fields[..index].iter().any(|(earlier, _)| earlier == key) {
            findings.error(line, format!("{id} has the field '{key}' twice"));
        }
    }
    let text = board.document.text(ticket.lines.start);
    let openers: usize =
        ["[ ] T-", "[x] T-", "[/] T-"].iter().map(|opener| text.matches(opener).count()).sum();
    let has = |key: &str| ticket.field(key).is_some();
    let is_open = ticket.is_in(Section::Todo) || ticket.is_in(Section::Doing);
    let is_placeholder = |verify: &str| ["tbd", "todo", "placeholder"].contains(&&*verify.to_lowercase());
    let passes = ticket.field("review_passes").map(str::parse::<u32>);
    let rules = [
        (openers > 1, "shares its line with another ticket"),
        (ticket.is_in(Section::Blocked) && !has("blocker"), "is BLOCKED, but has no blocker field"),
        (!ticket.is_in(Section::Blocked) && has("blocker"), "has a blocker field outside BLOCKED"),
        (ticket.is_in(Section::Done) && !has("verify"), "is DONE, but has no verify field"),
        (
            is_open && ticket.field("verify").is_some_and(is_placeholder),
            "has a placeholder for its verify field",
        ),
        (
            ticket.field("claim_time").is_some_and(|time| !is_utc(time)),
            "has a claim_time that is no UTC time",
        ),
        (passes.is_some_and(|passes| !matches!(passes, Ok(0..=2))), "has review_passes other than 0, 1 or 2"),
    ];
    for (_, fault) in rules.iter().filter(|(broken, _)| *broken) {
        findings.error(line, format!("{id} {fault}"));
    }
    if has("owner") != has("claim_time") {
        findings.add(
            ticket.is_in(Section::Doing),
            line,
            format!("{id} has only one of owner and claim_time"),
        );
    }
}

fn needs(board: &Board, by_id: &HashMap<&Id, &Ticket>, findings: &mut Findings) {
    // Tickets whose needs are all settled are struck off, round by round; what stays is in or behind a cycle.
    let mut waiting: HashMap<&Id, usize> = HashMap::new();
    let mut needed_by: HashMap<&Id, Vec<&Id>> = HashMap::new();
    for ticket in &board.tickets {
        let (id, line) = (&ticket.id, ticket.line());
        for need in ticket.needs() {
            let Some(needed) = by_id.get(&need) else {
                findings.strictly(line, format!("{id} needs {need}, which is not on the board"));
                continue;
            };
            if ticket.is_in(Section::Doing) && !needed.is_in(Section::Done) {
                findings.strictly(line, format!("{id} is in progress, but needs {need}, which is not done"));
            }
            *waiting.entry(id).or_default() += 1;
            needed_by.entry(&needed.id).or_default().push(id);
        }
    }
    let mut settled: Vec<&Id> = needed_by.keys().copied().filter(|id| !waiting.contains_key(id)).collect();
    while let Some(id) = settled.pop() {
        for dependent in needed_by.remove(id).unwrap_or_default() {
            let left = waiting.entry(dependent).or_insert(1);
            *left -= 1;
            if *left == 0 {
                settled.push(dependent);
            }
        }
    }
    for ticket in board.tickets.iter().filter(|ticket| waiting.get(&ticket.id).is_some_and(|left| *left > 0))
    {
        findings.error(ticket.line(), format!("{} can never start: its needs lead into a cycle", ticket.id));
    }
}

fn proofs(board: &Board, events: &[Event], findings: &mut Findings) {
    let mut histories: HashMap<u64, Vec<&Event>> =
        board.under(Section::Done).map(|ticket| (ticket.id.number, Vec::new())).collect();
    for event in events {
        let number = event.ticket.and_then(|ticket| ticket.strip_prefix("T-")?.parse().ok());
        if let Some(history) = number.and_then(|number| histories.get_mut(&number)) {
            history.push(event);
        }
    }
    // Tickets that were finished before the project first logged a verification are let off.
    let rule_began = events.iter().find(|event| event.enters_verify()).map(|event| event.number);
    for ticket in board.under(Section::Done) {
        let history = &histories[&ticket.id.number];
        let is_older = history.last().is_some_and(|last| Some(last.number) < rule_began);
        if !is_older && !Event::prove(history) {
            let fault = "is DONE, but its log does not end with VERIFY and a `PASS` with `conf: high` (a later `FAIL` cancels that)";
            findings.error(ticket.line(), format!("{} {fault}", ticket.id));
        }
    }
}
