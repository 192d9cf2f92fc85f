//! What an agent is told, and that it is otherwise left in peace.

use saiguard::harness::Host;

use crate::common::{TestRepo, numbers};
use crate::stand_in::{Conversation, replace_line};
use crate::{alice_and_bob, assert_has};

#[test]
fn the_briefing_names_the_agent_the_others_and_the_way_to_commit() {
    let repo = TestRepo::new();
    let [alice, bob] = alice_and_bob(&repo);
    alice.edit("a", "11", "alice");
    bob.edit("b", "11", "bob");
    bob.event("end");
    replace_line(&repo, "d/c", "2", "person");
    let briefing = Conversation::named(&repo, Host::Claude, "carol").heard();
    for part in
        ["you are carol", "alice (working", "saiguard claim --from bob", "the person", "saiguard commit -m"]
    {
        assert_has(&briefing, part);
    }
    assert!(briefing.lines().count() <= 4, "{briefing}");
}

#[test]
fn presumed_changes_are_announced_at_once_and_only_once() {
    let repo = TestRepo::new();
    let [alice, _bob] = alice_and_bob(&repo);
    alice.during(&alice.shell_call("./generate.sh"), || repo.write("generated", "x\n"));
    let heard = alice.heard();
    assert_has(&heard, "generated");
    assert_has(&heard, "saiguard claim");
    alice.edit("a", "11", "alice");
    alice.shell("saiguard claim generated && saiguard commit -m all").ok();
    assert_eq!((alice.heard(), repo.committed("generated")), (String::new(), "x\n".to_owned()));
}

#[test]
fn both_authors_hear_of_a_line_that_became_shared() {
    let repo = TestRepo::new();
    let [alice, bob] = alice_and_bob(&repo);
    alice.edit("a", "11", "let total = 1;");
    bob.edit("a", "let total = 1;", "let total = 2;");
    assert_has(&bob.heard(), "shared");
    alice.shell("true").ok();
    assert_has(&alice.heard(), "shared");
}

#[test]
fn an_agent_hears_that_its_work_was_overwritten_or_taken() {
    let repo = TestRepo::new();
    let [alice, _bob] = alice_and_bob(&repo);
    alice.shell("echo alice >> a; echo alice >> b").ok();
    alice.event("stop");
    repo.write("a", numbers(&[]));
    repo.saiguard(&["give", "bob", "b"]).ok();
    alice.event("turn");
    let heard = alice.heard();
    assert_has(&heard, "saiguard rescue");
    assert_has(&heard, "bob");
}

#[test]
fn an_agent_hears_of_a_branch_change_that_it_did_not_make() {
    let repo = TestRepo::with_files(&[("a", &numbers(&[]))]).installed();
    let alice = Conversation::named(&repo, Host::Claude, "alice");
    alice.heard();
    alice.shell("git switch -qc mine").ok();
    alice.edit("a", "11", "alice");
    assert_eq!(alice.heard(), "");
    repo.git(&["switch", "-q", "main"]).ok();
    alice.shell("true").ok();
    assert_has(&alice.heard(), "from mine to main");
}

#[test]
fn no_prompt_and_no_command_text_is_stored() {
    let repo = TestRepo::new();
    let agent = Conversation::start(&repo, Host::Cursor);
    agent.edit("a", "11", "agent");
    agent.before(&agent.shell_call("TOKEN=private ./deploy.sh --key private"));
    agent.send(
        &serde_json::json!({"hook_event_name": "preToolUse", "tool_input": "private", "cwd": repo.root}),
    );
    repo.write("b", "changed\n");
    repo.saiguard(&["status"]).ok();
    assert_eq!(repo.sh("grep -rl private .git/saiguard").exits(1).stdout, "");
}
