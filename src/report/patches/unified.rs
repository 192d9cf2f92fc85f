//! One file's change as a unified diff.

use std::fmt::Write as _;

use similar::{Algorithm, DiffTag, capture_diff_slices, group_diff_ops};

use crate::model::RepoPath;
use crate::patch::{Change, File};

pub(super) fn file_diff(path: &RepoPath, Change { before, after, .. }: &Change) -> Vec<u8> {
    let mut text = format!("diff --git {} {}\n", path.git_quoted("a/"), path.git_quoted("b/"));
    let _ = match [before, after].map(|file| file.as_ref().map(|file| file.mode.octal())) {
        [None, Some(mode)] => writeln!(text, "new file mode {mode}"),
        [Some(mode), None] => writeln!(text, "deleted file mode {mode}"),
        [Some(old), Some(new)] if old != new => writeln!(text, "old mode {old}\nnew mode {new}"),
        _ => Ok(()),
    };
    let side =
        |file: &Option<File>, prefix| file.as_ref().map_or("/dev/null".into(), |_| path.git_quoted(prefix));
    let (old_name, new_name) = (side(before, "a/"), side(after, "b/"));
    let [old, new] = [before, after].map(|file| file.as_ref().map_or_else(Vec::new, File::lines));
    if old == new {
        return text.into_bytes();
    }
    if old.iter().chain(&new).any(|line| line.contains(&0)) {
        return format!("{text}Binary files {old_name} and {new_name} differ\n").into_bytes();
    }
    let mut text = format!("{text}--- {old_name}\n+++ {new_name}\n").into_bytes();
    for hunk in group_diff_ops(capture_diff_slices(Algorithm::Myers, &old, &new), 3) {
        text.extend(format!("{}\n", similar::udiff::UnifiedHunkHeader::new(&hunk)).into_bytes());
        for (tag, removed, added) in hunk.iter().map(similar::DiffOp::as_tag_tuple) {
            let removed =
                old[removed].iter().map(|line| (if tag == DiffTag::Equal { b' ' } else { b'-' }, *line));
            for (sign, line) in
                removed.chain(new[added].iter().filter(|_| tag != DiffTag::Equal).map(|line| (b'+', *line)))
            {
                let marker = if line.ends_with(b"\n") { "" } else { "\n\\ No newline at end of file\n" };
                text.extend([&[sign], line, marker.as_bytes()].concat());
            }
        }
    }
    text
}
