//! The JSON forms that several commands share.

use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use crate::model::{Actor, Credit, Owner, State};
use crate::tracker::FileSummary;
use crate::weave::Change;

/// An agent's name, or null for the person.
pub fn actor(actor: &Actor) -> Value {
    json!(actor.agent())
}

pub fn owner(owner: &Owner, common: bool) -> Value {
    json!({ "state": if common { State::Common } else { owner.state() }, "agents": owner.agents() })
}

/// Adds `more`'s keys to the object `value`.
pub fn extended(mut value: Value, more: Value) -> Value {
    if let (Some(object), Value::Object(more)) = (value.as_object_mut(), more) {
        object.extend(more);
    }
    value
}

pub fn credit(credit: &Credit, common: bool) -> Value {
    let Credit { base_head, evidence, at, ticket, patch, .. } = credit;
    let details = json!({ "base_head": base_head, "evidence": evidence, "at": at.rfc3339(), "ticket": ticket, "patch": patch });
    extended(owner(&credit.owner, common), details)
}

pub fn change(change: &Change, common: bool) -> Value {
    let depends_on: Vec<Value> = change.depends_on.iter().map(|other| owner(other, common)).collect();
    let lines = json!({ "added": change.added, "removed": change.removed, "facts": change.facts, "depends_on": depends_on });
    extended(credit(&change.credit, common), lines)
}

/// A list of files that is turned into JSON one by one: all at once, a large tree would take hundreds of megabytes.
pub struct Files<'a> {
    pub files: &'a [FileSummary],
    /// Further keys for each change.
    pub more: Option<&'a dyn Fn(&Change) -> Value>,
}

impl Serialize for Files<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.files.iter().map(|file| {
            let one = |one: &Change| {
                extended(change(one, file.common), self.more.map_or(Value::Null, |more| more(one)))
            };
            let changes: Vec<Value> = file.changes.iter().map(one).collect();
            json!({ "path": file.path, "renamed_from": file.origin, "changes": changes })
        }))
    }
}

pub fn files(files: &[FileSummary]) -> Files<'_> {
    Files { files, more: None }
}
