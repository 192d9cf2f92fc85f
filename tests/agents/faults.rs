//! A fault of ours never blocks a tool call, and `doctor` shows it.

use saiguard::harness::Host;
use serde_json::json;

use crate::common::{BINARY, Run, TestRepo};
use crate::stand_in::Conversation;
use crate::{alice_and_bob, assert_has};

pub fn logged(repo: &TestRepo) -> Vec<String> {
    repo.saiguard(&["doctor", "--json"]).json()["faults"]
        .as_array()
        .unwrap()
        .iter()
        .map(ToString::to_string)
        .collect()
}

#[test]
fn any_payload_gets_an_empty_reply_and_exit_0() {
    let repo = TestRepo::new();
    let unknown = br#"{"hook_event_name": "Sneeze", "event": "Sneeze", "session_id": "s", "sessionID": "s"}"#;
    let payloads: [&[u8]; 7] = [b"", b"{", b"\xff\x00", b"[]", b"{}", &vec![b'['; 100_000], unknown];
    for host in Host::ALL {
        for payload in payloads {
            let ran = repo
                .command(BINARY)
                .args(["hook", host.profile().name, "--stray"])
                .run_with_input(payload)
                .ok();
            assert_eq!((ran.json(), ran.stderr), (json!({}), String::new()));
        }
    }
    assert_has(&logged(&repo).concat(), "unknown event 'Sneeze'");
}

#[test]
fn outside_a_repository_or_without_install_a_hook_does_nothing() {
    for repo in [TestRepo::plain_folder(), TestRepo::empty()] {
        let agent = Conversation::start(&repo, Host::Claude);
        agent.write("a", "text");
        assert_eq!(agent.heard(), "");
        assert!(!repo.exists(".git/saiguard"));
    }
}

#[test]
fn broken_settings_are_logged_and_the_guards_stay_on() {
    let repo = TestRepo::new();
    let [alice, bob] = alice_and_bob(&repo);
    repo.write(".saiguard.yaml", "no_such_key: 1\n");
    alice.edit("a", "11", "alice");
    assert_has(&bob.denied(&bob.shell_call("git reset --hard")), "alice");
    assert_has(&logged(&repo).concat(), "no_such_key");
}

#[test]
fn an_invalid_inherited_name_is_logged_and_blocks_nothing() {
    let repo = TestRepo::new();
    Conversation::named(&repo, Host::Claude, "no spaces").edit("a", "11", "x");
    assert_has(&logged(&repo).concat(), "not a valid agent name");
}

#[test]
fn doctor_shows_when_each_hook_last_fired() {
    let repo = TestRepo::new();
    repo.saiguard(&["install", "--agent", "claude"]).ok();
    Conversation::start(&repo, Host::Claude).edit("a", "11", "x");
    repo.saiguard(&["doctor"]).says("PostToolUse").says("just now");
}

#[test]
fn a_busy_ledger_holds_a_call_up_only_for_a_while_and_the_edit_still_counts() {
    let repo = TestRepo::new();
    let [alice, _bob] = alice_and_bob(&repo);
    let call = alice.edit_call("a", "11", "alice");
    let held = saiguard::ledger::Ledger::open(&repo.root.join(".git/saiguard")).unwrap();
    assert_eq!(alice.announce(&call), json!({}));
    drop(held);
    crate::stand_in::replace_line(&repo, "a", "11", "alice");
    alice.after(&call);
    assert_eq!(repo.changes("a"), ["owned alice +11 -11"]);
    assert_has(&logged(&repo).concat(), "busy");
}

#[test]
fn a_damaged_ledger_blocks_nothing() {
    let repo = TestRepo::new();
    repo.sh("cd .git/saiguard; rm -f ledger.db-wal; yes junk | head -2000 > ledger.db").ok();
    Conversation::start(&repo, Host::Copilot).edit("a", "11", "x");
    assert_has(&logged(&repo).concat(), "damaged");
}
