//! Each rule that one savepoint can break, and what is allowed although it looks odd.

use super::*;

const TIME: &str = "2026-03-13T05:00:00Z";

fn errors() -> Vec<(String, &'static str)> {
    vec![
        (with("  protocol_version:3.2\n", ""), "1:1 error missing-field"),
        (faulty(), "1:1 error missing-field"),
        (with("  function:declaration\n", ""), "1:1 error missing-field"),
        (with("  timestamp:2026-03-13T05:00:00Z\n", ""), "1:1 error missing-field"),
        (with("decision", ""), "3:3 error empty-field"),
        (with(TIME, " "), "5:3 error empty-field"),
        (with("category", "Category"), "3:3 error key-case"),
        (plus("category:again"), "6:3 error duplicate-key"),
        (with("decision\n  function", "decision function"), "3:21 error crowded-line"),
        (with("decision", "decision, importance:high"), "3:22 error crowded-line"),
        (with("Z\n  #", "Z #"), "5:34 error crowded-line"),
        (plus("keywords:a, b project:mailer"), "6:17 error crowded-line"),
        (VALID.replace("\n  ", " ").replace("\n/>", " />"), "1:33 error crowded-line"),
        (with("  # Use one queue.\n", ""), "1:1 error missing-headline"),
        (with("# Use one queue.", "#"), "6:3 error missing-headline"),
        (with("/>", "  # And another.\n/>"), "7:3 error extra-headline"),
        (with("/>", "\n  A paragraph\n  of two lines.\n/>"), "8:3 error stray-text"),
        (plus("https://example.com/why"), "6:3 error stray-text"),
        (with("/>\n", ""), "1:1 error unclosed-tag"),
        (with("/>\n", "\nProse.\n\n# A heading\n"), "1:1 error unclosed-tag"),
        (with("/>\n", VALID), "1:1 error unclosed-tag"),
        (with("\n/>", " />"), "1:1 error unclosed-tag"),
        (with("/>", "</Savepoint>"), "1:1 error unclosed-tag"),
        (with("03-13", "02-30"), "5:13 error invalid-timestamp"),
        (with(TIME, "2026-03-13"), "5:13 error invalid-timestamp"),
        (with(TIME, "13/03/2026 05:00"), "5:13 error invalid-timestamp"),
        (with(TIME, "[2026-13-13T05:00:00Z]"), "5:13 error invalid-timestamp"),
        (with("T05:00", "T24:01"), "5:13 error invalid-timestamp"),
        (with("13T", "13 "), "5:13 error invalid-timestamp"),
        (with("00Z", "00-04:00"), "5:13 error timestamp-not-utc"),
        (with("00Z", "00"), "5:13 error timestamp-not-utc"),
        (with("3.2", "3.3"), "2:20 error unsupported-version"),
        (with("3.2", "2.0"), "2:20 error unsupported-version"),
        (plus("importance:urgent"), "6:14 error invalid-importance"),
    ]
}

fn warnings() -> Vec<(String, &'static str)> {
    let version_2 = "||| category:decision\n||| timestamp:2025-03-29\n<Savepoint>\nProse.\n</Savepoint>\n";
    vec![
        (plus("mood:calm"), "6:3 warning unknown-key"),
        (plus("project:mailer").replace("3.2", "3.0"), "6:3 warning field-too-new"),
        (plus("context:Why.").replace("3.2", "3.1"), "6:3 warning field-too-new"),
        (with("<Savepoint", "<savepoint"), "1:1 warning tag-case"),
        (with("\n  protocol", " protocol"), "1:12 warning tag-layout"),
        (with("/>", "  importance:low\n/>"), "6:3 warning headline-not-last"),
        (version_2.to_owned(), "3:1 warning v2-form"),
    ]
}

#[test]
fn each_fault_is_reported_once_at_its_place() {
    for (text, fault) in errors().into_iter().chain(warnings()) {
        assert_eq!(faults(&text), [fault], "{text}");
    }
}

#[test]
fn a_fault_in_a_code_fence_is_a_warning() {
    for (text, fault) in errors() {
        let found = faults(format!("```text\n{text}```\n"));
        let rule = fault.rsplit(' ').next().unwrap();
        assert!(found.len() == 1 && found[0].ends_with(&format!("warning {rule}")), "{found:?}\n{text}");
    }
}

#[test]
fn strict_makes_every_warning_an_error() {
    let fenced = format!("~~~\n{}~~~\n", faulty());
    for text in warnings().into_iter().map(|(text, _)| text).chain([fenced]) {
        assert_eq!(piped(&["check", "--strict", "--json"], &text).exits(1).json()["errors"], 1, "{text}");
    }
    let repo = TestRepo::with_files(&[
        ("a.md", &plus("mood:calm")),
        (".saiguard.yaml", "savepoints:\n  strict: true\n"),
    ]);
    assert_eq!(check(&repo, &[]), ["a.md:6:3 error unknown-key"]);
}

#[test]
fn honest_savepoints_pass_strictly() {
    for text in [
        VALID.to_owned(),
        VALID.replace("\n  ", "\n"),
        VALID.replace("\n  ", "\n\t"),
        VALID.replace("\n  ", "\n\u{a0}\u{a0}"),
        VALID.replace('\n', "\n\n"),
        with("category:", "category : "),
        with("decision", "[decision]"),
        with(TIME, "[2026-03-13T05:00:00Z]"),
        with("00Z", "00.125+00:00"),
        with("T05", "T24"),
        with("Use one queue.", "<Savepoint opens one, /> closes it, and # marks category:x"),
        plus("project:"),
        plus("importance:"),
        plus("context:Set importance:high on every function:revision # always"),
        plus("context:retries=\"3\" was too few"),
        plus("influence:https://example.com/a, timestamp:2026-01-01T00:00:00Z"),
    ] {
        assert_eq!(piped(&["check", "--strict", "--json"], &text).ok().json()["savepoints"], 1, "{text}");
    }
}

#[test]
fn an_unknown_key_gets_the_nearest_one_suggested() {
    for (slip, key) in
        [("keyword", "keywords"), ("importnace", "importance"), ("version", "protocol_version")]
    {
        piped(&["check"], plus(&format!("{slip}:x"))).ok().says(&format!("did you mean `{key}:`?"));
    }
    assert!(!piped(&["check"], plus("mood:x")).ok().stdout.contains("did you mean"));
}

#[test]
fn how_a_file_was_saved_changes_nothing() {
    let all: String = errors().into_iter().chain(warnings()).map(|(text, _)| text + "\n").collect();
    for text in [all, sample("journal.md"), sample("untidy.md"), faulty()] {
        for command in ["check", "list"] {
            let clean = piped(&[command, "--json"], &text);
            for (saving, bytes) in savings(&text) {
                let saved = piped(&[command, "--json"], bytes);
                assert_eq!((saved.code, saved.json()), (clean.code, clean.json()), "{command}, {saving}");
            }
        }
    }
}
