//! What a command prints, for the substitutions and pipes that later commands depend on.

use std::path::Path;

use super::expand::with_escapes_read;
use super::{Invocation, Shell, listings};
use crate::shell::args::among;
use crate::shell::word::{Source, joined};
use crate::shell::{Args, GitCall, Tracking, Word};

impl Shell<'_> {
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
