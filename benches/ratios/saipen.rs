//! The SAIPEN workspace: 3,500 events in 14 segments, 60 tickets and 5 subs, the size of upstream's own.
//!
//! With `SAIGUARD_TEST_UPSTREAM` naming a copy of vacterro/saipen, `validate` and `sub list` are set against it.

use std::fmt::Write;
use std::path::PathBuf;

use crate::commands::{Case, compare_all};
use crate::harness::Floor::{RevParse, Status};
use crate::harness::{Bench, time};

/// The generated log names tickets up to T-351, so the first on the board is T-352.
const CASES: &[Case] = &[
    (RevParse, "saipen validate", "", "validate"),
    (RevParse, "saipen sub list", "", "sub list"),
    (RevParse, "saipen sub status", "", "sub status one"),
    (RevParse, "saipen state", "", "state"),
    (RevParse, "saipen ticket list", "", "ticket list"),
    (RevParse, "saipen patch list", "", "patch list"),
    (RevParse, "saipen recover, with nothing to do", "", "recover"),
    (RevParse, "saipen init, with nothing to do", "", "init --upstream"),
    (RevParse, "saipen snapshot", "", "snapshot"),
    (RevParse, "saipen event", "", "event 'Ran check {n}'"),
    (RevParse, "saipen phase", "", "phase PLAN"),
    (RevParse, "saipen ticket add", "", "ticket add 'Work {n}'"),
    (
        RevParse,
        "saipen ticket block",
        "saiguard ticket reopen T-352 || :",
        "ticket block T-352 'Waits for {n}'",
    ),
    (Status, "saipen sub collect", "saiguard --as one sub report 'Finding {n}'", "sub collect"),
    (RevParse, "saipen sub report", "", "--as two sub report 'Finding {n}'"),
    (RevParse, "saipen sub spawn", "", "sub spawn sub{n}"),
];

/// Our arguments, and upstream's script with its own.
const UPSTREAM: [(&str, &[&str]); 2] =
    [("validate", &["validate.py"]), ("sub list", &["saipen.py", "sub", "list"])];

pub fn run(bench: &Bench) {
    if !CASES.iter().any(|(_, name, ..)| bench.wants(name)) {
        return;
    }
    // A real repository may bring a workspace of its own.
    bench.sh("rm -rf .saipen");
    generate(bench);
    if let Some(home) = std::env::var_os("SAIGUARD_TEST_UPSTREAM").map(PathBuf::from) {
        for (words, tool) in UPSTREAM {
            let ours = || time(bench.saiguard(&[]).args(words.split(' ')));
            bench.compare(
                &format!("saipen {words}"),
                ours,
                &format!("upstream's {}", tool.join(" ")),
                || {
                    let mut command = bench.repo.command("python3");
                    command.env("PYTHONUTF8", "1").arg(home.join("tools").join(tool[0])).args(&tool[1..]);
                    time(command.arg("--project-root").arg(&bench.repo.root))
                },
            );
        }
    }
    compare_all(bench, CASES);
    bench.sh("rm -r .saipen");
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
