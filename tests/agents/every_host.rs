//! The same story in each host's payloads.

use saiguard::harness::Host;
use serde_json::json;

use crate::assert_has;
use crate::common::{TestRepo, numbers};
use crate::stand_in::{Call, Conversation};

fn two_conversations_share_a_file(host: Host) {
    let repo = TestRepo::new();
    let one = Conversation::start(&repo, host);
    let name = one.name();
    assert!(name.starts_with(&format!("{host}-")), "{name}");
    assert_has(&one.heard(), &format!("you are {name}"));
    one.edit("a", "13", "by one");
    one.write("new", "a new file");

    let two = Conversation::start(&repo, host);
    let other = two.name();
    assert_has(&two.heard(), &name);
    two.edit("a", "14", "by two");
    two.shell("sed -i.old 's/^17$/sed/' b && rm b.old").ok();
    assert_eq!(repo.changes("a"), [format!("owned {name} +13 -13"), format!("owned {other} +14 -14")]);
    assert_eq!(repo.changes("b"), [format!("owned {other} +17 -17")]);
    assert_has(&repo.changes("new").concat(), &format!("owned {name} +1"));

    assert_has(&two.denied(&two.shell_call("git checkout -- .")), &name);
    assert_has(&two.denied(&two.write_call("new", "something else")), &name);
    two.shell("saiguard commit -m two").ok();
    assert_eq!(repo.committed("a"), numbers(&[(14, "by two")]));
    assert_eq!((one.heard(), two.heard()), (String::new(), String::new()));

    assert_eq!(repo.git(&["commit", "-am", "while it works"]).code, Some(1));
    one.event("stop");
    assert_has(&repo.saiguard(&["agents"]).ok().stdout, "idle");
    assert_eq!(two.shell(&format!("saiguard claim --from {name}")).code, Some(1));
    one.event("end");
    two.shell(&format!("saiguard claim --from {name} && saiguard commit -m rest")).ok();
    assert_eq!(repo.git(&["status", "--porcelain"]).ok().stdout, "");
}

#[test]
fn claude() {
    two_conversations_share_a_file(Host::Claude);
}

#[test]
fn codex() {
    two_conversations_share_a_file(Host::Codex);
}

#[test]
fn gemini() {
    two_conversations_share_a_file(Host::Gemini);
}

#[test]
fn cursor() {
    two_conversations_share_a_file(Host::Cursor);
}

#[test]
fn copilot() {
    two_conversations_share_a_file(Host::Copilot);
}

#[test]
fn opencode() {
    two_conversations_share_a_file(Host::OpenCode);
}

#[test]
fn the_user_is_asked_where_the_host_can_ask() {
    let repo = TestRepo::new();
    repo.write("a", numbers(&[(1, "by the person")]));
    for (host, asks) in [
        (Host::Claude, true),
        (Host::Gemini, true),
        (Host::Copilot, true),
        (Host::Codex, false),
        (Host::OpenCode, false),
    ] {
        let agent = Conversation::start(&repo, host);
        let reply = agent.announce(&agent.shell_call("saiguard claim a")).to_string();
        assert_eq!(reply.contains("\"ask\""), asks, "{host}: {reply}");
        assert!(!reply.contains("\"deny\""), "{host}: {reply}");
    }
    let cursor = Conversation::start(&repo, Host::Cursor);
    let fields = json!({"hook_event_name": "beforeShellExecution", "command": "saiguard claim a"});
    assert_eq!(cursor.send(&cursor.payload("before", "", &fields))["permission"], "ask");
}

#[test]
fn gemini_cannot_sweep_although_it_switches_git_hooks_off() {
    let repo = TestRepo::new();
    repo.agent("alice").write("a", numbers(&[(1, "alice")]));
    let gemini = Conversation::start(&repo, Host::Gemini);
    gemini.edit("b", "13", "gemini");
    assert_has(&gemini.denied(&gemini.shell_call("git commit -am sweep")), "alice");
    gemini.shell("git commit -m own b").ok();
}

#[test]
fn copilots_other_dialects_are_read_too() {
    let repo = TestRepo::new();
    repo.agent("alice").write("a", numbers(&[(1, "alice")]));
    let copilot = Conversation::start(&repo, Host::Copilot);
    let in_a_string = json!({"toolName": "bash", "toolArgs": r#"{"command": "git reset --hard"}"#});
    let patch = "*** Begin Patch\n*** Delete File: a\n*** End Patch";
    let like_claude = json!({"hook_event_name": "PreToolUse", "tool_name": "Edit", "tool_input": patch});
    for tool in [in_a_string, like_claude] {
        assert_has(&copilot.denied(&Call::new(tool)), "alice");
    }
}

#[test]
fn a_command_is_judged_in_the_folder_that_it_runs_in() {
    let repo = TestRepo::new();
    repo.agent("alice").write("d/c", numbers(&[(1, "alice")]));
    for (host, tool) in [
        (
            Host::Claude,
            json!({"tool_name": "Bash", "tool_input": {"command": "rm c"}, "cwd": repo.root.join("d")}),
        ),
        (
            Host::Gemini,
            json!({"tool_name": "run_shell_command", "tool_input": {"command": "rm c", "dir_path": "d"}}),
        ),
        (
            Host::Cursor,
            json!({"tool_name": "Shell", "tool_input": {"command": "rm c", "working_directory": "d"}}),
        ),
        (Host::OpenCode, json!({"tool": "bash", "args": {"command": "rm c", "workdir": "d"}})),
    ] {
        assert_has(&Conversation::start(&repo, host).denied(&Call::new(tool)), "d/c");
    }
}
