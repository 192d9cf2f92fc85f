//! The patch that an entry carries: written out, or named.

use bstr::ByteSlice;

use super::{Entry, Field};
use crate::saipen::markdown::{closes, fence, indent};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum PatchField {
    /// The text with the entry's indentation and fence removed. It may be no diff at all.
    Inline(Vec<u8>),
    /// Unchecked paths from the sub's folder, and the digest given for them, in lower case.
    Files { paths: Vec<String>, sha256: Option<String> },
}

impl Entry {
    /// `None` for a finding that comes with no patch.
    pub fn patch(&self) -> Option<PatchField> {
        let says_none = |field: &Field| {
            matches!(&*field.word().to_lowercase(), "" | "none" | "n/a" | "-" | "[]") && !looks_inline(field)
        };
        let Some(field) = self.field("patch").filter(|field| !says_none(field)) else {
            return self.named_files(self.field("payload")?);
        };
        let named = (!looks_inline(field)).then(|| self.named_files(field)).flatten();
        Some(named.unwrap_or_else(|| PatchField::Inline(inline(field))))
    }

    fn named_files(&self, field: &Field) -> Option<PatchField> {
        let text = field.text();
        let (names, _remark) = text.split_once(" -- ").unwrap_or((&text, ""));
        let words = || {
            names
                .split(|c: char| c.is_whitespace() || "[](),;`\"'".contains(c))
                .filter(|word| !word.is_empty())
        };
        let is_patch = |word: &&str| {
            word.rsplit_once('.').is_some_and(|(_, kind)| matches!(&*kind.to_lowercase(), "patch" | "diff"))
        };
        let mut paths: Vec<String> = words()
            .map(|word| word.trim_end_matches('.'))
            .filter(is_patch)
            .map(|word| word.replace('\\', "/"))
            .collect();
        paths.dedup();
        if paths.is_empty() && field.key == "patch" {
            paths.extend(
                words().next().filter(|word| word.contains(['/', '\\'])).map(|word| word.replace('\\', "/")),
            );
        }
        let lower = text.to_lowercase();
        let beside = lower.split_once("sha256").map(|(_, rest)| {
            rest.trim_start_matches([':', '=', ' ', '`'])
                .chars()
                .take_while(char::is_ascii_alphanumeric)
                .collect()
        });
        let apart =
            || Some(self.word("patch_sha256")?.to_lowercase().trim_start_matches("sha256:").to_owned());
        let sha256 = beside.filter(|digest: &String| digest.len() >= 8).or_else(apart);
        (!paths.is_empty()).then_some(PatchField::Files { paths, sha256 })
    }
}

fn looks_inline(field: &Field) -> bool {
    let starts_diff = |line: &[u8]| {
        fence(line).is_some()
            || ["@@", "--- ", "diff --git "].iter().any(|start| line.trim_ascii().starts_with_str(start))
    };
    fence(&field.head).is_some() || field.body.lines().any(starts_diff)
}

fn inline(field: &Field) -> Vec<u8> {
    let is_blank = |line: &[u8]| line.trim_ascii().is_empty();
    let mut lines: Vec<&[u8]> =
        field.body.lines_with_terminator().skip_while(|line| is_blank(line)).collect();
    let mut run = fence(&field.head);
    let mut fence_margin = 0;
    if run.is_none()
        && let Some(opening) = lines.first().copied().filter(|line| fence(line).is_some())
    {
        (run, fence_margin) = (fence(opening), indent(opening));
        lines.remove(0);
    }
    let margin = lines.iter().find(|line| !is_blank(line)).map_or(0, |line| indent(line));
    // Anything after the fence is passed on with it, so that no part of a diff is dropped unseen.
    if let (Some(run), Some(last)) = (run, lines.iter().rposition(|line| !is_blank(line)))
        && closes(lines[last], run, margin.max(fence_margin))
    {
        lines.truncate(last);
    }
    let mut text: Vec<u8> = Vec::new();
    if lines.is_empty() && run.is_none() {
        text.extend(field.head.iter());
    }
    for line in lines {
        text.extend(&line[indent(line).min(margin)..]);
    }
    text
}
