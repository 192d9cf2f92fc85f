//! Cursor. It reports a call both through its general hooks and through hooks for shells and files,
//! which carry no call id, so every call goes by what it does and the two reports count once.

use anyhow::Result;
use serde_json::{Value, json};

use super::payload::{Fields, unknown_event};
use super::{Action, Call, Edit, Event, Happening, Profile, Reply, Template};

pub static PROFILE: Profile = Profile {
    name: "cursor",
    title: "Cursor",
    programs: &["cursor-agent", "cursor"],
    folders: &[".cursor"],
    conversation_variables: &["CURSOR_CONVERSATION_ID"],
    markers: &["CURSOR_AGENT"],
    shares_environment: false,
    config: ".cursor/hooks.json",
    template: Template::Settings(include_str!("../../hooks/agents/cursor.json")),
    next_step: Some("trust this workspace; until then it skips the hooks"),
    read,
    reply,
};

fn read(payload: Fields) -> Result<Option<Event>> {
    let hook = payload.required(&["hook_event_name"])?;
    let before = |action| Happening::Before(Call::new(None, action));
    let after = |action| Happening::After { call: Call::new(None, action), enclosing: None };
    let happening = match hook.as_str() {
        "preToolUse" => action(payload)?.map(before),
        "postToolUseFailure" if payload.text(&["failure_type"]) == Some("permission_denied") => {
            action(payload)?.map(|action| Happening::Settled(vec![Call::new(None, action).id]))
        }
        "postToolUse" | "postToolUseFailure" => action(payload)?.map(after),
        "beforeShellExecution" => Some(before(payload.shell()?)),
        "afterShellExecution" => Some(after(payload.shell()?)),
        "afterFileEdit" => Some(after(payload.edit()?)),
        "sessionStart" | "subagentStart" => Some(Happening::Started { continues: false }),
        "beforeSubmitPrompt" => Some(Happening::TurnStarted),
        "stop" => Some(Happening::TurnEnded),
        "subagentStop" if !payload.has(&["subagent_id"]) => None,
        "sessionEnd" | "subagentStop" => Some(Happening::Ended { replaced: false }),
        _ => unknown_event(&hook)?,
    };
    let Some(happening) = happening else { return Ok(None) };
    let conversation = payload.required(&["subagent_id", "conversation_id", "session_id"])?;
    let parent =
        payload.owned(&["parent_conversation_id", "conversation_id"]).filter(|id| *id != conversation);
    let workspace = payload.list(&["workspace_roots"]).next().map(Fields::as_path).unwrap_or_default();
    let mut cwd = workspace.join(payload.path(&["cwd"]));
    cwd.push(payload.get(&["tool_input"]).path(&["working_directory", "cwd"]));
    let listens = matches!(hook.as_str(), "sessionStart" | "postToolUse");
    Ok(Some(Event {
        hook,
        conversation,
        parent,
        role: payload.owned(&["subagent_type"]),
        cwd,
        happening,
        listens,
    }))
}

fn action(payload: Fields) -> Result<Option<Action>> {
    let input = payload.get(&["tool_input"]);
    Ok(Some(match payload.required(&["tool_name"])?.as_str() {
        "Shell" => input.shell()?,
        "Write" | "StrReplace" | "Edit" => input.edit()?,
        "ApplyPatch" => input.patch().or_else(|_| input.edit())?,
        "Delete" => input.file(Edit::Delete)?,
        "EditNotebook" => input.file(Edit::Opaque)?,
        _ => return Ok(None),
    }))
}

fn reply(hook: &str, reply: &Reply) -> Option<Value> {
    let decision = |permission: &str, text: &str| json!({"permission": permission, "agent_message": text, "user_message": text});
    match reply {
        Reply::Tell(text) => Some(json!({"additional_context": text})),
        Reply::Deny(reason) => Some(decision("deny", reason)),
        Reply::Ask(reason) if hook == "beforeShellExecution" => Some(decision("ask", reason)),
        Reply::Nothing | Reply::Ask(_) => None,
    }
}
