//! What became of each note that `export` made.

use serde::Serialize;

use crate::history::git_ai::NOTES;
use crate::model::{ObjectId, counted};
use crate::report::style;

#[derive(Serialize)]
pub struct Note {
    pub commit: ObjectId,
    #[serde(rename = "note")]
    pub text: String,
    /// `None` if it was only to be printed.
    pub outcome: Option<NoteOutcome>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum NoteOutcome {
    Written,
    Unchanged,
    /// The commit has a note that we did not write, and keeps it.
    Foreign,
}

fn with(notes: &[Note], outcome: NoteOutcome) -> Vec<String> {
    notes.iter().filter(|note| note.outcome == Some(outcome)).map(|note| note.commit.short()).collect()
}

pub fn written(notes: &[Note]) -> String {
    let (new, same) = (with(notes, NoteOutcome::Written).len(), with(notes, NoteOutcome::Unchanged).len());
    let same = if same == 0 { String::new() } else { format!("; {same} already there") };
    format!("Wrote {} to {NOTES}{same}.\n", counted(new, "note"))
}

/// For standard error.
pub fn remarks(notes: &[Note]) -> String {
    const MOST_NAMED: usize = 10;
    let mut text = String::new();
    let foreign = with(notes, NoteOutcome::Foreign);
    if !foreign.is_empty() {
        let more = if foreign.len() > MOST_NAMED { ", ..." } else { "" };
        let named = foreign[..foreign.len().min(MOST_NAMED)].join(", ");
        let count = counted(foreign.len(), "note");
        text += &style::note(format!("kept {count} that saiguard did not write here: {named}{more}"));
    }
    if !with(notes, NoteOutcome::Written).is_empty() {
        text += &style::note(format!("notes stay on this machine until `git push <remote> {NOTES}`"));
    }
    text
}
