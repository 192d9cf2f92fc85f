//! The real coding agents, driven by a scripted model. `docs/agents.md` says how to run these.

mod client;
#[path = "../common/mod.rs"]
mod common;
mod model;

use std::process::Command;

use client::Client;
use common::{Run, TestRepo, numbers, wait_until};
use saiguard::harness::Host;

/// Runs `scenario` in a new network namespace, which has only loopback, by starting this test again there.
fn offline(scenario: impl FnOnce()) {
    const INSIDE: &str = "SAIGUARD_TEST_OFFLINE";
    if std::env::var_os(INSIDE).is_some() {
        return scenario();
    }
    Command::new("unshare")
        .args(["--map-root-user", "--net", "sh", "-ec", "ip link set lo up; exec \"$@\"", "sh"])
        .arg(std::env::current_exe().unwrap())
        .args(["--ignored", "--exact", std::thread::current().name().unwrap()])
        .env(INSIDE, "1")
        .run()
        .says("1 passed");
}

fn wired(hosts: &[Host]) -> TestRepo {
    let repo = TestRepo::with_files(&[("a", &numbers(&[])), ("b", &numbers(&[]))]);
    for host in hosts {
        repo.saiguard(&["install", "--agent", host.profile().name]).ok();
    }
    repo
}

#[track_caller]
fn assert_has(heard: &str, text: &str) {
    assert!(heard.contains(text), "no '{text}' in {heard}");
}

fn two_share_one_file(first: Host, second: Host) {
    let repo = wired(&[first, second]);
    let mut one = Client::start(&repo, first, "one", &[]);
    let name = one.name();
    assert_has(&one.opening, &format!("you are {name}"));
    one.edit("a", "13", "by one");

    let mut two = Client::start(&repo, second, "two", &[]);
    assert_has(&two.opening, &name);
    let other = two.name();
    two.edit("a", "14", "by two");
    one.shell("sed -i 's/^17$/sed/' b");
    assert_eq!(repo.changes("a"), [format!("owned {name} +13 -13"), format!("owned {other} +14 -14")]);
    assert_eq!(repo.changes("b"), [format!("owned {name} +17 -17")]);

    let before = repo.state();
    for script in ["git commit -am sweep", "git add -A", "git checkout -- .", "git reset --hard", "git stash"]
    {
        assert_has(&one.shell(script), &other);
        assert_has(&two.shell(script), &name);
        assert_eq!(repo.state(), before, "{script}");
    }

    two.edit("b", "19", "a mistake");
    two.shell("saiguard discard b");
    assert_eq!(repo.read("b"), numbers(&[(17, "sed")]));
    two.shell("saiguard commit -m two");
    assert_eq!(repo.committed("a"), numbers(&[(14, "by two")]));
    one.shell("git commit -am one");
    assert_eq!(repo.committed("a"), numbers(&[(13, "by one"), (14, "by two")]));
    one.finish();
    two.finish();
    assert_eq!(repo.git(&["status", "--porcelain"]).ok().stdout, "");
    assert_eq!(repo.saiguard(&["doctor", "--json"]).json()["faults"], serde_json::json!([]));
}

fn a_subagents_work_passes_to_its_parent(host: Host) {
    let repo = wired(&[host]);
    let mut client = Client::start(&repo, host, "one", &[]);
    let parent = client.name();
    client.start_subagent();
    let subagent = client.name();
    assert!(subagent.starts_with(&format!("{parent}.")), "{subagent}");
    client.edit("a", "13", "by the subagent");
    assert_eq!(repo.changes("a"), [format!("owned {subagent} +13 -13")]);
    client.end_subagent();
    wait_until("the work has passed up", || repo.changes("a") == [format!("owned {parent} +13 -13")]);
    client.shell("git commit -am parent");
    assert_eq!(repo.committed("a"), numbers(&[(13, "by the subagent")]));
    client.finish();
}

fn the_name_survives_a_resume(host: Host, resume: &[&str]) {
    let repo = wired(&[host]);
    let mut client = Client::start(&repo, host, "one", &[]);
    let name = client.name();
    client.edit("a", "13", "before");
    client.finish();
    let mut client = Client::start(&repo, host, "one", resume);
    assert_eq!(client.name(), name);
    client.shell("saiguard commit -m resumed");
    assert_eq!(repo.committed("a"), numbers(&[(13, "before")]));
    client.finish();
}

fn in_its_sandbox_codex_knows_itself_and_the_others() {
    let repo = wired(&[Host::Codex]);
    let working = repo.agent("alice").start("true");
    let mut client = Client::start(&repo, Host::Codex, "one", &["--sandbox", "workspace-write"]);
    let name = client.name();
    client.shell("apply_patch <<'END'\n*** Begin Patch\n*** Add File: new\n+one\n*** End Patch\nEND");
    assert_has(&repo.changes("new").concat(), &format!("owned {name} +1"));
    assert_has(&client.shell("saiguard agents"), "working");
    assert_has(&client.shell("saiguard commit -m sandboxed"), "permission");
    working.finish().ok();
    client.finish();
}

macro_rules! scenarios {
    ($($name:ident: $scenario:expr;)*) => {$(
        #[test]
        #[ignore = "needs the real clients"]
        fn $name() {
            offline(|| $scenario);
        }
    )*};
}

scenarios! {
    claude_beside_codex: two_share_one_file(Host::Claude, Host::Codex);
    codex_beside_gemini: two_share_one_file(Host::Codex, Host::Gemini);
    gemini_beside_gemini: two_share_one_file(Host::Gemini, Host::Gemini);
    copilot_beside_claude: two_share_one_file(Host::Copilot, Host::Claude);
    opencode_beside_copilot: two_share_one_file(Host::OpenCode, Host::Copilot);
    claude_subagent: a_subagents_work_passes_to_its_parent(Host::Claude);
    codex_subagent: a_subagents_work_passes_to_its_parent(Host::Codex);
    copilot_subagent: a_subagents_work_passes_to_its_parent(Host::Copilot);
    opencode_subagent: a_subagents_work_passes_to_its_parent(Host::OpenCode);
    claude_resumed: the_name_survives_a_resume(Host::Claude, &["--continue"]);
    codex_resumed: the_name_survives_a_resume(Host::Codex, &["resume", "--last"]);
    gemini_resumed: the_name_survives_a_resume(Host::Gemini, &["--resume", "latest"]);
    copilot_resumed: the_name_survives_a_resume(Host::Copilot, &["--continue"]);
    opencode_resumed: the_name_survives_a_resume(Host::OpenCode, &["--continue"]);
    codex_sandboxed: in_its_sandbox_codex_knows_itself_and_the_others();
}
