//! All that can be said of a patch without running anything.

use anyhow::Result;

use super::Candidate;
use crate::model::ObjectId;
use crate::patch::{self, Changes, Rejection};
use crate::verify::{Fitted, On, Outcome, Trees, sensitive};

pub(super) struct Assessed {
    /// `unchecked`, unless the patch is rejected.
    pub outcome: Outcome,
    pub fitted: Option<Fitted>,
    /// What it would change in the working tree, if it merges with what is there.
    pub in_working_tree: Option<Changes>,
    pub head_tree: ObjectId,
    /// HEAD's tree with the patches that were applied before this one, and what this one changes there.
    pub on_earlier: Option<(ObjectId, Changes)>,
}

/// `base` stands in for a base that the candidate does not name.
pub(super) fn assess(
    trees: &Trees,
    candidate: &Candidate,
    base: Option<&str>,
    on: Option<On>,
    checks: &[String],
) -> Result<Assessed> {
    let outcome = Outcome::unchecked(candidate.id.clone(), None, on.unwrap_or(On::Head));
    let mut assessed = Assessed {
        outcome,
        fitted: None,
        in_working_tree: None,
        head_tree: trees.committed.tree,
        on_earlier: None,
    };
    assessed.outcome.sub = candidate.sub().map(str::to_owned);
    if let Err(rejection) = Rejection::caught(assessed.fit(trees, candidate, base, on))? {
        assessed.outcome.reject(rejection);
    }
    if let Some(fitted) = &assessed.fitted {
        let outcome = &mut assessed.outcome;
        (outcome.on, outcome.merged) = (on.unwrap_or(fitted.on), fitted.merged);
        outcome.repairs.clone_from(&fitted.repairs);
        outcome.files = fitted.changes.keys().cloned().collect();
        outcome.sensitive =
            outcome.files.iter().filter_map(|path| Some((path.clone(), sensitive(path, checks)?))).collect();
    }
    Ok(assessed)
}

impl Assessed {
    fn fit(
        &mut self,
        trees: &Trees,
        candidate: &Candidate,
        base: Option<&str>,
        on: Option<On>,
    ) -> Result<()> {
        let diff = patch::parse(candidate.text.as_ref().map_err(Rejection::clone)?)?;
        let diff = if candidate.is_fenced() { diff.fenced() } else { diff };
        let base = candidate.base(trees.repo, base)?;
        self.outcome.base_head = base.or(trees.head);
        let fitted =
            if on == Some(On::Base) { trees.fit_base(&diff, base)? } else { trees.fit(&diff, base)? };
        let fitted = self.fitted.insert(fitted);
        match Rejection::caught(trees.onto_working(fitted))? {
            Ok(changes) => self.in_working_tree = Some(changes),
            Err(rejection) if on == Some(On::Worktree) || matches!(rejection, Rejection::Invalid(_)) => {
                return Err(rejection.into());
            }
            Err(rejection) => self.outcome.obstacle = Some(rejection).filter(|_| on != Some(On::Base)),
        }
        if on == Some(On::Head)
            && fitted.on == On::Worktree
            && let Some(path) = trees.first_uncommitted(&fitted.changes)?
        {
            return Err(Rejection::conflict(
                path,
                patch::Cause::Mismatch,
                "the patch needs lines that are not committed",
            )
            .into());
        }
        Ok(())
    }
}
