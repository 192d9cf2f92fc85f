//! Quilt, which learns of edits from its Claude Code hooks. Those are not timed.

use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use crate::claude::Session;
use crate::common::TestRepo;
use crate::harness::{Bench, DIRTY_FILES, path_in, time, time_and_hear, time_with_input};

pub struct Quilt {
    binary: PathBuf,
    repo: TestRepo,
}

impl Quilt {
    /// With the twenty files changed by two agents.
    pub fn init(bench: &Bench) -> Option<Self> {
        let this = Self { binary: path_in("SAIGUARD_BENCH_QUILT")?, repo: bench.twin() };
        time(&mut this.command(&["init"]));
        for (file, agent) in bench.dirty_files().zip(["alice", "carol"].into_iter().cycle()) {
            this.edit(agent, file);
        }
        Some(this)
    }

    fn command(&self, args: &[&str]) -> Command {
        let mut command = self.repo.command(&self.binary);
        command.args(args).envs([
            ("QUILT_TELEMETRY", "0"),
            ("QUILT_NO_UPDATE_CHECK", "1"),
            ("QUILT_NO_GH", "1"),
        ]);
        command
    }

    fn edit(&self, agent: &str, file: usize) {
        let hook = |event: &str, payload: &str| {
            let name = if event == "PreToolUse" { "hook-pre" } else { "hook-post" };
            time_with_input(self.command(&[name]).env("QUILT_ACTOR", agent), payload)
        };
        Session::new(&self.repo, agent, hook).edit(file);
    }

    pub fn status(&self) -> Duration {
        let (took, ran) = time_and_hear(&mut self.command(&["status"]), "");
        let is_credited = |line: &&str| line.ends_with("alice") || line.ends_with("carol");
        assert_eq!(ran.stdout.lines().filter(is_credited).count(), DIRTY_FILES, "{}", ran.stdout);
        took
    }

    /// A third agent edits a file and commits it.
    pub fn commit(&self) -> Duration {
        let before = self.repo.head();
        self.edit("bob", 0);
        let took = time(self.command(&["commit", "--mine", "-m", "change"]).env("QUILT_ACTOR", "bob"));
        let committed = self.repo.git(&["diff", "--name-only", &before, "HEAD"]).ok().stdout;
        assert_eq!(committed.trim(), Bench::path(0), "what Quilt committed");
        took
    }
}
