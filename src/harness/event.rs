//! What any coding agent can report, and what we can answer.

use std::path::PathBuf;

use sha2::{Digest, Sha256};

use super::FileEdit;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Event {
    /// The host's own name for the hook.
    pub hook: String,
    /// The host's id for the conversation. A subagent has one of its own.
    pub conversation: String,
    /// The conversation that started this subagent.
    pub parent: Option<String>,
    /// The kind of subagent, as the user's configuration names it.
    pub role: Option<String>,
    /// Where the tool runs. Empty or relative if the payload does not say: then from the hook's directory.
    pub cwd: PathBuf,
    pub happening: Happening,
    /// Whether text in the reply reaches the model.
    pub listens: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Happening {
    /// `continues`: it takes the place of a conversation that was cleared or compacted.
    Started {
        continues: bool,
    },
    TurnStarted,
    Before(Call),
    /// `enclosing` is a call that ends with this one and gets no after-event of its own.
    After {
        call: Call,
        enclosing: Option<String>,
    },
    /// The tool has returned, but its command runs on.
    Backgrounded(Call),
    /// These calls are over, whether or not they ran.
    Settled(Vec<String>),
    TurnEnded,
    /// `replaced`: another conversation may be about to take its place.
    Ended {
        replaced: bool,
    },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Call {
    /// The same before and after the call.
    pub id: String,
    pub action: Action,
}

impl Call {
    /// Without an id from the host, a command is known by its text. An edit is known by its paths,
    /// since the user may alter it between the two events.
    pub(super) fn new(id: Option<String>, action: Action) -> Self {
        let id = id.unwrap_or_else(|| {
            let mut hash = Sha256::new();
            match &action {
                Action::Shell(script) => hash.update(script),
                Action::Edit(files) => {
                    for file in files {
                        hash.update(file.path.as_os_str().as_encoded_bytes());
                    }
                }
            }
            let digest = hash.finalize();
            format!("{:x}", digest.first_chunk().copied().map_or(0, u64::from_be_bytes))
        });
        Self { id, action }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Action {
    Edit(Vec<FileEdit>),
    Shell(String),
}

/// From least to most pressing. There is no "allow": it would skip the user's own permission prompt.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reply {
    #[default]
    Nothing,
    Tell(String),
    /// The user decides. Where the host cannot ask, the call goes ahead.
    Ask(String),
    Deny(String),
}

impl Reply {
    /// One reply for two working trees: the more pressing, or both messages.
    pub fn joined(self, other: Self) -> Self {
        match (self, other) {
            (Self::Tell(first), Self::Tell(second)) => Self::Tell(format!("{first}\n{second}")),
            (first, second) => first.max(second),
        }
    }
}
