//! Turns a script's steps into the paths they change, by the rows of the table.

mod patches;
mod tools;
mod transfer;

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::args::among;
use super::git::RUN_HOOKS;
use super::paths::Place;
use super::table::{Does, Known, has_row, look_up};
use super::word::{Listing, Source};
use super::{Args, Effect, GitCall, Invocation, Paths, Pathspec, Step, Surroundings, Tracking, Word};
use crate::model::RepoPath;

#[derive(Clone, Debug)]
pub enum Action {
    /// Changes a file with its content in view.
    Edit,
    /// Writes a file, whatever it held.
    Replace(Incoming),
    Remove,
    /// Renames a file or a folder within the working tree.
    Move {
        from: RepoPath,
        to: RepoPath,
    },
    Format,
    Restore,
    /// Takes back the changes that this diff shows, or any.
    Undo(Option<Word>),
    /// Stages the changes that this diff shows, or any, and writes no working file.
    Stage(Option<Word>),
}

/// The content that replaces a file.
#[derive(Clone, Debug)]
pub enum Incoming {
    Unknown,
    Text(Word),
    Copy(PathBuf),
}

impl Incoming {
    fn of(text: &Word) -> Self {
        Self::Text(text.clone())
    }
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
    /// Files that earlier steps read.
    read: HashSet<PathBuf>,
    /// Text that the steps so far have added to git's ignore rules. It is unknown after any other change to them.
    pub ignore_rules: Vec<Word>,
    /// What the current step changes.
    pub touches: Vec<Touch>,
    /// The current step may change more than `touches` says.
    pub open_ended: bool,
    /// How the current step comes by what it writes.
    pub manner: Effect,
    /// The current step in a few words, none of them an argument.
    pub label: String,
}

impl<'a> Survey<'a> {
    pub fn new(surroundings: Surroundings<'a>) -> Self {
        Self {
            surroundings,
            drafts: HashMap::new(),
            read: HashSet::new(),
            ignore_rules: Vec::new(),
            touches: Vec::new(),
            open_ended: false,
            manner: Effect::Writes,
            label: String::new(),
        }
    }

    pub fn take_in(&mut self, step: &Step) {
        self.touches.clear();
        (self.open_ended, self.manner) = (false, Effect::Writes);
        match step {
            Step::Run(command) => self.command(command),
            Step::Redirect { target, cwd, append, content, .. } => {
                self.label = "a redirection".into();
                let incoming = content.as_ref().map_or(Incoming::Unknown, Incoming::of);
                let action = if *append { Action::Edit } else { Action::Replace(incoming) };
                let earlier_rules = self.ignore_rules.len();
                self.files(&action, std::slice::from_ref(target), cwd);
                if let Some(added) = content.as_ref().filter(|_| *append) {
                    self.ignore_rules[earlier_rules..].fill(added.clone());
                }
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
        let is_program = is_plain && (has_row(&command.program) || command.exists());
        let verb = match (&known, &git) {
            (Some(known), _) => known.verb.replace('/', " "),
            (None, Some(git)) if among(RUN_HOOKS, git.verb.text()) => git.verb.text().into(),
            _ => String::new(),
        };
        format!("{} {verb}", if is_program { name } else { "a command" })
            .trim_end()
            .clone_into(&mut self.label);
        self.manner = known.as_ref().map_or(Effect::Writes, |known| manner(known, command));
        self.configured(command);
        if git.as_ref().is_some_and(names_ignore_file) {
            self.ignore_rules.push(Word::unknown());
        }
        match (known, git) {
            _ if command.followed => {}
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
                    self.by_glob(&Action::Edit, glob.trim_start_matches('/'), root, None);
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
                self.note_reads(args, command);
                let is_awk = command.program.ends_with("awk");
                let acts =
                    |word: &Word| ["system(", "> \"", ">\""].iter().any(|sign| word.text().contains(sign));
                self.open_ended = is_awk && args.operands.iter().any(acts);
            }
            Does::Unknown => self.open_ended = true,
            Does::Edits => self.files(&Action::Edit, &args.operands, cwd),
            Does::EditsAfterScript(options) => self.edit_in_place(options, args, command),
            Does::Replaces => self.save(&args.operands, command),
            Does::Removes => {
                let recursive = args.has("-r -R --recursive") || !among("rm unlink shred", &command.program);
                self.each(&Action::Remove, &args.operands, cwd, recursive);
            }
            Does::Copies | Does::Links | Does::Moves => self.transfer(known.does, args, cwd),
            Does::Saves(options) => {
                self.note_reads(args, command);
                let assigned = args.operands.iter().filter_map(|word| word.text().strip_prefix(options));
                let files = args.values(options).cloned().chain(assigned.map(Word::literal));
                self.save(&files.collect::<Vec<_>>(), command);
            }
            Does::Patches(strip) => self.patch(strip, args, command, cwd),
            Does::Unpacks => self.unpack(command),
            Does::Interprets(options) => self.interpret(options, args, command),
            Does::Locks(locks) => self.project_files(None, locks, args, cwd),
            Does::Manages { manifest, locks } => self.project_files(Some(manifest), locks, args, cwd),
            Does::Formats(extensions, reach) => self.format(extensions, reach, args, cwd),
            Does::Restores => self.push(Action::Restore, Paths::everything()),
        }
    }

    fn note_reads(&mut self, args: &Args, command: &Invocation) {
        // What git shows of a file need not be its working content.
        if command.program != "git" {
            self.read.extend(
                args.operands.iter().chain(&command.input_file).map(|file| file.path_from(&command.cwd)),
            );
        }
    }

    fn save(&mut self, files: &[Word], command: &Invocation) {
        let cwd = GitCall::of(command).map_or_else(|| command.cwd.clone(), |git| git.cwd);
        for file in files {
            let path = file.path_from(&cwd);
            // These read all their input first, so they can write over the file it came from.
            let action = if among("sponge sort shuf", &command.program) && self.read.contains(&path) {
                Action::Edit
            } else {
                Action::Replace(command.input.as_ref().map_or(Incoming::Unknown, Incoming::of))
            };
            self.files(&action, std::slice::from_ref(file), &cwd);
            let content = if command.program == "git" { &command.output } else { &command.input };
            self.drafts.insert(path, content.clone().unwrap_or_else(Word::unknown));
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
        if [".gitignore", "info/exclude", "git/ignore"].iter().any(|name| path.ends_with(name)) {
            self.ignore_rules.push(Word::unknown());
        }
        let above = Place::of(path, self.surroundings.root, follow) == Place::Above;
        if above { Some(RepoPath::default()) } else { self.inside(path, follow) }
    }

    fn files(&mut self, action: &Action, words: &[Word], cwd: &Path) {
        self.each(action, words, cwd, false);
    }

    fn each(&mut self, action: &Action, words: &[Word], cwd: &Path, recursive: bool) {
        for word in words.iter().flat_map(|word| word.expanded(cwd)) {
            if let Some(listing) = word.listing() {
                self.listed(action, listing, cwd, recursive);
            } else if !matches!(word.text(), "" | "-") {
                let follow =
                    matches!(action, Action::Edit | Action::Replace(_)) || word.text().ends_with('/');
                if let Some(path) = self.folder(&word.path_from(cwd), follow) {
                    self.push(action.clone(), if recursive { Paths::Tree(path) } else { Paths::File(path) });
                }
            }
        }
    }

    fn listed(&mut self, action: &Action, listing: &Listing, used_in: &Path, contents: bool) {
        self.open_ended |= listing.filtered;
        let certain = !listing.filtered;
        match &*listing.source {
            Source::Find { cwd, starts, search } => {
                for start in starts.iter().flat_map(|word| word.expanded(cwd)) {
                    let path = start.path_from(cwd);
                    self.open_ended |= Place::of(&path, self.surroundings.root, true) == Place::Above;
                    if let Some(under) = self.inside(&path, true) {
                        let paths = Paths::Found {
                            under,
                            start: start.text().into(),
                            search: search.clone(),
                            contents,
                        };
                        self.touches.push(Touch {
                            action: action.clone(),
                            paths,
                            tracking: Tracking::Any,
                            certain,
                        });
                    }
                }
            }
            Source::Names { names, deep } => {
                let earlier = self.touches.len();
                self.each(action, names, used_in, contents || *deep);
                self.touches[earlier..].iter_mut().for_each(|touch| touch.certain &= certain);
            }
            Source::Git { cwd, pathspec, tracking, .. } => {
                let paths = Paths::Spec(Pathspec::new(pathspec, cwd, self.surroundings.root));
                self.touches.push(Touch { action: action.clone(), paths, tracking: *tracking, certain });
            }
        }
    }
}

fn manner(known: &Known, command: &Invocation) -> Effect {
    match known.does {
        Does::Copies => Effect::Copies,
        // `apply_patch` is how Codex types.
        Does::Patches(_) if among("git patch", &command.program) => Effect::Copies,
        Does::Moves => Effect::Moves,
        Does::Restores if among("checkout restore", known.verb) => Effect::ChecksOut,
        Does::Restores => Effect::Restores,
        _ => Effect::Writes,
    }
}

/// Whether git is told to take ignore rules from another file, for this call or from now on.
fn names_ignore_file(git: &GitCall) -> bool {
    const KEY: &str = "core.excludesfile";
    let sets_it = || git.args.windows(2).any(|pair| pair[0].text().eq_ignore_ascii_case(KEY));
    git.setting(KEY).is_some() || (git.verb.text() == "config" && sets_it())
}
