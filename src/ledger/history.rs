//! What is remembered for the sake of history, besides the commits' records.

use anyhow::Result;

use super::Ledger;
use crate::model::ObjectId;

impl Ledger {
    /// The commits that were recorded last, latest first.
    pub fn recent_commits(&self, most: u32) -> Result<Vec<ObjectId>> {
        let sql = "SELECT id FROM commits ORDER BY rowid DESC LIMIT ?";
        let ids = self.all(sql, [most], |row| Ok(ObjectId::from_bytes(row.get_ref(0)?.as_bytes()?)))?;
        Ok(ids.into_iter().flatten().collect())
    }

    /// Whether `blob` is a git note that we wrote.
    pub fn wrote_note(&self, blob: ObjectId) -> Result<bool> {
        Ok(self.get::<()>(&format!("note {blob}"))?.is_some())
    }

    pub fn remember_note(&self, blob: ObjectId) -> Result<()> {
        self.set(&format!("note {blob}"), &())
    }
}
