//! Reads the `*** Begin Patch` format, which several coding agents use in place of a unified diff.

use super::{Edit, FileEdit, Hunk};

/// Lines that make no sense are skipped: the tool itself will reject such a patch.
pub fn parse(patch: &str) -> Vec<FileEdit> {
    let mut files: Vec<FileEdit> = Vec::new();
    for line in patch.lines().take_while(|line| line.trim_end() != "*** End Patch") {
        let named = |header: &str| line.strip_prefix(header).map(str::trim);
        if let Some(path) = named("*** Add File:") {
            files.push(FileEdit::new(path, Edit::Write(String::new())));
        } else if let Some(path) = named("*** Delete File:") {
            files.push(FileEdit::new(path, Edit::Delete));
        } else if let Some(path) = named("*** Update File:") {
            files.push(FileEdit::new(path, Edit::Hunks(Vec::new())));
        } else if let Some(file) = files.last_mut() {
            match (&mut file.edit, named("*** Move to:"), line.strip_prefix('+')) {
                (_, Some(target), _) => file.moved_to = Some(target.into()),
                (Edit::Write(content), _, Some(added)) => content.extend([added, "\n"]),
                (Edit::Hunks(hunks), ..) => extend(hunks, line),
                _ => {}
            }
        }
    }
    files
}

fn extend(hunks: &mut Vec<Hunk>, line: &str) {
    let has_body = |hunk: &Hunk| !hunk.old.is_empty() || !hunk.new.is_empty();
    if hunks.last().is_none_or(|hunk| line.starts_with("@@") && has_body(hunk)) {
        if line.is_empty() {
            return;
        }
        hunks.push(Hunk::default());
    }
    let Some(hunk) = hunks.last_mut() else { return };
    if let Some(anchor) = line.strip_prefix("@@") {
        hunk.anchors
            .extend(anchor.strip_prefix(' ').filter(|text| !text.trim().is_empty()).map(str::to_owned));
    } else if line.trim_end() == "*** End of File" {
        hunk.at_end = true;
    } else if let Some(added) = line.strip_prefix('+') {
        hunk.new.push(added.to_owned());
    } else if let Some(removed) = line.strip_prefix('-') {
        hunk.old.push(removed.to_owned());
    } else if let Some(context) = line.strip_prefix(' ').or(line.is_empty().then_some("")) {
        hunk.old.push(context.to_owned());
        hunk.new.push(context.to_owned());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_every_kind_of_section() {
        let patch = "*** Begin Patch\n*** Add File: new\n+one\n+*** Delete File: text\n*** Delete File: old\n\
                     *** Update File: from\n*** Move to: to\n@@ b\n-x\n+y\n\n z\n@@\n-q\n*** End of File\n*** End Patch";
        for patch in [patch.to_owned(), patch.replace('\n', "\r\n")] {
            let files = parse(&patch);
            assert_eq!(files[0], FileEdit::new("new", Edit::Write("one\n*** Delete File: text\n".into())));
            assert_eq!(files[1], FileEdit::new("old", Edit::Delete));
            assert_eq!(files[2].moved_to, Some("to".into()));
            let moved = files[2].edit.apply(Some(b"x\n\nz\nb\nx\n\nz\nq\nq\n"));
            assert_eq!(moved, Some(Some(b"x\n\nz\nb\ny\n\nz\nq\n".to_vec())));
        }
    }
}
