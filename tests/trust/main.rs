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

fn setting(name: &str, default: usize) -> usize {
    std::env::var(name).map_or(default, |value| value.parse().unwrap())
}
