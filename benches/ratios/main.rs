//! Prints what saiguard costs as ratios to plain git, from one run on generated repositories.
//!
//! `cargo bench` runs every area; `cargo bench -- commit` only the cases whose name holds that word.
//! `SAIGUARD_BENCH_FILES=100,50000` sets the sizes, and `SAIGUARD_BENCH_BINARY` names another build.

#![allow(clippy::print_stdout)]

mod agents;
mod command_guard;
#[path = "../../tests/common/mod.rs"]
mod common;
mod harness;
mod history;
mod ownership;
mod patches;
mod saipen;
mod savepoints;

use harness::Bench;

fn main() {
    let sizes = std::env::var("SAIGUARD_BENCH_FILES").unwrap_or_else(|_| "100,50000".to_owned());
    for files in sizes.split(',').map(|size| size.trim().parse().expect("a number of files")) {
        let bench = Bench::new(files);
        ownership::run(&bench);
        agents::run(&bench);
        command_guard::run(&bench);
        saipen::run(&bench);
        savepoints::run(&bench);
        patches::run(&bench);
        history::run(&bench);
    }
}
