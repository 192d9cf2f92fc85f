//! Reads a file that someone may be writing at this moment.
//!
//! Most programs empty a file and then fill it. Believing what is there in between would make everyone's
//! lines vanish, and come back as somebody else's.

use std::time::Duration;

use anyhow::Result;

use super::Tracker;
use super::attribution::effect_on;
use super::observe::Candidate;
use crate::model::{RepoPath, Timestamp};
use crate::platform::FileStamp;
use crate::weave::{Body, Content, FileWeave};

/// On a busy machine, a writer may be held up this long.
const PATIENCE: Duration = Duration::from_secs(1);
/// A write that is under way has got to a multiple of this.
const PAGE: u64 = 4096;

impl Tracker<'_> {
    pub(super) fn read_candidate(
        &mut self,
        candidate: &Candidate,
        known: &FileWeave,
    ) -> Result<Option<Content>> {
        let (path, started) = (&candidate.path, Timestamp::now());
        if !candidate.exists {
            return Ok(None);
        }
        loop {
            let before = self.stat(path)?;
            let content = self.read_working(path, known, candidate.listed)?;
            let (Some(after), now) = (self.stat(path)?, Timestamp::now()) else { return Ok(content) };
            let changed = before.as_ref().map(FileStamp::of) != Some(FileStamp::of(&after));
            let looks_cut = after.len() % PAGE == 0
                && matches!(content, Some(Content { body: Body::Text(_), .. }))
                && known.weave().lines().iter().any(crate::weave::Line::is_visible)
                && after.modified().is_ok_and(|at| now.since(at.into()) < PATIENCE)
                && !self.writer_has_finished(path);
            if !(changed || looks_cut) || now.since(started) > PATIENCE {
                return Ok(content);
            }
            std::thread::sleep(Duration::from_millis(1));
        }
    }

    /// Whether only calls that are now closing are known to write `path`.
    fn writer_has_finished(&self, path: &RepoPath) -> bool {
        let mut writers = self.calls.iter().filter(|call| effect_on(call, path).is_some()).peekable();
        writers.peek().is_some()
            && writers.all(|call| self.closing.contains(&call.key))
            && !self.is_being_edited(path)
    }
}
