//! Looking back over 1,000 commits by three agents, and the review page of 1,000 dirty files.

use crate::harness::{Bench, time};

const COMMITS: usize = 1000;
/// The commits take turns among this many files.
const FILES: usize = 5;
const AGENTS: [&str; 3] = ["alice", "bob", "carol"];

const LOG: &str = "history: log of 1,000 commits";
const BLAME: &str = "history: blame, 200 commits to the file";
const BLAME_SHORT: &str = "history: blame, 1 commit to the file";
const EXPORT: &str = "history: export of 1,000 commits";
const FROM_NOTES: &str = "history: log of 1,000 commits, from notes";
const REVIEW: &str = "history: review of 1,000 dirty files";

pub fn run(bench: &Bench) {
    // Neither depends on how many files there are, and making the commits does.
    if bench.files > 5000 {
        return;
    }
    if bench.wants_any(&[LOG, BLAME, BLAME_SHORT, EXPORT, FROM_NOTES]) {
        past(bench);
    }
    if bench.wants(REVIEW) {
        review(bench);
    }
}

fn past(bench: &Bench) {
    let start = bench.repo.head();
    for number in 0..COMMITS {
        let (agent, path) = (AGENTS[number % AGENTS.len()], Bench::path(number % FILES));
        let added = format!("fn added_{number}() -> usize {{\n    {number}\n}}\n\n");
        bench.repo.write(&path, bench.repo.read(&path) + &added);
        time(&mut bench.saiguard(&["claim", "--as", agent, &path]));
        time(&mut bench.saiguard(&["commit", "--as", agent, "-m", "change", &path]));
    }
    bench.repo.git(&["gc", "-q"]).ok();
    let range = format!("{start}..");
    let git_log = || time(bench.git(&["log", "--numstat", &range]).env("GIT_FLUSH", "0"));
    bench.compare(LOG, || time(&mut bench.saiguard(&["log", &range])), "git log --numstat", git_log);
    for (name, path) in [(BLAME, Bench::path(0)), (BLAME_SHORT, Bench::path(bench.files - 1))] {
        let git_blame = || time(&mut bench.git(&["blame", &path]));
        bench.compare(name, || time(&mut bench.saiguard(&["blame", &path])), "git blame", git_blame);
    }

    for format in ["agent-trace", "git-ai"] {
        let export = || time(&mut bench.saiguard(&["export", "--format", format, &range]));
        if bench.wants(EXPORT) {
            bench.compare(&format!("{EXPORT}, {format}"), export, "git log --numstat", git_log);
        }
    }

    time(&mut bench.saiguard(&["export", "--format", "git-ai", "--write", &range]));
    let clone =
        "git clone -q . ../clone; cd ../clone; git fetch -q origin refs/notes/ai:refs/notes/ai; git gc -q";
    bench.repo.sh(clone).ok();
    let from_notes = || time(&mut bench.saiguard(&["-C", "../clone", "log", &range]));
    bench.compare(FROM_NOTES, from_notes, "git log --numstat", git_log);
    bench.repo.sh(&format!("git update-ref -d refs/notes/ai; git reset -q --hard {start}")).ok();
    bench.clean_up();
}

fn review(bench: &Bench) {
    for (agent, files) in AGENTS.into_iter().zip(["1 333", "334 666", "667 1000"]) {
        let script = format!("mkdir -p new; for n in $(seq {files}); do seq $n $((n + 20)) > new/$n; done");
        time(&mut bench.saiguard(&["run", "--as", agent, "--", "sh", "-c", &script]));
    }
    time(&mut bench.git(&["add", "-N", "new"]));
    let ours = || time(&mut bench.saiguard(&["review", "--no-open"]));
    bench.compare(REVIEW, ours, "git diff HEAD", || time(&mut bench.git(&["diff", "HEAD"])));
    bench.clean_up();
}
