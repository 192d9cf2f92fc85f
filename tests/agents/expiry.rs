//! A host that falls silent does not hold the tree for ever.

use std::time::Duration;

use saiguard::ledger::Ledger;
use saiguard::model::Timestamp;

use crate::alice_and_bob;
use crate::common::{TestRepo, numbers};
use crate::stand_in::replace_line;

fn let_pass(repo: &TestRepo, minutes: u64) {
    let (ledger, span) =
        (Ledger::open(&repo.root.join(".git/saiguard")).unwrap(), Duration::from_secs(minutes * 60));
    for mut call in ledger.calls().unwrap() {
        call.opened = call.opened.minus(span);
        ledger.put_call(&call).unwrap();
    }
    for mut agent in ledger.agents().unwrap() {
        agent.last_seen = agent.last_seen.minus(span);
        ledger.put_agent(&agent).unwrap();
    }
    ledger.save().unwrap();
}

#[test]
fn a_call_with_no_after_event_expires() {
    let repo = TestRepo::new();
    let [alice, _bob] = alice_and_bob(&repo);
    alice.edit("b", "11", "alice");
    alice.before(&alice.shell_call("echo alice >> a"));
    let_pass(&repo, 29);
    repo.refuses(|| repo.git(&["commit", "-am", "while she works"]));
    let_pass(&repo, 2);
    replace_line(&repo, "a", "2", "person");
    assert_eq!(repo.changes("a"), ["presumed alice +2 -2"]);
    replace_line(&repo, "a", "19", "person");
    assert_eq!(repo.changes("a")[1], "unattributed +19 -19");
    repo.git(&["commit", "-am", "she has gone quiet"]).ok();
}

#[test]
fn an_idle_agent_holds_its_work_for_a_quarter_of_an_hour() {
    let repo = TestRepo::new();
    let [alice, bob] = alice_and_bob(&repo);
    alice.edit("a", "11", "alice");
    alice.event("stop");
    let_pass(&repo, 14);
    bob.shell("saiguard claim --from alice").exits(1);
    let_pass(&repo, 2);
    bob.shell("saiguard claim --from alice && saiguard commit -m taken").ok();
    assert_eq!(repo.committed("a"), numbers(&[(11, "alice")]));
}

#[test]
fn an_agent_that_has_long_been_gone_is_forgotten_unless_it_left_work() {
    let repo = TestRepo::new();
    let [alice, bob] = alice_and_bob(&repo);
    alice.edit("a", "11", "hers");
    bob.edit("b", "11", "his");
    bob.shell("saiguard commit -m his").ok();
    let known_after = |days: u64| {
        let_pass(&repo, days * 24 * 60);
        let ledger = Ledger::open(&repo.root.join(".git/saiguard")).unwrap();
        ledger.prune(Timestamp::now()).unwrap();
        ledger.agents().unwrap().into_iter().map(|agent| agent.name.to_string()).collect::<Vec<_>>()
    };
    assert_eq!(known_after(27), ["alice", "bob"]);
    assert_eq!(known_after(2), ["alice"]);
}
