//! Reads a workspace: where the work stands, and what is wrong with the files.

use std::collections::BTreeMap;

use anyhow::Result;
use serde::Serialize;

use super::{Session, SubView};
use crate::model::Timestamp;
use crate::saipen::check::{self, Fault, Level};
use crate::saipen::{Dialect, Event, Id, Section, Ticket, Workspace};

#[derive(Serialize)]
pub struct TicketView {
    pub id: Id,
    pub section: Option<Section>,
    pub title: String,
    pub fields: BTreeMap<String, String>,
}

impl From<&Ticket> for TicketView {
    fn from(ticket: &Ticket) -> Self {
        let fields = ticket.fields.iter().filter(|(key, _)| !key.is_empty()).cloned().collect();
        // In a board that someone typed, a bare ` | ` is part of the title.
        let unnamed = ticket.fields.iter().filter(|(key, _)| key.is_empty()).map(|(_, text)| text.as_str());
        let title = [ticket.title.as_str()].into_iter().chain(unnamed).collect::<Vec<_>>().join(" | ");
        Self { id: ticket.id.clone(), section: ticket.section, title, fields }
    }
}

#[derive(Serialize)]
pub struct EventView {
    pub id: String,
    pub time: Option<String>,
    pub ticket: Option<Id>,
    pub agent: Option<String>,
    pub kind: String,
    pub text: String,
}

impl From<&Event<'_>> for EventView {
    fn from(event: &Event) -> Self {
        Self {
            id: event.id.to_owned(),
            time: event.time().map(Timestamp::rfc3339),
            ticket: event.ticket_id(),
            agent: event.agent.map(str::to_owned),
            kind: event.kind.to_owned(),
            text: event.text.to_owned(),
        }
    }
}

#[derive(Serialize)]
pub struct Overview {
    pub dialect: Dialect,
    /// Whose files these are, if not the project's.
    pub sub: Option<String>,
    pub phase: Option<String>,
    pub task: Option<String>,
    pub next_action: Option<String>,
    pub blocker: Option<String>,
    pub agent: Option<String>,
    pub updated: Option<String>,
    pub tickets: Vec<TicketView>,
    pub events: Vec<EventView>,
    pub subs: Vec<SubView>,
    /// How many `validate` would list in these three files.
    pub errors: usize,
}

impl Session {
    /// With the last `events` events.
    pub fn overview(&self, events: usize) -> Result<Overview> {
        let (_, records) = self.workspace.records(self.sub.as_ref())?;
        let given = |key: &str| records.state.given(key).map(str::to_owned);
        Ok(Overview {
            dialect: records.dialect,
            phase: given("phase").map(|phase| phase.to_uppercase()),
            task: given("task"),
            next_action: given("next_action"),
            blocker: given("blocker"),
            agent: given("agent"),
            updated: given("updated"),
            tickets: records.board.tickets.iter().map(TicketView::from).collect(),
            events: records.log.recent(events).iter().map(EventView::from).collect(),
            subs: if self.sub.is_some() { Vec::new() } else { super::subs(&self.workspace)? },
            errors: check::records(&records, "").iter().filter(|fault| fault.level == Level::Error).count(),
            sub: records.sub,
        })
    }

    /// In the order of the sections. None chosen means all.
    pub fn tickets(&self, sections: &[Section]) -> Result<Vec<TicketView>> {
        let (_, records) = self.workspace.records(self.sub.as_ref())?;
        let mut tickets: Vec<TicketView> = records.board.tickets.iter().map(TicketView::from).collect();
        tickets.retain(|ticket| {
            sections.is_empty() || ticket.section.is_some_and(|own| sections.contains(&own))
        });
        tickets.sort_by_key(|ticket| ticket.section.map_or(usize::MAX, |section| section as usize));
        Ok(tickets)
    }
}

#[derive(Serialize)]
pub struct Validation {
    pub valid: bool,
    pub dialect: Dialect,
    pub faults: Vec<Fault>,
}

/// With `strict`, a warning makes the workspace invalid too.
pub fn validate(workspace: &Workspace, strict: bool) -> Result<Validation> {
    let (dialect, faults) = check::project(&workspace.checked_files()?);
    Ok(Validation {
        valid: faults.iter().all(|fault| !strict && fault.level == Level::Warning),
        dialect,
        faults,
    })
}
