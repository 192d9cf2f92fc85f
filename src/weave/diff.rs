//! Line diffs, as the ranges that differ.

use std::hash::Hash;
use std::ops::Range;

use similar::{Algorithm, DiffTag};

use super::{Text, text};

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

/// What is left of both sides without their common start and end, and the length of that start.
fn trimmed<'a, K: Eq>(old: &'a [K], new: &'a [K]) -> (&'a [K], &'a [K], usize) {
    let start = old.iter().zip(new).take_while(|(a, b)| a == b).count();
    let (old, new) = (&old[start..], &new[start..]);
    let end = old.iter().rev().zip(new.iter().rev()).take_while(|(a, b)| a == b).count();
    (&old[..old.len() - end], &new[..new.len() - end], start)
}

/// Pairs the lines with content that stand once on each side.
pub fn anchors<K: AsRef<[u8]>>(old: &[K], new: &[K]) -> Vec<(usize, usize)> {
    let mut counts: foldhash::HashMap<&[u8], [usize; 2]> = foldhash::HashMap::default();
    for (side, lines) in [old, new].into_iter().enumerate() {
        for line in lines.iter().map(K::as_ref).filter(|line| text::is_significant(line)) {
            counts.entry(line).or_default()[side] += 1;
        }
    }
    let [(old_at, old), (new_at, new)] = [old, new].map(|lines| -> (Vec<usize>, Vec<&[u8]>) {
        lines.iter().map(K::as_ref).enumerate().filter(|(_, line)| counts.get(line) == Some(&[1, 1])).unzip()
    });
    pairs(&old, &new).into_iter().map(|(a, b)| (old_at[a], new_at[b])).collect()
}

/// The shortest diff may pair one function's braces with another's, if they outnumber its other lines.
/// This one pairs the anchors first, and each brace with the anchor next to it.
pub fn anchored_hunks<K: AsRef<[u8]> + Hash + Eq>(old: &[K], new: &[K]) -> Vec<Hunk> {
    /// A line that recurs in the file may stand once between two anchors.
    const DEPTH: usize = 4;
    let mut found = Vec::new();
    let mut stretches = vec![(Hunk { old: 0..old.len(), new: 0..new.len() }, DEPTH)];
    while let Some((stretch, depth)) = stretches.pop() {
        let (ours, theirs, start) = trimmed(&old[stretch.old.clone()], &new[stretch.new.clone()]);
        let placed = |hunk: &Hunk| hunk.shifted(stretch.old.start + start, stretch.new.start + start);
        let anchors = if depth == 0 || ours.is_empty() || theirs.is_empty() {
            Vec::new()
        } else {
            anchors(ours, theirs)
        };
        if anchors.is_empty() {
            found.extend(hunks(ours, theirs).iter().map(placed));
            continue;
        }
        let (mut old_at, mut new_at) = (0, 0);
        for (old_end, new_end) in anchors.into_iter().chain([(ours.len(), theirs.len())]) {
            if ours[old_at..old_end] != theirs[new_at..new_end] {
                stretches.push((placed(&Hunk { old: old_at..old_end, new: new_at..new_end }), depth - 1));
            }
            (old_at, new_at) = (old_end + 1, new_end + 1);
        }
    }
    found.sort_by_key(|hunk| hunk.old.start);
    found
}

pub fn hunks<K: Hash + Eq>(old: &[K], new: &[K]) -> Vec<Hunk> {
    let (old, new, start) = trimmed(old, new);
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
