//! Plays Claude Code: the same tool calls and payloads, for whichever program's hooks listen.

use std::fs::File;
use std::io::Write;
use std::time::{Duration, SystemTime};

use serde_json::{Value, json};

use crate::common::TestRepo;
use crate::harness::{Bench, new_line, serial};

/// Runs the hook for an event on its payload, and returns how long the agent waited.
type Hook<'a> = Box<dyn Fn(&str, &str) -> Duration + 'a>;

pub struct Session<'a> {
    repo: &'a TestRepo,
    id: &'a str,
    hook: Hook<'a>,
}

impl<'a> Session<'a> {
    pub fn new(repo: &'a TestRepo, id: &'a str, hook: impl Fn(&str, &str) -> Duration + 'a) -> Self {
        let turn = json!({"type": "assistant", "message": {"role": "assistant", "model": "claude"}});
        repo.write(&format!("../{id}.jsonl"), format!("{turn}\n"));
        Self { repo, id, hook: Box::new(hook) }
    }

    /// An event that belongs to no tool call.
    pub fn event(&self, event: &str) -> Duration {
        self.send(event, json!({}))
    }

    /// A shell command that a hook denies, so that only the first hook runs.
    pub fn denied(&self, command: &str) -> Duration {
        self.send("PreToolUse", Self::call("Bash", &json!({"command": command})))
    }

    /// The hooks before and after a shell command that changes nothing.
    pub fn command(&self, command: &str) -> [Duration; 2] {
        self.around("Bash", &json!({"command": command}), || ())
    }

    /// The hooks around a shell command that adds a line to each of `files`.
    pub fn build(&self, files: &[usize]) -> [Duration; 2] {
        self.around("Bash", &json!({"command": "make"}), || {
            for file in files {
                let mut file =
                    File::options().append(true).open(self.repo.root.join(Bench::path(*file))).unwrap();
                file.write_all(new_line().as_bytes()).unwrap();
                // git-ai passes over a file that is dated within two seconds of its last look at it.
                file.set_modified(SystemTime::now() + Duration::from_secs(3 * serial() as u64)).unwrap();
            }
        })
    }

    /// The hooks around an edit that adds a line to `file`.
    pub fn edit(&self, file: usize) -> [Duration; 2] {
        let (path, old) = (Bench::path(file), format!("fn item_{file}_5() -> usize {{\n"));
        let new = format!("{old}{}", new_line());
        let input = json!({"file_path": self.repo.root.join(&path), "old_string": old, "new_string": new});
        self.around("Edit", &input, || self.repo.write(&path, self.repo.read(&path).replace(&old, &new)))
    }

    /// The hooks around writing a new file of one line.
    pub fn create(&self) -> [Duration; 2] {
        let (path, content) = (format!("src/new{}.rs", serial()), new_line());
        let input = json!({"file_path": self.repo.root.join(&path), "content": content});
        self.around("Write", &input, || self.repo.write(&path, &content))
    }

    fn around(&self, tool: &str, input: &Value, act: impl FnOnce()) -> [Duration; 2] {
        let call = Self::call(tool, input);
        let before = self.send("PreToolUse", call.clone());
        act();
        [before, self.send("PostToolUse", call)]
    }

    fn call(tool: &str, input: &Value) -> Value {
        json!({"tool_use_id": format!("call{}", serial()), "tool_name": tool, "tool_input": input})
    }

    fn send(&self, event: &str, mut payload: Value) -> Duration {
        payload["hook_event_name"] = json!(event);
        payload["session_id"] = json!(self.id);
        payload["cwd"] = json!(self.repo.root);
        payload["transcript_path"] = json!(self.repo.top.join(format!("{}.jsonl", self.id)));
        (self.hook)(event, &payload.to_string())
    }
}

/// What each of a call's two hooks costs.
pub fn mean([before, after]: [Duration; 2]) -> Duration {
    (before + after) / 2
}
