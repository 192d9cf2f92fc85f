//! Looking, running and committing, with twenty files that two agents have changed.

use std::cell::Cell;
use std::process::Command;

use crate::harness::{Bench, time};

const NO_HOOKS: [&str; 2] = ["-c", "core.hooksPath=/dev/null"];

pub fn run(bench: &Bench) {
    let serial = Cell::new(0);
    let append = |agent: &str, file: usize| {
        let script =
            format!("echo '// {agent} {}' >> {}", serial.replace(serial.get() + 1), Bench::path(file));
        time(&mut bench.saiguard(&["run", "--as", agent, "--", "sh", "-c", &script]))
    };
    for file in 0..20 {
        append(["alice", "carol"][file % 2], file * (bench.files / 20));
    }
    let status = || time(&mut bench.git(&["--no-optional-locks", "status", "--porcelain"]));
    bench.compare("status", || time(&mut bench.saiguard(&["status"])), "git status", status);
    bench.compare(
        "diff",
        || time(&mut bench.saiguard(&["diff"])),
        "git diff HEAD",
        || time(&mut bench.git(&["diff", "HEAD"])),
    );
    bench.compare("run (looks before and after)", || append("alice", 0), "git status", status);

    let plain_commit = |file: usize, mut command: Command| {
        append("bob", file);
        time(&mut bench.git(&["add", &Bench::path(file)]));
        time(command.args(["commit", "-qm", "change"]))
    };
    let bare = || plain_commit(1, bench.git(&NO_HOOKS));
    let as_bob = || {
        let mut command = bench.git(&[]);
        command.env("SAIGUARD_AGENT", "bob");
        plain_commit(2, command)
    };
    bench.compare("git commit with our hooks, by an agent", as_bob, "git commit, no hooks", bare);
    bench.compare(
        "git commit with our hooks, by the person",
        || plain_commit(2, bench.git(&[])),
        "git commit, no hooks",
        bare,
    );
    let ours = || {
        append("bob", 0);
        time(&mut bench.saiguard(&["commit", "--as", "bob", "-m", "change"]))
    };
    bench.compare("saiguard commit", ours, "git commit, no hooks", bare);
    bench.clean_up();
    rebase(bench);
}

fn rebase(bench: &Bench) {
    const NAME: &str = "rebase of 100 commits with our hooks";
    if !bench.wants(NAME) || bench.files > 5000 {
        return;
    }
    let start = bench.repo.head();
    let script = format!(
        "for n in $(seq 100); do echo $n >> {}; SAIGUARD_AGENT=bob saiguard claim . >/dev/null; SAIGUARD_AGENT=bob git commit -qam $n; done",
        Bench::path(3)
    );
    bench.repo.sh(&script).ok();
    let replay = |options: &[&str]| time(bench.git(options).args(["rebase", "-q", "--force-rebase", &start]));
    let tip = bench.repo.head();
    let from_tip = |options: &[&str]| {
        time(&mut bench.git(&["reset", "-q", "--hard", &tip]));
        time(&mut bench.saiguard(&["status"]));
        replay(options)
    };
    bench.compare(NAME, || from_tip(&[]), "no hooks", || from_tip(&NO_HOOKS));
}
