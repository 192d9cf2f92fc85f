//! `export`: authorship in the formats that other tools read, and as git notes that travel with the commits.

use anyhow::Result;

use super::with_records;
use crate::git::{LoggedCommit, ObjectKind, Walk};
use crate::history::{Authorship, Source, check_note, git_ai};
use crate::model::ObjectId;
use crate::ops::Workspace;
use crate::report::history::export::{Note, NoteOutcome};

/// The commits of `walk` in which an agent is known to have had a hand, oldest first.
pub fn commits(workspace: &Workspace, walk: &Walk) -> Result<Vec<(LoggedCommit, Authorship)>> {
    let commits = workspace.repo.commits(walk)?;
    with_records(workspace, |records| {
        let mut known = Vec::new();
        for commit in commits.into_iter().rev() {
            let mut authorship = records.authorship(commit.id)?;
            if let Some(authorship) = &mut authorship {
                check_note(&workspace.repo, commit.id, authorship)?;
            }
            known.extend(authorship.filter(|it| it.certain().next().is_some()).map(|it| (commit, it)));
        }
        Ok(known)
    })
}

/// A note for each commit of `walk` that the ledger knows an agent of.
pub fn notes(workspace: &Workspace, walk: &Walk) -> Result<Vec<Note>> {
    let note = |(commit, authorship): (LoggedCommit, Authorship)| {
        let text = git_ai::write(&authorship, commit.id).filter(|_| authorship.source == Source::Ledger)?;
        Some(Note { commit: commit.id, text, outcome: None })
    };
    Ok(commits(workspace, walk)?.into_iter().filter_map(note).collect())
}

/// Puts `notes` under `refs/notes/ai`, except where a commit has a note that we did not write.
pub fn write_notes(workspace: &Workspace, notes: &mut [Note]) -> Result<()> {
    let repo = &workspace.repo;
    let tip = repo.reference(git_ai::NOTES)?;
    let tree = repo.tree_of(tip)?;
    with_records(workspace, |records| {
        let ledger = records.shared();
        ledger.require_writable()?;
        for note in &mut *notes {
            let blob = repo.hash_object(ObjectKind::Blob, note.text.as_bytes())?;
            note.outcome = Some(match repo.note(tree, note.commit)? {
                Some(present) if present == blob => NoteOutcome::Unchanged,
                Some(present) if !ledger.wrote_note(present)? => NoteOutcome::Foreign,
                _ => {
                    ledger.remember_note(blob)?;
                    NoteOutcome::Written
                }
            });
        }
        records.save()
    })?;
    let new = notes.iter().filter(|note| note.outcome == Some(NoteOutcome::Written));
    let new: Vec<(ObjectId, &str)> = new.map(|note| (note.commit, note.text.as_str())).collect();
    if new.is_empty() {
        return Ok(());
    }
    repo.put_notes(git_ai::NOTES, tip, "Notes added by 'saiguard export'\n", &new)
}
