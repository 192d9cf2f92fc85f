//! Names coding agents: `claude-3f2a`, `alice-2`, and for a subagent `claude-3f2a.91c0`.

use anyhow::{Context, Result};
use sha2::{Digest, Sha256};

use crate::ledger::{AgentRecord, Ledger};
use crate::model::AgentName;

/// `prefix` and four digits that `seed` decides, or more if another conversation has that name.
/// A command and a hook that start from one seed arrive at one name.
pub fn derived(prefix: &str, seed: &str, ledger: Option<&Ledger>) -> Result<AgentName> {
    let digits =
        format!("{:032x}", Sha256::digest(seed).first_chunk().copied().map_or(0, u128::from_be_bytes));
    let names = (4..=digits.len()).map(|length| format!("{prefix}{}", &digits[..length]));
    first_free(names, ledger, |holder| holder.conversation.is_none())
}

/// `wanted`, or with a number if a live conversation has that name.
pub fn numbered(wanted: &AgentName, ledger: &Ledger) -> Result<AgentName> {
    let names =
        [wanted.to_string()].into_iter().chain((2..u32::MAX).map(|number| format!("{wanted}-{number}")));
    first_free(names, Some(ledger), |holder| holder.conversation.is_none() || holder.has_ended())
}

fn first_free(
    names: impl Iterator<Item = String>,
    ledger: Option<&Ledger>,
    gives_way: impl Fn(&AgentRecord) -> bool,
) -> Result<AgentName> {
    for name in names {
        let name: AgentName = name.parse()?;
        if ledger
            .map(|ledger| ledger.agent(&name))
            .transpose()?
            .flatten()
            .is_none_or(|holder| gives_way(&holder))
        {
            return Ok(name);
        }
    }
    None.context("every name for this agent is taken")
}
