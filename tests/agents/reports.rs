//! Failures that people have reported of agents sharing a checkout, replayed through the hooks.

use saiguard::harness::Host;

use crate::common::{TestRepo, numbers, wait_until};
use crate::stand_in::Conversation;
use crate::{alice_and_bob, assert_has};

#[test]
fn blanket_staging_is_denied_with_a_way_to_commit() {
    let repo = TestRepo::new();
    let [alice, bob] = alice_and_bob(&repo);
    alice.edit("a", "11", "alice");
    bob.edit("b", "11", "bob");
    let reason = bob.denied(&bob.shell_call("git add -A; git commit -m b"));
    assert_has(&reason, "alice");
    assert_has(&reason, "saiguard commit");
}

#[test]
fn a_branch_switch_under_a_working_agent_is_denied() {
    let repo = TestRepo::new();
    let alice = Conversation::named(&repo, Host::Claude, "alice");
    alice.shell("git switch -qc feature").ok();
    alice.edit("a", "11", "alice");
    let bob = Conversation::named(&repo, Host::Codex, "bob");
    assert_has(&bob.denied(&bob.shell_call("git switch main")), "alice");
}

#[test]
fn a_subagent_cannot_stash_its_siblings_work() {
    let repo = TestRepo::new();
    let parent = Conversation::start(&repo, Host::OpenCode);
    let [one, two] = [(); 2].map(|()| parent.subagent());
    one.edit("a", "11", "one");
    two.edit("b", "11", "two");
    let reason = two.denied(&two.shell_call("git stash"));
    assert_has(&reason, &one.name());
    assert_has(&reason, "saiguard verify");
}

#[test]
fn a_hard_reset_is_denied_and_one_that_slips_through_is_rescued() {
    let repo = TestRepo::new();
    let [alice, bob] = alice_and_bob(&repo);
    alice.edit("a", "11", "alice");
    assert_has(&bob.denied(&bob.shell_call("git reset --hard")), "alice");
    repo.write_script("../tidy.sh", "git reset -q --hard");
    bob.shell("../tidy.sh").ok();
    alice.shell("saiguard rescue --agent alice --restore").ok();
    assert_eq!(repo.changes("a"), ["owned alice +11 -11"]);
}

#[test]
fn restoring_a_folder_is_denied_and_restoring_its_other_files_is_not() {
    let repo = TestRepo::with_files(&[("d/c", &numbers(&[])), ("d/e", "e\n")]).installed();
    let [alice, bob] = alice_and_bob(&repo);
    alice.edit("d/c", "11", "alice");
    bob.shell("rm d/e").ok();
    assert_has(&bob.denied(&bob.shell_call("git restore d")), "d/c");
    bob.shell("git restore d/e").ok();
}

#[test]
fn cleaning_everything_is_denied_and_cleaning_ones_own_file_is_not() {
    let repo = TestRepo::new();
    let [alice, bob] = alice_and_bob(&repo);
    alice.write("u", "alice");
    bob.write("tmp", "bob");
    assert_has(&bob.denied(&bob.shell_call("git clean -fd")), "alice");
    bob.shell("git clean -f -- tmp").ok();
    assert!(repo.exists("u") && !repo.exists("tmp"));
}

#[test]
fn ownership_survives_a_hook_manager_that_hides_unstaged_edits() {
    let repo = TestRepo::with_files(&[("a", &numbers(&[])), ("b", &numbers(&[]))]);
    let check = "git diff > ../hidden.patch; git checkout -q -- .; : > ../hidden\n\
                 until [ -e ../go-on ]; do sleep 0.02; done; git apply ../hidden.patch";
    repo.write_script(".git/hooks/pre-commit", check);
    let repo = repo.installed();
    let [alice, bob] = alice_and_bob(&repo);
    alice.edit("a", "11", "alice");
    bob.edit("b", "11", "bob");
    // An agent's plain commit is refused under such a hook. The person's is not.
    std::thread::scope(|scope| {
        let commit = scope.spawn(|| repo.sh("echo own > c; git add c; git commit -qm c"));
        wait_until("the edit is hidden", || repo.top.join("hidden").exists());
        alice.edit("a", "19", "meanwhile");
        repo.write("../go-on", "");
        commit.join().unwrap().ok();
    });
    assert_eq!(repo.changes("b"), ["owned bob +11 -11"]);
    assert_eq!(repo.changes("a"), ["owned alice +11 +19 -11 -19"]);
}

#[test]
fn no_verify_does_not_skip_the_check() {
    let repo = TestRepo::new();
    let [alice, bob] = alice_and_bob(&repo);
    alice.edit("a", "11", "alice");
    assert_has(&repo.refuses(|| bob.run("git commit -am x --no-verify")), "alice");
}

#[test]
fn hooks_never_touch_the_index() {
    let repo = TestRepo::new();
    repo.sh("touch -t 203001010000 b; : > .git/index.lock").ok();
    let index = std::fs::read(repo.root.join(".git/index")).unwrap();
    let [alice, _bob] = alice_and_bob(&repo);
    alice.edit("a", "11", "alice");
    repo.sh("rm .git/index.lock").ok();
    alice.shell("echo alice >> d/c").ok();
    assert_eq!(std::fs::read(repo.root.join(".git/index")).unwrap(), index);
    assert_eq!(repo.changes("a"), ["owned alice +11 -11"]);
}

#[test]
fn a_file_copied_in_the_shell_is_the_agents() {
    let repo = TestRepo::new();
    let [alice, _bob] = alice_and_bob(&repo);
    alice.shell("cp a new").ok();
    alice.shell("git add new && git commit -m copy").ok();
    assert_eq!(repo.committed("new"), numbers(&[]));
}
