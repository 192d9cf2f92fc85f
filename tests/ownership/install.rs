//! `install` and `uninstall`.

use crate::common::{BINARY, Run, TestRepo};

fn guards(repo: &TestRepo) {
    repo.agent("alice").run("echo hers >> a");
    assert!(repo.refuses(|| repo.agent("bob").git(&["commit", "-am", "x"])).contains("alice"));
    repo.agent("alice").git(&["commit", "-qam", "x"]).ok();
}

/// Every hook and setting, with modes and link targets.
fn set_up(repo: &TestRepo) -> String {
    repo.sh("find . -path '*hooks*' -o -path './.husky*' | sort | while read f; do stat -c '%N %a' $f; [ -d $f ] || cat $f; done; cat .git/config .git/info/exclude").ok().stdout
}

#[test]
fn repeating_either_changes_nothing_and_an_existing_hook_comes_back_as_it_was() {
    let repo = TestRepo::with_files(&[("a", "1\n")]);
    repo.write(".git/hooks/helper.sh", "helper=found\n");
    let hook = r#". "$(dirname "$0")/helper.sh"; echo "$(basename "$0") $helper $2" >> ../log"#;
    repo.write_script(".git/hooks/prepare-commit-msg", hook);
    repo.write_script("../linked", "echo linked >> ../log");
    repo.sh(
        "ln -s ../../../linked .git/hooks/pre-commit; echo 'echo off >> ../log' > .git/hooks/post-commit",
    )
    .ok();
    let original = set_up(&repo);

    repo.saiguard(&["install"]).ok();
    let installed = set_up(&repo);
    repo.saiguard(&["install"]).ok().says("in place");
    assert_eq!(set_up(&repo), installed);
    guards(&repo);
    assert_eq!(repo.read("../log"), "linked\nprepare-commit-msg found message\n");

    for _ in 0..2 {
        repo.saiguard(&["uninstall"]).ok();
        assert_eq!(set_up(&repo), original);
    }
}

#[test]
fn a_kept_hook_gets_its_input_and_its_refusal_counts() {
    let repo = TestRepo::with_files(&[("a", "1\n")]);
    repo.write_script(".git/hooks/pre-commit", "cat; exit 3");
    let repo = repo.installed();
    assert_eq!(repo.command("sh").arg(".git/hooks/pre-commit").run_with_input("fed").exits(3).stdout, "fed");
}

#[test]
fn the_repositorys_hooks_path_is_honoured_and_displacement_is_noticed() {
    let repo = TestRepo::with_files(&[("a", "1\n"), (".husky/pre-commit", "echo husky >> ../log\n")]);
    let generate =
        || repo.write_script(".husky/_/pre-commit", r#"sh "$(dirname "$(dirname "$0")")/$(basename "$0")""#);
    generate();
    repo.sh("echo '*' > .husky/_/.gitignore; git config core.hooksPath .husky/_").ok();
    let original = set_up(&repo);
    repo.saiguard(&["install"]).ok();
    assert_eq!(repo.git(&["status", "--porcelain"]).stdout, "");
    guards(&repo);
    generate();
    repo.saiguard(&["status"]).ok().says("hooks are not in place");
    repo.saiguard(&["install"]).ok();
    guards(&repo);
    assert_eq!(repo.read("../log"), "husky\nhusky\n");
    repo.saiguard(&["uninstall"]).ok();
    assert_eq!(set_up(&repo), original);
}

#[test]
fn tracked_hooks_keep_running_and_are_never_changed() {
    let repo = TestRepo::with_files(&[("a", "1\n")]);
    for hook in ["pre-commit", "commit-msg"] {
        repo.write_script(&format!(".githooks/{hook}"), "basename $0 >> ../log");
    }
    repo.commit_all("hooks");
    repo.git(&["config", "core.hooksPath", ".githooks"]).ok();
    let original = set_up(&repo);
    for _ in 0..2 {
        repo.saiguard(&["install"]).ok();
    }
    assert_eq!(repo.git(&["status", "--porcelain"]).stdout, "");
    guards(&repo);
    repo.agent("bob").run("echo his >> a");
    repo.agent("bob").commit().ok();
    assert_eq!(repo.read("../log"), "pre-commit\ncommit-msg\n".repeat(2));
    repo.saiguard(&["uninstall"]).ok();
    assert_eq!(set_up(&repo), original);
}

#[test]
fn a_global_hooks_path_is_never_written_to() {
    let repo = TestRepo::with_files(&[("a", "1\n")]);
    repo.sh("mkdir ~/hooks; git config --global core.hooksPath ~/hooks").ok();
    let said = repo.saiguard(&["install"]).exits(2).stderr;
    assert_eq!(repo.sh("ls ~/hooks").stdout, "");
    repo.sh(said.split('`').nth(1).unwrap()).ok();
    guards(&repo.installed());
}

#[test]
fn without_the_binary_the_shim_says_how_to_remove_it() {
    let repo = TestRepo::with_files(&[("a", "1\n")]);
    repo.write_script(".git/hooks/pre-commit", "echo own >> ../log");
    let copy = repo.top.join("it's a copy");
    repo.command("cp").arg(BINARY).arg(&copy).run().ok();
    repo.command(&copy).arg("install").run().ok();
    std::fs::remove_file(copy).unwrap();
    let commit = || {
        repo.command("git").env("PATH", "/usr/bin:/bin").args(["commit", "--allow-empty", "-m", "x"]).run()
    };
    let said = commit().exits(1).says("no longer installed").stderr;
    repo.sh(said.lines().last().unwrap()).ok();
    commit().ok();
    assert_eq!(repo.read("../log"), "own\n");
}

#[test]
fn completions_and_man_pages_cover_the_commands() {
    let folder = TestRepo::plain_folder();
    folder.saiguard(&["completions", "bash"]).ok().says("--dry-run");
    folder.saiguard(&["man", "pages"]).ok();
    assert!(folder.read("pages/saiguard-commit.1").contains("amend"));
}
