//! `saiguard commit` beside the shared index and other people's commits.

use crate::common::{Run, TestRepo, numbers};

#[test]
fn the_shared_index_follows_a_commit_and_keeps_others_staging() {
    let repo = TestRepo::new();
    repo.agent("alice").run("sed -i 's/^5$/five/' a; echo hers >> b; git add a b");
    repo.agent("bob").run("sed -i 's/^6$/six/' a; echo new > new");
    repo.agent("bob").commit().ok();
    assert_eq!(repo.git(&["show", ":a"]).stdout, numbers(&[(5, "five"), (6, "six")]));
    assert_eq!(repo.git(&["status", "--porcelain"]).stdout, "M  a\nM  b\n");
    repo.agent("alice").git(&["commit", "-qm", "hers"]).ok();
    assert_eq!((repo.committed("a"), repo.committed("new")), (repo.read("a"), "new\n".into()));
}

#[test]
fn an_outdated_private_index_cannot_undo_a_commit() {
    let repo = TestRepo::new();
    repo.sh("cp .git/index ../index").ok();
    repo.agent("alice").run("echo new > new; git add new; git commit -qm new");
    repo.agent("bob").run("echo his >> b");
    let with_copy = |args: &[&str]| {
        repo.agent("bob").command("git").env("GIT_INDEX_FILE", repo.top.join("index")).args(args).run()
    };
    with_copy(&["add", "b"]).ok();
    assert!(repo.refuses(|| with_copy(&["commit", "-m", "x"])).contains("new (deleted)"));
}

#[test]
fn a_stale_entry_that_a_racing_commit_wrote_back_is_repaired_for_everyone() {
    for options in [&[][..], &["--no-verify"]] {
        let repo = TestRepo::new();
        repo.agent("alice").run("echo hers >> a; echo new > new");
        repo.sh("echo person >> b; git add b; cp .git/index ../index").ok();
        repo.agent("alice").commit().ok();
        repo.sh("cp ../index .git/index").ok();
        let commit = || repo.git(&[&["commit", "-m", "x"], options].concat());
        commit().exits(1).says("repaired");
        commit().ok();
        assert_eq!(repo.git(&["show", "--format=", "--name-only"]).stdout, "b\n");
    }
}

#[test]
fn undoing_one_of_our_commits_on_purpose_is_not_repaired() {
    let repo = TestRepo::new();
    repo.agent("alice").run("echo hers >> a");
    repo.agent("alice").commit().ok();
    repo.sh("git checkout HEAD~ -- a; git commit -m undo").ok();
    assert_eq!(repo.committed("a"), numbers(&[]));
}

#[test]
fn a_commit_that_lands_meanwhile_is_built_upon() {
    let repo = TestRepo::with_files(&[("a", &numbers(&[]))]);
    let race = format!(
        "cd '{}'; [ -e ../raced ] && exit 0; : > ../raced; unset GIT_DIR GIT_INDEX_FILE; git -c core.hooksPath=/dev/null commit -qm racer",
        repo.root.display()
    );
    repo.write_script(".git/hooks/commit-msg", &race);
    let repo = repo.installed();
    repo.sh("sed -i 's/^1$/one/' a; git add a").ok();
    repo.agent("bob").run("echo his >> a");
    repo.agent("bob").commit().ok();
    assert_eq!(repo.git(&["log", "--format=%s"]).stdout, "bob\nracer\nbase\n");
    assert_eq!(repo.committed("a"), repo.read("a"));
    assert_eq!(repo.git(&["status", "--porcelain"]).stdout, "");
}

#[test]
fn a_held_index_lock_is_waited_for_and_never_removed() {
    let repo = TestRepo::new();
    repo.agent("bob").run("echo his >> a");
    repo.write(".git/index.lock", "");
    let before = repo.state();
    repo.agent("bob").commit().exits(2).says("index.lock");
    assert!(repo.exists(".git/index.lock") && repo.state() == before);
    repo.sh("(sleep 0.3; rm .git/index.lock) & saiguard commit --as bob -m x; wait").ok();
    assert_eq!(repo.committed("a"), repo.read("a"));
}

#[test]
fn looking_never_writes_the_index() {
    let repo = TestRepo::new();
    repo.agent("bob").run("echo his >> b; touch -d '2001-01-01' a");
    let index = || std::fs::read(repo.root.join(".git/index")).unwrap();
    let before = index();
    for args in [
        &["status"][..],
        &["diff"],
        &["diff", "--patch"],
        &["blame", "b"],
        &["agents"],
        &["check"],
        &["run", "--", "true"],
    ] {
        repo.agent("bob").saiguard(args).ok();
    }
    assert_eq!(index(), before);
    repo.git(&["status"]).ok();
    assert_ne!(index(), before, "git would have refreshed it");
}

#[test]
fn a_staged_rename_gets_the_change_that_was_committed_under_the_old_name() {
    let repo = TestRepo::new();
    repo.agent("alice").run("sed -i 's/^3$/three/' a");
    repo.agent("bob").run("git mv a moved");
    repo.agent("alice").commit().ok();
    repo.agent("bob").git(&["commit", "-qm", "rename"]).ok();
    assert_eq!(repo.committed("moved"), numbers(&[(3, "three")]));
}
