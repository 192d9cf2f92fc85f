//! Cuts the edits in a fixer's pen into a verified patch.

use std::collections::BTreeMap;

use anyhow::{Result, bail};

use super::{Finding, Session};
use crate::git::{Filters, ObjectKind, Repo};
use crate::model::{Entry, Failure, ObjectId, RepoPath, counted, printable};
use crate::ops::patches::{self, Candidate, Options};
use crate::report::saipen::Cut;
use crate::saipen::outbox::{self, Outbox, Status};
use crate::saipen::text::{clipped, typed};
use crate::saipen::{Dialect, Id, Lock, NewEntry, Pen, Sub, Version, Workspace};
use crate::sandbox::sha256_hex;
use crate::verify::{CheckResult, On, Outcome, Verdict};

/// A file of the pen that differs from its original.
#[derive(PartialEq)]
struct Edit {
    path: RepoPath,
    old: Option<Version>,
    new: Option<Version>,
}

impl Session {
    /// `finding` describes the patch; what it leaves out is as in the draft that it replaces.
    pub fn cut(&self, named: Option<&str>, finding: &Finding, options: &Options) -> Result<Cut> {
        let sub = self.kitchen_of(named.or(self.only_busy_pen().as_deref()))?;
        let (tree, dialect) = (self.working_tree()?, self.workspace.dialect()?);
        let (repo, pen) = (&tree.repo, Pen::of(&sub)?);
        let edits = edits(repo, &sub, &pen)?;
        let diff = diff(repo, &edits)?;
        if diff.is_empty() {
            bail!(
                Failure::refused(format!("nothing in the pen of '{}' has changed", printable(&sub.name)))
                    .hint(format!(
                        "copy files with `saiguard sub pen {} <path>`, and edit the copies in {}/",
                        printable(&sub.name),
                        self.workspace.shown(&pen.folder())
                    ))
            );
        }
        let refs: Vec<String> = edits.iter().map(|edit| edit.path.to_string()).collect();
        let before = sub.outbox()?;
        let draft = last_draft(&before, pen.draft());
        let said = |key: &str| draft.and_then(|draft| draft.text(key).filter(|text| *text != draft.title));
        let (summary, details, severity) = (said("summary"), said("details"), said("severity"));
        let title = draft.filter(|draft| draft.title != default_title(&draft.list("main_project_refs")));
        let title = title.map_or_else(|| default_title(&refs), |draft| draft.title.clone());
        let finding = Finding {
            title: if finding.title.is_empty() { &title } else { finding.title },
            summary: finding.summary.or(summary.as_deref()),
            details: finding.details.or(details.as_deref()),
            severity: finding.severity.or(severity.as_deref()),
            critical: finding.critical || draft.is_some_and(outbox::Entry::is_critical),
            refs,
        };
        // Bad text is refused before the checks, not after them.
        typed("title", finding.title)?;
        let (base, freshness) = (base(repo, &pen, &edits)?, self.freshness(&sub)?);
        let candidate = Candidate::from_text(format!("the pen of {}", sub.name), diff.clone(), base);
        let mut outcome = patches::verify(&tree, &[candidate], options)?.remove(0);
        let status = if outcome.verdict == Verdict::Pass { Status::Ready } else { Status::Draft };

        let lock = self.lock()?;
        let mut pen = Pen::of(&sub)?;
        let (outbox, reused) = without_draft(sub.outbox()?, pen.draft());
        let id = reused.map_or_else(|| self.next_entry(&sub, &outbox, &dialect.prefix(&sub.name)), Ok)?;
        let mut entry = finding.entry(&id, &status)?;
        for (key, value) in &freshness {
            entry.field(key, value);
        }
        if dialect == Dialect::Upstream {
            (entry.field("coverage", finding.ref_list()).field("payload", "the patch below"))
                .field("instructions", format!("saiguard patch apply {}/{id}", sub.name));
        }
        entry.field("verified", verified(&outcome)).field_if_any("base_head", base);
        attach(&lock, &sub, &outbox, &mut entry, (&id, &diff))?;
        self.append_entry(&lock, &sub, &outbox, &entry)?;
        if status == Status::Ready {
            // A file that was edited further while the checks ran stays.
            let is_unchanged =
                |edit: &&Edit| pen.versions(&edit.path).is_ok_and(|(_, copy)| copy == edit.new);
            let paths: Vec<_> = edits.iter().filter(is_unchanged).map(|edit| &edit.path).collect();
            pen.release(&lock, &paths)?;
        } else {
            pen.remember_draft(&lock, id.to_string())?;
        }
        (outcome.id, outcome.sub) = (id.to_string(), Some(sub.name));
        let deleted = edits.into_iter().filter(|edit| edit.new.is_none()).map(|edit| edit.path).collect();
        Ok(Cut { id, status, outcome, deleted })
    }

    fn only_busy_pen(&self) -> Option<String> {
        let is_busy =
            |sub: &Sub| Pen::of(sub).and_then(|pen| pen.paths()).is_ok_and(|paths| !paths.is_empty());
        let mut busy = self.workspace.subs().into_iter().filter(|sub| self.sub.is_none() && is_busy(sub));
        busy.next().filter(|_| busy.next().is_none()).map(|sub| sub.name)
    }
}

fn default_title(paths: &[String]) -> String {
    clipped(&format!("Change {}", paths.join(", ")), 100)
}

fn edits(repo: &Repo, sub: &Sub, pen: &Pen) -> Result<Vec<Edit>> {
    let (mut edits, mut uncopied) = (Vec::new(), Vec::new());
    for path in pen.paths()? {
        let (mut old, new) = pen.versions(&path)?;
        if old.is_none() {
            // Either a new file, or one that was copied by hand.
            old = Pen::read(&repo.absolute(&path))?;
            uncopied.push(path.clone());
        }
        if old != new {
            edits.push(Edit { path, old, new });
        }
    }
    // Running the copies leaves such things as `__pycache__` among them.
    let litter = repo.ignored(&uncopied.iter().collect::<Vec<_>>())?;
    edits.retain(|edit| !litter.contains(&edit.path));
    for Edit { path, old, .. } in &edits {
        if Workspace::has_path(path) {
            bail!(
                Failure::refused(format!(
                    "the pen holds '{path}', and a sub's patch may not change the workspace"
                ))
                .hint("take it out of the pen, and ask for that change with `saiguard sub report`")
            );
        }
        if old.is_some() && uncopied.contains(path) && pen.predates(path, &repo.absolute(path)) {
            bail!(
                Failure::refused(format!("'{path}' has changed since it was put in the pen by hand, and the patch would undo that"))
                    .hint(format!(
                        "move your copy out of the pen, take a fresh one with `saiguard sub pen {} <path>`, and make your edits there",
                        printable(&sub.name)
                    ))
            );
        }
    }
    Ok(edits)
}

/// Between the files as git would store them.
fn diff(repo: &Repo, edits: &[Edit]) -> Result<Vec<u8>> {
    let (mut filters, head) = (Filters::new(repo), repo.tree_of(repo.head()?)?);
    let mut sides = [BTreeMap::new(), BTreeMap::new()];
    for Edit { path, old, new } in edits {
        let committed =
            repo.entry(head, path)?.filter(|entry| entry.mode.is_file()).map(|entry| repo.blob(entry.id));
        let stored_with_crlf =
            committed.transpose()?.is_some_and(|bytes| bytes.windows(2).any(|pair| pair == b"\r\n"));
        for (side, version) in sides.iter_mut().zip([old, new]) {
            if let Some((mode, bytes)) = version {
                let id = repo
                    .write_object(ObjectKind::Blob, &filters.clean(path, bytes.clone(), stored_with_crlf)?)?;
                side.insert(path.clone(), Some(Entry { mode: *mode, id }));
            }
        }
    }
    let empty = repo.write_object(ObjectKind::Tree, b"")?;
    repo.patch_between(repo.tree_with(empty, &sides[0])?, repo.tree_with(empty, &sides[1])?)
}

/// HEAD, unless one of the files has changed there since it was copied: then the commit that it was copied at.
fn base(repo: &Repo, pen: &Pen, edits: &[Edit]) -> Result<Option<ObjectId>> {
    let head = repo.head()?;
    for Edit { path, .. } in edits {
        let at = |commit: Option<ObjectId>| repo.entry(repo.tree_of(commit)?, path);
        let then = pen.head_when_copied(path).filter(|then| Some(*then) != head);
        if then.is_some() && at(then).ok().is_some_and(|entry| at(head).ok() != Some(entry)) {
            return Ok(then);
        }
    }
    Ok(head)
}

fn last_draft<'a>(outbox: &'a Outbox, id: Option<&str>) -> Option<&'a outbox::Entry> {
    outbox.entries.iter().find(|entry| id == Some(entry.id.as_str()) && entry.status() == Status::Draft)
}

/// The last cut's entry gives way to the next, as long as it is a draft.
fn without_draft(outbox: Outbox, draft: Option<&str>) -> (Outbox, Option<Id>) {
    let Some(entry) = last_draft(&outbox, draft) else {
        return (outbox, None);
    };
    let rest = [&outbox.bytes()[..entry.range.start], &outbox.bytes()[entry.range.end..]].concat();
    (Outbox::parse(rest), Id::parse(&entry.id))
}

/// In upstream's form, which the specification's prose allows too.
fn verified(outcome: &Outcome) -> String {
    let word = match outcome.verdict {
        Verdict::Pass => "PASS",
        Verdict::Fail | Verdict::Timeout => "FAIL",
        _ => "BLOCKED",
    };
    let runs = outcome.checks.iter().map(|run| match run.result {
        CheckResult::Passed => format!("`{}` passed", run.command),
        CheckResult::Failed(code) => format!(
            "`{}` failed{}",
            run.command,
            code.map_or(String::new(), |code| format!(" (exit {code})"))
        ),
        CheckResult::TimedOut => format!("`{}` timed out", run.command),
    });
    let ground = if outcome.on == On::Worktree { "the working tree" } else { "HEAD" };
    let tried = format!("{} with {} on {ground}", outcome.verdict, counted(outcome.checks.len(), "check"));
    format!("{word} -- {}", [tried].into_iter().chain(runs).collect::<Vec<_>>().join("; "))
}

/// Inline where that keeps every byte, and otherwise as a file that the entry names.
fn attach(
    lock: &Lock,
    sub: &Sub,
    outbox: &Outbox,
    entry: &mut NewEntry,
    (id, diff): (&Id, &[u8]),
) -> Result<()> {
    if let Some(text) = NewEntry::fits_inline(diff).filter(|_| !outbox.bytes().contains(&b'\r')) {
        entry.inline_patch(text);
        return Ok(());
    }
    let name = format!("kitchen/{id}.patch");
    entry.field("patch", format!("{name} -- sha256:{}", sha256_hex(diff)));
    lock.write(&sub.folder.join(name), diff)
}
