//! The commit guard: every check of a would-be commit, for the git hooks, `check` and `commit`.

use anyhow::{Result, bail};

use super::savepoints;
use crate::git::PathChange;
use crate::guard::commit::{self, Verdict};
use crate::identity::Identity;
use crate::model::{Failure, ObjectId, Owner, RepoPath};
use crate::report;
use crate::tracker::{FileSummary, Tracker};
use crate::{config::Config, git::Repo};

/// Takes styled text for standard error, so that it keeps its place among what hooks print.
pub type Tell<'a> = &'a dyn Fn(&str);

/// What is staged, against the base tree.
pub fn staged(tracker: &Tracker) -> Result<Vec<PathChange>> {
    tracker.repo.staged(&tracker.repo.commit_index(), tracker.base_tree())
}

/// Whose `changes` are. `hooks_ran` credits the committer with what only the repository's hooks can have staged.
pub fn contents(
    tracker: &mut Tracker,
    me: &Identity,
    changes: &[PathChange],
    hooks_ran: bool,
) -> Result<Vec<FileSummary>> {
    let mut changes = changes.to_vec();
    if me.agent().is_none() && tracker.calls().is_empty() {
        // No agent can have had a hand in the other files, so the person's commit need not read them.
        let mut known = Vec::new();
        for change in changes {
            known.extend(tracker.has_history(&change.path)?.then_some(change));
        }
        changes = known;
    }
    let paths: Vec<RepoPath> = changes.iter().map(|change| change.path.clone()).collect();
    tracker.observe(&paths)?;
    let strays = if hooks_ran { Owner::of(me.actor.clone()) } else { Owner::unattributed() };
    let mut contents = Vec::new();
    tracker.attribute_staged(&changes, &|owner| me.owns(owner), &strays, |tracker, _, staged| {
        contents.push(tracker.summary(staged));
    })?;
    Ok(contents)
}

/// Fails unless the caller may commit `changes`.
pub fn ownership(
    tracker: &mut Tracker,
    me: &Identity,
    changes: &[PathChange],
    hooks_ran: bool,
) -> Result<Verdict> {
    may_commit(tracker.repo, me)?;
    let contents = contents(tracker, me, changes, hooks_ran)?;
    let agents = tracker.ledger.standings(tracker.now)?;
    let verdict = commit::judge(me, &contents, &agents);
    match verdict.refusal(me, &agents, tracker.now) {
        Some(refusal) => bail!(commit::during(tracker.repo.operation()?, refusal)),
        None => Ok(verdict),
    }
}

/// A read-only sub never commits.
pub fn may_commit(repo: &Repo, me: &Identity) -> Result<()> {
    if let Some(folder) = me.agent().and_then(|agent| crate::saipen::sub_folder(repo.root(), agent)) {
        bail!(Failure::refused(format!("{} is a read-only sub, and subs do not commit", me.actor)).hint(
            format!("put your finding or patch in {folder}/kitchen/OUTBOX.md, for the main agent to collect")
        ));
    }
    Ok(())
}

/// Fails if an agent would rewrite the commit that another made.
pub fn amendment(tracker: &Tracker, me: &Identity) -> Result<()> {
    let record = tracker.head().map(|head| tracker.ledger.commit_record(head)).transpose()?.flatten();
    match record.filter(|_| me.agent().is_some()).and_then(|record| commit::other_makers(me, &record).pop()) {
        Some(maker) => bail!(commit::refuse_amend(me, &maker)),
        None => Ok(()),
    }
}

/// The checks of what the files say, whoever wrote it.
pub fn files(repo: &Repo, config: &Config, base: ObjectId, changes: &[PathChange], tell: Tell) -> Result<()> {
    let check = savepoints::check_commit(repo, config, base, changes)?;
    if check.blocks {
        bail!(report::failure::Rendered(check.text));
    }
    tell(&check.text);
    tell(
        &crate::guard::saipen::check_commit(repo, base, changes)?
            .iter()
            .map(report::style::warning)
            .collect::<String>(),
    );
    Ok(())
}

/// Git reads the index before it locks it, so a plain commit that raced one of ours can write back the entry
/// that we replaced. Committing that would undo our commit: it is repaired, and this attempt refused.
pub fn repair_stale_entries(tracker: &mut Tracker, changes: &[PathChange]) -> Result<()> {
    let (mut entries, mut repaired) = (tracker.ledger.stale_entries()?, Vec::new());
    for change in changes {
        let Some(at) =
            entries.iter().rposition(|entry| entry.path == change.path && entry.stale == change.new)
        else {
            continue;
        };
        tracker.observe(std::slice::from_ref(&change.path))?;
        let file = tracker.file(&change.path)?;
        let stale = tracker.stored(change.new)?.map(|(_, content)| content);
        // Where the working file has gone back too, the undoing is meant.
        if *file.path() == change.path
            && file.distance_to(stale.as_ref()) > file.distance_to(file.base_content().as_ref())
        {
            let entry = entries.remove(at);
            let fresh = if entry.committed == change.old { entry.fresh } else { change.old };
            tracker.repo.put_staged(&tracker.repo.commit_index(), &change.path, fresh)?;
            repaired.push(change.path.to_string());
        }
    }
    if repaired.is_empty() {
        return Ok(());
    }
    tracker.ledger.put_stale_entries(&entries)?;
    tracker.save()?;
    let failure = Failure::refused(
        "the index was out of date and would have undone a recent commit; it has been repaired",
    );
    bail!(failure.details(repaired).hint("run the same commit again"))
}

/// For `saiguard check`: the verdict on what is staged, and its refusal if there is one.
pub struct Checked {
    pub me: Identity,
    pub verdict: Verdict,
    pub outcome: Result<()>,
}

pub fn check(workspace: &super::Workspace, tell: Tell) -> Result<Checked> {
    let (mut tracker, me) = workspace.open()?;
    if std::env::var_os(super::git_hook::COMMITTING_VARIABLE)
        .is_some_and(|git_dir| git_dir == workspace.repo.git_dir())
    {
        // `saiguard commit` has judged this commit, and judges what the hook adds to it.
        return Ok(Checked { verdict: commit::judge(&me, &[], &[]), me, outcome: Ok(()) });
    }
    let (changes, base, now) = (staged(&tracker)?, tracker.base_tree(), tracker.now);
    let agents = tracker.ledger.standings(now)?;
    let verdict = commit::judge(&me, &contents(&mut tracker, &me, &changes, false)?, &agents);
    drop(tracker);
    let outcome = may_commit(&workspace.repo, &me)
        .and_then(|()| verdict.refusal(&me, &agents, now).map_or(Ok(()), |refusal| Err(refusal.into())))
        .and_then(|()| files(&workspace.repo, &workspace.config, base, &changes, tell));
    Ok(Checked { me, verdict, outcome })
}
