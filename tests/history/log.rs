//! `log`, and its totals.

use serde_json::json;

use crate::common::{Run, TestRepo};
use crate::{History, diverged, list};

#[test]
fn each_commit_lists_its_agents_their_counts_and_their_base() {
    let repo = diverged();
    let ids = repo.git(&["log", "--format=%h"]).ok().stdout;
    let [bob, alice, base] = ids.lines().collect::<Vec<_>>()[..] else { panic!("{ids}") };
    let text = repo.saiguard(&["log"]).ok().stdout;
    let lines: Vec<&str> = text.lines().collect();
    assert!(lines[0].starts_with(bob) && lines[0].ends_with("(Dev, just now, committed by bob)"), "{text}");
    assert_eq!(lines[1], format!("  bob           +1   -1  1 file   base {alice}"));
    assert_eq!(lines[3], format!("  alice         +2   -1  1 file   base {base}"));
    assert_eq!(lines[4..], [&format!("{base} base  (Dev, just now)"), "  unattributed  +60  -0  3 files"]);
}

#[test]
fn ranges_counts_agents_and_paths_narrow_it() {
    let repo = diverged();
    repo.work("carol", "echo x >> b; echo y >> d/c");
    let count = |args: &[&str]| {
        list(&repo.saiguard(&[&["log", "--json"], args].concat()).ok().json()["commits"]).len()
    };
    assert_eq!(count(&[]), 4);
    assert_eq!(count(&["main..topic"]), 3);
    assert_eq!(count(&["topic", "^HEAD~2"]), 2);
    assert_eq!(count(&["-n", "2"]), 2);
    assert_eq!(count(&["--agent", "Alice", "-n", "1"]), 1);
    assert_eq!(count(&["--agent", "nobody"]), 0);
    let within = repo.saiguard(&["-C", "d", "log", "--json", "--", "."]).ok().json();
    assert_eq!(within["commits"][0]["changes"][0]["files"], json!(["d/c"]));
    assert_eq!(within["commits"][0]["changes"][0]["added"], 1);
}

#[test]
fn totals_are_by_agent_and_add_up_to_gits() {
    let repo = diverged();
    repo.work("alice", "echo more >> b; echo more >> a");
    let total = |agents: &[&str], commits, files, added, removed| {
        let state = if agents.is_empty() { "unattributed" } else { "owned" };
        json!({ "state": state, "agents": agents, "sub": null, "commits": commits, "files": files, "added": added, "removed": removed })
    };
    let wanted = [total(&[], 1, 3, 60, 0), total(&["alice"], 2, 2, 4, 1), total(&["bob"], 1, 1, 1, 1)];
    assert_eq!(
        repo.saiguard(&["log", "--stat", "--json"]).ok().json(),
        json!({ "commits": 4, "totals": wanted })
    );
    let text = repo.saiguard(&["log", "--stat", "main.."]).ok().says("3 commits, 5 lines added");
    text.says("alice  +4  -1  2 commits  2 files   80%  ███");
}

#[test]
fn an_applied_patch_names_its_sub_its_entry_and_the_ticket() {
    let repo = TestRepo::new();
    let head = repo.head();
    repo.write(".saipen/BOARD.md", "# Board\n\n## DOING\n- [/] T-007 Fix the parser\n\n## TODO\n\n## DONE\n");
    repo.write(crate::OUTBOX, crate::outbox(&head));
    repo.agent("alice").saiguard(&["patch", "apply", "PY-001", "--no-verify"]).ok();
    repo.agent("alice").saiguard(&["commit", "-m", "apply", "a"]).ok();
    let check = |repo: &TestRepo| {
        let change = &repo.saiguard(&["log", "--json"]).ok().json()["commits"][0]["changes"][0];
        assert_eq!(change["patch"], json!({ "sub": "saipython", "entry": "PY-001", "base_head": head }));
        assert_eq!([&change["ticket"], &change["base_head"]], ["T-007", &head]);
        repo.saiguard(&["log", "--agent", "saipython"]).ok().says("T-007  patch saipython/PY-001");
        repo.saiguard(&["log", "--stat"]).ok().says("saipython, applied by alice");
        repo.saiguard(&["blame", "a:5"]).ok().says("T-007, patch saipython/PY-001");
    };
    check(&repo);
    check(&crate::notes::with_exported_notes(&repo));
}

#[test]
fn renames_and_binary_files_have_no_lines() {
    let repo = TestRepo::new();
    repo.work("alice", "mv a moved; printf 'x\\0y' > image; echo one > short");
    assert_eq!(repo.shares("HEAD"), ["alice +1 -0"]);
    repo.sh("git mv b other; git commit -qm move").ok();
    assert_eq!(repo.shares("HEAD"), [" +0 -0"]);
}

#[test]
fn gits_display_settings_and_odd_subjects_do_not_confuse_it() {
    let repo = diverged();
    let settings = "[log]\nshowSignature = true\nfollow = true\nshowRoot = false\ndecorate = full\n\
                    [color]\nui = always\n[diff]\nrenames = copies\n[i18n]\nlogOutputEncoding = UTF-16\n";
    repo.command("git")
        .args(["commit", "--allow-empty", "-qF", "-"])
        .run_with_input("1\t2\t\u{1b}[2Jfile\n")
        .ok();
    repo.write(".git/config", repo.read(".git/config") + settings);
    repo.saiguard(&["log"]).ok().says("1\\t2\\t\\u{1b}[2Jfile").says("+60");
    assert_eq!(repo.credited("a"), crate::BOTH);
}

#[test]
fn a_bad_range_is_named_and_an_empty_history_is_not_an_error() {
    let repo = TestRepo::empty();
    assert_eq!(repo.saiguard(&["log", "--json"]).ok().json(), json!({ "commits": [] }));
    repo.saiguard(&["log", "--stat"]).ok().says("0 commits");
    repo.saiguard(&["log", "nowhere..HEAD"]).exits(2).says("cannot list the commits of 'nowhere..HEAD'");
}

#[test]
fn it_says_why_it_lists_nothing() {
    let repo = diverged();
    repo.saiguard(&["log", "--agent", "nobody"]).ok().says("no commit matched: none has work of nobody");
    repo.saiguard(&["log", "--", "nowhere"]).ok().says("no commit matched: none changes 'nowhere'");
    repo.saiguard(&["log", "HEAD..HEAD"]).ok().says("no commit matched in 'HEAD..HEAD'");
    repo.saiguard(&["log", "HEAD:a"]).exits(2).says("'HEAD:a' names a file, not a commit");
    repo.saiguard(&["log", "main", "HEAD^{tree}"]).exits(2).says("'HEAD^{tree}' names a tree, not a commit");
    repo.saiguard(&["export", "--format", "git-ai", "HEAD:d"]).exits(2).says("names a tree");
}
