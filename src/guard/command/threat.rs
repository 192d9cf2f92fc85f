//! What a script would do to uncommitted work, whoever owns it.

use crate::model::{AgentName, RepoPath};
use crate::shell::{Incoming, Paths, Pattern, Tracking, Word};

/// One step of a script that the guard must weigh, or that changes what later steps would hit.
#[derive(Clone, Debug)]
pub struct Threat {
    /// The command in a few words, such as "git stash".
    pub command: String,
    pub act: Act,
}

#[derive(Clone, Debug)]
pub enum Act {
    Files {
        harm: Harm,
        paths: Paths,
        scope: Scope,
    },
    /// Commits the index, if `staged`, and the working content of the tracked files in `paths`.
    Commit {
        staged: bool,
        paths: Option<Paths>,
        amends: bool,
        hooks_off: bool,
    },
    /// Takes every tracked change off the disk while it runs.
    Autostash,
    ChangeBranch,
    /// Moves the current branch to this revision.
    Rewind(String),
    Stash(StashStep),
    UseName(AgentName),
    CommitAll,
    /// `saiguard claim`, with `--from` or without.
    Claim {
        paths: Vec<RepoPath>,
        from: Option<AgentName>,
        /// It takes all of these paths for the caller, and not some lines or paths that only the run knows.
        whole: bool,
    },
    Uninstall,
    /// The script is past the limits of the parser.
    Unreadable,

    Unstage(Paths),
    /// `git add --intent-to-add`
    Track(Paths),
    Move {
        from: RepoPath,
        to: RepoPath,
    },
    /// `saiguard commit`
    CommitOwn,
}

/// Each number is a position in the stash, 0 being the newest.
#[derive(Clone, Copy, Debug)]
pub enum StashStep {
    Push,
    Apply(usize),
    Pop(usize),
    Drop(usize),
    /// Drops every entry, or one that is known only at run time.
    DropAny,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Harm {
    /// Git puts back an earlier version, or cleans the file away.
    Discard,
    Delete,
    Overwrite,
    Hide,
    Stage,
    Commit,
}

/// Which changes a command reaches in the files that it names.
#[derive(Clone, Debug)]
pub enum Scope {
    All,
    /// All, in files that exist.
    Existing(Tracking),
    /// All, in files that the index has and the working tree lacks.
    Missing,
    /// Those that the new content lacks.
    Dropped(Incoming),
    /// Those that this diff shows.
    ShownBy(Word),
    /// All, in files that the index or HEAD has, or else this revision.
    Tracked(Option<String>),
    /// All, in files that this revision has.
    HeldBy(String),
    /// Those that the index lacks.
    Unstaged(Tracking),
    Staged,
    /// All, in files with a staged change or a conflict.
    Merging,
    /// All, in untracked files. Those in untracked folders count only with `folders`.
    Cleaned {
        folders: bool,
        except: Vec<Pattern>,
        /// If given, a file counts only where one of these matches its name or a folder's.
        only: Option<Vec<Pattern>>,
    },
}

impl Act {
    /// Whether it could be refused. The others only matter to a later step.
    pub fn needs_verdict(&self) -> bool {
        !matches!(
            self,
            Self::Unstage(_)
                | Self::Track(_)
                | Self::CommitOwn
                | Self::Stash(StashStep::Push | StashStep::Apply(_) | StashStep::Pop(_))
        )
    }

    pub fn depends_on_index(&self) -> bool {
        match self {
            Self::Files { scope, .. } => !matches!(
                scope,
                Scope::All | Scope::Dropped(_) | Scope::ShownBy(_) | Scope::Existing(Tracking::Any)
            ),
            act => matches!(act, Self::Commit { .. }),
        }
    }
}
