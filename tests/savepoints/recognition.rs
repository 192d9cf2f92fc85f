//! What is a savepoint, and what only looks like one.

use super::*;

fn behind(first: &str, rest: &str, text: &str) -> String {
    let margins = std::iter::once(first).chain(std::iter::repeat(rest));
    margins.zip(text.lines()).map(|(margin, line)| [margin, line, "\n"].concat()).collect()
}

#[test]
fn lookalikes_are_not_savepoints_even_when_strict() {
    let folder = common::fixture("savepoints/lookalikes");
    let repo = TestRepo::empty();
    repo.command("cp").arg("-R").arg(folder).arg(".").run().ok();
    repo.write("picture.png", [b"\x89PNG\0\n", faulty().as_bytes()].concat());
    repo.git(&["add", "-A"]).ok();
    for scope in ["--staged", "."] {
        let answer = savepoint(&repo, &["check", "--strict", "--json", scope]).json();
        assert_eq!(answer["savepoints"], 0, "{answer:#}");
    }
}

#[test]
fn savepoints_are_found_and_formatted_behind_any_margin() {
    let repeated =
        ["    ", "\t", "> ", "> > ", "// ", "  /// ", "//! ", "# ", "-- ", ";; ", "% ", " * ", "' ", "REM "];
    let leading = [("- ", "  "), ("* ", "  "), ("> 1. ", ">    "), ("/* ", " * "), ("<!-- ", "     ")];
    for (first, rest) in repeated.map(|margin| (margin, margin)).into_iter().chain(leading) {
        assert_eq!(
            faults(behind(first, rest, &faulty())),
            [format!("1:{} error missing-field", first.len() + 1)],
            "{first}"
        );
        let formatted = piped(&["fmt"], behind(first, rest, &with("  category", "CATEGORY"))).ok().stdout;
        assert_eq!(formatted, behind(first, rest, VALID), "{first}");
    }
}

#[test]
fn a_savepoint_in_a_comment_ends_with_the_comment() {
    let text = behind("// ", "// ", &with("/>\n", "")) + "const x = <Icon\n/>;\n";
    assert_eq!(faults(text), ["1:4 error unclosed-tag"]);
}

#[test]
fn fences_open_and_close_as_in_markdown() {
    let bad = faulty();
    for (text, severity) in [
        (format!("```\ncode\n```\n{bad}"), "error"),
        (format!("```inline``` code\n{bad}"), "error"),
        (format!("> ```\n> never closed\n\n{bad}"), "error"),
        (format!("````md\n```\n{bad}```\n````\n"), "warning"),
        (format!("```\n    ```\n```\n{bad}"), "error"),
        (format!("```\n    ```\n{bad}```\n"), "warning"),
        (format!("```\n~~~\n{bad}"), "warning"),
        (format!("- ```\n{}  ```\n", behind("  ", "  ", &bad)), "warning"),
        (behind("/// ", "/// ", &format!("```text\n{bad}```")), "warning"),
    ] {
        let found = faults(&text);
        assert!(found.len() == 1 && found[0].contains(severity), "{found:?}\n{text}");
    }
    let repo = TestRepo::with_files(&[("notes.rst", &format!("Title\n~~~~~\n\n{bad}"))]);
    assert_eq!(check(&repo, &[]), ["notes.rst:4:1 error missing-field"]);
}

#[test]
fn ignored_paths_are_skipped_however_they_are_reached() {
    let repo = TestRepo::with_files(&[(".saiguard.yaml", "savepoints:\n  ignore: ['samples/**']\n")]);
    repo.write("samples/bad.md", with("category", "Category"));
    repo.git(&["add", "-A"]).ok();
    for args in [&[][..], &["samples"], &["samples/bad.md"], &["--staged"]] {
        assert_eq!(check(&repo, args), NONE, "{args:?}");
    }
    savepoint(&repo, &["fmt", "--check", "samples/bad.md"]).ok().says("which `savepoints.ignore` covers");
}

#[test]
fn a_slip_that_looks_like_markup_does_not_hide_a_savepoint() {
    for slip in ["project=mailer", "project=\"mailer\"", "{draft}", "<b>Draft</b>", "// draft"] {
        let text = with("  protocol", &format!("  {slip}\n  protocol"));
        assert_eq!(faults(text), ["2:3 error stray-text"], "{slip}");
    }
    assert_eq!(faults(with("version:", "version=")), ["1:1 error missing-field", "2:3 error stray-text"]);
}

#[test]
fn fields_within_an_elements_own_text_are_no_savepoint() {
    let fields = "# Title\ncategory: a\nfunction: b\ntimestamp: c\n";
    for (open, close) in [("text={`", "`}"), ("text=\"", "\""), ("/*", "*/"), ("id=\"1\">", "<Icon")] {
        assert_eq!(faults(format!("<Savepoint\n{open}\n{fields}{close}\n/>\n")), NONE, "{open}");
    }
    for text in ["/// <savepoint\n/// function: rolls back\n", "<Savepoint\n  context:menu\n/>\n"] {
        assert_eq!(faults(text), NONE, "{text}");
    }
}

#[test]
fn each_line_may_be_a_block_comment_of_its_own() {
    for (open, close) in [("<!-- ", " -->"), ("  /* ", " */")] {
        let boxed = |text: &str| behind(open, open, text).replace('\n', &format!("{close}\n"));
        assert_eq!(faults(boxed(&faulty())), ["1:6 error missing-field"], "{open}");
        assert_eq!(piped(&["fmt"], boxed(&with("  category", "CATEGORY"))).ok().stdout, boxed(VALID));
    }
    assert_eq!(faults(behind("/*", "/*", &faulty()).replace('\n', "*/\n")), ["1:3 error missing-field"]);
}

#[test]
fn a_quote_may_go_on_without_its_mark() {
    assert_eq!(faults(behind("> ", "", &faulty())), ["1:3 error missing-field"]);
    assert_eq!(piped(&["fmt"], behind("> ", "", VALID)).ok().stdout, behind("> ", "> ", VALID));
    assert_eq!(faults(behind("> ", "> ", &with("/>\n", "")) + "\n/>\n"), ["1:3 error unclosed-tag"]);
}

#[test]
fn files_joined_without_a_final_newline_keep_their_savepoints() {
    assert_eq!(faults([VALID.trim_end(), &faulty()].concat()), ["7:3 error missing-field"]);
    let untidy = with("/>", "    />");
    let formatted = piped(&["fmt"], [untidy.trim_end(), &untidy].concat()).ok().stdout;
    assert_eq!(formatted, [VALID.trim_end(), VALID].concat());
}
