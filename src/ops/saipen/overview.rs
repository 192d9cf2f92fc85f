//! Reads a workspace: where the work stands, and what is wrong with the files.

use anyhow::Result;

use super::Session;
use crate::report::saipen::{EventView, Overview, TicketView, Validation};
use crate::saipen::check::{self, Level};
use crate::saipen::{Section, Workspace};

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

/// With `strict`, a warning makes the workspace invalid too.
pub fn validate(workspace: &Workspace, strict: bool) -> Result<Validation> {
    let (dialect, faults) = check::project(&workspace.checked_files()?);
    Ok(Validation {
        valid: faults.iter().all(|fault| !strict && fault.level == Level::Warning),
        dialect,
        faults,
    })
}
