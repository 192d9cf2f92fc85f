//! Coding agents' hooks, fed the payloads that each host sends.

mod attribution;
#[path = "../common/mod.rs"]
mod common;
mod conflicts;
mod edit_guard;
mod every_host;
mod expiry;
mod faults;
mod identity;
mod messages;
mod reports;
mod solo;
mod stand_in;
mod subagents;
mod wiring;

#[track_caller]
fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "no '{part}' in:\n{text}");
}

/// Two Claude Code conversations, `alice` and `bob`, each in the middle of a turn and past its briefing.
fn alice_and_bob(repo: &common::TestRepo) -> [stand_in::Conversation<'_>; 2] {
    ["alice", "bob"].map(|name| {
        let conversation = stand_in::Conversation::named(repo, saiguard::harness::Host::Claude, name);
        conversation.heard();
        conversation
    })
}
