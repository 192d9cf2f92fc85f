//! Editors, interpreters, package managers and formatters.

use std::path::{Path, PathBuf};

use super::{Action, Survey};
use crate::model::RepoPath;
use crate::shell::inline::written_by_script;
use crate::shell::paths::{Dialect, Pattern, split_at_wildcard};
use crate::shell::table::{PROJECT_OPTIONS, Reach};
use crate::shell::word::is_known;
use crate::shell::{Args, Invocation, Paths, Word};

impl Survey<'_> {
    pub(super) fn edit_in_place(&mut self, script_options: &str, args: &Args, command: &Invocation) {
        // BSD sed wants `-i ''`, and `chmod -x` reads as an option.
        let blank = usize::from(args.operands.first().is_some_and(|word| word.text().is_empty()));
        let script_given = args.has(script_options) || (command.program == "chmod" && args.has("-x -w -r"));
        let mut files = args.operands_from(blank + usize::from(!script_given)).to_vec();
        if let Some(suffix) = args.value("-i --in-place").filter(|_| !command.program.ends_with("awk")) {
            let backups = files.iter().flat_map(|file| file.expanded(&command.cwd));
            files.extend(
                backups.map(|file| Word::literal([file.text(), suffix.text()].concat())).collect::<Vec<_>>(),
            );
        }
        self.open_ended |= command.program == "chmod" && args.has("-R --recursive");
        self.files(&Action::Edit, &files, &command.cwd);
    }

    pub(super) fn interpret(&mut self, options: &str, args: &Args, command: &Invocation) {
        self.open_ended = true;
        let script = match args.operands.first().filter(|file| file.text() != "-") {
            _ if args.has(options) => args.value(options),
            Some(file) => self.drafts.get(&file.path_from(&command.cwd)),
            None => command.input.as_ref(),
        };
        let script = script.cloned().unwrap_or_default();
        let files: Vec<Word> = (written_by_script(script.text()).into_iter())
            .filter(|named| named.is_file_name || command.cwd.join(named.path).is_file())
            .map(|named| Word::literal(named.path))
            .collect();
        self.files(&Action::Edit, &files, &command.cwd);
    }

    pub(super) fn project_files(&mut self, manifest: Option<&str>, locks: &str, args: &Args, cwd: &Path) {
        self.open_ended = true;
        let elsewhere = args.value("--prefix --cwd --dir -C --project --directory");
        let start = elsewhere.map_or_else(|| cwd.to_owned(), |folder| folder.path_from(cwd));
        let root = self.surroundings.root;
        let folders: Vec<PathBuf> = std::iter::successors(self.inside(&start, true), RepoPath::parent)
            .map(|folder| root.join(folder.to_path_buf()))
            .collect();
        let nearest = |name: &str| folders.iter().position(|folder| folder.join(name).exists());
        for name in locks.split_ascii_whitespace() {
            // A lockfile that does not exist yet may appear at the top of any enclosing workspace.
            for folder in nearest(name).map_or(&folders[..], |at| &folders[at..=at]) {
                self.files(&Action::Edit, &[Word::literal(name)], folder);
            }
        }
        let is_nearest = elsewhere.is_some() || !(args.has(PROJECT_OPTIONS) || args.has("-w"));
        if let Some(name) = manifest.filter(|_| is_nearest && !args.operands.is_empty())
            && let Some(folder) = folders.get(nearest(name).unwrap_or(0))
        {
            self.files(&Action::Edit, &[Word::literal(name)], folder);
        }
    }

    pub(super) fn format(&mut self, extensions: &str, reach: Reach, args: &Args, cwd: &Path) {
        let everywhere = reach == Reach::Project || args.operands.iter().any(|word| word.known().is_none());
        if everywhere && self.inside(cwd, true).is_some() {
            self.push(
                Action::Format,
                Paths::Typed { under: RepoPath::default(), extensions: extensions.into() },
            );
        } else if reach == Reach::OperandsOrHere && args.operands.is_empty() {
            self.by_glob(&Action::Format, ".", cwd, Some(extensions));
        } else {
            for word in args.operands.iter().flat_map(|word| word.expanded(cwd)) {
                // Go spells "this folder and below" as `./...`.
                self.by_glob(&Action::Format, word.text().trim_end_matches("..."), cwd, Some(extensions));
            }
        }
    }

    /// A file, a folder, or a pattern that the tool expands itself.
    pub(super) fn by_glob(&mut self, action: &Action, text: &str, cwd: &Path, extensions: Option<&str>) {
        let path = Word::literal(text).path_from(cwd);
        let wild =
            split_at_wildcard(text, &['*', '?', '[', '{']).filter(|_| is_known(&path) && !path.exists());
        let Some(under) = self.folder(&wild.map_or(path.clone(), |(folder, _)| cwd.join(folder)), true)
        else {
            return;
        };
        let paths = match (wild, extensions) {
            (Some((_, rest)), _) => Paths::Matching { under, pattern: Pattern::new(rest, Dialect::Tool) },
            (None, Some(extensions)) if path.is_dir() => {
                Paths::Typed { under, extensions: extensions.into() }
            }
            (None, Some(_)) => Paths::File(under),
            (None, None) => Paths::Tree(under),
        };
        self.push(action.clone(), paths);
    }
}
