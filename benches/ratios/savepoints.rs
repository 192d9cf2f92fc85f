//! Searching a tree for savepoints, judging them at commit, and how the time grows with a file's size.

use std::process::Stdio;
use std::time::Instant;

use crate::harness::{Bench, time};

fn savepoint(number: usize, function: &str, extra: &str) -> String {
    format!(
        "<Savepoint\n  protocol_version:3.2\n  category:decision\n  function:{function}\n  \
         timestamp:{}-01-01T00:00:00Z\n{extra}  # Decision number {number}.\n/>\n",
        2000 + number
    )
}

pub fn run(bench: &Bench) {
    for number in 0..50 {
        bench.repo.write(&format!(".savepoints/{number}.md"), savepoint(number, "declaration", ""));
    }
    time(&mut bench.git(&["add", ".savepoints"]));
    let grep = || time(&mut bench.git(&["grep", "-c", "<Savepoint"]));
    for command in ["check", "list", "fmt"] {
        let ours = || time(&mut bench.saiguard(&["savepoint", command]));
        bench.compare(&format!("savepoint {command}, whole tree"), ours, "git grep -c '<Savepoint'", grep);
    }

    let staged = || time(&mut bench.saiguard(&["savepoint", "check", "--staged"]));
    let diff = || time(&mut bench.git(&["diff", "--cached"]));
    bench.compare("savepoint check --staged, 50 new", staged, "git diff --cached", diff);
    bench
        .repo
        .write(".savepoints/drift.md", savepoint(50, "drift_detected", "  influence:Decision number 49\n"));
    time(&mut bench.git(&["add", ".savepoints"]));
    bench.compare("savepoint check --staged, with drift", staged, "git diff --cached", diff);
    let first_time = || {
        let _ = std::fs::remove_file(bench.repo.root.join(".git/saiguard/savepoint-files"));
        staged()
    };
    let grep_staged = || time(&mut bench.git(&["grep", "--cached", "-c", "<Savepoint"]));
    bench.compare("savepoint check --staged, first drift", first_time, "git grep --cached", grep_staged);
    bench.clean_up();
    unclosed_tags(bench);
}

/// Linear growth gives a ratio of 2.
fn unclosed_tags(bench: &Bench) {
    const NAME: &str = "savepoint check, 200,000 unclosed tags";
    if !bench.wants(NAME) || bench.files > 5000 {
        return;
    }
    let check = |count: usize| {
        let file = format!("../unclosed-{count}.md");
        bench.repo.write(&file, savepoint(0, "declaration", "").replace("/>\n", "").repeat(count));
        move || {
            let started = Instant::now();
            let status =
                bench.saiguard(&["savepoint", "check", &file]).stdout(Stdio::null()).status().unwrap();
            assert_eq!(status.code(), Some(1));
            started.elapsed()
        }
    };
    bench.compare(NAME, check(200_000), "100,000 of them", check(100_000));
}
