//! What `doctor` found.

use serde::Serialize;

use super::agent::health::Health;
use super::agent::wiring::Wiring;
use super::style::{BAD, GOOD, PLAIN, WARNING, hint};
use super::table;
use crate::model::{Timestamp, printable};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Finding {
    Ok,
    Mended,
    Advice,
    Fault,
}

#[derive(Serialize)]
pub struct Check {
    name: &'static str,
    state: Finding,
    detail: String,
    hint: Option<String>,
}

impl Check {
    pub fn ok(name: &'static str, detail: impl Into<String>) -> Self {
        Self { name, state: Finding::Ok, detail: detail.into(), hint: None }
    }

    pub fn mended(name: &'static str, detail: String) -> Self {
        Self { state: Finding::Mended, ..Self::ok(name, detail) }
    }

    pub fn advice(name: &'static str, detail: String, hint: &str) -> Self {
        Self { state: Finding::Advice, ..Self::fault(name, detail, hint) }
    }

    pub fn fault(name: &'static str, detail: String, hint: &str) -> Self {
        Self {
            name,
            state: Finding::Fault,
            detail,
            hint: Some(hint.to_owned()).filter(|hint| !hint.is_empty()),
        }
    }
}

#[derive(Serialize)]
pub struct Diagnosis {
    pub ok: bool,
    checks: Vec<Check>,
    agents: Vec<Wiring>,
    #[serde(flatten)]
    health: Health,
}

impl Diagnosis {
    pub fn new(checks: Vec<Check>, agents: Vec<Wiring>, health: Health) -> Self {
        Self { ok: checks.iter().all(|check| check.state != Finding::Fault), checks, agents, health }
    }

    pub fn text(&self) -> String {
        let row = |check: &Check| {
            let (style, word) = match check.state {
                Finding::Ok => (GOOD, "ok"),
                Finding::Mended => (GOOD, "mended"),
                Finding::Advice => (WARNING, "advice"),
                Finding::Fault => (BAD, "fault"),
            };
            vec![(style, word.to_owned()), (PLAIN, check.name.to_owned()), (PLAIN, printable(&check.detail))]
        };
        let lines = table::lines(&self.checks.iter().map(row).collect::<Vec<_>>());
        let with_hint = |(line, check): (String, &Check)| {
            line + "\n" + &check.hint.as_ref().map(hint).unwrap_or_default()
        };
        let checks = lines.into_iter().zip(&self.checks).map(with_hint);
        checks
            .chain(self.agents.iter().map(super::agent::wiring::text))
            .chain([super::agent::health::text(&self.health, Timestamp::now())])
            .collect()
    }
}
