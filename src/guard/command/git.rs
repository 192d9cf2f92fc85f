//! What each git subcommand does to uncommitted work.

use anyhow::Result;

use super::threat::{Act, Harm, Scope, StashStep};
use crate::git::{Operation, Repo};
use crate::shell::{Args, Dialect, GitCall, Paths, Pattern, Tracking, Word, among};

/// Long options that decide a verdict, with those that begin like them. Git accepts any unique start.
const LONG_OPTIONS: &str = "--hard --merge --keep --soft --mixed --force --force-create --discard-changes --all \
    --amend --abort --skip --continue --update --dry-run --staged --worktree --cached --include-untracked \
    --keep-index --autostash --no-autostash --detach --patch --intent-to-add --include --only --help";
const FROM_FILE: &str = "--pathspec-from-file";

pub(super) struct GitReader<'a> {
    pub repo: &'a Repo,
    pub git: &'a GitCall,
    /// What the script has added to the ignore rules so far.
    pub ignore_rules: &'a [Word],
}

fn files(harm: Harm, paths: Paths, scope: Scope) -> Act {
    Act::Files { harm, paths, scope }
}

/// What `reset --hard` and a forced checkout of `revision` do.
fn reset_files(revision: Option<&Word>) -> [Act; 2] {
    let revision = revision.and_then(Word::known).map(str::to_owned);
    [files(Harm::Discard, Paths::everything(), Scope::Tracked(revision)), Act::Unstage(Paths::everything())]
}

/// The last part of each ignore rule, which some part of any path that it ignores must match.
fn names_ignored_by(rules: &Word) -> impl Iterator<Item = Pattern> {
    (rules.known().unwrap_or("*").lines())
        .filter(|rule| !rule.starts_with(['#', '!']))
        .filter_map(|rule| rule.trim_end().rsplit('/').find(|part| !part.is_empty()))
        .map(|name| Pattern::new(name, Dialect::Shell))
}

impl GitReader<'_> {
    pub fn setting(&self, lower_case_key: &str) -> Result<Option<String>> {
        match self.git.setting(lower_case_key) {
            Some(value) => Ok(Some(value.to_owned())),
            None => self.repo.setting(lower_case_key),
        }
    }

    fn flag(&self, lower_case_key: &str) -> Result<Option<bool>> {
        let is_on = |value: String| !value.is_empty() && !among("false no off 0", &value.to_lowercase());
        Ok(self.setting(lower_case_key)?.map(is_on))
    }

    fn args(&self, valued: &str) -> Args {
        Args::parse(&self.git.args, &format!("{valued} {FROM_FILE}")).completed(LONG_OPTIONS)
    }

    /// No words mean the whole tree.
    fn paths(&self, args: &Args, words: &[Word]) -> Paths {
        Paths::Spec(self.git.pathspec(if args.has(FROM_FILE) { &[] } else { words }, self.repo.root()))
    }

    /// `None` if the command names no paths.
    fn named(&self, args: &Args, words: &[Word]) -> Option<Paths> {
        (args.has(FROM_FILE) || !words.is_empty()).then(|| self.paths(args, words))
    }

    pub fn acts(&self) -> Result<Vec<Act>> {
        if self.git.args.first().is_some_and(|word| among("-h --help", word.text())) {
            return Ok(Vec::new());
        }
        Ok(match self.git.verb.text() {
            "add" | "stage" | "update-index" => self.add(),
            "rm" => self.remove(),
            "commit" => self.commit(),
            "restore" => self.restore(),
            "checkout" => self.checkout()?,
            "switch" => self.switch()?,
            "reset" => self.reset()?,
            "stash" => self.stash(),
            "clean" => self.clean()?,
            verb @ ("merge" | "pull" | "rebase" | "cherry-pick" | "revert" | "am") => self.operation(verb)?,
            verb => self.plumbing(verb)?,
        })
    }

    fn add(&self) -> Vec<Act> {
        let args = self.args("--chmod");
        let is_plumbing = self.git.verb.text() == "update-index";
        let stages_nothing = "-n --dry-run --refresh --cacheinfo --index-info --assume-unchanged \
            --no-assume-unchanged --skip-worktree --no-skip-worktree";
        let tracked_only = args.has("-u --update -p --patch -i --interactive -e --edit");
        let sweeps = tracked_only || args.has("-A --all --stdin");
        let paths = self.named(&args, &args.operands).or_else(|| sweeps.then(Paths::everything));
        let Some(paths) = paths.filter(|_| !args.has(stages_nothing)) else { return Vec::new() };
        if args.has("-N --intent-to-add") {
            return vec![Act::Track(paths)];
        }
        let tracked_only = tracked_only || (is_plumbing && !args.has("--add"));
        vec![files(
            Harm::Stage,
            paths,
            Scope::Unstaged(if tracked_only { Tracking::Tracked } else { Tracking::Any }),
        )]
    }

    fn remove(&self) -> Vec<Act> {
        let args = self.args("");
        let Some(paths) = self.named(&args, &args.operands).filter(|_| !args.has("-n --dry-run")) else {
            return Vec::new();
        };
        let loses = args.has("-f --force") && !args.has("--cached");
        let deletion = loses.then(|| files(Harm::Delete, paths.clone(), Scope::Existing(Tracking::Tracked)));
        deletion.into_iter().chain([files(Harm::Stage, paths, Scope::Missing)]).collect()
    }

    fn commit(&self) -> Vec<Act> {
        let args = self.args(
            "-m -F -C -c -t -S? -u? --message --file --author --date --reuse-message --reedit-message --fixup \
             --squash --template --cleanup --trailer",
        );
        if args.has("--dry-run --short --porcelain --long") {
            return Vec::new();
        }
        let named = self.named(&args, &args.operands);
        vec![Act::Commit {
            staged: args.has("-i --include -p --patch") || (named.is_none() && !args.has("-o --only")),
            paths: named.or_else(|| args.has("-a --all -p --patch --interactive").then(Paths::everything)),
            amends: args.has("--amend"),
            hooks_off: self.git.setting("core.hookspath").is_some(),
        }]
    }

    fn restore(&self) -> Vec<Act> {
        let args = self.args("-s --source --conflict");
        let paths =
            self.named(&args, &args.operands).or_else(|| args.has("-p --patch").then(Paths::everything));
        let Some(paths) = paths else { return Vec::new() };
        let staged = args.has("-S --staged");
        let scope = match args.value("-s --source") {
            _ if staged && !args.has("-W --worktree") => return vec![Act::Unstage(paths)],
            None if !staged => Scope::Unstaged(Tracking::Tracked),
            source => Scope::Tracked(source.and_then(Word::known).map(str::to_owned)),
        };
        vec![files(Harm::Discard, paths, scope)]
    }

    /// Git takes a word for a revision if it can. One that is no path either may be a branch that the
    /// script is about to create or fetch.
    fn is_revision(&self, word: &Word) -> Result<bool> {
        let Some(text) = word.known() else { return Ok(false) };
        if text.starts_with(['.', ':']) || text.contains(['*', '?', '[']) {
            return Ok(false);
        }
        let path = word.path_from(&self.git.cwd);
        let is_path = path.symlink_metadata().is_ok()
            || self.repo.locate(&path).map_or(Ok(false), |path| self.repo.is_in_head(&path))?;
        Ok(!is_path || self.repo.resolve(&format!("{text}^{{tree}}"))?.is_some())
    }

    /// Splits `[REVISION] [--] [PATH…]`.
    fn revision_and_paths<'w>(&self, args: &'w Args) -> Result<(Option<&'w Word>, &'w [Word])> {
        let count = match (args.separator, args.operands.first()) {
            (Some(before), _) => before.min(1),
            (None, Some(first)) => usize::from(self.is_revision(first)?),
            (None, None) => 0,
        };
        Ok((args.operands.first().filter(|_| count == 1), args.operands_from(count)))
    }

    fn checkout(&self) -> Result<Vec<Act>> {
        let args = self.args("-b -B --orphan --conflict");
        if args.has("-b -B --orphan --detach -t --track") {
            return self.change_branch(&args, "-b -B --orphan", args.operands.first());
        }
        let (revision, words) = self.revision_and_paths(&args)?;
        let Some(paths) = self.named(&args, words).or_else(|| args.has("-p --patch").then(Paths::everything))
        else {
            return self.change_branch(&args, "", revision);
        };
        let scope = match revision.map(Word::known) {
            None => Scope::Unstaged(Tracking::Tracked),
            Some(Some(revision)) if !args.has("--no-overlay") => Scope::HeldBy(revision.to_owned()),
            Some(revision) => Scope::Tracked(revision.map(str::to_owned)),
        };
        // A lone word that is known only at run time may be a branch as well.
        let may_switch =
            matches!((args.separator, &args.operands[..]), (None, [only]) if only.known().is_none());
        Ok([files(Harm::Discard, paths, scope)]
            .into_iter()
            .chain(may_switch.then_some(Act::ChangeBranch))
            .collect())
    }

    fn switch(&self) -> Result<Vec<Act>> {
        const CREATE: &str = "-c -C --create --force-create --orphan";
        let args = self.args(&format!("{CREATE} --conflict"));
        self.change_branch(&args, CREATE, args.operands.first())
    }

    fn change_branch(&self, args: &Args, creating: &str, target: Option<&Word>) -> Result<Vec<Act>> {
        let mut acts = Vec::new();
        if args.has("-f --force --discard-changes") {
            acts.extend(reset_files(target));
        }
        let created = args.value(creating);
        let current = self.repo.branch()?;
        let stays = created
            .or(target)
            .is_none_or(|name| name.text() == "HEAD" || Some(name.text()) == current.as_deref());
        if !stays || args.has("-d --detach") {
            acts.push(Act::ChangeBranch);
        } else if created.is_some() {
            acts.extend(target.and_then(Word::known).map(|revision| Act::Rewind(revision.to_owned())));
        }
        Ok(acts)
    }

    fn reset(&self) -> Result<Vec<Act>> {
        let args = self.args("");
        let (revision, words) = if args.has("--hard --merge --keep --soft") {
            (args.operands.first(), &[][..])
        } else {
            self.revision_and_paths(&args)?
        };
        if let Some(paths) = self.named(&args, words) {
            return Ok(vec![Act::Unstage(paths)]);
        }
        let mut acts = match () {
            () if args.has("--hard") => reset_files(revision).into(),
            () if args.has("--merge") => vec![files(Harm::Discard, Paths::everything(), Scope::Merging)],
            () if args.has("--soft") => Vec::new(),
            () => vec![Act::Unstage(Paths::everything())],
        };
        let moves_to =
            revision.and_then(Word::known).filter(|revision| *revision != "HEAD" && !args.has("-p --patch"));
        acts.extend(moves_to.map(|revision| Act::Rewind(revision.to_owned())));
        Ok(acts)
    }

    fn stash(&self) -> Vec<Act> {
        let args = self.args("-m --message");
        let action = self.git.args.first().map(Word::text).filter(|word| !word.starts_with('-'));
        let entry = args.operand(1).trim_start_matches("stash@{").trim_end_matches('}');
        let position = if matches!(entry, "" | "stash") { Some(0) } else { entry.parse().ok() };
        let words = match action {
            None => &args.operands,
            Some("push") => args.operands_from(1),
            Some("save") => &[],
            Some("clear") => return vec![Act::Stash(StashStep::DropAny)],
            Some("drop") => return vec![Act::Stash(position.map_or(StashStep::DropAny, StashStep::Drop))],
            Some("pop") => return position.map(StashStep::Pop).map(Act::Stash).into_iter().collect(),
            Some("apply") => return position.map(StashStep::Apply).map(Act::Stash).into_iter().collect(),
            Some("branch") => return vec![Act::ChangeBranch],
            Some(_) => return Vec::new(),
        };
        let (untracked, keeps_index) =
            (args.has("-u --include-untracked -a --all"), args.has("-k --keep-index"));
        let scope = match (untracked, keeps_index) {
            _ if args.has("-S --staged") => Scope::Staged,
            (true, true) => Scope::Unstaged(Tracking::Any),
            (false, true) => Scope::Unstaged(Tracking::Tracked),
            (true, false) => Scope::All,
            (false, false) => Scope::Tracked(None),
        };
        vec![files(Harm::Hide, self.paths(&args, words), scope), Act::Stash(StashStep::Push)]
    }

    fn clean(&self) -> Result<Vec<Act>> {
        let args = self.args("-e --exclude");
        let forced =
            args.has("-f --force -i --interactive") || self.flag("clean.requireforce")? == Some(false);
        // `-X` removes ignored files only, which are nobody's work unless their rule is new.
        let new_rules = self.ignore_rules.iter().chain(args.values("-e --exclude"));
        let only = args.has("-X").then(|| new_rules.flat_map(names_ignored_by).collect::<Vec<_>>());
        if !forced || args.has("-n --dry-run") || only.as_ref().is_some_and(Vec::is_empty) {
            return Ok(Vec::new());
        }
        let here = [Word::literal(".")];
        let paths = self.paths(&args, if args.operands.is_empty() { &here } else { &args.operands });
        let except = (args.values("-e --exclude").filter(|_| !args.has("-X")))
            .map(|word| Pattern::new(word.text().trim_matches('/'), Dialect::Shell))
            .collect();
        let folders = args.has("-d") || !args.operands.is_empty();
        Ok(vec![files(Harm::Discard, paths, Scope::Cleaned { folders, except, only })])
    }

    fn operation(&self, verb: &str) -> Result<Vec<Act>> {
        let args = self.args("-m -s -X -F -x --onto --strategy --strategy-option --exec --depth");
        if args.has("--abort --skip --continue") {
            return Ok(match verb {
                _ if !self.is_under_way(verb)? => Vec::new(),
                _ if args.has("--continue") => {
                    vec![Act::Commit { staged: true, paths: None, amends: false, hooks_off: false }]
                }
                "rebase" => reset_files(None).into(),
                _ => vec![files(Harm::Discard, Paths::everything(), Scope::Merging)],
            });
        }
        if !among("merge pull rebase", verb) || args.has("--quit --edit-todo --show-current-patch") {
            return Ok(Vec::new());
        }
        let mut acts = Vec::new();
        if args.switch("--autostash", "--no-autostash").map_or_else(|| self.autostashes(verb, &args), Ok)? {
            acts.push(Act::Autostash);
        }
        if verb == "rebase" && args.operands.len() == 2 {
            acts.extend(self.change_branch(&Args::default(), "", args.operands.last())?);
        }
        Ok(acts)
    }

    fn is_under_way(&self, verb: &str) -> Result<bool> {
        Ok(self.repo.operation()?.is_some_and(|operation| match operation {
            Operation::Merge | Operation::Squash => verb == "merge",
            // A rebase can stop inside a merge or a pick of its own.
            Operation::Rebase => true,
            Operation::Am => verb == "am",
            Operation::CherryPick | Operation::Revert | Operation::Pick => among("cherry-pick revert", verb),
        }))
    }

    fn autostashes(&self, verb: &str, args: &Args) -> Result<bool> {
        if verb != "pull" {
            return Ok(self.flag(&format!("{verb}.autostash"))? == Some(true));
        } else if let Some(set) = self.flag("pull.autostash")? {
            return Ok(set);
        }
        let rebases = if let Some(on) = args.switch("-r --rebase", "--no-rebase") {
            on && args.value("--rebase").is_none_or(|how| how.text() != "false")
        } else {
            let branch = self.repo.branch()?.unwrap_or_default();
            self.flag(&format!("branch.{branch}.rebase"))?.or(self.flag("pull.rebase")?) == Some(true)
        };
        self.autostashes(if rebases { "rebase" } else { "merge" }, args)
    }

    fn plumbing(&self, verb: &str) -> Result<Vec<Act>> {
        let args = self.args("-m --prefix");
        Ok(match verb {
            "checkout-index" if args.has("-f --force") && !args.has("--prefix --temp") => {
                vec![files(
                    Harm::Discard,
                    self.paths(&args, &args.operands),
                    Scope::Unstaged(Tracking::Tracked),
                )]
            }
            "read-tree" if args.has("-u") && args.has("--reset") => reset_files(args.operands.first()).into(),
            "bisect" if among("start good bad old new skip reset run", args.operand(0)) => {
                vec![Act::ChangeBranch]
            }
            "symbolic-ref" if args.operand(0) == "HEAD" => {
                self.change_branch(&Args::default(), "", args.operands.get(1))?
            }
            "update-ref" if args.operands.len() > 1 => {
                let name = args.operand(0);
                let is_current = name == "HEAD"
                    || name.strip_prefix("refs/heads/") == Some(&self.repo.branch()?.unwrap_or_default());
                is_current.then(|| Act::Rewind(args.operand(1).to_owned())).into_iter().collect()
            }
            _ => Vec::new(),
        })
    }
}
