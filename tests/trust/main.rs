//! The promises under everyday git, in every kind of repository, in a crowd, and through crashes.

#[path = "../common/mod.rs"]
mod common;
mod crashes;
mod crowd;
mod damage;
mod everyday;
mod kinds;
mod limits;
mod model;
mod parsers;
mod stashes;

fn setting(name: &str, default: usize) -> usize {
    std::env::var(name).map_or(default, |value| value.parse().unwrap())
}

#[test]
fn each_parser_survives_the_fuzzers_seeds_and_findings() {
    for (name, feed) in parsers::PARSERS {
        let inputs: Vec<_> = std::fs::read_dir(common::fixture(&format!("fuzz/{name}"))).unwrap().collect();
        assert!(!inputs.is_empty());
        for input in inputs {
            feed(&std::fs::read(input.unwrap().path()).unwrap());
        }
    }
}
