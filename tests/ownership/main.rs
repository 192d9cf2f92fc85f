//! Attribution, the commit guard and `commit`, with real git.

mod attribution;
mod bad_input;
mod commit;
#[path = "../common/mod.rs"]
mod common;
mod guard;
mod handover;
mod index;
mod install;
mod readme;
mod reports;
mod rescue;
mod rules;
mod weave_model;
mod whole_files;

fn text(fixture: &str) -> String {
    std::fs::read_to_string(common::fixture(&format!("ownership/{fixture}.txt"))).unwrap()
}
