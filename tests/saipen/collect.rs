//! `sub collect`.

use std::fmt::Write;

use crate::common::TestRepo;
use crate::{BOARD, DIALECTS, INBOX, LOG, Project, STATE, SUBS, edit, outbox, project};

const FINDINGS: &str = "# OUTBOX\n\n\
    ## HUNT-001: Crash on empty input\n- **status:** ready\n- **critical:** true\n- **severity:** P0\n- **main_project_refs:** [a.py]\n\n\
    ## HUNT-002: Typo\n- **status:** ready\n- **summary:** teh | the\n- **critical:** false\n\n\
    ## HUNT-003: Not sure yet\n- **status:** draft\n- **critical:** true\n";

fn with_findings(init: &str) -> TestRepo {
    let repo = project(&format!("{init}\nsub spawn saihunt"));
    repo.write(&outbox("saihunt"), FINDINGS);
    repo
}

/// Entry `n` replaces the first line of `answer.txt` with `lines[n - 1]`.
fn with_patches(init: &str, lines: &[&str]) -> TestRepo {
    let repo = project(&format!("{init}\nsub spawn saipython"));
    let mut text = "# OUTBOX\n".to_owned();
    for (line, id) in lines.iter().zip(1..) {
        let diff = format!(
            "  --- a/answer.txt\n  +++ b/answer.txt\n  @@ -1,3 +1,3 @@\n  -one\n  +{line}\n   \n   two\n"
        );
        let fields = format!("- **status:** ready\n- **verified:** PASS\n- **base_head:** {}\n", repo.head());
        let _ = write!(text, "\n## PY-00{id}: Say {line}\n{fields}- **patch:**\n  ```diff\n{diff}  ```\n");
    }
    repo.write(&outbox("saipython"), text);
    repo
}

#[test]
fn critical_findings_become_tickets_and_the_rest_go_to_the_inbox() {
    for init in DIALECTS {
        let repo = with_findings(init);
        repo.does("sub collect\nvalidate --strict");
        assert_eq!(repo.board(), ["TODO T-001"]);
        assert!(
            repo.read(BOARD).contains("- [ ] T-001 [P0] Crash on empty input (from saihunt/HUNT-001; a.py)")
        );
        assert!(repo.read(INBOX).ends_with(" | source: saihunt/HUNT-002 | Typo: teh \\| the | ref: []\n"));
        assert_eq!(repo.read(&outbox("saihunt")), FINDINGS.replace("** ready", "** reviewed"));
        let before = repo.state();
        repo.does("sub collect").says("nothing to collect");
        assert_eq!(repo.state(), before);
    }
}

#[test]
fn a_collect_that_stopped_after_any_of_its_files_is_finished_by_repeating_it() {
    for init in DIALECTS {
        let order = [INBOX, LOG, BOARD, STATE, &format!("{SUBS}/MANIFEST.md"), &outbox("saihunt")];
        for written in 1..order.len() {
            let repo = with_findings(init);
            let before = order.map(|path| repo.read(path));
            repo.does("sub collect");
            let (board, inbox) = (repo.read(BOARD), repo.read(INBOX));
            for (path, old) in order.iter().zip(&before).skip(written) {
                repo.write(path, old);
            }
            if matches!(written, 2 | 3) {
                repo.write(".saipen/locks/saiguard.pending", "2");
            }
            repo.does("sub collect\nvalidate --strict");
            assert_eq!((repo.read(BOARD), repo.read(INBOX)), (board, inbox), "{written}");
            assert_eq!(repo.read(LOG).matches("collected").count(), 2);
            assert_eq!(repo.entries("saihunt"), ["HUNT-001 reviewed", "HUNT-002 reviewed", "HUNT-003 draft"]);
        }
    }
}

#[test]
fn collects_at_once_take_each_entry_once_and_a_reused_id_is_a_new_entry() {
    let repo = with_findings("init");
    std::thread::scope(|scope| (0..4).for_each(|_| drop(scope.spawn(|| repo.does("sub collect")))));
    assert_eq!((repo.board().len(), repo.read(INBOX).matches("HUNT-002").count()), (1, 1));
    repo.write(&outbox("saihunt"), FINDINGS.replace("empty input", "long input"));
    repo.does("sub collect");
    assert_eq!((repo.board().len(), repo.read(INBOX).matches("HUNT-002").count()), (2, 1));
}

#[test]
fn a_patch_gets_a_ticket_with_its_verdict_and_stays_ready_until_applied_or_closed() {
    let repo = with_patches("init", &["wrong", "right"]);
    repo.does("sub collect\nsub collect");
    assert!(repo.read(BOARD).contains("T-001 [P2] Say wrong (from saipython/PY-001; patch: fail)\n"));
    assert!(repo.read(BOARD).contains("T-002 [P2] Say right (from saipython/PY-002; patch: pass)\n"));
    assert_eq!(repo.entries("saipython"), ["PY-001 ready", "PY-002 ready"]);
    assert_eq!(repo.read("answer.txt"), "one\n\ntwo\n");

    repo.try_to("--as ada sub collect --apply").exits(1);
    assert_eq!(repo.read("answer.txt"), "right\n\ntwo\n");
    assert_eq!(repo.changes("answer.txt"), ["owned ada +1 -1"]);
    assert!(repo.read(LOG).contains(&format!(
        "[T-002] [agent: ada] RUN: patch applied -- saipython/PY-002 base_head={}",
        repo.head()
    )));
    assert_eq!(repo.entries("saipython"), ["PY-001 ready", "PY-002 reviewed"]);
    assert!(repo.refuses(|| repo.try_to("sub clean saipython")).contains("T-001 is open"));

    repo.does("ticket done 1\nsub collect");
    assert_eq!(repo.entries("saipython"), ["PY-001 reviewed", "PY-002 reviewed"]);
    assert_eq!(repo.board().len(), 2);
    repo.does("sub clean saipython");
}

#[test]
fn patch_apply_logs_the_entry_and_its_base() {
    let repo = with_patches("init --upstream", &["right"]);
    repo.does("patch apply PY-001\nvalidate --strict");
    assert!(
        repo.read(LOG)
            .ends_with(&format!("RUN: patch applied -- saipython/PY-001 base_head={}\n", repo.head()))
    );
}

#[test]
fn what_upstream_collected_is_not_collected_again() {
    let repo = project("init --upstream\nsub spawn saihunt");
    repo.write(
        &outbox("saihunt"),
        "# OUTBOX\n\n## HUNT-1: Crash\n- **status:** ready\n- **critical:** true\n",
    );
    // What upstream 7.225.0 computes for that entry.
    let identity = "49893aeb911583fc1162b9836260045e1392c416508f9b65da163e74f144080a";
    edit(
        &repo,
        &format!("{SUBS}/MANIFEST.md"),
        "saihunt/\n",
        &format!("saihunt/ | last_collect: sha256:{identity}@2026-01-01T00:00:00Z\n"),
    );
    assert_eq!(repo.json("sub collect")["entries"][0]["new"], false);
    assert!(repo.board().is_empty());
}

#[test]
fn a_subs_changes_outside_its_folder_are_reported_first_and_stay() {
    let repo = with_findings("init");
    let own = format!("echo x > {SUBS}/saihunt/kitchen/notes; echo x >> {INBOX}");
    repo.agent("saihunt").run(&format!("{own}; echo mine >> answer.txt; echo x >> {BOARD}"));
    repo.agent("ada").write("other.txt", "x\n");
    let ran = repo.does("sub collect --json").says("saihunt is read-only, but changed 2 files");
    assert_eq!(
        ran.json()["outside_changes"],
        serde_json::json!([{ "sub": "saihunt", "paths": [BOARD, "answer.txt"] }])
    );
    assert_eq!(repo.read("answer.txt"), "one\n\ntwo\nmine\n");
}

#[test]
fn a_ready_result_that_is_in_no_entry_is_pointed_out_and_holds_up_clean() {
    let repo = with_findings("init");
    let message = "OUTBOX.md:10: a ready entry cannot be read, because it has no heading";
    repo.write(&outbox("saihunt"), FINDINGS.replace("HUNT-002: ", ""));
    for line in ["sub collect", "sub list", "validate"] {
        repo.does(line).says(&message[12..]);
    }
    assert!(repo.refuses(|| repo.try_to("sub clean saihunt")).contains(message));
}

#[test]
fn an_outbox_whose_lines_end_in_cr_is_collected() {
    let repo = with_findings("init");
    repo.write(&outbox("saihunt"), FINDINGS.replace('\n', "\r"));
    repo.does("sub collect").says("HUNT-001 -> T-001").says("HUNT-002 -> inbox");
}

#[test]
fn a_misspelled_status_or_criticality_is_pointed_out() {
    let repo = with_findings("init");
    edit(&repo, &outbox("saihunt"), "critical:** true", "critical:** ture");
    edit(&repo, &outbox("saihunt"), "status:** draft", "status:** redy");
    let warnings = repo.does("sub collect").stderr;
    assert!(warnings.contains("OUTBOX.md:3: HUNT-001 says `critical: ture`"), "{warnings}");
    assert!(warnings.contains("HUNT-003 has the unknown status 'redy'") && !warnings.contains("HUNT-002"));
    assert_eq!(repo.board(), ["TODO T-001"]);
}

#[test]
fn a_patch_to_the_workspace_is_applied_only_by_name() {
    let repo = project("init\nsub spawn saipython");
    let note = ".saipen/KNOWLEDGE/note.md";
    let diff = format!("  --- /dev/null\n  +++ b/{note}\n  @@ -0,0 +1 @@\n  +mine\n");
    repo.write(
        &outbox("saipython"),
        format!("## PY-001: Note\n- **status:** ready\n- **patch:**\n  ```diff\n{diff}  ```\n"),
    );
    for _ in 0..2 {
        repo.try_to("sub collect --apply").exits(1).says("saiguard patch apply saipython/PY-001");
        assert!(!repo.exists(note));
    }
    repo.does("patch apply saipython/PY-001");
    assert_eq!(repo.read(note), "mine\n");
}
