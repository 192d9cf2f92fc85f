//! A savepoint about to be written.

use std::collections::BTreeMap;

use super::document::Savepoint;
use super::format::layout;
use super::instant::Instant;
use super::item::unbracketed;
use super::key::{CURRENT_VERSION, Key};
use super::margin;
use super::tag::{DRIFT, PROPOSAL};
use crate::model::Failure;

const SLUG_LENGTH: usize = 48;

#[derive(Clone, Debug)]
pub struct Draft {
    pub instant: Instant,
    fields: BTreeMap<Key, String>,
    pub(super) headline: String,
}

impl Draft {
    /// Blank optional fields are left out, and a syntax proposal is of high importance unless told otherwise.
    pub fn new(
        instant: Instant,
        given: impl IntoIterator<Item = (Key, String)>,
        headline: &str,
    ) -> Result<Self, Failure> {
        let headline = one_line("the headline", headline.strip_prefix("# ").unwrap_or(headline))?;
        let mut fields = BTreeMap::new();
        for (key, value) in given {
            fields.insert(key, one_line(key.name(), &value)?);
        }
        fields.retain(|key, value| key.is_required() || !value.is_empty());
        fields.insert(Key::ProtocolVersion, CURRENT_VERSION.to_owned());
        fields.insert(Key::Timestamp, instant.to_string());
        let mut draft = Self { instant, fields, headline };
        if draft.is_proposal() {
            draft.fields.entry(Key::Importance).or_insert_with(|| "high".to_owned());
        }
        Ok(draft)
    }

    fn has_function(&self, function: &str) -> bool {
        self.fields.get(&Key::Function).is_some_and(|own| unbracketed(own).eq_ignore_ascii_case(function))
    }

    pub fn is_drift(&self) -> bool {
        self.has_function(DRIFT)
    }

    pub fn is_proposal(&self) -> bool {
        self.has_function(PROPOSAL)
    }

    /// Names `earlier` in `influence`, the field for attribution to other savepoints.
    pub fn cite(&mut self, instant: Instant, earlier: Savepoint) {
        let influence = self.fields.entry(Key::Influence).or_default();
        let separator = if influence.is_empty() { "" } else { "; " };
        *influence = format!("{influence}{separator}{instant} ({})", earlier.document.path);
    }

    /// A name such as `2026-03-13__use-one-queue`.
    pub fn file_stem(&self) -> String {
        let lower = self.headline.to_lowercase();
        let words: Vec<&str> =
            lower.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
        let mut slug: String = words.first().unwrap_or(&"savepoint").chars().take(SLUG_LENGTH).collect();
        for word in words.iter().skip(1) {
            if slug.len() + word.len() >= SLUG_LENGTH {
                break;
            }
            slug = format!("{slug}-{word}");
        }
        format!("{}__{slug}", self.instant.date())
    }

    pub fn text(&self) -> Vec<u8> {
        self.lines("", "\n")
    }

    pub(super) fn lines(&self, margin: &str, ending: &str) -> Vec<u8> {
        let fields = self.fields.iter().map(|(key, value)| format!("{}:{value}", key.name()));
        let lines = fields.chain([format!("# {}", self.headline)]).map(String::into_bytes);
        [margin.as_bytes(), &layout(lines, margin.as_bytes(), ending), ending.as_bytes()].concat()
    }
}

fn one_line(what: &str, text: &str) -> Result<String, Failure> {
    let text = String::from_utf8_lossy(margin::trim(text.as_bytes()));
    if text.contains(|c: char| (c.is_control() && c != '\t') || matches!(c, '\u{2028}' | '\u{2029}')) {
        return Err(Failure::cannot_run(format!("{what} must be one line, without control characters")));
    }
    Ok(text.into_owned())
}
