//! The files that `init` and `sub spawn` start from.

use super::{Dialect, State};
use crate::model::Timestamp;

pub const BOARD: &str = include_str!("../../hooks/saipen/BOARD.md");
pub const LOG: &str = "# Log\n\n";
pub const OUTBOX: &str = "# OUTBOX\n";
pub const INBOX: &str = include_str!("../../hooks/saipen/inbox.md");

/// What a sub is told about its job.
pub fn protocol(dialect: Dialect) -> String {
    let entries = match dialect {
        Dialect::Spec => include_str!("../../hooks/saipen/spec/entries.md"),
        Dialect::Upstream => include_str!("../../hooks/saipen/upstream/entries.md"),
    };
    [include_str!("../../hooks/saipen/PROTOCOL.md"), entries].join("\n")
}

/// A first STATE.md, of the project or of a sub, signed by `agent`.
pub fn state(dialect: Dialect, is_sub: bool, agent: &str) -> State {
    let text = match dialect {
        Dialect::Spec => include_str!("../../hooks/saipen/spec/STATE.md"),
        Dialect::Upstream => include_str!("../../hooks/saipen/upstream/STATE.md"),
    };
    let mut state = State::parse(text.as_bytes());
    state.set("agent", agent);
    state.set_bare("updated", &Timestamp::now().rfc3339());
    if is_sub {
        state.set("mode", "read-only");
    }
    state
}
