//! Stand-ins for the tools that put their own script where our shim was.

use crate::common::{Run, TestRepo, fixture};
use crate::{LOG, assert_displaced_then_mend, assert_in_place, take_log, with_hook};

fn install_framework(repo: &TestRepo) {
    let script = fixture("managers/framework.sh");
    let steps = "if ! cmp -s \"$script\" pre-commit; then mv pre-commit pre-commit.legacy; fi; cp \"$script\" pre-commit";
    repo.sh(&format!("cd .git/hooks; script='{}'; {steps}; chmod +x pre-commit", script.display())).ok();
}

fn commit_logs(repo: &TestRepo) -> String {
    repo.git(&["commit", "--allow-empty", "-m", "x"]).ok();
    take_log(repo)
}

fn hooks(repo: &TestRepo) -> String {
    repo.sh("cd .git; find hooks* ! -name '*.sample' ! -path hooks | sort").ok().stdout
}

#[test]
fn a_hook_that_the_framework_calls_survives_every_order_of_installing() {
    for steps in ["SF", "SFD", "FS", "FSF", "FSFD", "SFCF", "FSFCFD"] {
        let repo = TestRepo::with_files(&[("a", "1\n")]);
        repo.write_script(".git/hooks/pre-commit", &format!("echo own >> {LOG}"));
        for step in steps.chars() {
            match step {
                'S' => drop(repo.saiguard(&["install"]).ok()),
                'F' => install_framework(&repo),
                'D' => assert_displaced_then_mend(&repo),
                _ => assert_eq!(commit_logs(&repo), "own\nframework\n", "{steps}"),
            }
        }
        repo.saiguard(&["uninstall"]).ok();
        assert_eq!(hooks(&repo), "hooks/pre-commit\nhooks/pre-commit.legacy\n", "{steps}");
        assert_eq!(commit_logs(&repo), "own\nframework\n", "{steps}");
    }
}

#[test]
fn the_framework_hides_nothing_after_our_refusal_and_we_go_back_in_front() {
    let repo = TestRepo::new();
    install_framework(&repo);
    repo.agent("alice").run("echo hers >> a");
    repo.agent("bob").run("echo his >> b; git add b");
    repo.agent("bob").git(&["commit", "-m", "x"]).exits(1).says("saiguard commit");
    assert_eq!(take_log(&repo), "");
    assert_in_place(&repo);
    repo.agent("bob").commit().ok();
    assert_eq!(take_log(&repo), "framework\n");
}

#[test]
fn a_manager_that_reinstalls_itself_whenever_it_runs_stays_behind_us() {
    let sync = "h=.git/hooks/pre-commit; test ! -e $h.old; mv $h $h.old; cp \"$0\" $h";
    let repo = with_hook(&format!("set -e # call_lefthook\n{sync}; echo synced >> {LOG}"));
    for _ in 0..2 {
        assert_eq!(commit_logs(&repo), "synced\n");
        assert_in_place(&repo);
    }
    repo.saiguard(&["uninstall"]).ok();
    assert_eq!(hooks(&repo), "hooks/pre-commit\n");
}

#[test]
fn a_hook_written_over_ours_leaves_the_second_check_and_loses_no_older_hook() {
    let repo = with_hook("echo older");
    repo.write_script(".git/hooks/pre-commit", &format!("echo newer >> {LOG}"));
    repo.agent("alice").run("echo hers >> a");
    repo.agent("bob").git(&["commit", "-am", "x"]).exits(1).says("alice");
    assert_displaced_then_mend(&repo);
    take_log(&repo);
    assert_eq!(commit_logs(&repo), "newer\n");
    assert!(repo.read(".git/hooks.saiguard/pre-commit.older-1").contains("older"));
}

#[test]
fn a_framework_that_runs_us_as_one_of_its_checks_is_left_to_finish() {
    let repo = TestRepo::new();
    repo.agent("alice").run("echo hers >> a; git add a");
    let framework = ["-c", "saiguard hook pre-commit; echo restored", "hook-impl"];
    repo.agent("bob").command("sh").args(framework).run().ok().says("not yours").says("restored");
}
