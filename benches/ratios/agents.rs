//! What a coding agent waits for at each tool call, with twenty files that another agent has changed.

use std::cell::Cell;
use std::time::Duration;

use serde_json::{Value, json};

use crate::harness::{Bench, time, time_with_input};

pub fn run(bench: &Bench) {
    let paths: Vec<String> = (0..20).map(|file| Bench::path(file * (bench.files / 20))).collect();
    let script = format!("for file in {}; do echo '// alice' >> $file; done", paths.join(" "));
    time(&mut bench.saiguard(&["run", "--as", "alice", "--", "sh", "-c", &script]));

    let hook = |event: &str, tool: &str, input: &Value| {
        let payload = json!({
            "hook_event_name": event, "session_id": "bench", "cwd": bench.repo.root,
            "tool_use_id": "call", "tool_name": tool, "tool_input": input,
        });
        time_with_input(&mut bench.saiguard(&["hook", "claude"]), &payload.to_string())
    };
    // The mean of the two hooks around one call.
    let around = |tool: &str, input: Value, act: &dyn Fn()| -> Duration {
        let before = hook("PreToolUse", tool, &input);
        act();
        (before + hook("PostToolUse", tool, &input)) / 2
    };
    let serial = Cell::new(0);
    let next_line = || format!("// bench {}\n", serial.replace(serial.get() + 1));
    let rev_parse = || time(&mut bench.git(&["rev-parse", "HEAD"]));
    let status = || time(&mut bench.git(&["--no-optional-locks", "status", "--porcelain"]));

    bench.compare("agent hook: briefing", || hook("SessionStart", "", &Value::Null), "git status", status);
    let edit = || {
        let (old, path) = ("fn item_0_5() -> usize {\n", &paths[0]);
        let new = format!("{old}{}", next_line());
        let input = json!({"file_path": bench.repo.root.join(path), "old_string": old, "new_string": new});
        around("Edit", input, &|| bench.repo.write(path, bench.repo.read(path).replace(old, &new)))
    };
    bench.compare("agent hook: edit", edit, "git rev-parse HEAD", rev_parse);
    let create = || {
        let (path, content) = (format!("src/new{}.rs", serial.get()), next_line());
        let input = json!({"file_path": bench.repo.root.join(&path), "content": content});
        around("Write", input, &|| bench.repo.write(&path, &content))
    };
    let command = |script: &str| around("Bash", json!({"command": script}), &|| ());
    let reading = || command("grep -rn item src | head");
    bench.compare("agent hook: read-only command", reading, "git rev-parse HEAD", rev_parse);
    let reading = || command("git log --oneline | head");
    bench.compare("agent hook: read-only git command", reading, "git rev-parse HEAD", rev_parse);
    bench.compare("agent hook: command that may write", || command("make"), "git status", status);
    let denied = || hook("PreToolUse", "Bash", &json!({"command": "git reset --hard"}));
    bench.compare("agent hook: denied reset", denied, "git status", status);
    bench.compare("agent hook: new file", create, "git rev-parse HEAD", rev_parse);
    hook("SessionEnd", "", &Value::Null);
    bench.clean_up();
}
