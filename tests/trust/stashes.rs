//! A stash comes back under its owners wherever it lands, and whoever runs it gains nothing.

use crate::common::{TestRepo, numbers};

/// Alice's replacement of line 2, which Bob's stash has set against a commit that changes line 3.
fn conflicted(style: &str, script: &[&str]) -> TestRepo {
    let repo = TestRepo::new();
    repo.git(&["config", "merge.conflictStyle", style]).ok();
    repo.sh(
        "git switch -qc side; sed -i 's/^3$/up/;s/^13$/later/' a; git commit -qam up; git switch -q main",
    )
    .ok();
    repo.agent("alice").run("sed -i 's/^2$/hers/;s/^12$/also hers/' a");
    for step in script {
        repo.agent("bob").run(step);
    }
    assert_eq!(repo.read("a").matches("<<<<<<<").count(), 2, "{script:?}");
    repo
}

const POP: &[&str] = &["git stash -q", "git merge -q side", "! git stash pop"];

#[test]
fn a_conflict_on_the_next_line_leaves_a_replacement_whole_with_its_owner() {
    let ways =
        [POP, &["git merge -q --autostash side"], &["git stash -q; git merge -q side; ! git stash pop"]];
    let resolved = numbers(&[(2, "hers"), (3, "up"), (12, "also hers"), (13, "later")]);
    for (script, style) in ways.into_iter().flat_map(|way| [(way, "merge"), (way, "diff3")]) {
        let repo = conflicted(style, script);
        repo.refuses(|| repo.agent("alice").commit());
        // One conflict at a time, as an edit tool goes about it.
        let text = repo.read("a");
        let second = &text[text.rfind("<<<<<<<").unwrap()..];
        repo.agent("bob").write("a", format!("{}{second}", &resolved[..resolved.find("also hers").unwrap()]));
        repo.agent("bob").write("a", &resolved);
        repo.agent("bob").run("git reset -q");
        assert_eq!(repo.changes("a"), ["owned alice +2 +12 -2 -12"], "{script:?} {style}");
        assert_eq!(repo.saiguard(&["rescue", "--json"]).json()["lost"], serde_json::json!([]));
        let commit = repo.agent("alice").commit().ok();
        assert!(!commit.stderr.contains("removed"), "{}", commit.stderr);
        assert_eq!(repo.committed("a"), resolved);
    }
}

#[test]
fn a_resolver_owns_only_what_it_decides() {
    for (edits, expected) in [
        (&[(3, "up\nhers"), (13, "later")][..], &["owned alice +4"][..]),
        (&[(2, "hers"), (13, "later")], &["owned alice +2 -2", "owned bob +3 -3"]),
        (&[(3, "up\nhers and his"), (13, "later")], &["shared alice bob +4"]),
    ] {
        let repo = conflicted("merge", POP);
        repo.agent("bob").write("a", numbers(edits));
        assert_eq!(repo.changes("a"), expected, "{edits:?}");
    }
}

#[test]
fn lines_follow_a_folder_that_another_branch_renamed() {
    for (extra, command) in [
        ("", "git rebase -q --autostash side"),
        ("; echo new > d/n; git add d/n", "git rebase --autostash side"),
        ("", "git switch -q --merge side"),
        ("", "git stash -q; git merge -q side; saiguard status; git stash pop -q"),
    ] {
        let repo = TestRepo::new();
        repo.sh("git switch -qc side; git mv d e; sed -i s/^10$/up/ e/c; git commit -qam move; git switch -q main").ok();
        repo.agent("alice").run(&format!("sed -i s/^2$/hers/ d/c{extra}"));
        repo.agent("bob").run(command);
        repo.agent("bob").run("git reset -q");
        assert_eq!(repo.changes("e/c"), ["owned alice +2 -2"], "{command}{extra}");
        let commit = repo.agent("alice").commit().ok();
        assert!(!commit.stderr.contains("removed"), "{command}: {}", commit.stderr);
        assert_eq!(repo.committed("e/c"), numbers(&[(2, "hers"), (10, "up")]));
    }
}

#[test]
fn a_large_stash_follows_a_renamed_folder() {
    let repo = TestRepo::new();
    repo.sh("for n in $(seq 40); do seq -f \"$n.%g\" 9 > d/$n; done; git add d; git commit -qm many").ok();
    repo.agent("alice").run("for n in $(seq 40); do echo hers $n >> d/$n; done");
    for step in ["git stash -q", "git mv d e; git commit -qm move", "git stash pop -q"] {
        repo.agent("bob").run(step);
    }
    repo.agent("alice").commit().ok();
    assert_eq!(repo.git(&["status", "--porcelain"]).stdout, "");
}

#[test]
fn work_done_between_a_stash_and_its_pop_is_the_runners() {
    for work in ["echo his >> d/c; git commit -qam his", "git mv d e; git commit -qm his"] {
        for older_stash in ["true", "echo old >> b; git stash -q"] {
            let repo = TestRepo::new();
            repo.sh(older_stash).ok();
            repo.agent("alice").run("sed -i s/^2$/hers/ a");
            repo.agent("bob").run(&format!("set -e; git stash -q; {work}; git stash pop -q"));
            assert_eq!(repo.changes("a"), ["owned alice +2 -2"], "{work}");
        }
    }
    let repo = TestRepo::new();
    repo.sh("git switch -qc side; echo side >> b; git commit -qam side; git switch -q main").ok();
    repo.agent("bob").run("set -e; git merge -q --squash side; echo his >> a; git commit -qam squashed");
}

#[test]
fn a_stash_that_this_tree_never_saw_is_not_its_runners() {
    for fetch in [
        "git stash pop -q",
        "git stash show -p | git apply",
        "git diff stash~ stash | patch -p1",
        "echo his >> a; git add a; git stash pop -q",
        "git stash -q; git stash apply -q; true >> a",
    ] {
        let repo = TestRepo::new();
        repo.agent("alice").run("sed -i s/^2$/hers/ a");
        repo.sh("git stash -q; git worktree add -q ../other").ok();
        repo.sh(&format!("cd ../other; saiguard run --as bob -- sh -ec '{fetch}'; grep -q hers a")).ok();
        repo.sh("cd ../other; saiguard commit --as bob -m his").exits(1);
    }
}

#[test]
fn a_copy_that_an_agent_put_aside_comes_back_under_its_owner() {
    let repo = TestRepo::new();
    repo.agent("alice").run("echo 'a line of hers' >> a");
    repo.agent("bob").run("cp a ../kept; cp b a");
    repo.agent("bob").run("cp ../kept a");
    assert_eq!(repo.changes("a"), ["owned alice +21"]);
}

#[test]
fn rescued_work_goes_to_the_name_that_its_file_has_now() {
    let repo = TestRepo::new();
    repo.agent("alice").run("echo hers >> d/c");
    repo.agent("bob").run("git checkout -q .");
    repo.agent("bob").run("git mv d e; git commit -qm move");
    repo.saiguard(&["rescue", "--agent", "alice", "--restore"]).ok();
    assert_eq!(repo.git(&["status", "--porcelain"]).stdout, " M e/c\n");
    assert_eq!(repo.changes("e/c"), ["owned alice +21"]);
}

#[test]
fn a_hook_that_tidies_anothers_line_leaves_it_hers() {
    let repo = TestRepo::with_files(&[("a", &numbers(&[])), ("b", "b\n")]);
    repo.sh("printf '#!/bin/sh\\nsed -i s/hers/Hers/ a\\n' > .git/hooks/pre-commit; chmod +x .git/hooks/pre-commit").ok();
    let repo = repo.installed();
    repo.agent("alice").run("sed -i s/^2$/hers/ a");
    repo.agent("bob").run("echo his >> b; git add b; git commit -qm his");
    assert_eq!(repo.read("a"), numbers(&[(2, "Hers")]));
    assert_eq!(repo.changes("a"), ["owned alice +2 -2"]);
}

/// Alice has replaced line 5, and branch `side` has too.
fn clashing() -> TestRepo {
    let repo = TestRepo::new();
    repo.sh("git switch -qc side; sed -i s/^5$/up/ a; git commit -qam up; git switch -q main").ok();
    repo.agent("alice").run("sed -i s/^5$/hers/ a");
    repo
}

#[test]
fn a_replacement_that_wins_a_conflict_is_never_committed_by_halves() {
    const TAKE: &str = "git checkout -q --theirs a; git reset -q";
    for script in [
        vec!["git stash -q; git merge -q side; ! git stash pop".to_owned(), TAKE.to_owned()],
        vec![
            "git switch -q --merge side".to_owned(),
            "sed -i '/^<<</,/^===/d;/^>>>/d' a; git reset -q".to_owned(),
        ],
        vec![format!("git merge -q --autostash side; {TAKE}")],
        vec!["git stash -q".to_owned(), "git merge -q side".to_owned(), format!("! git stash pop; {TAKE}")],
    ] {
        for resolver in ["alice", "bob"] {
            let repo = clashing();
            for step in &script {
                repo.agent(resolver).run(step);
            }
            if resolver == "alice" {
                assert_eq!(repo.changes("a"), ["owned alice +5 -5"], "{script:?}");
                continue;
            }
            repo.refuses(|| repo.agent("alice").commit());
            repo.refuses(|| repo.agent("bob").saiguard(&["commit", "--shared", "-m", "half"]));
            repo.agent("alice").saiguard(&["commit", "--shared", "-m", "whole"]).ok();
            assert_eq!(repo.committed("a"), numbers(&[(5, "hers")]), "{script:?}");
        }
    }
}

#[test]
fn backing_out_of_a_conflict_brings_the_whole_replacement_back() {
    for (conflict, way_back) in [
        ("git stash -q; git merge -q side; ! git stash pop", "git reset -q --hard; git stash branch other"),
        ("git merge -q --autostash side", "git reset -q --hard HEAD~; git stash pop"),
        (
            "git switch -q --merge side",
            "git reset -q --hard; git switch -q main; saiguard rescue --agent alice --restore",
        ),
    ] {
        let repo = clashing();
        repo.sh(&format!("{conflict}; saiguard status; {way_back}")).ok();
        assert_eq!(repo.changes("a"), ["owned alice +5 -5"], "{conflict}");
    }
    let repo = clashing();
    repo.sh("git checkout -q a; saiguard status; git merge -q side").ok();
    repo.saiguard(&["rescue", "--agent", "alice", "--restore"]).ok().says("has changed since");
}

#[test]
fn a_stashed_new_file_follows_its_renamed_folder() {
    let repo = TestRepo::new();
    repo.sh("git switch -qc side; git mv d e; git commit -qm move; git switch -q main").ok();
    repo.agent("alice").run("echo hers > d/n; git add d/n");
    repo.sh("git stash -q; git merge -q side").ok();
    repo.agent("bob").run("! git stash pop; git add -A");
    assert_eq!(repo.changes("e/n"), ["owned alice +1 created"]);
}

#[test]
fn a_stash_that_comes_back_unannounced_beside_an_edit_keeps_its_owner() {
    for (before, command) in [
        ("git config alias.back 'stash pop -q'; git stash -q", "git back; sed -i '1i his' a"),
        ("git stash -q; echo 'git stash pop -q' > ../back", "sh ../back; sed -i '1i his' a"),
        ("git merge -q --no-ff --no-commit --autostash side", "sed -i '1i his' a; git commit -qam merge"),
    ] {
        let repo = TestRepo::new();
        repo.sh("git switch -qc side; echo side >> b; git commit -qam side; git switch -q main").ok();
        repo.agent("alice").run("sed -i s/^10$/hers/ a");
        repo.sh(before).ok();
        repo.agent("bob").run(command);
        assert!(
            repo.changes("a").last().unwrap().starts_with("owned alice +11 -1"),
            "{command}: {:?}",
            repo.changes("a")
        );
    }
}

#[test]
fn a_replacement_stays_whole_however_many_steps_resolve_its_conflict() {
    const MARKERS: &str = "sed -i '/^[<=>]/d' a";
    for (upstream, steps) in [
        ("s/^5$/up/", &[MARKERS, "sed -i /^up/d a"][..]),
        ("s/^5$/up/", &["sed -i /^up/d a", MARKERS]),
        ("s/^5$/up/;s/^6$/up too/", &["sed -i '/^<<</,/^===/d;/^>>>/d' a"]),
    ] {
        let repo = TestRepo::new();
        repo.sh(&format!(
            "git switch -qc side; sed -i '{upstream}' a; git commit -qam up; git switch -q main"
        ))
        .ok();
        repo.agent("alice").run("sed -i s/^5$/hers/ a");
        repo.sh("git rebase -q --autostash side; git reset -q").ok();
        for step in steps {
            repo.agent("bob").run(step);
            repo.refuses(|| repo.agent("bob").saiguard(&["commit", "--shared", "-m", "half"]));
        }
        repo.refuses(|| repo.agent("alice").commit());
        repo.agent("alice").saiguard(&["commit", "--shared", "-m", "whole"]).ok();
        assert_eq!(repo.committed("a"), numbers(&[(5, "hers")]), "{steps:?}");
    }
}

#[test]
fn the_side_that_a_resolver_drops_is_listed_and_restored_once() {
    let function = |name: &str| format!("\nfn {name}() {{\n    {name}_body();\n}}\n");
    let append = |name: &str| format!("printf '{}' >> a", function(name));
    for (resolution, lost) in [("/^===/,/^>>>/d;/^<<</d", 1), ("s/^===.*/}\\n/;/^[<>]/d", 0)] {
        let repo = TestRepo::new();
        repo.sh(&format!("git switch -qc side; {}; git commit -qam up; git switch -q main", append("up")))
            .ok();
        repo.agent("alice").run(&append("hers"));
        repo.sh("git rebase -q --autostash side; git reset -q").ok();
        repo.agent("bob").run(&format!("sed -i '{resolution}' a"));
        assert_eq!(
            repo.saiguard(&["rescue", "--json"]).json()["lost"].as_array().unwrap().len(),
            lost,
            "{resolution}"
        );
        repo.saiguard(&["rescue", "--agent", "alice", "--restore"]).ok();
        let text = repo.read("a");
        assert!(text.contains(&function("up")) && text.contains(&function("hers")), "{text}");
        assert_eq!(text.matches("fn ").count(), 2, "{text}");
    }
}

#[test]
fn a_staged_draft_is_still_its_authors_after_a_stash_and_a_pull() {
    let repo = TestRepo::new();
    repo.sh("git switch -qc side; sed -i s/^18$/up/ a; git commit -qam up; git switch -q main").ok();
    for step in [
        "sed -i s/^5$/draft/ a; git add a",
        "sed -i s/draft/final/ a",
        "git stash -q",
        "git merge -q side",
        "git stash pop -q --index",
        "git commit -qm draft",
    ] {
        repo.agent("alice").run(step);
    }
    assert_eq!(repo.committed("a"), numbers(&[(5, "draft"), (18, "up")]));
}

#[test]
fn conflict_markers_that_an_agents_program_writes_are_its_own() {
    let repo = TestRepo::new();
    repo.write_script("../generate", r"printf '<<<<<<< ours\none\n=======\ntwo\n>>>>>>> theirs\n' >> a");
    repo.agent("alice").run("../generate");
    assert_eq!(repo.changes("a"), ["owned alice +21..25"]);
}

#[test]
fn a_block_that_is_edited_right_after_its_pop_keeps_its_owner() {
    let repo = TestRepo::new();
    repo.agent("alice").run(r"printf 'fn n() {\n    first();\n    second();\n}\n' >> a");
    repo.sh("git stash -q; saiguard status; git stash pop -q; sed -i s/second/2nd/ a").ok();
    assert_eq!(repo.changes("a"), ["owned alice +21..22 +24", "shared alice +23"]);
}
