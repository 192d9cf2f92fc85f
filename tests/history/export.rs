//! Agent Trace records.

use serde_json::{Value, json};

use crate::common::{Run, TestRepo};
use crate::{History, diverged, replace};

const TRACE: [&str; 3] = ["export", "--format", "agent-trace"];

fn records(repo: &TestRepo) -> Vec<Value> {
    repo.saiguard(&TRACE).ok().stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// Commits with owned, shared, unattributed and removed lines.
fn varied() -> TestRepo {
    let repo = diverged();
    repo.sh("echo draft >> b; echo person >> a").ok();
    repo.agent("zoë").run(&format!("{}; echo own > 'my file'", replace("b", "draft", "final")));
    repo.commit_all("mixed");
    repo.work("bob", "rm d/c");
    repo
}

#[test]
fn each_commit_with_an_agents_work_gives_one_record() {
    let repo = varied();
    let records = records(&repo);
    assert_eq!(records.len(), 4);
    let conversation = |agent: &str, kind: &str, first: u32, last: u32| {
        json!([{ "url": format!("urn:saiguard:agent:{agent}"), "contributor": { "type": kind },
                 "ranges": [{ "start_line": first, "end_line": last }] }])
    };
    assert_eq!(
        records[0]["files"],
        json!([{ "path": "a", "conversations": conversation("alice", "ai", 5, 6) }])
    );
    let wanted = json!([
        { "path": "b", "conversations": conversation("zo%C3%AB", "mixed", 21, 21) },
        { "path": "my file", "conversations": conversation("zo%C3%AB", "ai", 1, 1) },
    ]);
    assert_eq!(records[2]["files"], wanted);
    assert_eq!(records[3]["vcs"], json!({ "type": "git", "revision": repo.head() }));
    assert_eq!(records[3]["metadata"]["saiguard"]["changes"][0]["removed"], 20);
    assert_ne!(records[0]["id"], records[1]["id"]);
    assert_eq!(repo.saiguard(&[&TRACE[..], &["--json"]].concat()).ok().json()["records"], json!(records));
}

#[test]
fn lines_that_are_only_presumed_an_agents_are_not_exported() {
    let repo = TestRepo::new();
    crate::during_two_commands(&repo, || repo.write("a", "whose?\n"));
    repo.commit_all("unsettled");
    repo.saiguard(&["blame", "a"]).ok().says("alice? or bob?");
    for format in ["agent-trace", "git-ai"] {
        assert_eq!(
            repo.saiguard(&["export", "--format", format]).ok().says("no agent is on record").stdout,
            ""
        );
    }
    repo.saiguard(&[&TRACE[..], &["--write"]].concat()).exits(2).says("`--write` is for `--format git-ai`");
}

#[test]
#[ignore = "needs SAIGUARD_TEST_TRACE_SCHEMA, the published JSON Schema, and Python's jsonschema[format]"]
fn records_pass_the_published_schema() {
    let (repo, schema) = (varied(), std::env::var("SAIGUARD_TEST_TRACE_SCHEMA").unwrap());
    let script = "import json, sys; from jsonschema import Draft202012Validator as V
V(json.load(open(sys.argv[1])), format_checker=V.FORMAT_CHECKER).validate(json.load(sys.stdin))";
    let validate = |record: &Value| {
        repo.command("python3").args(["-c", script, &schema]).run_with_input(record.to_string())
    };
    for mut record in records(&repo) {
        validate(&record).ok();
        record["id"] = json!("no uuid");
        validate(&record).exits(1).says("is not a 'uuid'");
    }
}
