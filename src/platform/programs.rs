//! Finds programs as the user's shell and git would. Only Windows needs help.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;

/// A program that the user has named. Rust would not find `npm`, which on Windows is `npm.cmd`.
pub fn program(name: impl AsRef<OsStr>) -> Command {
    let name = Path::new(name.as_ref());
    let found = cfg!(windows).then(|| with_ending(name, &search_path())).flatten();
    Command::new(found.as_deref().unwrap_or(name))
}

/// The POSIX shell. Git for Windows brings one, but by default leaves it off `PATH`.
pub fn shell() -> Command {
    let found = cfg!(windows).then(|| windows_shell(&search_path())).flatten();
    Command::new(found.as_deref().unwrap_or(Path::new("sh")))
}

fn search_path() -> Vec<PathBuf> {
    let path = std::env::var_os("PATH").unwrap_or_default();
    std::env::split_paths(&path).filter(|folder| folder.is_absolute()).collect()
}

/// The first file that Windows can start and that is called `name` but for its ending.
fn with_ending(name: &Path, search_path: &[PathBuf]) -> Option<PathBuf> {
    let here = [PathBuf::new()];
    let folders = if name.components().count() > 1 { &here } else { search_path };
    let spellings = |folder: &PathBuf| {
        [".com", ".exe", ".bat", ".cmd"].map(|ending| {
            let mut path = folder.join(name).into_os_string();
            path.push(ending);
            PathBuf::from(path)
        })
    };
    folders.iter().flat_map(spellings).find(|path| path.is_file())
}

/// Git is `cmd/git.exe` or `mingw64/bin/git.exe` in its own folder. The shell in `bin` there comes first, because
/// it puts the Unix tools on `PATH`.
fn windows_shell(search_path: &[PathBuf]) -> Option<PathBuf> {
    with_ending(Path::new("sh"), search_path).or_else(|| {
        let git = with_ending(Path::new("git"), search_path)?;
        let places = |home: &Path| ["bin/sh.exe", "usr/bin/sh.exe"].map(|place| home.join(place));
        git.ancestors().skip(2).take(2).flat_map(places).find(|shell| shell.is_file())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn disk(files: &[&str]) -> tempfile::TempDir {
        let top = tempfile::tempdir().unwrap();
        for file in files.iter().map(|file| top.path().join(file)) {
            std::fs::create_dir_all(file.parent().unwrap()).unwrap();
            std::fs::write(file, "").unwrap();
        }
        top
    }

    #[test]
    fn a_name_finds_the_batch_file_and_not_the_shell_script_beside_it() {
        let top = disk(&["node/npm", "node/npm.cmd", "later/npm.exe", "later/python3.12.exe"]);
        let path = ["node", "later"].map(|folder| top.path().join(folder));
        let find = |name: &str| with_ending(Path::new(name), &path);
        assert_eq!(find("npm"), Some(path[0].join("npm.cmd")));
        assert_eq!(find("python3.12"), Some(path[1].join("python3.12.exe")));
        assert_eq!(with_ending(&path[0].join("npm"), &[]), Some(path[0].join("npm.cmd")));
        assert_eq!(find("yarn"), None);
    }

    #[test]
    fn the_shell_is_found_from_where_git_is() {
        let top =
            disk(&["Git/cmd/git.exe", "Git/mingw64/bin/git.exe", "Git/bin/sh.exe", "Git/usr/bin/sh.exe"]);
        let home = top.path().join("Git");
        for folder in ["cmd", "mingw64/bin"] {
            assert_eq!(windows_shell(&[home.join(folder)]), Some(home.join("bin/sh.exe")));
        }
        assert_eq!(windows_shell(&[home.join("usr/bin")]), Some(home.join("usr/bin/sh.exe")));
    }
}
