//! `commit.trailers`: names a commit's agents, and the commits that they worked from, in its message.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs;

use anyhow::Result;
use bstr::ByteSlice;

use super::with_records;
use crate::history::Author;
use crate::model::ObjectId;
use crate::ops::{Workspace, check, own_hooks};
use crate::tracker::FileSummary;

/// The trailers for a commit of `changes` that also holds the `earlier` commits, as an amendment or a squash does.
pub fn list(workspace: &Workspace, changes: &[FileSummary], earlier: &[ObjectId]) -> Result<Vec<String>> {
    if !workspace.config.commit.trailers {
        return Ok(Vec::new());
    }
    let mut authors: Vec<Author> =
        changes.iter().flat_map(|file| &file.changes).map(|change| Author::of(&change.credit)).collect();
    if !earlier.is_empty() {
        with_records(workspace, |records| {
            for commit in earlier {
                let parts = records.authorship(*commit)?.into_iter().flat_map(|authorship| authorship.parts);
                authors.extend(parts.map(|part| Author::clone(&part.author)));
            }
            Ok(())
        })?;
    }
    let mut trailers = BTreeSet::new();
    for author in authors.iter().filter(|author| author.is_certain()) {
        let sub = author.sub().and_then(|sub| sub.parse().ok());
        trailers.extend(author.owner.agents().into_iter().chain(&sub).map(|agent| format!("Agent: {agent}")));
        trailers.extend(author.base_head.map(|base| format!("Base-Head: {base}")));
    }
    Ok(trailers.into_iter().collect())
}

/// For `prepare-commit-msg`, with its arguments. If the message is yet to be typed the trailers go in as
/// comments: git gives up a commit whose message is left empty, and they would pass for a message.
pub fn for_staged(workspace: &Workspace, earlier: &[ObjectId], hook_args: &[OsString]) -> Result<()> {
    let repo = &workspace.repo;
    let (mut tracker, me) = workspace.open()?;
    let (staged, hooks_ran) = (check::staged(&tracker)?, own_hooks::ran_for_this_commit(&tracker, &me)?);
    let changes = check::contents(&mut tracker, &me, &staged, hooks_ran)?;
    drop(tracker);
    let trailers = &list(workspace, &changes, earlier)?;
    let Some(file) = &hook_args.first().filter(|_| !trailers.is_empty()).map(|file| repo.root().join(file))
    else {
        return Ok(());
    };
    let message = fs::read(file)?;
    if hook_args.get(1).is_some_and(|source| source != "template") {
        return if message.trim_ascii().is_empty() { Ok(()) } else { repo.add_trailers(file, trailers) };
    }
    let comments = repo.commented(&trailers.join("\n"))?;
    let is_text = |line: &&[u8]| line.first() != comments.first();
    let (text, rest) =
        message.split_at(message.lines_with_terminator().take_while(is_text).map(<[u8]>::len).sum());
    Ok(fs::write(file, [text, b"\n", &comments, rest].concat())?)
}
