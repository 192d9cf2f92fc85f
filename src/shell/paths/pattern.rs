//! Wildcards, as the shell, git and other tools read them.

use std::sync::OnceLock;

use globset::{GlobBuilder, GlobMatcher};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Dialect {
    /// `*` stays inside one folder.
    Shell,
    /// As `Shell`, with `{a,b}`: what tools that expand their own arguments accept.
    Tool,
    /// `*` also matches `/`, as in a pathspec or `find -path`.
    Loose,
}

/// A wildcard pattern, compiled when it is first used.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Pattern {
    text: String,
    dialect: Dialect,
    any_case: bool,
    #[serde(skip)]
    matcher: OnceLock<Option<GlobMatcher>>,
}

impl Pattern {
    /// No file name is this long, and the matcher cannot be built for a pattern of any size.
    const LONGEST: usize = 1024;

    pub fn new(text: &str, dialect: Dialect) -> Self {
        Self { text: text.to_owned(), dialect, any_case: false, matcher: OnceLock::new() }
    }

    pub fn in_any_case(self, any_case: bool) -> Self {
        Self { any_case, ..self }
    }

    pub fn matches(&self, name: &str) -> bool {
        let plain = |text: &str| !self.any_case && !text.contains(['*', '?', '[', '{', '\\']);
        let one_star = self.text.split_once('*').filter(|(start, end)| plain(start) && plain(end));
        if let Some((start, end)) = one_star {
            let middle = name.strip_prefix(start).and_then(|rest| rest.strip_suffix(end));
            return middle.is_some_and(|middle| self.dialect == Dialect::Loose || !middle.contains('/'));
        }
        name == self.text
            || (!plain(&self.text)
                && self
                    .matcher
                    .get_or_init(|| self.compile())
                    .as_ref()
                    .is_some_and(|glob| glob.is_match(name)))
    }

    /// Whether `name` is this very text. Git tries that first, so `[id]` also names a folder called so.
    pub fn spells(&self, name: &str) -> bool {
        let text = self.text.trim_end_matches('/');
        text == name || (self.any_case && text.eq_ignore_ascii_case(name))
    }

    fn compile(&self) -> Option<GlobMatcher> {
        if self.text.len() > Self::LONGEST || self.text.matches('{').count() > 16 {
            return None;
        }
        let text = match self.dialect {
            Dialect::Tool => self.text.clone(),
            _ => self.text.replace("\\{", "{").replace("\\}", "}").replace('{', "\\{").replace('}', "\\}"),
        };
        let glob = GlobBuilder::new(&text)
            .literal_separator(self.dialect != Dialect::Loose)
            .case_insensitive(self.any_case)
            .backslash_escape(true)
            .build();
        Some(glob.ok()?.compile_matcher())
    }
}

/// Splits a pattern into the folders before its first wildcard and the rest.
pub fn split_at_wildcard<'a>(text: &'a str, wildcards: &[char]) -> Option<(&'a str, &'a str)> {
    let first = text.find(wildcards)?;
    Some(text.split_at(text[..first].rfind('/').map_or(0, |slash| slash + 1)))
}
