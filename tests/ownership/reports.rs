//! `status`, `diff`, `blame`, `agents` and `whoami`.

use serde_json::json;

use crate::common::{BINARY, Run, TestRepo, numbers};

fn two_agents() -> TestRepo {
    let repo = TestRepo::new();
    repo.agent("alice").run("sed -i 's/^2$/two/' a");
    repo.agent("bob").run("printf 'his \\033[2J\\n' >> a; printf 'x\\0' > blob; git mv b moved");
    repo
}

#[test]
fn status_groups_by_owner_and_says_how_far_head_has_moved() {
    let repo = two_agents();
    let base = repo.head();
    repo.agent("bob").saiguard(&["commit", "-m", "x", "blob", "moved"]).ok();
    let expected = format!(
        "On main at {}. You are bob.\n\n\
         bob (you)  1 file, +1 -0\n  a  +1      line 21  run, just now  base {base:.7}, 1 commit behind\n\n\
         alice (idle)  1 file, +1 -1\n  a  +1  -1  line 2   run, just now  base {base:.7}, 1 commit behind\n",
        &repo.head()[..7]
    );
    assert_eq!(repo.agent("bob").saiguard(&["-C", "d", "status"]).ok().stdout, expected);
    let status = repo.agent("bob").saiguard(&["status", "--json"]).json();
    assert_eq!((&status["head"], &status["me"]), (&json!(repo.head()), &json!("bob")));
    let change = &status["files"][0]["changes"][0];
    assert_eq!(
        [&change["added"], &change["removed"], &change["base_head"]],
        [&json!([[2, 2]]), &json!([[2, 2]]), &json!(base)]
    );
}

#[test]
fn diff_and_blame_name_each_lines_owner_and_escape_its_text() {
    let repo = two_agents();
    let diff = repo
        .saiguard(&["diff"])
        .ok()
        .says("alice     2 │+ two")
        .says(r"bob      21 │+ his \u{1b}[2J")
        .says("moved  renamed from b (bob)");
    assert!(!diff.stdout.contains('\x1b'));
    assert!(
        repo.command(BINARY).env("CLICOLOR_FORCE", "1").arg("diff").run().stdout.contains("\x1b[32m+ two")
    );
    assert!(!repo.saiguard(&["diff", "--agent", "bob"]).ok().stdout.contains("two"));
    let blame = repo.saiguard(&["blame", "a"]).ok().stdout;
    assert!(blame.lines().any(|line| line.contains("alice") && line.ends_with("two")), "{blame}");
}

#[test]
fn an_agents_patch_applies_to_head_and_holds_only_its_work() {
    let repo = two_agents();
    repo.sh("saiguard diff --agent bob --patch > ../patch; git clone -q . ../clone; cd ../clone; git apply ../patch").ok();
    assert_eq!(repo.read("../clone/a"), numbers(&[]) + "his \x1b[2J\n");
    assert!(
        repo.read("../clone/blob") == "x\0" && repo.exists("../clone/moved") && !repo.exists("../clone/b")
    );
}

#[test]
fn agents_and_whoami_say_who_is_there_and_why() {
    let repo = two_agents();
    let working = repo.agent("bob").start("true");
    let agents = repo.saiguard(&["agents", "--json"]).json();
    working.finish().ok();
    assert_eq!([&agents["agents"][0]["state"], &agents["agents"][1]["state"]], ["idle", "working"]);
    repo.agent("bob").saiguard(&["whoami", "--as", "carol"]).says("carol").says("--as");
    repo.agent("bob").saiguard(&["whoami"]).says("bob").says("SAIGUARD_AGENT");
    assert!(repo.command(BINARY).env("CLAUDECODE", "1").arg("whoami").run().stdout.starts_with("the person"));
}

#[test]
fn a_closed_pipe_is_no_error() {
    let repo = TestRepo::new();
    repo.agent("bob").run("seq 50000 > long");
    assert_eq!(repo.sh("saiguard diff | head -1").ok().stderr, "");
}
