//! `commit.trailers`.

use crate::common::{TestRepo, numbers};
use crate::{History, diverged};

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
