//! `commit.trailers`.

use crate::common::{TestRepo, numbers};
use crate::{History, diverged, replace};

fn with_trailers(repo: TestRepo) -> TestRepo {
    repo.write(".saiguard.yaml", "commit:\n  trailers: true\n");
    repo.write(".git/info/exclude", ".saiguard.yaml\n");
    repo
}

fn message(repo: &TestRepo) -> String {
    repo.git(&["log", "-1", "--format=%B"]).ok().stdout.trim().to_owned()
}

#[test]
fn both_ways_to_commit_name_the_agent_and_its_base() {
    for script in ["saiguard commit -m title", "git commit -am title", "git commit --no-verify -m title a"] {
        for enabled in [false, true] {
            let repo = if enabled { with_trailers(TestRepo::new()) } else { TestRepo::new() };
            let base = repo.head();
            repo.agent("alice").write("a", numbers(&[(2, "two")]));
            repo.work("bob", "echo more >> b");
            repo.sh(&format!("SAIGUARD_AGENT=alice {script}")).ok();
            let trailers =
                if enabled { format!("\n\nAgent: alice\nBase-Head: {base}") } else { String::new() };
            assert_eq!(message(&repo), format!("title{trailers}"), "{script}");
        }
    }
}

#[test]
fn the_persons_commit_names_the_agents_in_it_and_no_others() {
    let repo = with_trailers(TestRepo::new());
    let base = repo.head();
    repo.agent("alice").run("echo x >> a");
    repo.agent("bob").run("echo x >> b");
    repo.agent("carol").run("echo x >> d/c");
    repo.git(&["commit", "-sm", "both", "a", "b"]).ok();
    let wanted =
        format!("both\n\nSigned-off-by: Dev <dev@example.com>\nAgent: alice\nAgent: bob\nBase-Head: {base}");
    assert_eq!(message(&repo), wanted);
    repo.sh("echo mine >> a; git commit -m mine a").ok();
    assert_eq!(message(&repo), "mine");
}

#[test]
fn amending_neither_repeats_nor_drops_them() {
    let repo = with_trailers(TestRepo::new());
    let trailers = format!("\n\nAgent: alice\nBase-Head: {}", repo.head());
    repo.work("alice", "echo x >> a");
    for script in
        ["saiguard commit --amend -m again", "git commit --amend --no-edit", "git commit --amend -m again"]
    {
        repo.sh(&format!("SAIGUARD_AGENT=alice {script}")).ok();
        assert_eq!(message(&repo), format!("again{trailers}"), "{script}");
    }
}

#[test]
fn a_squash_merge_names_everyone_in_it() {
    let repo = with_trailers(diverged());
    repo.sh("git switch -q main; git merge --squash topic; git commit -m squashed").ok();
    assert!(
        message(&repo).starts_with("squashed\n\nAgent: alice\nAgent: bob\nBase-Head: "),
        "{}",
        message(&repo)
    );
}

#[test]
fn leaving_the_editor_without_a_message_still_gives_up_the_commit() {
    let repo = with_trailers(TestRepo::new());
    repo.agent("alice").run("echo x >> a");
    repo.refuses(|| repo.git(&["commit", "-av"]).says("empty commit message"));
    assert!(repo.read(".git/COMMIT_EDITMSG").starts_with("\n\n# Agent: alice\n# Base-Head: "));
    repo.refuses(|| repo.git(&["commit", "-am", ""]));
}

#[test]
fn a_reused_message_names_only_those_whose_lines_the_commit_holds() {
    let undo = "git checkout -q HEAD~ -- a; echo h > h; git add h";
    for script in [
        format!("{undo}; git commit --amend --no-edit"),
        format!("{undo}; git commit --amend -v"),
        "echo mine >> b; git commit -a -C HEAD".to_owned(),
        "echo mine >> b; git commit -a -c HEAD".to_owned(),
        "echo mine >> b; git log -1 --format=%B | saiguard commit -F -".to_owned(),
        "saiguard run --as alice -- sh -c 'seq 20 > a'; saiguard commit --as alice --amend".to_owned(),
    ] {
        let repo = with_trailers(TestRepo::new());
        repo.work("alice", "echo x >> a");
        repo.sh(&script).ok();
        assert_eq!(message(&repo), "echo x >> a", "{script}");
    }
}

#[test]
fn stale_ones_give_way_to_the_right_ones_and_other_lines_stay() {
    for amend in ["git commit --amend --no-edit", "git commit --amend -v"] {
        let repo = with_trailers(TestRepo::new());
        let base = repo.head();
        repo.agent("alice").run("echo x >> a");
        repo.agent("bob").run(&replace("a", "2", "two"));
        let text = "title\n\nAs in:\nAgent: alice\nand so on\n\nAgent: The Press Office";
        repo.git(&["commit", "-am", text]).ok();
        let first = repo.head();
        repo.agent("carol").run("echo x >> b");
        repo.write("a", numbers(&[(2, "two")]));
        repo.sh(&format!("git add a b; {amend}")).ok();
        let wanted = format!("{text}\nAgent: bob\nBase-Head: {base}\nAgent: carol\nBase-Head: {first}");
        assert_eq!(message(&repo), wanted, "{amend}");
    }
}

#[test]
fn a_squash_does_not_name_an_agent_whose_lines_were_taken_out() {
    let repo = with_trailers(diverged());
    let script = replace("a", "fifteen", "15");
    repo.sh(&format!("git switch -q main; git merge --squash topic; {script}; git commit -am squashed")).ok();
    assert!(message(&repo).contains("Agent: alice") && !message(&repo).contains("bob"), "{}", message(&repo));
}

#[test]
fn they_survive_a_pick_a_stopped_rebase_and_an_amendment_in_another_clone() {
    let repo = with_trailers(TestRepo::new());
    repo.git(&["switch", "-qc", "topic"]).ok();
    repo.work("alice", "echo x >> a; echo y >> b");
    let wanted = message(&repo);
    let clone = with_trailers(repo.cloned().installed());
    clone.sh("echo mine >> a; git commit -a --amend --no-edit").ok();
    assert_eq!(message(&clone), wanted);
    repo.sh("git switch -qc picked main; echo z >> d/c; git commit -qam other; git cherry-pick topic").ok();
    assert_eq!(message(&repo), wanted);
    repo.sh("git switch -q main; echo z >> a; git commit -qam clash; git switch -q topic").ok();
    repo.git(&["rebase", "main"]).exits(1);
    repo.sh("git checkout --ours a; git add a; git rebase --continue").ok();
    assert_eq!(message(&repo), wanted);
    repo.rebase("main", "s/^pick/edit/").ok();
    repo.sh("echo mine >> a; git commit -a --amend --no-edit; git rebase --continue").ok();
    assert_eq!(message(&repo), wanted);
    repo.rebase("main", "s/^pick/reword/").ok();
    assert_eq!(message(&repo), wanted);
}

#[test]
fn commits_that_a_rebase_combines_name_all_whose_lines_are_left() {
    for steps in ["2,4s/^pick/fixup/", "2,4s/^pick/squash/", "2s/^pick/squash/;3,4s/^pick/fixup/"] {
        for onto in ["HEAD~4", "main"] {
            let repo = with_trailers(TestRepo::new());
            repo.sh("git branch topic; echo z >> d/c; git commit -qam upstream; git switch -q topic").ok();
            repo.work("alice", "echo x >> a");
            repo.work("bob", &replace("a", "2", "two"));
            repo.work("carol", "echo x >> b");
            repo.sh("git checkout -q HEAD~ -- b; git commit -qm undo").ok();
            repo.rebase(onto, steps).ok();
            let agents = repo.git(&["log", "-1", "--format=%(trailers:key=Agent,valueonly)"]).ok().stdout;
            let mut agents: Vec<&str> = agents.split_whitespace().collect();
            agents.sort_unstable();
            assert_eq!(agents, ["alice", "bob"], "{steps} on {onto}: {}", message(&repo));
            assert!(!message(&repo).contains("carol"), "{}", message(&repo));
            assert_eq!(repo.credited("a"), ["two: bob", "x: alice"]);
        }
    }
}
