//! `log`, `blame`, `export` and `review`, and the record of commits that are made anew.

#[path = "../common/mod.rs"]
mod common;

mod blame;
mod browser;
mod export;
mod log;
mod notes;
mod ordering;
mod picking;
mod rebasing;
mod review;
mod shuffling;
mod trailers;

use common::{Ran, Run, TestRepo};
use serde_json::Value;

pub const OUTBOX: &str = ".saipen/extensions/subs/saipython/kitchen/OUTBOX.md";

pub fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap_or_else(|| panic!("not a list: {value}"))
}

/// "alice", "alice+bob", or nothing.
pub fn agents(value: &Value) -> String {
    list(&value["agents"]).iter().map(|name| name.as_str().unwrap()).collect::<Vec<_>>().join("+")
}

pub trait History {
    /// `agent` runs `script` and commits what it changed, with the script as the message.
    fn work(&self, agent: &str, script: &str);
    /// Each line of `path` that `blame` gives to an agent, as "text: agents".
    fn credited(&self, path: &str) -> Vec<String>;
    /// Each change that `log` lists for one commit, as "agents +added -removed".
    fn shares(&self, commit: &str) -> Vec<String>;
    /// An interactive rebase whose list of steps is edited by a `sed` script.
    fn rebase(&self, onto: &str, edit: &str) -> Ran;
    /// A clone without hooks or notes, beside this repository.
    fn cloned(&self) -> TestRepo;
}

impl History for TestRepo {
    #[track_caller]
    fn work(&self, agent: &str, script: &str) {
        self.agent(agent).run(script);
        self.agent(agent).saiguard(&["commit", "-m", script]).ok();
    }

    #[track_caller]
    fn credited(&self, path: &str) -> Vec<String> {
        let blamed = self.saiguard(&["blame", "--json", "--", path]).ok().json();
        let credited = list(&blamed["lines"]).iter().filter(|line| !agents(line).is_empty());
        credited.map(|line| format!("{}: {}", line["text"].as_str().unwrap(), agents(line))).collect()
    }

    #[track_caller]
    fn shares(&self, commit: &str) -> Vec<String> {
        let log = self.saiguard(&["log", "--json", "-n1", commit]).ok().json();
        let share =
            |change: &Value| format!("{} +{} -{}", agents(change), change["added"], change["removed"]);
        list(&log["commits"][0]["changes"]).iter().map(share).collect()
    }

    fn rebase(&self, onto: &str, edit: &str) -> Ran {
        let editor = "sh -c 'sed \"$EDIT\" \"$0\" > \"$0.new\" && mv \"$0.new\" \"$0\"'";
        let mut command = self.command("git");
        command.args(["rebase", "-i", onto]).env("GIT_SEQUENCE_EDITOR", editor).env("EDIT", edit);
        let ran = command.run();
        assert!(!ran.stderr.contains("saiguard:"), "{}", ran.stderr);
        ran
    }

    fn cloned(&self) -> TestRepo {
        let clone = TestRepo::plain_folder();
        clone.git(&["clone", "-q", self.root.to_str().unwrap(), "."]).ok();
        clone
    }
}

/// A script that replaces the line `old` of `path`. `new` may hold `\n`.
pub fn replace(path: &str, old: &str, new: &str) -> String {
    format!("awk '$0 == \"{old}\" {{ $0 = \"{new}\" }} 1' {path} > ../next && cat ../next > {path}")
}

/// On `topic`, alice has changed line 5 of `a` and then bob line 15. `main` has put two lines before them since.
pub fn diverged() -> TestRepo {
    let repo = TestRepo::new();
    repo.git(&["switch", "-qc", "topic"]).ok();
    repo.work("alice", &replace("a", "5", "five\\nfive and a half"));
    repo.work("bob", &replace("a", "15", "fifteen"));
    repo.sh(&format!(
        "git switch -q main; {}; git commit -qam upstream",
        replace("a", "1", "top\\nnext\\n1")
    ))
    .ok();
    repo.git(&["switch", "-q", "topic"]).ok();
    repo
}

pub const BOTH: [&str; 3] = ["five: alice", "five and a half: alice", "fifteen: bob"];

/// An OUTBOX with one ready patch, which changes line 5 of `a`.
pub fn outbox(base: &str) -> String {
    std::fs::read_to_string(common::fixture("history/OUTBOX.md")).unwrap().replace("@BASE@", base)
}

/// What `change` does is presumed to be alice's or bob's.
pub fn during_two_commands(repo: &TestRepo, change: impl FnOnce()) {
    let working = ["alice", "bob"].map(|agent| repo.agent(agent).start("some-tool 2>/dev/null || true"));
    change();
    for command in working {
        command.finish().ok();
    }
}
