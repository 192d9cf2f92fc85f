//! The commands that need no more than a line each, with twenty files that another agent has changed.

use crate::harness::Floor::{self, RevParse, Status};
use crate::harness::{Bench, serial, time};

/// The floor, the case's name, a script that prepares each round, and saiguard's arguments. In the last two,
/// `{file}` is a generated file and `{n}` is the round's own number.
pub type Case = (Floor, &'static str, &'static str, &'static str);

const BOB_EDITS: &str = "saiguard run --as bob -- sh -c 'echo // {n} >> {file}'";
const BOB_LOSES: &str = "saiguard run --as bob -- sh -c 'echo // {n} >> {file}'; git checkout -q {file}";
const NEW_SAVEPOINT: &str = "savepoint new --category decision --function declaration 'Decision {n}'";

const CASES: &[Case] = &[
    (RevParse, "--version", "", "--version"),
    (RevParse, "--help", "", "--help"),
    (RevParse, "whoami", "", "whoami"),
    (Status, "agents", "", "agents"),
    (Status, "claim", "echo // {n} >> {file}", "claim --as bob {file}"),
    (Status, "disclaim", BOB_EDITS, "disclaim --as bob {file}"),
    (Status, "give", BOB_EDITS, "give --as bob carol {file}"),
    (Status, "rescue, listing", BOB_LOSES, "rescue"),
    (Status, "discard", BOB_EDITS, "discard --as bob"),
    (Status, "verify, warm", BOB_EDITS, "verify --as bob --check true"),
    (
        Status,
        "check",
        "saiguard run --as bob -- sh -c 'echo // {n} >> {file}'; git add {file}",
        "check --as bob",
    ),
    (Status, "doctor", "", "doctor"),
    (Status, "uninstall", "saiguard install --agent claude", "uninstall"),
    (Status, "install", "saiguard uninstall", "install --agent claude"),
    (RevParse, "savepoint new", "", NEW_SAVEPOINT),
    (RevParse, "completions", "", "completions bash"),
    (RevParse, "man", "", "man ../man"),
];

pub fn run(bench: &Bench) {
    bench.append("alice", bench.dirty_files());
    bench.append("carol", [1]);
    compare_all(bench, CASES);
    bench.sh("saiguard install --agent claude");
    bench.clean_up();
}

pub fn compare_all(bench: &Bench, cases: &[Case]) {
    for &(floor, name, preparation, arguments) in cases {
        bench.compare_to(floor, name, || {
            let number = serial().to_string();
            let fill = |text: &str| text.replace("{file}", &Bench::path(0)).replace("{n}", &number);
            if !preparation.is_empty() {
                bench.sh(&fill(preparation));
            }
            time(bench.saiguard(&[]).args(shlex::split(&fill(arguments)).unwrap()))
        });
    }
}
