//! Edits that are denied, and their harmless twins.

use saiguard::harness::Host;
use serde_json::json;

use crate::common::{TestRepo, numbers};
use crate::stand_in::{Call, Conversation, replace_line};
use crate::{alice_and_bob, assert_has};

#[test]
fn a_whole_file_write_must_keep_other_agents_lines() {
    let repo = TestRepo::new();
    let [alice, bob] = alice_and_bob(&repo);
    alice.edit("a", "11", "alice");
    let reason = bob.denied(&bob.write_call("a", numbers(&[(2, "bob")]).trim_end()));
    assert_has(&reason, "a:11");
    assert_has(&reason, "alice");
    bob.write("a", numbers(&[(2, "bob"), (11, "alice")]).trim_end());
    assert_eq!(repo.changes("a"), ["owned bob +2 -2", "owned alice +11 -11"]);
    bob.write("a", numbers(&[(11, "    alice")]).trim_end());
}

#[test]
fn a_whole_file_write_may_not_bring_back_what_another_agent_removed() {
    let repo = TestRepo::new();
    let [alice, bob] = alice_and_bob(&repo);
    alice.shell("sed -i '/^11$/d' a").ok();
    assert_has(&bob.denied(&bob.write_call("a", numbers(&[(2, "bob")]).trim_end())), "alice");
}

#[test]
fn own_lines_and_the_persons_may_be_overwritten() {
    let repo = TestRepo::new();
    let [alice, _bob] = alice_and_bob(&repo);
    alice.edit("a", "11", "alice");
    replace_line(&repo, "a", "2", "person");
    alice.write("a", "all new");
}

#[test]
fn deleting_a_file_with_another_agents_lines_is_denied() {
    let repo = TestRepo::new();
    repo.agent("alice").write("a", numbers(&[(11, "alice")]));
    let codex = Conversation::start(&repo, Host::Codex);
    let patch = |body: &str| {
        let command = format!("*** Begin Patch\n{body}\n*** End Patch");
        Call::new(json!({"tool_name": "apply_patch", "tool_input": {"command": command}}))
    };
    assert_has(&codex.denied(&patch("*** Delete File: a")), "alice");
    assert_has(&codex.denied(&patch("*** Update File: b\n*** Move to: a\n@@\n-1\n+one")), "alice");
    codex.before(&patch("*** Delete File: b"));
}

#[test]
fn a_read_only_sub_writes_only_in_its_own_folder() {
    let repo = TestRepo::new();
    repo.saiguard(&["init"]).ok();
    repo.saiguard(&["sub", "spawn", "saihunt"]).ok();
    let sub = Conversation::named(&repo, Host::Claude, "saihunt");
    let folder = ".saipen/extensions/subs/saihunt";
    assert_has(&sub.denied(&sub.edit_call("a", "11", "fixed")), folder);
    assert_has(&sub.denied(&sub.write_call(".saipen/BOARD.md", "mine")), folder);
    sub.write(&format!("{folder}/kitchen/notes.md"), "a finding");
}

#[test]
fn a_conversation_is_bound_like_a_sub_while_it_acts_as_one() {
    let repo = TestRepo::new();
    repo.sh("saiguard init; saiguard sub spawn saihunt").ok();
    let [alice, _bob] = alice_and_bob(&repo);
    alice.shell("saiguard saihunt").ok();
    assert_has(&alice.denied(&alice.edit_call("a", "11", "fixed")), "read-only sub");
    let helper = alice.subagent();
    helper.denied(&helper.edit_call("a", "11", "fixed"));
    helper.event("subagent_stop");
    alice.shell("saiguard sub leave").ok();
    alice.edit("a", "11", "fixed");
    assert_eq!(repo.changes("a"), ["owned alice +11 -11"]);

    let hunter = alice.subagent();
    hunter.event_with("subagent_start", &json!({"agent_type": "saihunt"}));
    assert_has(&hunter.denied(&hunter.edit_call("b", "11", "fixed")), "read-only sub");
}
