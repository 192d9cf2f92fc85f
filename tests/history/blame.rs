//! `blame` on committed and uncommitted lines.

use crate::common::{TestRepo, numbers};
use crate::{BOTH, History, diverged, replace};

#[test]
fn each_line_shows_its_commit_and_its_agent_or_else_gits_author() {
    let repo = TestRepo::with_files(&[("f", "old\n")]).installed();
    let base = repo.head();
    repo.work("alice", "echo committed >> f");
    repo.agent("bob").write("f", "dirty\nold\ncommitted\n");
    let (base, head) = (&base[..7], repo.head());
    let wanted = format!(
        "f\n  uncommitted  bob    just now  1 │ dirty\n  {base}      (Dev)  just now  2 │ old\n  {}      alice  just now  3 │ committed\n",
        &head[..7]
    );
    assert_eq!(repo.saiguard(&["blame", "f"]).ok().stdout, wanted);

    let blamed = repo.saiguard(&["blame", "f:3", "--json"]).ok().json();
    assert_eq!(blamed["lines"].as_array().unwrap().len(), 1);
    let line = &blamed["lines"][0];
    assert_eq!([&line["state"], &line["committed_as"], &line["commit"]], ["committed", "owned", &head]);
    assert!(line["base_head"].as_str().unwrap().starts_with(base));
    assert_eq!(blamed["commits"][&head]["subject"], "echo committed >> f");
}

#[test]
fn a_commit_of_several_agents_work_names_each() {
    let repo = TestRepo::new();
    repo.agent("alice").write("a", numbers(&[(2, "two")]));
    repo.agent("bob").write("a", numbers(&[(2, "two"), (9, "nine")]));
    repo.write("a", numbers(&[(2, "two"), (9, "nine"), (18, "mine")]));
    repo.commit_all("all");
    assert_eq!(repo.credited("a"), ["two: alice", "nine: bob"]);
}

#[test]
fn lines_are_followed_through_renames_committed_or_not() {
    let repo = diverged();
    let name = "é \"odd\"\tname";
    repo.git(&["mv", "a", name]).ok();
    assert_eq!(repo.credited(name), BOTH);
    repo.commit_all("move");
    repo.agent("carol").write(name, repo.read(name) + "last\n");
    repo.agent("carol").commit().ok();
    repo.git(&["mv", name, "d/plain"]).ok();
    repo.commit_all("move again");
    assert_eq!(repo.credited("d/plain"), [&BOTH[..], &["last: carol"]].concat());
    repo.saiguard(&["-C", "d", "blame", "plain"]).ok().says("carol");
}

#[test]
fn a_later_rewrite_by_the_person_is_not_the_agents() {
    let repo = diverged();
    repo.sh(&format!("{}; git commit -qam mine", replace("a", "fifteen", "FIFTEEN"))).ok();
    assert_eq!(repo.credited("a"), BOTH[..2]);
}

#[test]
fn line_endings_that_git_converts_change_nothing() {
    let repo = TestRepo::with_files(&[(".gitattributes", "* text eol=crlf\n"), ("f", "old\r\n")]).installed();
    repo.work("alice", "printf 'new\\r\\nunended' >> f");
    assert_eq!(repo.credited("f"), ["new: alice", "unended: alice"]);
}

#[test]
fn files_without_history_or_lines_are_no_error() {
    let repo = TestRepo::empty().installed();
    repo.agent("alice").run("echo first > f; : > empty; printf 'x\\0' > image; ln -s f link");
    assert_eq!(repo.credited("f"), ["first: alice"]);
    repo.agent("alice").commit().ok();
    assert_eq!(repo.credited("f"), ["first: alice"]);
    assert_eq!([repo.credited("empty"), repo.credited("link")], [[""; 0]; 2]);
    repo.saiguard(&["blame", "image"]).ok().says("no lines");
}

#[test]
fn a_wrong_file_or_line_is_named() {
    let repo = TestRepo::new();
    repo.saiguard(&["blame", "nowhere"]).exits(2).says("there is no file or folder 'nowhere'");
    repo.saiguard(&["blame", "d"]).exits(2).says("'d' is a folder");
    repo.saiguard(&["blame", "a:21-30"]).exits(2).says("'a' has only 20 lines");
}

#[test]
fn an_uncommitted_line_that_the_person_rewrote_is_committed_as_shared() {
    let repo = TestRepo::new();
    repo.agent("alice").run("echo draft >> a");
    repo.sh(&format!("{}; git commit -qam mine", replace("a", "draft", "final"))).ok();
    repo.saiguard(&["blame", "a:21"]).ok().says("alice + unattributed");
}
