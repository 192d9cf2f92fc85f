//! What the command guard adds before a command, while another agent has twenty changed files.

use serde_json::json;

use crate::harness::{Bench, time, time_with_input};

pub fn run(bench: &Bench) {
    let theirs: Vec<String> = (1..=20).map(Bench::path).collect();
    let mine = Bench::path(0);
    for (agent, paths) in [("alice", theirs.join(" ")), ("bob", mine.clone())] {
        let script = format!("for file in {paths}; do echo '// {agent}' >> $file; done");
        time(&mut bench.saiguard(&["run", "--as", agent, "--", "sh", "-c", &script]));
    }
    let hook = |event: &str, script: &str| {
        let payload = json!({
            "hook_event_name": event, "session_id": "guard", "cwd": bench.repo.root,
            "tool_use_id": "call", "tool_name": "Bash", "tool_input": {"command": script},
        });
        time_with_input(
            bench.saiguard(&["hook", "claude"]).env("SAIGUARD_AGENT", "bob"),
            &payload.to_string(),
        )
    };
    let before = |script: &str| {
        let took = hook("PreToolUse", script);
        hook("PostToolUse", script);
        took
    };
    let rev_parse = || time(&mut bench.git(&["rev-parse", "HEAD"]));
    let status = || time(&mut bench.git(&["--no-optional-locks", "status", "--porcelain"]));

    let long = "cd src && grep -n 'item' *.rs | sort | head -3; cd ..\n".repeat(200);
    bench.compare(
        "guard: read-only script of 1,000 commands",
        || before(&long),
        "git rev-parse HEAD",
        rev_parse,
    );
    bench.compare(
        "guard: add of an own file",
        || before(&format!("git add {mine}")),
        "git rev-parse HEAD",
        rev_parse,
    );
    bench.compare("guard: denied add -A", || before("git add -A"), "git status", status);
    bench.compare("guard: denied commit -a", || before("git commit -am change"), "git status", status);
    hook("SessionEnd", "");
    bench.clean_up();
}
