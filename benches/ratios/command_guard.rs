//! What the command guard adds before a command, while another agent has twenty changed files.

use crate::claude::Session;
use crate::harness::{Bench, Floor, time_with_input};

pub fn run(bench: &Bench) {
    bench.append("alice", bench.dirty_files());
    bench.append("bob", [0]);
    let session = Session::new(&bench.repo, "guard", |_, payload| {
        time_with_input(bench.saiguard(&["hook", "claude"]).env("SAIGUARD_AGENT", "bob"), payload)
    });
    let long = "cd src && grep -n 'item' *.rs | sort | head -3; cd ..\n".repeat(200);
    for (floor, name, script) in [
        (Floor::RevParse, "guard: read-only script of 1,000 commands", long.as_str()),
        (Floor::RevParse, "guard: add of an own file", &format!("git add {}", Bench::path(0))),
        (Floor::Status, "guard: denied add -A", "git add -A"),
        (Floor::Status, "guard: denied commit -a", "git commit -am change"),
    ] {
        bench.compare_to(floor, name, || session.command(script)[0]);
    }
    session.event("SessionEnd");
    bench.clean_up();
}
