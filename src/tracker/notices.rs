//! Tells both sides when one writes over another's uncommitted work.

use std::collections::BTreeSet;

use anyhow::Result;

use super::{Attribution, Tracker};
use crate::identity::Identity;
use crate::ledger::LossId;
use crate::model::{Actor, Owner};
use crate::shell::Effect;
use crate::weave::FileWeave;

impl Tracker<'_> {
    /// The actor of `attribution` has just removed or rewritten changes of `owners` in `file`.
    pub(super) fn tell_of_loss(
        &self,
        id: LossId,
        owners: &BTreeSet<Owner>,
        attribution: &Attribution,
        file: &FileWeave,
    ) -> Result<()> {
        const SHARED: &str = "they are now shared, and `saiguard commit --shared` commits them";
        let actor = &attribution.actor;
        let victims = owners
            .iter()
            .flat_map(|owner| owner.authors().cloned().chain(owner.candidates().map(Actor::from)));
        let victims: BTreeSet<Actor> = victims.filter(|victim| !actor.involves(victim)).collect();
        if victims.is_empty() {
            return Ok(());
        }
        let editor = actor.sole_author().and_then(Actor::agent);
        let family = editor.map(|name| Identity::of(name, "", Some(&self.ledger))).transpose()?;
        let who = if actor.is_only(&Actor::Person) { "someone".to_owned() } else { actor.to_string() };
        let path = file.path();
        // A subagent works on its parent's lines as a matter of course.
        for victim in victims.iter().filter(|victim| !family.as_ref().is_some_and(|me| me.speaks_for(victim)))
        {
            let is_shared = file
                .marks()
                .any(|mark| mark.owner().involves(victim) && mark.owner().sole_author().is_none());
            if let Some(agent) = victim.agent() {
                let text = if is_shared {
                    format!("{who} rewrote lines of yours in {path}; {SHARED}")
                } else if attribution.effect == Some(Effect::Restores) {
                    format!(
                        "{who} removed uncommitted work of yours from {path} with `{}`; if that stashed it, it will \
                         come back as yours, and `saiguard rescue` lists it meanwhile",
                        attribution.cause
                    )
                } else {
                    format!("{who} removed uncommitted work of yours from {path}; `saiguard rescue` lists it")
                };
                self.ledger.tell(agent, &text, Some(id))?;
            }
            if let Some(editor) = editor.filter(|_| is_shared && !self.is_common(file)) {
                let text = format!("you rewrote uncommitted lines by {victim} in {path}; {SHARED}");
                self.ledger.tell(editor, &text, Some(id))?;
            }
        }
        Ok(())
    }
}
