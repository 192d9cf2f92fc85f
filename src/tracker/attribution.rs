//! Decides whose a change to a path is, from the calls that are open.

use std::collections::BTreeSet;

use super::Tracker;
use crate::harness::Edit;
use crate::ledger::{Call, CallKind};
use crate::model::{AgentName, Credit, Evidence, Owner, RepoPath};
use crate::shell::Effect;

#[derive(Clone)]
pub struct Attribution {
    /// For new changes.
    pub credit: Credit,
    /// Who was acting, even if that earns them nothing.
    pub actor: Owner,
    /// `None` if the command is not known to touch the path.
    pub effect: Option<Effect>,
    /// The command, in a few words.
    pub cause: String,
    /// The calls behind it that stay open, and so may be half-way through a write.
    pub unfinished: Vec<String>,
}

impl Attribution {
    /// For a change whose author is certain.
    pub fn to(credit: Credit) -> Self {
        let (actor, cause) = (credit.owner.clone(), credit.evidence.describe().to_owned());
        Self { credit, actor, effect: Some(Effect::Writes), cause, unfinished: Vec::new() }
    }
}

/// What `call` is known to do to `path`. An edit that has a payload is credited by that instead.
fn effect_on(call: &Call, path: &RepoPath) -> Option<Effect> {
    match &call.kind {
        CallKind::Run(footprint) | CallKind::Shell(footprint) => footprint.effect_on(path),
        CallKind::CommitHooks(paths) => paths.contains(path).then_some(Effect::Formats),
        CallKind::Edit(edits) => (edits.iter())
            .filter(|edit| edit.moved_to.is_some() || matches!(edit.edit, Some(Edit::Opaque)))
            .any(|edit| edit.path == *path || edit.moved_to.as_ref() == Some(path))
            .then_some(Effect::Writes),
    }
}

fn agents(calls: &[&Call]) -> BTreeSet<AgentName> {
    calls.iter().map(|call| call.agent.clone()).collect()
}

impl Tracker<'_> {
    pub(super) fn attribute(&self, path: &RepoPath) -> Attribution {
        let is_run = |call: &Call| matches!(call.kind, CallKind::Run(_));
        let may_write = |call: &Call| call.footprint().is_some_and(|footprint| !footprint.read_only);
        let writers: Vec<&Call> = self.calls.iter().filter(|call| effect_on(call, path).is_some()).collect();
        let open: Vec<&Call> = self
            .calls
            .iter()
            .filter(|call| is_run(call) || may_write(call) || effect_on(call, path).is_some())
            .collect();

        let vouched = agents(&open).len() == 1 && open.iter().any(|call| is_run(call) && call.is_alive());
        let behind: Vec<&Call> = match (vouched, writers.is_empty()) {
            (_, false) => writers,
            (true, true) => open,
            (false, true) => open.into_iter().filter(|call| may_write(call)).collect(),
        };
        // The latest call is the innermost, as with a hook inside a command.
        let effect = behind.last().and_then(|call| effect_on(call, path));
        let suspects = agents(&behind);
        let certain =
            vouched || (effect.is_some() && suspects.len() == 1 && behind.iter().any(|call| call.is_alive()));
        let (actor, evidence) = match behind.last().filter(|_| certain) {
            Some(call) => (
                Owner::of(&call.agent),
                match call.kind {
                    CallKind::Run(_) => Evidence::Run,
                    CallKind::Shell(_) => Evidence::Shell,
                    CallKind::Edit(_) => Evidence::EditTool,
                    CallKind::CommitHooks(_) => Evidence::CommitHook,
                },
            ),
            None if behind.is_empty() => (Owner::unattributed(), Evidence::Unreported),
            None => (Owner::presumed(suspects), Evidence::Overlap),
        };
        // What a stash or a reset brings is not its runner's work, even if we never saw who wrote it.
        // If the same command line could also have written it, that is only presumed.
        let restores =
            effect.is_some() && behind.iter().all(|call| effect_on(call, path) == Some(Effect::Restores));
        let does_more = |call: &&Call| call.footprint().is_some_and(|footprint| !footprint.only_restores);
        let credit = match (restores, behind.iter().any(does_more)) {
            (false, _) => self.credit(actor.clone(), evidence),
            (true, true) => self.credit(Owner::presumed(agents(&behind)), Evidence::Overlap),
            (true, false) => self.credit(Owner::unattributed(), Evidence::Unreported),
        };
        Attribution {
            credit,
            actor,
            effect: effect.filter(|_| certain),
            cause: behind
                .last()
                .and_then(|call| call.footprint())
                .map(|footprint| footprint.label.clone())
                .unwrap_or_default(),
            unfinished: behind
                .iter()
                .map(|call| call.key.clone())
                .filter(|key| !self.closing.contains(key))
                .collect(),
        }
    }
}
