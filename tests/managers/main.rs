//! Living with the repository's own hooks, and with the tools that manage them.

#[path = "../common/mod.rs"]
mod common;

mod displacement;
mod hiding;
mod real;
mod sandboxed;

use common::{TestRepo, numbers};

/// A shell word for the file that hooks log to, outside the working tree.
const LOG: &str = "\"$HOME/../log\"";

/// `a` and `b` hold the lines 1 to 20, and our hooks stand in front of this `pre-commit` hook.
fn with_hook(body: &str) -> TestRepo {
    let repo = TestRepo::with_files(&[("a", &numbers(&[])), ("b", &numbers(&[]))]);
    repo.write_script(".git/hooks/pre-commit", body);
    repo.installed()
}

/// What has been logged since the last call.
fn take_log(repo: &TestRepo) -> String {
    let log = std::fs::read_to_string(repo.top.join("log")).unwrap_or_default();
    repo.write("../log", "");
    log
}

#[track_caller]
fn assert_displaced_then_mend(repo: &TestRepo) {
    repo.saiguard(&["status"]).ok().says("hooks are not in place");
    repo.saiguard(&["doctor"]).exits(1).says("displaced");
    repo.saiguard(&["doctor", "--fix"]).ok().says("put back");
    assert_in_place(repo);
}

#[track_caller]
fn assert_in_place(repo: &TestRepo) {
    assert_eq!(repo.saiguard(&["status", "--json"]).ok().json()["hooks_missing"], false);
}
