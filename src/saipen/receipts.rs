//! Which OUTBOX entries have been collected, by us or by upstream. The log is the record of that.

use std::collections::HashMap;

use bstr::ByteSlice;

use super::freshness::Framed;
use super::outbox::{Entry, Outbox};
use super::{Board, Event, Id, Key, Log, Manifest, Section, Step, Verb};

/// How many hex digits of an identity our events keep.
const KEPT: usize = 12;

impl Outbox {
    /// Upstream's digest of all that `entry` says but its status, so a reused id is a new entry.
    pub fn identity(&self, entry: &Entry) -> String {
        let status = entry.field("status").map(|field| field.line - entry.line);
        let lines = self.text_of(entry).lines().enumerate();
        let mut lines: Vec<&[u8]> = lines
            .map(|(index, line)| if Some(index) == status { b"- **status:** ready" } else { line })
            .collect();
        while lines.pop_if(|last| matches!(*last, b"" | b"---")).is_some() {}
        lines.push(b"");
        let fields = ["producer", "source_head", "source_tree_fingerprint", "role_revision"];
        let digest = Framed::new("saipen-sub-collect-v1").part(bstr::join("\n", lines));
        fields.iter().fold(digest, |digest, key| digest.part(entry.text(key).unwrap_or_default())).hex()
    }
}

impl Log {
    /// Our events that took in an entry, each with that entry's name, such as `saihunt/HUNT-001`.
    pub fn collections(&self) -> impl Iterator<Item = (Event<'_>, String)> {
        self.events().filter_map(|event| {
            let entry = collecting(&event)?.get(Key::Entry)?.to_owned();
            Some((event, entry))
        })
    }
}

fn collecting(event: &Event) -> Option<Step> {
    // Few events start so, which spares parsing the rest.
    event.text.starts_with("collect").then(|| Step::of(event))?.filter(|step| step.verb == Verb::Collect)
}

#[derive(Clone, Debug)]
pub struct Receipt {
    /// `None` for an entry that went to the inbox.
    pub ticket: Option<Id>,
}

impl Receipt {
    /// Finished tickets get pruned, so one that has left the board is closed too.
    pub fn is_closed(&self, board: &Board) -> bool {
        let is_closed = |id: &Id| board.ticket(id).is_none_or(|ticket| ticket.is_in(Section::Done));
        self.ticket.as_ref().is_some_and(is_closed) && !board.is_lost()
    }
}

/// By the sub's name in lower case and the start of the entry's identity.
pub struct Receipts(HashMap<(String, String), Receipt>);

impl Receipts {
    pub fn of(log: &Log, manifest: &Manifest) -> Self {
        let mut receipts = Self(HashMap::new());
        for (_, sub) in manifest.entries() {
            if let Some(identity) =
                manifest.last_collect(&sub).as_ref().and_then(|last| last.strip_prefix("sha256:"))
            {
                receipts.add(&sub, identity, None);
            }
        }
        for event in log.events() {
            let step = collecting(&event);
            let ours = step.as_ref().and_then(|step| step.get(Key::Entry).zip(step.get(Key::Digest)));
            let upstreams = || event.text.strip_prefix("collect ")?.split_once("; package_identity=sha256:");
            if let Some((entry, identity)) = ours.or_else(upstreams) {
                receipts.add(entry.split('/').next().unwrap_or_default(), identity, event.ticket_id());
            }
        }
        receipts
    }

    /// The part of `identity` that an event records.
    pub fn short(identity: &str) -> &str {
        identity.get(..KEPT).unwrap_or(identity)
    }

    pub fn add(&mut self, sub: &str, identity: &str, ticket: Option<Id>) {
        self.0.insert((sub.to_lowercase(), Self::short(identity).to_owned()), Receipt { ticket });
    }

    pub fn find(&self, sub: &str, identity: &str) -> Option<&Receipt> {
        self.0.get(&(sub.to_lowercase(), Self::short(identity).to_owned()))
    }
}
