//! `init`, `state`, `phase` and `event`, and the lock.

use std::collections::BTreeSet;
use std::fs::File;
use std::process::Stdio;

use crate::common::{BINARY, TestRepo};
use crate::{BOARD, DIALECTS, LOG, Project, STATE, changed_lines, edit, from_fixture, project};

#[test]
fn init_creates_the_specifications_layout_and_never_overwrites() {
    let repo = project("init");
    for name in ["KNOWLEDGE", "kitchen", "snapshots", "recovery"] {
        assert!(repo.root.join(".saipen").join(name).is_dir(), "{name}");
    }
    let state = repo.json("state");
    assert_eq!((&state["dialect"], &state["phase"]), (&"spec".into(), &"SCOUT".into()));
    let time = state["events"][0]["time"].as_str().unwrap();
    assert!(repo.read(LOG).ends_with(&format!("- {time} [E-001] [agent: main] RUN: workspace created\n")));

    repo.write(BOARD, "mine\n");
    let before = repo.state();
    repo.does("init").says("complete already");
    assert_eq!(repo.state(), before);
    repo.refuses(|| repo.try_to("init --upstream"));
}

#[test]
fn the_workspace_is_found_from_below_from_a_linked_worktree_and_without_git() {
    let repo = project("init");
    repo.write("deep/er/file", "");
    repo.git(&["worktree", "add", "-q", "../linked"]).ok();
    repo.does("-C deep/er ticket add one\n-C ../linked ticket add two");
    assert_eq!(repo.board(), ["TODO T-001", "TODO T-002"]);

    let plain = TestRepo::plain_folder();
    plain.try_to("state").exits(2).says("saiguard init");
    plain.does("init\n--as ada ticket add one\nsub spawn saihunt\nsub collect\nvalidate");
}

#[test]
fn the_specifications_phases_go_one_step_on_or_any_way_back() {
    let repo = project("init");
    assert!(repo.refuses(|| repo.try_to("phase BUILD")).contains("PLAN, BLOCKED"));
    repo.try_to("phase SHIP").exits(2);
    repo.does("phase plan\nphase BUILD\nphase VERIFY\nphase BUILD\nphase VERIFY\nphase REVIEW\nphase DONE\nvalidate --strict");
    assert_eq!(repo.json("state")["phase"], "DONE");
    assert!(!repo.read(STATE).contains("transition_from"));
}

#[test]
fn upstreams_phases_follow_its_table() {
    let repo =
        project("init --upstream\nticket add one\nticket start\nphase BUILD\nphase VERIFY\nphase REVIEW");
    assert!(repo.refuses(|| repo.try_to("phase DONE")).contains("SHIP"));
    assert!(repo.refuses(|| repo.try_to("phase SHIP --next 'ship it'")).contains("must start with"));
    repo.does("phase SHIP\nvalidate --strict");
    let state = repo.read(STATE);
    for line in ["phase: SHIP", "transition_from: REVIEW", "task: T-001", "next_action: \"PHASE SHIP T-001\""]
    {
        assert!(state.lines().any(|own| own == line), "{state}");
    }
}

#[test]
fn blocked_needs_a_reason_and_leaving_it_clears_that() {
    for init in DIALECTS {
        let repo = project(init);
        assert!(repo.refuses(|| repo.try_to("phase BLOCKED")).contains("needs a reason"));
        repo.refuses(|| repo.try_to("phase BLOCKED none"));
        repo.does("phase BLOCKED no API key\nvalidate\nstate").says("no API key");
        repo.does("phase PLAN");
        assert!(repo.json("state")["blocker"].is_null());
    }
}

#[test]
fn a_write_changes_only_its_own_lines_and_keeps_crlf_and_a_bom() {
    let repo = from_fixture("by-hand");
    let read = || [STATE, BOARD, LOG].map(|path| std::fs::read(repo.root.join(path)).unwrap());
    for path in [STATE, BOARD, LOG] {
        let text = format!("\u{feff}{}", repo.read(path).replace('\n', "\r\n"));
        repo.write(path, [text.as_bytes(), b"# caf\xe9\r\n"].concat());
    }
    let before = read();
    repo.does("--as claude phase BLOCKED 'no \"zone\" data'\nticket block 5 later");
    let [state, board, log] = [0, 1, 2].map(|at| changed_lines(&before[at], &read()[at]));

    assert_eq!(state.0.len(), 5, "{state:?}");
    let blocker = "blocker: \"no \\\"zone\\\" data\"  # say why when stuck\r\n";
    let task = "task: \"T-004 Export dates\"\r\n";
    assert_eq!(state.1[..4], ["phase: BLOCKED\r\n", task, "next_action: \"Clear the blocker\"\r\n", blocker]);
    assert_eq!(board.0, ["- [ ] T-005 Export times | needs: T-004\r\n", "  with the zone, please\r\n"]);
    assert_eq!(
        board.1,
        ["- [ ] T-005 Export times | needs: T-004 | blocker: later\r\n", "  with the zone, please\r\n"]
    );
    assert_eq!((log.0.len(), log.1.len()), (0, 2));
    assert!(log.1[1].ends_with("[E-004] [T-005] [agent: main] DEC: ticket blocked -- reason: later\r\n"));
}

#[test]
fn a_log_pasted_with_no_break_spaces_reads_the_same() {
    let repo = from_fixture("by-hand");
    let events = repo.json("state")["events"].clone();
    repo.write(
        LOG,
        repo.read(LOG).replace("- 2", "-\u{a0}2").replace("] ", "]\u{a0}").replace(": ", ":\u{a0}"),
    );
    assert_eq!(repo.json("state")["events"], events);
}

#[test]
fn utf16_is_read_and_never_written() {
    let repo = from_fixture("by-hand");
    let wide: Vec<u8> =
        format!("\u{feff}{}", repo.read(BOARD)).encode_utf16().flat_map(u16::to_le_bytes).collect();
    repo.write(BOARD, wide);
    assert_eq!(repo.board().len(), 4);
    repo.try_to("ticket add one").exits(2).says("BOARD.md' is UTF-16");
}

#[test]
fn an_agent_name_that_upstream_rejects_is_respelled_in_the_state_and_the_claim() {
    let repo = project(
        "--as gemini-1a init --upstream\nticket add one\n--as gemini-1a ticket start 1\n--as gemini-1a phase BUILD",
    );
    assert_eq!(repo.json("state")["agent"], "g.emini-1a");
    assert!(repo.read(LOG).contains("[agent: gemini-1a]"));
    repo.refuses(|| repo.try_to("--as gemini-2b ticket start 1"));
    repo.does("--as gemini-2b phase VERIFY\n--as gemini-2b event looked\nvalidate --strict");
}

#[test]
fn a_log_with_operation_ids_leaves_phases_and_closing_to_upstream() {
    let repo = from_fixture("journalled");
    repo.does("validate --strict\nticket add 'Fix src/transition.css'\nevent 'will try the goal pivot'\nvalidate --strict");
    for line in ["phase PLAN", "ticket done 12", "ticket start 12"] {
        assert!(repo.refuses(|| repo.try_to(line)).contains("use `saipen "));
    }
    assert!(repo.read(BOARD).contains("- [ ] T-31 Fix src/transition.css\n"));
    assert!(repo.read(LOG).contains(" [E-42] [parent: E-41] [T-31] [agent: main] DEC: "));
    assert!(repo.read(STATE).contains("last_event: 43\n"));
}

#[test]
fn nothing_is_written_while_upstream_has_an_operation_half_done() {
    let repo = project("init --upstream");
    let record = ".saipen/recovery/ops/claim-1/operation.json";
    repo.write(record, r#"{"status": "APPLYING"}"#);
    assert!(repo.refuses(|| repo.try_to("event x")).contains("saipen recover"));
    edit(&repo, record, "APPLYING", "COMMITTED");
    repo.does("event x");
}

#[test]
fn a_write_waits_for_upstreams_lock_and_a_reader_does_not() {
    let repo = project("init");
    let lock = File::open(repo.root.join(".saipen/locks/core.lock")).unwrap();
    lock.lock().unwrap();
    let mut writer = repo.command(BINARY).args(["event", "waited"]).stdout(Stdio::null()).spawn().unwrap();
    repo.does("state\nvalidate\nticket list\nsub list");
    assert!(writer.try_wait().unwrap().is_none() && !repo.read(LOG).contains("waited"));
    drop(lock);
    assert!(writer.wait().unwrap().success());
    assert!(repo.read(LOG).contains("waited"));
}

#[cfg(unix)]
#[test]
fn nothing_is_written_through_a_link_that_leaves_the_workspace() {
    let repo = project("init");
    repo.sh("rm .saipen/LOG.md; ln -s ../answer.txt .saipen/LOG.md").ok();
    assert!(repo.refuses(|| repo.try_to("event x")).contains("link"));
}

#[test]
fn sixteen_writers_at_once_lose_no_event_and_repeat_no_id() {
    for init in DIALECTS {
        let repo = project(init);
        std::thread::scope(|scope| {
            for writer in 0..16 {
                let repo = &repo;
                scope.spawn(move || {
                    for round in 0..2 {
                        repo.does(&format!("--as w{writer} ticket add t-{writer}-{round}\n--as w{writer} event e-{writer}-{round}"));
                    }
                });
            }
        });
        let state = repo.json("state -n 1000");
        let distinct = |list: &str, key: &str| {
            state[list]
                .as_array()
                .unwrap()
                .iter()
                .map(|item| item[key].to_string())
                .collect::<BTreeSet<_>>()
                .len()
        };
        assert_eq!([distinct("events", "id"), distinct("events", "text")], [65, 65]);
        assert_eq!([distinct("tickets", "id"), distinct("tickets", "title")], [32, 32]);
        repo.does("validate --strict");
    }
}
