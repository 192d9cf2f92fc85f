//! Credits an edit tool's call with what its payload explains, and with nothing else.

use anyhow::Result;
use bstr::ByteSlice;

use super::Tracker;
use super::attribution::Attribution;
use crate::harness;
use crate::ledger::{Call, CallKind, PendingEdit};
use crate::model::{Credit, Evidence, FileMode, Mark, Owner, RepoPath};
use crate::weave::{Body, Content, Edit, FileLoss, FileWeave, Line};

/// One open edit of a file, tried out.
struct Trial {
    call: usize,
    edit: usize,
    expected: Option<Content>,
    credit: Credit,
    /// How far the result is from the working file.
    distance: usize,
}

/// Whether `call` has an edit of `path` that has not been seen to happen.
fn awaits(call: &Call, path: &RepoPath) -> bool {
    matches!(&call.kind, CallKind::Edit(edits) if edits.iter().any(|edit| edit.path == *path && edit.edit.is_some()))
}

impl Tracker<'_> {
    pub(super) fn is_being_edited(&self, path: &RepoPath) -> bool {
        self.calls.iter().any(|call| awaits(call, path))
    }

    /// An edit's payload is the file's content, and that of an ignored file is never stored.
    pub fn drop_ignored_edits(&self, edits: &mut Vec<PendingEdit>) -> Result<()> {
        let mut unknown = Vec::new();
        for PendingEdit { path, .. } in edits.iter().filter(|edit| !self.is_being_edited(&edit.path)) {
            let is_known =
                self.ledger.file_row(path)?.is_some() || self.repo.entry(self.baseline.tree, path)?.is_some();
            unknown.extend((!is_known).then_some(path));
        }
        let ignored = self.repo.ignored(&unknown)?;
        edits.retain(|edit| !ignored.contains(&edit.path));
        Ok(())
    }

    /// Applies to `file` each open edit that `content` shows to have happened, the best fit first.
    pub(super) fn credit_edits(&mut self, file: &mut FileWeave, content: Option<&Content>) -> Result<()> {
        while self.is_being_edited(file.path()) && file.working().as_ref() != content {
            let Some(trial) = self.trials(file, content).min_by_key(|trial| trial.distance) else { break };
            let attribution = Attribution::to(trial.credit);
            let edit = Edit::by(&attribution.credit);
            self.close_conflicts(file, trial.expected.as_ref(), edit)?;
            self.apply(file, trial.expected, edit, &attribution)?;
            if let CallKind::Edit(edits) = &mut self.calls[trial.call].kind {
                edits[trial.edit].edit = None;
            }
            self.ledger.put_call(&self.calls[trial.call])?;
        }
        self.presume_misfits(file, content)
    }

    /// Some tools mend a payload that does not fit. If one has returned and only other changes are to be seen,
    /// they are probably its work.
    fn presume_misfits(&mut self, file: &mut FileWeave, content: Option<&Content>) -> Result<()> {
        let returned =
            self.calls.iter().filter(|call| self.closing.contains(&call.key) && awaits(call, file.path()));
        let editors: Vec<_> =
            returned.filter(|call| call.is_alive()).map(|call| call.agent.clone()).collect();
        if editors.is_empty() || file.working().as_ref() == content {
            return Ok(());
        }
        let others = self.attribute(file);
        if others.effect.is_none() {
            let owner = Owner::presumed(editors.into_iter().chain(others.actor.candidates().cloned()));
            let attribution =
                Attribution { effect: None, ..Attribution::to(self.credit(owner, Evidence::Overlap)) };
            let edit = Edit::by(&attribution.credit);
            self.close_conflicts(file, content, edit)?;
            self.apply(file, content.cloned(), edit, &attribution)?;
        }
        Ok(())
    }

    fn trials(&self, file: &FileWeave, content: Option<&Content>) -> impl Iterator<Item = Trial> {
        let before = file.working();
        let mut trials = Vec::new();
        for (call_at, call) in self.calls.iter().enumerate() {
            let CallKind::Edit(edits) = &call.kind else { continue };
            for (edit_at, pending) in edits.iter().enumerate().filter(|(_, edit)| edit.path == *file.path()) {
                let Some(edit) = pending.edit.as_ref().filter(|_| pending.moved_to.is_none()) else {
                    continue;
                };
                let credit = self.credit(Owner::of(&call.agent), Evidence::EditTool);
                for reading in [edit].into_iter().chain(&edit.with_line_endings_deleted()) {
                    let Some(expected) = expectation(reading, before.as_ref(), content) else { continue };
                    if let Some(distance) = self.fit(file, expected.as_ref(), content, &credit) {
                        trials.push(Trial {
                            call: call_at,
                            edit: edit_at,
                            expected,
                            credit: credit.clone(),
                            distance,
                        });
                    }
                }
            }
        }
        trials.into_iter()
    }

    /// How far `expected` is from `content`, if most of what the edit would change is there.
    fn fit(
        &self,
        file: &FileWeave,
        expected: Option<&Content>,
        content: Option<&Content>,
        credit: &Credit,
    ) -> Option<usize> {
        if expected == content {
            return Some(0);
        }
        let mut ids = self.ids;
        let mut edited = file.clone();
        let undone = edited.observe(expected.cloned(), Edit::by(credit), &mut ids);
        let distance = edited.distance_to(content);
        let is_ours = |mark: &Mark| {
            mark.credit.at == credit.at
                && mark.credit.evidence == credit.evidence
                && mark.owner().involves_any(&credit.owner)
        };
        let weight = |line: &Line| {
            usize::from(line.mark().is_some_and(|mark| is_ours(mark)) && line.text.is_significant())
        };
        let made: usize = edited.weave().lines().iter().map(weight).sum();
        if made == 0 {
            // Nothing distinctive was written, so it must bring the file nearer by all that it changes.
            let changes = undone.is_some() || edited != *file;
            return (changes && distance + file.distance_to(expected) <= file.distance_to(content))
                .then_some(distance);
        }
        let nobody =
            Credit { owner: Owner::unattributed(), evidence: Evidence::Unreported, ..credit.clone() };
        let loss = edited.observe(content.cloned(), Edit::by(&nobody), &mut ids);
        let lost: usize = loss.iter().flat_map(FileLoss::lines).map(weight).sum();
        (lost * 2 < made).then_some(distance)
    }
}

/// What `edit` makes of `before`, spelled as `now` is if only that differs. `None` if it does not fit.
#[expect(clippy::option_option, reason = "the inner `None` is an absent file")]
fn expectation(
    edit: &harness::Edit,
    before: Option<&Content>,
    now: Option<&Content>,
) -> Option<Option<Content>> {
    let (Some(old), Some(new)) = (text_of(before), text_of(now)) else {
        // What git stores for this file has no lines to check a payload against.
        return Some(now.cloned());
    };
    let text = edit.apply(old)?;
    // Tools differ in the line endings and the BOM that they write.
    if text.as_deref().zip(new).is_some_and(|(a, b)| same_lines(a, b)) {
        return Some(now.cloned());
    }
    let mode = before.or(now).map_or(FileMode::Regular, |content| content.mode);
    Some(text.map(|text| Content { mode, body: Body::Text(text) }))
}

/// `None` for content without lines; `Some(None)` for no file.
#[expect(clippy::option_option, reason = "`Edit::apply` takes an absent file as `None`")]
fn text_of(content: Option<&Content>) -> Option<Option<&[u8]>> {
    match content.map(|content| &content.body) {
        Some(Body::Opaque(_)) => None,
        Some(Body::Text(text)) => Some(Some(text)),
        None => Some(None),
    }
}

fn same_lines(a: &[u8], b: &[u8]) -> bool {
    let [a, b] = [a, b].map(|text| text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text).lines());
    a.eq(b)
}
