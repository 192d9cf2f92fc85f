//! Commands that apply a patch or unpack an archive.

use std::path::Path;

use super::{Action, Incoming, Survey, Touch};
use crate::harness::{Edit, apply_patch};
use crate::patch::written_by_patch;
use crate::shell::word::Source;
use crate::shell::{Args, Invocation, Paths, Pathspec, Place, Tracking, Word, among};

const LARGEST_PATCH: u64 = 16 << 20;

impl Survey<'_> {
    pub(super) fn patch(&mut self, strip: Option<usize>, args: &Args, command: &Invocation, cwd: &Path) {
        let is_patch = command.program == "patch";
        let (stages, reverses) = (args.has("--cached"), args.has("-R --reverse"));
        let folder =
            args.value("-d --directory").map_or_else(|| cwd.to_owned(), |folder| folder.path_from(cwd));
        let strip = args.value("-p --strip").and_then(|count| count.text().parse().ok()).or(strip);
        let only_file = args.operands.first().filter(|_| is_patch);
        let chosen: Vec<Word> = (args.values("--include").chain(only_file).cloned())
            .chain(args.values("--exclude").map(|word| Word::literal(format!(":!{}", word.text()))))
            .collect();
        let patches = if args.has("-o") { Vec::new() } else { self.patches(args, command, cwd) };
        for patch in patches {
            let undoes = reverses != matches!(patch.source(), Some(Source::Git { reversed: true, .. }));
            let action = |diff| if stages { Action::Stage(diff) } else { Action::Undo(diff) };
            if !is_patch && command.program != "git" {
                self.envelope(patch.text(), cwd);
            } else if stages && undoes {
                // It only unstages.
            } else if !stages && !undoes {
                if let Some(file) = only_file {
                    self.files(&Action::Edit, std::slice::from_ref(file), &folder);
                } else if chosen.is_empty() {
                    self.by_diff(&patch, strip, command, args, &folder, &|_| Action::Edit);
                }
            } else if !chosen.is_empty() {
                let diff = patch.known().map(Word::literal);
                self.may_reach(action(diff), &chosen, &folder, Tracking::Any);
            } else if let Some(listing) = patch.listing() {
                self.listed(&action(None), listing, cwd, false);
            } else if patch.known().is_some() || !written_by_patch(patch.text(), strip).is_empty() {
                self.by_diff(&patch, strip, command, args, &folder, &|part| {
                    action(Some(Word::literal(part)))
                });
            } else {
                self.may_reach(action(None), &[], &folder, Tracking::Any);
            }
        }
        self.open_ended = !stages;
    }

    /// The text of each patch that `command` reads.
    fn patches(&self, args: &Args, command: &Invocation, cwd: &Path) -> Vec<Word> {
        let operands = args.operands_from(usize::from(command.program == "patch"));
        let named = args.values("-i --input").chain(operands).flat_map(|word| word.expanded(cwd));
        let mut files: Vec<Word> = named.filter(|word| word.text() != "-").collect();
        if files.is_empty() {
            files.extend(command.input_file.clone());
        }
        if files.is_empty() {
            return vec![command.input.clone().unwrap_or_else(Word::unknown)];
        }
        files.iter().map(|file| self.content(file, cwd).unwrap_or_else(Word::unknown)).collect()
    }

    fn content(&self, file: &Word, cwd: &Path) -> Option<Word> {
        // `apply_patch` takes the text itself.
        if file.text().contains('\n') {
            return Some(file.clone());
        }
        let path = file.path_from(cwd);
        self.drafts.get(&path).cloned().or_else(|| {
            path.metadata().ok().filter(|found| found.is_file() && found.len() <= LARGEST_PATCH)?;
            Some(Word::literal(String::from_utf8_lossy(&std::fs::read(path).ok()?)))
        })
    }

    /// `action` gets each file's part of the diff.
    fn by_diff(
        &mut self,
        diff: &Word,
        strip: Option<usize>,
        command: &Invocation,
        args: &Args,
        folder: &Path,
        action: &dyn Fn(&str) -> Action,
    ) {
        let text = diff.text();
        // A diff made by git names its paths from the top, wherever it is applied.
        let from_top = command.program == "git" && !args.has("--directory") && text.contains("diff --git ");
        let folder = if from_top { self.surroundings.root } else { folder };
        let is_header = |at: &usize| text[*at..].lines().nth(1).is_some_and(|next| next.starts_with("+++ "));
        let headers = text.match_indices("\n--- ").map(|(at, _)| at + 1).filter(is_header);
        let mut start = 0;
        for end in headers.chain([text.len()]) {
            let part = &text[std::mem::replace(&mut start, end)..end];
            let files: Vec<Word> = written_by_patch(part, strip).into_iter().map(Word::literal).collect();
            self.files(&action(part), &files, folder);
        }
    }

    /// The `*** Begin Patch` format, which deletes and overwrites files without showing what they hold.
    fn envelope(&mut self, text: &str, cwd: &Path) {
        let word = |path: &Path| [Word::literal(path.to_string_lossy())];
        for file in apply_patch::parse(text) {
            let action = match &file.edit {
                Edit::Delete => Action::Remove,
                Edit::Write(content) => Action::Replace(Incoming::Text(Word::literal(content))),
                _ => Action::Edit,
            };
            self.files(&action, &word(&file.path), cwd);
            if let Some(target) = file.moved_to.filter(|target| *target != file.path) {
                self.files(&Action::Replace(Incoming::Unknown), &word(&target), cwd);
            }
        }
    }

    /// `git archive HEAD | tar x` puts back the committed version of every file.
    pub(super) fn unpack(&mut self, command: &Invocation) {
        self.open_ended = true;
        let (is_zip, mut words) = (command.program == "unzip", command.args.clone());
        // `tar xf FILE`
        if let Some(first) = words.first_mut().filter(|first| !is_zip && !first.text().starts_with('-')) {
            *first = Word::literal(format!("-{}", first.text()));
        }
        let args = Args::parse(&words, "-f -C -d --file --directory --exclude");
        let (overwrites, file) = if is_zip {
            (args.has("-o"), args.operands.first())
        } else {
            let keeps = args.has("-k -O --keep-old-files --skip-old-files --to-stdout");
            (args.has("-x --extract --get") && !keeps, args.value("-f --file"))
        };
        let archive =
            match file.filter(|file| !among("- /dev/stdin", file.text())).or(command.input_file.as_ref()) {
                Some(file) => self.drafts.get(&file.path_from(&command.cwd)),
                None => command.input.as_ref(),
            };
        let Some(Source::Git { pathspec, tracking, .. }) =
            archive.and_then(Word::source).filter(|_| overwrites)
        else {
            return;
        };
        let members = args.operands_from(usize::from(is_zip));
        let (names, tracking) =
            (if members.is_empty() { pathspec.clone() } else { members.to_vec() }, *tracking);
        let folder = args.values("-C -d --directory").fold(command.cwd.clone(), |cwd, to| to.path_from(&cwd));
        self.may_reach(Action::Undo(None), &names, &folder, tracking);
    }

    /// For a command in `folder` that picks among `pathspec` at run time.
    fn may_reach(&mut self, action: Action, pathspec: &[Word], folder: &Path, tracking: Tracking) {
        let root = self.surroundings.root;
        if matches!(Place::of(folder, root, true), Place::Inside(_)) {
            let unknown = [Word::unknown()];
            let pathspec = Pathspec::new(if pathspec.is_empty() { &unknown } else { pathspec }, folder, root);
            self.touches.push(Touch { action, paths: Paths::Spec(pathspec), tracking, certain: false });
        }
    }
}
