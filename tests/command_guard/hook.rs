//! Stands in for Claude Code and Gemini CLI.

use serde_json::{Value, json};

use crate::common::{BINARY, Run, TestRepo};

#[derive(Debug, PartialEq)]
pub enum Answer {
    Pass,
    Ask(String),
    Deny(String),
}

impl Answer {
    #[track_caller]
    pub fn denial(self) -> String {
        let Self::Deny(reason) = self else { panic!("not denied: {self:?}") };
        reason
    }
}

/// One conversation, named through `SAIGUARD_AGENT`.
#[derive(Clone, Copy)]
pub struct Conversation<'a> {
    repo: &'a TestRepo,
    name: &'a str,
    subagent: Option<&'a str>,
}

impl<'a> Conversation<'a> {
    pub fn new(repo: &'a TestRepo, name: &'a str) -> Self {
        Self { repo, name, subagent: None }
    }

    pub fn subagent(self, id: &'a str) -> Self {
        let subagent = Self { subagent: Some(id), ..self };
        subagent.event("SubagentStart");
        subagent
    }

    fn send(self, host: &str, event: &str, mut payload: Value) -> Value {
        payload["hook_event_name"] = event.into();
        payload["session_id"] = format!("session-of-{}", self.name).into();
        payload["cwd"] = self.repo.root.to_str().into();
        if let Some(id) = self.subagent {
            payload["agent_id"] = id.into();
        }
        let ran = self
            .repo
            .agent(self.name)
            .command(BINARY)
            .args(["hook", host])
            .run_with_input(payload.to_string())
            .ok();
        if ran.stdout.trim().is_empty() { Value::Null } else { ran.json() }
    }

    pub fn event(self, event: &str) {
        self.send("claude", event, json!({}));
    }

    /// Asks about `script`, and then reports the call as over without having run it.
    pub fn tries(self, script: &str) -> Answer {
        self.call(script, || ())
    }

    #[track_caller]
    pub fn runs(self, script: &str) {
        let run = || drop(self.repo.agent(self.name).command("bash").args(["-ec", script]).run().ok());
        assert_eq!(self.call(script, run), Answer::Pass, "{script}");
    }

    fn call(self, script: &str, run: impl FnOnce()) -> Answer {
        let id = format!("call-{}", fastrand::u64(..));
        let call = json!({"tool_name": "Bash", "tool_use_id": id, "tool_input": {"command": script}});
        let output = &self.send("claude", "PreToolUse", call.clone())["hookSpecificOutput"];
        let answer = answer(&output["permissionDecision"], &output["permissionDecisionReason"]);
        if answer == Answer::Pass {
            run();
        }
        if !matches!(answer, Answer::Deny(_)) {
            self.send("claude", "PostToolUse", call);
        }
        answer
    }

    pub fn tries_in_gemini(self, script: &str) -> Answer {
        let call = json!({"tool_name": "run_shell_command", "tool_input": {"command": script}});
        let output = self.send("gemini", "BeforeTool", call.clone());
        self.send("gemini", "AfterTool", call);
        answer(&output["decision"], &output["reason"])
    }
}

fn answer(decision: &Value, reason: &Value) -> Answer {
    let reason = reason.as_str().unwrap_or_default().to_owned();
    match decision.as_str() {
        None => Answer::Pass,
        Some("ask") => Answer::Ask(reason),
        Some("deny") => Answer::Deny(reason),
        Some(other) => panic!("a hook must never answer '{other}'"),
    }
}
