//! Reads fields from a hook's JSON. The hosts spell the same arguments in a handful of ways.

use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use serde_json::Value;

use super::{Action, Edit, FileEdit, Replacement, apply_patch};
use crate::model::printable;

const PATH: &[&str] = &["file_path", "filePath", "path", "notebook_path", "target_notebook"];

pub fn parse(bytes: &[u8]) -> Result<Value> {
    let (text, ..) = encoding_rs::UTF_8.decode(bytes);
    serde_json::from_str(&text)
        .or_else(|_| serde_json::from_str(&without_half_characters(&text)))
        .context("the payload is not JSON")
}

/// JavaScript hosts cut long output in the middle of a surrogate pair, which JSON parsers reject.
fn without_half_characters(json: &str) -> String {
    let escaped_unit = |text: &str| u16::from_str_radix(text.strip_prefix("\\u")?.get(..4)?, 16).ok();
    let mut mended = String::with_capacity(json.len());
    let mut rest = json;
    while let Some(backslash) = rest.find('\\') {
        let (plain, escape) = rest.split_at(backslash);
        let (whole, after) = match (escaped_unit(escape), escape.get(6..).and_then(escaped_unit)) {
            (Some(0xd800..=0xdbff), Some(0xdc00..=0xdfff)) => escape.split_at(12),
            (Some(0xd800..=0xdfff), _) => ("\u{fffd}", &escape[6..]),
            _ => escape.split_at(if escape.starts_with(r"\\") { 2 } else { 1 }),
        };
        mended.extend([plain, whole]);
        rest = after;
    }
    mended + rest
}

pub fn unknown_event<T>(hook: &str) -> Result<T> {
    bail!("unknown event '{}'", printable(hook.chars().take(40).collect::<String>()))
}

#[derive(Clone, Copy)]
pub struct Fields<'a>(pub &'a Value);

impl<'a> Fields<'a> {
    /// The first of `keys` that is there.
    pub fn get(self, keys: &[&str]) -> Self {
        Self(keys.iter().map(|key| &self.0[key]).find(|value| !value.is_null()).unwrap_or(&Value::Null))
    }

    pub fn has(self, keys: &[&str]) -> bool {
        !self.get(keys).0.is_null()
    }

    pub fn is_set(self, keys: &[&str]) -> bool {
        self.get(keys).0 == true
    }

    /// Text that is not empty.
    pub fn text(self, keys: &[&str]) -> Option<&'a str> {
        self.get(keys).0.as_str().filter(|text| !text.is_empty())
    }

    pub fn owned(self, keys: &[&str]) -> Option<String> {
        self.text(keys).map(str::to_owned)
    }

    pub fn required(self, keys: &[&str]) -> Result<String> {
        self.owned(keys).with_context(|| format!("the payload has no '{}'", keys[0]))
    }

    pub fn list(self, keys: &[&str]) -> impl Iterator<Item = Self> + use<'a> {
        self.get(keys).0.as_array().into_iter().flatten().map(Self)
    }

    pub fn path(self, keys: &[&str]) -> PathBuf {
        self.get(keys).as_path()
    }

    /// Empty if absent. Cursor spells a Windows path `/c:/…`.
    pub fn as_path(self) -> PathBuf {
        let path = self.0.as_str().unwrap_or_default();
        let on_drive = cfg!(windows) && matches!(path.as_bytes(), [b'/', _, b':', ..]);
        path[usize::from(on_drive)..].into()
    }

    pub fn shell(self) -> Result<Action> {
        self.required(&["command"]).map(Action::Shell)
    }

    pub fn patch(self) -> Result<Action> {
        let bare = self.0.as_str().map(str::to_owned);
        let text = bare.map_or_else(|| self.required(&["command", "patchText", "patch", "input"]), Ok)?;
        Ok(Action::Edit(apply_patch::parse(&text)))
    }

    /// A whole-file write or replacements, whichever the arguments describe.
    pub fn edit(self) -> Result<Action> {
        let content = self.get(&["content", "contents", "file_text"]).0.as_str();
        let replacements: Vec<_> =
            self.list(&["edits"]).chain([self]).filter_map(Self::replacement).collect();
        self.file(match content {
            Some(content) => Edit::Write(content.to_owned()),
            None if replacements.is_empty() => Edit::Opaque,
            None => Edit::Replace(replacements),
        })
    }

    pub fn file(self, edit: Edit) -> Result<Action> {
        self.required(PATH)?;
        Ok(Action::Edit(vec![FileEdit::new(self.path(PATH), edit)]))
    }

    fn replacement(self) -> Option<Replacement> {
        Some(Replacement {
            old: self.get(&["old_string", "oldString", "old_str"]).0.as_str()?.to_owned(),
            new: self.get(&["new_string", "newString", "new_str"]).0.as_str().unwrap_or_default().to_owned(),
            all: self.is_set(&["replace_all", "replaceAll", "allow_multiple"])
                || self.get(&["expected_replacements"]).0.as_u64() > Some(1),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn half_a_character_does_not_lose_the_payload() {
        let value = parse(br#"{"cut": "\ud83d\ude00 \\ud83d \ud83d"}"#).unwrap();
        assert_eq!(value["cut"], "\u{1f600} \\ud83d \u{fffd}");
        let value = parse(br#"["\uDE00\uD83D\uD83D\uDE00\n", "\ud83d\u0041"]"#).unwrap();
        assert_eq!(value, serde_json::json!(["\u{fffd}\u{fffd}\u{1f600}\n", "\u{fffd}A"]));
        for cut_short in [r#""\"#, r#""\ud8"#, "\"\\ud8\u{e9}\u{e9}\""] {
            assert!(parse(cut_short.as_bytes()).is_err());
        }
    }

    #[test]
    fn a_byte_order_mark_names_the_encoding() {
        let wide: Vec<u8> = "\u{feff}{\"a\":1}".encode_utf16().flat_map(u16::to_le_bytes).collect();
        assert_eq!(parse(&wide).unwrap()["a"], 1);
        assert_eq!(parse("\u{feff}{\"a\":1}".as_bytes()).unwrap()["a"], 1);
    }
}
