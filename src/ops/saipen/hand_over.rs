//! Writes a sub's results into its OUTBOX.

use anyhow::{Result, bail};

use super::Session;
use crate::git::Repo;
use crate::model::Failure;
use crate::report::saipen::Logged;
use crate::saipen::outbox::{Outbox, Status};
use crate::saipen::text::{typed, typed_if_any};
use crate::saipen::{BOARD, Dialect, FOLDER, Id, LOG, Lock, NewEntry, STATE, Sub, freshness};

#[derive(Default)]
pub struct Finding<'a> {
    pub title: &'a str,
    pub summary: Option<&'a str>,
    pub details: Option<&'a str>,
    pub refs: Vec<String>,
    pub critical: bool,
    /// `P0` to `P2`.
    pub severity: Option<&'a str>,
}

impl Finding<'_> {
    /// The fields that the specification gives every entry.
    pub(super) fn entry(&self, id: &Id, status: &Status) -> Result<NewEntry> {
        let title = typed("title", self.title)?;
        let mut entry = NewEntry::new(id, &title);
        (entry.field("status", status))
            .field("summary", typed_if_any("summary", self.summary)?.unwrap_or(title))
            .field("main_project_refs", self.ref_list())
            .field("critical", self.critical)
            .field_if_any("severity", self.severity.map(str::to_uppercase))
            .field_if_any("details", typed_if_any("details", self.details)?);
        Ok(entry)
    }

    pub(super) fn ref_list(&self) -> String {
        format!("[{}]", self.refs.join(", "))
    }
}

impl Session {
    /// Adds a finding to the actor's OUTBOX, or to that of the sub `named`.
    pub fn report(
        &self,
        named: Option<&str>,
        finding: &Finding,
        status: &Status,
        is_systemic: bool,
    ) -> Result<Logged> {
        let (sub, dialect) = (self.kitchen_of(named)?, self.workspace.dialect()?);
        let freshness = if dialect == Dialect::Upstream { self.freshness(&sub)? } else { Vec::new() };
        let (lock, outbox) = (self.lock()?, sub.outbox()?);
        let prefix = if is_systemic { "SYS".to_owned() } else { dialect.prefix(&sub.name) };
        let id = self.next_entry(&sub, &outbox, &prefix)?;
        let mut entry = finding.entry(&id, status)?;
        for (key, value) in &freshness {
            entry.field(key, value);
        }
        if dialect == Dialect::Upstream {
            (entry.field("coverage", finding.ref_list()).field("payload", "this finding"))
                .field(
                    "verified",
                    if *status == Status::Ready { "PASS -- on the sub's word" } else { "BLOCKED -- a draft" },
                )
                .field("instructions", "reproduce the finding, then act on it or reject it");
        }
        self.append_entry(&lock, &sub, &outbox, &entry)?;
        Ok(Logged { summary: format!("{id} is {status}"), id: Some(id), ..Logged::default() })
    }

    /// Entries get pruned, so those that the project has collected count too.
    pub(super) fn next_entry(&self, sub: &Sub, outbox: &Outbox, prefix: &str) -> Result<Id> {
        let log = self.workspace.records(None)?.1.log;
        let collected = log
            .collections()
            .filter_map(|(_, entry)| Id::parse(entry.strip_prefix(&sub.name)?.strip_prefix('/')?));
        Ok(Id::next(prefix, outbox.entries.iter().filter_map(|entry| Id::parse(&entry.id)).chain(collected)))
    }

    /// Those of upstream's fields that this project has the makings of.
    pub(super) fn freshness(&self, sub: &Sub) -> Result<Vec<(&'static str, String)>> {
        let mut fields = vec![("producer", sub.name.clone())];
        if let Ok(repo) = Repo::holding(self.workspace.root())
            && let Some(head) = repo.head()?
        {
            fields.push(("source_head", head.to_string()));
            fields.extend(
                freshness::source_fingerprint(&repo)?.map(|digest| ("source_tree_fingerprint", digest)),
            );
        }
        fields.extend(self.workspace.role_revision(sub).map(|digest| ("role_revision", digest)));
        Ok(fields)
    }

    pub(super) fn append_entry(
        &self,
        lock: &Lock,
        sub: &Sub,
        outbox: &Outbox,
        entry: &NewEntry,
    ) -> Result<()> {
        let named =
            [STATE, BOARD, LOG].into_iter().find(|name| entry.text().contains(&format!("{FOLDER}/{name}")));
        if let Some(name) = named
            && self.workspace.dialect()? == Dialect::Upstream
        {
            bail!(
                Failure::refused(format!("upstream rejects an OUTBOX that holds the path {FOLDER}/{name}"))
                    .hint(format!("call it \"the project's {name}\""))
            );
        }
        lock.write(&sub.location().path, outbox.with_entry_appended(entry.text().as_bytes()))
    }
}
