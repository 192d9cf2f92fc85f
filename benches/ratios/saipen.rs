//! The SAIPEN workspace: 3,500 events in 14 segments, 60 tickets and 5 subs, the size of upstream's own.
//!
//! With `SAIGUARD_TEST_UPSTREAM` naming a copy of vacterro/saipen, `validate` and `sub list` are set against it.

use std::fmt::Write;
use std::path::PathBuf;

use crate::harness::{Bench, time};

const CASES: [&str; 4] = ["saipen validate", "saipen sub list", "saipen state", "saipen ticket add"];

pub fn run(bench: &Bench) {
    if !CASES.iter().any(|case| bench.wants(case)) {
        return;
    }
    generate(bench);
    let upstream = std::env::var_os("SAIGUARD_TEST_UPSTREAM").map(PathBuf::from);
    let tools: [&[&str]; 2] = [&["validate.py"], &["saipen.py", "sub", "list"]];
    for (index, case) in CASES.into_iter().enumerate() {
        let mut words: Vec<&str> = case.split(' ').skip(1).collect();
        words.extend(case.ends_with("add").then_some("More work"));
        let ours = || time(&mut bench.saiguard(&words));
        if let Some((home, tool)) = upstream.as_ref().zip(tools.get(index)) {
            bench.compare(case, ours, &format!("upstream's {}", tool.join(" ")), || {
                let mut command = bench.repo.command("python3");
                command.env("PYTHONUTF8", "1").arg(home.join("tools").join(tool[0])).args(&tool[1..]);
                time(command.arg("--project-root").arg(&bench.repo.root))
            });
        } else {
            let floor = || time(&mut bench.git(&["rev-parse", "HEAD"]));
            bench.compare(case, ours, "git rev-parse HEAD", floor);
        }
    }
    bench.repo.sh("rm -r .saipen").ok();
    bench.clean_up();
}

fn generate(bench: &Bench) {
    time(&mut bench.saiguard(&["init", "--upstream"]));
    let text = "checked the exporter against the samples -> all 212 rows match; ".repeat(4);
    for segment in 0..14 {
        let mut log = "# Log\n".to_owned();
        for event in segment * 250 + 1..=(segment + 1) * 250 {
            let _ = writeln!(
                log,
                "- 01.03.26 08:00 [E-{event}] [T-{}] [agent: main] RUN: {text}",
                event / 10 + 1
            );
        }
        let name =
            if segment == 13 { "LOG.md".to_owned() } else { format!("logs/LOG-{:03}.md", segment + 1) };
        bench.repo.write(&format!(".saipen/{name}"), log);
    }
    for _ in 0..60 {
        time(&mut bench.saiguard(&["ticket", "add", &text]));
    }
    for sub in ["one", "two", "three", "four", "five"] {
        time(&mut bench.saiguard(&["sub", "spawn", sub]));
        time(&mut bench.saiguard(&["--as", sub, "sub", "report", "A finding", "--details", &text]));
    }
}
