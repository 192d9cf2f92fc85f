//! What git says of the commits that a rebase, a squash or a cherry-pick is making anew.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::Write;

use anyhow::Result;
use bstr::ByteSlice;

use super::{Commit, Repo};
use crate::model::ObjectId;

/// Our two lists lie among the rebase's own files, so that they end with it. The shim writes the first.
const AMENDED: &str = "rebase-merge/saiguard-amended";
const STAND_INS: &str = "rebase-merge/saiguard-stand-ins";

#[derive(Clone, Copy, Debug)]
pub struct Rewrite {
    pub old: ObjectId,
    pub new: ObjectId,
}

impl Rewrite {
    /// Reads the lines that `post-rewrite` is given.
    pub fn parse_all(listing: &[u8]) -> Vec<Self> {
        let parse = |line: &[u8]| {
            let mut ids = line.split_str(" ").map(ObjectId::from_hex);
            Some(Self { old: ids.next()??, new: ids.next()?? })
        };
        listing.lines().filter_map(parse).collect()
    }
}

/// A rebase that waits at a conflict or an `edit`.
pub struct RebaseStop {
    /// The commits that are being combined with `stopped_at`, oldest first.
    pub combining: Vec<ObjectId>,
    pub stopped_at: ObjectId,
    /// The new commit that is to be amended, if there is one.
    pub to_amend: Option<ObjectId>,
}

impl Repo {
    fn state_file(&self, name: &str) -> Vec<u8> {
        fs::read(self.git_dir().join(name)).unwrap_or_default()
    }

    fn ids_in(&self, name: &str) -> Vec<ObjectId> {
        self.state_file(name).lines().filter_map(ObjectId::from_hex).collect()
    }

    pub fn rebase_stop(&self) -> Option<RebaseStop> {
        Some(RebaseStop {
            stopped_at: self.ids_in("rebase-merge/stopped-sha").pop()?,
            combining: self.ids_in("rebase-merge/rewritten-pending"),
            to_amend: self.ids_in("rebase-merge/amend").pop(),
        })
    }

    /// The commits that a rebase is combining by itself, oldest first; `None` at a stop, and for other steps.
    pub fn rebase_combining(&self) -> Option<Vec<ObjectId>> {
        let fixups = self.state_file("rebase-merge/current-fixups");
        let last = ObjectId::from_hex(fixups.lines().next_back()?.rsplit_str(" ").next()?)?;
        let earlier = self.ids_in("rebase-merge/rewritten-pending");
        self.rebase_stop().is_none().then(|| earlier.into_iter().chain([last]).collect())
    }

    pub fn rebase_onto(&self) -> Option<ObjectId> {
        ["rebase-merge/onto", "rebase-apply/onto"].into_iter().find_map(|name| self.ids_in(name).pop())
    }

    pub fn rebased_so_far(&self) -> Vec<Rewrite> {
        Rewrite::parse_all(&self.state_file("rebase-merge/rewritten-list"))
    }

    /// The amendments made while the rebase was replaying, as by an `exec`. Git's own list leaves them out.
    pub fn amended_in_rebase(&self) -> Vec<Rewrite> {
        Rewrite::parse_all(&self.state_file(AMENDED))
    }

    /// For each commit at which the rebase stopped: the last commit that was made there.
    pub fn rebase_stand_ins(&self) -> BTreeMap<ObjectId, ObjectId> {
        let rewrites = Rewrite::parse_all(&self.state_file(STAND_INS));
        rewrites.into_iter().map(|Rewrite { old, new }| (old, new)).collect()
    }

    pub fn add_rebase_stand_in(&self, Rewrite { old, new }: Rewrite) -> Result<()> {
        let mut list = File::options().append(true).create(true).open(self.git_dir().join(STAND_INS))?;
        Ok(list.write_all(format!("{old} {new}\n").as_bytes())?)
    }

    /// The commits of a pending `merge --squash`, oldest first.
    pub fn squashed_commits(&self) -> Vec<ObjectId> {
        let id = |line: &[u8]| ObjectId::from_hex(line.strip_prefix(b"commit ")?.split_str(" ").next()?);
        self.state_file("SQUASH_MSG").lines().rev().filter_map(id).collect()
    }

    /// The message that git has prepared for the next commit, less its list of conflicts.
    pub fn prepared_message(&self) -> Vec<u8> {
        let message = self.state_file("MERGE_MSG");
        message[..message.rfind("\n# Conflicts:\n").unwrap_or(message.len())].trim_ascii().to_vec()
    }

    /// `None` if it is gone. A partial clone is not asked to fetch it.
    pub fn commit_if_at_hand(&self, id: ObjectId) -> Option<Commit> {
        let is_there = |library: &git2::Repository| {
            Some(library.odb().ok()?.exists(git2::Oid::from_bytes(id.as_bytes()).ok()?))
        };
        (self.library.as_ref().and_then(is_there) != Some(false)).then(|| self.commit(id).ok())?
    }

    /// `text` as comment lines of a commit message.
    pub fn commented(&self, text: &str) -> Result<Vec<u8>> {
        self.git(["stripspace", "--comment-lines"]).input(text).output()
    }
}
