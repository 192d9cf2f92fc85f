//! GitHub Copilot CLI. Its own dialect names no event, so the fields tell which one it is.

use anyhow::{Result, bail};
use serde_json::{Value, json};

use super::payload::Fields;
use super::{Action, Call, Event, Happening, Profile, Reply, Template};

pub static PROFILE: Profile = Profile {
    name: "copilot",
    title: "Copilot CLI",
    programs: &["copilot"],
    folders: &[".copilot", ".github/copilot"],
    conversation_variables: &["COPILOT_AGENT_SESSION_ID"],
    markers: &["COPILOT_CLI"],
    shares_environment: true,
    config: ".github/hooks/saiguard.json",
    template: Template::Settings(include_str!("../../hooks/agents/copilot.json")),
    next_step: Some("trust this folder (with -p, pass --trust-folder); until then it skips the hooks"),
    read,
    reply,
};

const TOOL: &[&str] = &["toolName", "tool_name"];
const RESULT: &[&str] = &["toolResult", "tool_result"];
const STOP_REASON: &[&str] = &["stopReason", "stop_reason"];
const SUBAGENT_NAME: &[&str] = &["agentName", "agent_name"];

fn read(payload: Fields) -> Result<Option<Event>> {
    let session = payload.required(&["sessionId", "session_id"])?;
    let subagent = payload.owned(&["agentId", "agent_id"]);
    let after = |call| Happening::After { call, enclosing: None };
    let (hook, happening) = if payload.has(TOOL) {
        let call = action(payload)?.map(|action| Call::new(None, action));
        if payload.has(&["error"]) {
            ("postToolUseFailure", call.map(after))
        } else if !payload.has(RESULT) {
            ("preToolUse", call.map(Happening::Before))
        } else if runs_on(payload.get(RESULT)) {
            ("postToolUse", call.map(Happening::Backgrounded))
        } else {
            ("postToolUse", call.map(after))
        }
    } else if payload.has(SUBAGENT_NAME) && subagent.is_none() {
        return Ok(None);
    } else if payload.has(STOP_REASON) && subagent.is_some() {
        ("subagentStop", Some(Happening::Ended { replaced: false }))
    } else if payload.has(STOP_REASON) {
        ("agentStop", Some(Happening::TurnEnded))
    } else if payload.has(SUBAGENT_NAME) {
        ("subagentStart", Some(Happening::Started { continues: false }))
    } else if payload.has(&["source"]) {
        ("sessionStart", Some(Happening::Started { continues: false }))
    } else if payload.has(&["prompt"]) {
        ("userPromptSubmitted", Some(Happening::TurnStarted))
    } else if payload.has(&["reason"]) {
        // `/clear` reads as an exit, but the process lives on.
        ("sessionEnd", Some(Happening::Ended { replaced: payload.text(&["reason"]) == Some("user_exit") }))
    } else {
        bail!("unknown event")
    };
    let parent = payload.owned(&["parentAgentId", "parent_agent_id"]).unwrap_or_else(|| session.clone());
    let conversation = subagent.unwrap_or(session);
    Ok(happening.map(|happening| Event {
        hook: hook.to_owned(),
        parent: (parent != conversation).then_some(parent),
        conversation,
        role: payload.owned(&["agentType", "agent_type"]),
        cwd: payload.path(&["cwd"]),
        happening,
        listens: matches!(hook, "sessionStart" | "subagentStart" | "postToolUse"),
    }))
}

fn action(payload: Fields) -> Result<Option<Action>> {
    let arguments = payload.get(&["toolArgs", "tool_input"]);
    // Older versions send the arguments as JSON in a string.
    let decoded: Option<Value> = arguments.0.as_str().and_then(|text| serde_json::from_str(text).ok());
    let input = decoded.as_ref().map_or(arguments, Fields);
    Ok(Some(match payload.required(TOOL)?.to_ascii_lowercase().as_str() {
        "bash" | "powershell" => input.shell()?,
        "apply_patch" => input.patch()?,
        "edit" | "create" | "write" => input.edit().or_else(|error| input.patch().or(Err(error)))?,
        _ => return Ok(None),
    }))
}

/// A shell's result ends in a line about its state.
fn runs_on(result: Fields) -> bool {
    let last = result.text(&["textResultForLlm", "text_result_for_llm"]).and_then(|text| text.lines().last());
    last.is_some_and(|line| {
        line.contains("shellId") && (line.contains("background") || line.contains("running"))
    })
}

fn reply(_hook: &str, reply: &Reply) -> Option<Value> {
    let decision = |decision: &str, reason: &str| json!({"permissionDecision": decision, "permissionDecisionReason": reason});
    match reply {
        Reply::Nothing => None,
        Reply::Tell(text) => Some(json!({"additionalContext": text})),
        Reply::Deny(reason) => Some(decision("deny", reason)),
        Reply::Ask(reason) => Some(decision("ask", reason)),
    }
}
