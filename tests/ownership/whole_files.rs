//! Facts about a file as a whole, and files that are not plain lines.

use crate::common::{TestRepo, numbers};

/// Alice's change must show as `expected`, be out of bob's reach, and be all that her commit holds.
#[track_caller]
fn is_hers_alone(repo: &TestRepo, script: &str, path: &str, expected: &str) {
    repo.agent("alice").run(script);
    assert_eq!(repo.changes(path), [expected], "{script}");
    repo.git(&["add", "-A"]).ok();
    repo.refuses(|| repo.agent("bob").git(&["commit", "-m", "sweep"]));
    repo.agent("alice").saiguard(&["check"]).ok();
    repo.git(&["reset", "-q"]).ok();
    repo.refuses(|| repo.agent("bob").commit());
    repo.agent("alice").commit().ok();
    assert_eq!(repo.git(&["status", "--porcelain"]).stdout, "", "{script}");
}

#[test]
fn each_kind_of_fact_has_an_owner() {
    let repo = TestRepo::new();
    for (script, path, expected) in [
        (": > empty", "empty", "owned alice created"),
        ("chmod +x a", "a", "owned alice mode"),
        ("rm b", "b", "owned alice -1..20 deleted"),
        ("rm empty", "empty", "owned alice deleted"),
        ("ln -s a link", "link", "owned alice created symlink"),
        ("ln -sf d link", "link", "owned alice symlink"),
        ("rm link; echo text > link", "link", "owned alice mode symlink"),
        ("printf 'x\\0y' > blob", "blob", "owned alice created binary"),
        ("printf 'x\\0z' > blob", "blob", "owned alice binary"),
        ("mv blob moved", "moved", "owned alice renamed"),
        ("echo text > moved", "moved", "owned alice binary"),
        ("rm moved; mkdir moved; echo inner > moved/file", "moved/file", "owned alice +1 created"),
        ("rm -r moved; echo outer > moved", "moved", "owned alice +1 created"),
        ("mv d e", "e/c", "owned alice renamed"),
        (": > a", "a", "owned alice -1..20"),
    ] {
        is_hers_alone(&repo, script, path, expected);
    }
    repo.git(&["fsck", "--strict"]).ok();
}

#[test]
fn a_submodules_commit_has_an_owner() {
    let repo = TestRepo::new();
    repo.sh("git init -q ../lib; git -C ../lib commit -q --allow-empty -m one; git submodule -q add ../lib lib; git commit -qm lib").ok();
    is_hers_alone(&repo, "git -C lib commit -q --allow-empty -m two", "lib", "owned alice submodule");
}

#[test]
fn a_mode_and_the_lines_of_one_file_are_separable() {
    let repo = TestRepo::new();
    repo.agent("alice").run("chmod +x a");
    repo.agent("bob").run("echo his >> a");
    repo.agent("bob").commit().ok();
    assert!(repo.git(&["ls-tree", "HEAD", "a"]).stdout.starts_with("100644"));
    repo.agent("alice").commit().ok();
    assert!(repo.git(&["ls-tree", "HEAD", "a"]).stdout.starts_with("100755"));
}

#[test]
fn binary_content_or_a_deletion_over_anothers_change_is_shared() {
    let repo = TestRepo::new();
    repo.agent("alice").run("printf 'a\\0' > blob; sed -i 5d a");
    repo.agent("bob").run("printf 'b\\0' > blob; rm a");
    assert_eq!(repo.changes("blob"), ["shared alice bob created binary"]);
    assert_eq!(repo.changes("a"), ["shared alice bob -1..20 deleted"]);
}

#[test]
fn appends_to_a_file_without_a_final_newline_are_separable() {
    for (first, second, alone) in [("alice", "bob", "base\nhers\n"), ("bob", "alice", "base\nhis")] {
        let repo = TestRepo::with_files(&[("f", "base")]).installed();
        repo.agent("alice").run("printf '\\nhers' >> f");
        repo.agent("bob").run("printf '\\nhis' >> f");
        repo.agent(first).commit().ok();
        assert_eq!(repo.committed("f"), alone);
        repo.agent(second).commit().ok();
        assert_eq!(repo.committed("f"), "base\nhers\nhis");
    }
}

#[test]
fn crlf_files_split_as_git_stores_them() {
    let crlf = |text: String| text.replace('\n', "\r\n");
    // Stored as it is; converted by a setting; converted by attributes; and stored with CRLF before either.
    for (before, after, stored_with_crlf) in [
        ("true", "true", true),
        ("git config core.autocrlf true", "true", false),
        ("echo '* text eol=crlf' > .gitattributes", "true", false),
        ("true", "git config core.autocrlf true", true),
    ] {
        let repo = TestRepo::empty();
        repo.sh(before).ok();
        repo.write("a", crlf(numbers(&[])));
        repo.commit_all("base");
        repo.sh(after).ok();
        repo.agent("alice").write("a", crlf(numbers(&[(2, "two")])));
        repo.agent("bob").write("a", crlf(numbers(&[(2, "two"), (3, "three")])));
        assert_eq!(repo.changes("a"), ["owned alice +2 -2", "owned bob +3 -3"], "{before}; {after}");
        repo.agent("bob").commit().ok();
        let expected = numbers(&[(3, "three")]);
        assert_eq!(repo.committed("a"), if stored_with_crlf { crlf(expected) } else { expected });
    }
}

#[test]
fn odd_names_are_owned_and_shown_escaped() {
    let repo = TestRepo::new();
    repo.agent("alice").run(r#"echo 1 > "$(printf 'caf\351')"; echo 2 > "$(printf 'a\033[31m\nb')"; echo 3 > ':(top)*'; echo 4 > ./-n"#);
    repo.agent("bob").run("echo his >> a");
    let status = repo.saiguard(&["status"]).ok().says(r"caf\xe9").says(r"a\u{1b}[31m\nb");
    assert!(!status.stdout.contains('\x1b'));
    assert_eq!(repo.changes(r#""caf\351""#), ["owned alice +1 created"]);
    repo.agent("alice").saiguard(&["commit", "-m", "one", "--", ":(top)*"]).ok();
    assert_eq!(repo.git(&["show", "--format=", "--name-only"]).stdout, ":(top)*\n");
    repo.agent("alice").commit().ok();
    assert_eq!(repo.git(&["status", "--porcelain"]).stdout, " M a\n");
}

#[test]
fn a_repository_with_no_commit_works() {
    let repo = TestRepo::empty().installed();
    repo.agent("alice").write("a", "hers\n");
    repo.agent("bob").write("b", "his\n");
    let status = repo.saiguard(&["status", "--json"]).ok().json();
    assert!(status["head"].is_null() && status["files"][0]["changes"][0]["base_head"].is_null());
    repo.git(&["add", "-A"]).ok();
    repo.refuses(|| repo.agent("bob").git(&["commit", "-m", "sweep"]));
    repo.agent("bob").commit().ok();
    assert_eq!(repo.git(&["ls-tree", "--name-only", "HEAD"]).stdout, "b\n");
    repo.agent("alice").git(&["commit", "-qm", "hers"]).ok();
}
