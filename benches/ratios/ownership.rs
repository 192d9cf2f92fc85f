//! Looking, running and committing, with twenty files that two agents have changed.

use crate::commits;
use crate::harness::{Bench, Floor, time};
use crate::peers::Quilt;

const STATUS: &str = "status";
const COMMIT: &str = "saiguard commit";

pub fn run(bench: &Bench) {
    bench.append("alice", bench.dirty_files().step_by(2));
    bench.append("carol", bench.dirty_files().skip(1).step_by(2));
    let quilt = bench.wants_any(&[STATUS, COMMIT]).then(|| Quilt::init(bench)).flatten();

    let status = || time(&mut bench.saiguard(&["status"]));
    bench.compare_to(Floor::Status, STATUS, status);
    if let Some(quilt) = &quilt {
        bench.compare(STATUS, status, "Quilt", || quilt.status());
    }
    let git_diff = || time(&mut bench.git(&["diff", "HEAD"]));
    bench.compare("diff", || time(&mut bench.saiguard(&["diff"])), "git diff HEAD", git_diff);
    bench.compare_to(Floor::Status, "run (looks before and after)", || bench.append("alice", [4]));

    let commit = || {
        bench.append("bob", [0]);
        time(&mut bench.saiguard(&["commit", "--as", "bob", "-m", "change"]))
    };
    bench.compare(COMMIT, commit, "git commit, no hooks", || commits::bare(bench));
    if let Some(quilt) = &quilt {
        bench.compare(COMMIT, commit, "Quilt", || quilt.commit());
    }
    bench.clean_up();
}
