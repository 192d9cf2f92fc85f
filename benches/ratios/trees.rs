//! Makes the repositories that the cases work in.

use std::fmt::Write;
use std::path::Path;
use std::time::Duration;

use crate::common::{Run, TestRepo};
use crate::harness::Bench;

/// `files` committed source files, on top of a clone of `real` if there is one.
pub fn generate(files: usize, real: Option<&Path>) -> TestRepo {
    let repo = real.map_or_else(TestRepo::empty, |source| {
        let repo = clone(source);
        repo.git(&["checkout", "-q"]).ok();
        repo
    });
    for file in 0..files {
        let mut text = String::new();
        for function in 0..10 {
            let _ = writeln!(text, "fn item_{file}_{function}() -> usize {{\n    {function}\n}}\n");
        }
        repo.write(&Bench::path(file), text);
    }
    let_files_age();
    repo.commit_all("base");
    repo.git(&["gc", "-q"]).ok();
    repo
}

/// A checkout of `commit` with no hooks and a HOME of its own.
pub fn twin(original: &TestRepo, commit: &str) -> TestRepo {
    let repo = clone(&original.root);
    repo.git(&["checkout", "-q", "-B", "main", commit]).ok();
    let_files_age();
    repo.git(&["status"]).ok();
    repo.git(&["gc", "-q"]).ok();
    repo
}

/// It shares no file with `source`, and cannot push there.
fn clone(source: &Path) -> TestRepo {
    let repo = TestRepo::plain_folder();
    repo.command("git")
        .args(["clone", "-q", "--no-checkout", "--no-hardlinks"])
        .arg(source)
        .arg(".")
        .run()
        .ok();
    repo.git(&["remote", "remove", "origin"]).ok();
    repo
}

/// Git re-reads files that are as new as its index, until that is written in a later second.
pub fn let_files_age() {
    std::thread::sleep(Duration::from_millis(1100));
}
