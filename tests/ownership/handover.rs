//! `claim`, `disclaim` and `give`.

use saiguard::ledger::Ledger;
use saiguard::model::Timestamp;

use crate::common::{TestRepo, numbers};

#[test]
fn a_claim_takes_the_named_unattributed_lines_and_never_another_agents() {
    let repo = TestRepo::new();
    repo.agent("alice").run("sed -i 's/^1$/one/' a");
    repo.write("a", numbers(&[(1, "one"), (5, "five"), (6, "six"), (15, "fifteen")]));
    assert!(repo.refuses(|| repo.agent("bob").saiguard(&["claim", "a:1"])).contains("alice"));
    repo.agent("bob").saiguard(&["claim", "a:1-5,15"]).ok();
    assert_eq!(repo.changes("a"), ["owned alice +1 -1", "owned bob +5 +15 -5 -15", "unattributed +6 -6"]);
    repo.agent("bob").commit().ok();
    assert_eq!(repo.committed("a"), numbers(&[(5, "five"), (15, "fifteen")]));
}

#[test]
fn anothers_changes_can_be_taken_only_once_it_has_been_idle_for_its_lease() {
    let repo = TestRepo::new();
    repo.agent("alice").run("echo hers >> a; echo hers >> b");
    let take = || repo.agent("bob").saiguard(&["claim", "--from", "alice", "a"]);
    assert!(repo.refuses(take).contains("still holds"));
    let ledger = Ledger::open(&repo.root.join(".git/saiguard")).unwrap();
    let mut alice = ledger.agent(&"alice".parse().unwrap()).unwrap().unwrap();
    alice.last_seen = Timestamp::now().minus(std::time::Duration::from_secs(16 * 60));
    ledger.put_agent(&alice).unwrap();
    ledger.save().unwrap();
    drop(ledger);
    take().ok();
    assert_eq!([repo.changes("a"), repo.changes("b")], [["owned bob +21"], ["owned alice +21"]]);
    repo.agent("alice").saiguard(&["status"]).says("that were alice are now bob");
    repo.saiguard(&["agents", "--handovers"]).says("a: alice -> bob");
}

#[test]
fn an_agent_gives_its_own_and_the_person_anyones() {
    let repo = TestRepo::new();
    repo.agent("alice").run("echo hers >> a; echo hers >> b");
    repo.agent("bob").run("sed -i s/hers/ours/ a");
    repo.agent("carol").run("true");
    repo.refuses(|| repo.agent("carol").saiguard(&["give", "bob", "b"]));
    repo.refuses(|| repo.agent("carol").saiguard(&["give", "carol", "--from", "alice"]));
    repo.agent("alice").saiguard(&["give", "bob", "a"]).ok();
    assert_eq!(repo.changes("a"), ["owned bob +21"]);
    repo.saiguard(&["give", "carol", "b"]).ok();
    assert_eq!(repo.changes("b"), ["owned carol +21"]);
    repo.agent("carol").saiguard(&["status"]).says("the person gave you changes in b");
}

#[test]
fn a_disclaimed_change_is_nobodys() {
    let repo = TestRepo::new();
    repo.agent("alice").run("echo hers >> a; echo new > n");
    repo.agent("alice").saiguard(&["disclaim", "n"]).ok();
    assert_eq!(repo.changes("n"), ["unattributed +1 created"]);
    repo.agent("alice").commit().ok();
    assert_eq!(repo.git(&["status", "--porcelain"]).stdout, "?? n\n");
}

#[test]
fn a_refusals_hints_work_as_typed_and_say_whose_name_and_which_folder_they_need() {
    let repo = TestRepo::new();
    repo.agent("alice").run("echo hers >> d/c");
    repo.agent("bob").run("sed -i s/hers/ours/ d/c");
    repo.sh("cd d; SAIGUARD_AGENT=bob git commit -am x")
        .exits(1)
        .says("keep SAIGUARD_AGENT=bob")
        .says("from the top");
    let refused = repo.saiguard(&["commit", "--as", "bob", "-m", "x"]).exits(1).says("add `--as bob`");
    assert!(!refused.says("`saiguard give alice d/c:<line>`").stderr.contains("from the top"));
    repo.saiguard(&["give", "alice", "d/c:21", "--as", "bob"]).ok();
    repo.agent("alice").commit().ok();
}

#[test]
fn a_mistyped_name_makes_no_agent() {
    let repo = TestRepo::new();
    repo.agent("alice").run("echo hers >> a");
    repo.sh("for verb in status discard 'commit -m x' 'claim a'; do saiguard $verb --as alcie || true; done")
        .ok();
    repo.saiguard(&["rescue", "--agent", "alcie"]).exits(2).says("did you mean alice?");
}
