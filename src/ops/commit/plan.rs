//! Works out what a commit is to hold, or why it must not be made.

use std::collections::BTreeMap;

use anyhow::{Result, bail};
use bstr::ByteSlice;

use super::Request;
use crate::git::{Commit, PathChange, Repo};
use crate::guard::selection::{Reach, Selection};
use crate::guard::{commit, details};
use crate::identity::Identity;
use crate::ledger::Standing;
use crate::model::{Actor, Failure, ObjectId, RepoPath, printable};
use crate::ops::workspace::require_known;
use crate::ops::{Workspace, check};
use crate::report::commit::Committed;
use crate::saipen;
use crate::tracker::{FileSummary, Tracker};

pub struct Plan {
    pub me: Identity,
    pub agents: Vec<Standing>,
    pub head: Option<ObjectId>,
    pub amended: Option<Commit>,
    /// HEAD's tree.
    pub base: ObjectId,
    pub tree: ObjectId,
    /// From `base` to `tree`.
    pub changes: Vec<PathChange>,
    pub taken: Vec<FileSummary>,
    /// The changes within the caller's paths that stay uncommitted.
    pub left: Vec<FileSummary>,
    founded: Option<RepoPath>,
}

impl Plan {
    pub fn make(workspace: &Workspace, request: &Request) -> Result<Self> {
        let repo = &workspace.repo;
        if let Some(operation) = repo.operation()? {
            bail!(Failure::refused(format!("{operation} is in progress")).hint(format!(
                "whoever began it finishes it with `{}`; commit after that",
                operation.finisher()
            )));
        }
        let (tracker, me) = workspace.scan(&request.paths)?;
        require_known(&tracker, &request.paths)?;
        check::may_commit(repo, &me)?;
        if request.reach == Reach::All
            && me.agent().is_some()
            && request.reason.as_deref().is_none_or(|why| why.trim().is_empty())
        {
            bail!(
                Failure::refused("`--all` commits other people's work, so an agent must give a `--reason`")
                    .hint(commit::COMMIT_OWN)
                    .hint("only if the user told you to commit everything, add `--reason <what they said>`")
            );
        }
        let amended = request.amend.then(|| own_last_commit(&tracker, &me)).transpose()?;
        let (agents, now, base) = (tracker.ledger.standings(tracker.now)?, tracker.now, tracker.base_tree());
        let mut selection = Selection {
            me: &me,
            reach: request.reach,
            paths: &request.paths,
            agents: &agents,
            founded: None,
        };
        let files = tracker.summaries(&request.paths)?;
        let founded = founded_workspace(&tracker, &selection, &files)?;
        selection.founded = founded.as_ref();
        if let Some(refusal) = selection.refusal(&files, now) {
            bail!(refusal);
        }

        let (mut taken, mut left, mut edits) = (Vec::new(), Vec::new(), BTreeMap::new());
        for file in files {
            let takes = selection.takes(&file);
            left.extend(file.only(|change| !takes(change.owner())));
            if let Some(ours) = file.only(|change| takes(change.owner())) {
                tracker.project(&tracker.file(&file.path)?, &selection.marks(&file), &mut edits)?;
                taken.push(ours);
            }
        }
        let head = tracker.head();
        drop(tracker);
        let tree = repo.tree_with(base, &edits)?;
        if tree == base && amended.is_none() {
            let nothing = Failure::refused(format!("{} has nothing to commit", me.actor));
            bail!(nothing.details(details::lines(&left, &agents, now)));
        }
        let change = |(path, new)| Ok(PathChange { old: repo.entry(base, &path)?, path, new });
        let mut changes = edits.into_iter().map(change).collect::<Result<Vec<_>>>()?;
        changes.retain(|change| change.old != change.new);
        Ok(Self { me, agents, head, amended, base, tree, changes, taken, left, founded })
    }

    pub fn selection<'a>(&'a self, request: &'a Request) -> Selection<'a> {
        Selection {
            me: &self.me,
            reach: request.reach,
            paths: &request.paths,
            agents: &self.agents,
            founded: self.founded.as_ref(),
        }
    }

    pub fn report(
        self,
        repo: &Repo,
        commit: Option<ObjectId>,
        message: &[u8],
        notices: Vec<String>,
    ) -> Committed {
        Committed {
            commit,
            base_head: self.amended.map_or(self.head, |old| old.parents.first().copied()),
            branch: repo.branch().ok().flatten(),
            subject: printable(message.lines().next().unwrap_or_default()),
            me: self.me.actor,
            files: self.taken,
            left: self.left,
            notices,
        }
    }
}

/// `.saipen`, if this commit is the first to hold any of it. Part of a workspace would be a broken one.
fn founded_workspace(
    tracker: &Tracker,
    selection: &Selection,
    files: &[FileSummary],
) -> Result<Option<RepoPath>> {
    let folder = RepoPath::from(saipen::FOLDER);
    let is_taken = |file: &FileSummary| {
        file.path.is_within(&folder)
            && file.changes.iter().any(|change| selection.takes(file)(change.owner()))
    };
    let is_first =
        files.iter().any(is_taken) && tracker.repo.files_below(tracker.base_tree(), &folder)?.is_empty();
    Ok(is_first.then_some(folder))
}

/// HEAD, if the caller made it. A commit with no record is taken to be the person's.
fn own_last_commit(tracker: &Tracker, me: &Identity) -> Result<Commit> {
    let Some(head) = tracker.head() else { bail!(Failure::cannot_run("there is no commit to amend yet")) };
    let record = tracker.ledger.commit_record(head)?;
    let maker = match record.as_ref().and_then(|record| commit::other_makers(me, record).pop()) {
        Some(other) => Actor::Agent(other),
        None => record.map_or(Actor::Person, |record| record.committer.unwrap_or_else(|| me.actor.clone())),
    };
    if !me.speaks_for(&maker) {
        bail!(commit::refuse_amend(me, &maker));
    }
    tracker.repo.commit(head)
}
