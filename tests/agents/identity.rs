//! Who a command acts as.

use saiguard::harness::Host;
use serde_json::json;

use crate::assert_has;
use crate::common::{BINARY, Run, TestRepo, numbers};
use crate::stand_in::Conversation;

#[test]
fn a_marker_that_peoples_terminals_carry_proves_nothing() {
    let repo = TestRepo::new();
    let claude = Conversation::start(&repo, Host::Claude);
    claude.before(&claude.shell_call("sleep 60"));
    assert_has(&repo.command(BINARY).arg("whoami").env("CLAUDECODE", "1").run().ok().stdout, "the person");
}

#[test]
fn a_command_that_clears_its_environment_is_known_by_its_ancestry() {
    let repo = TestRepo::new();
    let claude = Conversation::start(&repo, Host::Claude);
    assert_has(&claude.shell("env -i PATH=\"$PATH\" saiguard whoami").ok().stdout, &claude.name());
}

#[test]
fn a_host_without_hooks_is_still_an_agent_with_a_steady_name() {
    let repo = TestRepo::new();
    for host in Host::ALL {
        let [one, two] = [(); 2].map(|()| Conversation::unannounced(&repo, host, &[]));
        let whoami = |agent: &Conversation| agent.run("saiguard whoami --json").ok().json()["me"].clone();
        assert!(whoami(&one).as_str().unwrap().starts_with(&format!("{host}-")));
        assert_eq!(whoami(&one), whoami(&one));
        assert_ne!(whoami(&one), whoami(&two));
    }
}

#[test]
fn the_name_lasts_through_clear_compaction_and_resume() {
    for host in [Host::Claude, Host::Gemini] {
        let repo = TestRepo::new();
        let first = Conversation::start(&repo, host);
        let name = first.name();
        first.event_with("start", &json!({"source": "compact"}));
        let cleared = first.cleared();
        assert_eq!(cleared.name(), name);
        cleared.kill();
        assert_eq!(cleared.resumed().name(), name);
    }
}

#[test]
fn codex_ends_a_cleared_conversation_long_after_the_next_has_begun() {
    let repo = TestRepo::new();
    let first = Conversation::start(&repo, Host::Codex);
    let name = first.name();
    first.event("stop");
    let second = first.neighbour();
    second.event_with("start", &json!({"source": "clear"}));
    second.edit("a", "11", "codex");
    first.event("end");
    assert_eq!(repo.agent("bob").saiguard(&["claim", "--from", &name]).code, Some(1));
    assert_eq!(second.name(), name);
}

#[test]
fn a_cleared_conversation_resumed_beside_its_successor_is_another_agent() {
    let repo = TestRepo::new();
    let first = Conversation::start(&repo, Host::Claude);
    let second = first.cleared();
    assert_ne!(first.resumed().name(), second.name());
}

#[test]
fn two_conversations_in_one_process_are_two_agents() {
    let repo = TestRepo::new();
    let first = Conversation::start(&repo, Host::Codex);
    first.event("stop");
    let second = first.neighbour();
    second.event_with("start", &json!({"source": "resume"}));
    assert_ne!(first.name(), second.name());
}

#[test]
fn two_live_conversations_that_inherit_one_name_are_told_apart() {
    for host in [Host::Claude, Host::Gemini] {
        let repo = TestRepo::new();
        let [one, two] = [(); 2].map(|()| Conversation::named(&repo, host, "Alice"));
        assert_eq!([one.name(), two.name()], ["alice", "alice-2"]);
        assert_has(&two.run("SAIGUARD_AGENT=carol saiguard whoami").ok().stdout, "carol");
        one.kill();
        assert_eq!(Conversation::named(&repo, host, "alice").name(), "alice");
    }
}

#[test]
fn an_agent_started_by_another_is_the_inner_one() {
    let repo = TestRepo::new();
    let inherited = [("CLAUDE_CODE_SESSION_ID", "outer"), ("CLAUDE_CODE_CHILD_SESSION", "1")];
    assert!(Conversation::start_with(&repo, Host::Gemini, &inherited).name().starts_with("gemini-"));
    assert!(
        Conversation::start_with(&repo, Host::Claude, &[("GEMINI_CLI", "1")]).name().starts_with("claude-")
    );
}

#[test]
fn a_dead_agent_is_not_working_and_holds_nothing() {
    let repo = TestRepo::new();
    let alice = Conversation::named(&repo, Host::Claude, "alice");
    alice.edit("a", "11", "alice");
    assert_has(&repo.refuses(|| repo.git(&["commit", "-am", "x"])), "alice");
    alice.kill();
    repo.agent("bob").saiguard(&["claim", "--from", "alice"]).ok();
    repo.agent("bob").commit().ok();
    assert_eq!(repo.committed("a"), numbers(&[(11, "alice")]));
}

#[test]
fn copilot_reports_a_clear_as_an_exit_and_a_new_start() {
    let repo = TestRepo::new();
    let first = Conversation::start(&repo, Host::Copilot);
    let name = first.name();
    first.event_with("end", &json!({"reason": "user_exit"}));
    let second = first.neighbour();
    second.event("start");
    assert_eq!(second.name(), name);
}
