//! What the tracker keeps of a command while it is open.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;

use serde::{Deserialize, Serialize};

use super::{Action, GitCall, Incoming, Paths, Reading, Script, Step, Surroundings, Survey, Word};
use crate::model::RepoPath;

/// What a command is known to do to one path. Where it does several things, the greatest counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Effect {
    /// It only reformats, so every line keeps its owner.
    Formats,
    /// It writes content of the agent's making.
    Writes,
    /// It writes content that exists elsewhere, as `cp` and `git apply` do.
    Copies,
    /// It brings a file here from under another name.
    Moves,
    /// Git writes a version that the command picks, as in `git checkout main -- file`.
    ChecksOut,
    /// Git rewrites the file from what it has stored, as in `git stash pop`. Returning lines keep their owners.
    Restores,
}

impl Effect {
    /// Whether the content is the command's own doing.
    pub fn writes(self) -> bool {
        matches!(self, Self::Writes | Self::Copies | Self::Moves)
    }

    /// Whether the content is git's.
    pub fn restores(self) -> bool {
        self >= Self::ChecksOut
    }
}

/// Where a command takes changes from that it leaves uncommitted. They are not its runner's.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Import {
    /// Other commits, as in a squash merge.
    Commits,
    LatestStash,
    /// A stash that is known to change just these paths, in their printable form.
    Stashed(BTreeSet<String>),
    Anywhere,
}

/// What a command may change. The ledger stores it while the command is open.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Footprint {
    /// The command changes no file in the working tree.
    pub read_only: bool,
    /// Every step that may write is a git command that restores files, or commits them.
    pub only_restores: bool,
    /// Some step runs code that we cannot see, such as a test suite. A new line in a file that the command
    /// formats may then be from that, or have been saved by someone else meanwhile.
    pub runs_unknown: bool,
    pub import: Option<Import>,
    /// A few words for reports, such as "git stash". Never arguments, which may hold secrets.
    pub label: String,
    /// Keyed by the printable form of a path, which JSON can hold whatever its bytes.
    files: BTreeMap<String, BTreeSet<Effect>>,
    folders: BTreeMap<String, BTreeSet<Effect>>,
    sets: Vec<(Paths, Effect)>,
}

impl Footprint {
    /// Looks at the disk for wildcards and folders, so it must be called before the command runs.
    pub fn of_script(script: &str, surroundings: &Surroundings) -> Self {
        Self::of(&Script::parse(script, surroundings.cwd, surroundings.root), surroundings)
    }

    pub fn of_argv(argv: &[OsString], surroundings: &Surroundings) -> Self {
        Self::of(&Script::of_argv(argv, surroundings.cwd, surroundings.root), surroundings)
    }

    fn of(script: &Script, surroundings: &Surroundings) -> Self {
        let trusted = script.reading == Reading::Whole;
        let mut footprint = Self { read_only: trusted, only_restores: trusted, ..Self::default() };
        let mut survey = Survey::new(*surroundings);
        let mut label_weight = None;
        for step in &script.steps {
            // `saiguard run` reports its own command, which a second report here would contradict.
            if step.is_inside_run() {
                continue;
            }
            survey.take_in(step);
            survey.touches.retain(|touch| !matches!(touch.action, Action::Stage(_)));
            let writes = survey.open_ended || !survey.touches.is_empty();
            footprint.read_only &= !writes;
            footprint.runs_unknown |= survey.open_ended;
            if let Some(import) = import_by(step) {
                footprint.import = Some(if footprint.import.is_some() { Import::Anywhere } else { import });
            }
            // A commit writes files only through its hooks, which are observed by themselves.
            footprint.only_restores &= (!survey.open_ended
                || git_call(step).is_some_and(|git| git.verb.text() == "commit"))
                && survey.touches.iter().all(|touch| matches!(touch.action, Action::Restore));
            // The label goes to the step most likely to have made work vanish.
            let removes =
                survey.touches.iter().any(|touch| matches!(touch.action, Action::Restore | Action::Remove));
            let is_command = matches!(step, Step::Run(_));
            let weight = Some((removes, writes && is_command, is_command, !survey.touches.is_empty()));
            if weight > label_weight {
                label_weight = weight;
                footprint.label.clone_from(&survey.label);
            }
            for touch in survey.touches.drain(..).filter(|touch| touch.certain) {
                match touch.action {
                    Action::Restore => footprint.add(touch.paths, survey.manner.max(Effect::ChecksOut)),
                    _ if !trusted => {}
                    Action::Format => footprint.add(touch.paths, Effect::Formats),
                    // Content that an earlier step spelled out is the script's own, however it gets there.
                    Action::Replace(Incoming::Text(text)) if text.known().is_some() => {
                        footprint.add(touch.paths, Effect::Writes);
                    }
                    _ => footprint.add(touch.paths, survey.manner.min(Effect::Moves)),
                }
            }
        }
        footprint.only_restores &= !footprint.read_only;
        footprint
    }

    fn add(&mut self, paths: Paths, effect: Effect) {
        let (map, path) = match paths {
            Paths::File(path) => (&mut self.files, path),
            Paths::Tree(path) => (&mut self.folders, path),
            set => return self.sets.push((set, effect)),
        };
        map.entry(path.to_string()).or_default().insert(effect);
    }

    fn effects_on(&self, path: &RepoPath) -> BTreeSet<Effect> {
        let folders = std::iter::successors(Some(path.clone()), RepoPath::parent);
        (self.files.get(&path.to_string()).into_iter())
            .chain(folders.filter_map(|folder| self.folders.get(&folder.to_string())))
            .flatten()
            .chain(self.sets.iter().filter(|(set, _)| set.contains(path)).map(|(_, effect)| effect))
            .copied()
            .collect()
    }

    /// `None` if the command is not known to write `path`.
    pub fn effect_on(&self, path: &RepoPath) -> Option<Effect> {
        self.effects_on(path).pop_last()
    }

    /// Whether `effect` is among all that it does to `path`.
    pub fn does(&self, effect: Effect, path: &RepoPath) -> bool {
        self.effects_on(path).contains(&effect)
    }

    /// Whether changes that the command imports can reach `path`.
    pub fn may_import(&self, path: &RepoPath) -> bool {
        let Some(import) = &self.import else { return false };
        let effects = self.effects_on(path);
        let greatest = effects.last().copied();
        let takes_in = greatest.is_none_or(|effect| effect >= Effect::Copies);
        let Import::Stashed(paths) = import else { return takes_in };
        // Git follows a rename, so a stash can also reach a file that it does not name.
        let may_follow = greatest.is_some_and(Effect::restores) && !effects.contains(&Effect::Writes);
        takes_in && (paths.contains(&path.to_string()) || (may_follow && !paths.is_empty()))
    }
}

fn git_call(step: &Step) -> Option<GitCall> {
    if let Step::Run(command) = step { GitCall::of(command) } else { None }
}

fn import_by(step: &Step) -> Option<Import> {
    let git = git_call(step)?;
    let has = |wanted: &[&str]| git.args.iter().any(|word| wanted.contains(&word.text()));
    let names_stash = |word: &Word| word.text() == "stash" || word.text().contains("stash@");
    match git.verb.text() {
        "stash" if has(&["pop", "apply", "branch", "show"]) => {
            let operands = git.args.iter().filter(|word| !word.text().starts_with('-')).count();
            Some(if operands == 1 { Import::LatestStash } else { Import::Anywhere })
        }
        "stash" => None,
        _ if git.args.iter().any(names_stash) => Some(Import::Anywhere),
        "merge" | "pull" | "cherry-pick" | "revert" if has(&["--squash", "--no-commit", "-n"]) => {
            Some(Import::Commits)
        }
        _ => None,
    }
}
