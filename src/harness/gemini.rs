//! Gemini CLI. Its calls have no ids, and it reports no subagents.

use anyhow::Result;
use serde_json::{Value, json};

use super::payload::Fields;
use super::{Call, Event, Happening, Profile, Reply, Template, claude};

pub static PROFILE: Profile = Profile {
    name: "gemini",
    title: "Gemini CLI",
    programs: &["gemini"],
    folders: &[".gemini"],
    conversation_variables: &[],
    markers: &["GEMINI_CLI"],
    shares_environment: false,
    config: ".gemini/settings.json",
    template: Template::Settings(include_str!("../../hooks/agents/gemini.json")),
    next_step: Some("trust this folder when it asks; until then it skips the hooks"),
    read,
    reply,
};

fn read(payload: Fields) -> Result<Option<Event>> {
    let hook = payload.required(&["hook_event_name"])?;
    let input = payload.get(&["tool_input"]);
    let happening = match hook.as_str() {
        "BeforeTool" => call(payload)?.map(Happening::Before),
        "AfterTool" if input.is_set(&["is_background"]) => call(payload)?.map(Happening::Backgrounded),
        "AfterTool" => call(payload)?.map(|call| Happening::After { call, enclosing: None }),
        "BeforeAgent" => Some(Happening::TurnStarted),
        "AfterAgent" => Some(Happening::TurnEnded),
        _ => Some(claude::lifecycle(&hook, payload)?),
    };
    let Some(happening) = happening else { return Ok(None) };
    let listens = matches!(hook.as_str(), "SessionStart" | "BeforeAgent" | "AfterTool");
    let mut event = claude::event(hook, payload, happening, listens)?;
    event.cwd.extend(input.text(&["dir_path"]));
    Ok(Some(event))
}

fn call(payload: Fields) -> Result<Option<Call>> {
    let input = payload.get(&["tool_input"]);
    let action = match payload.required(&["tool_name"])?.as_str() {
        "replace" | "write_file" => input.edit()?,
        "run_shell_command" => input.shell()?,
        _ => return Ok(None),
    };
    Ok(Some(Call::new(None, action)))
}

fn reply(hook: &str, reply: &Reply) -> Option<Value> {
    match reply {
        Reply::Deny(reason) => Some(json!({"decision": "deny", "reason": reason})),
        Reply::Ask(reason) => Some(json!({"decision": "ask", "reason": reason, "systemMessage": reason})),
        Reply::Nothing | Reply::Tell(_) => claude::reply(hook, reply),
    }
}
