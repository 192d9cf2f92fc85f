//! Savepoints, through the real binary.

#[path = "../common/mod.rs"]
mod common;

mod commands;
mod committing;
mod corpus;
mod creating;
mod formatting;
mod listing;
mod properties;
mod recognition;
mod references;
mod rules;
mod staged;

use common::{BINARY, Ran, Run, TestRepo};

const VALID: &str = "<Savepoint
  protocol_version:3.2
  category:decision
  function:declaration
  timestamp:2026-03-13T05:00:00Z
  # Use one queue.
/>
";

/// `VALID` with one part replaced.
#[track_caller]
fn with(part: &str, replacement: &str) -> String {
    assert!(VALID.contains(part), "no '{part}' to replace");
    VALID.replacen(part, replacement, 1)
}

/// `VALID` with another line, as its sixth.
fn plus(line: &str) -> String {
    with("  # Use", &format!("  {line}\n  # Use"))
}

/// It has the error `missing-field`.
fn faulty() -> String {
    with("  category:decision\n", "")
}

fn sample(name: &str) -> String {
    std::fs::read_to_string(common::fixture("savepoints").join(name)).unwrap()
}

fn utf16(text: &str, unit: fn(u16) -> [u8; 2]) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(unit).collect()
}

/// A text as editors and shells save it.
fn savings(text: &str) -> Vec<(&'static str, Vec<u8>)> {
    let crlf = text.replace('\n', "\r\n");
    vec![
        ("CRLF", crlf.clone().into()),
        ("CR", text.replace('\n', "\r").into()),
        ("BOM", format!("\u{feff}{text}").into()),
        ("UTF-16LE", utf16(&crlf, u16::to_le_bytes)),
        ("UTF-16BE", utf16(text, u16::to_be_bytes)),
        ("trailing spaces", text.replace('\n', " \t \n").into()),
        ("no final newline", text.trim_end().into()),
    ]
}

fn savepoint(repo: &TestRepo, args: &[&str]) -> Ran {
    repo.command(BINARY).arg("savepoint").args(args).run()
}

/// The diagnostics of `check --json`, each as "path:line:column severity rule".
#[track_caller]
fn described(ran: Ran) -> Vec<String> {
    let answer = ran.json();
    let all = answer["diagnostics"].as_array().unwrap();
    ran.exits(i32::from(all.iter().any(|one| one["severity"] == "error")));
    let describe = |one: &serde_json::Value| {
        let word = |key: &str| one[key].as_str().unwrap();
        format!("{}:{}:{} {} {}", word("path"), one["line"], one["column"], word("severity"), word("rule"))
    };
    all.iter().map(describe).collect()
}

#[track_caller]
fn check(repo: &TestRepo, args: &[&str]) -> Vec<String> {
    described(savepoint(repo, &[&["check", "--json"], args].concat()))
}

fn piped(args: &[&str], text: impl AsRef<[u8]>) -> Ran {
    TestRepo::plain_folder().command(BINARY).arg("savepoint").args(args).arg("-").run_with_input(text)
}

/// The diagnostics for a text on standard input, each as "line:column severity rule".
#[track_caller]
fn faults(text: impl AsRef<[u8]>) -> Vec<String> {
    described(piped(&["check", "--json"], text)).iter().map(|fault| fault.replace("<stdin>:", "")).collect()
}

const NONE: [&str; 0] = [];
