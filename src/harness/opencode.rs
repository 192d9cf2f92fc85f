//! `OpenCode` has no command hooks. These payloads and replies are those of our plugin for it.

use anyhow::Result;
use serde_json::{Value, json};

use super::payload::{Fields, unknown_event};
use super::{Call, Event, Happening, Profile, Reply, Template};

pub static PROFILE: Profile = Profile {
    name: "opencode",
    title: "OpenCode",
    programs: &["opencode"],
    folders: &[".opencode", ".config/opencode"],
    conversation_variables: &["SAIGUARD_OPENCODE_SESSION"],
    markers: &["OPENCODE_PID"],
    shares_environment: false,
    config: ".opencode/plugins/saiguard.js",
    template: Template::Plugin(include_str!("../../hooks/agents/opencode.js")),
    next_step: None,
    read,
    reply,
};

fn read(payload: Fields) -> Result<Option<Event>> {
    let hook = payload.required(&["event"])?;
    let parent = payload.owned(&["parentID"]);
    let happening = match hook.as_str() {
        "tool.execute.before" => call(payload)?.map(Happening::Before),
        "tool.execute.after" => call(payload)?.map(|call| Happening::After { call, enclosing: None }),
        "tool.error" => Some(Happening::Settled(vec![payload.required(&["callID"])?])),
        "chat.message" => Some(Happening::TurnStarted),
        "session.idle" if parent.is_none() => Some(Happening::TurnEnded),
        "session.idle" | "session.deleted" | "dispose" => Some(Happening::Ended { replaced: false }),
        _ => unknown_event(&hook)?,
    };
    let conversation = payload.required(&["sessionID"])?;
    Ok(happening.map(|happening| Event {
        listens: matches!(hook.as_str(), "chat.message" | "tool.execute.after"),
        hook,
        conversation,
        parent,
        role: payload.owned(&["agent"]),
        cwd: payload.path(&["directory"]).join(payload.get(&["args"]).path(&["workdir"])),
        happening,
    }))
}

fn call(payload: Fields) -> Result<Option<Call>> {
    let input = payload.get(&["args"]);
    let action = match payload.required(&["tool"])?.as_str() {
        "edit" | "write" => input.edit()?,
        "apply_patch" => input.patch()?,
        "bash" => input.shell()?,
        _ => return Ok(None),
    };
    Ok(Some(Call::new(payload.owned(&["callID"]), action)))
}

fn reply(_hook: &str, reply: &Reply) -> Option<Value> {
    match reply {
        Reply::Tell(text) => Some(json!({"tell": text})),
        Reply::Deny(reason) => Some(json!({"deny": reason})),
        Reply::Nothing | Reply::Ask(_) => None,
    }
}
