//! The workspace at commit, and in `status`.

use crate::common::{Ran, TestRepo};
use crate::{BOARD, LOG, Project, STATE, SUBS, edit, project};

fn committed(lines: &str) -> TestRepo {
    let repo = project(lines).installed();
    repo.commit_all("workspace");
    repo
}

fn commit(repo: &TestRepo) -> Ran {
    repo.git(&["commit", "-m", "more"])
}

#[test]
fn only_the_faults_that_a_commit_adds_are_warned_about() {
    let repo = committed("init\nticket add one");
    edit(&repo, BOARD, "T-001", "HUNT-001");
    repo.git(&["add", "-A"]).ok();
    commit(&repo).ok().says("warning: .saipen/BOARD.md:6: HUNT-001 is no `T-` id");
    edit(&repo, BOARD, "# Board", "# Board\n\nOurs.");
    repo.does("ticket add two");
    repo.git(&["add", "-A"]).ok();
    assert!(!commit(&repo).ok().stderr.contains("warning"));
}

#[test]
fn a_commit_that_drops_or_rewrites_a_line_of_the_log_is_refused() {
    let repo = committed("init\nevent first\nevent second");
    edit(&repo, LOG, "RUN: first", "RUN: rewritten");
    repo.git(&["add", "-A"]).ok();
    assert!(repo.refuses(|| commit(&repo)).contains("drops 1 line"));
    assert!(repo.refuses(|| repo.agent("ada").saiguard(&["commit", "-m", "x", LOG])).contains("RUN: first"));
    repo.git(&["rm", "-qrf", ".saipen"]).ok();
    assert!(repo.refuses(|| commit(&repo)).contains("drops 3 lines"));
}

#[test]
fn sealing_recovery_cleaning_and_new_line_endings_drop_nothing() {
    let repo = committed("init\nsub spawn saihunt\n--as saihunt event looked\nsnapshot\nevent first");
    repo.write(LOG, repo.read(LOG).replace('\n', "\r\n"));
    repo.commit_all("endings");
    repo.does("sub clean saihunt");
    repo.commit_all("clean");

    edit(&repo, LOG, "[E-001]", "[E-0");
    repo.git(&["commit", "-qam", "damage", "--no-verify"]).ok();
    repo.does("recover --from latest");
    repo.commit_all("recover");

    repo.sh("cd .saipen; mkdir logs; mv LOG.md logs/LOG-001.md; : > LOG.md; git add LOG.md").ok();
    assert!(repo.refuses(|| commit(&repo)).contains("together"));
    repo.commit_all("seal");
}

#[test]
fn what_we_write_is_the_callers_and_goes_into_its_commit() {
    let repo = committed("init");
    repo.does("--as ada ticket add one");
    assert_eq!(repo.changes(BOARD), ["common ada +6"]);
    repo.agent("ada").commit().ok();
    assert_eq!(repo.git(&["status", "--porcelain"]).ok().stdout, "");
}

#[test]
fn status_shows_the_ticket_of_each_change_and_who_mentions_an_unattributed_path() {
    let repo = committed("init\nticket add 'Rework src/a.rs, a test'\n--as ada ticket start 1");
    repo.agent("ada").write("mine.txt", "x\n");
    repo.agent("bo").write("other.txt", "x\n");
    repo.does("--as bo event --ticket none 'edited \"my notes.txt\".'");
    repo.write(".saipen/kitchen/plan.md", "\nthen src\\b.rs:12\n");
    for path in ["src/a.rs", "src/b.rs", "my notes.txt", "a.rs", "test"] {
        repo.write(path, path);
    }
    let status = repo.json("status");
    let ticket = |path: &str| {
        status["files"].as_array().unwrap().iter().find(|file| file["path"] == path).unwrap()["changes"][0]["ticket"].clone()
    };
    assert_eq!((ticket("mine.txt"), ticket("other.txt")), ("T-001".into(), serde_json::Value::Null));
    assert_eq!(
        crate::pairs(&status["mentions"], "path", "file"),
        ["my notes.txt .saipen/LOG.md", "src/a.rs .saipen/BOARD.md", "src/b.rs .saipen/kitchen/plan.md"]
    );
    repo.does("status").says("BOARD.md:4 (T-001, ada)").says("`saiguard claim 'my notes.txt'`");
}

#[test]
fn a_broken_workspace_stops_nothing_else() {
    let repo = committed("init");
    repo.write(STATE, b"\xff\xfe\0\xd8");
    repo.sh("rm .saipen/BOARD.md; mkdir .saipen/BOARD.md").ok();
    repo.agent("ada").write("mine.txt", "x\n");
    repo.write("theirs.txt", "x\n");
    repo.does("status");
    repo.agent("ada").commit().ok();
    repo.commit_all("broken");
}

#[test]
fn a_conflict_in_the_log_can_be_settled_by_renumbering() {
    let repo = committed("init");
    repo.sh("git switch -qc side; saiguard event theirs; git commit -qam side").ok();
    repo.sh("git switch -q main; saiguard event ours; git commit -qam main").ok();
    repo.git(&["merge", "side"]).exits(1);
    let lines = repo.read(LOG);
    let settled = lines.split_inclusive('\n').filter(|line| !line.starts_with(['<', '=', '>']));
    let renumbered =
        |line: &str| line.replace("E-002", if line.contains("theirs") { "E-003" } else { "E-002" });
    repo.write(LOG, settled.map(renumbered).collect::<String>());
    repo.git(&["checkout", "HEAD", "--", STATE]).ok();
    repo.commit_all("merge");
    repo.does("validate --strict");
}

#[test]
fn a_sub_named_like_the_folder_of_sealed_logs_may_seal_its_own() {
    let repo = committed("init\nsub spawn changelogs\n--as changelogs event looked");
    repo.sh(&format!("cd {SUBS}/changelogs; mkdir logs; mv LOG.md logs/LOG-001.md; : > LOG.md; git add ."))
        .ok();
    commit(&repo).ok();
    repo.sh(&format!("cd {SUBS}/changelogs; : > logs/LOG-001.md; git add .")).ok();
    assert!(repo.refuses(|| commit(&repo)).contains("drops 1 line"));
}

#[test]
fn the_first_commit_of_a_workspace_holds_all_of_it() {
    let repo = TestRepo::new();
    repo.saiguard(&["init"]).ok();
    repo.agent("alice").saiguard(&["event", "a note"]).ok();
    let commit = repo.agent("alice").commit().ok();
    assert!(!commit.stderr.contains("warning"), "{}", commit.stderr);
    assert_eq!(repo.git(&["status", "--porcelain"]).stdout, "");
}
