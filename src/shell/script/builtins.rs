//! Commands that change the shell's own state, and commands whose output later ones depend on.

use std::path::Path;
use std::rc::Rc;

use super::expand::with_escapes_read;
use super::{Input, Invocation, Outcome, Shell, Step, listings};
use crate::shell::args::among;
use crate::shell::table::{Does, look_up};
use crate::shell::word::{Source, is_known, joined, unknown_folder};
use crate::shell::{Args, GitCall, Tracking, Word};

impl Shell<'_> {
    /// `None` if `program` is no builtin or function.
    pub(super) fn builtin(&mut self, program: &str, words: &[Word], input: &Input) -> Option<Outcome> {
        if let Some(body) = self.functions.remove(program) {
            // While it is out of the table, a function that calls its own name reaches the program.
            let arguments = std::mem::replace(&mut self.scope.arguments, words.into());
            let outcome = self.source(&body, input);
            self.scope.arguments = arguments;
            self.functions.insert(program.to_owned(), body);
            return Some(outcome);
        }
        match program {
            "true" | "false" => return Some(Outcome { succeeded: Some(program == "true"), output: None }),
            "cd" | "pushd" | "popd" => return Some(self.change_folder(program, &Args::parse(words, ""))),
            "eval" => return Some(self.source(&joined(words, " "), input)),
            "trap" => self.branch(|shell| drop(shell.source(words.first().map_or("", Word::text), input))),
            "shift" => self.scope.arguments = self.scope.arguments.get(1..).unwrap_or_default().into(),
            "alias" => {
                for (name, text) in words.iter().filter_map(|word| word.text().split_once('=')) {
                    self.functions.insert(name.to_owned(), format!("{text} \"$@\"").into());
                }
            }
            "read" | "mapfile" | "readarray" => {
                let names = Args::parse(words, "-d -p -n -u").operands;
                let listing = input.text.as_ref().map(|text| match text.listing() {
                    Some(_) if names.len() == 1 => text.clone(),
                    // Any of the columns may be the name.
                    _ => text.filtered(),
                });
                for name in &names {
                    self.set(name.text(), vec![listing.clone().unwrap_or_else(Word::unknown)]);
                }
            }
            "export" | "unset" | "local" | "declare" => {}
            _ => return None,
        }
        Some(Outcome::default())
    }

    fn change_folder(&mut self, program: &str, args: &Args) -> Outcome {
        let cwd = self.scope.cwd.clone();
        let target = match args.operands.first() {
            _ if program == "popd" => Rc::make_mut(&mut self.scope.pushed).pop(),
            Some(word) if word.text() == "-" => self.scope.previous.as_deref().map(Path::to_owned),
            Some(word) => word.expanded(&cwd).first().map(|word| word.path_from(&cwd)),
            None => self.variable("HOME").first().map(|home| home.path_from(&cwd)),
        };
        let target = target.filter(|folder| folder.as_os_str().len() < 4096).unwrap_or_else(unknown_folder);
        let exists = target.is_dir();
        if !exists && is_known(&target) && !self.may_have_made_folders() {
            return Outcome { succeeded: Some(false), output: None };
        }
        if program == "pushd" && self.spend(self.scope.pushed.len() * Self::STEP) {
            Rc::make_mut(&mut self.scope.pushed).push(cwd.clone());
        }
        self.scope.previous = Some(cwd.into());
        self.scope.cwd = dunce::canonicalize(&target).unwrap_or(target);
        Outcome { succeeded: exists.then_some(true), output: None }
    }

    fn may_have_made_folders(&self) -> bool {
        let only_reads = |command: &Invocation| {
            !among("mkdir mktemp", &command.program)
                && look_up(&command.program, &command.args).is_some_and(|known| known.does == Does::Reads)
        };
        let steps = &self.script.steps;
        steps.len() > 16
            || steps.iter().any(|step| matches!(step, Step::Run(command) if !only_reads(command)))
    }

    /// What `command` prints, where that can be told.
    pub(super) fn output_of(&self, command: &Invocation) -> Option<Word> {
        let words = &command.args[..];
        let expanded = |words: &[Word]| -> Vec<Word> {
            words.iter().flat_map(|word| word.expanded(&command.cwd)).collect()
        };
        Some(match (command.program.as_str(), words) {
            ("echo", [only]) if only.listing().is_some() => only.clone(),
            ("echo", [flag, rest @ ..]) if flag.text() == "-e" => {
                Word::literal(with_escapes_read(&joined(rest, " ")))
            }
            ("echo", [flag, rest @ ..]) if flag.text() == "-n" => Word::literal(joined(rest, " ")),
            ("echo", _) => Word::literal(joined(&expanded(words), " ")),
            ("printf", [format]) => Word::literal(with_escapes_read(format.text())),
            ("printf", [format, rest @ ..]) if among("%s %s\\n %s\\0", format.text()) => {
                Word::of_names(expanded(rest))
            }
            ("cat", []) | ("sort" | "uniq" | "tee", _) => command.input.clone()?,
            ("pwd", _) => Word::literal(command.cwd.to_string_lossy()),
            ("mktemp", _) if words.iter().all(|word| among("-d -q -u", word.text())) => {
                Word::literal(std::env::temp_dir().join("tmp.XXXXXXXXXX").to_string_lossy())
            }
            ("basename", [path]) => Word::literal(Path::new(path.known()?).file_name()?.to_string_lossy()),
            ("dirname", [path]) => {
                Word::literal(path.known()?.rsplit_once('/').map_or(".", |(folder, _)| folder))
            }
            ("realpath", [path]) => Word::literal(path.path_from(&command.cwd).to_string_lossy()),
            ("git", _) => return self.git_output(&GitCall::of(command)?),
            _ => return listings::printed_by(command),
        })
    }

    fn git_output(&self, git: &GitCall) -> Option<Word> {
        let args = Args::parse(&git.args, "--output");
        let or_here =
            |words: &[Word]| if words.is_empty() { vec![Word::literal(".")] } else { words.to_vec() };
        let reversed = git.verb.text() == "diff" && args.has("-R");
        let (tracking, pathspec) = match git.verb.text() {
            "rev-parse" if args.has("--show-toplevel") => {
                return git.works_on(self.root)?.then(|| Word::literal(self.root.to_string_lossy()));
            }
            "rev-parse" if git.args.len() == 1 && args.operands.len() == 1 => {
                return args.operands.first().cloned();
            }
            // Git's own spelling of the same commit.
            "merge-base" if git.args.len() == 2 && args.operands.len() == 2 => {
                return Some(Word::literal(joined(&args.operands, "...")));
            }
            "ls-files" if !args.has("-i --ignored -d --deleted") => {
                let tracking = match (args.has("-o --others"), args.has("-m --modified -c --cached")) {
                    (true, true) => Tracking::Any,
                    (true, false) => Tracking::Untracked,
                    (false, _) => Tracking::Tracked,
                };
                (tracking, or_here(&args.operands))
            }
            "status" => (Tracking::Any, args.operands),
            "ls-tree" => (Tracking::Tracked, or_here(args.operands_from(1))),
            "grep" if args.has(listings::ONLY_NAMES) => {
                (Tracking::Tracked, or_here(args.operands_from(args.separator.unwrap_or(1))))
            }
            // An archive stands for its files, in case it is unpacked over them.
            "archive" if !args.has("--prefix --remote") => {
                (Tracking::Tracked, or_here(Args::parse(&git.args, "-o --output --format").operands_from(1)))
            }
            // A whole diff stands for its files too, in case it is applied in reverse.
            "diff" if !args.operand(0).contains("..") => (
                Tracking::Tracked,
                match args.separator {
                    Some(at) => args.operands_from(at).to_vec(),
                    None => {
                        args.operands.into_iter().filter(|word| word.path_from(&git.cwd).exists()).collect()
                    }
                },
            ),
            _ => return None,
        };
        // Which of these files git lists depends on its index.
        git.works_on(self.root)?
            .then(|| Word::listed(Source::Git { cwd: git.cwd.clone(), pathspec, tracking, reversed }, true))
    }
}
