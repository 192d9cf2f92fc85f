//! Which savepoints a commit or a range answers for.

use super::*;

#[track_caller]
fn staged(repo: &TestRepo) -> Vec<String> {
    repo.git(&["add", "-A"]).ok();
    check(repo, &["--staged"])
}

#[test]
fn the_staged_content_is_judged_and_never_the_working_file() {
    let repo = TestRepo::empty();
    repo.write("a.md", faulty());
    repo.git(&["add", "a.md"]).ok();
    repo.write("a.md", VALID);
    assert_eq!(check(&repo, &["--staged"]), ["a.md:1:1 error missing-field"]);
    repo.git(&["add", "a.md"]).ok();
    repo.write("a.md", faulty());
    assert_eq!(check(&repo, &["--staged"]), NONE);
}

#[test]
fn an_old_fault_never_blocks() {
    let old = faulty();
    let repo = TestRepo::with_files(&[("a.md", &old), ("b.md", "Notes\n")]);
    for (edit, text) in [
        ("text around it", format!("Above\n\n{old}\n{VALID}").into_bytes()),
        ("quoted", old.lines().map(|line| ["> ", line, "\n"].concat()).collect::<String>().into_bytes()),
    ]
    .into_iter()
    .chain(savings(&old))
    {
        repo.write("a.md", text);
        assert_eq!(staged(&repo), NONE, "{edit}");
    }
    repo.sh("git checkout HEAD a.md; git mv a.md c.md").ok();
    assert_eq!(staged(&repo), NONE, "renamed");
    repo.sh("echo more >> c.md; chmod +x c.md").ok();
    assert_eq!(staged(&repo), NONE, "renamed and edited");
    repo.sh("cat c.md >> b.md; echo gone > c.md").ok();
    assert_eq!(staged(&repo), NONE, "moved to another file");
}

#[test]
fn formatting_does_not_revive_an_old_fault() {
    let repo = TestRepo::with_files(&[("a.md", &faulty().replace("function:", "Function: "))]);
    savepoint(&repo, &["fmt"]).ok().says("formatted a.md");
    assert_eq!(staged(&repo), NONE);
}

#[test]
fn text_below_an_old_unclosed_tag_may_change() {
    let unclosed = with("/>\n", "");
    let repo = TestRepo::with_files(&[("a.md", &unclosed)]);
    repo.write("a.md", format!("{unclosed}More prose.\n\n# Heading\n\nContext: none\n\n{VALID}"));
    assert_eq!(staged(&repo), NONE);
}

#[test]
fn changing_or_copying_a_faulty_savepoint_makes_it_the_commits() {
    let repo = TestRepo::with_files(&[("b.md", &faulty())]);
    repo.write("b.md", faulty().replace("one queue", "two queues"));
    assert_eq!(staged(&repo), ["b.md:1:1 error missing-field"]);
    repo.write("b.md", faulty() + "edited\n");
    repo.write("a.md", faulty() + "a copy\n");
    assert_eq!(staged(&repo), ["a.md:1:1 error missing-field"]);
    assert_eq!(check(&repo, &["--staged", "b.md"]), NONE);
}

#[test]
fn removing_a_line_from_a_savepoint_changes_it() {
    let repo = TestRepo::with_files(&[("a.md", VALID)]);
    repo.write("a.md", with("/>\n", ""));
    assert_eq!(staged(&repo), ["a.md:1:1 error unclosed-tag"]);
}

/// `side` and `main` have each rewritten the savepoint in `a.md`, and `side` has left it faulty.
pub fn diverged() -> TestRepo {
    let repo = TestRepo::with_files(&[("a.md", VALID)]);
    repo.git(&["checkout", "-qb", "side"]).ok();
    repo.write("a.md", with("decision", ""));
    repo.write("b.md", faulty());
    repo.commit_all("side");
    repo.git(&["checkout", "-q", "main"]).ok();
    repo.write("a.md", with("decision", "design"));
    repo.commit_all("main");
    repo
}

#[test]
fn what_a_merge_brings_in_never_blocks_but_what_is_added_to_it_does() {
    for operation in ["merge side", "merge --squash side", "cherry-pick side", "merge -s resolve side"] {
        let repo = diverged();
        repo.sh(&format!("git {operation} || git checkout --theirs a.md")).ok();
        assert_eq!(repo.read("a.md"), with("decision", ""));
        assert_eq!(staged(&repo), NONE, "{operation}");
        repo.write("c.md", plus("importance:urgent"));
        assert_eq!(staged(&repo), ["c.md:6:14 error invalid-importance"], "{operation}");
    }
}

#[test]
fn a_popped_stash_is_no_merge() {
    let repo = TestRepo::with_files(&[("a.md", VALID)]);
    repo.write("a.md", faulty());
    repo.sh("git stash -q; git commit -qm other --allow-empty; git stash pop -q").ok();
    assert_eq!(staged(&repo), ["a.md:1:1 error missing-field"]);
}

#[test]
fn a_range_answers_for_what_it_has_changed_since_the_fork() {
    let repo = diverged();
    let theirs = ["a.md:3:3 error empty-field", "b.md:1:1 error missing-field"];
    assert_eq!(check(&repo, &["--range", "main..side"]), theirs);
    assert_eq!(check(&repo, &["--range", "...side", "b.md"]), theirs[1..]);
    assert_eq!(check(&repo, &["--range", "side.."]), NONE);
    savepoint(&repo, &["check", "--range", "side"]).exits(2).says("'side' is not a range");
    savepoint(&repo, &["check", "--range", "--all..side"]).exits(2);
    savepoint(&repo, &["check", "--range", "nowhere..side"]).exits(2).says("'nowhere' names no commit");
}

#[test]
fn a_shallow_clone_that_lacks_the_fork_says_so() {
    let repo = diverged();
    let script = "git clone -q --depth 1 --no-single-branch \"file://$PWD\" ../clone
                  saiguard -C ../clone savepoint check --range main..origin/side";
    repo.sh(script).exits(2).says("git fetch --unshallow");
}

#[test]
fn links_submodules_and_large_files_are_told_apart() {
    let repo = TestRepo::with_files(&[("a.md", &faulty())]);
    let padding = "A line of prose.\n".repeat(10_000);
    repo.write("large.md", format!("{padding}{}", faulty()));
    repo.write("large.bin", format!("\0{padding}{}", faulty()));
    repo.sh("ln -s a.md link.md; git init -q inner; git -C inner commit -qm x --allow-empty").ok();
    assert_eq!(staged(&repo), ["large.md:10001:1 error missing-field"]);
    assert_eq!(check(&repo, &[]), ["a.md:1:1 error missing-field", "large.md:10001:1 error missing-field"]);
}

#[test]
fn a_repository_that_only_git_can_read_gives_the_same_answer() {
    let repo = TestRepo::with_files(&[("a.md", VALID), ("empty", "")]);
    repo.sh("git config core.repositoryFormatVersion 1; git config extensions.partialClone origin").ok();
    repo.write("also-empty", "");
    repo.write("b.md", faulty());
    repo.write("c.md", with("declaration", "drift_detected").replace("03-13", "04-01"));
    assert_eq!(staged(&repo), ["b.md:1:1 error missing-field", "c.md:4:3 error drift-uncited"]);
}

#[test]
fn a_mistyped_path_does_not_pass_for_a_clean_one() {
    let repo = TestRepo::with_files(&[("docs/a.md", VALID), ("gone/b.md", VALID)]);
    repo.sh("rm -r gone").ok();
    for scope in ["--staged", "--range=HEAD..HEAD"] {
        savepoint(&repo, &["check", scope, "dcos"]).exits(2).says("'dcos' names no file or folder");
        assert_eq!(check(&repo, &[scope, "docs", "gone", "."]), NONE);
    }
}
