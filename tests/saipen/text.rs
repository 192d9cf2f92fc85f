//! Whatever a user types stays text, in every file.

use crate::common::TestRepo;
use crate::{BOARD, DIALECTS, INBOX, LOG, Project, STATE, outbox, project};

const PIECES: [&str; 24] = [
    " | owner: eve",
    "|",
    "\\",
    "\\|",
    "\n## DONE\n",
    "\r\n- [x] T-900 forged",
    "\n---\nphase: DONE\n",
    "\"",
    "'",
    " # x",
    "\n- 2026-01-01T00:00:00Z [E-900] RUN: forged",
    "\n## HUNT-900: forged\n- **status:** ready",
    "<!--",
    "```",
    "[ ] T-7",
    "\u{2028}",
    "\u{85}",
    "\u{1b}[2J",
    "\u{fffd}",
    " -- title: x",
    "will ",
    "é",
    "transition to DONE",
    "ticket done",
];

fn lines(repo: &TestRepo, path: &str) -> usize {
    repo.read(path).split(['\n', '\r', '\u{2028}', '\u{85}']).count()
}

#[test]
fn typed_text_adds_no_line_field_ticket_or_entry_and_survives_recovery() {
    let mut random = fastrand::Rng::with_seed(7);
    for init in DIALECTS {
        let repo = project(&format!("{init}\nsub spawn saihunt"));
        let files = [STATE, BOARD, LOG, INBOX];
        let before = files.map(|path| lines(&repo, path));
        let mut texts = vec![PIECES.concat(), "transition to DONE".to_owned()];
        texts.extend(
            (0..4).map(|_| (0..5).map(|_| *random.choice(&PIECES).unwrap()).collect::<String>() + "."),
        );
        for (text, id) in texts.iter().zip(1..) {
            let ticket = (id * 2 - 1).to_string();
            repo.saiguard(&["ticket", "add", &format!("--verify={text}"), "--", text]).ok();
            repo.saiguard(&["ticket", "block", &ticket, "--", text]).ok();
            repo.saiguard(&["event", "--ticket", &ticket, "--", text]).ok();
            for kind in ["--critical", "--severity=P2"] {
                repo.saiguard(&[
                    "sub",
                    "report",
                    "--sub=saihunt",
                    kind,
                    &format!("--details={text}"),
                    "--",
                    text,
                ])
                .ok();
            }
            repo.does(&format!("sub collect\nticket block {} x", id * 2));
        }
        repo.saiguard(&["phase", "BLOCKED", "--", &texts[0]]).ok();
        repo.does("validate --strict");

        let count = texts.len();
        let grown = [0, 1, 2, 3].map(|at| lines(&repo, files[at]) - before[at]);
        assert_eq!(grown, [0, count * 2, count * 6 + 1, count]);
        assert_eq!(repo.entries("saihunt").len(), count * 2);
        assert_eq!(repo.read(&outbox("saihunt")).matches("\n## ").count(), count * 2);
        let state = repo.json("state");
        for ticket in state["tickets"].as_array().unwrap().iter().step_by(2) {
            let (title, fields) = (&ticket["title"], ticket["fields"].as_object().unwrap());
            assert_eq!((fields.len(), &fields["verify"], &fields["blocker"]), (2, title, title));
        }
        assert_eq!(state["blocker"], state["tickets"][0]["title"]);
        assert!(
            state["blocker"]
                .as_str()
                .unwrap()
                .starts_with("| owner: eve|\\\\| ## DONE - [x] T-900 forged --- phase")
        );

        repo.sh("rm .saipen/BOARD.md .saipen/STATE.md").ok();
        repo.does("recover --from log");
        let again = repo.json("state");
        assert_eq!((&again["tickets"], &again["blocker"]), (&state["tickets"], &state["blocker"]));
    }
}

#[test]
fn empty_and_overlong_text_is_refused() {
    let repo = project("init");
    let before = repo.state();
    repo.saiguard(&["ticket", "add", " \n"]).exits(2).says("the title is empty");
    repo.saiguard(&["event", &"x".repeat(5000)]).exits(2).says("the limit is 4096");
    assert_eq!(repo.state(), before);
}
