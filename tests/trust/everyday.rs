//! Owners survive everyday git, nobody gains another's lines, and no honest commit is refused.

use crate::common::{TestRepo, numbers};

/// `side` is two commits ahead, on `b` and on the top of `a`; `main` is one ahead, on `d/c`.
fn diverged() -> TestRepo {
    let repo = TestRepo::new();
    repo.sh("git switch -qc side; sed -i 's/^5$/side/' b; git commit -qam one; sed -i '1i top' a; git commit -qam two
             git switch -q main; echo main >> d/c; git commit -qam main")
        .ok();
    repo
}

fn owners_of(repo: &TestRepo, path: &str) -> Vec<String> {
    repo.changes(path).iter().map(|change| change.split(" +").next().unwrap().to_owned()).collect()
}

#[test]
fn uncommitted_work_keeps_its_owners_whoever_moves_head() {
    for command in [
        "git stash -q; git merge -q --no-edit side; git stash pop -q",
        "git pull -q --no-rebase --no-edit --autostash . side",
        "git pull -q --rebase --autostash . side",
        "git rebase -q --autostash side",
        "git stash -q; git switch -q side; saiguard status; git stash pop -q",
        "git switch -qc other",
        "git switch -q --merge side",
        "git cherry-pick side~",
        "git revert --no-edit HEAD",
        "git format-patch -1 --stdout side~ | git am -q",
        "git cherry-pick -n side~; git commit -qm picked",
        "git merge -q --squash side~; git commit -qm squashed",
        "GIT_SEQUENCE_EDITOR='sed -i s/^pick/edit/' git rebase -qi --autostash side; git commit -q --amend -m edited; git rebase --continue",
        "git commit -q --amend -m reworded",
    ] {
        let repo = diverged();
        repo.agent("alice").run("sed -i 's/^10$/ten/' a; echo new > n");
        repo.sh("echo person >> a").ok();
        repo.agent("bob").run(command);
        assert_eq!(owners_of(&repo, "a"), ["owned alice", "unattributed"], "{command}");
        assert_eq!(repo.changes("n"), ["owned alice +1 created"], "{command}");
        assert_eq!(
            repo.saiguard(&["status", "--json"]).json()["files"].as_array().unwrap().len(),
            2,
            "{command}"
        );
        repo.agent("alice").commit().ok();
        assert_eq!(repo.committed("a") + "person\n", repo.read("a"), "{command}");
        assert_eq!(repo.saiguard(&["rescue", "--json"]).json()["lost"], serde_json::json!([]), "{command}");
    }
}

#[test]
fn resolving_a_conflict_is_honest_work_and_sweeping_others_in_is_not() {
    for (begin, finish) in [
        ("merge side", "commit --no-edit"),
        ("merge --squash side", "commit --no-edit"),
        ("cherry-pick side~", "cherry-pick --continue"),
        ("rebase side", "rebase --continue"),
        ("rebase --apply side", "rebase --continue"),
        ("format-patch -1 --stdout side~ | git am -3", "am --continue"),
    ] {
        let repo = diverged();
        repo.sh("sed -i 's/^5$/main/' b; git commit -qam clash").ok();
        let bob = repo.agent("bob");
        bob.run(&format!("! git {begin}"));
        repo.agent("alice").write("n", "hers\n");
        bob.write("b", numbers(&[(5, "both")]));
        bob.run("git add -A");
        let finish: Vec<&str> = finish.split(' ').collect();
        assert_ne!(bob.git(&finish).says("alice").code, Some(0), "{begin}");
        bob.run("git rm -q --cached n");
        bob.git(&finish).ok();
        assert_eq!(repo.committed("b"), numbers(&[(5, "both")]));
        assert_eq!(repo.changes("n"), ["owned alice +1 created"], "{begin}");
    }
}

#[test]
fn a_conflict_that_its_own_command_resolves_is_that_agents_to_commit() {
    for (begin, finish) in [
        ("merge side", "commit -qa --no-edit"),
        ("cherry-pick side~", "commit -qa --no-edit"),
        ("rebase side", "commit -qa --no-edit"),
        ("format-patch -1 --stdout side~ | git am -3", "add b; git am --continue"),
    ] {
        for resolve in ["sed -i '/^<<</,/^===/d;/^>>>/d' b", "sed -i '/^[<=>]/d' b"] {
            let repo = diverged();
            repo.sh("sed -i 's/^5$/main/' b; git commit -qam clash").ok();
            repo.agent("bob").run(&format!("! git {begin} && {resolve}"));
            repo.agent("bob").run(&format!("git {finish}"));
        }
    }
    let repo = diverged();
    repo.sh("git config rerere.enabled true; sed -i 's/^5$/main/' b; git commit -qam clash; ! git merge side
             sed -i '/^[<=>]/d' b; git commit -qa --no-edit; git reset -q --hard HEAD~")
        .ok();
    repo.agent("bob").run("! git merge side");
    repo.agent("bob").run("git commit -qa --no-edit");
    assert_eq!(repo.committed("b"), numbers(&[(5, "main\nside")]));
}

#[test]
fn other_merge_strategies_and_a_fast_forward_squash_are_not_refused() {
    for command in [
        "git merge -q --no-edit -s resolve side",
        "git merge -q --no-edit -s ours side",
        "git branch third $(git commit-tree -p main~ -m third main~^{tree}); git merge -q --no-edit side third",
        "git switch -q --detach side~2; git merge -q --squash side; git commit -qm squashed",
    ] {
        let repo = diverged();
        repo.agent("alice").write("n", "hers\n");
        repo.agent("bob").run(command);
        assert_eq!(repo.git(&["status", "--porcelain"]).stdout, "?? n\n", "{command}");
    }
}

#[test]
fn a_pick_onto_anothers_staged_lines_does_not_launder_them() {
    let repo = diverged();
    repo.agent("alice").run("echo hers >> d/c; git add d/c");
    repo.agent("bob").run("git cherry-pick -n side~");
    assert_eq!(repo.changes("d/c"), ["owned alice +22"]);
    assert!(repo.refuses(|| repo.agent("bob").git(&["commit", "-m", "picked"])).contains("alice"));
}

#[test]
fn an_aborted_merge_leaves_no_trace() {
    let repo = diverged();
    repo.agent("alice").run("echo hers >> d/c");
    repo.agent("bob").run("git merge -q --no-commit side");
    repo.agent("bob").run("git merge --abort");
    assert_eq!(repo.saiguard(&["status", "--json"]).json()["files"].as_array().unwrap().len(), 1);
    assert_eq!(repo.changes("d/c"), ["owned alice +22"]);
}

#[test]
fn a_stash_that_meets_a_conflict_keeps_its_owner() {
    for (style, resolved) in [("merge", "his\n"), ("merge", "up\nhis\n"), ("diff3", "up and his\n")] {
        let repo = TestRepo::new();
        repo.git(&["config", "merge.conflictStyle", style]).ok();
        let bob = repo.agent("bob");
        bob.run("sed -i 's/^5$/his/' a");
        bob.run("git stash -q");
        repo.sh("sed -i 's/^5$/up/' a; git commit -qam up").ok();
        bob.run("! git stash pop");
        bob.write("a", numbers(&[(5, resolved.trim_end())]));
        assert!(
            repo.changes("a").iter().all(|change| change.starts_with("owned bob")),
            "{:?}",
            repo.changes("a")
        );
        bob.run("git add a; git commit -qm resolved");
    }
}

#[test]
fn intent_to_add_is_no_commit_of_anyones_file() {
    let repo = TestRepo::new();
    repo.agent("alice").run("echo hers > n; git add -N n");
    repo.agent("bob").run("echo his >> a; git add a; git commit -qm his; echo more >> a");
    repo.agent("bob").commit().ok();
    assert_eq!(repo.git(&["status", "--porcelain"]).stdout, " A n\n");
    repo.agent("alice").commit().ok();
    assert_eq!(repo.git(&["status", "--porcelain"]).stdout, "");
}

#[test]
fn an_agent_can_stage_its_own_hunks_with_add_p() {
    let repo = TestRepo::new();
    repo.agent("alice").run("sed -i 's/^1$/one/' a");
    repo.agent("bob").run("sed -i 's/^20$/twenty/' a; printf 'n\\ny\\n' | git add -p a; git commit -qm his");
    assert_eq!(repo.changes("a"), ["owned alice +1 -1"]);
}

#[test]
fn a_stash_follows_a_rename_that_was_committed_meanwhile() {
    let repo = TestRepo::new();
    repo.agent("alice").run("echo 'a line of hers' >> a");
    repo.agent("bob").run("git stash -q");
    repo.agent("bob").run("git mv a renamed; git commit -qm rename");
    repo.agent("bob").run("git stash pop -q");
    assert_eq!(repo.changes("renamed"), ["owned alice +21"]);
}

#[test]
fn reindenting_the_whole_tree_keeps_every_owner() {
    let repo = TestRepo::new();
    repo.agent("alice").run("echo hers >> a; echo new > n");
    repo.agent("bob").run("echo his >> a; echo his >> d/c");
    repo.agent("carol").run("sed -i 's/^/  /' a b d/c n");
    assert_eq!(owners_of(&repo, "a"), ["owned carol", "owned alice", "owned bob"]);
    assert_eq!(repo.changes("n"), ["owned alice +1 created"]);
    for agent in ["carol", "bob", "alice"] {
        repo.agent(agent).commit().ok();
    }
    assert_eq!(repo.git(&["status", "--porcelain"]).stdout, "");
}

#[test]
fn taking_one_side_of_a_conflict_is_the_resolvers_change() {
    for side in ["--ours", "--theirs"] {
        let repo = diverged();
        repo.sh("sed -i 's/^5$/main/' b; git commit -qam clash").ok();
        for step in ["! git merge side", &format!("git checkout {side} b"), "git commit -qa --no-edit"] {
            repo.agent("bob").run(step);
        }
        assert_eq!(repo.git(&["status", "--porcelain"]).stdout, "");
    }
}

#[test]
fn leaving_a_commit_behind_gives_its_author_nothing_of_the_next_edit() {
    for leave in ["git switch -q main", "git reset -q --hard HEAD~"] {
        let repo = TestRepo::new();
        repo.agent("alice")
            .run("git switch -qc topic; sed -i s/^3$/hers/ a; echo '}' >> a; git commit -qam hers");
        repo.sh(&format!("{leave}; sed -i s/^3$/mine/ a; echo '}}' >> a")).ok();
        assert_eq!(repo.changes("a"), ["unattributed +3 +21 -3"], "{leave}");
    }
}

#[test]
fn what_a_squash_or_a_pick_leaves_uncommitted_is_not_its_runners() {
    for bring in ["merge -q --squash side", "cherry-pick -n side~"] {
        let repo = diverged();
        repo.agent("bob").run(&format!("git checkout -qb other; git {bring}; git reset -q"));
        repo.refuses(|| repo.agent("bob").commit());
    }
}
