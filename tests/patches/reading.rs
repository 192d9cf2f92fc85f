//! Diffs as tools and models write them give the intended file, or are refused.

use crate::common::{Run, TestRepo, numbers};
use crate::{Patching, entry, numbered, replacing};

const NAMES: &str = "--- a/f\n+++ b/f\n";

/// Applies `diff` to a file `f`, and gives the kinds of repair that were reported.
#[track_caller]
fn gives(old: &str, diff: &str, new: &str) -> Vec<String> {
    let repo = TestRepo::with_files(&[("f", old)]);
    let result = repo.patch(&["apply", "-", "--no-verify", "--json"], diff).ok().json();
    assert_eq!(repo.read("f"), new);
    result["results"][0]["repairs"]
        .as_array()
        .unwrap()
        .iter()
        .map(|repair| repair["kind"].as_str().unwrap().to_owned())
        .collect()
}

#[track_caller]
fn is_refused(old: &str, diff: &str, why: &str) {
    let repo = TestRepo::with_files(&[("f", old)]);
    let said = repo.refuses(|| repo.apply(diff));
    assert!(said.contains(why), "{said}");
}

fn hunk(body: &str) -> String {
    format!("{NAMES}{body}")
}

#[test]
fn everything_that_git_diff_writes_applies_with_no_repair() {
    let repo = numbered();
    repo.sh(r"seq 30 60 > moved; seq 70 99 > copied; printf 'x\0y' > binary; printf 'z\0' > 'gone binary'; : > empty
              printf 'caf\351\n' > latin; echo one > link; echo one > folder; mkdir was; echo one > was/folder
              printf -- '-- a\nb\n' > sql; seq 100 130 > left; seq 200 230 > right; ln -s a relink").ok();
    repo.commit_all("more");
    repo.sh(r#"sed -i 's/^10$/ten/' a; chmod +x b; rm d/c empty 'gone binary' link folder; git mv moved 'new name'; echo 61 >> 'new name'
               cp copied copy; echo 100 >> copied; printf 'x\0z' > binary; : > 'empty "too"'; printf 'no end' > 'tab	é'
               printf 'th\351\r\n' >> latin; ln -s a link; mkdir folder; echo two > folder/in; rm -r was; echo two > was
               printf -- '++ a\nb\n' > sql; mv left x; mv right left; mv x right; ln -sf b relink; git add -A"#).ok();
    let wanted = repo.git(&["write-tree"]).ok().stdout;
    let forms: [&[&str]; 4] =
        [&["--binary", "-C"], &["--binary", "-U0", "--no-renames"], &["--binary", "-B", "-M"], &["-M", "-D"]];
    let diffs =
        forms.map(|form| repo.command("git").args(["diff", "--cached"]).args(form).output().unwrap().stdout);
    for diff in diffs {
        repo.git(&["reset", "-q", "--hard"]).ok();
        let result = repo.patch(&["apply", "-", "--no-verify", "--json"], diff).ok().json();
        assert_eq!(result["results"][0]["repairs"], serde_json::json!([]));
        assert_eq!(repo.sh("git add -A; git write-tree").ok().stdout, wanted);
    }
}

#[test]
fn a_series_of_mails_applies_in_order() {
    let repo = numbered();
    repo.sh("sed -i 's/^5$/five/' a; git commit -qam one -m '- a bullet' -m '+1'; git mv a z; sed -i 's/^five$/5!/' z; git commit -qam two").ok();
    let series = repo.sh("git format-patch -2 --stdout; git reset -q --hard HEAD~2").ok().stdout;
    repo.apply(series).ok();
    assert_eq!((repo.read("z"), repo.exists("a")), (numbers(&[(5, "5!")]), false));
}

#[test]
fn plain_diff_of_two_folders_creates_and_deletes() {
    let repo = numbered();
    let script = "cd ..; cp -r repo old; rm -rf old/.git; cp -r old new; rm new/b; echo x > 'new/d/n e w'; echo 21 >> new/a; diff -ruN old new";
    let diff = repo.sh(script).exits(1).stdout;
    let incomplete = repo.sh("cd ..; diff -ru old new").exits(1).stdout;
    assert!(repo.refuses(|| repo.apply(incomplete)).contains("new file without its content"));
    repo.apply(diff).ok();
    assert_eq!(
        (repo.read("a"), repo.exists("b"), repo.read("d/n e w")),
        (numbers(&[]) + "21\n", false, "x\n".into())
    );
}

#[test]
fn counts_come_from_the_body() {
    let repo = numbered();
    repo.apply("--- /dev/null\n+++ b/new\n@@ -0,0 +1,2 @@\n+1\n+2\n+3\n+4\n").ok().says("recounted");
    assert_eq!(repo.read("new"), "1\n2\n3\n4\n");
    assert_eq!(
        gives("x\ny\nz\n", &hunk("@@ -1,9 +1,9 @@\n x\n-y\n+Y\n z\n"), "x\nY\nz\n"),
        ["trimmed-context"]
    );
    assert_eq!(gives("x\ny\nz\n", &hunk("@@ -1,2 +1,2 @@\n x\n-y\n+Y\n-z\n+Z\n"), "x\nY\nZ\n"), ["counts"]);
    assert_eq!(gives("x\ny\nz\n", &hunk("@@\n-y\n+Y\n"), "x\nY\nz\n"), ["bare-header"]);
    assert_eq!(gives("x\ny\nz\n", &hunk("@@ -70,2 +70,2 @@\n x\n-y\n+Y\n"), "x\nY\nz\n"), ["line-numbers"]);
    assert_eq!(
        gives("x\ny\nz\n", &hunk("@@\n-z\n+Z\n@@\n-x\n+X\n"), "X\ny\nZ\n"),
        ["bare-header", "hunk-order"]
    );
}

#[test]
fn context_may_lose_its_space_or_its_end() {
    let old = "x\n\ny\n\n";
    assert_eq!(gives(old, &hunk("@@ -1,4 +1,4 @@\n x\n\n-y\n+Y\n\n"), "x\n\nY\n\n"), ["lost-space"]);
    assert_eq!(
        gives(old, &hunk("@@ -1,4 +1,4 @@\n x\n\n-y\n+Y\n"), "x\n\nY\n\n"),
        ["trimmed-context", "lost-space"]
    );
    gives("a\nb\nc\n", &hunk("@@ -1,3 +1,3 @@\n-a\n+A\nb\n-c\n+C\n"), "A\nb\nC\n");
    gives("a\n  \nc \n", &hunk("@@ -1,3 +1,3 @@\n-a\n+A\n\n c\n"), "A\n  \nc \n");
}

#[test]
fn prose_is_told_from_changes() {
    let diff = hunk("@@ -1,2 +1,2 @@\n x\n-y\n+Y\n");
    for (before, after) in
        [("Fix:\n```diff\n", "```\n- done\n"), ("", "\n- tests pass\n- lint too\n"), ("", "\n---\nThanks\n")]
    {
        assert_eq!(
            gives("x\ny\n\nz\n", &format!("{before}{diff}{after}"), "x\nY\n\nz\n"),
            ["surrounding-text"]
        );
    }
    gives("x\ny\n\n * old\n", &format!("{diff}\n- * old\n+ * new\n"), "x\nY\n\n * new\n");
    is_refused("x\ny\n\nz\n", &format!("{diff}\n+ faster\n"), "prose begins");
    is_refused(
        "x\ny\nz\n",
        &format!("```diff\n{diff}```\nand\n```diff\n-z\n+Z\n```\n"),
        "belongs to no hunk",
    );
    is_refused("x\ny\nz\n", &format!("{diff}...\n-z\n+Z\n"), "no line '...'");
    is_refused("x\n", &hunk("@@ -1 +1,3 @@\n x\n+y\nz\n"), "lost its `+`");
}

#[test]
fn a_last_paragraph_of_additions_needs_something_to_show_that_it_is_no_prose() {
    let new_file = |header: &str| format!("--- /dev/null\n+++ b/new\n{header}+one\n\n+1 from me\n");
    for header in ["", "@@\n", "@@ -0,0 +1 @@\n", "@@ -0,0 +1,9 @@\n"] {
        is_refused("x\n", &new_file(header), "prose begins");
        is_refused("x\n", &(new_file(header) + "\n" + &hunk("@@\n-x\n+y\n")), "prose begins");
    }
    for header in ["@@", "@@ -1 +1 @@"] {
        is_refused("x\n\nz\n", &hunk(&format!("{header}\n-x\n+X\n\n+1 from me\n")), "prose begins");
    }
    gives("x\n\nz\n", &hunk("@@ -1,3 +1,4 @@\n-x\n+X\n\n+y\n"), "X\n\ny\nz\n");
    gives("x\n\nz\n", &hunk("@@\n x\n\n+y\n"), "x\n\ny\nz\n");

    let bare = new_file("@@\n");
    let blob = numbered().sh(r"printf 'one\n\n1 from me\n' | git hash-object --stdin").ok().stdout;
    for sure in [
        new_file("@@ -0,0 +1,3 @@\n"),
        format!("```diff\n{bare}\n```\n"),
        entry("PY-1", "HEAD", &bare),
        bare.clone() + &replacing("a", 5, "five"),
        format!("diff --git a/new b/new\nnew file mode 100644\nindex 0000000..{blob}{bare}"),
    ] {
        let repo = numbered();
        repo.apply(&sure).ok();
        assert_eq!(repo.read("new"), "one\n\n1 from me\n", "{sure}");
    }
}

#[test]
fn a_file_keeps_its_endings_whatever_the_patch_has() {
    let diff = hunk("@@ -1,2 +1,3 @@\n x\n-y\n+Y\n+Z\n");
    assert_eq!(gives("x\r\ny\r\n", &diff, "x\r\nY\r\nZ\r\n"), ["line-endings"]);
    assert_eq!(gives("x\ny\n", &diff.replace('\n', "\r\n"), "x\nY\nZ\n"), ["patch-line-endings"]);
    gives("x\r\ny\r\n", &diff.replace('\n', "\r\n"), "x\r\nY\r\nZ\r\n");
    gives("\u{feff}x\ny\n", &format!("\u{feff}{diff}"), "\u{feff}x\nY\nZ\n");
    assert_eq!(gives("x\ny", &diff, "x\nY\nZ"), ["final-newline"]);
    assert_eq!(gives("x\ny\n", diff.trim_end(), "x\nY\nZ\n"), ["patch-final-newline"]);
    gives("x\r\n", &hunk("@@ -1 +1 @@\n-x\r\n+x\n"), "x\n");

    let repo = numbered();
    let wide: Vec<u8> = format!("\u{feff}{}", replacing("a", 5, "é").replace('\n', "\r\n"))
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    repo.apply(wide).ok();
    assert_eq!(repo.read("a"), numbers(&[(5, "é")]));
}

const TWINS: &str = "one:\n a\n b\n c\ntwo:\n a\n b\n c\n";
const BODY: &str = "  a\n- b\n+ B\n  c\n";

#[test]
fn twins_need_something_that_settles_them() {
    let second = "one:\n a\n b\n c\ntwo:\n a\n B\n c\n";
    gives(TWINS, &hunk(&format!("@@ -6,3 +6,3 @@\n{BODY}")), second);
    gives(TWINS, &hunk(&format!("@@ two:\n{BODY}")), second);
    gives(TWINS, &hunk(&format!("@@\n-two:\n+2:\n@@\n{BODY}")), &second.replace("two", "2"));
    for header in ["@@", "@@ -5,3 +5,3 @@", "@@ -2,3 +2,3 @@ two:"] {
        is_refused(TWINS, &hunk(&format!("{header}\n{BODY}")), "fits in 2 places (lines 2, 6)");
    }
    is_refused(second, &hunk(&format!("@@ -6,3 +6,3 @@\n{BODY}")), "already-applied");
    is_refused(second, &hunk(&format!("@@\n{BODY}")), "may have been applied already");
}

#[test]
fn a_hunk_with_no_context_needs_a_line_number() {
    gives("x\ny\n", &hunk("@@ -1,0 +2 @@\n+new\n"), "x\nnew\ny\n");
    is_refused("x\ny\n", &hunk("@@\n+new\n"), "no context");
    is_refused("x\ny\n", &hunk("@@ -1,0 +7 @@\n+new\n"), "no context");
}

#[test]
fn a_patch_is_never_applied_twice() {
    for (old, body) in [
        ("x\nnew\n", "@@ -1 +1,2 @@\n x\n+new\n"),
        ("x\nz\n", "@@ -1,3 +1,2 @@\n x\n-y\n z\n"),
        ("x\nnew\ny\n", "@@ -1,0 +2 @@\n+new\n"),
    ] {
        is_refused(old, &hunk(body), "already-applied");
    }
    is_refused("x\nz\n", &hunk("@@\n x\n-made up\n"), "conflict");
    is_refused("x\n", "--- /dev/null\n+++ b/f\n@@ -0,0 +1 @@\n+y\n", "it exists");
    is_refused("x\ny\n", "--- a/f\n+++ /dev/null\n@@ -1 +0,0 @@\n-x\n", "holds more");
}

#[test]
fn a_patch_that_was_cut_off_is_invalid() {
    is_refused("w\nx\ny\nz\n", &hunk("@@ -1,4 +1,4 @@\n w\n-x\n"), "cut off");
    is_refused("w\n", &hunk("@@ -1 +1,5 @@\n w\n+half a li"), "cut off");
    let repo = numbered();
    let script = "seq 9 > new; head -c 3000 /dev/zero | cat a - /bin/sh | head -c 4000 > blob; git add -A
                  git diff --cached new | head -n -2 > ../text; git diff --cached --binary blob | sed 9,12d > ../binary; git reset -q --hard";
    repo.sh(script).ok();
    assert!(
        repo.refuses(|| repo.saiguard(&["patch", "apply", "--no-verify", "../binary"]))
            .contains("missing or damaged")
    );
    assert!(
        repo.refuses(|| repo.saiguard(&["patch", "apply", "--no-verify", "../text"])).contains("cut off")
    );
}

#[test]
fn what_is_no_diff_or_too_large_is_invalid() {
    let repo = numbered();
    for (text, why) in [
        ("", "not a unified diff"),
        ("tests pass\n", "not a unified diff"),
        ("+x\n", "names no file"),
        ("--- a/a\n+++ b/a\n", "no change"),
    ] {
        assert!(repo.verdict("true", text, "invalid")["reason"].as_str().unwrap().contains(why), "{text}");
    }
    repo.command("sh")
        .args(["-c", "yes | saiguard patch verify -"])
        .run()
        .exits(1)
        .says("larger than 64 MiB");
}

#[test]
fn no_mutation_of_a_diff_causes_a_crash() {
    let repo = numbered();
    let diff = repo.sh("sed -i 's/^5$/five/; /^18$/d' a; git mv b e; printf x >> e; git add -A; git diff --cached; git reset -q --hard").ok().stdout;
    let opened = saiguard::git::Repo::holding(&repo.root).unwrap();
    let trees = saiguard::verify::Trees::of(&opened).unwrap();
    let diff: Vec<&str> = diff.lines().filter(|line| !line.starts_with("index")).collect();
    let extra = [
        "",
        "@@",
        "@@ -0,0 +1 @@",
        "@@ -4294967295,1 +0,9 @@ x",
        "\\ No",
        "+",
        "-",
        "- x",
        "```",
        "--- ",
        "+++ ",
        "diff --git \"",
        "GIT binary patch",
        " 5",
        "-5",
    ];
    let (mut random, mut applied) = (fastrand::Rng::with_seed(3), 0);
    for _ in 0..3000 {
        let mut lines = diff.clone();
        for _ in 0..random.usize(1..5) {
            let at = random.usize(..lines.len());
            match random.u8(..3) {
                0 => drop(lines.remove(at)),
                1 => lines.insert(at, extra[random.usize(..extra.len())]),
                _ => lines.insert(at, diff[random.usize(..diff.len())]),
            }
        }
        if let Ok(patch) = saiguard::patch::parse(lines.join("\n").as_bytes()) {
            applied +=
                usize::from(saiguard::patch::Rejection::caught(trees.fit(&patch, None)).unwrap().is_ok());
        }
    }
    assert!((100..2900).contains(&applied), "{applied}");
}

#[test]
fn a_part_of_the_change_is_never_skipped_as_prose() {
    let diff = replacing("f", 5, "five");
    let cases = [
        (format!("{diff}*** Delete File: g\n"), "not written as a unified diff"),
        (
            format!("{diff}\ng\n<<<<<<< SEARCH\n2\n=======\ntwo\n>>>>>>> REPLACE\n"),
            "not written as a unified diff",
        ),
        (format!("{diff}rename from g\nrename to h\n"), "no `diff --git` line"),
        (format!("old mode 100644\nnew mode 100755\n{diff}"), "no `diff --git` line"),
        (format!("{diff}Submodule lib 1234567..89abcde:\n  > Fix\n"), "submodule"),
        (format!("{diff}[... diff truncated ...]\n"), "cut off"),
        (
            format!(" f | 2 +-\n g | 1 +\n 2 files changed, 2 insertions(+), 1 deletion(-)\n\n{diff}"),
            "cut off",
        ),
        (diff.lines().flat_map(|line| ["\x1b[1m", line, "\x1b[m\n"]).collect(), "--no-color"),
    ];
    for (diff, why) in cases {
        is_refused(&numbers(&[]), &diff, why);
    }
    let prose = format!("rename from x to y, as asked\n{diff}\nNames are no longer truncated.\n");
    gives(&numbers(&[]), &prose, &numbers(&[(5, "five")]));
}

#[test]
fn a_new_files_name_loses_what_is_no_part_of_it() {
    let repo = numbered();
    let cases = [
        (r"b\d\one", "d/one"),
        (r"b/d\two", "d/two"),
        ("b/three (new file)", "three"),
        ("`b/four`", "four"),
        ("b/five (new)\t", "five (new)"),
        (r#""b/six\\x""#, r"six\x"),
    ];
    for (written, path) in cases {
        let beside = replacing("a", 5, "five");
        repo.apply(format!("{beside}--- /dev/null\n+++ {written}\n@@ -0,0 +1 @@\n+x\n")).ok();
        assert_eq!(repo.read(path), "x\n");
        repo.write("a", numbers(&[]));
    }
}
