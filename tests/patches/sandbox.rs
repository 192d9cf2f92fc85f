//! The kept sandbox: warm, clean, confined, and removed in the end.

use std::path::PathBuf;
use std::process::Stdio;

use crate::common::{BINARY, TestRepo, wait_until};
use crate::{Patching, creating, numbered, replacing};

fn ignoring(patterns: &str) -> TestRepo {
    let repo = numbered();
    repo.write(".gitignore", patterns);
    repo.commit_all("ignore");
    repo
}

fn sandboxes(repo: &TestRepo) -> Vec<PathBuf> {
    let found = repo.sh("find ../home -name origin").ok().stdout;
    found.lines().map(PathBuf::from).collect()
}

#[test]
fn tagged_build_output_stays_and_nothing_else_does() {
    let repo = ignoring("build/\n");
    let mess = "mkdir build; : > build/out; : > build/CACHEDIR.TAG; : > stray; echo x >> b; git add b; rm -r d; ln -s /nowhere d; : > $TMPDIR/x
                git update-index --assume-unchanged a; echo x >> a; git tag mess; git config my.key 1; echo stray >> .git/info/exclude";
    repo.verdict(mess, replacing("a", 5, "five"), "pass");
    let is_clean = "test -e build/out; test ! -e stray; test ! -e $TMPDIR/x; test -z \"$(git tag)$(git config my.key)\"
                    test \"$(git status --short)\" = 'M  b'; seq 20 | cmp - a; cmp a d/c; test $(git branch --show-current) = main";
    repo.verdict(is_clean, replacing("b", 5, "five"), "pass");
    repo.verdict("rm -rf .git a", replacing("b", 6, "six"), "pass");
    repo.verdict("test -e a && git diff --quiet", replacing("b", 7, "seven"), "pass");
    assert_eq!(repo.sh("git status --short; git tag; git worktree list | wc -l").ok().stdout.trim(), "1");
}

#[test]
fn what_was_built_from_one_patchs_new_file_is_gone_for_the_next() {
    let repo = ignoring("dist/\ncache/\n");
    repo.verdict(
        "mkdir dist cache; cp new dist; : > cache/CACHEDIR.TAG",
        creating("new", "x") + &creating("dist/forced", "x"),
        "pass",
    );
    repo.verdict("test ! -e new -a ! -e dist -a -e cache/CACHEDIR.TAG", replacing("a", 5, "five"), "pass");
}

#[test]
fn a_changed_file_is_dated_a_whole_second_after_all_that_came_before() {
    let repo = ignoring("cache\n");
    let build = "mkdir -p cache; cd cache; : > CACHEDIR.TAG; second() { date -r $1 +%s; }
                 if [ ! -e out ] || [ $(second ../a) -gt $(second out) ]; then cp -p ../a out; fi";
    for word in ["aa", "bb", "cc", "dd"] {
        repo.verdict(&format!("{build}; grep {word} out"), replacing("a", 5, word), "pass");
    }
}

#[test]
fn dependencies_are_copied_refreshed_and_repointed() {
    let repo = ignoring("deps\n");
    repo.write(".saiguard.yaml", "verify:\n  copy: [deps, '*/deps', missing]\n");
    repo.sh("mkdir deps d/deps; echo 1 > deps/lib; : > deps/old; : > d/deps/x; ln -s \"$PWD/a\" deps/absolute; ln -s ../a deps/relative").ok();
    let diff = replacing("a", 5, "five");
    repo.verdict("set -e; grep five deps/absolute; grep five deps/relative; test -e d/deps/x; echo 2 > deps/lib; : > deps/junk", &diff, "pass");
    assert_eq!(repo.read("deps/lib"), "1\n");
    repo.sh("rm deps/old; echo 3 > deps/new").ok();
    repo.verdict("grep 1 deps/lib && grep 3 deps/new && test ! -e deps/old -a ! -e deps/junk", &diff, "pass");

    repo.write(".saiguard.yaml", "verify:\n  copy: [d]\n");
    repo.verdict("grep five d/c && test -e d/deps/x -a ! -e deps/lib", replacing("d/c", 5, "five"), "pass");
    repo.write(".saiguard.yaml", "verify:\n  copy: [../home]\n");
    repo.patch(&["verify", "-", "--check", "true"], diff).exits(2).says("not a path inside");
}

#[test]
fn a_submodules_files_are_there_and_a_sparse_checkout_is_whole() {
    let repo = numbered();
    repo.sh("git clone -q . ../library; git submodule -q add ../library lib; git commit -qm lib; git sparse-checkout set --no-cone /.gitmodules /a /lib").ok();
    for word in ["five", "5th"] {
        repo.verdict(&format!("cmp lib/b d/c && grep {word} a"), replacing("a", 5, word), "pass");
    }
}

#[test]
fn checks_cannot_write_to_the_repository() {
    let repo = numbered();
    repo.git(&["worktree", "add", "-q", "../linked"]).ok();
    repo.sh("ln -s repo ../shortcut").ok();
    let ran = repo.patch(&["verify", "-", "--check", "true"], replacing("a", 5, "five")).ok();
    if !saiguard::sandbox::is_confined() {
        ran.says("write protection is off");
        return;
    }
    let before = repo.state();
    let main = repo.root.display();
    let attempts = [
        format!("echo x >> {main}/a"),
        format!("rm {main}/b"),
        format!("touch {main}/.git/x"),
        format!("touch {main}/../shortcut/x"),
        format!("mv {main}/d ."),
    ];
    let refused: String =
        attempts.iter().flat_map(|attempt| ["if (", attempt, "); then exit 1; fi\n"]).collect();
    let check = refused
        + "echo x > $HOME/cache; echo x > /dev/null; echo x > /dev/stderr; mv a d/a; git commit -qam x";
    for folder in [".", "../linked"] {
        assert_eq!(
            repo.verified(&["-C", folder, "--check", &check], replacing("a", 5, "five"))["verdict"],
            "pass"
        );
    }
    assert_eq!(repo.state(), before);
}

#[test]
fn nothing_that_a_check_starts_outlives_it() {
    let repo = numbered();
    repo.write("../fix.patch", replacing("a", 5, "five"));
    let file = repo.top.join("tmp/pid");
    let start = format!("trap '' TERM; sleep 600 & echo $! > {}", file.display());
    for (ending, timeout, signal) in [
        ("true", "60", None),
        ("wait", "1", None),
        ("wait", "60", Some("-INT")),
        ("wait", "60", Some("-KILL")),
    ] {
        let _ = std::fs::remove_file(&file);
        let mut command = repo.command(BINARY);
        command.args([
            "patch",
            "verify",
            "../fix.patch",
            "--timeout",
            timeout,
            "--check",
            &format!("{start}; {ending}"),
        ]);
        let mut child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        wait_until("the check runs", || {
            std::fs::read_to_string(&file).is_ok_and(|text| text.ends_with('\n'))
        });
        if let Some(signal) = signal {
            repo.sh(&format!("kill {signal} {}", child.id())).ok();
        }
        assert_eq!(child.wait().unwrap().success(), ending == "true");
        let state = || repo.sh("ps -o stat= -p $(cat ../tmp/pid)").stdout;
        wait_until("its child has ended", || matches!(state().trim().chars().next(), None | Some('Z')));
    }
    repo.verdict("grep six a", replacing("a", 6, "six"), "pass");
}

#[test]
fn it_works_before_the_first_commit_and_with_sha256() {
    for format in ["--object-format=sha1", "--object-format=sha256"] {
        let repo = TestRepo::plain_folder();
        repo.git(&["init", "-q", format]).ok();
        repo.verdict("grep x new", creating("new", "x"), "pass");
        repo.verdict("grep y other && test ! -e new", creating("other", "y"), "pass");
    }
}

#[test]
fn sandboxes_go_with_uninstall_and_with_their_repository() {
    let repo = TestRepo::new();
    repo.git(&["clone", "-q", ".", "../other"]).ok();
    let verify = |folder: &str| {
        repo.patch(
            &["verify", "-", "-C", folder, "--check", "mkdir -p x/y; chmod a-w x"],
            replacing("a", 5, "five"),
        )
        .ok()
    };
    verify("../other");
    verify(".");
    assert_eq!(sandboxes(&repo).len(), 2);
    repo.sh("rm -rf ../other").ok();
    verify(".");
    assert_eq!(sandboxes(&repo).len(), 1);
    repo.saiguard(&["uninstall"]).ok();
    assert_eq!(sandboxes(&repo), [] as [PathBuf; 0]);
}

#[test]
fn what_one_patch_built_cannot_pass_the_next() {
    let repo = ignoring("*.out\ndist/\n");
    let check =
        "if grep five a; then mkdir -p dist; : > dist/x; : > d/x.out; fi; test -e dist/x -o -e d/x.out";
    repo.verdict(check, replacing("a", 5, "five"), "pass");
    repo.verdict("test -e dist/x", replacing("a", 5, "five"), "pass");
    repo.verdict(check, replacing("a", 6, "six"), "broken-before");
}
