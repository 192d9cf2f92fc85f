//! Checks HEAD plus the caller's changes alone, which shows a commit that leans on someone else's uncommitted code.

use std::collections::BTreeMap;

use anyhow::{Result, bail};

use super::Options;
use super::verify::verify_tree;
use crate::guard::selection::{Reach, Selection};
use crate::model::ObjectId;
use crate::ops::Workspace;
use crate::report;
use crate::verify::{Job, Memory, Outcome, Verdict};

const ID: &str = "your changes";

/// Checks the tree that `commit` would make.
pub fn verify_own(workspace: &Workspace, options: &Options) -> Result<Outcome> {
    let (tracker, me) = workspace.scan(&[])?;
    let selection = Selection { me: &me, reach: Reach::Own, paths: &[], agents: &[], founded: None };
    let mut edits = BTreeMap::new();
    for file in tracker.summaries(&[])? {
        tracker.project(&tracker.file(&file.path)?, &selection.marks(&file), &mut edits)?;
    }
    let before = tracker.base_tree();
    drop(tracker);
    let job = Job { id: ID.into(), tree: workspace.repo.tree_with(before, &edits)?, before };
    verify_tree(workspace, job, options, Memory::Rerun)
}

/// Refuses unless `tree`, about to be committed on `before`, passes the checks or has passed them.
pub fn verify_commit(
    workspace: &Workspace,
    tree: ObjectId,
    before: ObjectId,
    options: &Options,
) -> Result<()> {
    let outcome = verify_tree(workspace, Job { id: ID.into(), tree, before }, options, Memory::Trust)?;
    if outcome.verdict != Verdict::Pass {
        bail!(report::patches::not_committed(&outcome));
    }
    Ok(())
}
