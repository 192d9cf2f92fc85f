//! The agent hooks' part of `doctor`.

use serde::{Serialize, Serializer};

use crate::harness::Host;
use crate::model::{Timestamp, counted, printable};
use crate::report::style::warning;

#[derive(Serialize)]
pub struct Health {
    pub fired: Vec<Fired>,
    /// The latest first, with repeats counted.
    pub faults: Vec<Fault>,
}

#[derive(Serialize)]
pub struct Fired {
    pub agent: Host,
    pub hook: String,
    #[serde(serialize_with = "as_text")]
    pub at: Timestamp,
}

#[derive(Serialize)]
pub struct Fault {
    pub agent: Host,
    #[serde(serialize_with = "as_text")]
    pub at: Timestamp,
    pub message: String,
    pub count: usize,
}

#[expect(clippy::trivially_copy_pass_by_ref, reason = "serde passes a reference")]
fn as_text<S: Serializer>(at: &Timestamp, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&at.rfc3339())
}

pub fn text(health: &Health, now: Timestamp) -> String {
    let mut text = String::new();
    for hooks in health.fired.chunk_by(|a, b| a.agent == b.agent) {
        text.extend([hooks[0].agent.profile().title, "'s hooks last fired:\n"]);
        text.extend(
            hooks.iter().map(|fired| format!("  {:22}{}\n", printable(&fired.hook), fired.at.age(now))),
        );
    }
    text.extend(health.faults.iter().map(|Fault { agent, at, message, count }| {
        let title = agent.profile().title;
        warning(format!(
            "{} in {title}'s hooks, last {}: {}",
            counted(*count, "fault"),
            at.age(now),
            printable(message)
        ))
    }));
    text
}
