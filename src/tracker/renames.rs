//! Pairs files that have gone with files that have come, so that marks follow a rename.

use std::hash::BuildHasher;

use anyhow::Result;
use foldhash::HashMap;
use foldhash::fast::FixedState;

use super::Tracker;
use super::attribution::Attribution;
use super::observe::Candidate;
use super::restore::RESTORABLE;
use crate::ledger::Seen;
use crate::model::{Mark, RepoPath};
use crate::weave::{Body, Content, Fact, FileLoss, FileWeave};

/// Beyond this many pairs, only files with equal content or the same name are compared.
const MOST_PAIRS: usize = 40_000;

/// The hashes of a file's lines, sorted.
#[derive(PartialEq, Eq, Hash)]
struct Fingerprint(Vec<u64>);

impl Fingerprint {
    fn of(content: Option<&Content>) -> Self {
        let hasher = FixedState::default();
        let mut hashes: Vec<u64> = match content.map(|content| &content.body) {
            Some(Body::Text(text)) => (text.split(|byte| *byte == b'\n').map(<[u8]>::trim_ascii))
                .filter(|line| !line.is_empty())
                .map(|line| hasher.hash_one(line))
                .collect(),
            Some(Body::Opaque(id)) => vec![hasher.hash_one(id)],
            None => Vec::new(),
        };
        hashes.sort_unstable();
        Self(hashes)
    }

    /// The percentage of the longer file's lines that both have.
    fn likeness(&self, other: &Self) -> usize {
        let mut theirs = other.0.iter().peekable();
        let is_shared = |ours: &&u64| {
            while theirs.next_if(|hash| hash < ours).is_some() {}
            theirs.next_if_eq(ours).is_some()
        };
        self.0.iter().filter(is_shared).count() * 100 / self.0.len().max(other.0.len()).max(1)
    }
}

impl Tracker<'_> {
    /// Moves the records of renamed files to their new names, and leaves one candidate for each.
    pub(super) fn follow_renames(
        &mut self,
        candidates: &mut Vec<Candidate>,
        certain: Option<&Attribution>,
    ) -> Result<()> {
        let attribution = |tracker: &Self, path: &RepoPath| {
            certain.cloned().unwrap_or_else(|| tracker.attribute_name(path))
        };
        let mut gone_for_good = Vec::new();
        for (gone, come) in self.pair_up(candidates)? {
            let (from, to) = (candidates[gone].path.clone(), candidates[come].path.clone());
            let mut file = self.file(&from)?;
            let attribution = attribution(self, &to);
            let mark = self.mark_for_rename(&file, &to, &attribution)?;
            self.move_record(&mut file, to, mark, &attribution)?;
            (candidates[come].row, candidates[come].existed) = (self.ledger.file_row(file.path())?, true);
            gone_for_good.push(gone);
        }
        gone_for_good.sort_unstable();
        let mut at = 0..;
        candidates.retain(|_| at.next().is_some_and(|at| gone_for_good.binary_search(&at).is_err()));

        for at in 0..candidates.len() {
            let Some(row) = self.ledger.file_row(&candidates[at].path)?.filter(|row| row.origin.is_some())
            else {
                continue;
            };
            let mut file = self.file(&row.path)?;
            let origin = row.base_path().clone();
            if self.stat(&row.path)?.is_none() {
                // With its new name gone, the file is what stands at its old one, or is deleted.
                let attribution = attribution(self, &row.path);
                let mark = Mark::new(self.ids.take_next(), attribution.credit.clone());
                self.move_record(&mut file, origin.clone(), mark, &attribution)?;
                let (row, exists) = (self.ledger.file_row(&origin)?, self.stat(&origin)?.is_some());
                candidates.push(Candidate { path: origin, row, existed: true, exists, listed: None });
            } else if candidates[at].path == origin {
                // Whatever now stands at the old name replaces a file that the mover took away.
                let left_behind = file.as_deleted_by_mover();
                file.make_copy();
                self.ledger.put_file(&file, Seen::default())?;
                self.ledger.put_file(&left_behind, Seen::default())?;
            }
        }
        Ok(())
    }

    fn move_record(
        &mut self,
        file: &mut FileWeave,
        to: RepoPath,
        mark: Mark,
        attribution: &Attribution,
    ) -> Result<()> {
        let undone = FileLoss::new(file.clone(), Vec::new(), vec![Fact::Renamed])
            .filter(|_| file.origin() == Some(&to));
        self.ledger.forget_file(file.path())?;
        file.rename(to, mark);
        if let Some(loss) = undone {
            self.keep_loss(loss, file, attribution)?;
        }
        self.ledger.put_file(file, Seen::default())
    }

    /// A rename that was undone and has come back, as through a stash, is still its first mover's.
    fn mark_for_rename(
        &mut self,
        file: &FileWeave,
        to: &RepoPath,
        attribution: &Attribution,
    ) -> Result<Mark> {
        if !attribution.writes() {
            for id in self.ledger.loss_ids_at(to, false, RESTORABLE)? {
                let Some(record) = self.ledger.loss(id)? else { continue };
                if let Some(mark) = record.loss.fact(Fact::Renamed)
                    && record.loss.earlier.base_path() == file.base_path()
                {
                    self.ledger.forget_loss(id)?;
                    return Ok(Mark::clone(mark));
                }
            }
        }
        Ok(Mark::new(self.ids.take_next(), attribution.credit.clone()))
    }

    /// Positions in `candidates`: the file that went, and the one that it became.
    fn pair_up(&mut self, candidates: &[Candidate]) -> Result<Vec<(usize, usize)>> {
        let those = |wanted: fn(&Candidate) -> bool| -> Vec<usize> {
            (0..candidates.len()).filter(|at| wanted(&candidates[*at])).collect()
        };
        let gone = those(|file| file.existed && !file.exists);
        let come = those(|file| !file.existed && file.exists && file.row.is_none());
        if gone.is_empty() || come.is_empty() {
            return Ok(Vec::new());
        }
        let mut prints: HashMap<usize, Fingerprint> = HashMap::default();
        for at in &gone {
            prints.insert(*at, Fingerprint::of(self.file(&candidates[*at].path)?.working().as_ref()));
        }
        // For a name that a renamed file has left: that file, which alone may take it back.
        let mut reserved: HashMap<usize, RepoPath> = HashMap::default();
        for at in &come {
            let known = self.file(&candidates[*at].path)?;
            prints.insert(*at, Fingerprint::of(self.read_candidate(&candidates[*at], &known)?.as_ref()));
            reserved.extend(known.origin().map(|_| (*at, known.path().clone())));
        }

        let compare_all = gone.len() * come.len() <= MOST_PAIRS;
        let mut by_print: HashMap<&Fingerprint, Vec<usize>> = HashMap::default();
        let mut by_name: HashMap<&[u8], Vec<usize>> = HashMap::default();
        for at in &come {
            by_print.entry(&prints[at]).or_default().push(*at);
            by_name.entry(candidates[*at].path.file_name()).or_default().push(*at);
        }
        let mut scored = Vec::new();
        for from in &gone {
            let path = &candidates[*from].path;
            let near = [by_print.get(&prints[from]), by_name.get(path.file_name())];
            let near: Vec<usize> =
                near.into_iter().flatten().flat_map(|found| found.iter().take(64)).copied().collect();
            for to in if compare_all { &come } else { &near } {
                let likeness = match reserved.get(to) {
                    Some(holder) => usize::from(holder == path) * 101,
                    None => prints[from].likeness(&prints[to]),
                };
                let same_name = path.file_name() == candidates[*to].path.file_name();
                scored.extend((likeness >= 50).then_some((
                    std::cmp::Reverse((likeness, same_name)),
                    *from,
                    *to,
                )));
            }
        }
        scored.sort_unstable();
        let mut paired = vec![false; candidates.len()];
        let is_free = |(_, from, to): &(_, usize, usize)| {
            let free = !paired[*from] && !paired[*to];
            if free {
                (paired[*from], paired[*to]) = (true, true);
            }
            free
        };
        Ok(scored.into_iter().filter(is_free).map(|(_, from, to)| (from, to)).collect())
    }
}
