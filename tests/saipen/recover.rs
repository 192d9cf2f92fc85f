//! Kills, wipes and snapshots.

use std::process::Stdio;
use std::time::Instant;

use crate::common::{BINARY, TestRepo};
use crate::{BOARD, DIALECTS, LOG, Project, STATE, edit, project};

const WRITES: [&str; 9] = [
    "phase PLAN",
    "ticket add one --verify tests",
    "ticket add two --needs 1",
    "--as ada ticket start 1",
    "phase BUILD --next 'RUN: make'",
    "phase VERIFY",
    "--as ada ticket done --verify tests",
    "ticket block 2 no data",
    "phase BLOCKED no data",
];

/// The board, and the state but for its time.
fn standing(repo: &TestRepo) -> (String, Vec<String>) {
    let state = repo.read(STATE);
    (repo.read(BOARD), state.lines().filter(|line| !line.starts_with("updated")).map(str::to_owned).collect())
}

fn archived(repo: &TestRepo) -> String {
    repo.sh("cat .saipen/recovery/*").ok().stdout
}

#[test]
fn recover_finishes_any_write_that_stopped_after_the_log_or_after_the_board() {
    for init in DIALECTS {
        let repo = project(init);
        for write in WRITES {
            let (state, board) = (repo.read(STATE), repo.read(BOARD));
            repo.does(write);
            let wanted = standing(&repo);
            repo.does("recover").says("nothing to recover");
            for board_lags in [true, false] {
                repo.write(STATE, &state);
                if board_lags {
                    repo.write(BOARD, &board);
                }
                repo.does("recover");
                assert_eq!(standing(&repo), wanted, "{init}: {write}");
            }
        }
        repo.does("validate --strict");
    }
}

#[test]
fn a_real_kill_leaves_the_log_ahead_and_the_next_write_catches_up() {
    let repo = project("init");
    let started = Instant::now();
    repo.does("ticket add first");
    let took = started.elapsed();
    for step in 0..40 {
        let mut child =
            repo.command(BINARY).args(["ticket", "add", "killed"]).stdout(Stdio::null()).spawn().unwrap();
        std::thread::sleep(took * step / 40);
        child.kill().unwrap();
        child.wait().unwrap();
        assert!(repo.read(LOG).matches("ticket added").count() >= repo.read(BOARD).matches("- [ ]").count());
    }
    repo.does("event last\nvalidate --strict");
    assert_eq!(repo.board().len(), repo.read(LOG).matches("ticket added").count());
}

#[test]
fn a_write_after_an_interrupted_one_finishes_that_first() {
    let repo = project("init");
    let (state, board) = (repo.read(STATE), repo.read(BOARD));
    repo.does("ticket add one");
    repo.write(STATE, state);
    repo.write(BOARD, board);
    repo.write(".saipen/locks/saiguard.pending", "1");
    repo.does("ticket start 1").says("has caught up");
    assert_eq!(repo.board(), ["DOING T-001"]);
}

#[test]
fn a_hand_edit_is_not_undone_by_the_next_write() {
    let repo = project("init\nticket add one");
    edit(&repo, BOARD, "- [ ] T-001 one\n", "");
    repo.does("ticket add two");
    assert_eq!(repo.board(), ["TODO T-002"]);
}

#[test]
fn a_torn_last_line_is_set_aside_and_a_whole_one_is_ended() {
    let repo = project("init --upstream");
    let log = repo.read(LOG);
    repo.write(LOG, format!("{log}- 02.01.26 10:00 [E-2] [par"));
    repo.does("recover\nvalidate");
    assert_eq!((repo.read(LOG), archived(&repo)), (log.clone(), "- 02.01.26 10:00 [E-2] [par".to_owned()));
    repo.write(LOG, log.trim_end());
    repo.does("recover");
    assert_eq!(repo.read(LOG), log);
}

#[test]
fn a_wiped_workspace_comes_back_from_a_snapshot_and_what_was_there_is_archived() {
    for init in DIALECTS {
        let repo = project(&format!("{init}\nticket add one"));
        let name = repo.json("snapshot")["snapshot"].as_str().unwrap().to_owned();
        let wanted = [STATE, BOARD, LOG].map(|path| repo.read(path));
        repo.write(STATE, "");
        repo.write(BOARD, "a stranger's board\n");
        repo.write(LOG, "- [E-1] RUN: a stranger's log\n");
        for line in ["snapshot", "event x", "recover"] {
            repo.try_to(line).exits(2).says("recover --from");
        }
        repo.try_to("recover --from nowhere").exits(2).says(&name);
        repo.does(&format!("recover --from {name}"));
        assert_eq!([STATE, BOARD, LOG].map(|path| repo.read(path)), wanted);
        assert_eq!(archived(&repo), "a stranger's board\n- [E-1] RUN: a stranger's log\n");
    }
}

#[test]
fn events_newer_than_the_snapshot_are_kept_and_redone_even_after_sealing() {
    let repo = project("init --upstream\nticket add one\nsnapshot\nticket add two");
    repo.sh("cd .saipen; mkdir logs; mv LOG.md logs/LOG-001.md; : > LOG.md").ok();
    repo.does("ticket start 2");
    let (wanted, log) = (standing(&repo), repo.read(LOG));
    repo.sh("rm .saipen/BOARD.md").ok();
    repo.does("recover --from latest\nvalidate --strict");
    assert_eq!((standing(&repo), repo.read(LOG)), (wanted, log));
}

#[test]
fn a_deleted_workspace_comes_back_from_a_commit() {
    let repo = project("init\nticket add one\nsub spawn saihunt");
    repo.commit_all("workspace");
    repo.sh("rm -r .saipen").ok();
    repo.try_to("recover --from HEAD~1").exits(2);
    assert!(!repo.exists(".saipen"));
    repo.does("recover --from HEAD");
    assert_eq!(repo.git(&["status", "--porcelain"]).ok().stdout, "");
}

#[test]
fn a_log_that_lost_events_is_not_written_to() {
    let repo = project("init --upstream\nticket add one");
    repo.write(LOG, "# Log\n");
    assert!(repo.refuses(|| repo.try_to("event x")).contains("the log ends at E-0"));
}

#[test]
fn recovery_archives_only_what_was_there_and_brings_back_the_folders() {
    let repo = project("init\nsnapshot\nticket add one\nticket start");
    let board = repo.read(BOARD);
    repo.commit_all("workspace");
    for source in ["log", "latest"] {
        repo.sh(&format!("rm {BOARD} {STATE}")).ok();
        assert_eq!(repo.json(&format!("recover --from {source}"))["archived"], serde_json::json!([]));
        assert_eq!(repo.read(BOARD), board);
    }
    repo.sh("rm -r .saipen").ok();
    repo.does("recover --from HEAD\ninit").says("complete already");
}

#[test]
fn a_later_write_removes_the_temporary_file_of_a_killed_one() {
    let repo = project("init");
    let (abandoned, in_use) = (".saipen/.saiguard-tmp-old", ".saipen/.saiguard-tmp-new");
    repo.sh(&format!("touch -t 202001010000 {abandoned} .saipen/notes.md && touch {in_use}")).ok();
    repo.does("event next");
    assert_eq!([abandoned, in_use, ".saipen/notes.md"].map(|path| repo.exists(path)), [false, true, true]);
}
