//! Decisions on the review page that depend on each other.

use serde_json::{Value, json};

use crate::common::{BINARY, Run, TestRepo, numbers};
use crate::review::decisions;
use crate::{during_two_commands, list, replace};

fn question(decision: &Value) -> &str {
    decision["question"].as_str().unwrap()
}

fn commands(decision: &Value) -> Vec<&str> {
    list(&decision["choices"]).iter().map(|choice| choice["command"].as_str().unwrap()).collect()
}

/// Each decision after the first waits for the one before it, and their last choices work from the top down.
#[track_caller]
fn settle_in_turn(repo: &TestRepo, kinds: &[&str], first_choice: usize) -> Vec<Value> {
    let all = decisions(repo);
    assert_eq!(all.iter().map(|it| it["kind"].as_str().unwrap()).collect::<Vec<_>>(), kinds, "{all:#?}");
    repo.sh(commands(&all[0])[first_choice]).ok();
    for (before, decision) in all[1..].iter().enumerate() {
        assert_eq!(list(&decision["after"]), [Value::from(before)], "{all:#?}");
        assert!(question(decision).contains("Before committing, settle the"), "{all:#?}");
        repo.sh(commands(decision).last().unwrap()).ok();
    }
    assert_eq!(decisions(repo), [] as [Value; 0]);
    all
}

#[test]
fn lines_that_wait_for_each_other_are_committed_together_or_given_to_one() {
    for (decision, choice) in [(0, 0), (0, 1), (1, 0), (1, 1)] {
        let repo = TestRepo::new();
        repo.agent("alice").run(&replace("a", "1", "1\\na1\\na2"));
        repo.agent("bob").run(&format!("{}; printf 'b2\\nb3\\n' >> a", replace("a", "a1", "a1\\nb1")));
        repo.agent("alice").run(&replace("a", "b2", "b2\\na3"));
        let all = decisions(&repo);
        assert!(all.len() == 2 && question(&all[decision]).contains("wait for each other"), "{all:#?}");
        repo.sh(commands(&all[decision])[choice]).ok();
        assert_eq!(decisions(&repo), [] as [Value; 0]);
    }
}

#[test]
fn a_shared_line_in_anothers_new_file_waits_for_that_file() {
    let repo = TestRepo::new();
    repo.agent("carol").run("printf 'c1\\nc2\\n' > n");
    repo.agent("alice").run(&replace("n", "c1", "c1\\na1"));
    repo.agent("bob").run(&replace("n", "a1", "b1"));
    let all = settle_in_turn(&repo, &["waiting", "shared"], 0);
    assert!(question(&all[0]).starts_with("alice and bob cannot commit these lines before carol's"));
    assert_eq!(repo.committed("n"), "c1\nb1\nc2\n");
}

#[test]
fn a_chain_is_settled_from_its_start() {
    let repo = TestRepo::new();
    repo.agent("carol").run(&replace("a", "5", "5\\nc1\\nc2"));
    repo.agent("bob").run(&replace("a", "c1", "c1\\nb1\\nb2"));
    repo.agent("alice").run(&replace("a", "b1", "b1\\na1"));
    settle_in_turn(&repo, &["waiting", "waiting"], 0);
}

#[test]
fn a_shared_line_waits_for_a_presumed_one_in_its_file() {
    let repo = TestRepo::new();
    repo.agent("alice").run(&replace("a", "5", "five"));
    repo.agent("bob").run(&replace("a", "five", "FIVE"));
    during_two_commands(&repo, || repo.write("a", numbers(&[(5, "FIVE"), (15, "fifteen")])));
    settle_in_turn(&repo, &["presumed", "shared"], 1);
}

#[test]
fn conflicts_come_before_finishing_a_merge_and_that_before_any_commit() {
    let repo = TestRepo::new();
    repo.sh("git switch -qc topic; echo x >> a; git commit -qam x; git switch -q main").ok();
    repo.sh("echo y >> a; git commit -qam y").ok();
    repo.agent("alice").run("echo draft >> b");
    repo.agent("bob").run(&replace("b", "draft", "final"));
    repo.git(&["merge", "topic"]).exits(1);
    let first = &decisions(&repo)[0];
    assert!(question(first).contains("Resolve the conflicts first"), "{first}");
    assert_eq!(list(&first["places"]), ["a"]);
    repo.sh("git checkout --theirs a; git add a").ok();
    let all = settle_in_turn(&repo, &["unfinished", "shared"], 0);
    assert!(!question(&all[0]).contains("conflicts"));
}

#[test]
fn a_subagent_does_not_wait_for_its_parent() {
    let repo = TestRepo::new();
    for event in [
        json!({ "session_id": "s", "cwd": repo.root, "hook_event_name": "SessionStart" }),
        json!({ "session_id": "s", "cwd": repo.root, "hook_event_name": "SubagentStart", "agent_id": "a1" }),
    ] {
        repo.agent("alice").command(BINARY).args(["hook", "claude"]).run_with_input(event.to_string()).ok();
    }
    let agents = repo.saiguard(&["agents", "--json"]).ok().json();
    let subagent = list(&agents["agents"]).iter().find(|agent| agent["parent"] == "alice").unwrap();
    let subagent = repo.agent(subagent["name"].as_str().unwrap());
    repo.agent("alice").run("printf '1\\n2\\n' > n");
    subagent.run(&replace("n", "1", "1\\nx"));
    assert_eq!(decisions(&repo), [] as [Value; 0]);
    subagent.commit().ok();
    assert_eq!(repo.committed("n"), "1\nx\n2\n");
}
