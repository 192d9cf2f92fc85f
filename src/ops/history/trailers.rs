//! `commit.trailers`: names a commit's agents, and the commits that they worked from, in its message.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs;
use std::path::Path;

use anyhow::Result;
use bstr::ByteSlice;

use super::follow;
use crate::git::{Operation, PathChange, Repo};
use crate::history::{Author, Records, foresee};
use crate::model::{AgentName, ObjectId, Owner, RepoPath};
use crate::ops::{Workspace, check, own_hooks};
use crate::tracker::{FileSummary, Tracker};
use crate::weave::FileOutline;

/// Under this line of a message to be edited, git shows the diff.
const SCISSORS: &str = " ------------------------ >8 ------------------------\n";

/// A commit that is about to be made.
pub struct Draft<'a> {
    /// Against the base tree.
    pub changes: &'a [PathChange],
    /// Whose `changes` are.
    pub contents: &'a [FileSummary],
    /// Whether what nothing explains in `changes` is the work of the committer's hooks.
    pub hooks_ran: bool,
    pub amended: Option<ObjectId>,
    /// The commits that a squash, a pick or a rebase brings in, oldest first.
    pub picked: &'a [ObjectId],
}

pub fn list(workspace: &Workspace, draft: &Draft) -> Result<Vec<String>> {
    if !workspace.config.commit.trailers {
        return Ok(Vec::new());
    }
    let earlier: Vec<ObjectId> = draft.amended.iter().chain(draft.picked).copied().collect();
    let trailers: BTreeSet<String> = if earlier.is_empty() {
        let changes = draft.contents.iter().flat_map(|file| &file.changes);
        changes.flat_map(|change| naming(&Author::of(&change.credit))).collect()
    } else {
        on_top_of(workspace, draft, &earlier)?
    };
    Ok(trailers.into_iter().collect())
}

fn naming(author: &Author) -> Vec<String> {
    if !author.is_certain() {
        return Vec::new();
    }
    let sub = author.sub().and_then(|sub| sub.parse().ok());
    let agents = author.owner.agents().into_iter().chain(&sub).map(|agent| format!("Agent: {agent}"));
    agents.chain(author.base_head.map(|base| format!("Base-Head: {base}"))).collect()
}

/// Only what is left of the `earlier` commits counts: the draft may undo any of it.
fn on_top_of(workspace: &Workspace, draft: &Draft, earlier: &[ObjectId]) -> Result<BTreeSet<String>> {
    let repo = &workspace.repo;
    let (mut tracker, me) = workspace.open()?;
    follow::rebase_so_far(&tracker)?;
    let paths: Vec<RepoPath> = draft.changes.iter().map(|change| change.path.clone()).collect();
    tracker.observe(&paths)?;
    let strays = if draft.hooks_ran { Owner::of(me.actor.clone()) } else { Owner::unattributed() };
    let mut staged = Vec::new();
    tracker.attribute_staged(draft.changes, &|owner| me.owns(owner), &strays, |_, _, file| {
        staged.push(file.outline());
    })?;
    let parent = match draft.amended {
        Some(amended) => repo.commit(amended)?.parents.first().copied(),
        None => tracker.head(),
    };
    left_of(&tracker, earlier, staged, parent, draft.changes)
}

/// For a commit of `changes` on `parent`, made of the `earlier` commits and then the `staged` work.
fn left_of(
    tracker: &Tracker,
    earlier: &[ObjectId],
    staged: Vec<FileOutline>,
    parent: Option<ObjectId>,
    changes: &[PathChange],
) -> Result<BTreeSet<String>> {
    let repo = tracker.repo;
    let edits = changes.iter().map(|change| (change.path.clone(), change.new)).collect();
    let tree = repo.tree_with(tracker.base_tree(), &edits)?;
    let records = Records::open(repo, &tracker.ledger)?;
    let authorship = foresee(tracker, &records, earlier, staged, parent, tree)?;
    let mut trailers: BTreeSet<String> =
        authorship.parts.iter().flat_map(|part| naming(&part.author)).collect();
    for commit in earlier {
        // Of a commit from another clone, its trailers are all that is known.
        if records.authorship(*commit)?.is_none_or(|known| known.certain().next().is_none()) {
            trailers.extend(ours_in(&repo.commit(*commit)?.message).map(|(_, trailer)| trailer.to_owned()));
        }
    }
    Ok(trailers)
}

/// The trailers in our form, with their line numbers. A message made of several has trailers after each.
fn ours_in(message: &[u8]) -> impl Iterator<Item = (usize, &str)> {
    let is_ours = |line: &str| match line.split_once(": ") {
        Some(("Agent", name)) => name.parse::<AgentName>().is_ok_and(|agent| agent.as_str() == name),
        Some(("Base-Head", id)) => ObjectId::from_hex(id).is_some(),
        _ => false,
    };
    let is_prose = |(_, line): &(usize, &[u8])| {
        let is_key = |key: &[u8]| key.iter().all(|byte| byte.is_ascii_alphanumeric() || *byte == b'-');
        line[0].is_ascii_alphanumeric() && !line.split_once_str(":").is_some_and(|(key, _)| is_key(key))
    };
    let lines: Vec<(usize, &[u8])> = message.lines().map(<[u8]>::trim_ascii_end).enumerate().collect();
    let paragraphs = lines.split(|(_, line)| line.is_empty()).filter(|lines| !lines.is_empty());
    let trailers: Vec<(usize, &[u8])> =
        paragraphs.skip(1).filter(|lines| !lines.iter().any(is_prose)).flatten().copied().collect();
    trailers
        .into_iter()
        .filter_map(move |(at, line)| Some((at, line.to_str().ok().filter(|it| is_ours(it))?)))
}

/// `message` less those of our trailers that are not `wanted`: it may come from another commit.
pub fn without_stale(message: &[u8], wanted: &[String]) -> Vec<u8> {
    let stale = ours_in(message).filter(|(_, trailer)| !wanted.iter().any(|wanted| wanted == trailer));
    let stale: BTreeSet<usize> = stale.map(|(at, _)| at).collect();
    let kept = message.lines_with_terminator().enumerate().filter(|(at, _)| !stale.contains(at));
    bstr::concat(kept.map(|(_, line)| line))
}

/// For `prepare-commit-msg`, with its arguments. If the message is yet to be typed the trailers go in as
/// comments: git gives up a commit whose message is left empty, and they would pass for a message.
pub fn for_staged(
    workspace: &Workspace,
    amended: Option<ObjectId>,
    mut picked: Vec<ObjectId>,
    hook_args: &[OsString],
) -> Result<()> {
    let repo = &workspace.repo;
    let Some(file) = &hook_args.first().map(|file| repo.root().join(file)) else { return Ok(()) };
    let (mut tracker, me) = workspace.open()?;
    let (changes, hooks_ran) = (&check::staged(&tracker)?, own_hooks::ran_for_this_commit(&tracker, &me)?);
    let contents = &check::contents(&mut tracker, &me, changes, hooks_ran)?;
    drop(tracker);
    // At an `edit`, the commit to be amended is the one that the rebase stopped at.
    let stop = repo.rebase_stop().filter(|stop| amended.is_none() || !stop.combining.is_empty());
    picked.extend(stop.map(|stop| stop.stopped_at));
    let trailers = &list(workspace, &Draft { changes, contents, hooks_ran, amended, picked: &picked })?;

    let mut message = fs::read(file)?;
    if hook_args.get(1).is_none_or(|source| source == "template") {
        if trailers.is_empty() {
            return Ok(());
        }
        let comments = repo.commented(&trailers.join("\n"))?;
        let is_text = |line: &&[u8]| line.first() != comments.first();
        let (text, rest) =
            message.split_at(message.lines_with_terminator().take_while(is_text).map(<[u8]>::len).sum());
        return Ok(fs::write(file, [text, b"\n", &comments, rest].concat())?);
    }
    // Lines that git brought in from we know not where come with their own message's trailers.
    let is_untraced = picked.is_empty()
        && amended.is_none()
        && matches!(repo.operation()?, Some(Operation::Rebase | Operation::Am | Operation::Pick));
    if !is_untraced {
        message = without_stale(&message, trailers);
    }
    write_with(repo, file, &message, trailers)
}

/// For `prepare-commit-msg`, while a rebase makes one commit of the `combined` ones. Git drops a fixup's message.
pub fn for_combined(workspace: &Workspace, combined: &[ObjectId], hook_args: &[OsString]) -> Result<()> {
    let repo = &workspace.repo;
    let file = hook_args.first().map(|file| repo.root().join(file));
    let Some((file, head)) = file.zip(repo.head()?).filter(|_| workspace.config.commit.trailers) else {
        return Ok(());
    };
    let tracker = Tracker::open(repo, &workspace.config)?;
    let earlier = follow::with_stand_ins(combined, &repo.rebase_stand_ins());
    let parent = repo.commit(head)?.parents.first().copied();
    let trailers =
        Vec::from_iter(left_of(&tracker, &earlier, Vec::new(), parent, &check::staged(&tracker)?)?);
    write_with(repo, &file, &without_stale(&fs::read(&file)?, &trailers), &trailers)
}

fn write_with(repo: &Repo, file: &Path, message: &[u8], trailers: &[String]) -> Result<()> {
    // Git sets this editor for a message that will not be edited, and so has no comments.
    let is_edited = std::env::var_os("GIT_EDITOR").is_none_or(|editor| editor != ":");
    let comment = if is_edited { repo.commented("-")?.first().copied() } else { None };
    let (text, advice) = message.split_at(comment.map_or(message.len(), |mark| text_length(message, mark)));
    fs::write(file, text)?;
    if !trailers.is_empty() && !text.trim_ascii().is_empty() {
        repo.add_trailers(file, trailers)?;
    }
    Ok(fs::write(file, [&fs::read(file)?[..], advice].concat())?)
}

/// How much of a message to be edited comes before git's closing comments, which start with `mark`.
fn text_length(message: &[u8], mark: u8) -> usize {
    let above_diff = &message[..message.find(SCISSORS).unwrap_or(message.len())];
    let is_advice = |line: &&[u8]| line[0] == mark || line.trim_ascii().is_empty();
    above_diff.len()
        - above_diff.lines_with_terminator().rev().take_while(is_advice).map(<[u8]>::len).sum::<usize>()
}
