//! Reading, verifying and applying patches, and the sandbox.

#[path = "../common/mod.rs"]
mod common;

mod apply;
mod corpus;
mod damage;
mod ecosystems;
mod merging;
mod paths;
mod reading;
mod sandbox;
mod sources;
mod verify;

use common::{BINARY, Ran, Run, TestRepo, numbers};
use serde_json::Value;

pub const OUTBOX: &str = ".saipen/extensions/subs/saipython/kitchen/OUTBOX.md";

/// `a`, `b` and `d/c` hold the lines 1 to 20.
pub fn numbered() -> TestRepo {
    let lines = numbers(&[]);
    TestRepo::with_files(&[("a", &lines), ("b", &lines), ("d/c", &lines)])
}

/// A diff of one of those files that replaces a line in its middle.
pub fn replacing(path: &str, line: usize, text: &str) -> String {
    let (before, after) = (line - 1, line + 1);
    format!(
        "--- a/{path}\n+++ b/{path}\n@@ -{before},3 +{before},3 @@\n {before}\n-{line}\n+{text}\n {after}\n"
    )
}

pub fn creating(path: &str, line: &str) -> String {
    format!("--- /dev/null\n+++ b/{path}\n@@ -0,0 +1 @@\n+{line}\n")
}

/// A ready entry with the diff inline.
pub fn entry(id: &str, base: &str, diff: &str) -> String {
    let diff: String = diff.lines().flat_map(|line| ["  ", line, "\n"]).collect();
    format!(
        "\n## {id}: a fix\n- **status:** ready\n- **base_head:** {base}\n- **patch:**\n  ```diff\n{diff}  ```\n"
    )
}

pub trait Patching {
    /// `saiguard patch` with the diff on standard input.
    fn patch(&self, args: &[&str], diff: impl AsRef<[u8]>) -> Ran;

    /// The one result of `patch verify`, whose exit code must agree with its verdict.
    #[track_caller]
    fn verified(&self, args: &[&str], diff: impl AsRef<[u8]>) -> Value {
        let ran = self.patch(&[&["verify", "-", "--json"], args].concat(), diff);
        assert!(!ran.stdout.is_empty(), "{}", ran.stderr);
        let result = ran.json()["results"][0].clone();
        ran.exits(i32::from(result["verdict"] != "pass"));
        result
    }

    #[track_caller]
    fn verdict(&self, check: &str, diff: impl AsRef<[u8]>, wanted: &str) -> Value {
        let result = self.verified(&["--check", check], diff);
        assert_eq!(result["verdict"], wanted, "{result:#}");
        result
    }

    fn apply(&self, diff: impl AsRef<[u8]>) -> Ran {
        self.patch(&["apply", "-", "--no-verify"], diff)
    }
}

impl Patching for TestRepo {
    fn patch(&self, args: &[&str], diff: impl AsRef<[u8]>) -> Ran {
        self.command(BINARY).arg("patch").args(args).run_with_input(diff)
    }
}

impl Patching for common::Agent<'_> {
    fn patch(&self, args: &[&str], diff: impl AsRef<[u8]>) -> Ran {
        self.command(BINARY).arg("patch").args(args).run_with_input(diff)
    }
}
