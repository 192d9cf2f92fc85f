//! Files by which a patch could pass its checks without being right, or do what no check would notice.

use bstr::ByteSlice;

use crate::config;
use crate::harness::Host;
use crate::model::RepoPath;
use crate::saipen::Workspace;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sensitive {
    Tests,
    /// It decides what a check does.
    Checks,
    Config,
    /// The agents' state, log and findings.
    Saipen,
    /// Git or a coding agent runs it in the main tree, outside the sandbox.
    Hooks,
}

const TEST_FOLDERS: [&str; 7] = ["test", "tests", "__tests__", "spec", "testdata", "__snapshots__", "e2e"];
const HOOK_FOLDERS: [&str; 3] = [".husky", ".githooks", ".lefthook"];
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
    let is_hook = folders.split('/').any(|folder| HOOK_FOLDERS.contains(&folder))
        || name.trim_start_matches('.').split(['.', '-']).next() == Some("lefthook")
        || lower == ".claude/settings.json"
        || Host::ALL.iter().any(|host| host.profile().config == lower);
    if lower == config::FILE_NAME {
        Some(Sensitive::Config)
    } else if Workspace::has_path(path) {
        Some(Sensitive::Saipen)
    } else if is_hook {
        Some(Sensitive::Hooks)
    } else if is_test {
        Some(Sensitive::Tests)
    } else {
        (CHECK_FILES.contains(&name) || checks.iter().any(is_run)).then_some(Sensitive::Checks)
    }
}
