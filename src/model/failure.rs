//! An error meant for its reader: what went wrong, the facts, and the safe way on.

/// Decides the exit code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    /// A guard said no, or a check failed: exit 1.
    Refused,
    /// The command could not do its job: exit 2, like any error that is no `Failure`.
    CannotRun,
}

#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct Failure {
    pub severity: Severity,
    pub message: String,
    /// Printed indented under the message, one to a line.
    pub details: Vec<String>,
    /// A model will do whatever a hint says, so a hint is always safe to follow.
    pub hints: Vec<String>,
}

impl Failure {
    pub fn refused(message: impl Into<String>) -> Self {
        Self { severity: Severity::Refused, message: message.into(), details: Vec::new(), hints: Vec::new() }
    }

    pub fn cannot_run(message: impl Into<String>) -> Self {
        Self { severity: Severity::CannotRun, ..Self::refused(message) }
    }

    pub fn is_refusal(&self) -> bool {
        self.severity == Severity::Refused
    }

    pub fn details(mut self, lines: impl IntoIterator<Item = String>) -> Self {
        self.details.extend(lines);
        self
    }

    pub fn hint(mut self, hint: impl Into<String>) -> Self {
        self.hints.push(hint.into());
        self
    }
}
