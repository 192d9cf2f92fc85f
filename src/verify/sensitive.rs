//! Files by which a patch could pass its checks without being right.

use bstr::ByteSlice;

use crate::config;
use crate::model::RepoPath;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sensitive {
    Tests,
    /// It decides what a check does.
    Checks,
    Config,
}

const TEST_FOLDERS: [&str; 7] = ["test", "tests", "__tests__", "spec", "testdata", "__snapshots__", "e2e"];
const CHECK_FILES: [&str; 10] = [
    "makefile",
    "justfile",
    "package.json",
    "pyproject.toml",
    "pytest.ini",
    "tox.ini",
    "setup.cfg",
    "noxfile.py",
    "cargo.toml",
    ".pre-commit-config.yaml",
];

pub fn sensitive(path: &RepoPath, checks: &[String]) -> Option<Sensitive> {
    let whole = path.as_bytes().to_str_lossy();
    let lower = whole.to_lowercase();
    let (folders, name) = lower.rsplit_once('/').unwrap_or(("", &lower));
    let is_test =
        folders.split('/').any(|folder| TEST_FOLDERS.contains(&folder) || folder.starts_with("tests_"))
            || name.split(['.', '_', '-']).any(|word| matches!(word, "test" | "tests" | "spec" | "conftest"));
    let is_script = |word: &str| word.trim_start_matches("./") == whole;
    let is_run = |check: &String| {
        let words: Vec<&str> = check.split_whitespace().collect();
        let is_runner = |word: &str| ["sh", "bash", "node", "python", "python3", "&&", ";"].contains(&word);
        (0..words.len()).any(|at| is_script(words[at]) && (at == 0 || is_runner(words[at - 1])))
    };
    if lower == config::FILE_NAME {
        Some(Sensitive::Config)
    } else if is_test {
        Some(Sensitive::Tests)
    } else {
        (CHECK_FILES.contains(&name) || checks.iter().any(is_run)).then_some(Sensitive::Checks)
    }
}
