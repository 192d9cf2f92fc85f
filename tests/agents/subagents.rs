//! A subagent is an agent of its own while it runs.

use saiguard::harness::Host;

use crate::assert_has;
use crate::common::{TestRepo, numbers};
use crate::stand_in::Conversation;

#[test]
fn its_work_is_its_own_until_it_stops_and_then_its_parents() {
    for host in [Host::Claude, Host::Codex, Host::Cursor, Host::Copilot, Host::OpenCode] {
        let repo = TestRepo::new();
        let parent = Conversation::named(&repo, host, "alice");
        let subagent = parent.subagent();
        let name = subagent.name();
        assert!(name.starts_with("alice."), "{host}: {name}");
        subagent.edit("a", "11", "subagent");
        assert_eq!(repo.changes("a"), [format!("owned {name} +11 -11")]);
        assert_eq!(parent.name(), "alice");
        subagent.event("subagent_stop");
        assert_eq!(repo.changes("a"), ["owned alice +11 -11"], "{host}");
    }
}

#[test]
fn it_may_edit_and_commit_its_parents_lines_but_not_a_siblings() {
    let repo = TestRepo::new();
    let parent = Conversation::named(&repo, Host::Claude, "alice");
    parent.edit("a", "11", "draft");
    parent.edit("a", "13", "parent");
    parent.write("new", "draft");
    let [one, two] = [(); 2].map(|()| parent.subagent());
    one.edit("a", "draft", "polished");
    one.write("new", "polished");
    two.edit("b", "11", "sibling");
    assert_has(&one.denied(&one.shell_call("git commit -m sweep b")), &two.name());
    one.shell("git commit -m own a").ok();
    assert_eq!(repo.committed("a"), numbers(&[(11, "polished"), (13, "parent")]));
    one.shell("saiguard commit -m own").ok();
    assert_eq!((repo.committed("new"), repo.committed("b")), ("polished\n".to_owned(), numbers(&[])));
}

#[test]
fn with_two_commands_open_in_one_environment_we_do_not_guess() {
    let repo = TestRepo::new();
    let parent = Conversation::named(&repo, Host::Claude, "alice");
    let [one, two] = [(); 2].map(|()| parent.subagent());
    one.edit("a", "11", "one");
    two.edit("b", "11", "two");
    two.during(&two.shell_call("./build.sh"), || {
        let head = repo.head();
        one.shell("./missing.sh 2>/dev/null; saiguard commit -m one").says("--as");
        assert_eq!(repo.head(), head);
    });
    one.shell("saiguard commit -m one").ok();
    assert_eq!((repo.committed("a"), repo.committed("b")), (numbers(&[(11, "one")]), numbers(&[])));
}

#[test]
fn work_passes_up_when_the_conversation_ends_first() {
    let repo = TestRepo::new();
    let parent = Conversation::named(&repo, Host::Claude, "alice");
    parent.subagent().edit("a", "11", "subagent");
    parent.kill();
    let resumed = parent.resumed();
    assert_eq!(resumed.name(), "alice");
    assert_eq!(repo.changes("a"), ["owned alice +11 -11"]);
}

#[test]
fn a_parent_may_amend_the_commit_of_a_subagent_that_has_stopped() {
    let repo = TestRepo::new();
    let parent = Conversation::named(&repo, Host::Codex, "alice");
    let subagent = parent.subagent();
    subagent.edit("a", "11", "subagent");
    subagent.shell("git commit -am part").ok();
    parent.denied(&parent.shell_call("git commit --amend -m whole"));
    subagent.event("subagent_stop");
    parent.shell("git commit --amend -m whole").ok();
}
