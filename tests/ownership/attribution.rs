//! `run`, and who is credited while commands are open.

use std::process::Stdio;

use crate::common::{BINARY, Run, TestRepo, numbers, wait_until};

#[test]
fn earlier_edits_never_fall_to_the_next_actor() {
    let repo = TestRepo::new();
    repo.write("a", numbers(&[(5, "person")]));
    repo.agent("alice").run("sed -i 's/^6$/six/' a");
    assert_eq!(repo.changes("a"), ["unattributed +5 -5", "owned alice +6 -6"]);
    repo.agent("alice").commit().ok();
    assert_eq!(repo.committed("a"), numbers(&[(6, "six")]));
}

#[test]
fn an_observation_in_the_middle_of_a_command_credits_that_command() {
    let repo = TestRepo::new();
    repo.agent("alice").run("echo one >> a; env -u SAIGUARD_AGENT saiguard status; echo two >> a; git commit -qam mine; echo three >> a");
    assert_eq!(repo.committed("a"), numbers(&[]) + "one\ntwo\n");
    assert_eq!(repo.changes("a"), ["owned alice +23"]);
}

#[test]
fn a_file_seen_half_written_keeps_its_owners() {
    let repo = TestRepo::new();
    repo.agent("alice").run("sed -i 's/^15$/hers/; /^17$/d' a");
    repo.agent("bob").run("cp a ../whole; head -c 39 ../whole > a; saiguard status; : > a; saiguard status; cat ../whole > a; echo his >> a");
    assert_eq!(repo.changes("a"), ["owned alice +15 -15 -17", "owned bob +20"]);
    assert!(!repo.agent("alice").saiguard(&["status"]).stderr.contains("removed"));
}

#[test]
fn of_two_open_commands_the_one_known_to_write_a_path_owns_it() {
    let repo = TestRepo::new();
    let alice = repo.agent("alice").start("echo hers >> b");
    repo.agent("bob").run("echo his >> a");
    alice.finish().ok();
    assert_eq!([repo.changes("a"), repo.changes("b")], [["owned bob +21"], ["owned alice +21"]]);
}

#[test]
fn what_either_of_two_commands_may_have_written_is_presumed_until_claimed() {
    let repo = TestRepo::new();
    repo.write_script("../generate", "echo generated >> a");
    let alice = repo.agent("alice").start("../generate --help > /dev/null");
    repo.agent("bob").run("../generate").says("saiguard claim a");
    assert_eq!(repo.changes("a"), ["presumed alice bob +21"]);
    assert!(repo.refuses(|| repo.agent("bob").commit()).contains("presumed"));
    repo.refuses(|| repo.agent("carol").saiguard(&["claim", "a"]));
    repo.agent("bob").saiguard(&["claim", "a"]).ok();
    alice.finish().ok();
    assert_eq!(repo.changes("a"), ["owned bob +21", "owned alice +22"]);
}

#[test]
fn a_killed_run_vouches_for_nothing_and_is_not_working() {
    let repo = TestRepo::new();
    let mut alice = repo.agent("alice").start("echo never >> a");
    alice.0.kill().unwrap();
    alice.0.wait().unwrap();
    repo.sh("echo person >> b").ok();
    assert_eq!(repo.changes("b"), ["presumed alice +21"]);
    assert_eq!(repo.saiguard(&["agents", "--json"]).json()["agents"][0]["state"], "idle");
    repo.sh("echo person >> d/c").ok();
    assert_eq!(repo.changes("d/c"), ["unattributed +21"]);
}

#[test]
fn run_passes_on_stdio_the_name_and_the_exit_code() {
    let repo = TestRepo::new();
    let script = "cat; echo $SAIGUARD_AGENT >&2; echo x >> a; exit 7";
    let ran = repo
        .command(BINARY)
        .args(["run", "--as", "Alice", "--", "sh", "-c", script])
        .run_with_input("in")
        .exits(7);
    assert_eq!((ran.stdout.as_str(), ran.stderr.as_str()), ("in", "alice\n"));
    assert_eq!(repo.changes("a"), ["owned alice +21"]);
    repo.agent("alice").saiguard(&["run", "--", "no-such-program"]).exits(127).says("no-such-program");
    repo.agent("alice").saiguard(&["run", "--", "sh", "-c", "kill -TERM $$"]).exits(143);
}

#[test]
fn run_passes_on_a_signal_and_still_records_the_changes() {
    let repo = TestRepo::new();
    let script = "trap 'echo last >> a; exit 9' TERM; : > ../ready; while :; do sleep 0.01; done";
    let mut child = repo
        .agent("alice")
        .command(BINARY)
        .args(["run", "--", "sh", "-c", script])
        .stdin(Stdio::null())
        .spawn()
        .unwrap();
    wait_until("it is ready", || repo.exists("../ready"));
    repo.sh(&format!("kill -TERM {}", child.id())).ok();
    assert_eq!(child.wait().unwrap().code(), Some(9));
    assert_eq!(repo.changes("a"), ["owned alice +21"]);
}

#[test]
fn an_ignored_file_is_never_stored() {
    let repo = TestRepo::with_files(&[(".gitignore", "*.env\n"), ("old.key", "committed\n")]).installed();
    repo.agent("alice").run("echo first-secret-value > prod.env");
    repo.saiguard(&["blame", "prod.env"]).exits(2).says("ignored");
    repo.agent("alice")
        .run("git rm -q --cached old.key; echo '*.key' >> .gitignore; echo second-secret-value > old.key");
    assert_eq!(repo.changes("old.key"), ["owned alice -1 deleted"]);
    repo.agent("alice").git(&["commit", "-qam", "stop tracking"]).ok();
    assert_eq!(repo.read("old.key"), "second-secret-value\n");
    repo.sh("grep -rq gitignore .git/saiguard && ! grep -r secret-value .git/saiguard").ok();
}

#[test]
fn common_files_are_anyones_to_commit_but_go_only_with_those_who_touch_or_name_them() {
    let repo = TestRepo::with_files(&[
        ("a", "1\n"),
        ("notes/log", "start\n"),
        (".saiguard.yaml", "common: [\"notes/**\"]\n"),
    ])
    .installed();
    repo.agent("alice").run("echo hers >> notes/log");
    repo.agent("bob").run("echo his >> a");
    assert_eq!(repo.changes("notes/log"), ["common alice +2"]);
    repo.agent("bob").commit().ok();
    assert_eq!(repo.committed("notes/log"), "start\n");
    repo.agent("bob").saiguard(&["commit", "-m", "named", "notes"]).ok();
    repo.agent("alice").run("echo again >> notes/log");
    repo.agent("bob").run("echo his >> notes/log");
    repo.agent("bob").commit().ok();
    assert_eq!(repo.committed("notes/log"), repo.read("notes/log"));
    repo.agent("alice").run("echo more >> notes/log");
    repo.agent("bob").git(&["commit", "-qam", "plain"]).ok();
}

#[test]
fn a_file_that_only_comes_into_view_is_not_the_agents() {
    let repo = TestRepo::with_files(&[(".gitignore", ".env\n"), ("a", "1\n")]).installed();
    repo.sh("echo secret > .env; git update-index --assume-unchanged a; echo person >> a; sleep 0.02").ok();
    repo.agent("alice").run("echo build > .gitignore; git update-index --no-assume-unchanged a");
    assert_eq!([repo.changes(".env"), repo.changes("a")], [["unattributed +1 created"], ["unattributed +2"]]);
}

#[test]
fn a_command_that_has_made_its_write_does_not_gain_a_rivals_too() {
    let repo = TestRepo::new();
    repo.write_script("../edit", "sed -i s/^1$/hers/ a");
    repo.agent("bob").run("echo his >> a; env -u SAIGUARD_AGENT saiguard run --as alice -- ../edit");
    assert_eq!(repo.changes("a"), ["presumed alice bob +1 -1", "owned bob +21"]);
    repo.sh("echo person >> a").ok();
    repo.agent("bob").saiguard(&["disclaim", "a", "--presumed"]).ok();
    repo.agent("alice").saiguard(&["claim", "a", "--presumed"]).ok();
    assert_eq!(repo.changes("a"), ["owned alice +1 -1", "owned bob +21", "unattributed +22"]);
}

#[test]
fn a_lone_run_vouches_for_its_edits_among_git_commands() {
    let repo = TestRepo::new();
    repo.agent("bob").run("git checkout -qb feature; git stash -q; sed -i s/^3$/his/ a; git commit -qam his");
    repo.agent("bob").run("git checkout main -- a");
    assert_eq!(repo.changes("a"), ["owned bob +3 -3"]);
}

#[test]
fn a_file_that_is_being_saved_is_not_seen_empty() {
    let repo = TestRepo::new();
    repo.agent("alice").run("echo hers >> a");
    let seen = repo.sh("cp a ../whole; : > a; (sleep 0.2; cat ../whole > a) & saiguard status; wait").ok();
    assert!(seen.stdout.contains("alice") && !seen.stdout.contains("unattributed"), "{}", seen.stdout);
}
