//! What the tracker keeps of a command while it is open.

use std::collections::BTreeMap;
use std::ffi::OsString;

use serde::{Deserialize, Serialize};

use super::{Action, GitCall, Paths, Reading, Script, Step, Surroundings, Survey, Word};
use crate::model::RepoPath;

/// What a command is known to do to one path. Where it does several things, the greatest counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Effect {
    /// It only reformats, so every line keeps its owner.
    Formats,
    /// It writes content of the agent's making.
    Writes,
    /// Git rewrites the file from what it has stored, as in `git stash pop`. Returning lines keep their owners.
    Restores,
}

/// What a command may change. The ledger stores it while the command is open.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Footprint {
    /// The command changes no file in the working tree.
    pub read_only: bool,
    /// Every step that may write is a git command that restores files.
    pub only_restores: bool,
    /// Some step runs code that we cannot see, such as a test suite. A new line in a file that the command
    /// formats may then be from that, or have been saved by someone else meanwhile.
    pub runs_unknown: bool,
    /// It leaves changes from a stash or from other commits uncommitted, and they are not its runner's.
    pub imports_work: bool,
    /// A few words for reports, such as "git stash". Never arguments, which may hold secrets.
    pub label: String,
    /// Keyed by the printable form of a path, which JSON can hold whatever its bytes.
    files: BTreeMap<String, Effect>,
    folders: BTreeMap<String, Effect>,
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
            footprint.imports_work |= imports_work(step);
            footprint.only_restores &= !survey.open_ended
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
                    Action::Restore => footprint.add(touch.paths, Effect::Restores),
                    _ if !trusted => {}
                    Action::Format => footprint.add(touch.paths, Effect::Formats),
                    _ => footprint.add(touch.paths, Effect::Writes),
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
        map.entry(path.to_string()).and_modify(|known| *known = effect.max(*known)).or_insert(effect);
    }

    /// `None` if the command is not known to write `path`.
    pub fn effect_on(&self, path: &RepoPath) -> Option<Effect> {
        let folders = std::iter::successors(Some(path.clone()), RepoPath::parent);
        (self.files.get(&path.to_string()).into_iter())
            .chain(folders.filter_map(|folder| self.folders.get(&folder.to_string())))
            .chain(self.sets.iter().filter(|(set, _)| set.contains(path)).map(|(_, effect)| effect))
            .max()
            .copied()
    }
}

fn imports_work(step: &Step) -> bool {
    let Step::Run(command) = step else { return false };
    GitCall::of(command).is_some_and(|git| {
        let mut words = git.args.iter().map(Word::text);
        match git.verb.text() {
            "stash" => words.any(|word| matches!(word, "pop" | "apply" | "branch")),
            "merge" | "pull" | "cherry-pick" | "revert" => {
                words.any(|word| matches!(word, "--squash" | "--no-commit" | "-n"))
            }
            _ => words.any(|word| word == "stash" || word.contains("stash@")),
        }
    })
}
