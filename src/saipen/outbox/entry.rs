//! One entry of an OUTBOX, and what its fields mean.

use std::fmt;
use std::ops::Range;

use bstr::{BString, ByteSlice};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    /// As written, such as `PY-001`.
    pub id: String,
    pub title: String,
    /// The heading's line, counted from 1.
    pub line: usize,
    /// From the heading to the next entry.
    pub range: Range<usize>,
    pub fields: Vec<Field>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Field {
    /// In lower case, with `_` for spaces and hyphens.
    pub key: String,
    pub line: usize,
    /// From the bullet to the next field, heading or entry.
    pub range: Range<usize>,
    /// The trimmed text after the key, on the key's own line.
    pub first_line: Range<usize>,
    /// Those bytes.
    pub head: BString,
    /// The lines below the key, exactly as written.
    pub body: BString,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Status {
    Ready,
    Draft,
    Blocked,
    Reviewed,
    Stale,
    /// Any other word, in lower case; empty if the entry has no status.
    Other(String),
}

impl Field {
    /// All its lines, each trimmed, joined by `\n`.
    pub fn text(&self) -> String {
        let lines = [self.head.as_slice()].into_iter().chain(self.body.lines());
        bstr::join("\n", lines.map(<[u8]>::trim_ascii)).trim_ascii().to_str_lossy().into_owned()
    }

    /// The value without its quotes, emphasis or trailing remark, as in `` `c1d04f4` (after the release)``.
    pub fn word(&self) -> String {
        let text = self.text();
        text[first_word_range(text.as_bytes(), 0..text.len())].to_owned()
    }
}

pub(super) fn first_word_range(bytes: &[u8], within: Range<usize>) -> Range<usize> {
    let is_wrapping = |byte: &u8| b"`*\"'".contains(byte);
    let start = within.start + bytes[within.clone()].iter().take_while(|byte| is_wrapping(byte)).count();
    let ends = |byte: &u8| byte.is_ascii_whitespace() || is_wrapping(byte) || b",;(".contains(byte);
    let word = &bytes[start..within.end];
    let word = &word[..word.iter().position(ends).unwrap_or(word.len())];
    start..start + word.strip_suffix(b".").unwrap_or(word).len()
}

impl Entry {
    /// The first field with this key.
    pub fn field(&self, key: &str) -> Option<&Field> {
        self.fields.iter().find(|field| field.key == key)
    }

    /// `None` if the field is absent or blank.
    pub fn text(&self, key: &str) -> Option<String> {
        self.field(key).map(Field::text).filter(|text| !text.is_empty())
    }

    pub fn word(&self, key: &str) -> Option<String> {
        self.field(key).map(Field::word).filter(|word| !word.is_empty())
    }

    /// The items of `[a, b]`, or of a list of indented bullets.
    pub fn list(&self, key: &str) -> Vec<String> {
        let text = self.text(key).unwrap_or_default();
        let items =
            text.strip_prefix('[').and_then(|rest| rest.rsplit_once(']')).map_or(&*text, |(items, _)| items);
        (items.split([',', '\n']))
            .map(|item| item.trim().trim_start_matches("- ").trim_matches(['`', '"', '\'']).to_owned())
            .filter(|item| !item.is_empty())
            .collect()
    }

    pub fn status(&self) -> Status {
        // `ready | draft | blocked` is the template's list of choices, with none made.
        if let Some(choices) = self.text("status").filter(|text| text.starts_with("ready | draft")) {
            return Status::Other(choices);
        }
        let word = self.word("status").unwrap_or_default().to_lowercase();
        let known = [Status::Ready, Status::Draft, Status::Blocked, Status::Reviewed, Status::Stale];
        known.into_iter().find(|status| status.as_str() == word).unwrap_or(Status::Other(word))
    }

    pub fn is_critical(&self) -> bool {
        self.word("critical").is_some_and(|word| matches!(&*word.to_lowercase(), "true" | "yes"))
    }

    /// The commit that the entry says its patch was made on, unchecked: `base_head`, else `source_head`.
    pub fn base(&self) -> Option<String> {
        let names_a_commit =
            |word: &String| !matches!(&*word.to_lowercase(), "no-git" | "none" | "n/a" | "-");
        ["base_head", "source_head"].into_iter().filter_map(|key| self.word(key)).find(names_a_commit)
    }

    /// `PY-1`, `py-001` and `PY-001` are one id.
    pub fn has_id(&self, id: &str) -> bool {
        let parts = |id: &str| {
            let (prefix, number) = id.rsplit_once('-').unwrap_or((id, ""));
            (prefix.to_lowercase(), number.trim_start_matches('0').to_lowercase())
        };
        parts(&self.id) == parts(id)
    }

    pub(super) fn says_the_same_as(&self, other: &Self) -> bool {
        fn content(entry: &Entry) -> impl Iterator<Item = (&str, &BString, &[u8])> {
            let fields = entry.fields.iter().filter(|field| field.key != "status");
            fields.map(|field| (field.key.as_str(), &field.head, field.body.trim_ascii_end()))
        }
        self.id == other.id && self.title == other.title && content(self).eq(content(other))
    }
}

impl Status {
    pub fn as_str(&self) -> &str {
        match self {
            Self::Ready => "ready",
            Self::Draft => "draft",
            Self::Blocked => "blocked",
            Self::Reviewed => "reviewed",
            Self::Stale => "stale",
            Self::Other(word) => word,
        }
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}
