//! Follows a shell script down to the plain commands and redirections that it may run.
//!
//! Variables, `cd`, functions, loops and wrappers are followed as far as the text tells. Both sides of a
//! condition count. Nesting and total work are bounded, so no input overflows the stack or takes long.

mod builtins;
mod documents;
mod expand;
mod listings;
mod output;
mod syntax;
mod wrappers;

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::Word;

#[derive(Clone, Debug, Default)]
pub struct Script {
    pub steps: Vec<Step>,
    pub reading: Reading,
}

/// How much of a script the steps cover.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reading {
    #[default]
    Whole,
    /// The parser met syntax that it does not know, so steps may be missing or misread.
    Doubtful,
    /// The script is too large or too deeply nested, and only its start was followed.
    Abandoned,
}

#[derive(Clone, Debug)]
pub enum Step {
    Run(Invocation),
    Redirect { target: Word, cwd: PathBuf, append: bool, content: Option<Word>, inside_run: bool },
}

impl Step {
    /// Whether it belongs to the command of a `saiguard run`.
    pub fn is_inside_run(&self) -> bool {
        match self {
            Self::Run(Invocation { inside_run, .. }) | Self::Redirect { inside_run, .. } => *inside_run,
        }
    }
}

/// One program with its arguments, out of any wrappers.
#[derive(Clone, Debug)]
pub struct Invocation {
    /// Without its folder, if it is an installed program.
    pub program: String,
    pub args: Vec<Word>,
    pub cwd: PathBuf,
    /// Standard input, where the script spells it out.
    pub input: Option<Word>,
    pub input_file: Option<Word>,
    /// What it prints, where that can be told.
    pub(super) output: Option<Word>,
    /// The steps after it are all that it does.
    pub(super) followed: bool,
    inside_run: bool,
    variables: Variables,
    /// The words of its wrappers, then the program as typed.
    leading: Vec<Word>,
}

type Variables = Rc<BTreeMap<Rc<str>, Rc<[Word]>>>;

impl Invocation {
    /// What the script has set a variable to.
    pub fn variable(&self, name: &str) -> Option<&Word> {
        self.variables.get(name)?.first()
    }

    /// Whether the first word names a file to run. One that does not may be anything, such as a password.
    pub(super) fn exists(&self) -> bool {
        let Some(typed) = self.leading.last() else { return false };
        if typed.text().contains('/') {
            return typed.path_from(&self.cwd).is_file();
        }
        let file = [self.program.as_str(), std::env::consts::EXE_SUFFIX].concat();
        let search_path = std::env::var_os("PATH").unwrap_or_default();
        std::env::split_paths(&search_path).any(|folder| folder.join(&file).is_file())
    }

    /// Whether the command, or one of its wrappers, starts with these words.
    pub(super) fn begins_with(&self, words: &str) -> bool {
        let bare = |word: &str| word.trim_start_matches("./").to_owned();
        let wanted: Vec<String> = words.split_whitespace().map(bare).collect();
        let typed =
            self.leading.iter().chain(&self.args).take(self.leading.len() + wanted.len().saturating_sub(1));
        let typed: Vec<String> = typed.map(|word| bare(word.text())).collect();
        !wanted.is_empty() && typed.windows(wanted.len()).any(|window| window == wanted)
    }
}

impl Script {
    pub fn parse(text: &str, cwd: &Path, root: &Path) -> Self {
        let mut shell = Shell::new(cwd, root);
        shell.source(text, &Input::default());
        shell.script
    }

    pub fn of_argv(argv: &[OsString], cwd: &Path, root: &Path) -> Self {
        let mut shell = Shell::new(cwd, root);
        shell.run(argv.iter().map(|arg| Word::literal(arg.to_string_lossy())).collect(), &Input::default());
        shell.script
    }

    /// A script that `caller` starts in `cwd`, as git does for an alias.
    pub fn started_by(caller: &Invocation, text: &str, arguments: &[Word], cwd: &Path, root: &Path) -> Self {
        let mut shell = Shell::new(cwd, root);
        shell.scope.variables = caller.variables.clone();
        shell.scope.arguments = arguments.into();
        shell.source(text, &Input::default());
        shell.script
    }
}

/// What a subshell inherits, and cannot change for its parent.
#[derive(Clone, Default)]
struct Scope {
    cwd: PathBuf,
    /// What `cd -` and `popd` return to.
    previous: Option<Rc<Path>>,
    pushed: Rc<Vec<PathBuf>>,
    variables: Variables,
    arguments: Rc<[Word]>,
    inside_run: bool,
}

#[derive(Clone, Default)]
struct Input {
    text: Option<Word>,
    file: Option<Word>,
}

/// What is known of a finished command.
#[derive(Clone, Default)]
struct Outcome {
    succeeded: Option<bool>,
    output: Option<Word>,
}

impl Outcome {
    fn printing(output: Word) -> Self {
        Self { succeeded: None, output: Some(output) }
    }
}

struct Shell<'a> {
    root: &'a Path,
    script: Script,
    scope: Scope,
    /// The bodies of functions and aliases.
    functions: BTreeMap<String, Rc<str>>,
    documents: Vec<documents::Document>,
    depth: usize,
    /// The work still allowed, in about the time that one byte of script takes.
    fuel: usize,
}

impl<'a> Shell<'a> {
    const DEEPEST: usize = 64;
    const FUEL: usize = 32 << 20;
    /// What a syntax node or a word costs, beyond its text.
    const STEP: usize = 128;
    const MOST_VARIABLES: usize = 256;

    fn new(cwd: &Path, root: &'a Path) -> Self {
        Self {
            root,
            script: Script::default(),
            scope: Scope { cwd: cwd.to_owned(), ..Scope::default() },
            functions: BTreeMap::new(),
            documents: Vec::new(),
            depth: 0,
            fuel: Self::FUEL,
        }
    }

    fn note(&mut self, reading: Reading) {
        self.script.reading = self.script.reading.max(reading);
    }

    fn spend(&mut self, bytes: usize) -> bool {
        self.fuel = self.fuel.saturating_sub(bytes + Self::STEP);
        if self.fuel == 0 {
            self.note(Reading::Abandoned);
        }
        self.fuel > 0
    }

    /// Every recursion passes through here.
    fn nested<T: Default>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        if self.depth == Self::DEEPEST || !self.spend(0) {
            self.note(Reading::Abandoned);
            return T::default();
        }
        self.depth += 1;
        let result = work(self);
        self.depth -= 1;
        result
    }

    fn subshell<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let scope = self.scope.clone();
        let result = work(self);
        self.scope = scope;
        result
    }

    /// Follows code that may not run. Whatever it changes is unknown afterwards.
    fn branch(&mut self, work: impl FnOnce(&mut Self)) {
        let before = self.scope.clone();
        work(self);
        self.forget_changes_since(&before);
    }

    fn forget_changes_since(&mut self, before: &Scope) {
        if self.scope.cwd != before.cwd {
            self.scope.cwd = super::word::unknown_folder();
        }
        if !Rc::ptr_eq(&self.scope.variables, &before.variables) {
            for (name, value) in Rc::make_mut(&mut self.scope.variables) {
                if !before.variables.get(name).is_some_and(|old| Rc::ptr_eq(old, value)) {
                    *value = [Word::unknown()].into();
                }
            }
        }
    }

    fn set(&mut self, name: &str, value: Vec<Word>) {
        self.spend(self.scope.variables.len() * 4);
        if self.scope.variables.len() < Self::MOST_VARIABLES || self.scope.variables.contains_key(name) {
            Rc::make_mut(&mut self.scope.variables).insert(name.into(), value.into());
        }
    }
}
