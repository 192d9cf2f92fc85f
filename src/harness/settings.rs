//! Puts our hooks into the text of a host's config file and takes them out again, keeping every other
//! setting, comment and space as the user wrote it.

use anyhow::{Context, Result, anyhow, bail};
use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstArray, CstInputValue, CstNode, CstObject, CstRootNode};
use serde_json::Value;

use super::{Host, Template};

const BOM: &str = "\u{feff}";

/// It never changes, because Codex ties the user's approval to its text, and it does nothing on a machine
/// without saiguard. The git setting serves hosts that are started without the shell's `PATH`.
pub fn command(host: Host) -> String {
    if cfg!(windows) {
        return format!("saiguard hook {host}");
    }
    format!(
        "{{ saiguard hook {host} || \"$(git config --local saiguard.binary)\" hook {host}; }} 2>/dev/null || echo '{{}}'"
    )
}

/// Whether `text` holds any hook of ours, of whatever version.
pub fn mentions_us(host: Host, text: &str) -> bool {
    text.contains(&format!("saiguard hook {host}"))
}

/// `text` with today's hooks in it, and the same text if they are there already.
pub fn with_hooks(host: Host, text: &str) -> Result<String> {
    let fill = |template: &str| template.replace("\"@COMMAND@\"", &Value::from(command(host)).to_string());
    let template: Value = match host.profile().template {
        Template::Plugin(_) if !text.is_empty() && !mentions_us(host, text) => bail!("it is not our plugin"),
        Template::Plugin(source) => return Ok(fill(source)),
        Template::Settings(entries) => serde_json::from_str(&fill(entries))?,
    };
    edit(text, |settings| {
        for (key, value) in
            entries(&template).filter(|(key, _)| *key != "hooks" && settings.get(key).is_none())
        {
            settings.append(key, input(value));
        }
        let hooks = settings.object_value_or_create("hooks").context("its 'hooks' is not an object")?;
        for (event, wanted) in entries(&template["hooks"]) {
            let list =
                hooks.array_value_or_create(event).with_context(|| format!("its '{event}' is not a list"))?;
            if !list.elements().iter().any(|entry| entry.to_serde_value().as_ref() == Some(&wanted[0])) {
                remove_ours(host, &list);
                list.append(input(&wanted[0]));
            }
        }
        Ok(())
    })
}

/// `None` if nothing else is in the file.
pub fn without_hooks(host: Host, text: &str) -> Result<Option<String>> {
    if matches!(host.profile().template, Template::Plugin(_)) {
        return Ok((!mentions_us(host, text)).then(|| text.to_owned()));
    }
    let rest = edit(text, |settings| {
        let Some(hooks) = settings.object_value("hooks") else { return Ok(()) };
        for event in hooks.properties() {
            if event.array_value().is_some_and(|list| remove_ours(host, &list) && is_bare(&list.to_string()))
            {
                event.remove();
            }
        }
        if let Some(property) = settings.get("hooks").filter(|_| is_bare(&hooks.to_string())) {
            property.remove();
        }
        Ok(())
    })?;
    Ok((!is_bare(&rest.replace("\"version\": 1", ""))).then_some(rest))
}

/// Holds no value and no comment.
fn is_bare(json: &str) -> bool {
    json.chars().all(|c| c.is_whitespace() || "{}[],".contains(c))
}

fn edit(text: &str, change: impl FnOnce(&CstObject) -> Result<()>) -> Result<String> {
    let (bom, json) = text.strip_prefix(BOM).map_or(("", text), |json| (BOM, json));
    let root = CstRootNode::parse(json, &ParseOptions::default())
        .map_err(|error| anyhow!("it is not valid JSON: {error}"))?;
    change(&root.object_value_or_create().context("it is not a JSON object")?)?;
    Ok(format!("{bom}{root}"))
}

/// Whether anything was removed. A group that the user has added hooks to keeps theirs.
fn remove_ours(host: Host, list: &CstArray) -> bool {
    let is_ours =
        |entry: &CstNode| entry.to_serde_value().is_some_and(|value| mentions_us(host, &value.to_string()));
    let ours: Vec<CstNode> = list.elements().into_iter().filter(is_ours).collect();
    let found = !ours.is_empty();
    for entry in ours {
        match entry.as_object().and_then(|group| group.array_value("hooks")) {
            Some(group) if !group.elements().iter().all(is_ours) => drop(remove_ours(host, &group)),
            _ => entry.remove(),
        }
    }
    found
}

fn entries(object: &Value) -> impl Iterator<Item = (&String, &Value)> {
    object.as_object().into_iter().flatten()
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => CstInputValue::Bool(*flag),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(_) => {
            CstInputValue::Object(entries(value).map(|(key, item)| (key.clone(), input(item))).collect())
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_new_file_is_stable_and_leaves_nothing() {
        for host in Host::ALL {
            let wired = with_hooks(host, "").unwrap();
            assert!(mentions_us(host, &wired) && !wired.contains("@COMMAND@"));
            assert_eq!(with_hooks(host, &wired).unwrap(), wired);
            assert_eq!(without_hooks(host, &wired).unwrap(), None);
        }
    }

    #[test]
    fn the_users_settings_come_back_byte_for_byte() {
        let own = "{\n\t// mine\n\t\"model\": \"x\",\n\t\"hooks\": {\n\t\t\"Stop\": [\n\t\t\t{\"hooks\": [{\"command\": \"beep\"}]}\n\t\t]\n\t}\n}\n";
        for text in
            [own.to_owned(), format!("{BOM}{}", own.replace('\n', "\r\n")), "{\n    \"a\": 1\n}".to_owned()]
        {
            let wired = with_hooks(Host::Claude, &text).unwrap();
            assert_eq!(wired.contains('\r'), !wired.replace("\r\n", "").contains('\n'), "mixed line endings");
            assert_eq!(without_hooks(Host::Claude, &wired).unwrap(), Some(text));
        }
    }

    #[test]
    fn an_outdated_hook_is_replaced_and_its_neighbour_kept() {
        let old =
            r#"{"hooks": {"Stop": [{"hooks": [{"command": "saiguard hook claude"}, {"command": "beep"}]}]}}"#;
        let wired: Value = serde_json::from_str(&with_hooks(Host::Claude, old).unwrap()).unwrap();
        let groups = &wired["hooks"]["Stop"];
        assert_eq!(groups[0]["hooks"], serde_json::json!([{"command": "beep"}]));
        assert_eq!(groups[1]["hooks"][0]["command"], command(Host::Claude));
    }

    #[test]
    fn a_file_of_another_shape_is_an_error() {
        for text in ["{\"a\": ", "[]", "{\"hooks\": 3}", "{\"hooks\": {\"Stop\": {}}}"] {
            assert!(with_hooks(Host::Claude, text).is_err(), "{text}");
        }
    }
}
