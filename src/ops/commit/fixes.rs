//! Brings what a hook edited in the sandbox into the working files, as the committer's work.

use std::collections::BTreeMap;

use anyhow::{Context, Result};

use super::Request;
use super::apart::Outcome;
use super::blend::{Blend, blend};
use super::plan::Plan;
use crate::git::PathChange;
use crate::ledger::{Ledger, LossRecord};
use crate::model::{ChangeId, Credit, Entry, Evidence, FileMode, ObjectId, Owner, RepoPath};
use crate::ops::Workspace;
use crate::tracker::{FileEdit, Tracker};
use crate::weave::{Content, Edit, FileWeave};
use crate::writer;

/// For one HEAD: files as the committer now has them, each with the hook's fully fixed version.
type Withheld = (Option<ObjectId>, Vec<(RepoPath, Option<Entry>, Option<Entry>)>);

#[derive(Default)]
pub struct Merged {
    pub written: Vec<RepoPath>,
    /// Left as they were, since the hook's edit would rewrite someone else's work.
    pub clashes: Vec<PathChange>,
}

fn withheld_key(plan: &Plan) -> String {
    format!("fixes withheld from {}", plan.me.actor)
}

/// The plan's tree, with the fixes that the last attempt could not put into the working files. Without them,
/// a hook that fails whenever it has fixed something would fail for ever.
pub fn tree_to_check(Workspace { repo, .. }: &Workspace, plan: &Plan) -> Result<ObjectId> {
    let stored: Option<Withheld> = Ledger::open(&repo.state_dir())?.get(&withheld_key(plan))?;
    let mut edits = BTreeMap::new();
    for (path, ours, fixed) in
        stored.into_iter().filter(|(head, _)| *head == plan.head).flat_map(|(_, files)| files)
    {
        if repo.entry(plan.tree, &path)? == ours
            && fixed.is_some_and(|fixed| repo.object_size(fixed.id).is_ok())
        {
            edits.insert(path, fixed);
        }
    }
    repo.tree_with(plan.tree, &edits)
}

pub fn merge(workspace: &Workspace, plan: &Plan, request: &Request, outcome: &Outcome) -> Result<Merged> {
    let repo = &workspace.repo;
    let mut merged = Merged::default();
    let (mut tracker, _) = workspace.open()?;
    // If HEAD has moved, the next attempt runs the hook again.
    if outcome.passed && tracker.head() != plan.head {
        return Ok(merged);
    }
    let paths: Vec<RepoPath> = outcome.edited.iter().map(|change| change.path.clone()).collect();
    tracker.observe(&paths)?;
    let ignored = repo.ignored(&paths.iter().collect::<Vec<_>>())?;
    let credit = tracker.credit(Owner::of(plan.me.actor.clone()), Evidence::CommitHook);
    let selection = plan.selection(request);
    let (mut edits, mut by_products, mut incomplete) = (Vec::new(), Vec::new(), Vec::new());
    let is_submodule = |entry: Option<Entry>| entry.is_some_and(|entry| entry.mode == FileMode::Submodule);
    for change in
        outcome.edited.iter().filter(|change| !is_submodule(change.old) && !is_submodule(change.new))
    {
        let PathChange { path, old, new } = change;
        let is_staged = outcome.staged.iter().any(|staged| staged.path == *path);
        if ignored.contains(path) {
            // The ledger knows nothing of an ignored file, even one that the hook has staged by force.
            if let Some(entry) = new.filter(|entry| is_staged && entry.mode.is_file()) {
                let executable = Some(entry.mode == FileMode::Executable);
                writer::put_file(&repo.absolute(path), &repo.blob(entry.id)?, executable)?;
            }
            continue;
        }
        let file = tracker.file(path)?;
        let select = selection.marks(&tracker.summary(&file));
        let output = tracker.stored(*new)?.map(|(_, content)| content);
        let is_by_product = old.is_none() && !is_staged;
        let Some(Blend { working, withheld }) = blend(&file, &select, tracker.stored(*old)?, output, &credit)
        else {
            merged.clashes.extend((!is_by_product).then(|| change.clone()));
            continue;
        };
        incomplete.extend((!withheld.is_empty()).then_some(change));
        for (rival, version) in withheld.into_iter().filter(|_| outcome.passed && is_staged) {
            note_overruled(&tracker, &file, version, &credit, rival)?;
        }
        if working != file.working() {
            let bytes = |content: Content| {
                let bytes =
                    tracker.bytes_of(&content.body)?.with_context(|| format!("cannot read '{path}'"))?;
                anyhow::Ok((content.mode, bytes))
            };
            let edit = FileEdit { path: file.path().clone(), new: working.map(bytes).transpose()? };
            merged.written.push(edit.path.clone());
            (if is_by_product { &mut by_products } else { &mut edits }).push(edit);
        }
    }
    if !edits.is_empty() {
        tracker.write_files(edits, credit)?;
    }
    if !by_products.is_empty() {
        // Only the committer can tell a file that the hook wants committed from its log.
        let owner =
            plan.me.agent().map_or_else(Owner::unattributed, |agent| Owner::presumed([agent.clone()]));
        let credit = tracker.credit(owner, Evidence::CommitHook);
        tracker.write_files(by_products, credit)?;
    }

    let mut files = Vec::new();
    for change in incomplete.into_iter().filter(|_| !outcome.passed) {
        let file = tracker.file(&change.path)?;
        let ours = file.project(&selection.marks(&tracker.summary(&file))).1;
        let ours = ours.map(|content| tracker.store(file.path(), &content)).transpose()?;
        files.push((change.path.clone(), ours, change.new));
    }
    tracker.ledger.set(&withheld_key(plan), &(plan.head, files))?;
    tracker.save()?;
    Ok(merged)
}

/// Records `version` as a draft that `rival` has written over. Once it is in HEAD, the ledger then takes the
/// removal of its lines to be part of the rival's change, whose commit would otherwise hold both.
fn note_overruled(
    tracker: &Tracker,
    file: &FileWeave,
    version: Content,
    credit: &Credit,
    rival: Credit,
) -> Result<()> {
    let (ids, by) = (&mut ChangeId::default(), Credit { at: tracker.now, ..rival });
    let mut draft = file.changed_to(Some(version), credit, ids);
    if let Some(loss) = draft.observe(file.base_content(), Edit::by(&by), ids) {
        let record = LossRecord { id: 0, loss, by, cause: String::new(), draft: true, during: Vec::new() };
        tracker.ledger.put_loss(&record)?;
    }
    Ok(())
}
