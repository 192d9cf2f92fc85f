//! Each kind of fault is reported with its file and line.

use crate::{BOARD, LOG, Project, STATE, SUBS, edit, from_fixture, project};

const SET_UP: &str =
    "ticket add one\nticket add two\nticket start 1\nphase PLAN\nphase BUILD\nsub spawn saihunt";

/// Each case is a file, a replacement in it, and the start of the line that it must bring about.
fn finds(init: &str, cases: &[(&str, &str, &str, &str)]) {
    let repo = project(&format!("{init}\n{SET_UP}\nvalidate --strict"));
    for (path, old, new, fault) in cases {
        let whole = repo.read(path);
        edit(&repo, path, old, new);
        let ran = repo.try_to("validate").exits(i32::from(fault.contains("error")));
        assert!(ran.stdout.contains(fault), "{old} -> {new}: no '{fault}' in:\n{}", ran.stdout);
        repo.write(path, whole);
    }
}

#[test]
fn faults_in_the_specifications_dialect() {
    finds(
        "init",
        &[
            (STATE, "BUILD", "BUILT", "STATE.md:2: error: the phase 'BUILT'"),
            (STATE, "BUILD", "BLOCKED", "STATE.md:5: error: the phase is BLOCKED"),
            (STATE, "mode: full\n", "", "STATE.md:1: error: the required field 'mode'"),
            (STATE, "mode: full", "mode: read-only", "STATE.md:2: error: a read-only agent"),
            (STATE, "mode:", "phase: PLAN\nmode:", "STATE.md:9: error: the field 'phase' is given twice"),
            (STATE, "updated: 2", "updated: x", "STATE.md:11: error: updated is"),
            (STATE, "T-001 one", "T-002", "STATE.md:3: warning: the task is T-002"),
            (BOARD, "T-002", "T-1", "BOARD.md:7: error: T-1 is on the board twice"),
            (BOARD, "T-002", "HUNT-002", "BOARD.md:7: error: HUNT-002 is no `T-` id"),
            (BOARD, "two", "two | needs: T-002", "BOARD.md:7: error: T-002 can never start"),
            (BOARD, "[ ] T-002", "[x] T-002", "BOARD.md:7: warning: T-002 is in TODO"),
            (LOG, "E-003", "E-002", "LOG.md:5: error: E-002 is used twice"),
            (LOG, "E-002", "E-020", "LOG.md:5: error: E-003 comes after a higher id"),
            (
                &format!("{SUBS}/saihunt/STATE.md"),
                "read-only",
                "full",
                "saihunt/STATE.md:9: error: a sub's mode",
            ),
        ],
    );
}

#[test]
fn faults_in_upstreams_dialect() {
    finds(
        "init --upstream",
        &[
            (STATE, "---", "\u{feff}---", "STATE.md:1: error: the file starts with a BOM"),
            (STATE, "from: PLAN", "from: DONE", "STATE.md:6: error: DONE cannot be followed by BUILD"),
            (STATE, "PHASE BUILD T-001", "PHASE BUILD", "STATE.md:4: error: next_action must be `PHASE"),
            (STATE, "PHASE BUILD T-001", "PHASE BUILD T-002", "STATE.md:4: error: next_action names T-002"),
            (STATE, "PHASE BUILD T-001", "WAIT: soon", "STATE.md:4: error: next_action must be `WAIT"),
            (STATE, "agent: main", "agent: gpt", "STATE.md:7: error: upstream rejects the agent"),
            (STATE, "mode:", "base_head: abc\nmode:", "STATE.md:9: error: the field 'base_head' is unknown"),
            (STATE, "version: 7", "version: 8\nattempt: 2", "STATE.md:9: warning: the field 'attempt'"),
            (STATE, "last_event: 7", "last_event: 2", "STATE.md:15: error: last_event is 2"),
            (STATE, "task: T-001", "task: none", "STATE.md:3: error: there is no task"),
            (BOARD, "two", "two | files: a", "BOARD.md:7: error: T-002 has the unknown field 'files'"),
            (BOARD, "two", "two | needs: T-9", "BOARD.md:7: error: T-002 needs T-9"),
            (
                BOARD,
                "## DONE",
                "## DONE\n- [x] T-7 x | verify: y",
                "BOARD.md:10: error: T-7 is DONE, but its log",
            ),
            (LOG, "workspace created", "will do", "LOG.md:3: error: E-1 says 'will'"),
            (LOG, "[agent: main]", "[base: abc]", "LOG.md:3: error: E-1 must be followed by no brackets"),
            (LOG, "# Log", "Log", "LOG.md:1: error: 'Log' is no event"),
            (&format!("{SUBS}/MANIFEST.md"), " -- ", " ", "MANIFEST.md:3: error: "),
        ],
    );
}

#[test]
fn a_workspace_written_by_hand_is_valid_unless_warnings_count() {
    let repo = from_fixture("by-hand");
    let fault = &repo.json("validate")["faults"][0];
    assert_eq!(
        (&fault["file"], &fault["line"], &fault["level"]),
        (&STATE.into(), &11.into(), &"warning".into())
    );
    repo.try_to("validate --strict").exits(1);
}
