//! The fields and versions that the specification defines.

pub(super) const VERSIONS: [&str; 3] = ["3.0", "3.1", "3.2"];
pub(super) const CURRENT_VERSION: &str = "3.2";
pub const IMPORTANCES: [&str; 3] = ["high", "medium", "low"];

/// Declared in canonical order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Key {
    ProtocolVersion,
    Category,
    Function,
    Timestamp,
    Project,
    Keywords,
    Context,
    Importance,
    Confidence,
    Influence,
}

impl Key {
    pub const ALL: [Self; 10] = [
        Self::ProtocolVersion,
        Self::Category,
        Self::Function,
        Self::Timestamp,
        Self::Project,
        Self::Keywords,
        Self::Context,
        Self::Importance,
        Self::Confidence,
        Self::Influence,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::ProtocolVersion => "protocol_version",
            Self::Category => "category",
            Self::Function => "function",
            Self::Timestamp => "timestamp",
            Self::Project => "project",
            Self::Keywords => "keywords",
            Self::Context => "context",
            Self::Importance => "importance",
            Self::Confidence => "confidence",
            Self::Influence => "influence",
        }
    }

    /// In any letter case.
    pub(super) fn named(name: &[u8]) -> Option<Self> {
        Self::ALL.into_iter().find(|key| name.eq_ignore_ascii_case(key.name().as_bytes()))
    }

    /// The key that `name` is most likely a slip for.
    pub(super) fn nearest(name: &str) -> Option<Self> {
        if name.len() > 32 {
            return None;
        }
        let likeness = |key: Self| {
            let is_part = name.len() > 3 && (key.name().contains(name) || name.contains(key.name()));
            strsim::normalized_damerau_levenshtein(name, key.name()) + if is_part { 0.5 } else { 0.0 }
        };
        let scored = Self::ALL.into_iter().map(|key| (key, likeness(key)));
        scored.max_by(|a, b| a.1.total_cmp(&b.1)).filter(|(_, score)| *score >= 0.5).map(|(key, _)| key)
    }

    pub(super) fn is_required(self) -> bool {
        self <= Self::Timestamp
    }

    /// The version that introduced this field.
    pub(super) fn since(self) -> &'static str {
        match self {
            Self::Project | Self::Keywords => "3.1",
            Self::Context => "3.2",
            _ => "3.0",
        }
    }

    /// What to write after the colon.
    pub(super) fn example(self) -> &'static str {
        match self {
            Self::ProtocolVersion => CURRENT_VERSION,
            Self::Category => "<the domain, such as decision>",
            Self::Function => "<the purpose, such as declaration>",
            Self::Timestamp => "<the time in UTC, as YYYY-MM-DDThh:mm:ssZ>",
            _ => "<value>",
        }
    }
}
