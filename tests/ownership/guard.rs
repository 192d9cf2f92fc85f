//! Plain `git commit` under our hooks.

use crate::common::{TestRepo, numbers};

#[test]
fn blanket_staging_is_refused_with_the_owner_and_a_safe_command() {
    let repo = TestRepo::new();
    repo.agent("alice").run("echo hers >> a");
    repo.agent("bob").run("echo his >> b; git add -A");
    repo.write("notes.md", "mine\n");
    repo.git(&["add", "notes.md"]).ok();
    assert_eq!(
        repo.refuses(|| repo.agent("bob").git(&["commit", "-m", "sweep"])),
        "error: this commit holds work that is not yours (you are bob)\n  \
         a:21                    alice, idle, just now\n  \
         notes.md:1 (new file)   unattributed\n\
         hint: commit only your own lines with `saiguard commit -m <message>`\n\
         hint: keep SAIGUARD_AGENT=bob set, or you act as the person\n"
    );
    repo.agent("bob").commit().ok();
    assert_eq!(repo.git(&["show", "--format=", "--name-only"]).stdout, "b\n");
}

#[test]
fn naming_a_file_or_skipping_hooks_does_not_take_a_siblings_hunk() {
    let repo = TestRepo::new();
    repo.agent("alice").run("sed -i 's/^1$/one/' a");
    repo.agent("bob").run("sed -i 's/^20$/twenty/' a");
    for args in [
        &["commit", "-m", "x", "--", "a"][..],
        &["commit", "-am", "x"],
        &["commit", "-am", "x", "--no-verify"],
    ] {
        assert!(repo.refuses(|| repo.agent("bob").git(args)).contains("a:1 "));
    }
    repo.agent("bob").commit().ok();
    assert_eq!(repo.committed("a"), numbers(&[(20, "twenty")]));
    assert_eq!(repo.read("a"), numbers(&[(1, "one"), (20, "twenty")]));
}

#[test]
fn what_is_staged_is_judged_even_when_the_working_file_has_moved_on() {
    let repo = TestRepo::new();
    repo.agent("bob").run("sed -i 's/^5$/draft/' a; git add a");
    repo.agent("bob").run("sed -i 's/draft/final/' a");
    repo.agent("alice").run("echo hers >> a");
    repo.agent("bob").git(&["commit", "-qm", "draft"]).ok();
    assert_eq!(repo.changes("a"), ["owned bob +5 -5", "owned alice +21"]);

    repo.agent("alice").run("echo gone >> b; git add b");
    repo.write("b", numbers(&[]));
    assert!(repo.refuses(|| repo.agent("bob").git(&["commit", "-m", "x"])).contains("alice"));
}

#[test]
fn part_of_ones_own_change_can_be_staged() {
    let repo = TestRepo::new();
    repo.agent("bob").run("printf 'fn one {\\n}\\nfn two {\\n}\\n' >> a");
    repo.agent("alice").run("printf 'fn hers {\\n}\\n' >> a");
    repo.sh("git update-index --cacheinfo 100644,$(head -22 a | git hash-object -w --stdin),a").ok();
    repo.agent("bob").git(&["commit", "-qm", "part"]).ok();
    assert_eq!(repo.changes("a"), ["owned bob +23..24", "owned alice +25..26"]);
}

#[test]
fn the_person_commits_anyones_lines_but_for_a_working_agents() {
    let repo = TestRepo::new();
    repo.agent("alice").run("echo hers >> a");
    let working = repo.agent("alice").start("true");
    assert!(repo.refuses(|| repo.git(&["commit", "-am", "x"])).contains("alice, working"));
    repo.git(&["commit", "-qam", "x", "--no-verify"]).ok();
    working.finish().ok();
    repo.agent("alice").run("echo more >> a");
    assert_eq!(
        repo.git(&["commit", "-qam", "x"]).ok().stderr,
        "note: this commit holds the work of alice (1 file, +1 -0)\n"
    );
    repo.sh("echo own >> a").ok();
    assert_eq!(repo.git(&["commit", "-qam", "x"]).ok().stderr, "");
}

#[test]
fn an_agent_cannot_amend_anothers_commit() {
    let repo = TestRepo::new();
    repo.agent("alice").run("echo hers >> a; git commit -qam hers");
    repo.agent("bob").run("echo his >> b");
    for options in [&["--no-edit"][..], &["-m", "new"], &["--no-verify", "-m", "new"]] {
        let said = repo.refuses(|| repo.agent("bob").git(&[&["commit", "-a", "--amend"], options].concat()));
        assert!(said.contains("made by alice"), "{said}");
    }
    repo.refuses(|| repo.agent("bob").saiguard(&["commit", "--amend"]));
    repo.agent("alice").git(&["commit", "-q", "--amend", "-m", "reworded"]).ok();
    repo.agent("bob").git(&["commit", "-qa", "-C", "HEAD"]).ok();
}

#[test]
fn what_is_staged_during_pre_commit_is_judged_too() {
    let repo = TestRepo::with_files(&[("a", "1\n"), ("b", "1\n")]);
    repo.write_script(".git/hooks/pre-commit", "git add -A");
    let repo = repo.installed();
    repo.agent("alice").run("echo hers >> a");
    repo.agent("bob").run("echo his >> b; git add b");
    let head = repo.head();
    repo.agent("bob").git(&["commit", "-m", "x"]).exits(1).says("alice");
    assert_eq!(repo.head(), head);
}

#[test]
fn what_the_repositorys_hook_rewrites_is_the_committers() {
    for own_command in [false, true] {
        let repo = TestRepo::with_files(&[("a", "1\n"), ("b", "1\n")]);
        repo.write_script(
            ".git/hooks/pre-commit",
            "sed -i s/his/HIS/ b; echo stamp > built; git add b built",
        );
        let repo = repo.installed();
        repo.agent("alice").run("echo hers >> a");
        repo.agent("bob").run("echo his >> b; git add b");
        if own_command { repo.agent("bob").commit() } else { repo.agent("bob").git(&["commit", "-m", "x"]) }
            .ok();
        assert_eq!((repo.committed("b"), repo.committed("built")), ("1\nHIS\n".into(), "stamp\n".into()));
        assert_eq!(repo.git(&["status", "--porcelain"]).stdout, " M a\n");
    }
}

#[test]
fn check_gives_the_hooks_verdict() {
    let repo = TestRepo::new();
    repo.agent("alice").run("echo hers >> a; git add a");
    repo.agent("alice").saiguard(&["check"]).ok();
    let verdict = repo.agent("bob").saiguard(&["check", "--json"]).exits(1).json();
    assert_eq!(
        (&verdict["ok"], &verdict["blocking"][0]["changes"][0]["agents"][0]),
        (&false.into(), &"alice".into())
    );
}

#[test]
fn a_hook_manager_that_hides_unstaged_work_changes_no_owner() {
    let repo = TestRepo::with_files(&[("a", "1\n"), ("b", "1\n")]);
    repo.write_script(
        ".git/hooks/pre-commit",
        "git diff > ../hidden; git checkout -- .; saiguard status; git apply ../hidden",
    );
    let repo = repo.installed();
    repo.agent("alice").run("echo hers >> a; echo hers >> b");
    repo.sh("echo own > c; git add c; git commit -m own").ok();
    assert_eq!([repo.changes("a"), repo.changes("b")], [["owned alice +2"], ["owned alice +2"]]);
}

#[test]
fn an_index_that_passed_is_judged_again_only_if_it_changes() {
    let repo = TestRepo::new();
    repo.write_script("../counting", "echo \"$2\" >> ../started; exec saiguard \"$@\"");
    let hook = ".git/hooks/prepare-commit-msg";
    repo.write(hook, repo.read(hook).replace(crate::common::BINARY, "../counting"));
    repo.write("../started", "");
    repo.agent("bob")
        .run("echo his >> b; git commit -qam all; echo more >> b; git add b; git commit -qm staged");
    assert_eq!(repo.read("../started"), "");
    assert_eq!(repo.sh("ls .git/saiguard/passed").ok().stdout, "");

    // Someone stages a line between the two hooks.
    repo.agent("alice").run("echo hers >> a");
    repo.write(hook, repo.read(hook).replacen("\nhook=", "\ngit add a\nhook=", 1));
    repo.agent("bob").run("echo again >> b; git add b");
    repo.agent("bob").git(&["commit", "-m", "his"]).exits(1).says("alice");
}

#[test]
fn a_pass_serves_one_commit() {
    let repo = TestRepo::new();
    repo.agent("alice").run("echo hers >> a; git add a");
    // One shell stands for two runs of git that get the same process id.
    let script = "export GIT_INDEX_FILE=.git/index SAIGUARD_AGENT=bob; mkdir -p .git/saiguard/passed
                  ln .git/index .git/saiguard/passed/$$
                  .git/hooks/prepare-commit-msg x message; echo first passed; .git/hooks/prepare-commit-msg x message; true";
    repo.sh(script).exits(1).says("first passed").says("alice");
}
