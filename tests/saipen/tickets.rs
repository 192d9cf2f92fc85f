//! Tickets: ids, claims, needs and closing.

use crate::{BOARD, DIALECTS, LOG, Project, edit, from_fixture, project};

#[test]
fn ids_go_on_from_the_board_and_every_log_segment_but_not_from_prose() {
    let repo = from_fixture("by-hand");
    repo.does("event 'unlike T-900'");
    assert_eq!(repo.json("ticket add one")["id"], "T-010");
    repo.write(".saipen/logs/LOG-010.md", "- [E-070] [T-041] RUN: old\n");
    let added = repo.json("ticket add two");
    assert_eq!((&added["id"], &added["events"][0]), (&"T-042".into(), &"E-071".into()));
    repo.write(BOARD, repo.read(BOARD) + "| T-050 | in a table |\n");
    assert_eq!(repo.json("ticket add three")["id"], "T-051");
}

#[test]
fn a_ticket_moves_through_the_sections() {
    let repo = project("init\nticket add one --priority p1\nticket add two --needs 1\n--as ada ticket start");
    assert_eq!(repo.board(), ["DOING T-001", "TODO T-002"]);
    assert_eq!(repo.json("state")["task"], "T-001 [P1] one");
    assert!(repo.refuses(|| repo.try_to("ticket start t-2")).contains("needs T-001"));
    repo.refuses(|| repo.try_to("ticket block 2"));
    repo.does("--as ada ticket done\nticket block 2 --reason 'no data'");
    assert_eq!(repo.board(), ["DONE T-001", "BLOCKED T-002"]);
    assert!(repo.json("state")["task"].is_null());
    repo.refuses(|| repo.try_to("ticket start 1"));
    repo.does("ticket reopen 2\nvalidate --strict");
    assert!(repo.read(BOARD).contains("## TODO\n- [ ] T-002 two | needs: T-001\n"));
    assert_eq!(repo.json("ticket list done")["tickets"][0]["fields"]["owner"], "ada");
    repo.try_to("ticket start 9").exits(2).says("no ticket T-9");
}

#[test]
fn a_claim_holds_against_other_agents_until_it_lapses() {
    for init in DIALECTS {
        let repo = project(&format!("{init}\nticket add one\n--as ada ticket start 1"));
        for action in ["start 1", "done 1", "block 1 why", "reopen 1"] {
            assert!(
                repo.refuses(|| repo.try_to(&format!("--as bo ticket {action}")))
                    .contains("claimed by 'ada'")
            );
        }
        let ticket = &repo.json("ticket list")["tickets"][0];
        edit(&repo, BOARD, ticket["fields"]["claim_time"].as_str().unwrap(), "2026-01-01T00:00:00Z");
        repo.does("--as bo ticket start 1\nvalidate --strict");
        assert_eq!(repo.json("ticket list")["tickets"][0]["fields"]["owner"], "bo");
        assert!(repo.read(LOG).ends_with("[agent: bo] DEC: ticket started -- from: ada\n"));
    }
}

#[test]
fn only_the_specification_allows_several_tickets_in_progress() {
    let steps = "ticket add one\nticket add two\n--as ada ticket start 1";
    let repo = project(&format!("init\n{steps}\n--as bo ticket start 2"));
    assert_eq!(repo.json("--as ada event hello")["id"], "T-001");
    assert_eq!(repo.json("--as bo event hello")["id"], "T-002");
    let repo = project(&format!("init --upstream\n{steps}"));
    assert!(repo.refuses(|| repo.try_to("--as bo ticket start 2")).contains("T-001 is in progress"));
}

#[test]
fn upstream_closes_a_ticket_only_on_a_pass_in_verify() {
    let repo = project("init --upstream\nticket add one\nticket start\nphase BUILD");
    assert!(repo.refuses(|| repo.try_to("ticket done --verify tests")).contains("VERIFY"));
    repo.does("phase VERIFY");
    assert!(repo.refuses(|| repo.try_to("ticket done")).contains("no pass"));
    repo.refuses(|| repo.try_to("ticket done --verify '2 FAILED'"));
    repo.does("phase REVIEW\nphase SHIP\nticket done --verify 'cargo test'\nvalidate --strict");
    assert_eq!(repo.json("state")["phase"], "DONE");
    repo.refuses(|| repo.try_to("event --ticket 1 'rerun -> FAIL'"));
    repo.does("ticket add two\nticket start\nvalidate --strict");
    assert_eq!(repo.json("state")["next_action"], "PHASE SCOUT T-002");
}

#[test]
fn a_ticket_in_a_fence_or_a_comment_is_an_example() {
    for (open, close) in [("```markdown", "```"), ("~~~", "~~~"), ("<!-- such as:", "-->")] {
        for init in DIALECTS {
            let repo = project(init);
            let example = format!("{open}\n- [ ] T-007 an example\n## DONE\n{close}\n");
            edit(&repo, BOARD, "## TODO\n", &format!("## TODO\n{example}"));
            repo.does("ticket add one\nticket start\nticket add two");
            assert_eq!(repo.board(), ["DOING T-008", "TODO T-009"], "{open}");
            assert!(repo.read(BOARD).contains(&example));
            let warns = repo.does("validate").stdout.contains("upstream takes '- [ ] T-007");
            assert_eq!(warns, init.ends_with("upstream"));
        }
    }
}

#[test]
fn a_fence_among_a_tickets_notes_moves_with_it() {
    let repo = project("init\nticket add one");
    let notes = "T-001 one\n  ```\n  - [ ] T-005 quoted\n\n  more\n  ```\n  and a remark\n";
    edit(&repo, BOARD, "T-001 one\n", notes);
    repo.does("ticket done 1");
    assert_eq!(repo.board(), ["DONE T-001"]);
    assert!(repo.read(BOARD).contains(&format!("## DONE\n- [x] {notes}")));
}

#[test]
fn an_unclosed_fence_or_comment_or_one_around_the_whole_board_hides_no_ticket() {
    for opening in ["```", "<!--"] {
        let repo = project("init\nticket add one");
        edit(&repo, BOARD, "## TODO\n", &format!("## TODO\n{opening}\n"));
        repo.does("ticket add 'a --> b'");
        assert_eq!(repo.board(), ["TODO T-001", "TODO T-002"]);
        assert_eq!(repo.json("ticket list")["tickets"][1]["title"], "a --> b");
    }
    let repo = project("init\nticket add one");
    repo.write(BOARD, format!("```markdown\n{}```\n", repo.read(BOARD)));
    assert_eq!(repo.board(), ["TODO T-001"]);
}
