//! Reads the part of a git command line that comes before the subcommand.

use std::path::{Path, PathBuf};

use super::paths::Place;
use super::table::look_up;
use super::{Args, Invocation, Pathspec, Word, among};

/// Common subcommands that have no row in the table, because they run code that we cannot see.
pub(super) const RUN_HOOKS: &str = "commit push submodule worktree";

#[derive(Clone, Debug)]
pub struct GitCall {
    /// Where git runs, after `-C`.
    pub cwd: PathBuf,
    pub verb: Word,
    pub args: Vec<Word>,
    /// Settings given with `-c` or `GIT_CONFIG_KEY_n`, with their keys in lower case.
    pub settings: Vec<(String, String)>,
    work_tree: Option<PathBuf>,
    git_dir: Option<PathBuf>,
}

impl GitCall {
    /// `None` for any other program, and for a `git` that only prints help or its version.
    pub fn of(command: &Invocation) -> Option<Self> {
        let words = (command.program == "git").then_some(&command.args)?;
        let global = Args::parse_leading(words, "-C -c --git-dir --work-tree --namespace --config-env");
        let (verb, args) = global.operands.split_first().filter(|_| !global.has("-h --help -v --version"))?;
        let cwd = global.values("-C").fold(command.cwd.clone(), |cwd, folder| folder.path_from(&cwd));
        let place = |option, variable| {
            global.value(option).or_else(|| command.variable(variable)).map(|folder| folder.path_from(&cwd))
        };
        let inherited = (0..).map_while(|n| {
            let part = |name| command.variable(&format!("GIT_CONFIG_{name}_{n}")).map(Word::text);
            Some((part("KEY")?, part("VALUE")?))
        });
        let given =
            global.values("-c").map(|pair| pair.text().split_once('=').unwrap_or((pair.text(), "true")));
        Some(Self {
            work_tree: place("--work-tree", "GIT_WORK_TREE"),
            git_dir: place("--git-dir", "GIT_DIR"),
            settings: inherited
                .chain(given)
                .map(|(key, value)| (key.to_lowercase(), value.to_owned()))
                .collect(),
            verb: verb.clone(),
            args: args.to_vec(),
            cwd,
        })
    }

    /// Whether the subcommand is one of git's own, which no alias can replace. Rare ones are left out.
    pub fn is_built_in(&self) -> bool {
        among(RUN_HOOKS, self.verb.text()) || look_up("git", std::slice::from_ref(&self.verb)).is_some()
    }

    pub fn setting(&self, lower_case_key: &str) -> Option<&str> {
        self.settings.iter().rfind(|(key, _)| key == lower_case_key).map(|(_, value)| value.as_str())
    }

    /// Whether git works on the tree at `root`, and not on another or a nested one. `None` if unknown.
    pub fn works_on(&self, root: &Path) -> Option<bool> {
        match Place::of(self.work_tree.as_ref().unwrap_or(&self.cwd), root, true) {
            Place::Inside(folder) => {
                let nested = std::iter::successors(Some(folder), crate::model::RepoPath::parent)
                    .any(|folder| !folder.is_root() && root.join(folder.to_path_buf()).join(".git").exists());
                Some(self.git_dir.is_some() || !nested)
            }
            Place::Unknown => None,
            Place::Above | Place::Outside => Some(false),
        }
    }

    pub fn pathspec(&self, words: &[Word], root: &Path) -> Pathspec {
        // From outside a working tree that was named, git reads paths from its top.
        let outside = self.work_tree.is_some() && !self.cwd.starts_with(root);
        Pathspec::new(words, if outside { root } else { &self.cwd }, root)
    }
}
