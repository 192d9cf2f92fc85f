//! `patch apply`: verified first, whole or not at all, and never over someone else's lines.

use std::io::Write;
use std::process::Stdio;

use crate::common::{BINARY, TestRepo, numbers, wait_until};
use crate::{OUTBOX, Patching, creating, entry, numbered, replacing};

#[test]
fn only_a_pass_is_applied_and_a_pass_is_not_repeated() {
    let repo = numbered();
    let diff = replacing("a", 5, "five");
    assert!(
        repo.refuses(|| repo.patch(&["apply", "-", "--check", "grep -x 5 a"], &diff))
            .contains("not applied: fail")
    );
    assert!(repo.refuses(|| repo.patch(&["apply", "-"], &diff)).contains("--no-verify"));
    let check = format!("echo ran >> {}/tmp/runs", repo.top.display());
    repo.verdict(&check, &diff, "pass");
    repo.patch(&["apply", "-", "--check", &check], &diff).ok().says("passed earlier");
    assert_eq!((repo.read("a"), repo.read("../tmp/runs")), (numbers(&[(5, "five")]), "ran\n".into()));
    assert!(repo.refuses(|| repo.apply(&diff)).contains("already-applied"));
    repo.patch(&["apply", "-", "--check", &check], replacing("b", 5, "five")).ok();
    assert_eq!(repo.read("../tmp/runs"), "ran\nran\n");
}

#[test]
fn patches_that_pass_alone_and_fail_together_are_not_both_applied() {
    let needs_alices_line = replacing("a", 5, "five").replace(" 4\n", " four\n");
    for (first, on) in [(replacing("a", 5, "five"), "head"), (needs_alices_line, "worktree")] {
        let repo = TestRepo::new();
        repo.agent("alice").write("a", numbers(&[(4, "four")]));
        repo.write("../1", first);
        repo.write("../2", replacing("b", 5, "five"));
        repo.write("../3", replacing("a", 15, "fifteen"));
        let sees_alice = if on == "head" { "! grep four a" } else { "grep four a" };
        let check = format!("grep five a && ! grep five b && {sees_alice}");
        let ran = repo.saiguard(&["patch", "apply", "../1", "../2", "../3", "--json", "--check", &check]);
        let results =
            ran.exits(1).says("../2 was checked on top of what stays applied: ../1").json()["results"].take();
        for (at, verdict) in ["pass", "fail", "pass"].into_iter().enumerate() {
            assert_eq!((&results[at]["verdict"], &results[at]["on"]), (&verdict.into(), &on.into()));
        }
        assert_eq!(repo.read("a"), numbers(&[(4, "four"), (5, "five"), (15, "fifteen")]));
        assert_eq!(repo.read("b"), numbers(&[]));
    }
}

#[test]
fn it_merges_around_uncommitted_lines_and_the_caller_owns_the_result() {
    let repo = TestRepo::new();
    let (alice, bob) = (repo.agent("alice"), repo.agent("bob"));
    alice.write("a", numbers(&[(4, "four")]) + "alice's end\n");
    alice.git(&["add", "a"]).ok();
    let diff = replacing("a", 5, "five") + "@@ -20 +20,2 @@\n 20\n+the patch's end\n";
    let outbox =
        format!("\u{feff}# OUTBOX\n{}{}", entry("PY-1", &repo.head()[..8], &diff), entry("PY-2", "x", "y"))
            .replace('\n', "\r\n");
    repo.write(OUTBOX, &outbox);
    let index = std::fs::read(repo.root.join(".git/index")).unwrap();
    bob.saiguard(&["patch", "apply", "PY-1", "--check", "grep five a"])
        .ok()
        .says("applied saipython/PY-1 to a");
    assert_eq!(std::fs::read(repo.root.join(".git/index")).unwrap(), index);
    assert_eq!(repo.read("a"), numbers(&[(4, "four"), (5, "five")]) + "alice's end\nthe patch's end\n");
    assert_eq!(repo.read(OUTBOX), outbox.replacen("ready", "reviewed", 1));
    assert_eq!(repo.changes("a"), ["owned alice +4 +21 -4", "owned bob +5 +22 -5"]);
    let status = repo.saiguard(&["status", "--json", "a"]).ok().json();
    assert_eq!(
        status["files"][0]["changes"][1]["patch"],
        serde_json::json!({"sub": "saipython", "entry": "PY-1", "base_head": repo.head()})
    );
    bob.saiguard(&["commit", "-m", "Apply", "a"]).ok();
    assert_eq!(repo.committed("a"), numbers(&[(5, "five")]) + "the patch's end\n");
}

#[test]
fn it_refuses_to_overlap_anothers_work_and_names_the_owner() {
    let repo = TestRepo::new();
    let (alice, bob) = (repo.agent("alice"), repo.agent("bob"));
    alice.write("a", numbers(&[(5, "mine")]));
    alice.write("new", "x\n");
    repo.write("b", numbers(&[(5, "mine")]));
    let rewrite = |path: &str| replacing(path, 5, "five").replace("-5\n", "-mine\n");
    let cases = [
        (replacing("a", 5, "five"), "a:5  alice"),
        (rewrite("a"), "a:5  alice"),
        (rewrite("b"), "b:5  unattributed"),
        (creating("new", "y"), "new  alice"),
        ("--- a/new\n+++ /dev/null\n@@ -1 +0,0 @@\n-x\n".into(), "new  alice"),
        ("diff --git a/a b/z\nrename from a\nrename to z\n".into(), "a:5  alice"),
    ];
    for (diff, owner) in cases {
        let said = repo.refuses(|| bob.apply(replacing("d/c", 5, "five") + &diff));
        assert!(said.contains(owner), "{diff}{said}");
    }
    alice.apply(rewrite("a")).ok();
    repo.apply(rewrite("b")).ok();
    assert_eq!((repo.read("a"), repo.read("b")), (numbers(&[(5, "five")]), numbers(&[(5, "five")])));
}

#[test]
fn lines_written_while_the_checks_ran_are_kept_or_stop_it() {
    for (line, succeeds) in [(15, true), (5, false)] {
        let repo = TestRepo::new();
        let scratch = repo.top.join("tmp").display().to_string();
        repo.write("../fix.patch", replacing("a", 5, "five"));
        let check = format!(": > {scratch}/started; until [ -e {scratch}/go ]; do sleep 0.01; done");
        std::thread::scope(|scope| {
            let applying = scope
                .spawn(|| repo.agent("bob").saiguard(&["patch", "apply", "../fix.patch", "--check", &check]));
            wait_until("the check runs", || repo.exists("../tmp/started"));
            repo.agent("alice").write("a", numbers(&[(line, "hers")]));
            repo.write("../tmp/go", "");
            applying.join().unwrap().exits(i32::from(!succeeds)).says(if succeeds {
                "applied"
            } else {
                "a:5  alice"
            });
        });
        assert_eq!(repo.read("a"), numbers(&[(line, "hers"), (5, "five")]));
    }
}

#[test]
fn a_kill_in_mid_write_is_finished_by_the_next_command() {
    const FILES: usize = 300;
    let repo = numbered();
    let diff: String = (0..FILES).map(|number| creating(&format!("many/{number:03}"), "x")).collect();
    let mut command = repo.agent("bob").command(BINARY);
    let mut child = command
        .args(["patch", "apply", "-", "--no-verify"])
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .spawn()
        .unwrap();
    child.stdin.take().unwrap().write_all(diff.as_bytes()).unwrap();
    wait_until("the first file is written", || repo.exists("many/000"));
    child.kill().unwrap();
    child.wait().unwrap();
    assert_eq!(repo.changes("many/299"), ["owned bob +1 created"]);
    assert_eq!(std::fs::read_dir(repo.root.join("many")).unwrap().count(), FILES);
}

#[test]
fn an_entry_left_ready_by_a_kill_is_marked_by_applying_again() {
    let repo = numbered();
    let outbox = entry("PY-1", &repo.head(), &replacing("a", 5, "five"));
    for _ in 0..2 {
        repo.write(OUTBOX, &outbox);
        repo.saiguard(&["patch", "apply", "PY-1", "--no-verify"]).ok();
        assert_eq!(
            (repo.read("a"), repo.read(OUTBOX)),
            (numbers(&[(5, "five")]), outbox.replace("ready", "reviewed"))
        );
    }
}

#[test]
fn a_sub_cannot_apply_its_own_patch() {
    let repo = numbered();
    repo.write(OUTBOX, entry("PY-1", &repo.head(), &replacing("a", 5, "five")));
    repo.write(".saipen/extensions/subs/saipython/STATE.md", "---\nmode: read-only\n---\n");
    let said = repo.refuses(|| repo.agent("saipython").saiguard(&["patch", "apply", "PY-1", "--no-verify"]));
    assert!(said.contains("read-only sub"), "{said}");
}

#[test]
fn files_that_git_converts_keep_their_form_on_disk() {
    let repo = TestRepo::with_files(&[(".gitattributes", "a text eol=crlf\n"), ("a", &numbers(&[]))]);
    repo.write("a", numbers(&[(15, "dirty")]).replace('\n', "\r\n"));
    repo.apply(replacing("a", 5, "five")).ok();
    assert_eq!(repo.read("a"), numbers(&[(5, "five"), (15, "dirty")]).replace('\n', "\r\n"));
}

#[test]
fn a_commit_names_the_ready_patches_that_no_longer_apply() {
    let repo = TestRepo::new();
    repo.write(
        OUTBOX,
        entry("PY-1", &repo.head(), &replacing("a", 5, "five"))
            + &entry("PY-2", &repo.head(), &replacing("a", 15, "x")),
    );
    repo.write("a", numbers(&[(5, "other")]));
    let committed = repo.git(&["commit", "-qam", "Change"]).ok().says("saipython/PY-1 no longer applies");
    assert!(!committed.stderr.contains("PY-2"));
}

#[test]
fn a_commit_made_while_the_checks_ran_is_checked_too() {
    for (line, code) in [("harmless", 0), ("breaks", 1)] {
        let repo = numbered();
        let scratch = repo.top.join("tmp").display().to_string();
        let check = format!(
            ": > {scratch}/started; until [ -e {scratch}/go ]; do sleep 0.01; done; ! (grep five a && grep breaks b)"
        );
        std::thread::scope(|scope| {
            let applying =
                scope.spawn(|| repo.patch(&["apply", "-", "--check", &check], replacing("a", 5, "five")));
            wait_until("the check runs", || repo.exists("../tmp/started"));
            repo.write("b", line);
            repo.commit_all("meanwhile");
            repo.write("../tmp/go", "");
            applying.join().unwrap().exits(code);
        });
        assert_eq!(repo.read("a").contains("five"), code == 0);
    }
}

#[test]
fn a_patch_that_is_there_beside_other_changes_is_already_applied() {
    let repo = numbered();
    for beside in [&[(4, "four")][..], &[(6, "six\nmore")], &[(4, "four"), (6, "six")]] {
        repo.write("a", numbers(&[beside, &[(5, "five")]].concat()));
        assert!(repo.refuses(|| repo.apply(replacing("a", 5, "five"))).contains("already-applied"));
    }
    repo.write("a", numbers(&[(4, "five"), (5, "other")]));
    assert!(repo.refuses(|| repo.apply(replacing("a", 5, "five"))).contains("conflict"));
}

#[test]
fn a_new_file_that_no_commit_would_hold_is_pointed_out() {
    let repo = TestRepo::with_files(&[(".gitignore", "gen/\n")]);
    repo.apply(creating("gen/x", "x")).ok().says("'gen/x' is ignored");
    assert!(!repo.apply(creating("y", "y")).ok().stderr.contains("ignored"));
}

#[test]
fn a_timeout_of_nothing_is_refused() {
    numbered().saiguard(&["verify", "--check", "true", "--timeout", "0"]).exits(2).says("no time");
}
