//! Line diffs, as the ranges that differ.

use std::hash::Hash;
use std::ops::Range;

use similar::{Algorithm, DiffTag};

use super::Text;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hunk {
    pub old: Range<usize>,
    pub new: Range<usize>,
}

impl Hunk {
    pub fn shifted(&self, old: usize, new: usize) -> Self {
        Self { old: self.old.start + old..self.old.end + old, new: self.new.start + new..self.new.end + new }
    }

    pub fn through(&self, last: &Self) -> Self {
        Self { old: self.old.start..last.old.end, new: self.new.start..last.new.end }
    }
}

pub fn hunks<K: Hash + Eq>(old: &[K], new: &[K]) -> Vec<Hunk> {
    let start = old.iter().zip(new).take_while(|(a, b)| a == b).count();
    let (old, new) = (&old[start..], &new[start..]);
    let end = old.iter().rev().zip(new.iter().rev()).take_while(|(a, b)| a == b).count();
    let (old, new) = (&old[..old.len() - end], &new[..new.len() - end]);

    let mut numbers = foldhash::HashMap::default();
    let mut number = |key| {
        let next = numbers.len();
        *numbers.entry(key).or_insert(next)
    };
    let old: Vec<usize> = old.iter().map(&mut number).collect();
    let new: Vec<usize> = new.iter().map(&mut number).collect();

    let mut hunks = Vec::new();
    let (mut old_at, mut new_at) = (0, 0);
    let ops = similar::capture_diff_slices(Algorithm::Myers, &old, &new);
    let equal = ops.iter().filter(|op| op.tag() == DiffTag::Equal).map(|op| (op.old_range(), op.new_range()));
    for (old_run, new_run) in equal.chain([(old.len()..old.len(), new.len()..new.len())]) {
        if (old_at, new_at) != (old_run.start, new_run.start) {
            hunks.push(Hunk { old: old_at..old_run.start, new: new_at..new_run.start }.shifted(start, start));
        }
        (old_at, new_at) = (old_run.end, new_run.end);
    }
    hunks
}

/// The positions that pair up.
pub fn pairs<K: Hash + Eq>(old: &[K], new: &[K]) -> Vec<(usize, usize)> {
    let mut pairs = Vec::new();
    let (mut old_at, mut new_at) = (0, 0);
    for hunk in hunks(old, new) {
        pairs.extend((old_at..hunk.old.start).zip(new_at..));
        (old_at, new_at) = (hunk.old.end, hunk.new.end);
    }
    pairs.extend((old_at..old.len()).zip(new_at..));
    pairs
}

/// Lines are compared without their endings, so that a last line which gains one is still itself.
pub fn bodies(lines: &[Text]) -> Vec<&[u8]> {
    lines.iter().map(Text::body).collect()
}

/// How many lines differ.
pub fn distance(old: &[Text], new: &[Text]) -> usize {
    hunks(old, new).iter().map(|hunk| hunk.old.len() + hunk.new.len()).sum()
}
