//! The patches that wait in subs' OUTBOX files, with their verdicts.

use std::fmt::Write;

use super::Review;
use super::html::{Escaped, command};
use crate::model::{counted, printable, shell_word};
use crate::report::patches::{Listed, facts, state};
use crate::saipen::outbox::Status;
use crate::verify::Verdict;

pub fn is_ready(patch: &Listed) -> bool {
    patch.entry.as_ref().is_some_and(|entry| entry.status() == Status::Ready)
}

/// Its verdict, or how it fits while the checks have not run on it; and the `patch` command that moves it on.
pub fn standing(patch: &Listed) -> (&'static str, &'static str) {
    match (patch.outcome.as_ref().map_or("", state), patch.checked) {
        ("applies" | "needs-worktree", Some(Verdict::Pass)) => ("pass", "apply"),
        ("applies" | "needs-worktree", Some(verdict)) => (verdict.as_str(), "verify"),
        ("applies" | "needs-worktree", None) => ("unchecked", "verify"),
        (state, _) => (state, "show"),
    }
}

pub fn next_step(patch: &Listed) -> String {
    format!("saiguard patch {} {}", standing(patch).1, shell_word(patch.name()))
}

pub fn write(page: &mut String, review: &Review) {
    if review.patches.is_empty() && review.unreadable.is_empty() {
        return;
    }
    *page += "<section id=\"patches\"><h2>Pending patches</h2><table class=\"card\">\n";
    for patch in &review.patches {
        let Some((outcome, entry)) = patch.outcome.as_ref().zip(patch.entry.as_ref()) else { continue };
        let mut remarks = vec![printable(entry.status().as_str())];
        remarks.extend((!outcome.files.is_empty()).then(|| counted(outcome.files.len(), "file")));
        remarks.extend(outcome.base_head.map(|base| format!("base {}", base.short())));
        remarks.extend(facts(outcome));
        let (verdict, _) = standing(patch);
        let _ = writeln!(
            page,
            "<tr><td><span class=\"verdict {verdict}\">{verdict}</span><td class=\"wide\"><b>{}</b> {}<div class=\"dim\">{}</div><td>{}",
            Escaped(printable(patch.name())),
            Escaped(printable(&entry.title)),
            Escaped(remarks.join(" · ")),
            command(&next_step(patch))
        );
    }
    for fault in &review.unreadable {
        let verdict = "<span class=\"verdict invalid\">unreadable</span>";
        let _ = writeln!(page, "<tr><td>{verdict}<td class=\"wide\" colspan=\"2\">{}", Escaped(fault));
    }
    *page += "</table></section>\n";
}
