//! Finds results that a sub meant to hand over, but that no entry of its OUTBOX holds or says clearly.

use bstr::ByteSlice;

use super::{Entry, Outbox, Status};
use crate::saipen::text::clipped;

impl Entry {
    /// What `critical` says, if that is neither yes nor no.
    fn unclear_criticality(&self) -> Option<String> {
        let is_no = |word: &String| matches!(&*word.to_lowercase(), "false" | "no" | "none" | "n/a" | "-");
        self.word("critical").filter(|word| !self.is_critical() && !is_no(word))
    }

    /// A ticket too many is seen and closed, where a critical finding in the inbox is missed.
    pub fn may_be_critical(&self) -> bool {
        self.is_critical() || self.unclear_criticality().is_some()
    }

    /// Why collecting may not do with this entry what its sub meant.
    pub fn doubt(&self) -> Option<String> {
        let doubt = match self.status() {
            Status::Other(word) if word.is_empty() => "has no status, so it is not collected".to_owned(),
            Status::Other(word) => {
                format!("has the unknown status '{}', so it is not collected", clipped(&word, 40))
            }
            Status::Ready => {
                format!(
                    "says `critical: {}`, which is taken for true",
                    clipped(&self.unclear_criticality()?, 40)
                )
            }
            _ => return None,
        };
        Some(format!("OUTBOX.md:{}: {} {doubt}", self.line, self.id))
    }
}

impl Outbox {
    /// `unread`, as messages.
    pub fn unread_notes(&self) -> impl Iterator<Item = String> {
        self.unread().into_iter().map(|(line, cause)| format!("OUTBOX.md:{line}: {cause}"))
    }

    /// Why some `ready` status belongs to no entry, with its line. Nobody would ever collect it.
    pub fn unread(&self) -> Vec<(usize, &'static str)> {
        let bytes = self.bytes();
        let is_read = |at: usize| {
            let entry = self.entries.iter().rev().find(|entry| entry.range.start <= at);
            let field = entry.and_then(|entry| {
                Some((entry, entry.fields.iter().find(|field| field.range.contains(&at))?))
            });
            field.is_some_and(|(entry, field)| field.key != "status" || entry.field("status") == Some(field))
        };
        let is_commented = |at: usize| bytes[..at].rfind("\n<!--") > bytes[..at].rfind("-->");
        let found = bytes
            .find_iter("- **status:** ready")
            .filter(|at| bytes[..*at].ends_with(b"\n") || bytes[..*at].ends_with(b"\r"));
        let cause = "a ready entry cannot be read, because it has no heading such as `## HUNT-001: title`";
        let unread = found.filter(|at| !is_read(*at) && !is_commented(*at));
        unread.map(|at| (bytes[..at].find_iter("\n").count() + 1, cause)).collect()
    }
}
