//! The SAIPEN workspace, through the real binary.

#[path = "../common/mod.rs"]
mod common;

mod collect;
mod commit;
mod corpus;
mod cut;
mod recover;
mod subs;
mod text;
mod tickets;
mod upstream;
mod validate;
mod workspace;

use std::path::Path;

use common::{Ran, Run, TestRepo};
use serde_json::Value;

const STATE: &str = ".saipen/STATE.md";
const BOARD: &str = ".saipen/BOARD.md";
const LOG: &str = ".saipen/LOG.md";
const SUBS: &str = ".saipen/extensions/subs";
const INBOX: &str = ".saipen/extensions/subs/_shared/inbox.md";
/// The arguments of `init` for each dialect.
const DIALECTS: [&str; 2] = ["init", "init --upstream"];

trait Project {
    /// Runs saiguard with the words of `line`, split as a shell would.
    fn try_to(&self, line: &str) -> Ran;
    /// Runs each line, which must succeed, and gives what the last one printed.
    fn does(&self, lines: &str) -> Ran;
    fn json(&self, line: &str) -> Value;
    fn copy_workspace(&self, from: &Path);
    /// "SECTION id" for each ticket.
    fn board(&self) -> Vec<String>;
    /// "id status" for each entry.
    fn entries(&self, sub: &str) -> Vec<String>;
}

impl Project for TestRepo {
    fn try_to(&self, line: &str) -> Ran {
        self.command(common::BINARY).args(shlex::split(line).unwrap()).run()
    }

    #[track_caller]
    fn does(&self, lines: &str) -> Ran {
        let mut last = None;
        for line in lines.lines() {
            last = Some(self.try_to(line).ok());
        }
        last.unwrap()
    }

    #[track_caller]
    fn json(&self, line: &str) -> Value {
        self.try_to(&format!("--json {line}")).ok().json()
    }

    fn copy_workspace(&self, from: &Path) {
        self.command("cp").arg("-R").arg(from).arg(".saipen").run().ok();
        self.command("chmod").args(["-R", "u+w", ".saipen"]).run().ok();
    }

    fn board(&self) -> Vec<String> {
        pairs(&self.json("ticket list")["tickets"], "section", "id")
    }

    fn entries(&self, sub: &str) -> Vec<String> {
        pairs(&self.json(&format!("sub status {sub}"))["entries"], "id", "status")
    }
}

fn pairs(list: &Value, first: &str, second: &str) -> Vec<String> {
    let pair = |item: &Value| [first, second].map(|key| item[key].as_str().unwrap_or("-")).join(" ");
    list.as_array().unwrap().iter().map(pair).collect()
}

/// A repository whose one check wants `answer.txt` not to say `wrong`, with these commands run in it.
#[track_caller]
fn project(lines: &str) -> TestRepo {
    let settings = "verify:\n  checks: ['! grep -q wrong answer.txt']\n";
    let repo = TestRepo::with_files(&[("answer.txt", "one\n\ntwo\n"), (".saiguard.yaml", settings)]);
    repo.does(lines);
    repo
}

fn from_fixture(name: &str) -> TestRepo {
    let repo = TestRepo::empty();
    repo.copy_workspace(&common::fixture("saipen").join(name));
    repo
}

fn outbox(sub: &str) -> String {
    format!("{SUBS}/{sub}/kitchen/OUTBOX.md")
}

fn edit(repo: &TestRepo, path: &str, old: &str, new: &str) {
    let text = repo.read(path);
    assert!(text.contains(old), "no '{old}' in:\n{text}");
    repo.write(path, text.replacen(old, new, 1));
}

/// The lines that only `before` has, then those that only `after` has, with their endings.
fn changed_lines(before: &[u8], after: &[u8]) -> (Vec<String>, Vec<String>) {
    let lines = |bytes| <[u8]>::split_inclusive(bytes, |byte| *byte == b'\n').collect::<Vec<_>>();
    let (old, new) = (lines(before), lines(after));
    let shown = |lines: &[&[u8]]| {
        lines.iter().map(|line| String::from_utf8_lossy(line).into_owned()).collect::<Vec<_>>()
    };
    let (mut removed, mut added) = (Vec::new(), Vec::new());
    for operation in similar::capture_diff_slices(similar::Algorithm::Myers, &old, &new) {
        if operation.tag() != similar::DiffTag::Equal {
            removed.extend(shown(&old[operation.old_range()]));
            added.extend(shown(&new[operation.new_range()]));
        }
    }
    (removed, added)
}
