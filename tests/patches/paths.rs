//! Which file a diff's names mean, and the paths that no patch may write.

use crate::common::{TestRepo, numbers};
use crate::{Patching, creating, numbered};

fn between(old: &str, new: &str) -> String {
    format!("--- {old}\n+++ {new}\n@@ -4,3 +4,3 @@\n 4\n-5\n+five\n 6\n")
}

#[test]
fn a_name_is_resolved_against_the_tree_and_never_to_a_namesake() {
    let lines = numbers(&[]);
    let repo = TestRepo::with_files(&[("c", &lines), ("d/c", &lines), ("src/only.py", &lines)]);
    let root = repo.root.display();
    let cases = [
        ("d/c".to_owned(), "d/c".to_owned(), "d/c"),
        (format!("a{root}/d/c"), format!("b/{root}/d/c"), "d/c"),
        (format!("{root}/d/c\t2026-07-30 12:00:00"), "pen/c  2026-07-30 12:00:01.000 +0000".into(), "d/c"),
        ("d/c".into(), "pen/c".into(), "d/c"),
        ("d/c.orig".into(), "d/c".into(), "d/c"),
        ("../copy/d/c".into(), "d/c".into(), "d/c"),
        (r"V:\work\repo\d\c".into(), r"kitchen\pen\d\c".into(), "d/c"),
        ("a/repo/d/c".into(), "b/repo/d/c".into(), "d/c"),
        ("pen/only.py".into(), "pen/only.py".into(), "src/only.py"),
        ("/no/such/clone/src/only.py".into(), "/no/such/clone/src/only.py".into(), "src/only.py"),
    ];
    for (old, new, path) in cases {
        let result = repo.verified(&[], between(&old, &new));
        assert_eq!(
            (&result["files"], &result["repairs"][0]["kind"]),
            (&serde_json::json!([path]), &"path".into()),
            "{old}: {result:#}"
        );
    }
    for (name, why) in [("e/c", "no such file"), ("/no/such/clone/d/c", "could also mean")] {
        assert!(
            repo.verdict("true", between(name, name), "conflict")["reason"].as_str().unwrap().contains(why)
        );
    }
    repo.verdict("true", between("a/c", "b/renamed"), "invalid");
}

#[test]
fn paths_out_of_the_tree_or_into_git_are_invalid_even_without_checks() {
    let repo = numbered();
    repo.write("../outside/a", numbers(&[]));
    repo.sh("ln -s ../outside tracked; ln -s ../outside/a file; git add -A; git commit -qm links; ln -s ../outside untracked; git init -q nested").ok();
    let outside = repo.top.join("outside").display().to_string();
    let names = [
        "../escape",
        "d/../../escape",
        r"..\escape",
        ".git/hooks/pre-commit",
        ".GIT/x",
        "d/.git/config",
        "git~1/x",
        ".git./x",
        ".git /x",
        ".git::$INDEX_ALLOCATION/x",
        ".g\u{200c}it/x",
        r".git\x",
        "tracked/new",
        "untracked/new",
        "nested/new",
        &format!("{outside}/new"),
    ];
    let link_first = "diff --git a/new b/new\nnew file mode 120000\n--- /dev/null\n+++ b/new\n@@ -0,0 +1 @@\n+../outside\n\\ No newline at end of file\n";
    let mut diffs: Vec<String> = names.iter().map(|name| creating(name, "x")).collect();
    diffs.extend(
        ["a/tracked/a", "a/untracked/a", "a/file", "../outside/a", &format!("{outside}/a")]
            .map(|name| between(name, name)),
    );
    diffs.push(format!("{link_first}{}", creating("new/x", "x")));
    diffs.push(format!("--- /dev/null\n+++ {outside}/new\n@@ -0,0 +1 @@\n+x\n"));
    diffs.push("--- /dev/null\n+++ \"b/\\056git/x\"\n@@ -0,0 +1 @@\n+x\n".into());
    diffs.extend(
        ["../x", ".git/x"].map(|to| format!("diff --git a/a b/{to}\nrename from a\nrename to {to}\n")),
    );
    diffs.push("diff --git a/x b/y\ncopy from ../outside/a\ncopy to y\n".into());
    for diff in diffs {
        let said = repo.refuses(|| repo.apply(between("a/b", "b/b") + &diff));
        assert!(said.contains("was not applied: invalid"), "{diff}\n{said}");
    }
    assert_eq!(repo.sh("ls ../outside; cat ../outside/a").ok().stdout, format!("a\n{}", numbers(&[])));
}

#[test]
fn control_characters_never_reach_the_terminal() {
    let repo = numbered();
    let diff = "--- /dev/null\n+++ \"b/\\033[2Jx\"\n@@ -0,0 +1 @@\n+\u{1b}]0;title\u{7}\n";
    for args in
        [&["show", "-"][..], &["verify", "-", "--check", "cat ./*x; false"], &["apply", "-", "--no-verify"]]
    {
        let ran = repo.patch(args, diff);
        assert!(
            !ran.stdout.is_empty() && !(ran.stdout + &ran.stderr).contains(['\u{1b}', '\u{7}']),
            "{args:?}"
        );
    }
}
