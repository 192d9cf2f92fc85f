//! Verdicts, and where the checks come from.

use serde_json::json;

use crate::common::{TestRepo, numbers};
use crate::{OUTBOX, Patching, creating, entry, numbered, replacing};

#[test]
fn each_verdict_and_only_a_pass_exits_zero() {
    let repo = numbered();
    let diff = replacing("a", 5, "five");
    let before = repo.state();
    let result = repo.verdict("grep five a", &diff, "pass");
    assert_eq!(
        [&result["base_head"], &result["on"], &result["repairs"]],
        [&json!(repo.head()), &json!("head"), &json!([])]
    );
    let failed = repo.verdict("seq 100; grep -x 5 a", &diff, "fail");
    assert!(failed["checks"][0]["tail"].as_str().unwrap().starts_with("81\n"));
    assert!(
        std::fs::read_to_string(failed["checks"][0]["log"].as_str().unwrap()).unwrap().starts_with("1\n2\n")
    );
    repo.verdict("false\ntrue", &diff, "broken-before");
    let ran = repo.patch(&["verify", "-", "--check", "echo oh no; false"], &diff).exits(1);
    ran.says("running `echo oh no; false`")
        .says("| oh no")
        .says("full log: ")
        .says("narrower one with `--check");
    assert_eq!(repo.verified(&["--check", "sleep 60", "--timeout", "100ms"], &diff)["verdict"], "timeout");
    assert_eq!(repo.verified(&[], &diff)["verdict"], "unchecked");
    repo.patch(&["verify", "-", "--check", " "], &diff).exits(2).says("empty");
    assert_eq!(repo.state(), before);
}

#[test]
fn checks_come_from_the_main_tree_and_never_from_the_patch() {
    let repo = TestRepo::with_files(&[
        (".saiguard.yaml", "verify:\n  checks: [sh check.sh]\n"),
        ("check.sh", "test ! -e tests/new\n"),
    ]);
    let diff = creating("tests/new", "x")
        + "--- a/.saiguard.yaml\n+++ b/.saiguard.yaml\n@@\n-  checks: [sh check.sh]\n+  checks: [\"true\"]\n";
    let marker = repo.top.join("tmp/ran");
    let claims = format!("- **verified:** touch {0}\n- **instructions:** touch {0}\n", marker.display());
    repo.write(OUTBOX, entry("PY-1", &repo.head(), &diff) + &claims);
    repo.saiguard(&["patch", "verify", "PY-1"])
        .exits(1)
        .says("PY-1: fail")
        .says("touches tests: tests/new")
        .says("touches saiguard's settings");
    assert!(!marker.exists());
    let result = repo.verified(&[], "--- a/check.sh\n+++ b/check.sh\n@@\n-test ! -e tests/new\n+true\n");
    assert_eq!(result["touches"]["checks"], json!(["check.sh"]));
}

#[test]
fn a_patch_that_touches_the_agents_state_or_hooks_is_pointed_out() {
    let (state, hooks) =
        ([".saipen/STATE.md", ".saipen/tests/x"], [".codex/hooks.json", ".husky/pre-commit", "lefthook.yml"]);
    let diff: String =
        state.iter().chain(&hooks).chain(&["src/hooks.js"]).map(|path| creating(path, "x")).collect();
    let repo = numbered();
    let touches = &repo.verified(&[], &diff)["touches"];
    assert_eq!((&touches["saipen"], &touches["hooks"]), (&json!(state), &json!(hooks)));
    repo.apply(&diff).ok().says("touches the SAIPEN workspace: .saipen/STATE.md").says("touches hooks");
}

#[test]
fn a_patch_cut_from_a_dirty_tree_names_whose_lines_it_needs() {
    let repo = TestRepo::new();
    repo.agent("alice").write("a", numbers(&[(4, "four"), (18, "far away")]));
    repo.agent("carol").write("extra", "x\n");
    let diff = replacing("a", 5, "five").replace(" 4\n", " four\n");
    let result = repo.verdict("grep four a && grep five a && test -e extra", &diff, "pass");
    assert_eq!(result["on"], "worktree");
    assert_eq!(
        result["needs"],
        json!([{"path": "a", "lines": [4, 4], "state": "owned", "agents": ["alice"]}])
    );
    repo.patch(&["verify", "-", "--on", "head"], &diff)
        .exits(1)
        .says("conflict")
        .says("a:4  alice")
        .says("--on worktree");

    let clean = replacing("a", 10, "ten");
    assert_eq!(repo.verdict("! grep four a && test ! -e extra", &clean, "pass")["on"], "head");
    assert_eq!(
        repo.verified(&["--on", "worktree", "--check", "grep four a && grep ten a"], &clean)["verdict"],
        "pass"
    );
}

#[test]
fn the_list_shows_the_last_verdict_of_the_projects_checks_on_this_tree() {
    let repo = TestRepo::with_files(&[(".saiguard.yaml", "verify:\n  checks: [test ! -e new]\n")]);
    repo.write(OUTBOX, entry("PY-1", &repo.head(), &creating("new", "x")));
    let checked = || repo.saiguard(&["patch", "list", "--json"]).ok().json()["patches"][0]["checked"].clone();
    repo.saiguard(&["patch", "verify"]).exits(1);
    repo.saiguard(&["patch", "verify", "--check", "true"]).ok();
    assert_eq!(checked(), "fail");
    repo.commit_all("later");
    assert_eq!(checked(), json!(null));
}

#[test]
fn jobs_run_at_once_in_sandboxes_of_their_own() {
    let repo = numbered();
    let entries = ["one", "two"]
        .iter()
        .zip(1..)
        .map(|(word, number)| entry(&format!("PY-{number}"), "HEAD", &creating("mine", word)));
    repo.write(OUTBOX, entries.collect::<String>());
    let meet = repo.top.join("tmp").display().to_string();
    let check = format!(
        "me=$(cat mine); pwd > {meet}/$me; until [ -s {meet}/one -a -s {meet}/two ]; do sleep 0.01; done; grep $me mine"
    );
    repo.saiguard(&["patch", "verify", "--all", "--jobs", "2", "--timeout", "60", "--check", &check]).ok();
    assert_ne!(repo.read("../tmp/one"), repo.read("../tmp/two"));
}

#[test]
fn own_changes_that_lean_on_anothers_fail() {
    let settings = "verify:\n  checks: [sh main.sh]\n";
    let repo =
        TestRepo::with_files(&[(".saiguard.yaml", settings), ("lib.sh", ":\n"), ("main.sh", ". ./lib.sh\n")])
            .installed();
    let (alice, bob) = (repo.agent("alice"), repo.agent("bob"));
    alice.run("echo 'helper() { :; }' >> lib.sh");
    bob.run("echo helper >> main.sh");
    repo.sh("sh main.sh").ok();
    bob.saiguard(&["verify"]).exits(1).says("your changes: fail").says("not yours");
    assert!(repo.refuses(|| bob.saiguard(&["commit", "--verify", "-m", "Use it"])).contains("helper"));
    alice.saiguard(&["verify"]).ok();
    let committed = alice.saiguard(&["commit", "--verify", "-m", "Add it"]).ok();
    assert!(!committed.stderr.contains("running"), "{}", committed.stderr);
    bob.saiguard(&["commit", "--verify", "-m", "Use it"]).ok().says("running `sh main.sh`");
    assert_eq!(repo.committed("main.sh"), ". ./lib.sh\nhelper\n");
}

#[test]
fn settings_are_proposed_from_manifests() {
    let proposed = |files: &[(&str, &str)]| {
        let repo = TestRepo::plain_folder();
        for (path, text) in files {
            repo.write(path, text);
        }
        saiguard::verify::propose(&repo.root).to_yaml()
    };
    let repo = TestRepo::with_files(&[("go.mod", "")]);
    repo.saiguard(&["install"]).ok().says("checks: [\"go test ./...\"]");
    assert!(!repo.exists(".saiguard.yaml"));
    let go_and_rust = proposed(&[("go.mod", ""), ("Cargo.toml", "[workspace]")]);
    assert_eq!(go_and_rust.unwrap(), "verify:\n  checks: [\"cargo test --workspace\", \"go test ./...\"]\n");
    let python = proposed(&[("pyproject.toml", "[tool.pytest]"), (".venv/pyvenv.cfg", "")]);
    assert_eq!(python.unwrap(), "verify:\n  checks: [\".venv/bin/python -m pytest\"]\n  copy: [\".venv\"]\n");
    let pnpm = proposed(&[
        ("package.json", r#"{"scripts": {"test": "x"}}"#),
        ("pnpm-lock.yaml", ""),
        ("pnpm-workspace.yaml", "packages: [apps/*]"),
    ]);
    assert_eq!(
        pnpm.unwrap(),
        "verify:\n  checks: [\"pnpm test\"]\n  copy: [\"node_modules\", \"apps/*/node_modules\"]\n"
    );
    assert_eq!(
        proposed(&[(
            "package.json",
            r#"{"scripts": {"test": "echo \"Error: no test specified\" && exit 1"}}"#
        )]),
        None
    );
}
