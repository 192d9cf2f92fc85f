//! Codex CLI.

use anyhow::Result;
use serde_json::Value;

use super::payload::Fields;
use super::{Call, Event, Happening, Profile, Reply, Template, claude};

pub static PROFILE: Profile = Profile {
    name: "codex",
    title: "Codex CLI",
    programs: &["codex"],
    folders: &[".codex"],
    conversation_variables: &["CODEX_THREAD_ID", "CODEX_SESSION_ID"],
    markers: &[],
    shares_environment: false,
    config: ".codex/hooks.json",
    template: Template::Settings(include_str!("../../hooks/agents/codex.json")),
    next_step: Some("trust this project and approve the new hooks with /hooks; until then it skips them"),
    read,
    reply,
};

fn read(payload: Fields) -> Result<Option<Event>> {
    if payload.is_set(&["review_only"]) || payload.is_set(&["tool_target_is_remote"]) {
        return Ok(None);
    }
    let hook = payload.required(&["hook_event_name"])?;
    let happening = match hook.as_str() {
        "PreToolUse" => call(payload)?.map(Happening::Before),
        "PostToolUse" => {
            // A shell command that only calls `apply_patch` turns into an edit, and is never closed itself.
            let is_patch = payload.text(&["tool_name"]) == Some("apply_patch");
            let enclosing = payload.owned(&["parent_tool_use_id"]).filter(|_| is_patch);
            call(payload)?.map(|call| Happening::After { call, enclosing })
        }
        _ => Some(claude::lifecycle(&hook, payload)?),
    };
    let listens =
        matches!(hook.as_str(), "SessionStart" | "SubagentStart" | "UserPromptSubmit" | "PostToolUse");
    happening.map(|happening| claude::event(hook, payload, happening, listens)).transpose()
}

fn call(payload: Fields) -> Result<Option<Call>> {
    let input = payload.get(&["tool_input"]);
    let action = match payload.required(&["tool_name"])?.as_str() {
        "apply_patch" => input.patch()?,
        "Bash" => input.shell()?,
        _ => return Ok(None),
    };
    Ok(Some(Call::new(payload.owned(&["tool_use_id"]), action)))
}

fn reply(hook: &str, reply: &Reply) -> Option<Value> {
    // Codex reports "ask" as a failed hook.
    claude::reply(hook, reply).filter(|_| !matches!(reply, Reply::Ask(_)))
}
