//! An agent's plain `git commit`, when the repository's hook would take others' work off the disk.

use crate::common::{Ran, TestRepo};
use crate::{LOG, take_log, with_hook};

const SENT_ON: &str = "which runs the hook on a copy";

fn commit(repo: &TestRepo) -> Ran {
    repo.agent("bob").run("echo his >> b; git add b");
    repo.agent("bob").git(&["commit", "-m", "x"])
}

#[test]
fn it_is_sent_to_saiguard_commit_only_if_the_hook_hides_what_is_there() {
    let repo = TestRepo::with_files(&[
        ("a", "1\n"),
        ("b", "1\n"),
        (
            "package.json",
            r#"{"scripts": {"staged": "npm run inner", "inner": "lint-staged", "test": "jest"}}"#,
        ),
        ("lefthook.yml", "pre-push:\n  jobs:\n    - run: lint-staged\n"),
        ("tools/hide.sh", "git stash push --keep-index\n"),
    ]);
    repo.write_script(".git/hooks/pre-commit", "");
    let repo = repo.installed();
    repo.agent("alice").run("echo hers >> a");
    for (line, hides) in [
        ("npx --no-install lint-staged@16", true),
        ("npm run staged", true),
        ("exec python -m pre_commit run", true),
        ("sh \"$(git rev-parse --show-toplevel)/tools/hide.sh\"", true),
        ("git diff > patch && git checkout -- .", true),
        ("npm test", false),
        ("# lint-staged; git stash", false),
        ("echo 'try git stash'", false),
        ("git stash list", false),
        ("pre-commit run --all-files", false),
        ("npx lint-staged --no-stash", false),
        ("lefthook run pre-commit", false),
    ] {
        repo.write_script(".git/hooks.saiguard/pre-commit", &format!("exit 0\n{line}"));
        let ran = commit(&repo);
        assert_eq!(
            (ran.code, ran.stderr.contains(SENT_ON)),
            (Some(hides.into()), hides),
            "{line}: {}",
            ran.stderr
        );
    }
}

#[test]
fn the_refusal_names_the_work_runs_no_hook_and_its_way_out_works() {
    let repo = with_hook(&format!("echo ran >> {LOG}; git stash -qk"));
    repo.agent("alice").run("echo hers >> a");
    commit(&repo).exits(1).says("a:21").says("alice").says(SENT_ON);
    repo.agent("bob").commit().ok();
    assert_eq!((take_log(&repo), repo.changes("a")), ("ran\n".into(), vec!["owned alice +21".into()]));
}

#[test]
fn an_agent_alone_is_not_refused_and_new_files_count_only_if_they_are_hidden() {
    let repo = with_hook("exit 0; git stash -k");
    repo.agent("bob").run("echo unstaged >> a");
    commit(&repo).ok();
    repo.agent("alice").run("echo hers > new");
    commit(&repo).ok();
    repo.write_script(".git/hooks.saiguard/pre-commit", "exit 0; git stash -k -u");
    commit(&repo).exits(1).says(SENT_ON);
}

#[test]
fn a_merge_can_still_be_finished() {
    let repo = with_hook("exit 0; git stash -k");
    repo.sh("git switch -qc side; echo side > c; git add c; git commit -qm side; git switch -q main").ok();
    repo.agent("alice").run("echo hers >> a");
    repo.agent("bob").run("git merge -q --no-ff --no-commit side; git commit -qm merged");
    assert_eq!(repo.committed("c"), "side\n");
}
