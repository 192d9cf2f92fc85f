//! Adds a savepoint to the end of a file, unless that would harm either.

use bstr::ByteSlice;

use super::document::{Document, extension};
use super::draft::Draft;
use super::format::line_ending;
use super::margin;
use super::sniff::is_binary;
use crate::model::{Failure, RepoPath, Storage};

impl Draft {
    /// The bytes to add to a file that holds `existing`: after a blank line, in the file's encoding and
    /// line endings, and as a comment in source code.
    pub fn appendix(&self, path: &RepoPath, existing: &[u8]) -> Result<Vec<u8>, Failure> {
        let refusal = |message: String| {
            Failure::cannot_run(message)
                .hint("append it to another file, or keep it in a file of its own with `--save`")
        };
        let storage = Storage::of(existing);
        let text = storage.decode(existing);
        let is_script = text.starts_with(b"#!");
        let margin = comment_marker(path, existing)
            .filter(|marker| !(is_binary(existing) || (is_script && marker.is_empty())))
            .ok_or_else(|| {
                refusal(format!(
                    "a savepoint might break '{path}', which is neither prose nor known source code"
                ))
            })?;
        let ending = line_ending(&text);
        let lines = self.lines(margin, ending);
        if !lines.is_ascii() && !text.is_utf8() {
            return Err(refusal(format!(
                "'{path}' is not in Unicode, so only ASCII text can be added to it"
            )));
        }
        // These compilers expand the escape even in a comment, and reject a malformed one.
        if matches!(extension(path).as_str(), "java" | "scala") && lines.contains_str("\\u") {
            return Err(refusal(format!("`\\u` would begin an escape in '{path}', even within a comment")));
        }
        let present = (1..=2).filter(|count| text.ends_with(ending.repeat(*count).as_bytes())).count();
        let gap = if margin::trim(&text).is_empty() { String::new() } else { ending.repeat(2 - present) };
        let appendix = storage.encode([gap.into_bytes(), lines].concat());
        let result = Document::read(path, &[existing, &appendix].concat());
        let last = result.as_ref().and_then(|document| document.savepoints().last());
        match last.filter(|last| last.tag.opening.start >= text.len()) {
            Some(last) if last.tag.fenced => Err(Failure::cannot_run(format!(
                "'{path}' ends inside a code fence, where a savepoint would count as an example"
            ))
            .hint("close the fence first")),
            Some(_) => Ok(appendix),
            None => Err(refusal(format!("a savepoint at the end of '{path}' could not be read back"))),
        }
    }
}

/// Empty for prose. `None` for a kind of file that a savepoint might break.
fn comment_marker(path: &RepoPath, existing: &[u8]) -> Option<&'static str> {
    const MARKERS: [(&str, &str); 6] = [
        ("", "md markdown mdc txt text log rst adoc org"),
        (
            "// ",
            "c cc cpp cs cjs dart go h hpp java js jsonc jsx kt mjs proto rs scala scss swift ts tsx zig",
        ),
        ("# ", "bash dockerfile ex exs jl makefile mk nix pl ps1 py r rb sh tf toml yaml yml zsh"),
        ("-- ", "elm hs lua sql"),
        (";; ", "clj el lisp scm"),
        ("% ", "erl tex"),
    ];
    const PROSE_NAMES: &str =
        "changelog changes decisions history journal log news notes readme savepoints todo";
    /// Files named `.txt` that tools read, by a part of their name.
    const TOOL_INPUTS: [&str; 4] = ["cmakelists", "constraints", "requirements", "robots"];
    let is_among = |words: &str, word: &str| words.split(' ').any(|known| known == word);
    let (name, extension) = (path.file_name().to_str_lossy().to_lowercase(), extension(path));
    if (extension == "txt" && TOOL_INPUTS.iter().any(|part| name.contains(part)))
        || is_among("dockerfile gemfile makefile rakefile", &name)
    {
        return Some("# ");
    }
    if name.contains('.') {
        return MARKERS.iter().find(|(_, kinds)| is_among(kinds, &extension)).map(|(marker, _)| *marker);
    }
    // Most files without an extension are some tool's settings.
    let holds_bare_savepoint = || {
        Document::read(path, existing)
            .is_some_and(|document| document.savepoints().any(|one| one.tag.margin.text.is_empty()))
    };
    (existing.is_empty() || is_among(PROSE_NAMES, &name) || holds_bare_savepoint()).then_some("")
}
