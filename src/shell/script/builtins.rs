//! Commands that change the shell's own state.

use std::path::Path;
use std::rc::Rc;

use super::{Input, Invocation, Outcome, Shell, Step};
use crate::shell::args::among;
use crate::shell::table::{Does, look_up};
use crate::shell::word::{is_known, joined, unknown_folder};
use crate::shell::{Args, Word};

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
            "shift" => {
                let count = words.first().map_or(Ok(1), |count| count.text().parse()).unwrap_or(usize::MAX);
                self.scope.arguments = self.scope.arguments.get(count..).unwrap_or_default().into();
            }
            "set" if words.first().is_some_and(|first| first.text() == "--") => {
                self.scope.arguments =
                    words[1..].iter().flat_map(|word| word.expanded(&self.scope.cwd)).collect();
            }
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
}
