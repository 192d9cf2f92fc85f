//! prek with nothing to do: one hook, which matches no file, and no unstaged change to set aside.

use std::time::Duration;

use crate::commits::NO_HOOKS;
use crate::common::{Ran, Run, TestRepo};
use crate::harness::{Bench, new_line, path_in, time_and_hear};

/// prek refuses to run with no hook at all.
const CONFIG: &str = "repos:
  - repo: local
    hooks:
      - {id: idle, name: idle, entry: idle, language: fail, files: ^no-such-file$}
";

pub struct Prek {
    repo: TestRepo,
}

impl Prek {
    pub fn install(bench: &Bench) -> Option<Self> {
        let (binary, repo) = (path_in("SAIGUARD_BENCH_PREK")?, bench.twin());
        // It would find a real project's own hooks, in any folder, and fetch them.
        repo.git(&["rm", "-q", "--ignore-unmatch", "*.pre-commit-config.y*ml", "*prek.toml"]).ok();
        repo.write(".pre-commit-config.yaml", CONFIG);
        repo.commit_all("prek");
        repo.command(binary).arg("install").run().ok();
        Some(Self { repo })
    }

    pub fn commit(&self) -> Duration {
        let (took, ran) = self.commit_with(&[]);
        ran.says("(no files to check)");
        took
    }

    pub fn bare_commit(&self) -> Duration {
        self.commit_with(&NO_HOOKS).0
    }

    fn commit_with(&self, options: &[&str]) -> (Duration, Ran) {
        let path = Bench::path(1);
        self.repo.write(&path, self.repo.read(&path) + &new_line());
        self.repo.git(&["add", &path]).ok();
        time_and_hear(self.repo.command("git").args(options).args(["commit", "-qm", "change"]), "")
    }
}
