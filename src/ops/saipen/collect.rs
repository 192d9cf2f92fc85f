//! Takes the subs' ready entries into the project.
//!
//! An entry is collected once the log says so. Its inbox line is written before that and its status after,
//! and both can be done again, so a kill at any point loses and repeats nothing.

use std::collections::{HashMap, HashSet};

use anyhow::Result;

use super::Session;
use crate::model::{Timestamp, printable};
use crate::ops::patches::{self, Candidate, Checks, Options};
use crate::report::saipen::Collected;
use crate::saipen::outbox::{Entry, Outbox, Status};
use crate::saipen::text::{clipped, escape, one_line};
use crate::saipen::{
    Desk, Dialect, Document, Key, Lock, Manifest, Receipts, Step, Sub, Verb, Workspace, read_if_there,
    templates,
};
use crate::verify::{Outcome, Verdict};

/// The most characters of an entry's title or summary that the board and the inbox get.
const LONGEST: usize = 300;

/// By sub and entry identity.
type Verdicts = HashMap<(String, String), Outcome>;

impl Session {
    /// The subs `named`, or all.
    pub fn collectable(&self, named: &[String]) -> Result<Vec<Sub>> {
        self.require_main("collect")?;
        let mut subs = named.iter().map(|name| self.workspace.sub(name)).collect::<Result<Vec<_>>>()?;
        subs.sort_by(|a, b| a.name.cmp(&b.name));
        subs.dedup();
        Ok(if named.is_empty() { self.workspace.subs() } else { subs })
    }

    /// A message for each result that `collect` cannot read, or not for certain.
    pub fn unreadable(subs: &[Sub]) -> Result<Vec<String>> {
        let mut notes = Vec::new();
        for sub in subs {
            let outbox = sub.outbox()?;
            let found = outbox.unread_notes().chain(outbox.entries.iter().filter_map(Entry::doubt));
            notes.extend(found.map(|note| printable(format!("{}: {note}", sub.name))));
        }
        Ok(notes)
    }

    /// Every ready entry of `subs`. With `apply`, each patch that passes goes into the working tree.
    pub fn collect(&self, subs: &[Sub], options: &Options, apply: bool) -> Result<Vec<Collected>> {
        // Checks take long, and nobody could log anything if they ran under the lock.
        let verdicts = self.verify_new_patches(subs, options)?;
        let mut collected = self.take_in(subs, verdicts)?;
        let may_pass =
            |item: &Collected| item.outcome.as_ref().is_none_or(|outcome| outcome.verdict == Verdict::Pass);
        let mut batch = patches::Batch::default();
        for item in collected.iter_mut().filter(|item| apply && !item.is_reviewed && may_pass(item)) {
            let (tree, candidate) =
                (self.working_tree()?, || Candidate::from_entry(&item.sub.location(), &item.entry));
            // No check would notice a patch that rewrites the state, the log or another sub's findings.
            let changes = patches::show(&tree, candidate(), None)?.changes.unwrap_or_default();
            item.changes_workspace = changes.into_keys().find(Workspace::has_path);
            if item.changes_workspace.is_some() {
                continue;
            }
            let applied = batch.apply(&tree, &candidate(), options, Checks::Run)?;
            (item.is_reviewed, item.applied) = (applied.is_reviewed, Some(applied));
        }
        Ok(collected)
    }

    fn verify_new_patches(&self, subs: &[Sub], options: &Options) -> Result<Verdicts> {
        let receipts = Receipts::of(&self.workspace.records(None)?.1.log, &self.workspace.manifest()?);
        let (mut keys, mut candidates) = (Vec::new(), Vec::new());
        for sub in subs {
            for (entry, identity) in ready(&sub.outbox()?) {
                if entry.patch().is_some() && receipts.find(&sub.name, &identity).is_none() {
                    candidates.push(Candidate::from_entry(&sub.location(), entry));
                    keys.push((sub.name.clone(), identity));
                }
            }
        }
        if candidates.is_empty() {
            return Ok(Verdicts::new());
        }
        Ok(keys.into_iter().zip(patches::verify(&self.working_tree()?, &candidates, options)?).collect())
    }

    fn take_in(&self, subs: &[Sub], mut verdicts: Verdicts) -> Result<Vec<Collected>> {
        let lock = self.lock()?;
        let mut desk = Desk::open(&lock, None)?;
        let mut manifest = self.workspace.manifest()?;
        let mut receipts = Receipts::of(&desk.records.log, &manifest);
        let mut next = desk.records.next_ticket();
        let (first_new, mut collected) = (next.number, Vec::new());
        for sub in subs {
            for (entry, identity) in ready(&sub.outbox()?) {
                let (has_patch, receipt) =
                    (entry.patch().is_some(), receipts.find(&sub.name, &identity).cloned());
                let outcome = verdicts.remove(&(sub.name.clone(), identity.clone()));
                let (ticket, is_reviewed) = match &receipt {
                    Some(receipt) => {
                        // The ticket of an entry's twin in this same run is not on the board yet.
                        let is_twin = receipt.ticket.as_ref().is_some_and(|id| id.number >= first_new);
                        (
                            receipt.ticket.clone(),
                            !has_patch || (!is_twin && receipt.is_closed(&desk.records.board)),
                        )
                    }
                    // It became ready while the checks ran, and waits for the next run.
                    None if has_patch && outcome.is_none() => continue,
                    None if has_patch || entry.may_be_critical() => {
                        let is_in = outcome
                            .as_ref()
                            .is_some_and(|outcome| outcome.verdict == Verdict::AlreadyApplied);
                        (Some(next.take()), !has_patch || is_in)
                    }
                    None => (None, true),
                };
                receipts.add(&sub.name, &identity, ticket.clone());
                let (sub, entry, is_new) = (sub.clone(), entry.clone(), receipt.is_none());
                collected.push(Collected {
                    sub,
                    entry,
                    ticket,
                    is_new,
                    is_reviewed,
                    outcome,
                    applied: None,
                    changes_workspace: None,
                    identity,
                });
            }
        }

        let (new, dialect) = (|| collected.iter().filter(|item| item.is_new), desk.records.dialect);
        self.add_to_inbox(&lock, dialect, new().filter(|item| item.ticket.is_none()))?;
        let drafts: Vec<_> = new().map(|item| item.step(dialect).on(item.ticket.as_ref())).collect();
        if !drafts.is_empty() {
            desk.record(&self.actor, &drafts)?;
        }
        if !drafts.is_empty() && dialect == Dialect::Upstream {
            // This is where upstream looks before it collects an entry that is still ready.
            let (waiting, reviewed): (Vec<_>, Vec<_>) = new().partition(|item| !item.is_reviewed);
            for item in reviewed.into_iter().chain(waiting) {
                let value = format!("sha256:{}@{}", item.identity, Timestamp::now().rfc3339());
                manifest.set_last_collect(&item.sub.name, &value);
            }
            lock.write(&self.workspace.subs_folder().join(Manifest::FILE), manifest.to_bytes())?;
        }
        for items in collected.chunk_by(|a, b| a.sub == b.sub) {
            mark_reviewed(&lock, items)?;
        }
        Ok(collected)
    }

    fn add_to_inbox<'a>(
        &self,
        lock: &Lock,
        dialect: Dialect,
        items: impl Iterator<Item = &'a Collected>,
    ) -> Result<()> {
        let mut inbox = Document::parse(
            &read_if_there(&self.workspace.inbox())?.unwrap_or_else(|| templates::INBOX.into()),
        );
        let time = dialect.log_time(Timestamp::now());
        let date = time.split([' ', 'T']).next().unwrap_or_default();
        let undated = |line: &str| line.find(" | ").map(|at| line[at..].to_owned());
        let old: HashSet<String> = inbox.texts().filter_map(|(_, line)| undated(&line)).collect();
        let new: Vec<String> = items.map(Collected::inbox_line).filter(|line| !old.contains(line)).collect();
        if new.is_empty() {
            return Ok(());
        }
        for line in new {
            inbox.push(format!("- {date}{line}"));
        }
        lock.write(&self.workspace.inbox(), inbox.to_bytes())
    }
}

fn ready(outbox: &Outbox) -> impl Iterator<Item = (&Entry, String)> {
    let entries = outbox.entries.iter().filter(|entry| entry.status() == Status::Ready);
    entries.map(|entry| (entry, outbox.identity(entry)))
}

/// `items` are of one sub. Its OUTBOX is read again, so that what it wrote meanwhile stays.
fn mark_reviewed(lock: &Lock, items: &[Collected]) -> Result<()> {
    let (sub, reviewed) = (&items[0].sub, items.iter().filter(|item| item.is_reviewed));
    let marked = sub.outbox()?.with_status_of_all(reviewed.map(|item| &item.entry), &Status::Reviewed);
    marked.map_or(Ok(()), |bytes| lock.write(&sub.location().path, bytes))
}

/// What the inbox, the board and the log get of an entry.
impl Collected {
    fn short_headline(&self) -> String {
        clipped(&self.headline(), LONGEST)
    }

    fn refs(&self) -> String {
        clipped(&one_line(&self.entry.list("main_project_refs").join(", ")), LONGEST)
    }

    /// From after the date.
    fn inbox_line(&self) -> String {
        let summary = self.entry.text("summary").map(|summary| clipped(&one_line(&summary), LONGEST));
        let text = match (self.short_headline(), summary) {
            (title, Some(summary)) if summary != title => format!("{title}: {summary}"),
            (title, _) => title,
        };
        format!(" | source: {} | {} | ref: [{}]", one_line(&self.name()), escape(&text), escape(&self.refs()))
    }

    fn step(&self, dialect: Dialect) -> Step {
        let step = Step::new(Verb::Collect).with(Key::Entry, Some(self.name()));
        let step = step.with(Key::Digest, Some(Receipts::short(&self.identity)));
        if self.ticket.is_none() {
            return step;
        }
        let severity = self.entry.word("severity").map(|word| word.to_uppercase());
        let usual = if self.entry.may_be_critical() { "P1" } else { "P2" };
        let priority =
            severity.as_deref().filter(|word| matches!(*word, "P0" | "P1" | "P2" | "P3")).unwrap_or(usual);
        let verdict = self.outcome.as_ref().map(|outcome| format!("patch: {}", outcome.verdict));
        let refs = Some(self.refs()).filter(|refs| !refs.is_empty());
        let about: Vec<String> =
            [Some(format!("from {}", self.name())), verdict, refs].into_iter().flatten().collect();
        let verify = match self.outcome {
            Some(_) => format!("saiguard patch verify {}", self.name()),
            None => "reproduce the finding, then fix or reject it".to_owned(),
        };
        (step
            .with(Key::Title, Some(format!("[{priority}] {} ({})", self.short_headline(), about.join("; ")))))
        .with(Key::Verify, Some(verify).filter(|_| dialect == Dialect::Upstream))
    }
}
