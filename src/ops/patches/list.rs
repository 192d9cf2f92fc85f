//! Looks at patches without running or changing anything.

use anyhow::Result;

use super::assess::assess;
use super::candidate::{Candidate, entries};
use super::uncommitted;
use crate::config::Config;
use crate::git::Repo;
use crate::ops::Workspace;
use crate::patch::Rejection;
use crate::report::patches::{Listed, Shown};
use crate::saipen::outbox::Status;
use crate::verify::{LastVerdicts, On, Outcome, Trees};

/// The `named` patches, or every entry that carries one. Also gives what could not be read.
pub fn list(
    repo: &Repo,
    named: Vec<Candidate>,
    base: Option<&str>,
) -> Result<(Vec<Listed>, Vec<anyhow::Error>)> {
    let is_asked_for = !named.is_empty();
    let (candidates, faults) = if is_asked_for {
        (named, Vec::new())
    } else {
        let (entries, faults) = entries(repo);
        let with_patch = entries.iter().filter(|(_, entry)| entry.patch().is_some());
        (with_patch.map(|(location, entry)| Candidate::from_entry(location, entry)).collect(), faults)
    };
    let trees = Trees::of(repo)?;
    let config = Config::load(repo.root())?;
    let last = LastVerdicts::of(repo, &config.verify.checks);
    let mut listed = Vec::new();
    for candidate in candidates {
        let entry = candidate.entry.as_ref().map(|from| from.entry.clone());
        let is_over =
            entry.as_ref().is_some_and(|entry| matches!(entry.status(), Status::Reviewed | Status::Stale));
        let outcome =
            (is_asked_for || !is_over).then(|| assess(&trees, &candidate, base, None, &[])).transpose()?;
        let on_head = outcome
            .as_ref()
            .and_then(|assessed| assessed.fitted.as_ref())
            .filter(|fitted| fitted.on == On::Head);
        let checked = on_head.zip(last.as_ref()).and_then(|(fitted, last)| {
            last.get(repo.tree_with_changes(trees.committed.tree, &fitted.changes).ok()?)
        });
        let sub = candidate.sub().map(str::to_owned);
        listed.push(Listed {
            sub,
            id: candidate.id,
            entry,
            checked,
            outcome: outcome.map(|assessed| assessed.outcome),
        });
    }
    Ok((listed, faults))
}

pub fn show(workspace: &Workspace, candidate: Candidate, base: Option<&str>) -> Result<Shown> {
    let mut assessed =
        assess(&Trees::of(&workspace.repo)?, &candidate, base, None, &workspace.config.verify.checks)?;
    uncommitted::explain(workspace, &mut assessed)?;
    Ok(Shown {
        entry: candidate.entry.map(|from| from.entry),
        outcome: assessed.outcome,
        changes: assessed.fitted.map(|fitted| fitted.changes),
        written: candidate.text.unwrap_or_default(),
    })
}

/// The ready patches that conflict with HEAD or are in it. Without `.saipen/` this reads nothing.
pub fn no_longer_applying(repo: &Repo) -> Result<Vec<Outcome>> {
    let (ready, _) = Candidate::all_ready(repo);
    if ready.is_empty() {
        return Ok(Vec::new());
    }
    let trees = Trees::of(repo)?;
    let outcomes =
        ready.iter().filter_map(|candidate| Some(assess(&trees, candidate, None, None, &[]).ok()?.outcome));
    Ok(outcomes
        .filter(|outcome| {
            matches!(outcome.rejection, Some(Rejection::Conflict(_) | Rejection::AlreadyApplied))
        })
        .collect())
}
