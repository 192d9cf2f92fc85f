//! `savepoint new`.

use super::*;

fn new(repo: &TestRepo, function: &str, rest: &[&str]) -> Ran {
    savepoint(repo, &[&["new", "--category", "decision", "--function", function], rest].concat())
}

const AS_VALID: [&str; 3] = ["--timestamp", "2026-03-13T06:00+01:00", "Use one queue."];

#[test]
fn it_prints_the_canonical_form() {
    let folder = TestRepo::plain_folder();
    assert_eq!(new(&folder, "declaration", &AS_VALID).ok().stdout, VALID);
    let options = ["--importance", "High", "--keywords", "a,b ,", "--keyword", "c", "--project", ""];
    let printed = new(&folder, "declaration", &[&options[..], &AS_VALID].concat()).ok().stdout;
    assert_eq!(printed, plus("keywords:a, b, c\n  importance:high"));
}

#[test]
fn the_time_is_now_in_utc() {
    let before = chrono::Utc::now().timestamp();
    let arguments = ["savepoint", "new", "--json", "--category", "a", "--function", "b", "Now."];
    let answer =
        TestRepo::plain_folder().command(BINARY).env("TZ", "JST-9").args(arguments).run().ok().json();
    let written = chrono::DateTime::parse_from_rfc3339(answer["timestamp"].as_str().unwrap()).unwrap();
    assert!((before..=chrono::Utc::now().timestamp()).contains(&written.timestamp()));
}

#[test]
fn saving_goes_to_the_root_and_never_over_another_file() {
    let repo = TestRepo::with_files(&[("docs/a.md", "")]);
    for suffix in ["", "-2"] {
        let saved = new(&repo, "declaration", &[&["--save", "-C", "docs"], &AS_VALID[..]].concat()).ok();
        let path = format!(".savepoints/2026-03-13__use-one-queue{suffix}.md");
        assert_eq!((saved.stdout, repo.read(&path)), (format!("../{path}\n"), VALID.to_owned()));
    }
    let saved = new(&repo, "x", &["--save", "--timestamp", AS_VALID[1], "../../$(x)"]).ok();
    assert_eq!(saved.stdout, ".savepoints/2026-03-13__x.md\n");
}

#[test]
fn appending_follows_the_files_ways() {
    let folder = TestRepo::plain_folder();
    let append = |path| new(&folder, "declaration", &[&["--append", path], &AS_VALID[..]].concat());
    for ((saving, before), (_, after)) in
        savings("Notes\n").into_iter().zip(savings(&format!("Notes\n\n{VALID}"))).take(5)
    {
        folder.write("a.md", before);
        append("a.md").ok();
        assert_eq!(std::fs::read(folder.root.join("a.md")).unwrap(), after, "{saving}");
    }
    folder.write("main.rs", "fn main() {}");
    append("main.rs").ok();
    assert!(folder.read("main.rs").starts_with("fn main() {}\n\n// <Savepoint\n//   protocol_version:3.2\n"));
    append("new/log.md").ok();
    assert_eq!(folder.read("new/log.md"), VALID);
    assert_eq!(savepoint(&folder, &["check", "--strict", "--json"]).ok().json()["savepoints"], 3);
    folder.write("data.json", "{}");
    append("data.json").exits(2).says("might break 'data.json'");
    assert_eq!(folder.read("data.json"), "{}");
}

#[test]
fn writers_at_the_same_moment_lose_nothing() {
    let repo = TestRepo::empty();
    let new = "saiguard savepoint new --category a --function b Same.";
    repo.sh(&format!("for i in 1 2 3 4 5 6; do {new} --append log.md & {new} --save & done; wait")).ok();
    assert_eq!(savepoint(&repo, &["check", "--strict", "--json"]).ok().json()["savepoints"], 12);
}

#[test]
fn drift_cites_the_most_recent_valid_savepoint() {
    let invalid = faulty().replace("03-13", "03-25");
    let repo = TestRepo::with_files(&[("journal.md", &sample("journal.md")), ("bad.txt", &invalid)]);
    let drift = |time| {
        new(
            &repo,
            "drift_detected",
            &["--save", "--json", "--influence", "a review", "--timestamp", time, "Drifted."],
        )
        .ok()
        .json()
    };
    let first = drift("2026-04-01T00:00:00Z");
    assert!(
        first["text"].as_str().unwrap().contains("influence:a review; 2026-03-20T23:59:59Z (journal.md)\n")
    );
    assert_eq!(drift("2026-04-01T00:00:00Z")["cites"], "2026-03-20T23:59:59Z");
    assert_eq!(drift("2026-04-02T00:00:00Z")["cites"], "2026-04-01T00:00:00Z");
    assert_eq!(check(&repo, &["--strict", ".savepoints"]), NONE);
}

#[test]
fn what_would_not_pass_is_not_written() {
    let repo = TestRepo::empty();
    assert!(repo.refuses(|| new(&repo, "", &["--save", "Empty."])).contains("empty-field"));
    assert!(repo.refuses(|| new(&repo, "a", &["--save", " "])).contains("missing-headline"));
    assert!(
        repo.refuses(|| new(&repo, "syntax_proposal", &["--save", "Add moods."]))
            .contains("version-history.md")
    );
    new(&repo, "a", &["Two\n/>\nlines"]).exits(2).says("the headline must be one line");
    repo.write("version-history.md", "Proposed: add moods\n");
    new(&repo, "syntax_proposal", &["Add moods."]).ok().says("importance:high");
}

#[test]
fn appending_never_harms_the_file_or_the_savepoint() {
    let folder = TestRepo::plain_folder();
    let damaged = [utf16(VALID, u16::to_le_bytes), b"x".to_vec()].concat();
    let cases: [(&str, &[u8], &str, &str); 6] = [
        ("config", b"[core]\n", "Plain.", "might break"),
        ("Jenkinsfile", b"pipeline {}\n", "Plain.", "might break"),
        ("legacy.txt", b"caf\xe9\n", "Naïve.", "only ASCII"),
        ("Main.java", b"class Main {}\n", r"Keep it in C:\users.", "would begin an escape"),
        ("open.md", b"```\ncode\n", "Plain.", "ends inside a code fence"),
        ("damaged.md", &damaged, "Plain.", "could not be read back"),
    ];
    for (path, before, headline, why) in cases {
        folder.write(path, before);
        new(&folder, "a", &["--append", path, headline]).exits(2).says(why);
        assert_eq!(std::fs::read(folder.root.join(path)).unwrap(), before, "{path}");
    }
    new(&folder, "a", &["--append", "legacy.txt", "Plain."]).ok();
}

#[test]
fn a_files_name_can_say_more_than_its_extension() {
    let folder = TestRepo::plain_folder();
    let append = |path| new(&folder, "declaration", &[&["--append", path], &AS_VALID[..]].concat()).ok();
    for (path, marker) in
        [("CMakeLists.txt", "# "), ("requirements-dev.txt", "# "), ("Gemfile", "# "), ("NOTES", "")]
    {
        folder.write(path, "x\n");
        append(path);
        assert!(folder.read(path).starts_with(&format!("x\n\n{marker}<Savepoint\n")), "{path}");
    }
    append("diary");
    append("diary");
    assert_eq!(folder.read("diary"), format!("{VALID}\n{VALID}"));
}
