//! The record follows cherry-picks, squash merges and merges, also from other worktrees.

use crate::common::{TestRepo, numbers};
use crate::{BOTH, History, diverged, replace};

fn on_main() -> TestRepo {
    let repo = diverged();
    repo.git(&["switch", "-q", "main"]).ok();
    repo
}

#[test]
fn picked_and_merged_lines_keep_their_authors() {
    for script in [
        "git cherry-pick topic~ topic",
        "git cherry-pick -x --edit topic~ topic",
        "git cherry-pick -n topic~; git commit -qm one; git cherry-pick -n topic; git commit -qm two",
        "git merge --squash topic; git commit -qm squashed",
        "git merge --no-edit topic",
    ] {
        let repo = on_main();
        repo.sh(script).ok();
        assert_eq!(repo.credited("a"), BOTH, "{script}");
    }
}

#[test]
fn an_agent_gains_nothing_by_picking_anothers_commit() {
    let repo = on_main();
    repo.agent("carol").run("git cherry-pick topic; git merge --squash topic~; git commit -qm squashed");
    assert_eq!(repo.credited("a"), BOTH);
}

#[test]
fn what_is_written_before_a_squash_is_committed_is_its_writers() {
    let repo = on_main();
    repo.git(&["merge", "--squash", "topic"]).ok();
    repo.agent("carol").run(&replace("a", "10", "ten"));
    repo.sh("echo person >> a; git commit -qam squashed").ok();
    assert_eq!(repo.credited("a"), ["five: alice", "five and a half: alice", "ten: carol", "fifteen: bob"]);
    assert_eq!(repo.shares("HEAD"), ["alice +2 -1", "bob +1 -1", "carol +1 -1", " +1 -0"]);
}

#[test]
fn a_pick_with_a_conflict_keeps_the_lines_that_survive() {
    let repo = on_main();
    repo.sh(&format!("{}; git commit -qam mine", replace("a", "5", "theirs"))).ok();
    repo.git(&["cherry-pick", "topic~"]).exits(1);
    repo.write("a", numbers(&[(1, "top\nnext\n1"), (5, "both\nfive and a half")]));
    repo.sh("git add a; git cherry-pick --continue").ok();
    assert_eq!(repo.credited("a"), ["five and a half: alice"]);
}

#[test]
fn a_pick_that_was_given_up_credits_nobody_with_the_same_lines_typed_later() {
    let repo = on_main();
    repo.sh("git cherry-pick -n topic; GIT_EDITOR=false git commit || git reset -q --hard").ok();
    repo.sh(&format!("{}; git commit -qam mine", replace("a", "15", "fifteen"))).ok();
    assert_eq!(repo.credited("a"), [""; 0]);
}

#[test]
fn a_pick_without_a_commit_names_nobody_if_its_message_is_not_one_commits_alone() {
    let repo = TestRepo::new();
    for (agent, year) in [("alice", 2001), ("bob", 2002)] {
        repo.git(&["switch", "-qc", agent, "main"]).ok();
        repo.agent(agent).run(&format!("echo same >> a; git commit -qam fix --date {year}-01-01T00:00"));
    }
    repo.sh("git switch -q main; git cherry-pick -n alice; git commit -qm picked").ok();
    assert_eq!(repo.credited("a"), [""; 0]);
}

#[test]
fn reverting_credits_nobody() {
    let repo = diverged();
    repo.git(&["revert", "--no-edit", "HEAD"]).ok();
    assert_eq!(repo.shares("HEAD"), [" +1 -1"]);
}

#[test]
fn blame_knows_both_sides_while_a_merge_waits() {
    let repo = on_main();
    repo.git(&["merge", "--no-commit", "topic"]).ok();
    assert_eq!(repo.credited("a"), BOTH);
}

#[test]
fn work_done_in_a_linked_worktree_is_known_after_it_is_removed() {
    let repo = on_main();
    repo.git(&["worktree", "add", "-q", "../linked", "topic"]).ok();
    let script =
        "cd ../linked; saiguard run --as carol -- sh -c 'echo last >> a'; saiguard commit --as carol -m last
                  git rebase main; cd ../repo; git worktree remove ../linked; git merge -q topic";
    repo.sh(script).ok();
    assert_eq!(repo.credited("a"), [&BOTH[..], &["last: carol"]].concat());
}
