//! Reads a `find` expression, to tell which paths it acts on without searching.

use serde::{Deserialize, Serialize};

use super::Word;
use super::args::among;
use super::paths::{Dialect, Pattern};

/// Which paths reach one action of an expression.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Search {
    test: Test,
    depths: (usize, usize),
    action: usize,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
enum Test {
    All(Vec<Test>),
    Any(Vec<Test>),
    Not(Box<Test>),
    Name(Pattern),
    Path(Pattern),
    File,
    Folder,
    Prune,
    Action(usize),
    True,
    False,
    /// It depends on more than the name, as `-mtime` does, and is taken to hold.
    Unknown,
}

pub(super) enum FindAction {
    Print,
    Delete,
    Exec(Vec<Word>),
    /// It writes a listing to a file.
    Save,
}

pub(super) struct Find {
    pub starts: Vec<Word>,
    pub actions: Vec<(FindAction, Search)>,
    /// Some paths that the searches select may fail a test that we cannot apply.
    pub inexact: bool,
}

struct Reader<'a> {
    words: &'a [Word],
    actions: Vec<FindAction>,
    depths: (usize, usize),
    inexact: bool,
}

impl Find {
    /// Bounds the nesting, and the copies of the expression that its actions hold.
    const MOST_TESTS: usize = 200;

    pub fn parse(args: &[Word]) -> Option<Self> {
        let args = &args[args.iter().take_while(|word| among("-H -L -P -E", word.text())).count()..];
        let is_start = |word: &&Word| !word.text().starts_with('-') && !among("( !", word.text());
        let (starts, words) = args.split_at(args.iter().take_while(is_start).count());
        if words.len() > Self::MOST_TESTS {
            return None;
        }
        let mut reader = Reader { words, actions: Vec::new(), depths: (0, usize::MAX), inexact: false };
        let mut test = reader.alternatives(0)?;
        if reader.actions.is_empty() {
            test = Test::All(vec![test, reader.act(FindAction::Print)]);
        }
        let search = |action| Search { test: test.clone(), depths: reader.depths, action };
        Some(Self {
            starts: if starts.is_empty() { vec![Word::literal(".")] } else { starts.to_vec() },
            actions: reader
                .actions
                .into_iter()
                .enumerate()
                .map(|(at, action)| (action, search(at)))
                .collect(),
            inexact: reader.inexact,
        })
    }
}

impl<'a> Reader<'a> {
    fn next(&mut self) -> Option<&'a Word> {
        self.words.split_off_first()
    }

    fn skip(&mut self, names: &str) -> bool {
        self.words.first().is_some_and(|word| among(names, word.text())) && self.next().is_some()
    }

    fn alternatives(&mut self, depth: usize) -> Option<Test> {
        let mut any = Vec::new();
        loop {
            let mut all = Vec::new();
            while self.words.first().is_some_and(|word| !among("-o -or )", word.text())) {
                all.push(self.test(depth)?);
            }
            any.push(Test::All(all));
            if !self.skip("-o -or") {
                return Some(Test::Any(any));
            }
        }
    }

    fn act(&mut self, action: FindAction) -> Test {
        self.actions.push(action);
        Test::Action(self.actions.len() - 1)
    }

    fn unknown(&mut self) -> Test {
        self.inexact = true;
        Test::Unknown
    }

    fn test(&mut self, depth: usize) -> Option<Test> {
        // A stored search must stay within the nesting that JSON readers accept.
        let name = self.next().filter(|_| depth < 12)?.text();
        Some(match name {
            "(" => self.alternatives(depth + 1).filter(|_| self.skip(")"))?,
            "!" | "-not" => match self.test(depth + 1)? {
                Test::Unknown => Test::Unknown,
                test => Test::Not(Box::new(test)),
            },
            "-name" | "-iname" | "-path" | "-ipath" | "-wholename" => {
                let pattern =
                    Pattern::new(self.next()?.known()?, Dialect::Loose).in_any_case(name.starts_with("-i"));
                if among("-name -iname", name) { Test::Name(pattern) } else { Test::Path(pattern) }
            }
            "-type" => match self.next()?.text() {
                "f" => Test::File,
                "d" => Test::Folder,
                _ => return None,
            },
            "-mindepth" | "-maxdepth" => {
                let limit = if name == "-mindepth" { &mut self.depths.0 } else { &mut self.depths.1 };
                *limit = self.words.split_off_first()?.text().parse().ok()?;
                Test::True
            }
            "-prune" => Test::Prune,
            // An empty file holds no lines, and an empty folder no files.
            "-false" | "-empty" => Test::False,
            "-a" | "-and" | "-true" | "-depth" | "-xdev" | "-mount" | "-ls" | "-readable" | "-writable" => {
                Test::True
            }
            "-print" | "-print0" => self.act(FindAction::Print),
            "-delete" => self.act(FindAction::Delete),
            "-fprint" | "-fprint0" | "-fls" | "-fprintf" => {
                self.next().map(|_| self.act(FindAction::Save))?
            }
            "-exec" | "-execdir" | "-ok" | "-okdir" => {
                let length = self.words.iter().position(|word| among("; +", word.text()))?;
                let command = self.words.split_off(..=length)?[..length].to_vec();
                // Whether a later action runs depends on this command's exit code.
                self.inexact |= !self.words.is_empty();
                self.act(FindAction::Exec(command))
            }
            "-executable" | "-quit" | "-nouser" | "-nogroup" => self.unknown(),
            "-regex" | "-iregex" => return None,
            _ => self.next().map(|_| self.unknown())?,
        })
    }
}

struct Visit<'a> {
    spelled: &'a str,
    is_folder: bool,
    action: usize,
    acted: bool,
    pruned: bool,
}

impl Search {
    /// Whether the file at `rest` below `start` is selected, or with `contents`, a folder that holds it.
    pub(super) fn selects(&self, start: &str, rest: &str, contents: bool) -> bool {
        let mut spelled = start.to_owned();
        let mut parts = rest.split('/').filter(|part| !part.is_empty());
        for depth in 0..=self.depths.1 {
            let next = parts.next();
            let is_folder = next.is_some();
            let mut visit =
                Visit { spelled: &spelled, is_folder, action: self.action, acted: false, pruned: false };
            if depth >= self.depths.0 {
                self.test.holds(&mut visit);
            }
            if visit.acted && (contents || !is_folder) {
                return true;
            }
            let Some(part) = next.filter(|_| !visit.pruned) else { break };
            spelled = format!("{}/{part}", spelled.trim_end_matches('/'));
        }
        false
    }
}

impl Test {
    fn holds(&self, visit: &mut Visit) -> bool {
        match self {
            Self::All(tests) => tests.iter().all(|test| test.holds(visit)),
            Self::Any(tests) => tests.iter().any(|test| test.holds(visit)),
            Self::Not(test) => !test.holds(visit),
            Self::Name(pattern) => visit
                .spelled
                .trim_end_matches('/')
                .rsplit('/')
                .next()
                .is_some_and(|name| pattern.matches(name)),
            Self::Path(pattern) => pattern.matches(visit.spelled),
            Self::File => !visit.is_folder,
            Self::Folder => visit.is_folder,
            Self::Prune => {
                visit.pruned = true;
                true
            }
            Self::Action(action) => {
                visit.acted |= *action == visit.action;
                true
            }
            Self::True | Self::Unknown => true,
            Self::False => false,
        }
    }
}
