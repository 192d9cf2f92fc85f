//! The ids of tickets, events and OUTBOX entries.

use std::fmt;
use std::hash::{Hash, Hasher};

use serde::{Serialize, Serializer};

/// `T-7`, `t-007` and `T-007` are one id. It is shown with the padding that it was written with.
#[derive(Clone, Debug, Eq)]
pub struct Id {
    pub prefix: String,
    pub number: u64,
    /// The digits that padding brings it to.
    width: usize,
}

impl Id {
    pub fn parse(text: &str) -> Option<Self> {
        let (prefix, digits) = text.rsplit_once('-')?;
        let named = prefix.starts_with(|c: char| c.is_ascii_alphanumeric())
            && prefix.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
            && prefix.contains(|c: char| c.is_ascii_alphabetic());
        let number = number(digits).filter(|_| named)?;
        Some(Self { prefix: prefix.to_ascii_uppercase(), number, width: digits.len() })
    }

    /// The id after the highest of `taken` that has `prefix`, padded as that one is.
    pub fn next(prefix: &str, taken: impl IntoIterator<Item = Self>) -> Self {
        match taken.into_iter().filter(|id| id.prefix == prefix).max_by_key(|id| id.number) {
            Some(last) => Self { number: last.number + 1, ..last },
            None => Self { prefix: prefix.to_owned(), number: 1, width: 3 },
        }
    }

    /// Uses this value as a counter.
    pub fn take(&mut self) -> Self {
        let taken = self.clone();
        self.number += 1;
        taken
    }

    /// Every id that stands as a word in `text`.
    pub fn all_in(text: &str) -> impl Iterator<Item = Self> {
        text.split(|c: char| !c.is_ascii_alphanumeric() && c != '-').filter_map(Self::parse)
    }
}

/// Short enough that adding one never overflows.
pub(super) fn number(digits: &str) -> Option<u64> {
    (digits.len() <= 18 && digits.bytes().all(|byte| byte.is_ascii_digit())).then(|| digits.parse().ok())?
}

impl PartialEq for Id {
    fn eq(&self, other: &Self) -> bool {
        self.number == other.number && self.prefix == other.prefix
    }
}

impl Hash for Id {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (&self.prefix, self.number).hash(state);
    }
}

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{}-{:0width$}", self.prefix, self.number, width = self.width))
    }
}

impl Serialize for Id {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
