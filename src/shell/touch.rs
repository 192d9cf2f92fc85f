//! Turns a script's steps into the paths they change, by the rows of the table.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::args::among;
use super::inline::{written_by_patch, written_by_script};
use super::paths::{Dialect, Pattern, Place, split_at_wildcard};
use super::table::{Does, Known, PROJECT_OPTIONS, Reach, look_up};
use super::word::{Listing, Source, is_known};
use super::{Args, GitCall, Invocation, Paths, Pathspec, Step, Surroundings, Tracking, Word};
use crate::model::RepoPath;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    /// Changes a file with its content in view.
    Edit,
    /// Writes a file, whatever it held.
    Replace,
    Remove,
    /// Renames a file within the working tree.
    Move,
    Format,
    Restore,
}

#[derive(Clone, Debug)]
pub struct Touch {
    pub action: Action,
    pub paths: Paths,
    pub tracking: Tracking,
    /// The command acts on all of `paths`, not just on some that the run picks.
    pub certain: bool,
}

/// Follows the steps of one script, in order.
pub struct Survey<'a> {
    surroundings: Surroundings<'a>,
    /// Files that earlier steps filled with known text, such as a patch for a later one.
    drafts: HashMap<PathBuf, Word>,
    /// What the current step changes.
    pub touches: Vec<Touch>,
    /// The current step may change more than `touches` says.
    pub open_ended: bool,
    /// The current step in a few words, none of them an argument.
    pub label: String,
}

impl<'a> Survey<'a> {
    const LARGEST_PATCH: u64 = 16 << 20;

    pub fn new(surroundings: Surroundings<'a>) -> Self {
        Self {
            surroundings,
            drafts: HashMap::new(),
            touches: Vec::new(),
            open_ended: false,
            label: String::new(),
        }
    }

    pub fn take_in(&mut self, step: &Step) {
        self.touches.clear();
        self.open_ended = false;
        match step {
            Step::Run(command) => self.command(command),
            Step::Redirect { target, cwd, append, content } => {
                self.label = "a redirection".into();
                self.files(
                    if *append { Action::Edit } else { Action::Replace },
                    std::slice::from_ref(target),
                    cwd,
                );
                let content = content.clone().filter(|_| !append);
                self.drafts.insert(target.path_from(cwd), content.unwrap_or_else(Word::unknown));
            }
        }
    }

    fn command(&mut self, command: &Invocation) {
        let git = GitCall::of(command);
        let git_words = git.as_ref().map(|git| [std::slice::from_ref(&git.verb), &git.args].concat());
        let known = look_up(&command.program, git_words.as_ref().unwrap_or(&command.args));
        let name = command.program.rsplit('/').next().unwrap_or_default();
        let is_plain =
            name.len() <= 32 && name.chars().all(|c| c.is_ascii_alphanumeric() || "._-+".contains(c));
        let verb = match (&known, &git) {
            (Some(known), _) => known.verb.replace('/', " "),
            (None, Some(git)) if among("commit push submodule worktree", git.verb.text()) => {
                git.verb.text().into()
            }
            _ => String::new(),
        };
        format!("{} {verb}", if is_plain { name } else { "a command" })
            .trim_end()
            .clone_into(&mut self.label);
        self.configured(command);
        match (known, git) {
            (Some(known), Some(git)) => self.git(&known, &git, command),
            (Some(known), None) => self.by_row(&known, command, &command.cwd),
            (None, git) => self.open_ended = git.is_some() || command.program != "git",
        }
    }

    /// Applies the `writers` setting.
    fn configured(&mut self, command: &Invocation) {
        let Surroundings { root, config, .. } = self.surroundings;
        for (words, globs) in &config.writers {
            if command.begins_with(words) && matches!(Place::of(&command.cwd, root, true), Place::Inside(_)) {
                for glob in globs.patterns() {
                    self.by_glob(Action::Edit, glob.trim_start_matches('/'), root, None);
                }
            }
        }
    }

    fn git(&mut self, known: &Known, git: &GitCall, command: &Invocation) {
        let (root, args) = (self.surroundings.root, &known.args);
        let named = match (known.does, git.works_on(root)) {
            (Does::Reads | Does::Saves(_), _) | (Does::Moves | Does::Patches(_), Some(true)) => {
                return self.by_row(known, command, &git.cwd);
            }
            (_, Some(false)) => return,
            (Does::Restores, _) if among("restore clean", known.verb) => &args.operands,
            (Does::Restores, _) => args.separator.map_or(&[][..], |at| args.operands_from(at)),
            (Does::Removes, Some(true)) => &args.operands,
            _ => return self.open_ended = true,
        };
        let pathspec = git.pathspec(named, root);
        if known.does == Does::Restores {
            self.push(Action::Restore, Paths::Spec(pathspec));
        } else if pathspec.open_ended || named.is_empty() {
            self.open_ended = true;
        } else {
            self.push(Action::Remove, Paths::Spec(pathspec));
        }
    }

    fn by_row(&mut self, known: &Known, command: &Invocation, cwd: &Path) {
        let args = &known.args;
        match known.does {
            Does::Reads => {
                let is_awk = command.program.ends_with("awk");
                let acts =
                    |word: &Word| ["system(", "> \"", ">\""].iter().any(|sign| word.text().contains(sign));
                self.open_ended = is_awk && args.operands.iter().any(acts);
            }
            Does::Unknown => self.open_ended = true,
            Does::Edits => self.files(Action::Edit, &args.operands, cwd),
            Does::EditsAfterScript(options) => self.edit_in_place(options, args, command),
            Does::Replaces => self.files(Action::Replace, &args.operands, cwd),
            Does::Removes => {
                let recursive = args.has("-r -R --recursive") || !among("rm unlink shred", &command.program);
                self.each(Action::Remove, &args.operands, cwd, recursive);
            }
            Does::Copies | Does::Links | Does::Moves => self.transfer(known.does, args, cwd),
            Does::Saves(options) => {
                let assigned = args.operands.iter().filter_map(|word| word.text().strip_prefix(options));
                let files = args.values(options).cloned().chain(assigned.map(Word::literal));
                self.files(Action::Replace, &files.collect::<Vec<_>>(), cwd);
            }
            Does::Patches(strip) => self.patch(strip, args, command, cwd),
            Does::Interprets(options) => self.interpret(options, args, command),
            Does::Locks(locks) => self.project_files(None, locks, args, cwd),
            Does::Manages { manifest, locks } => self.project_files(Some(manifest), locks, args, cwd),
            Does::Formats(extensions, reach) => self.format(extensions, reach, args, cwd),
            Does::Restores => self.push(Action::Restore, Paths::everything()),
        }
    }

    fn push(&mut self, action: Action, paths: Paths) {
        self.touches.push(Touch { action, paths, tracking: Tracking::Any, certain: true });
    }

    fn inside(&mut self, path: &Path, follow: bool) -> Option<RepoPath> {
        match Place::of(path, self.surroundings.root, follow) {
            Place::Inside(path) => return Some(path),
            Place::Unknown => self.open_ended = true,
            Place::Above | Place::Outside => {}
        }
        None
    }

    /// As `inside`, but a folder that holds the working tree stands for all of it.
    fn folder(&mut self, path: &Path, follow: bool) -> Option<RepoPath> {
        let above = Place::of(path, self.surroundings.root, follow) == Place::Above;
        if above { Some(RepoPath::default()) } else { self.inside(path, follow) }
    }

    fn files(&mut self, action: Action, words: &[Word], cwd: &Path) {
        self.each(action, words, cwd, false);
    }

    fn each(&mut self, action: Action, words: &[Word], cwd: &Path, recursive: bool) {
        for word in words.iter().flat_map(|word| word.expanded(cwd)) {
            if let Some(listing) = word.listing() {
                self.listed(action, listing, recursive);
            } else if !matches!(word.text(), "" | "-") {
                let follow = matches!(action, Action::Edit | Action::Replace) || word.text().ends_with('/');
                if let Some(path) = self.folder(&word.path_from(cwd), follow) {
                    self.push(action, if recursive { Paths::Tree(path) } else { Paths::File(path) });
                }
            }
        }
    }

    fn listed(&mut self, action: Action, listing: &Listing, contents: bool) {
        self.open_ended |= listing.filtered;
        let certain = !listing.filtered;
        match &*listing.source {
            Source::Find { cwd, starts, search } => {
                for start in starts.iter().flat_map(|word| word.expanded(cwd)) {
                    let path = start.path_from(cwd);
                    self.open_ended |= self.surroundings.root.starts_with(&path);
                    if let Some(under) = self.inside(&path, true) {
                        let paths = Paths::Found {
                            under,
                            start: start.text().into(),
                            search: search.clone(),
                            contents,
                        };
                        self.touches.push(Touch { action, paths, tracking: Tracking::Any, certain });
                    }
                }
            }
            Source::Git { cwd, pathspec, tracking } => {
                let paths = Paths::Spec(Pathspec::new(pathspec, cwd, self.surroundings.root));
                self.touches.push(Touch { action, paths, tracking: *tracking, certain });
            }
        }
    }

    fn edit_in_place(&mut self, script_options: &str, args: &Args, command: &Invocation) {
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
        self.files(Action::Edit, &files, &command.cwd);
    }

    fn transfer(&mut self, does: Does, args: &Args, cwd: &Path) {
        let mut sources: Vec<Word> = args.operands.iter().flat_map(|word| word.expanded(cwd)).collect();
        let into = args.value("-t --target-directory");
        let Some(target) = into.cloned().or_else(|| sources.pop()) else { return };
        let destination = target.path_from(cwd);
        let is_folder = !args.has("-T --no-target-directory")
            && (into.is_some() || sources.len() > 1 || target.text().ends_with('/') || destination.is_dir());
        let keeps_existing =
            args.has("-n --no-clobber -i --interactive") || (does == Does::Links && !args.has("-f --force"));
        if does == Does::Moves {
            let stays = matches!(Place::of(&destination, self.surroundings.root, true), Place::Inside(_));
            self.each(if stays { Action::Move } else { Action::Remove }, &sources, cwd, true);
        }
        for source in sources {
            let name = source.text().trim_end_matches('/').rsplit('/').next().unwrap_or_default();
            let to = if is_folder { destination.join(name) } else { destination.clone() };
            self.arrive(&source.path_from(cwd), &to, does, keeps_existing);
        }
    }

    /// A folder copied onto another changes only the files that it brings.
    fn arrive(&mut self, from: &Path, to: &Path, does: Does, keeps_existing: bool) {
        let Some(path) = self.folder(to, does == Does::Copies) else { return };
        if does == Does::Copies && to.is_dir() {
            self.open_ended |= !from.is_dir();
            for entry in std::fs::read_dir(from).into_iter().flatten().flatten() {
                if entry.file_type().is_ok_and(|kind| kind.is_symlink()) {
                    self.arrive(&entry.path(), &to.join(entry.file_name()), Does::Links, keeps_existing);
                } else {
                    self.arrive(&entry.path(), &to.join(entry.file_name()), does, keeps_existing);
                }
            }
        } else if to.symlink_metadata().is_err() {
            self.push(Action::Replace, Paths::Tree(path));
        } else if !keeps_existing {
            self.push(Action::Replace, Paths::File(path));
        }
    }

    fn patch(&mut self, strip: Option<usize>, args: &Args, command: &Invocation, cwd: &Path) {
        let is_patch = command.program == "patch";
        let folder =
            args.value("-d --directory").map_or_else(|| cwd.to_owned(), |folder| folder.path_from(cwd));
        self.open_ended = true;
        if args.has("-o --exclude --include") {
            return;
        } else if is_patch && let Some(file) = args.operands.first() {
            return self.files(Action::Edit, std::slice::from_ref(file), &folder);
        }
        let strip = args.value("-p --strip").and_then(|count| count.text().parse().ok()).or(strip);
        let named = args.values("-i --input").chain(&args.operands).flat_map(|word| word.expanded(cwd));
        let mut patches: Vec<Word> = named.filter(|word| word.text() != "-").collect();
        if patches.is_empty() {
            patches.extend(command.input_file.clone());
        }
        let texts: Vec<Word> = if patches.is_empty() {
            command.input.iter().cloned().collect()
        } else {
            patches.iter().filter_map(|word| self.content(word, cwd)).collect()
        };
        for text in texts {
            // A diff made by git names its paths from the top, wherever it is applied.
            let from_top = !is_patch && !args.has("--directory") && text.text().contains("diff --git ");
            let folder = if from_top { self.surroundings.root } else { &folder };
            let files: Vec<Word> =
                written_by_patch(text.text(), strip).into_iter().map(Word::literal).collect();
            self.files(Action::Edit, &files, folder);
        }
    }

    fn content(&self, file: &Word, cwd: &Path) -> Option<Word> {
        // `apply_patch` takes the text itself.
        if file.text().contains('\n') {
            return Some(file.clone());
        }
        let path = file.path_from(cwd);
        self.drafts.get(&path).cloned().or_else(|| {
            path.metadata().ok().filter(|found| found.is_file() && found.len() <= Self::LARGEST_PATCH)?;
            Some(Word::literal(String::from_utf8_lossy(&std::fs::read(path).ok()?)))
        })
    }

    fn interpret(&mut self, options: &str, args: &Args, command: &Invocation) {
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
        self.files(Action::Edit, &files, &command.cwd);
    }

    fn project_files(&mut self, manifest: Option<&str>, locks: &str, args: &Args, cwd: &Path) {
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
                self.files(Action::Edit, &[Word::literal(name)], folder);
            }
        }
        let is_nearest = elsewhere.is_some() || !(args.has(PROJECT_OPTIONS) || args.has("-w"));
        if let Some(name) = manifest.filter(|_| is_nearest && !args.operands.is_empty())
            && let Some(folder) = folders.get(nearest(name).unwrap_or(0))
        {
            self.files(Action::Edit, &[Word::literal(name)], folder);
        }
    }

    fn format(&mut self, extensions: &str, reach: Reach, args: &Args, cwd: &Path) {
        let everywhere = reach == Reach::Project || args.operands.iter().any(|word| word.known().is_none());
        if everywhere && self.inside(cwd, true).is_some() {
            self.push(
                Action::Format,
                Paths::Typed { under: RepoPath::default(), extensions: extensions.into() },
            );
        } else if reach == Reach::OperandsOrHere && args.operands.is_empty() {
            self.by_glob(Action::Format, ".", cwd, Some(extensions));
        } else {
            for word in args.operands.iter().flat_map(|word| word.expanded(cwd)) {
                // Go spells "this folder and below" as `./...`.
                self.by_glob(Action::Format, word.text().trim_end_matches("..."), cwd, Some(extensions));
            }
        }
    }

    /// A file, a folder, or a pattern that the tool expands itself.
    fn by_glob(&mut self, action: Action, text: &str, cwd: &Path, extensions: Option<&str>) {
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
        self.push(action, paths);
    }
}
