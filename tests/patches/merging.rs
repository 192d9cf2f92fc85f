//! A patch whose base is no longer HEAD.

use crate::common::{TestRepo, numbers};
use crate::{Patching, numbered, replacing};

fn moved_by(script: &str) -> (TestRepo, String) {
    let repo = numbered();
    let base = repo.head();
    repo.sh(script).ok();
    repo.commit_all("later");
    (repo, base)
}

#[test]
fn it_is_applied_at_its_base_and_merged() {
    let (repo, base) = moved_by("sed -i 's/^9$/nine/; 1d' a");
    let diff = replacing("a", 10, "ten");
    repo.verdict("true", &diff, "conflict");
    let result = repo.verified(&["--base", &base, "--check", "grep nine a && grep ten a"], &diff);
    assert_eq!(
        (&result["verdict"], &result["merged"], &result["base_head"]),
        (&"pass".into(), &true.into(), &base.as_str().into())
    );
    assert_eq!(
        repo.verified(&["--base", &base, "--on", "base", "--check", "! grep nine a && grep ten a"], &diff)["verdict"],
        "pass"
    );
    repo.patch(&["apply", "-", "--no-verify", "--base", &base], diff).ok();
    assert_eq!(repo.read("a"), numbers(&[(9, "nine"), (10, "ten")])[2..]);
}

#[test]
fn what_was_committed_since_decides_the_verdict() {
    for (script, verdict) in [
        ("sed -i 's/^10$/TEN/' a", "conflict"),
        ("rm a", "conflict"),
        ("sed -i 's/^10$/ten/; s/^2$/two/' a", "already-applied"),
    ] {
        let (repo, base) = moved_by(script);
        assert_eq!(
            repo.verified(&["--base", &base], replacing("a", 10, "ten"))["verdict"],
            verdict,
            "{script}"
        );
    }
}

#[test]
fn it_follows_a_file_that_was_renamed_and_a_rename_takes_later_edits_along() {
    let (repo, base) = moved_by("git mv a z; sed -i 's/^2$/two/' b");
    let diff = replacing("a", 10, "ten") + "diff --git a/b b/y\nrename from b\nrename to y\n";
    repo.patch(&["apply", "-", "--no-verify", "--base", &base], diff).ok();
    assert_eq!(
        (repo.read("z"), repo.read("y"), repo.exists("b")),
        (numbers(&[(10, "ten")]), numbers(&[(2, "two")]), false)
    );
}

#[test]
fn a_twin_that_has_shifted_to_the_stated_line_is_not_taken() {
    let block = "a\nb\nc\nd\ne\nf\ng\n";
    let repo = TestRepo::with_files(&[("f", &format!("#1\n{block}#2\n{block}"))]);
    let (base, diff) = (repo.head(), repo.sh("sed -i '13s/d/D/' f; git diff; git checkout -q f").ok().stdout);
    let plain = diff[diff.find("--- ").unwrap()..].replace("@@ g", "@@");
    let shifted = format!("{}#1\n{block}#2\n{block}", "0\n".repeat(8));
    repo.write("f", &shifted);
    repo.commit_all("shift");
    for (args, diff) in [(&["--base", &base][..], &plain), (&[], &diff)] {
        repo.patch(&[&["apply", "-", "--no-verify"], args].concat(), diff).ok();
        assert_eq!(repo.read("f"), format!("{}D\ne\nf\ng\n", &shifted[..shifted.len() - 8]));
        repo.write("f", &shifted);
    }
}

#[test]
fn a_twin_in_a_dirty_file_is_found_where_the_patch_was_cut() {
    let block = "a\nb\nc\n";
    let repo = TestRepo::with_files(&[("f", &format!("#1\n{block}"))]);
    repo.write("f", format!("#1\n{block}#2\n{block}"));
    repo.apply("--- a/f\n+++ b/f\n@@ -6,3 +6,3 @@\n a\n-b\n+B\n c\n").ok();
    assert_eq!(repo.read("f"), format!("#1\n{block}#2\na\nB\nc\n"));
}

#[test]
fn an_unknown_base_is_invalid() {
    let repo = numbered();
    let blob = repo.git(&["rev-parse", "HEAD:a"]).ok().stdout;
    for base in ["banana", "abc1234", "--help", blob.trim()] {
        assert_eq!(
            repo.verified(&[&format!("--base={base}")], replacing("a", 10, "ten"))["verdict"],
            "invalid",
            "{base}"
        );
    }
}
