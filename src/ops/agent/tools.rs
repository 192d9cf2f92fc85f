//! What happens before and after an agent's edit or shell command.

use anyhow::Result;

use super::health;
use super::visit::Visit;
use crate::guard;
use crate::harness::{Edit, FileEdit, Host, Reply};
use crate::identity::Identity;
use crate::ledger::{AgentRecord, Call, CallKind, PendingEdit};
use crate::model::{Failure, RepoPath};
use crate::ops::command_guard::{self, Attempt, Verdict};
use crate::report;
use crate::shell::{Footprint, Surroundings};
use crate::tracker::Tracker;

fn denial(refusal: &Failure) -> Reply {
    Reply::Deny(format!("saiguard {}", anstream::adapter::strip_str(&report::failure::text(refusal))))
}

/// A command that writes no working file can still stage, commit, or ask us who is acting.
fn may_call_us(script: &str) -> bool {
    let unquoted = script.replace(['"', '\'', '\\'], "").to_lowercase();
    unquoted.contains("git") || unquoted.contains("saiguard")
}

impl<'a> Visit<'a> {
    pub(super) fn before_edit(&self, id: &str, files: &[FileEdit]) -> Result<(Tracker<'a>, Reply)> {
        let mut edits = self.pending(files);
        let mut tracker = self.open()?;
        let agent = self.working_agent(&tracker)?;
        tracker.observe(&edits.iter().flat_map(PendingEdit::paths).cloned().collect::<Vec<_>>())?;
        let me = Identity::of(&agent.name, "", Some(&tracker.ledger))?;
        if let Some(refusal) = guard::edit::judge(&tracker, &me, &edits)? {
            return Ok((tracker, denial(&refusal)));
        }
        tracker.drop_ignored_edits(&mut edits)?;
        tracker.open_call(self.call(id, agent, CallKind::Edit(edits), &tracker))?;
        Ok((tracker, Reply::Nothing))
    }

    pub(super) fn after_edit(
        &self,
        id: &str,
        files: &[FileEdit],
        enclosing: Option<&str>,
    ) -> Result<Tracker<'a>> {
        let (key, mut edits) = (self.key(id), self.pending(files));
        let mut tracker = self.open()?;
        let agent = self.working_agent(&tracker)?;
        tracker.drop_ignored_edits(&mut edits)?;
        if tracker.calls().iter().any(|call| call.key == key) {
            // The user may have altered the edit, and some hosts only now say what it was.
            tracker.amend_calls(
                |call| call.key == key && is_outdated(call, &edits),
                |call| call.kind = CallKind::Edit(edits.clone()),
            )?;
        } else {
            // This is a repeat, or its before-event was lost: only what the payload spells out can be credited.
            edits.retain(|pending| pending.moved_to.is_none() && pending.edit != Some(Edit::Opaque));
            let mut call = self.call(id, agent, CallKind::Edit(edits), &tracker);
            call.expire();
            tracker.open_call(call)?;
        }
        tracker.close_calls(|call| call.key == key)?;
        if let Some(enclosing) = enclosing.map(|id| self.key(id)) {
            tracker.abandon_calls(|call| call.key == enclosing)?;
        }
        Ok(tracker)
    }

    /// `None` for a command that can neither harm nor own anything, which spares it the ledger.
    pub(super) fn before_command(&self, id: &str, script: &str) -> Result<Option<(Tracker<'a>, Reply)>> {
        let Self { repo, config, .. } = *self;
        let footprint =
            Footprint::of_script(script, &Surroundings { root: repo.root(), cwd: &self.event.cwd, config });
        if footprint.read_only && !may_call_us(script) {
            return Ok(None);
        }
        let mut tracker =
            if footprint.read_only { self.open()? } else { Tracker::scanned(repo, config, &[])? };
        let agent = self.working_agent(&tracker)?;
        let reply = self.judge_command(&mut tracker, &agent, script, !footprint.read_only);
        if !matches!(reply, Reply::Deny(_)) {
            tracker.open_call(self.call(id, agent, CallKind::Shell(footprint), &tracker))?;
        }
        Ok(Some((tracker, reply)))
    }

    fn judge_command(
        &self,
        tracker: &mut Tracker,
        agent: &AgentRecord,
        script: &str,
        scanned: bool,
    ) -> Reply {
        let git_hooks_off = self.host == Host::Gemini;
        let attempt = Attempt { agent: &agent.name, script, cwd: &self.event.cwd, git_hooks_off };
        match command_guard::judge(scanned, self.repo, self.config, tracker, &attempt) {
            Ok(Verdict::Pass) => Reply::Nothing,
            Ok(Verdict::Ask(question)) => Reply::Ask(format!("saiguard: {question}")),
            Ok(Verdict::Deny(refusal)) => denial(&refusal),
            Err(error) => {
                health::log_fault(self.host, Some(self.repo.root()), &error);
                Reply::Nothing
            }
        }
    }

    pub(super) fn after_command(&self, id: &str, script: &str) -> Result<Tracker<'a>> {
        let key = self.key(id);
        let mut tracker = self.open()?;
        let mut agent = self.working_agent(&tracker)?;
        let open = tracker.calls().iter().find(|call| call.key == key);
        let Some(read_only) = open.and_then(Call::footprint).map(|footprint| footprint.read_only) else {
            return Ok(tracker);
        };
        if read_only {
            tracker.close_calls(|call| call.key == key)?;
        } else {
            tracker.save()?;
            drop(tracker);
            tracker = Tracker::closing_command(self.repo, self.config, &key)?;
            agent = self.working_agent(&tracker)?;
        }
        if let Some(talk) = agent.conversation.as_mut().filter(|_| may_change_branch(script)) {
            talk.branch = self.repo.branch()?;
            tracker.ledger.put_agent(&agent)?;
        }
        Ok(tracker)
    }

    /// The call stays open until the turn ends, under a key that no later event closes.
    pub(super) fn left_running(&self, id: &str) -> Result<Tracker<'a>> {
        let key = self.key(id);
        let mut tracker = self.open()?;
        let later = format!("{key} {}{}", tracker.now.0, Call::IN_BACKGROUND);
        tracker.amend_calls(|call| call.key == key, |call| call.key.clone_from(&later))?;
        Ok(tracker)
    }

    fn call(&self, id: &str, agent: AgentRecord, kind: CallKind, tracker: &Tracker) -> Call {
        Call {
            key: self.key(id),
            agent: agent.acting_name().clone(),
            kind,
            process: agent.process,
            opened: tracker.now,
        }
    }

    /// The edits to files in this working tree. A move across its border is a deletion or an arrival.
    fn pending(&self, files: &[FileEdit]) -> Vec<PendingEdit> {
        let pending = |file: &FileEdit| {
            let path = self.locate(&file.path, file.edit != Edit::Delete);
            let (path, edit, moved_to) =
                match (path, file.moved_to.as_ref().map(|target| self.locate(target, true))) {
                    (Some(path), Some(None)) => (path, Edit::Delete, None),
                    (Some(path), target) => (path, file.edit.clone(), target.flatten()),
                    (None, target) => (target??, Edit::Opaque, None),
                };
            Some(PendingEdit { path, edit: Some(edit), moved_to })
        };
        files.iter().filter_map(pending).collect()
    }

    /// A write goes through a link, where a deletion removes the link itself.
    fn locate(&self, path: &std::path::Path, through_link: bool) -> Option<RepoPath> {
        let path = self.event.cwd.join(path);
        let real = dunce::canonicalize(&path).ok().filter(|_| through_link).unwrap_or(path);
        let inside = self.repo.locate(&real)?;
        let mut folders =
            std::iter::successors(inside.parent(), RepoPath::parent).filter(|folder| !folder.is_root());
        (!folders.any(|folder| self.repo.absolute(&folder).join(".git").exists())).then_some(inside)
    }
}

/// Whether nothing of `call` has been credited yet, and `edits` describe it better.
fn is_outdated(call: &Call, edits: &[PendingEdit]) -> bool {
    let CallKind::Edit(announced) = &call.kind else { return false };
    announced.iter().all(|pending| pending.edit.is_some())
        && edits.iter().all(|pending| pending.edit != Some(Edit::Opaque))
        && announced.iter().map(|pending| &pending.edit).ne(edits.iter().map(|pending| &pending.edit))
}

fn may_change_branch(script: &str) -> bool {
    ["checkout", "switch", "branch", "rebase", "bisect", "pull"].iter().any(|word| script.contains(word))
}
