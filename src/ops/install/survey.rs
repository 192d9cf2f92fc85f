//! Reads one of the repository's own hooks, and the scripts that it calls, to learn what running it would hide.
//!
//! Hooks are written in any language, so this goes by words. What it misses is still restored with its owner.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::manager::Manager;

const MOST_SCRIPTS: usize = 32;
const MOST_BYTES: u64 = 256 << 10;
const LAUNCHERS: [&str; 13] =
    [".", "source", "exec", "sh", "bash", "zsh", "node", "python", "python3", "if", "then", "do", "!"];

/// Which unstaged changes a hook takes off the disk while it runs. Each includes those before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Hides {
    #[default]
    Nothing,
    InStagedFiles,
    InTrackedFiles,
    Everything,
}

#[derive(Default)]
pub struct Survey {
    pub hides: Hides,
    /// It is a hook manager's stub, with nothing to run.
    pub is_idle: bool,
    /// The hook, and the scripts that it was seen to call.
    pub scripts: Vec<PathBuf>,
}

struct Surveyor<'a> {
    root: &'a Path,
    name: &'a str,
    found: Survey,
    /// The `package.json` scripts and manager's settings that have been read.
    followed: Vec<String>,
}

/// Surveys `hook`, which git would run as `name` in the working tree at `root`.
pub fn survey(root: &Path, hook: &Path, name: &str) -> Survey {
    let mut surveyor = Surveyor { root, name, found: Survey::default(), followed: Vec::new() };
    surveyor.script(hook);
    if let Some(script) = husky_script(hook, name) {
        if is_off("HUSKY") || !script.is_file() {
            return Survey { is_idle: true, ..Survey::default() };
        }
        surveyor.script(&script);
    }
    surveyor.found
}

fn is_off(switch: &str) -> bool {
    std::env::var_os(switch).is_some_and(|value| value == "0")
}

/// Husky's stubs do nothing but run the script of their name in the folder above.
fn husky_script(hook: &Path, name: &str) -> Option<PathBuf> {
    let is_stub = read(hook)?.lines().skip(1).eq([r#". "$(dirname "$0")/h""#]);
    Some(hook.parent()?.parent()?.join(name)).filter(|_| is_stub)
}

fn read(path: &Path) -> Option<String> {
    path.metadata().ok().filter(|metadata| metadata.is_file() && metadata.len() <= MOST_BYTES)?;
    Some(encoding_rs::UTF_8.decode(&fs::read(path).ok()?).0.into_owned()).filter(|text| !text.contains('\0'))
}

/// A program's name without its folder, its `.js` or its `@version`.
fn program(word: &str) -> &str {
    let name = word.rsplit('/').next().unwrap_or(word);
    name.split('@').next().unwrap_or(name).trim_end_matches(".js")
}

fn hidden_by(words: &[&str]) -> Hides {
    let has = |options: &[&str]| words.iter().any(|word| options.contains(word));
    let hides = |(at, word): (usize, &&str)| match (program(word), &words[at + 1..]) {
        ("lint-staged", _) if has(&["--no-stash", "--no-revert"]) && !has(&["--hide-unstaged"]) => {
            Hides::InStagedFiles
        }
        ("pre-commit" | "pre_commit" | "prek", ["run", ..]) if !has(&["--all-files", "-a", "--files"]) => {
            Hides::InTrackedFiles
        }
        ("lint-staged" | "nano-staged" | "hook-impl", _) => Hides::InTrackedFiles,
        ("git", ["stash", rest @ ..])
            if rest
                .first()
                .is_none_or(|verb| !["list", "show", "create", "pop", "apply", "drop"].contains(verb)) =>
        {
            if has(&["-u", "-ku", "-uk", "--include-untracked", "-a", "--all"]) {
                Hides::Everything
            } else {
                Hides::InTrackedFiles
            }
        }
        ("git", ["checkout" | "restore", .., "." | ":/"]) if !has(&["--staged"]) => Hides::InTrackedFiles,
        ("git", ["reset", ..]) if has(&["--hard"]) => Hides::InTrackedFiles,
        _ => Hides::Nothing,
    };
    words.iter().enumerate().map(hides).max().unwrap_or_default()
}

impl Surveyor<'_> {
    fn script(&mut self, path: &Path) {
        if self.found.scripts.len() == MOST_SCRIPTS || self.found.scripts.iter().any(|seen| seen == path) {
            return;
        }
        let Some(text) = read(path) else { return };
        self.found.scripts.push(path.to_owned());
        if Manager::of(path) == Some(Manager::Lefthook) {
            self.lefthook();
        } else {
            self.commands(&text, path.parent().unwrap_or(self.root));
        }
    }

    fn commands(&mut self, text: &str, folder: &Path) {
        let is_gap = |letter: char| letter.is_whitespace() || "\"',[]".contains(letter);
        let is_remark = |word: &&str| word.starts_with('#') || ["//", "echo", "printf"].contains(word);
        for line in text.lines() {
            for command in line.split([';', '&', '|', '(', ')', '`']) {
                let all: Vec<&str> = command.split(is_gap).filter(|word| !word.is_empty()).collect();
                let words = &all[..all.iter().position(is_remark).unwrap_or(all.len())];
                self.command(words, folder);
                if all.get(words.len()).is_some_and(|word| word.starts_with(['#', '/'])) {
                    break;
                }
            }
        }
    }

    fn command(&mut self, words: &[&str], folder: &Path) {
        self.found.hides = self.found.hides.max(hidden_by(words));
        if words.windows(2).any(|pair| program(pair[0]) == "lefthook" && pair[1] == "run") {
            self.lefthook();
        }
        if let Some(at) = words.iter().position(|word| ["npm", "pnpm", "yarn", "bun"].contains(word)) {
            self.package_scripts(&words[at + 1..]);
        }
        let is_prelude =
            |word: &str| LAUNCHERS.contains(&word) || word.starts_with('-') || word.contains('=');
        if let Some(called) =
            words.iter().find(|word| !is_prelude(word)).filter(|word| word.contains(['/', '.']))
        {
            // A variable or a substitution in front nearly always stands for the root or the script's own folder.
            let relative = called
                .strip_prefix('$')
                .and_then(|rest| rest.split_once('/'))
                .map_or(*called, |(_, rest)| rest);
            for start in [self.root, folder] {
                self.script(&start.join(relative.trim_start_matches('/')));
            }
        }
    }

    fn is_new(&mut self, key: &str) -> bool {
        let is_new = !self.followed.iter().any(|seen| seen == key);
        self.followed.extend(is_new.then(|| key.to_owned()));
        is_new
    }

    fn package_scripts(&mut self, names: &[&str]) {
        let manifest =
            read(&self.root.join("package.json")).and_then(|text| serde_json::from_str(&text).ok());
        let manifest: Value = manifest.unwrap_or_default();
        for name in names {
            if let Some(script) = manifest["scripts"][name].as_str().filter(|_| self.is_new(name)) {
                self.commands(script, self.root);
            }
        }
    }

    fn lefthook(&mut self) {
        if is_off("LEFTHOOK") || !self.is_new("lefthook's settings") {
            return;
        }
        if self.name == "pre-commit" {
            self.found.hides = self.found.hides.max(Hides::InStagedFiles);
        }
        for stem in ["lefthook", ".lefthook", ".config/lefthook"] {
            for ending in [".yml", ".yaml", ".json", "-local.yml", "-local.yaml", "-local.json"] {
                let text = read(&self.root.join(format!("{stem}{ending}")));
                let settings: Value =
                    text.and_then(|text| serde_yaml::from_str(&text).ok()).unwrap_or_default();
                self.jobs(&settings[self.name]);
            }
        }
    }

    fn jobs(&mut self, settings: &Value) {
        if let Some(command) = settings["run"].as_str() {
            self.commands(command, self.root);
        }
        let fields = settings.as_object().into_iter().flat_map(|fields| fields.values());
        fields.chain(settings.as_array().into_iter().flatten()).for_each(|inner| self.jobs(inner));
    }
}
