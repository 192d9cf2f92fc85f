//! What our git hooks add to a plain commit, while another agent has twenty changed files, and to a rebase.

use std::process::Command;
use std::time::Duration;

use crate::harness::{Bench, medians, print_row, time};
use crate::peers::Prek;

pub const NO_HOOKS: [&str; 2] = ["-c", "core.hooksPath=/dev/null"];

/// Each case, and who commits.
const CASES: [(&str, Option<&str>); 2] = [
    ("git commit with our hooks, by an agent", Some("bob")),
    ("git commit with our hooks, by the person", None),
];

pub fn run(bench: &Bench) {
    if bench.wants_any(&CASES.map(|(name, _)| name)) {
        bench.append("alice", bench.dirty_files());
        let prek = Prek::install(bench);
        for (name, agent) in CASES.into_iter().filter(|(name, _)| bench.wants(name)) {
            compare(bench, name, agent, prek.as_ref());
        }
        bench.clean_up();
    }
    rebase(bench);
}

fn compare(bench: &Bench, name: &str, agent: Option<&str>, prek: Option<&Prek>) {
    let mut ours = || commit(bench, bench.git(&[]).envs(agent.map(|agent| ("SAIGUARD_AGENT", agent))));
    let Some(prek) = prek else { return bench.compare(name, ours, "git commit, no hooks", || bare(bench)) };
    // prek has a tree of its own, so each is set against a bare commit in the same tree.
    let [ours, our_bare, theirs, their_bare] =
        medians([&mut ours, &mut || bare(bench), &mut || prek.commit(), &mut || prek.bare_commit()]);
    print_row(name, ours, our_bare, "git commit, no hooks");
    print_row("  what the hooks add", ours - our_bare, theirs - their_bare, "what prek adds, doing nothing");
}

/// A commit of one line with no hooks.
pub fn bare(bench: &Bench) -> Duration {
    commit(bench, &mut bench.git(&NO_HOOKS))
}

fn commit(bench: &Bench, git: &mut Command) -> Duration {
    bench.append("bob", [1]);
    time(&mut bench.git(&["add", &Bench::path(1)]));
    time(git.args(["commit", "-qm", "change"]))
}

fn rebase(bench: &Bench) {
    const NAME: &str = "rebase of 100 commits with our hooks";
    if !bench.wants_slow(NAME) {
        return;
    }
    let start = bench.repo.head();
    for _ in 0..100 {
        bench.append("bob", [3]);
        time(&mut bench.saiguard(&["commit", "--as", "bob", "-m", "change"]));
    }
    let tip = bench.repo.head();
    let replay = |options: &[&str]| {
        bench.sh(&format!("git reset -q --hard {tip}; saiguard status"));
        let took = time(bench.git(options).args(["rebase", "-q", "--force-rebase", &start]));
        assert_ne!(bench.repo.head(), tip, "the rebase made no new commits");
        took
    };
    bench.compare(NAME, || replay(&[]), "no hooks", || replay(&NO_HOOKS));
}
