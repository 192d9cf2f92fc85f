//! Claude Code. Codex and Gemini CLI borrow the shape of its payloads and replies.

use anyhow::Result;
use serde_json::{Value, json};

use super::payload::{Fields, unknown_event};
use super::{Call, Edit, Event, Happening, Profile, Reply, Template};

pub static PROFILE: Profile = Profile {
    name: "claude",
    title: "Claude Code",
    programs: &["claude"],
    folders: &[".claude"],
    conversation_variables: &["CLAUDE_CODE_SESSION_ID"],
    // Not `CLAUDECODE`, which the editor extensions put in the person's terminal too.
    markers: &["CLAUDE_CODE_CHILD_SESSION"],
    shares_environment: true,
    config: ".claude/settings.local.json",
    template: Template::Settings(include_str!("../../hooks/agents/claude.json")),
    next_step: None,
    read,
    reply,
};

fn read(payload: Fields) -> Result<Option<Event>> {
    // Cursor and Copilot run Claude's hooks as well as their own, and only they send these fields.
    let is_copilot = payload.has(&["timestamp"]) && !payload.has(&["transcript_path"]);
    if is_copilot || payload.has(&["cursor_version", "conversation_id"]) {
        return Ok(None);
    }
    let hook = payload.required(&["hook_event_name"])?;
    let happening = match hook.as_str() {
        "PreToolUse" => call(payload)?.map(Happening::Before),
        "PostToolUse" if payload.get(&["tool_response"]).has(&["backgroundTaskId"]) => {
            call(payload)?.map(Happening::Backgrounded)
        }
        "PostToolUse" | "PostToolUseFailure" => {
            call(payload)?.map(|call| Happening::After { call, enclosing: None })
        }
        // The only word of a call that the user, a rule or another hook refused.
        "PostToolBatch" => {
            let ours = payload.list(&["tool_calls"]).filter_map(|entry| call(entry).ok().flatten());
            Some(ours.map(|call| call.id).collect::<Vec<_>>())
                .filter(|ids| !ids.is_empty())
                .map(Happening::Settled)
        }
        _ => Some(lifecycle(&hook, payload)?),
    };
    let listens = matches!(
        hook.as_str(),
        "SessionStart"
            | "SubagentStart"
            | "UserPromptSubmit"
            | "PreToolUse"
            | "PostToolUse"
            | "PostToolUseFailure"
    );
    happening.map(|happening| event(hook, payload, happening, listens)).transpose()
}

fn call(payload: Fields) -> Result<Option<Call>> {
    let input = payload.get(&["tool_input"]);
    let action = match payload.required(&["tool_name"])?.as_str() {
        "Edit" | "MultiEdit" | "Write" => input.edit()?,
        "NotebookEdit" => input.file(Edit::Opaque)?,
        "Bash" | "PowerShell" => input.shell()?,
        "Monitor" if input.has(&["command"]) => input.shell()?,
        _ => return Ok(None),
    };
    Ok(Some(Call::new(payload.owned(&["tool_use_id"]), action)))
}

pub(super) fn lifecycle(hook: &str, payload: Fields) -> Result<Happening> {
    Ok(match hook {
        "SessionStart" => {
            Happening::Started { continues: matches!(payload.text(&["source"]), Some("clear" | "compact")) }
        }
        "SubagentStart" => Happening::Started { continues: false },
        "UserPromptSubmit" => Happening::TurnStarted,
        "Stop" | "StopFailure" | "Interrupt" => Happening::TurnEnded,
        "SessionEnd" => {
            Happening::Ended { replaced: matches!(payload.text(&["reason"]), Some("clear" | "resume")) }
        }
        "SubagentStop" => {
            payload.required(&["agent_id"])?;
            Happening::Ended { replaced: false }
        }
        _ => unknown_event(hook)?,
    })
}

pub(super) fn event(hook: String, payload: Fields, happening: Happening, listens: bool) -> Result<Event> {
    let session = payload.required(&["session_id"])?;
    let (conversation, parent) = match payload.owned(&["agent_id"]).filter(|id| *id != session) {
        Some(subagent) => (subagent, Some(session)),
        None => (session, None),
    };
    let role = payload.owned(&["agent_type"]);
    Ok(Event { hook, conversation, parent, role, cwd: payload.path(&["cwd"]), happening, listens })
}

pub(super) fn reply(hook: &str, reply: &Reply) -> Option<Value> {
    let decision = |decision: &str, reason: &str| json!({"hookEventName": hook, "permissionDecision": decision, "permissionDecisionReason": reason});
    let output = match reply {
        Reply::Nothing => return None,
        Reply::Tell(text) => json!({"hookEventName": hook, "additionalContext": text}),
        Reply::Deny(reason) => decision("deny", reason),
        Reply::Ask(reason) => decision("ask", reason),
    };
    Some(json!({"hookSpecificOutput": output}))
}
