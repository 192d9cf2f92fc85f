//! Prints what saiguard costs as ratios to plain git and to other tools, from one run.
//!
//! `cargo bench` runs every area; `cargo bench -- commit` only the cases whose name holds that word.
//!
//! | Variable | Effect |
//! |---|---|
//! | `SAIGUARD_BENCH_FILES` | how many files to generate, such as `100,50000`; at least 100 |
//! | `SAIGUARD_BENCH_REPO` | generate them on top of a private clone of this repository |
//! | `SAIGUARD_BENCH_BINARY` | measure this build of saiguard |
//! | `SAIGUARD_BENCH_GIT_AI`, `SAIGUARD_BENCH_PREK`, `SAIGUARD_BENCH_QUILT` | also measure this program |

#![allow(clippy::print_stdout)]

mod agents;
mod claude;
mod command_guard;
mod commands;
mod commits;
#[path = "../../tests/common/mod.rs"]
mod common;
mod harness;
mod history;
mod memory;
mod ownership;
mod patches;
mod peers;
mod saipen;
mod savepoints;
mod trees;

use harness::{Bench, path_in};

fn main() {
    let real = path_in("SAIGUARD_BENCH_REPO");
    let usual = if real.is_some() { "100" } else { "100,50000" };
    let sizes = std::env::var("SAIGUARD_BENCH_FILES").unwrap_or_else(|_| usual.to_owned());
    for size in sizes.split(',') {
        let files = size.trim().parse().ok().filter(|files| *files >= 100);
        let bench = Bench::new(files.expect("SAIGUARD_BENCH_FILES: numbers from 100 up"), real.as_deref());
        ownership::run(&bench);
        commits::run(&bench);
        agents::run(&bench);
        memory::run(&bench);
        command_guard::run(&bench);
        commands::run(&bench);
        saipen::run(&bench);
        savepoints::run(&bench);
        patches::run(&bench);
        history::run(&bench);
    }
}
