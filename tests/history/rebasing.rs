//! The record follows amendments and every kind of rebase.

use crate::common::{Run, TestRepo, numbers};
use crate::{BOTH, History, diverged, replace};

#[test]
fn a_rebase_keeps_authors_although_their_lines_move() {
    for backend in ["--merge", "--apply"] {
        let repo = diverged();
        repo.git(&["rebase", backend, "main"]).ok();
        assert_eq!(repo.credited("a"), BOTH, "{backend}");
        assert_eq!([repo.shares("HEAD~"), repo.shares("HEAD")], [["alice +2 -1"], ["bob +1 -1"]]);
    }
}

#[test]
fn the_record_outlives_the_commits_that_it_came_from() {
    let repo = diverged();
    repo.sh("git rebase main; git reflog expire --expire=now --all; git gc -q --prune=now").ok();
    assert_eq!(repo.credited("a"), BOTH);
}

#[test]
fn a_rebased_commit_is_still_its_makers_to_amend() {
    let repo = diverged();
    repo.git(&["rebase", "main"]).ok();
    repo.agent("alice").saiguard(&["commit", "--amend", "-m", "mine"]).exits(1).says("made by bob");
    repo.agent("bob").saiguard(&["commit", "--amend", "-m", "mine"]).ok();
    assert_eq!(repo.credited("a"), BOTH);
}

#[test]
fn reordering_rewording_and_combining_keep_each_author() {
    let edits = [
        "1{h;d;}; 2G",
        "s/^pick/reword/",
        "2s/^pick/fixup/",
        "2s/^pick/squash/",
        "1{s/^pick/fixup/;h;d;}; 2G",
    ];
    for (edit, onto) in edits.into_iter().flat_map(|edit| [(edit, "main"), (edit, "HEAD~2")]) {
        let repo = diverged();
        repo.rebase(onto, edit).ok();
        assert_eq!(repo.credited("a"), BOTH, "{edit} onto {onto}");
    }
}

#[test]
fn a_squash_shares_a_rewritten_line_and_forgets_a_removed_one() {
    let repo = TestRepo::new();
    repo.work("alice", &replace("a", "5", "5\\ndraft\\nkept\\nstill here\\ngone"));
    repo.work("bob", &replace("a", "draft", "final"));
    repo.sh("grep -v gone a > ../next; cat ../next > a; echo person >> a; git commit -qam mine").ok();
    repo.rebase("HEAD~3", "2,3s/^pick/fixup/").ok();
    assert_eq!(repo.credited("a"), ["final: alice+bob", "kept: alice", "still here: alice"]);
    assert_eq!(repo.shares("HEAD"), ["alice +2 -0", "alice+bob +1 -0", " +1 -0"]);
}

#[test]
fn an_exec_that_amends_each_commit_loses_nothing() {
    let repo = diverged();
    repo.git(&["rebase", "main", "--exec", "git commit -q --amend -m again"]).ok();
    assert_eq!(repo.credited("a"), BOTH);
}

#[test]
fn what_is_added_at_an_edit_is_its_writers() {
    for (edit, commit) in [
        ("1s/^pick/edit/", "--amend"),
        ("1s/^pick/edit/", "--quiet"),
        ("1s/^pick/edit/; 2s/^pick/fixup/", "--amend"),
        ("1s/^pick/edit/; 2s/^pick/fixup/", "--quiet"),
    ] {
        let repo = diverged();
        repo.rebase("main", edit).ok();
        repo.agent("carol").run(&replace("a", "10", "ten"));
        repo.agent("carol").git(&["commit", commit, "-am", "more"]).ok();
        repo.git(&["rebase", "--continue"]).ok();
        let wanted = ["five: alice", "five and a half: alice", "ten: carol", "fifteen: bob"];
        assert_eq!(repo.credited("a"), wanted, "{edit} {commit}");
    }
}

#[test]
fn blame_is_right_while_a_rebase_waits() {
    let repo = diverged();
    repo.rebase("main", "2s/^pick/edit/").ok();
    assert_eq!(repo.credited("a"), BOTH);
}

#[test]
fn a_commit_that_is_split_keeps_its_author_in_both_halves() {
    let repo = diverged();
    repo.work("carol", "echo for-a >> a; echo for-b >> b");
    repo.rebase("main", "3s/^pick/edit/").ok();
    repo.sh("git reset -q HEAD~; git commit -qm one a; git commit -qm two b; git rebase --continue").ok();
    assert_eq!([repo.shares("HEAD~"), repo.shares("HEAD")], [["carol +1 -0"], ["carol +1 -0"]]);
    assert_eq!(repo.credited("b"), ["for-b: carol"]);
}

/// The rebase waits at alice's commit, because carol has changed the same line on `main`.
fn conflicted() -> TestRepo {
    let repo = diverged();
    repo.git(&["switch", "-q", "main"]).ok();
    repo.work("carol", &replace("a", "5", "theirs"));
    repo.git(&["rebase", "main", "topic"]).exits(1).says("CONFLICT");
    repo
}

const RESOLUTION: [(usize, &str); 2] = [(1, "top\nnext\n1"), (5, "theirs\nfive\nglue\nfive and a half")];

#[test]
fn lines_written_to_settle_a_conflict_are_not_the_original_authors() {
    let repo = conflicted();
    repo.write("a", numbers(&RESOLUTION));
    repo.sh("git add a; git rebase --continue").ok();
    assert_eq!(repo.credited("a"), [&["theirs: carol"], &BOTH[..]].concat());
    assert_eq!(repo.shares("HEAD~"), ["alice +2 -0", " +1 -0"]);
}

#[test]
fn an_agent_that_settles_a_conflict_gets_only_what_it_wrote() {
    let repo = conflicted();
    repo.agent("dave").write("a", numbers(&RESOLUTION));
    repo.agent("dave").command("sh").args(["-ec", "git add a; git rebase --continue"]).run().ok();
    let wanted = ["theirs: carol", "five: alice", "glue: dave", "five and a half: alice", "fifteen: bob"];
    assert_eq!(repo.credited("a"), wanted);
    assert_eq!(repo.shares("HEAD~"), ["alice +2 -0", "dave +1 -0"]);
}

#[test]
fn a_skipped_commit_gives_its_author_none_of_the_upstreams_lines() {
    let repo = diverged();
    repo.sh(&format!("git switch -q main; {}; git commit -qam mine", replace("a", "5", "five\\nother"))).ok();
    repo.git(&["rebase", "main", "topic"]).exits(1);
    repo.git(&["rebase", "--skip"]).ok();
    assert_eq!(repo.credited("a"), ["fifteen: bob"]);
}

#[test]
fn a_skipped_commit_takes_nothing_from_the_one_before_it() {
    let repo = TestRepo::new();
    repo.git(&["switch", "-qc", "topic"]).ok();
    repo.work("alice", &replace("a", "5", "five"));
    repo.work("bob", &format!("{}; echo ours >> b", replace("a", "five", "FIVE")));
    repo.sh("git switch -q main; echo theirs >> b; git commit -qam mine").ok();
    repo.git(&["rebase", "main", "topic"]).exits(1);
    repo.git(&["rebase", "--skip"]).ok();
    assert_eq!(repo.credited("a"), ["five: alice"]);
}

#[test]
fn lines_follow_a_file_that_either_side_renamed() {
    let repo = diverged();
    repo.sh("git switch -q main; git mv a moved; git commit -qm move; git rebase main topic").ok();
    assert_eq!(repo.credited("moved"), BOTH);

    for mover in [Some("carol"), None] {
        let repo = diverged();
        match mover {
            Some(agent) => repo.work(agent, "mv a moved"),
            None => drop(repo.sh("git mv a moved; git commit -qm move").ok()),
        }
        repo.work("dave", "echo last >> moved");
        repo.rebase("main", "2,4s/^pick/fixup/").ok();
        assert_eq!(repo.credited("moved"), [&BOTH[..], &["last: dave"]].concat(), "{mover:?}");
    }
}

#[test]
fn new_deleted_and_binary_files_keep_their_authors_in_a_squash() {
    let repo = diverged();
    repo.work("carol", "echo fresh > new; echo brief > brief; printf 'x\\0y' > image");
    repo.work("dave", "rm b brief; echo more >> new");
    repo.rebase("main", "4s/^pick/fixup/").ok();
    assert_eq!(repo.credited("new"), ["fresh: carol", "more: dave"]);
    assert_eq!(repo.shares("HEAD"), ["carol +1 -0", "dave +1 -20"]);
}

#[test]
fn an_amendment_by_the_person_keeps_the_agents_lines() {
    let repo = diverged();
    repo.sh(&format!("{}; git commit -qa --amend --no-edit", replace("a", "2", "new\\n2"))).ok();
    assert_eq!(repo.credited("a"), BOTH);
    assert_eq!(repo.shares("HEAD"), ["bob +1 -1", " +1 -0"]);
}

#[test]
fn the_repositorys_own_post_rewrite_hook_hears_what_it_would_without_us() {
    let heard = |installed: bool| {
        let repo = TestRepo::with_files(&[("a", "1\n")]);
        repo.write_script(".git/hooks/post-rewrite", "echo \"$1\" >> ../heard; cat >> ../heard");
        let repo = if installed { repo.installed() } else { repo };
        let script =
            "for n in 2 3 4; do echo $n >> a; git commit -qam $n; done; git commit -q --amend -m four";
        repo.sh(script).ok();
        repo.rebase("HEAD~3", "2s/^pick/fixup/").ok();
        let heard = repo.read("../heard");
        assert!(heard.ends_with(&format!("{}\n", repo.head())), "{heard}");
        heard.lines().map(str::len).collect::<Vec<_>>()
    };
    assert_eq!(heard(true), heard(false));
    assert_eq!(heard(true), [5, 81, 5, 81, 6, 81, 81, 81]);
}

#[test]
fn a_rebase_starts_the_binary_once_however_many_commits_it_replays() {
    let repo = diverged();
    repo.work("alice", "echo more >> b");
    repo.write_script("../counting", "echo \"$2\" >> ../started; exec saiguard \"$@\"");
    for hook in ["pre-commit", "prepare-commit-msg", "post-commit", "post-rewrite"] {
        let path = format!(".git/hooks/{hook}");
        repo.write(&path, repo.read(&path).replace(crate::common::BINARY, "../counting"));
    }
    repo.rebase("main", "2s/^pick/fixup/").ok();
    assert_eq!(repo.read("../started"), "post-rewrite\n");
    assert_eq!(repo.credited("a"), BOTH);
}

#[test]
fn an_agent_that_splits_its_commit_at_an_edit_has_its_lines_to_commit() {
    let repo = diverged();
    repo.rebase("main", "2s/^pick/edit/").ok();
    repo.agent("bob").run("git reset -q HEAD~");
    assert_eq!(repo.changes("a"), ["owned bob +18 -18"]);
}
