//! A ledger that is damaged, or from a newer version.

use crate::common::TestRepo;

#[test]
fn a_damaged_ledger_stops_agents_lets_the_person_through_and_is_set_aside() {
    let repo = TestRepo::new();
    repo.agent("alice").run("echo hers >> a");
    repo.sh("cd .git/saiguard; rm ledger.db-wal; yes garbage | head -2000 > ledger.db").ok();
    let before = repo.state();
    repo.agent("alice").commit().exits(2).says("doctor --fix");
    repo.agent("alice").git(&["commit", "-am", "x", "--no-verify"]).exits(1).says("damaged");
    assert_eq!(repo.state(), before);
    repo.git(&["commit", "-qam", "x"]).ok().says("warning");
    repo.saiguard(&["doctor"]).exits(1).says("damaged");
    repo.saiguard(&["doctor", "--fix"]).ok().says("mended");
    repo.sh("grep -q garbage .git/saiguard/damaged-*/ledger.db").ok();
    repo.agent("alice").run("echo more >> a");
    repo.agent("alice").commit().ok();
}

#[test]
fn a_newer_ledger_is_refused_by_name_and_left_alone() {
    let repo = TestRepo::new();
    let open = || rusqlite::Connection::open(repo.root.join(".git/saiguard/ledger.db")).unwrap();
    open().pragma_update(None, "user_version", 99).unwrap();
    repo.saiguard(&["status"]).exits(2).says("format 99");
    repo.saiguard(&["doctor", "--fix"]).exits(1).says("upgrade saiguard");
    assert_eq!(open().pragma_query_value(None, "user_version", |row| row.get::<_, u32>(0)).unwrap(), 99);
}

#[test]
#[ignore = "needs user namespaces"]
fn tools_with_a_read_only_git_directory_reports_work_and_the_rest_say_what_they_need() {
    let repo = TestRepo::new();
    repo.agent("alice").run("echo hers >> a");
    repo.sh("echo person >> a").ok();
    let inside = |command: &str| {
        repo.sh(&format!("unshare -Urm sh -ec 'mount --bind -o ro .git .git; saiguard {command}'"))
    };
    for report in [
        "status",
        "diff",
        "diff --agent alice --patch",
        "blame a",
        "agents",
        "rescue",
        "commit --as alice --dry-run",
    ] {
        inside(report).ok().says(if report == "rescue" {
            "No uncommitted work"
        } else if report.contains("patch") {
            "+hers"
        } else {
            "alice"
        });
    }
    for action in
        ["commit --as alice -m x", "claim --as alice a", "discard --as alice", "run --as alice -- true"]
    {
        inside(action).exits(2).says("permission to write");
    }
}

#[test]
fn an_emptied_ledger_is_damaged_and_a_deleted_one_is_new() {
    let repo = TestRepo::new();
    repo.agent("alice").run("echo hers >> a");
    repo.sh("for file in .git/saiguard/ledger*; do : > $file; done").ok();
    repo.agent("bob").git(&["commit", "-am", "x"]).exits(1).says("damaged");
    repo.saiguard(&["doctor", "--fix"]).ok().says("mended");
    repo.agent("alice").run("echo more >> b");
    repo.sh("rm .git/saiguard/ledger.db").ok();
    assert_eq!(repo.changes("b"), ["unattributed +21"]);
}
