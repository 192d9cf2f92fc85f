//! Decides whose a change to a path is, from the calls that are open.

use std::collections::BTreeSet;
use std::time::Duration;

use super::Tracker;
use crate::harness::Edit;
use crate::ledger::{Call, CallKind, LossRecord};
use crate::model::{AgentName, Credit, Evidence, Mark, Owner, RepoPath};
use crate::platform;
use crate::shell::{Effect, Footprint, Import};
use crate::weave::FileWeave;

#[derive(Clone)]
pub struct Attribution {
    /// For new changes.
    pub credit: Credit,
    /// Who was acting, even if that earns them nothing.
    pub actor: Owner,
    /// `None` if the command is not known to touch the path.
    pub effect: Option<Effect>,
    /// The command also runs something that we cannot see, which may bring a stash back.
    pub runs_unknown: bool,
    /// The command, in a few words.
    pub cause: String,
    /// The calls behind it that stay open, and so may be half-way through a write.
    pub unfinished: Vec<String>,
}

impl Attribution {
    /// For a change whose author is certain.
    pub fn to(credit: Credit) -> Self {
        let (actor, cause) = (credit.owner.clone(), credit.evidence.describe().to_owned());
        Self {
            credit,
            actor,
            effect: Some(Effect::Writes),
            runs_unknown: false,
            cause,
            unfinished: Vec::new(),
        }
    }
}

/// What `call` is known to do to `path`. An edit that has a payload is credited by that instead.
pub(super) fn effect_on(call: &Call, path: &RepoPath) -> Option<Effect> {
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

/// Whether `call` is the repository's hooks at work for one of `runs`. They tidy more than what is staged.
fn is_hook_of(call: &Call, runs: &[&Call]) -> bool {
    matches!(call.kind, CallKind::CommitHooks(_)) && runs.iter().any(|run| run.agent == call.agent)
}

const PROMPT_REPORT: Duration = Duration::from_secs(2);

/// How far those who were acting may call a change their own.
enum Claim {
    Full,
    Presumed,
    None,
}

/// What is asked about a path.
#[derive(Clone, Copy, PartialEq)]
enum Question {
    Name,
    Content,
    /// The content of a file that a pending merge has left in conflict.
    Resolution,
}

impl Attribution {
    /// Whether an agent is known to have made the content.
    pub fn writes(&self) -> bool {
        self.effect.is_some_and(Effect::writes)
    }

    /// Whether the command has no way to bring lost work back but to write it out.
    pub fn only_types(&self) -> bool {
        self.writes() && !self.runs_unknown
    }

    /// Whether lines that match what was lost in `record` were typed again, rather than brought back.
    pub fn retypes(&self, record: &LossRecord) -> bool {
        match self.effect {
            Some(Effect::Writes) => !self.runs_unknown,
            // Whoever put another's work aside gains nothing by fetching it again.
            Some(Effect::Copies) => record.by.owner != self.actor,
            _ => false,
        }
    }
}

impl Tracker<'_> {
    /// Who gave a file the name `path`.
    pub(super) fn attribute_name(&self, path: &RepoPath) -> Attribution {
        self.attribute_among(&self.calls.iter().collect::<Vec<_>>(), path, Question::Name)
    }

    /// Who changed `file`.
    pub(super) fn attribute(&self, file: &FileWeave) -> Attribution {
        let path = file.path();
        // A file can come into view without being written, as when it is no longer ignored.
        let metadata = self.repo.absolute(path).symlink_metadata().ok().filter(|metadata| !metadata.is_dir());
        let changed = metadata.as_ref().and_then(platform::last_changed);
        let may_be_behind =
            |call: &&Call| effect_on(call, path).is_some() || changed.is_none_or(|at| at >= call.opened);
        let calls: Vec<&Call> = self.calls.iter().filter(may_be_behind).collect();

        // Once a command has made its known write, a further one is as likely to be the person's or an unknown program's.
        let has_written = |call: &&Call| {
            let is_its = |mark: &Mark| {
                (call.opened..self.now).contains(&mark.credit.at)
                    && mark.owner().is_only(&(&call.agent).into())
            };
            effect_on(call, path).is_some_and(Effect::writes) && file.marks().any(|mark| is_its(mark))
        };
        let in_conflict = self.baseline.merged_at.is_some() && file.has_conflicted_base();
        let question = if in_conflict { Question::Resolution } else { Question::Content };
        let attribution = self.attribute_among(&calls, path, question);
        let is_rival = |call: &&Call| {
            let vouches = call.is_run() && attribution.actor.involves(&(&call.agent).into());
            call.footprint().is_some_and(|footprint| footprint.runs_unknown) && !vouches
        };
        let rivals: Vec<&Call> = calls.iter().copied().filter(is_rival).collect();
        // A command that ends with its write would have reported back by now. Perhaps the user refused it.
        let is_overdue = |call: &&Call| {
            matches!(&call.kind, CallKind::Shell(footprint) if !footprint.runs_unknown)
                && attribution.unfinished.contains(&call.key)
                && changed.is_some_and(|at| self.now.since(at) > PROMPT_REPORT)
        };
        let doubted = calls.iter().any(is_overdue) || (!rivals.is_empty() && calls.iter().any(has_written));
        if !doubted || !attribution.writes() {
            return attribution;
        }
        let actor = Owner::presumed(
            agents(&rivals).into_iter().chain(attribution.actor.agents().into_iter().cloned()),
        );
        Attribution {
            credit: self.credit(actor.clone(), Evidence::Overlap),
            actor,
            effect: None,
            ..attribution
        }
    }

    fn attribute_among(&self, calls: &[&Call], path: &RepoPath, question: Question) -> Attribution {
        let may_write = |call: &Call| call.footprint().is_some_and(|footprint| !footprint.read_only);
        let writers: Vec<&Call> =
            calls.iter().copied().filter(|call| effect_on(call, path).is_some()).collect();
        let open: Vec<&Call> = calls
            .iter()
            .copied()
            .filter(|call| call.is_run() || may_write(call) || effect_on(call, path).is_some())
            .collect();

        let vouched = agents(&open).len() == 1 && open.iter().any(|call| call.is_run() && call.is_alive());
        let behind: Vec<&Call> = match (vouched, writers.is_empty()) {
            (_, false) => writers,
            (true, true) => open,
            (false, true) => open.into_iter().filter(|call| may_write(call)).collect(),
        };
        // The latest call is the innermost, as with a hook inside a command.
        let mut effect = behind.last().and_then(|call| effect_on(call, path));
        if vouched && effect.is_none() && calls.iter().any(|call| is_hook_of(call, &behind)) {
            effect = Some(Effect::Formats);
        }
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
        let credit = match self.claim(&behind, path, question, effect, vouched) {
            Claim::Full => self.credit(actor.clone(), evidence),
            Claim::Presumed => self.credit(Owner::presumed(agents(&behind)), Evidence::Overlap),
            Claim::None => self.credit(Owner::unattributed(), Evidence::Unreported),
        };
        Attribution {
            credit,
            actor,
            effect: effect.filter(|_| certain),
            runs_unknown: behind
                .iter()
                .filter_map(|call| call.footprint())
                .any(|command| command.runs_unknown),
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

    /// What a stash, a merge or a reset brings is not its runner's work, even if we never saw who wrote it.
    /// Checking a version out may be, as may whatever else the same command line wrote.
    fn claim(
        &self,
        behind: &[&Call],
        path: &RepoPath,
        question: Question,
        effect: Option<Effect>,
        vouched: bool,
    ) -> Claim {
        let restores =
            effect.is_some() && behind.iter().all(|call| effect_on(call, path).is_some_and(Effect::restores));
        let any =
            |test: &dyn Fn(&Footprint) -> bool| behind.iter().filter_map(|call| call.footprint()).any(test);
        let does_more = any(&|command| !command.only_restores);
        let imports = any(&|command| {
            command.may_import(path)
                && !(question == Question::Name && command.does(Effect::Moves, path))
                && !(command.import == Some(Import::Commits) && self.has_merged_work())
        });
        let checks_out = effect == Some(Effect::ChecksOut);
        // Taking a side of a conflict is the resolver's change, and so is what `rerere` resolves for it.
        let resolves = !does_more
            && self.baseline.merged_at.is_some()
            && (checks_out || question == Question::Resolution);
        let also_writes = any(&|command| command.does(Effect::Writes, path));
        // A formatter ahead of a long test run must not claim what the person saves meanwhile.
        let formats_and_more =
            !vouched && effect == Some(Effect::Formats) && any(&|command| command.runs_unknown);
        let is_own = (vouched && (does_more || checks_out)) || resolves || also_writes;
        if formats_and_more || (imports && does_more) {
            Claim::Presumed
        } else if !restores || (is_own && !imports) {
            Claim::Full
        } else if does_more || (checks_out && !imports) {
            Claim::Presumed
        } else {
            Claim::None
        }
    }

    /// Whether what a pending merge brought is in the baseline, where it counts as nobody's change.
    fn has_merged_work(&self) -> bool {
        self.baseline.merged_at.is_some()
            && self.repo.tree_of(self.head()).is_ok_and(|tree| tree != self.baseline.tree)
    }
}
