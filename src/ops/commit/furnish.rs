//! Gives a sandbox what the repository's hooks need besides the commit: dependencies, settings, and themselves.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::git::Repo;
use crate::model::{ObjectId, RepoPath};
use crate::ops::install::{self, Survey};
use crate::platform;

/// Copied whatever their size: through a link, they would load the main tree's own packages.
const DEPENDENCIES: [&[u8]; 4] = [b"node_modules", b"vendor", b".yarn", b".bundle"];
/// Never linked: a build from the commit would pass for one from the working tree.
const OUTPUTS: [&[u8]; 7] = [b"build", b"dist", b"out", b"target", b"obj", b".next", b".gradle"];
/// How the names of hook managers' settings begin. They count before they have been committed.
const SETTINGS: [&str; 7] = [
    ".pre-commit-config.",
    "prek.toml",
    "lefthook",
    ".lefthook",
    ".lintstagedrc",
    "lint-staged.config.",
    "package.json",
];
const MOST_COPIES: usize = 300;
/// Bounds one copy. A file counts as at least `LEAST_BYTES`, which bounds their number too.
const MOST_BYTES: u64 = 64 << 20;
const LEAST_BYTES: u64 = 32 << 10;

/// The paths of the main tree, outside the commit, that a hook may need.
#[derive(Default)]
pub struct Furniture {
    copies: Vec<RepoPath>,
    /// Too large to copy.
    links: Vec<RepoPath>,
}

/// Takes the size of `place` from `allowance`; `None` as soon as that runs out, or if it cannot be read.
fn fit(place: &Path, allowance: &mut u64) -> Option<()> {
    let metadata = place.symlink_metadata().ok()?;
    *allowance = allowance.checked_sub(metadata.len().max(LEAST_BYTES))?;
    if metadata.is_dir() {
        fs::read_dir(place).ok()?.try_for_each(|entry| fit(&entry.ok()?.path(), allowance))?;
    }
    Some(())
}

impl Furniture {
    pub fn find(repo: &Repo, tree: ObjectId, survey: &Survey) -> Result<Self> {
        let mut furniture = Self::default();
        let mut ignored = repo.ignored_entries()?;
        ignored.sort_by_key(|path| std::iter::successors(path.parent(), RepoPath::parent).count());
        for path in ignored {
            let (place, name) = (repo.absolute(&path), path.file_name());
            let is_compiled = name == b"__pycache__" || name.ends_with(b".pyc") || name.ends_with(b".o");
            if DEPENDENCIES.contains(&name) || place.join("pyvenv.cfg").exists() {
                furniture.copies.push(path);
            } else if is_compiled || place.join("CACHEDIR.TAG").exists() {
                // Rebuilt from the commit if it is needed.
            } else if furniture.copies.len() < MOST_COPIES
                && !place.is_symlink()
                && fit(&place, &mut { MOST_BYTES }).is_some()
            {
                furniture.copies.push(path);
            } else if !OUTPUTS.contains(&name) {
                furniture.links.push(path);
            }
        }
        let is_setting = |entry: &fs::DirEntry| {
            let name = entry.file_name();
            SETTINGS.iter().any(|start| name.as_encoded_bytes().starts_with(start.as_bytes()))
        };
        let settings = fs::read_dir(repo.root())?.flatten().filter(is_setting).map(|entry| entry.path());
        let scripts = survey.scripts.iter().filter(|script| !script.starts_with(repo.common_dir())).cloned();
        for path in settings.chain(scripts).filter_map(|place| repo.locate(&place)) {
            let is_linked = furniture.links.iter().any(|link| path.is_within(link));
            if repo.absolute(&path).is_file() && !is_linked && repo.entry(tree, &path)?.is_none() {
                furniture.copies.push(path);
            }
        }
        Ok(furniture)
    }

    /// The copies, spelled as in `verify.copy`.
    pub fn patterns(&self) -> impl Iterator<Item = String> {
        let names = self.copies.iter().filter_map(|path| str::from_utf8(path.as_bytes()).ok());
        names.filter(|name| !name.contains('\\')).map(globset::escape)
    }

    /// Keeps all of it out of what the hook stages. The links last until the result is dropped.
    pub fn place(&self, repo: &Repo, sandbox: &Repo) -> Result<Links> {
        sandbox.exclude(self.copies.iter().chain(&self.links))?;
        // A link is not made where its folder is missing, or where `verify.copy` has put a copy.
        let make = |path: &RepoPath| {
            let link = sandbox.absolute(path);
            platform::symlink(&repo.absolute(path), &link).ok().map(|()| link)
        };
        Ok(Links(self.links.iter().filter_map(make).collect()))
    }
}

/// They lead back to the main tree, so the checks that use the sandbox next must not find them.
pub struct Links(Vec<PathBuf>);

impl Drop for Links {
    fn drop(&mut self) {
        for link in &self.0 {
            // On Windows a link to a folder is removed as a folder.
            let _ = fs::remove_file(link).or_else(|_| fs::remove_dir(link));
        }
    }
}

/// Makes `hook` the sandbox's. Many hooks find the working tree from their own path, so it runs from inside
/// the sandbox, unless it reads differently there.
pub fn bring_hook(repo: &Repo, sandbox: &Repo, hook: &Path, survey: &Survey) -> Result<()> {
    let twin = |place: &Path| {
        let twin = sandbox.absolute(&repo.locate(place)?);
        (fs::read(&twin).ok()? == fs::read(place).ok()?).then_some(twin)
    };
    let folder = hook.parent().unwrap_or(hook);
    let folder = if folder.starts_with(repo.common_dir()) {
        let mirror = sandbox.git_dir().join("hooks");
        install::refresh_links(hook);
        let is_hook = |name: &Path| name.extension().is_none_or(|extension| extension != "sample");
        mirror_folder(repo, folder, &mirror, &is_hook, &twin)?;
        mirror
    } else {
        let reads_the_same = survey.scripts.iter().all(|script| twin(script).is_some());
        let inside = twin(hook).filter(|_| reads_the_same);
        inside.as_deref().and_then(Path::parent).unwrap_or(folder).to_owned()
    };
    // Without its checksum and its remote settings, lefthook would install itself and fetch them again.
    let is_lefthooks = |name: &Path| name.to_string_lossy().starts_with("lefthook");
    let info = repo.common_dir().join("info");
    mirror_folder(repo, &info, &sandbox.git_dir().join("info"), &is_lefthooks, &twin)?;
    sandbox.put_setting("core.hooksPath", Some(folder.as_os_str()))
}

/// Copies the `wanted` files of a folder in the git directory, and links whatever else they name.
fn mirror_folder(
    repo: &Repo,
    from: &Path,
    to: &Path,
    wanted: &dyn Fn(&Path) -> bool,
    twin: &dyn Fn(&Path) -> Option<PathBuf>,
) -> Result<()> {
    fs::create_dir_all(to)?;
    let common_dir = dunce::canonicalize(repo.common_dir())?;
    for entry in fs::read_dir(from).into_iter().flatten().flatten() {
        let name = PathBuf::from(entry.file_name());
        let Ok(real) = dunce::canonicalize(entry.path()) else { continue };
        if !wanted(&name) || install::is_ours(&real) {
            continue;
        }
        if real.is_file() && real.starts_with(&common_dir) {
            fs::copy(real, to.join(name))?;
        } else {
            platform::symlink(&twin(&real).unwrap_or(real), &to.join(name))?;
        }
    }
    Ok(())
}
