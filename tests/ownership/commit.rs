//! The options and hooks of `saiguard commit`.

use crate::common::{BINARY, Run, TestRepo, numbers};

fn last(repo: &TestRepo, format: &str) -> String {
    repo.git(&["log", "-1", &format!("--format={format}")]).stdout.trim_end().to_owned()
}

#[test]
fn the_message_comes_from_options_a_file_or_stdin() {
    let repo = TestRepo::new();
    let bob = repo.agent("bob");
    bob.run("echo 1 >> a");
    bob.saiguard(&["commit"]).exits(2).says("needs a message");
    bob.saiguard(&["commit", "-m", "- Title  ", "-m", "# body $(x)", "-s"]).ok();
    assert_eq!(last(&repo, "%B"), "- Title\n\n# body $(x)\n\nSigned-off-by: Dev <dev@example.com>");
    bob.run("echo 2 >> a");
    repo.write("../message", "\u{feff}From a file\r\n\r\nBody\r\n");
    bob.saiguard(&["commit", "-F", "../message"]).ok();
    assert_eq!(last(&repo, "%B"), "From a file\n\nBody");
    bob.run("echo 3 >> a");
    bob.command(BINARY).args(["commit", "-F", "-"]).run_with_input("Piped").ok();
    assert_eq!(repo.git(&["reflog", "-1", "--format=%gs"]).stdout, "commit: Piped\n");
}

#[test]
fn a_dry_run_changes_nothing_and_paths_are_relative_to_the_caller() {
    let repo = TestRepo::new();
    repo.agent("bob").run("echo his >> a; echo his >> d/c");
    let before = repo.state();
    let plan = repo.agent("bob").saiguard(&["-C", "d", "commit", "--dry-run", "--json", "."]).ok().json();
    assert_eq!((&plan["files"][0]["path"], plan["files"].as_array().unwrap().len()), (&"d/c".into(), 1));
    assert_eq!(repo.state(), before);
    repo.agent("bob").saiguard(&["-C", "d", "commit", "-m", "x", "../a"]).ok();
    assert_eq!(repo.git(&["status", "--porcelain"]).stdout, " M d/c\n");
    repo.agent("bob").saiguard(&["commit", "-m", "x", "typo"]).exits(2).says("typo");
}

#[test]
fn the_person_commits_the_unattributed_changes() {
    let repo = TestRepo::new();
    repo.agent("alice").run("sed -i 's/^1$/one/' a");
    repo.sh("echo mine >> a").ok();
    repo.saiguard(&["commit", "-m", "mine"]).ok();
    assert_eq!(repo.committed("a"), numbers(&[]) + "mine\n");
}

#[test]
fn all_needs_a_reason_from_an_agent_and_leaves_working_agents_alone() {
    let repo = TestRepo::new();
    repo.agent("alice").run("echo hers >> a");
    repo.agent("carol").run("echo busy >> a");
    repo.sh("echo person >> b").ok();
    let working = repo.agent("carol").start("true");
    repo.refuses(|| repo.agent("bob").saiguard(&["commit", "--all", "-m", "x"]));
    repo.agent("bob")
        .saiguard(&["commit", "--all", "-m", "x", "--reason", "the user asked"])
        .ok()
        .says("Left uncommitted: carol");
    working.finish().ok();
    assert_eq!((repo.committed("a"), repo.committed("b")), (numbers(&[]) + "hers\n", repo.read("b")));
    repo.git(&["reset", "-q", "HEAD~"]).ok();
    assert_eq!(repo.changes("a"), ["owned alice +21", "owned carol +22"]);
}

#[test]
fn amending_keeps_the_author_the_message_and_the_record() {
    let repo = TestRepo::new();
    let (base, bob) = (repo.head(), repo.agent("bob"));
    repo.refuses(|| bob.saiguard(&["commit", "--amend"]));
    bob.run("echo one >> a; echo one >> b");
    bob.command(BINARY)
        .env("GIT_AUTHOR_DATE", "2020-02-02T02:02:02+0200")
        .args(["commit", "-m", "Title"])
        .run()
        .ok();
    bob.run("echo two >> a");
    repo.agent("alice").run("echo hers >> a");
    bob.saiguard(&["commit", "--amend"]).ok();
    assert_eq!(last(&repo, "%P %s %aI"), format!("{base} Title 2020-02-02T02:02:02+02:00"));
    repo.git(&["reset", "-q", "HEAD~"]).ok();
    assert_eq!(repo.changes("a"), ["owned bob +21", "owned bob +22", "owned alice +23"]);
    assert_eq!(repo.changes("b"), ["owned bob +21"]);
}

#[test]
fn commits_are_signed_on_request_and_by_setting() {
    let repo = TestRepo::new();
    let signer = "cat > /dev/null; printf '\\n[GNUPG:] SIG_CREATED \\n' >&2; printf -- '-----BEGIN PGP SIGNATURE-----\\n%s\\n-----END PGP SIGNATURE-----\\n' \"$3\"";
    repo.write_script("../signer", signer);
    repo.git(&["config", "gpg.program", repo.top.join("signer").to_str().unwrap()]).ok();
    let commit = |options: &[&str]| {
        repo.agent("bob").run("echo x >> a");
        repo.agent("bob").saiguard(&[&["commit", "-m", "x"], options].concat()).ok();
        repo.git(&["cat-file", "commit", "HEAD"]).stdout
    };
    assert!(!commit(&[]).contains("gpgsig"));
    assert!(commit(&["-S"]).contains("gpgsig"));
    assert!(commit(&["--gpg-sign=chosen-key"]).contains("chosen-key"));
    repo.git(&["config", "commit.gpgsign", "true"]).ok();
    assert!(commit(&[]).contains("gpgsig"));
}

#[test]
fn the_repositorys_hooks_run_once_each_on_just_the_commit_and_can_refuse() {
    let repo = TestRepo::with_files(&[("a", "1\n"), ("b", "1\n")]);
    let log = repo.top.join("log");
    for hook in ["pre-commit", "prepare-commit-msg", "commit-msg", "post-commit"] {
        let note = format!("echo {hook} $2 $(git diff --cached --name-only) >> '{}'", log.display());
        let edit = if hook == "commit-msg" { "echo Checked >> \"$1\"" } else { "" };
        repo.write_script(
            &format!(".git/hooks/{hook}"),
            &format!("{note}\n{edit}\ntest ! -e '{}.{hook}'", log.display()),
        );
    }
    let repo = repo.installed();
    repo.agent("alice").run("echo hers >> a; git add a");
    repo.agent("bob").run("echo his >> b");
    for hook in ["pre-commit", "commit-msg"] {
        repo.write(&format!("../log.{hook}"), "");
        assert!(repo.refuses(|| repo.agent("bob").commit()).contains(hook));
        repo.sh("rm ../log*").ok();
    }
    repo.agent("bob").commit().ok();
    assert_eq!(
        repo.read("../log"),
        "pre-commit b\nprepare-commit-msg message b\ncommit-msg b\npost-commit a\n"
    );
    assert_eq!(last(&repo, "%B"), "bob\nChecked");
}

#[test]
fn with_hooks_switched_off_it_still_takes_only_ones_own_and_says_so() {
    let repo = TestRepo::new();
    repo.agent("alice").run("echo hers >> a");
    repo.agent("bob").run("echo his >> a");
    let off = [("GIT_CONFIG_COUNT", "1"), ("GIT_CONFIG_KEY_0", "core.hooksPath"), ("GIT_CONFIG_VALUE_0", "")];
    repo.agent("bob")
        .command(BINARY)
        .envs(off)
        .args(["commit", "-m", "x"])
        .run()
        .ok()
        .says("hooks are switched off");
    assert_eq!(repo.committed("a"), numbers(&[]) + "his\n");
}

#[test]
fn it_is_refused_during_any_operation_that_plain_git_must_finish() {
    for begin in ["merge side", "merge --squash side", "rebase side", "cherry-pick side", "revert HEAD~"] {
        let repo = TestRepo::new();
        repo.sh("git switch -qc side; echo side > b; git commit -qam side; git switch -q main; for n in 1 2; do echo $n > b; git commit -qam $n; done").ok();
        repo.sh(&format!("! git {begin}")).ok();
        repo.agent("bob").run("echo his >> a");
        assert!(repo.refuses(|| repo.agent("bob").commit()).contains("in progress"), "{begin}");
    }
}

#[test]
fn a_message_is_tidied_as_git_does() {
    let repo = TestRepo::new();
    for message in ["one", "\n\n  one \t\r\n\n \n\ntwo\r\nthree\u{a0}\n\n", "# kept\n\x0c\n\n"] {
        repo.write("../message", message);
        let expected = repo.sh("git stripspace < ../message").ok().stdout;
        repo.agent("alice").run("echo more >> a");
        repo.agent("alice").saiguard(&["commit", "-m", message]).ok();
        let commit = repo.git(&["cat-file", "commit", "HEAD"]).stdout;
        assert_eq!(commit.split_once("\n\n").unwrap().1, expected);
    }
}
