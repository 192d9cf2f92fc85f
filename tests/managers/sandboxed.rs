//! `saiguard commit` runs the repository's hooks on a copy while others have work in the tree.

use crate::common::{BINARY, Run, TestRepo, numbers, wait_until};
use crate::{LOG, take_log, with_hook};

const WHERE: &str = "echo \"${SAIGUARD_SANDBOX:-in place}\" >> \"$HOME/../log\"";

fn is_clean(repo: &TestRepo) -> bool {
    repo.git(&["status", "--porcelain"]).ok().stdout.is_empty()
}

#[test]
fn alone_the_hook_runs_in_place_and_no_sandbox_is_made() {
    let repo = with_hook(WHERE);
    repo.agent("bob").run("echo his >> a; echo later >> b");
    repo.agent("bob").saiguard(&["commit", "-m", "x", "a"]).ok();
    assert_eq!(take_log(&repo), "in place\n");
    assert!(!repo.exists("../home/.cache"));
}

#[test]
fn work_outside_the_given_paths_and_an_agent_at_work_both_count_as_company() {
    let repo = with_hook(WHERE);
    repo.agent("bob").run("echo his >> a");
    let alice = repo.agent("alice").start("echo hers >> b");
    repo.agent("bob").commit().ok();
    alice.finish().ok();
    repo.agent("bob").run("echo more >> a");
    repo.agent("bob").saiguard(&["commit", "-m", "x", "a"]).ok();
    assert_eq!(take_log(&repo), "1\n1\n");
}

#[test]
fn the_hook_sees_just_the_commit_even_if_it_finds_the_tree_from_its_own_path() {
    let look =
        format!("{{ git status --porcelain; git branch --show-current; tail -n 2 a; }} >> {LOG}; git add -A");
    let repo = with_hook(&format!("cd \"$(dirname \"$0\")/../..\"; . .git/hooks/helper; {look}"));
    repo.write(".git/hooks/helper", format!("echo helped >> {LOG}"));
    repo.agent("alice").run("echo hers >> a; echo hers > new; git add new");
    repo.agent("bob").run("echo his >> a");
    repo.agent("bob").commit().ok();
    assert_eq!(take_log(&repo), "helped\nM  a\nmain\n20\nhis\n");
    assert_eq!(repo.git(&["status", "--porcelain"]).stdout, " M a\nA  new\n");
}

#[test]
fn an_edit_made_while_a_hiding_hook_runs_is_kept() {
    let wait = "touch ~/started; until [ -e ~/go ]; do sleep 0.02; done";
    let repo =
        with_hook(&format!("git stash -qk; sed -i s/his/HIS/ a; git add a; {wait}; git checkout -- ."));
    let (alice, bob) = (repo.agent("alice"), repo.agent("bob"));
    alice.run("sed -i 1s/.*/hers/ a");
    bob.run("sed -i 10s/.*/his/ a");
    std::thread::scope(|scope| {
        let committing = scope.spawn(|| bob.commit());
        wait_until("the hook runs", || repo.exists("../home/started"));
        let seen = repo.read("a");
        alice.run("sed -i 20s/.*/later/ a");
        repo.write("../home/go", "");
        committing.join().unwrap().ok();
        assert_eq!(seen, numbers(&[(1, "hers"), (10, "his")]));
    });
    assert_eq!(repo.committed("a"), numbers(&[(10, "HIS")]));
    assert_eq!(repo.read("a"), numbers(&[(1, "hers"), (10, "HIS"), (20, "later")]));
    assert!(repo.changes("a").iter().all(|change| change.starts_with("owned alice")));
    assert_eq!(repo.git(&["stash", "list"]).stdout, "");
}

#[test]
fn what_it_stages_is_committed_and_reaches_the_working_tree() {
    let hook = "sed -i s/his/HIS/ a; chmod +x a; git rm -q b; printf '\\0x' > built; git add a built; echo > scratch";
    let repo = with_hook(hook);
    repo.agent("alice").run("echo hers >> a");
    repo.agent("bob").run("echo his >> a");
    repo.agent("alice").run("echo more >> a");
    repo.agent("bob").commit().ok();
    assert_eq!(repo.committed("a"), numbers(&[]) + "HIS\n");
    assert_eq!(repo.read("a"), numbers(&[]) + "hers\nHIS\nmore\n");
    assert_eq!((repo.committed("built"), repo.exists("b")), ("\0x".into(), false));
    assert_eq!(repo.git(&["status", "--porcelain"]).stdout, " M a\n");
    assert!(repo.changes("a").iter().all(|change| change.starts_with("owned alice")));
    repo.git(&["fsck", "--strict"]).ok();
}

#[test]
fn a_fixers_edits_are_the_committers_though_it_fails() {
    let repo = with_hook("sed -i -e s/his/HIS/ -e s/^5$/five/ a; git diff --quiet");
    let bob = repo.agent("bob");
    repo.agent("alice").run("sed -i 1s/.*/hers/ a");
    bob.run("sed -i 2s/.*/his/ a");
    let head = repo.head();
    bob.commit().exits(1).says("it edited a");
    assert_eq!((repo.head(), repo.read("a")), (head, numbers(&[(1, "hers"), (2, "HIS"), (5, "five")])));
    bob.commit().ok();
    assert_eq!(repo.committed("a"), numbers(&[(2, "HIS"), (5, "five")]));
    assert_eq!(repo.changes("a"), ["owned alice +1 -1"]);
}

#[test]
fn an_edit_that_it_does_not_stage_stays_uncommitted() {
    let repo = with_hook("sed -i s/his/HIS/ a");
    repo.agent("alice").run("echo hers >> b");
    repo.agent("bob").run("echo his >> a");
    repo.agent("bob").commit().ok();
    assert_eq!(repo.committed("a"), numbers(&[]) + "his\n");
    assert_eq!(repo.changes("a"), ["owned bob +21 -21"]);
}

#[test]
fn where_it_fixes_a_line_that_another_has_replaced_theirs_stands_and_commits_cleanly() {
    for ending in ["git add a", "git diff --quiet"] {
        let repo = with_hook(&format!("sed -i s/^5$/five/ a; {ending}"));
        repo.agent("alice").run("sed -i 5s/.*/hers/ a");
        repo.agent("bob").run("echo his >> a");
        if ending != "git add a" {
            repo.agent("bob").commit().exits(1);
        }
        repo.agent("bob").commit().ok();
        assert_eq!(repo.committed("a"), numbers(&[(5, "five")]) + "his\n");
        repo.agent("alice").commit().ok();
        assert_eq!(repo.committed("a"), numbers(&[(5, "hers")]) + "his\n");
        assert!(is_clean(&repo));
    }
}

#[test]
fn a_line_that_it_adds_for_two_committers_is_added_once() {
    let repo = with_hook("grep -q licence a || { sed -i '1i licence' a; exit 1; }");
    repo.agent("alice").run("sed -i 5s/.*/hers/ a");
    repo.agent("bob").run("echo his >> a");
    repo.agent("alice").commit().exits(1);
    repo.agent("bob").commit().exits(1);
    repo.agent("bob").commit().ok();
    repo.agent("alice").commit().ok();
    assert_eq!(repo.committed("a"), format!("licence\n{}his\n", numbers(&[(5, "hers")])));
    assert!(is_clean(&repo));
}

#[test]
fn an_edit_that_spans_both_agents_lines_is_refused() {
    let repo = with_hook("sed -i '/^his$/{N;s/.*/joined/}' a; git add a");
    repo.agent("alice").run("sed -i 6s/.*/hers/ a");
    repo.agent("bob").run("sed -i 5s/.*/his/ a");
    let said = repo.refuses(|| repo.agent("bob").commit());
    assert!(said.contains("lines that others have changed too"), "{said}");
    repo.sh(said.split('`').nth(1).unwrap()).ok().says("+joined");
}

#[test]
fn a_hook_that_dies_with_the_commit_stashed_takes_nothing_away() {
    let repo = with_hook("git stash -q; exit 1");
    repo.agent("alice").run("echo hers >> a");
    repo.agent("bob").run("echo his >> b");
    repo.refuses(|| repo.agent("bob").commit());
}

#[test]
fn a_new_file_left_by_a_failing_hook_is_only_presumed() {
    let repo = with_hook("test -e made || { echo made > made; exit 1; }");
    repo.agent("alice").run("echo hers >> a");
    repo.agent("bob").run("echo his >> b");
    repo.agent("bob").commit().exits(1);
    repo.agent("bob").commit().exits(1).says("saiguard claim made");
    repo.agent("bob").saiguard(&["claim", "made"]).ok();
    repo.agent("bob").commit().ok();
    assert_eq!(repo.committed("made"), "made\n");
}

#[test]
fn ignored_dependencies_and_uncommitted_settings_are_within_reach_and_never_staged() {
    let uses = "web/node_modules/.bin/lint && cat .env 'odd [name]' lefthook.yml && test -s data/big";
    let repo = with_hook(&format!("{{ {uses}; }} >> {LOG} && git add -A"));
    repo.write(".gitignore", "node_modules/\n.env\nodd*\ndata/\n");
    repo.write("web/index.js", "");
    repo.sh("git add -A; git commit -qnm ignore").ok();
    repo.write_script("web/node_modules/.bin/lint", "echo linted");
    repo.sh("echo env > .env; echo odd > 'odd [name]'; echo settings > lefthook.yml").ok();
    repo.sh("mkdir data; truncate -s 1G data/big").ok();
    repo.agent("bob").run("echo his >> b");
    repo.agent("bob").commit().ok();
    assert_eq!(take_log(&repo), "linted\nenv\nodd\nsettings\n");
    assert_eq!(repo.git(&["show", "--format=", "--name-only"]).stdout, "b\n");
    assert_eq!(repo.sh("find ~/.cache -name data -o -name big").stdout, "");
}

#[test]
fn a_tracked_hook_runs_as_the_working_tree_has_it() {
    let repo = TestRepo::with_files(&[("a", "1\n")]);
    repo.write_script(".githooks/pre-commit", "exit 1");
    repo.commit_all("hooks");
    repo.git(&["config", "core.hooksPath", ".githooks"]).ok();
    let repo = repo.installed();
    repo.write_script(".githooks/pre-commit", WHERE);
    repo.agent("bob").run("echo his >> a");
    repo.agent("bob").commit().ok();
    assert_eq!(take_log(&repo), "1\n");
}

#[test]
fn a_hook_for_the_message_runs_on_the_copy_only_if_it_hides() {
    for (hide, place) in [("git stash -qk", "1\n"), ("", "in place\n")] {
        let repo = TestRepo::new();
        repo.write_script(".git/hooks/commit-msg", &format!("{hide}\n{WHERE}; echo Checked >> \"$1\""));
        repo.agent("alice").run("echo hers >> a");
        repo.agent("bob").run("echo his >> b");
        repo.agent("bob").commit().ok();
        assert_eq!((take_log(&repo), repo.changes("a")), (place.into(), vec!["owned alice +21".into()]));
        repo.git(&["log", "-1", "--format=%B"]).ok().says("Checked");
    }
}

#[test]
fn without_a_sandbox_only_a_hook_that_hides_nothing_runs() {
    for (hook, code) in [("true", 0), ("git stash -k", 2)] {
        let repo = with_hook(hook);
        repo.agent("alice").run("echo hers >> a");
        repo.agent("bob").run("echo his >> b");
        let mut commit = repo.agent("bob").command(BINARY);
        commit.env("XDG_CACHE_HOME", repo.root.join("a")).args(["commit", "-m", "x"]).run().exits(code);
        assert_eq!(repo.read("a"), numbers(&[]) + "hers\n");
    }
}

#[test]
fn a_hook_may_call_saiguard_check() {
    let repo = with_hook("saiguard check");
    repo.agent("alice").run("echo hers >> a");
    repo.agent("bob").run("echo his >> b");
    repo.agent("bob").commit().ok();
}
