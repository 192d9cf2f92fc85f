//! What can be wrong with a savepoint.

use serde::{Serialize, Serializer};

use super::tag::Spot;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Error,
    Warning,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rule {
    MissingField,
    EmptyField,
    KeyCase,
    DuplicateKey,
    CrowdedLine,
    MissingHeadline,
    ExtraHeadline,
    StrayText,
    UnclosedTag,
    InvalidTimestamp,
    TimestampNotUtc,
    UnsupportedVersion,
    InvalidImportance,
    DriftUncited,
    ProposalImportance,
    ProposalUnrecorded,
    UnknownKey,
    FieldTooNew,
    TagCase,
    TagLayout,
    HeadlineNotLast,
    LegacyDriftUncited,
    DriftNotLatest,
    ProposalUnnamed,
    Version2Form,
}

impl Rule {
    /// Scripts match on these names, so they never change.
    pub fn name(self) -> &'static str {
        self.definition().0
    }

    /// Outside a code fence, and without `strict`.
    pub fn level(self) -> Level {
        self.definition().1
    }

    fn definition(self) -> (&'static str, Level) {
        use Level::{Error, Warning};
        match self {
            Self::MissingField => ("missing-field", Error),
            Self::EmptyField => ("empty-field", Error),
            Self::KeyCase => ("key-case", Error),
            Self::DuplicateKey => ("duplicate-key", Error),
            Self::CrowdedLine => ("crowded-line", Error),
            Self::MissingHeadline => ("missing-headline", Error),
            Self::ExtraHeadline => ("extra-headline", Error),
            Self::StrayText => ("stray-text", Error),
            Self::UnclosedTag => ("unclosed-tag", Error),
            Self::InvalidTimestamp => ("invalid-timestamp", Error),
            Self::TimestampNotUtc => ("timestamp-not-utc", Error),
            Self::UnsupportedVersion => ("unsupported-version", Error),
            Self::InvalidImportance => ("invalid-importance", Error),
            Self::DriftUncited => ("drift-uncited", Error),
            Self::ProposalImportance => ("proposal-importance", Error),
            Self::ProposalUnrecorded => ("proposal-unrecorded", Error),
            Self::UnknownKey => ("unknown-key", Warning),
            Self::FieldTooNew => ("field-too-new", Warning),
            Self::TagCase => ("tag-case", Warning),
            Self::TagLayout => ("tag-layout", Warning),
            Self::HeadlineNotLast => ("headline-not-last", Warning),
            Self::LegacyDriftUncited => ("legacy-drift-uncited", Warning),
            Self::DriftNotLatest => ("drift-not-latest", Warning),
            Self::ProposalUnnamed => ("proposal-unnamed", Warning),
            Self::Version2Form => ("v2-form", Warning),
        }
    }
}

impl Serialize for Rule {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

/// `message` and `fix` quote the user's text as it is.
#[derive(Clone, Debug)]
pub struct Finding {
    pub rule: Rule,
    pub spot: Spot,
    pub message: String,
    pub fix: String,
    /// `savepoint fmt` makes this fix.
    pub fixable: bool,
}

impl Finding {
    pub(super) fn new(rule: Rule, spot: Spot, message: impl Into<String>, fix: impl Into<String>) -> Self {
        Self { rule, spot, message: message.into(), fix: fix.into(), fixable: false }
    }

    pub(super) fn fixable(self) -> Self {
        Self { fixable: true, ..self }
    }
}

/// The user's text in quotes, cut short if long.
pub(super) fn quoted(text: &str) -> String {
    match text.char_indices().nth(80) {
        Some((cut, _)) => format!("'{}…'", &text[..cut]),
        None => format!("'{text}'"),
    }
}
