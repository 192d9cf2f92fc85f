//! The check at commit, through the installed hooks and `saiguard commit`.

use super::*;

#[test]
fn git_commit_is_refused_and_following_the_hint_lets_it_through() {
    let repo = TestRepo::new();
    repo.write("my notes.md", sample("untidy.md"));
    repo.git(&["add", "-A"]).ok();
    let said = repo.refuses(|| repo.git(&["commit", "-m", "Note"]));
    assert!(said.starts_with("my notes.md:5:1: error[key-case]"), "{said}");
    let advised = said.split('`').find(|part| part.starts_with("saiguard savepoint fmt")).unwrap();
    repo.sh(advised).ok();
    repo.refuses(|| repo.git(&["commit", "-m", "Not staged yet"]));
    repo.git(&["commit", "-am", "Note"]).ok().says("warning[unknown-key]");
    assert_eq!(repo.committed("my notes.md"), sample("tidied.md"));
}

#[test]
fn every_way_of_committing_is_checked_and_the_person_can_override() {
    let repo = TestRepo::with_files(&[("a.md", VALID)]).installed();
    repo.write("a.md", faulty());
    for way in [&["-a"][..], &["a.md"], &["--amend", "-a"]] {
        let said = repo.refuses(|| repo.git(&[&["commit", "-m", "Note"], way].concat()));
        assert!(said.contains("missing-field"), "{way:?}: {said}");
    }
    repo.git(&["commit", "--no-verify", "-am", "Note"]).ok();
    repo.sh("git mv a.md b.md; echo more >> b.md; git commit -am Rename").ok();
}

#[test]
fn the_first_commit_is_checked_and_a_valid_one_passes_in_silence() {
    let repo = TestRepo::empty().installed();
    repo.write("a.md", faulty());
    repo.refuses(|| repo.sh("git add a.md; trap 'git rm -qf --cached a.md' EXIT; git commit -m First"));
    repo.write("a.md", VALID);
    assert_eq!(repo.sh("git add a.md; git commit -qm First").ok().stderr, "");
}

#[test]
fn a_merge_that_brings_in_faults_can_be_concluded() {
    let repo = staged::diverged().installed();
    repo.sh("git merge side || git checkout --theirs a.md; git commit -am Merge").ok();
    assert_eq!(repo.committed("b.md"), faulty());
}

#[test]
fn an_agent_answers_for_its_own_savepoints_only() {
    let repo = TestRepo::with_files(&[("notes.md", "# Notes\n\n# Later\n")]).installed();
    let (alice, bob) = (repo.agent("alice"), repo.agent("bob"));
    alice.write("notes.md", format!("# Notes\n{}\n# Later\n", faulty()));
    bob.write("notes.md", repo.read("notes.md") + &with("one queue", "two queues"));
    assert!(repo.refuses(|| alice.commit()).contains("missing-field"));
    bob.commit().ok();
    assert_eq!(
        repo.committed("notes.md"),
        format!("# Notes\n\n# Later\n{}", with("one queue", "two queues"))
    );
}

#[test]
fn a_flood_of_faults_is_cut_short() {
    let repo = TestRepo::new();
    repo.write("a.md", faulty().repeat(500));
    repo.git(&["add", "-A"]).ok();
    let said = repo.refuses(|| repo.git(&["commit", "-m", "Note"]));
    assert!(said.contains("490 more") && said.contains("500 errors") && said.lines().count() < 60, "{said}");
}

#[test]
fn what_new_and_fmt_write_is_the_callers() {
    let repo = TestRepo::with_files(&[("log.md", "# Log\n"), ("old.md", &sample("untidy.md"))]).installed();
    let alice = repo.agent("alice");
    repo.write("log.md", "# The person's log\n");
    let new = [
        "savepoint",
        "new",
        "--category=decision",
        "--function=declaration",
        "--timestamp=2026-03-13T05:00Z",
        "Use one queue.",
    ];
    for destination in ["--save", "--append=log.md"] {
        alice.saiguard(&[&new[..], &[destination]].concat()).ok();
    }
    alice.saiguard(&["savepoint", "fmt"]).ok();
    alice.commit().ok();
    assert_eq!(repo.committed(".savepoints/2026-03-13__use-one-queue.md"), VALID);
    assert_eq!(repo.committed("log.md"), format!("# Log\n\n{VALID}"));
    assert_eq!(repo.committed("old.md"), sample("tidied.md"));
}

#[test]
fn formatting_leaves_each_savepoint_with_whoever_is_changing_it() {
    let [untidy, tidied] =
        ["untidy.md", "tidied.md"].map(|name| move |day: &str| sample(name).replace("Tuesday", day));
    let repo = TestRepo::with_files(&[("notes.md", &(untidy("Friday") + &untidy("Sunday")))]).installed();
    let [alice, bob, carol] = ["alice", "bob", "carol"].map(|name| repo.agent(name));
    alice.write("notes.md", repo.read("notes.md") + &untidy("Thursday"));
    carol.write("notes.md", repo.read("notes.md").replace("Friday", "Saturday"));
    bob.saiguard(&["savepoint", "fmt"]).ok();
    alice.commit().ok();
    assert_eq!(repo.committed("notes.md"), untidy("Friday") + &untidy("Sunday") + &tidied("Thursday"));
    carol.commit().ok();
    assert_eq!(repo.committed("notes.md"), tidied("Saturday") + &untidy("Sunday") + &tidied("Thursday"));
    bob.commit().ok();
    assert_eq!(repo.committed("notes.md"), tidied("Saturday") + &tidied("Sunday") + &tidied("Thursday"));
}

#[test]
fn formatting_gains_the_caller_nothing_of_the_persons_or_of_a_file_without_lines() {
    let repo = TestRepo::new();
    repo.write("mine.md", sample("untidy.md"));
    repo.agent("alice").write("wide.md", utf16(&sample("untidy.md"), u16::to_le_bytes));
    repo.agent("bob").saiguard(&["savepoint", "fmt"]).ok();
    assert_eq!(repo.read("mine.md"), sample("tidied.md"));
    for (path, owner) in [("mine.md", "unattributed"), ("wide.md", "owned alice")] {
        let changes = repo.changes(path);
        assert!(!changes.is_empty() && changes.iter().all(|change| change.starts_with(owner)), "{changes:?}");
    }
}
