//! Finds the repository and answers questions about its layout, refs and settings.

use std::cell::{OnceCell, RefCell};
use std::ffi::OsStr;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, bail};
use bstr::ByteSlice;
use git2::RepositoryOpenFlags;

use super::GitCommand;
use super::changes::RenameCache;
use super::tree::TreeCache;
use crate::model::{Failure, ObjectId, RepoPath, printable};

/// One working tree and its git directory.
pub struct Repo {
    root: PathBuf,
    git_dir: PathBuf,
    common_dir: PathBuf,
    /// Set when the environment, not the folder, names the repository.
    named_by_environment: bool,
    /// The index that a running `git commit` told its hooks to judge.
    hook_index: Option<PathBuf>,
    /// `None` where libgit2 refuses the repository.
    pub(super) library: Option<git2::Repository>,
    settings: OnceCell<Option<git2::Config>>,
    /// Takes new objects in place of a git directory that cannot be written.
    scratch_objects: OnceCell<tempfile::TempDir>,
    pub(super) trees: RefCell<TreeCache>,
    pub(super) renames: RefCell<RenameCache>,
}

impl Repo {
    /// The repository that git itself would use here.
    pub fn current() -> Result<Self> {
        let folder = std::env::current_dir().context("cannot read the current directory")?;
        let mut repo = if std::env::var_os("GIT_DIR").is_some() {
            // Git has rules of its own for the working tree in this case, so it is asked.
            let mut command = GitCommand::in_folder(&folder);
            for name in ["GIT_DIR", "GIT_WORK_TREE"] {
                if let Some(value) = std::env::var_os(name) {
                    command = command.env(name, value);
                }
            }
            Self { named_by_environment: true, ..Self::from_git(command, &folder)? }
        } else {
            Self::holding(&folder)?
        };
        repo.hook_index = std::env::var_os("GIT_INDEX_FILE").map(|file| repo.root.join(file));
        Ok(repo)
    }

    /// The repository whose working tree holds `folder`, whatever the environment names.
    pub fn holding(folder: &Path) -> Result<Self> {
        let ceilings = std::env::var_os("GIT_CEILING_DIRECTORIES").unwrap_or_default();
        let opened = git2::Repository::open_ext(
            folder,
            RepositoryOpenFlags::empty(),
            std::env::split_paths(&ceilings),
        );
        match opened.as_ref().ok().and_then(git2::Repository::workdir).map(tidy) {
            Some(root) => {
                let library = opened?;
                let (git_dir, common_dir) = (tidy(library.path()), tidy(library.commondir()));
                Ok(Self::new(root, git_dir, common_dir, Some(library)))
            }
            None => Self::from_git(GitCommand::in_folder(folder), folder),
        }
    }

    fn from_git(command: GitCommand, folder: &Path) -> Result<Self> {
        let output = command
            .env("LC_ALL", "C")
            .args(["rev-parse", "--is-bare-repository", "--path-format=absolute"])
            .args(["--git-dir", "--git-common-dir", "--show-toplevel"])
            .attempt()?;
        let lines: Vec<&[u8]> = output.stdout.lines().collect();
        let path = |line: &[u8]| tidy(&line.to_path_lossy());
        let shown = printable(folder.as_os_str().as_encoded_bytes());
        match lines[..] {
            [_, git_dir, common_dir, root] if output.status.success() => {
                let library = git2::Repository::open_bare(path(git_dir)).ok();
                Ok(Self::new(path(root), path(git_dir), path(common_dir), library))
            }
            [b"true", ..] => bail!(
                Failure::cannot_run(format!(
                    "'{shown}' is a bare repository, which has no working tree to guard"
                ))
                .hint("run saiguard in a clone or a worktree of it")
            ),
            _ if output.stderr.contains_str("not a git repository") => bail!(
                Failure::cannot_run(format!("'{shown}' is not in a git repository"))
                    .hint("change to a working tree, or name one with `-C <dir>`")
            ),
            _ => bail!(
                Failure::cannot_run(format!("git finds no working tree at '{shown}'"))
                    .details(output.stderr.lines().map(printable))
            ),
        }
    }

    fn new(root: PathBuf, git_dir: PathBuf, common_dir: PathBuf, library: Option<git2::Repository>) -> Self {
        Self {
            root,
            git_dir,
            common_dir,
            named_by_environment: false,
            hook_index: None,
            library,
            settings: OnceCell::new(),
            scratch_objects: OnceCell::new(),
            trees: RefCell::default(),
            renames: RefCell::default(),
        }
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// This working tree's own git directory.
    pub fn git_dir(&self) -> &Path {
        &self.git_dir
    }

    /// The git directory that linked worktrees share.
    pub fn common_dir(&self) -> &Path {
        &self.common_dir
    }

    /// Where all our state for this working tree lives. It may not exist yet.
    pub fn state_dir(&self) -> PathBuf {
        self.git_dir.join("saiguard")
    }

    pub fn shared_index(&self) -> PathBuf {
        self.git_dir.join("index")
    }

    /// The index that the next commit is made from: inside a hook, not always the shared one.
    pub fn commit_index(&self) -> PathBuf {
        self.hook_index.clone().unwrap_or_else(|| self.shared_index())
    }

    /// A git command at the root of this working tree, on the shared index.
    pub fn git(&self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> GitCommand {
        let mut command = GitCommand::in_folder(&self.root).args(args);
        if let Some(scratch) = self.scratch_objects.get() {
            command = (command.env("GIT_OBJECT_DIRECTORY", scratch.path()))
                .env("GIT_ALTERNATE_OBJECT_DIRECTORIES", self.common_dir.join("objects"));
        }
        if self.named_by_environment {
            command.env("GIT_DIR", &self.git_dir).env("GIT_WORK_TREE", &self.root)
        } else {
            command
        }
    }

    /// From now on, objects that cannot be stored in the repository last only as long as this value.
    pub fn allow_scratch_objects(&self) -> Result<()> {
        if self.scratch_objects.get().is_none() {
            let _ = self.scratch_objects.set(tempfile::tempdir()?);
        }
        Ok(())
    }

    pub fn absolute(&self, path: &RepoPath) -> PathBuf {
        self.root.join(path.to_path_buf())
    }

    /// Where an absolute `path` lies in the working tree; `None` if outside it or in the git directory.
    /// Links among its folders are followed, a link at its end is not, and it need not exist.
    pub fn locate(&self, path: &Path) -> Option<RepoPath> {
        let mut real = PathBuf::new();
        let mut parts = path.components().peekable();
        while let Some(part) = parts.next() {
            if part == Component::ParentDir {
                real.pop();
                continue;
            }
            real.push(part);
            if (parts.peek().is_some() || !real.starts_with(&self.root)) && real.is_symlink() {
                real = dunce::canonicalize(&real).unwrap_or(real);
            }
        }
        let inside = real.strip_prefix(&self.root).ok()?;
        let in_git = inside.iter().any(|part| part.eq_ignore_ascii_case(".git"));
        (!in_git).then(|| RepoPath::from_relative(inside))
    }

    /// A path as the user typed it, relative to the current directory.
    pub fn typed_path(&self, typed: &Path) -> Result<RepoPath> {
        self.locate(&std::env::current_dir()?.join(typed)).ok_or_else(|| {
            let shown = printable(typed.as_os_str().as_encoded_bytes());
            Failure::cannot_run(format!("'{shown}' is outside the working tree")).into()
        })
    }

    /// `None` before the first commit.
    pub fn head(&self) -> Result<Option<ObjectId>> {
        self.reference("HEAD")
    }

    /// What a ref, or a pseudo-ref such as `MERGE_HEAD`, points at.
    pub fn reference(&self, name: &str) -> Result<Option<ObjectId>> {
        match self.library.as_ref().map(|library| library.refname_to_id(name)) {
            Some(Ok(id)) => Ok(ObjectId::from_bytes(id.as_bytes())),
            Some(Err(error)) if error.code() == git2::ErrorCode::NotFound => Ok(None),
            _ => self.resolve(name),
        }
    }

    /// What any revision expression names, such as `abc1234^{commit}`.
    pub fn resolve(&self, revision: &str) -> Result<Option<ObjectId>> {
        let answer = self.git(["rev-parse", "--quiet", "--verify", "--end-of-options", revision]).answer()?;
        Ok(answer.and_then(ObjectId::from_hex))
    }

    /// The short name of the current branch; `None` when HEAD is detached.
    pub fn branch(&self) -> Result<Option<String>> {
        let target = match self.library.as_ref().map(|library| library.find_reference("HEAD")) {
            Some(Ok(head)) => head.symbolic_target_bytes().map(<[u8]>::to_vec),
            _ => self.git(["symbolic-ref", "--quiet", "HEAD"]).answer()?,
        };
        Ok(target.map(|name| name.strip_prefix(b"refs/heads/").unwrap_or(&name).to_str_lossy().into_owned()))
    }

    /// `None` where libgit2 would not see what git sees.
    fn settings(&self) -> Option<&git2::Config> {
        let load = || {
            let redirected = ["GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM"]
                .iter()
                .any(|name| std::env::var_os(name).is_some());
            self.library.as_ref().filter(|_| !redirected)?.config().and_then(|mut all| all.snapshot()).ok()
        };
        self.settings.get_or_init(load).as_ref()
    }

    /// A git setting, from any scope.
    pub fn setting(&self, key: &str) -> Result<Option<String>> {
        let value = match self.settings().filter(|_| !may_be_overridden(key)) {
            Some(settings) => (settings.get_entry(key).ok())
                .map(|entry| if entry.has_value() { entry.value_bytes() } else { b"true" }.to_vec()),
            None => self.git(["config", "--get", key]).answer()?,
        };
        Ok(value.map(|bytes| bytes.to_str_lossy().into_owned()))
    }

    /// Whether any setting in `section` ends with `key`, as `hook.<name>.event` does.
    pub(super) fn has_setting_in(&self, section: &str, key: &str) -> Result<bool> {
        let pattern = format!(r"^{section}\..*\.{key}$");
        match self.settings().filter(|_| !may_be_overridden(&format!("{section}."))) {
            Some(settings) => Ok(settings.entries(Some(&pattern))?.next().is_some()),
            None => Ok(self.git(["config", "--get-regexp", &pattern]).answer()?.is_some()),
        }
    }

    /// The major and minor version of the user's git.
    pub fn git_version(&self) -> Result<(u32, u32)> {
        let answer = self.git(["version"]).output()?;
        let text = answer.to_str_lossy();
        let mut numbers = text.split([' ', '.']).filter_map(|word| word.trim().parse().ok());
        numbers.next().zip(numbers.next()).context("cannot read git's version")
    }

    pub fn flag(&self, key: &str) -> Result<Option<bool>> {
        Ok(self.setting(key)?.and_then(|value| git2::Config::parse_bool(value).ok()))
    }
}

/// Drops the trailing slash that libgit2 leaves.
fn tidy(path: &Path) -> PathBuf {
    path.components().collect()
}

/// Whether `git -c` or its variables may set `key`. libgit2 sees neither.
fn may_be_overridden(key: &str) -> bool {
    let count = std::env::var("GIT_CONFIG_COUNT").ok().and_then(|count| count.parse().ok()).unwrap_or(0_u32);
    let names =
        (0..count).map(|at| format!("GIT_CONFIG_KEY_{at}")).chain(["GIT_CONFIG_PARAMETERS".to_owned()]);
    let key = key.to_ascii_lowercase();
    let mut texts =
        names.filter_map(std::env::var_os).map(|text| text.to_string_lossy().to_ascii_lowercase());
    texts.any(|text| text.contains(&key) || text.contains("include"))
}
