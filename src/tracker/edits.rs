//! Credits an edit tool's call with what its payload explains, and with nothing else.

use anyhow::Result;
use bstr::ByteSlice;

use super::Tracker;
use super::attribution::Attribution;
use crate::ledger::CallKind;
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

impl Tracker<'_> {
    pub(super) fn is_being_edited(&self, path: &RepoPath) -> bool {
        self.calls.iter().any(|call| match &call.kind {
            CallKind::Edit(edits) => edits.iter().any(|edit| edit.path == *path && edit.edit.is_some()),
            _ => false,
        })
    }

    /// Applies to `file` each open edit that `content` shows to have happened, the best fit first.
    pub(super) fn credit_edits(&mut self, file: &mut FileWeave, content: Option<&Content>) -> Result<()> {
        while self.is_being_edited(file.path()) && file.working().as_ref() != content {
            let Some(trial) = self.trials(file, content).min_by_key(|trial| trial.distance) else { break };
            let attribution = Attribution::to(trial.credit);
            self.apply(file, trial.expected, Edit::by(&attribution.credit), &attribution)?;
            if let CallKind::Edit(edits) = &mut self.calls[trial.call].kind {
                edits[trial.edit].edit = None;
            }
            self.ledger.put_call(&self.calls[trial.call])?;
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
                let expected = match (text_of(before.as_ref()), text_of(content)) {
                    (Some(old), Some(new)) => match edit.apply(old) {
                        None => continue,
                        // Tools differ in the line endings and the BOM that they write.
                        Some(text) if text.as_deref().zip(new).is_some_and(|(a, b)| same_lines(a, b)) => {
                            content.cloned()
                        }
                        Some(text) => {
                            let mode =
                                before.as_ref().or(content).map_or(FileMode::Regular, |content| content.mode);
                            text.map(|text| Content { mode, body: Body::Text(text) })
                        }
                    },
                    // What git stores for this file has no lines to check a payload against.
                    _ => content.cloned(),
                };
                if let Some(distance) = self.fit(file, expected.as_ref(), content, &credit) {
                    trials.push(Trial { call: call_at, edit: edit_at, expected, credit, distance });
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
