//! What `savepoint check` reads, and how it answers.

use super::*;

#[test]
fn a_diagnostic_gives_the_place_the_rule_the_line_and_the_fix() {
    let folder = TestRepo::plain_folder();
    folder.write("notes.md", with("05:00:00Z", "01:00:00-04:00"));
    let expected = "\
notes.md:5:13: error[timestamp-not-utc]: '2026-03-13T01:00:00-04:00' is not in UTC
 5 |   timestamp:2026-03-13T01:00:00-04:00
   |             ^^^^^^^^^^^^^^^^^^^^^^^^^
   = fix: write `timestamp:2026-03-13T05:00:00Z`

1 savepoint checked: 1 error, 0 warnings
hint: `saiguard savepoint fmt` fixes 1 of these
";
    assert_eq!(savepoint(&folder, &["check", "notes.md"]).exits(1).stdout, expected);
    assert_eq!(savepoint(&folder, &["check"]).exits(1).stdout, expected);
    let json = savepoint(&folder, &["check", "--json"]).exits(1).json();
    assert_eq!(
        json,
        serde_json::json!({"savepoints": 1, "errors": 1, "warnings": 0, "diagnostics": [{
            "path": "notes.md", "line": 5, "column": 13, "end_column": 38, "severity": "error",
            "rule": "timestamp-not-utc", "message": "'2026-03-13T01:00:00-04:00' is not in UTC",
            "fix": "write `timestamp:2026-03-13T05:00:00Z`", "fixable": true, "fenced": false,
            "source": "  timestamp:2026-03-13T01:00:00-04:00"}]})
    );
}

#[test]
fn github_annotations_keep_users_text_as_text() {
    let repo = TestRepo::with_files(&[("a,b:c\n::stop.md", &plus("importance:100%0A"))]);
    assert_eq!(
        savepoint(&repo, &["check", "--format", "github"]).exits(1).stdout,
        "::error file=a%2Cb%3Ac\\n%3A%3Astop.md,line=6,col=14,endColumn=20,title=savepoint invalid-importance\
         ::'100%250A' is not an importance%0Afix: write high, medium or low\n"
    );
}

#[test]
fn control_characters_and_endless_lines_do_not_reach_the_terminal() {
    let text = plus(&format!("importance:\u{1b}]0;title\u{7}{}", "x".repeat(100_000)));
    let shown = piped(&["check"], text).exits(1).stdout;
    assert!(shown.contains("importance:\\u{1b}]0;title\\u{7}x") && shown.len() < 1000, "{shown}");
}

#[test]
fn the_whole_tree_is_what_git_tracks_or_would_add() {
    let bad = faulty();
    let repo = TestRepo::with_files(&[("a.md", &bad), ("deleted.md", &bad), (".gitignore", "build\n")]);
    repo.write("docs/new.md", &bad);
    repo.write("build/out.md", &bad);
    repo.sh("rm deleted.md; mkfifo pipe").ok();
    assert_eq!(check(&repo, &[]), ["a.md:1:1 error missing-field", "docs/new.md:1:1 error missing-field"]);
    assert_eq!(check(&repo, &["build"]), ["build/out.md:1:1 error missing-field"]);
    assert_eq!(check(&repo, &["docs", "./docs/new.md"]), ["docs/new.md:1:1 error missing-field"]);
    let shown = savepoint(&repo, &["check", "-C", "docs"]).exits(1).stdout;
    assert!(shown.starts_with("../a.md:1:1:") && shown.contains("\nnew.md:1:1:"), "{shown}");
}

#[test]
fn a_path_outside_the_repository_is_checked_too() {
    let repo = TestRepo::empty();
    repo.write("../elsewhere/a.md", faulty());
    let expected = [format!("{}/elsewhere/a.md:1:1 error missing-field", repo.top.display())];
    assert_eq!(check(&repo, &["../elsewhere"]), expected);
    assert_eq!(check(&repo, &["../elsewhere/a.md"]), expected);
}

#[test]
fn what_cannot_be_read_is_never_taken_for_valid() {
    let folder = TestRepo::plain_folder();
    savepoint(&folder, &["check", "absent.md"]).exits(2).says("cannot read 'absent.md'");
    savepoint(&folder, &["check", "--staged"]).exits(2).says("not in a git repository");
    piped(&["check"], faulty() + "\0").ok().says("skipped '<stdin>', which is binary");
    folder.write("huge.md", "text\n".repeat(2000));
    std::fs::File::options()
        .write(true)
        .open(folder.root.join("huge.md"))
        .unwrap()
        .set_len(65 << 20)
        .unwrap();
    savepoint(&folder, &["check", "huge.md"]).exits(2).says("over the limit of 64 MiB");
    savepoint(&folder, &["check"]).ok().says("no savepoints");
}

#[test]
fn this_project_passes_its_own_check() {
    let root = std::path::Path::new(env!("CARGO_MANIFEST_DIR"));
    let parts =
        ["src", "docs", "tests", "fixtures", "benches"].into_iter().filter(|part| root.join(part).exists());
    let mut command = TestRepo::plain_folder().command(BINARY);
    command.current_dir(root).args(["savepoint", "check", "--strict"]).args(parts).run().ok();
}
