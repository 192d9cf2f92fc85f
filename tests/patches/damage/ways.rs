//! The ways in which a diff gets damaged. Half of all diffs also lose the headers that models leave out.

use std::path::Path;

use bstr::ByteSlice;
use fastrand::Rng;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Damage {
    Intact,
    ZeroContext,
    WrongCounts,
    MissingCounts,
    BareHeaders,
    WrongLineNumbers,
    BlankContext,
    TrimmedContext,
    Prose,
    NoPrefixes,
    OddPrefixes,
    AbsolutePaths,
    PenPaths,
    LfOnCrlf,
    ThreeAtOnce,
}

impl Damage {
    pub const OF_THE_TEXT: [Self; 13] = [
        Self::Intact,
        Self::WrongCounts,
        Self::MissingCounts,
        Self::BareHeaders,
        Self::WrongLineNumbers,
        Self::BlankContext,
        Self::TrimmedContext,
        Self::Prose,
        Self::NoPrefixes,
        Self::OddPrefixes,
        Self::AbsolutePaths,
        Self::PenPaths,
        Self::ThreeAtOnce,
    ];
}

#[derive(Clone, PartialEq)]
struct Hunk {
    starts: Option<[usize; 2]>,
    counts: Option<[usize; 2]>,
    heading: Vec<u8>,
    lines: Vec<Vec<u8>>,
}

#[derive(Clone, Default, PartialEq)]
struct Diff {
    before: &'static str,
    after: &'static str,
    /// What stands for `a/` and `b/`.
    prefixes: Option<[String; 2]>,
    /// Each file's header lines and hunks.
    files: Vec<(Vec<Vec<u8>>, Vec<Hunk>)>,
}

/// `None` if this diff has nothing that the damage applies to.
pub fn damage(text: &[u8], damage: Damage, root: &Path, random: &mut Rng) -> Option<Vec<u8>> {
    let mut diff = Diff::read(text);
    if random.bool() {
        diff.drop_git_headers();
    }
    let whole = diff.clone();
    if damage == Damage::ThreeAtOnce {
        let mut ways = Damage::OF_THE_TEXT[1..12].to_vec();
        random.shuffle(&mut ways);
        ways[..3].iter().for_each(|way| diff.damage(*way, root, random));
    } else {
        diff.damage(damage, root, random);
    }
    (diff != whole || matches!(damage, Damage::Intact | Damage::ZeroContext | Damage::LfOnCrlf))
        .then(|| diff.write())
}

impl Diff {
    fn read(text: &[u8]) -> Self {
        let mut diff = Self::default();
        for line in text.strip_suffix(b"\n").unwrap().split_str("\n") {
            if line.starts_with(b"diff --git ") {
                diff.files.push((Vec::new(), Vec::new()));
            }
            let (headers, hunks) = diff.files.last_mut().unwrap();
            if let Some((numbers, heading)) =
                line.strip_prefix(b"@@ -").and_then(|rest| rest.split_once_str(" @@"))
            {
                let (old, new) = numbers.to_str().unwrap().split_once(" +").unwrap();
                let sides = [old, new].map(|side| side.split_once(',').unwrap_or((side, "1")));
                let (starts, counts) =
                    (sides.map(|side| side.0.parse().unwrap()), sides.map(|side| side.1.parse().unwrap()));
                hunks.push(Hunk {
                    starts: Some(starts),
                    counts: Some(counts),
                    heading: heading.to_vec(),
                    lines: Vec::new(),
                });
            } else {
                hunks.last_mut().map_or(headers, |hunk| &mut hunk.lines).push(line.to_vec());
            }
        }
        diff
    }

    /// Only where `---` and `+++` say all that there is to say.
    fn drop_git_headers(&mut self) {
        let is_plain = |line: &Vec<u8>| {
            ["diff --git ", "--- ", "+++ "].iter().any(|start| line.starts_with_str(start))
                || (line.starts_with(b"index ") && !line.ends_with(b"0000"))
                || line.ends_with(b" file mode 100644")
        };
        for (headers, hunks) in
            self.files.iter_mut().filter(|(headers, hunks)| !hunks.is_empty() && headers.iter().all(is_plain))
        {
            headers.drain(..headers.len() - 2);
            for hunk in hunks {
                hunk.heading.clear();
            }
        }
    }

    fn damage(&mut self, damage: Damage, root: &Path, random: &mut Rng) {
        let root = format!("{}/", root.display());
        let mut pick =
            |choices: &[[&str; 2]]| Some(choices[random.usize(..choices.len())].map(str::to_owned));
        match damage {
            Damage::NoPrefixes => self.prefixes = pick(&[["", ""], ["./", "./"]]),
            Damage::OddPrefixes => {
                self.prefixes =
                    pick(&[["i/", "w/"], ["old/", "new/"], ["a/", "a/"], ["repo.orig/", "repo/"]]);
            }
            Damage::AbsolutePaths => {
                self.prefixes = pick(&[
                    [&root, &root],
                    [&format!("a{root}"), &format!("b{root}")],
                    [&format!("a/{root}"), &format!("b/{root}")],
                ]);
            }
            Damage::PenPaths => {
                self.prefixes = pick(&[
                    [&root, "pen/"],
                    ["", ".saipen/extensions/subs/saipython/kitchen/pen/"],
                    ["a/", "b/kitchen/pen/"],
                ]);
            }
            Damage::Prose => {
                (self.before, self.after) = [
                    (
                        "Here is the fix:\n\n```diff\n",
                        "```\n\nIt does two things:\n- checks the input\n- adds a test\n",
                    ),
                    ("Summary\n- one change\n\n", "\nNotes:\n- tests pass\n- no new warnings\n"),
                    ("", "\n- verified with the test suite\n"),
                    ("~~~\n", "~~~\n---\nDone.\n"),
                ][random.usize(..4)];
            }
            _ => self
                .files
                .iter_mut()
                .flat_map(|(_, hunks)| hunks)
                .for_each(|hunk| hunk.damage(damage, random)),
        }
    }

    fn write(&self) -> Vec<u8> {
        let mut lines: Vec<Vec<u8>> = Vec::new();
        for (headers, hunks) in &self.files {
            lines.extend(headers.iter().map(|line| self.with_prefixes(line)));
            for hunk in hunks {
                let numbers = match (hunk.starts, hunk.counts) {
                    (Some([old, new]), Some([old_count, new_count])) => {
                        format!("@@ -{old},{old_count} +{new},{new_count} @@")
                    }
                    (Some([old, new]), None) => format!("@@ -{old} +{new} @@"),
                    (None, _) => "@@".to_owned(),
                };
                lines.push([numbers.as_bytes(), &hunk.heading].concat());
                lines.extend(hunk.lines.iter().cloned());
            }
        }
        [self.before.as_bytes(), &bstr::join("\n", lines), b"\n", self.after.as_bytes()].concat()
    }

    fn with_prefixes(&self, line: &[u8]) -> Vec<u8> {
        let names_files = ["diff --git ", "--- ", "+++ "].iter().any(|start| line.starts_with_str(start));
        let Some([old, new]) = self.prefixes.as_ref().filter(|_| names_files) else { return line.to_vec() };
        let swap = |line: Vec<u8>, from: &str, to: &str| {
            line.replacen(format!(" {from}"), format!(" {to}"), 1).replacen(
                format!(" \"{from}"),
                format!(" \"{to}"),
                1,
            )
        };
        swap(swap(line.to_vec(), "b/", "\0"), "a/", old).replace("\0", new)
    }
}

impl Hunk {
    fn damage(&mut self, damage: Damage, random: &mut Rng) {
        match damage {
            Damage::WrongCounts => {
                self.counts = self
                    .counts
                    .map(|counts| counts.map(|count| (count + random.usize(..7)).saturating_sub(3)));
            }
            Damage::MissingCounts => self.counts = None,
            Damage::BareHeaders => (self.starts, self.heading) = (None, Vec::new()),
            Damage::WrongLineNumbers => {
                let shift = random.isize(1..40) * if random.bool() { 1 } else { -1 };
                self.starts = self.starts.map(|starts| {
                    starts.map(|start| if start == 0 { 0 } else { start.saturating_add_signed(shift).max(1) })
                });
            }
            Damage::BlankContext => self.lines.iter_mut().filter(|line| *line == b" ").for_each(Vec::clear),
            Damage::TrimmedContext => {
                for _ in 0..random.usize(1..4) {
                    self.lines.pop_if(|line| matches!(line.first(), None | Some(b' ')));
                }
            }
            _ => {}
        }
    }
}
