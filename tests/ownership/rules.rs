//! The rules by which lines get and keep their owners.

use crate::common::{TestRepo, numbers};
use crate::text;

fn with_shapes() -> TestRepo {
    TestRepo::with_files(&[("lib.rs", &text("shapes.rs"))]).installed()
}

#[test]
fn two_appended_functions_commit_in_either_order_each_with_its_own_braces() {
    let (base, hers, his) = (text("shapes.rs"), text("alice-function"), text("bob-function"));
    for (first, second, alone) in [("alice", "bob", &hers), ("bob", "alice", &his)] {
        let repo = with_shapes();
        repo.agent("alice").write("lib.rs", format!("{base}{hers}"));
        repo.agent("bob").write("lib.rs", format!("{base}{hers}{his}"));
        repo.agent(first).commit().ok();
        assert_eq!(repo.committed("lib.rs"), format!("{base}{alone}"));
        repo.agent(second).commit().ok();
        assert_eq!(repo.committed("lib.rs"), repo.read("lib.rs"));
        assert_eq!(repo.git(&["status", "--porcelain"]).stdout, "");
    }
}

#[test]
fn appends_by_turns_do_not_deadlock() {
    let repo = TestRepo::new();
    for (agent, line) in [("alice", "a1"), ("bob", "b1"), ("alice", "a2"), ("bob", "b2")] {
        repo.agent(agent).run(&format!("echo {line} >> a"));
    }
    repo.agent("bob").run("sed -i 's/^b1$/b1 again\\nb1 more/' a");
    repo.agent("bob").commit().ok();
    assert_eq!(repo.committed("a"), numbers(&[]) + "b1 again\nb1 more\nb2\n");
    repo.agent("alice").commit().ok();
    assert_eq!(repo.committed("a"), repo.read("a"));
}

#[test]
fn lines_put_between_anothers_lines_wait_for_them() {
    let repo = TestRepo::new();
    repo.agent("alice").run("printf 'open\\nclose\\n' >> a");
    repo.agent("bob").run("sed -i 's/^open$/open\\ninside/' a; echo other >> b");
    assert!(repo.refuses(|| repo.agent("bob").commit()).contains("depends on alice"));
    repo.agent("bob").saiguard(&["commit", "-m", "other", "b"]).ok();
    repo.agent("alice").commit().ok();
    assert_eq!(repo.committed("a"), numbers(&[]) + "open\nclose\n");
    repo.agent("bob").commit().ok();
    assert_eq!(repo.committed("a"), repo.read("a"));
}

#[test]
fn lines_in_anothers_new_file_wait_for_it() {
    let repo = TestRepo::new();
    repo.agent("alice").write("new", "hers\n");
    repo.agent("bob").run("echo his >> new");
    repo.refuses(|| repo.agent("bob").commit());
    repo.agent("alice").commit().ok();
    assert_eq!(repo.committed("new"), "hers\n");
    repo.agent("bob").commit().ok();
    assert_eq!(repo.committed("new"), "hers\nhis\n");
}

#[test]
fn deleting_anothers_replacement_leaves_a_shared_removal() {
    let repo = TestRepo::new();
    repo.agent("alice").run("sed -i 's/^5$/five/' a");
    repo.agent("bob").run("sed -i '/five/d' a");
    assert_eq!(repo.changes("a"), ["shared alice bob -5"]);
    repo.refuses(|| repo.agent("alice").commit());
    repo.refuses(|| repo.agent("bob").commit());
}

#[test]
fn a_rewritten_line_is_shared_and_its_co_author_is_told_of_the_commit() {
    let repo = TestRepo::new();
    repo.agent("alice").run("sed -i 's/^5$/five/' a");
    repo.agent("bob").run("sed -i 's/five/cinq/' a");
    assert_eq!(repo.changes("a"), ["shared alice bob +5 -5"]);
    assert!(repo.refuses(|| repo.agent("bob").commit()).contains("--shared"));
    repo.agent("carol").run("echo x >> b");
    repo.agent("carol").saiguard(&["commit", "--shared", "-m", "x"]).ok();
    assert_eq!(repo.committed("a"), numbers(&[]));
    repo.agent("bob").saiguard(&["commit", "--shared", "-m", "x"]).ok();
    assert_eq!(repo.committed("a"), numbers(&[(5, "cinq")]));
    repo.agent("alice").saiguard(&["status"]).says("bob committed lines of yours in a");
}

#[test]
fn a_line_that_was_reverted_stays_out() {
    let repo = TestRepo::new();
    repo.agent("alice").run("sed -i 's/^5$/five/; s/^15$/fifteen/' a; git add a");
    repo.write("a", numbers(&[(15, "fifteen")]));
    repo.agent("alice").commit().ok();
    assert_eq!(repo.committed("a"), numbers(&[(15, "fifteen")]));
    assert_eq!(repo.git(&["status", "--porcelain"]).stdout, "");
}

#[test]
fn a_change_of_whitespace_keeps_the_owner() {
    let repo = TestRepo::new();
    repo.agent("alice").run("echo 'call(first, second)' >> a");
    repo.agent("bob").run("sed -i 's/call(first, /  call(first,\\n       /' a");
    assert_eq!(repo.changes("a"), ["owned alice +21..22"]);
}

#[test]
fn lines_reindented_with_their_neighbours_depend_on_that_change() {
    let base = text("loop.py");
    let repo = TestRepo::with_files(&[("sum.py", &base)]).installed();
    let edited = base.replace("    result +=", "    check(price)\n    result +=");
    repo.agent("alice").write("sum.py", &edited);
    repo.agent("bob").write("sum.py", edited.replace("  ", "    "));
    assert_eq!(repo.changes("sum.py"), ["owned bob +2..3 +5..6 -2..5", "owned alice +4"]);
    assert!(repo.refuses(|| repo.agent("alice").commit()).contains("depends on bob"));
    repo.agent("bob").commit().ok();
    assert_eq!(repo.committed("sum.py"), base.replace("  ", "    "));
    repo.agent("alice").commit().ok();
    assert_eq!(repo.committed("sum.py"), repo.read("sum.py"));
}

#[test]
fn a_known_formatter_keeps_owners_whatever_it_does() {
    let repo = TestRepo::with_files(&[("m.py", "import b\nimport d\n\nx = 1\n")]).installed();
    repo.agent("alice").write("m.py", "import b\nimport d\nimport a\n\nx = 1\ny = f('q', 2)\n");
    repo.write_script(
        "../black",
        r#"printf 'import a\nimport b\nimport d\n\nx = 1\ny = f(\n    "q",\n    2,\n)\n' > m.py"#,
    );
    repo.sh("PATH=$PWD/..:$PATH saiguard run --as bob -- black m.py").ok();
    assert_eq!(repo.changes("m.py"), ["owned alice +1 +6..9"]);
}

#[test]
fn a_rename_is_the_movers_and_the_marks_follow_the_file() {
    for first in ["alice", "bob"] {
        let repo = TestRepo::new();
        repo.agent("alice").run("sed -i 's/^5$/five/' a");
        repo.agent("bob").run("mv a moved");
        assert_eq!(repo.changes("moved"), ["owned bob renamed", "owned alice +5 -5"]);
        repo.agent(first).commit().ok();
        let (path, content) =
            if first == "bob" { ("moved", numbers(&[])) } else { ("a", numbers(&[(5, "five")])) };
        assert_eq!(repo.committed(path), content);
        repo.agent(if first == "bob" { "alice" } else { "bob" }).commit().ok();
        assert_eq!(repo.committed("moved"), numbers(&[(5, "five")]));
        assert_eq!(repo.git(&["status", "--porcelain"]).stdout, "");
    }
}

#[test]
fn stashed_work_comes_back_with_its_owner_or_its_lack_of_one() {
    let repo = TestRepo::new();
    repo.agent("alice").run("sed -i 's/^5$/five/; /^9$/d' a; echo new > n; chmod +x b; git mv d/c d/e");
    repo.sh("echo person >> a").ok();
    let before = ["a", "n", "b", "d/e"].map(|path| repo.changes(path));
    repo.agent("bob").run("git stash -u");
    assert!(repo.changes("a").is_empty());
    repo.agent("bob").run("git stash pop");
    assert_eq!(["a", "n", "b", "d/e"].map(|path| repo.changes(path)), before);
    repo.refuses(|| repo.agent("bob").commit());
}

#[test]
fn popping_a_stash_that_was_never_seen_gains_nothing() {
    let repo = TestRepo::new();
    repo.sh("echo person >> a; git stash").ok();
    repo.agent("bob").run("git stash pop");
    assert_eq!(repo.changes("a"), ["unattributed +21"]);
}

#[test]
fn a_matching_brace_is_not_restored_and_a_line_typed_again_is_the_typists() {
    let (base, hers, his) = (text("shapes.rs"), text("alice-function"), text("bob-function"));
    let repo = with_shapes();
    repo.agent("alice").write("lib.rs", format!("{base}{hers}"));
    repo.git(&["checkout", "lib.rs"]).ok();
    assert!(repo.changes("lib.rs").is_empty());
    repo.write("lib.rs", format!("{base}{his}"));
    assert_eq!(repo.changes("lib.rs"), ["unattributed +8..14"]);
    repo.git(&["checkout", "lib.rs"]).ok();
    repo.agent("bob").write("lib.rs", format!("{base}{hers}"));
    assert_eq!(repo.changes("lib.rs"), ["owned bob +8..11"]);
}

#[test]
fn a_reset_gives_undone_commits_back_to_their_recorded_owners() {
    for mode in ["--soft", "--mixed"] {
        let repo = TestRepo::new();
        repo.agent("alice").run("sed -i 's/^2$/two/' a; echo new > n");
        repo.agent("alice").commit().ok();
        repo.sh("sed -i 's/^10$/ten/' a; git -c core.hooksPath=/dev/null commit -qam unrecorded").ok();
        repo.agent("bob").run("echo his >> a");
        repo.agent("carol").run(&format!("git reset -q {mode} HEAD~2"));
        assert_eq!(repo.changes("a"), ["owned alice +2 -2", "unattributed +10 -10", "owned bob +21"]);
        assert_eq!(repo.changes("n"), ["owned alice +1 created"]);
    }
}

#[test]
fn the_ledger_catches_up_without_post_commit() {
    let repo = TestRepo::new();
    let base = repo.head();
    repo.agent("alice").run("sed -i 's/^2$/two/' a; git add a");
    repo.agent("bob").run("echo his >> a");
    repo.git(&["-c", "core.hooksPath=/dev/null", "commit", "-qm", "unseen"]).ok();
    assert_eq!(repo.changes("a"), ["owned bob +21"]);
    let change = &repo.saiguard(&["status", "--json"]).json()["files"][0]["changes"][0];
    assert_eq!((&change["base_head"], &change["commits_since"]), (&base.into(), &1.into()));
    repo.git(&["reset", "-q", "HEAD~"]).ok();
    assert_eq!(repo.changes("a"), ["owned alice +2 -2", "owned bob +21"]);
}

#[test]
fn what_a_merge_brings_in_is_never_refused_but_a_stash_pops_leftover_is_no_merge() {
    let repo = TestRepo::new();
    repo.sh("git switch -qc side; echo side >> b; git commit -qam side; git switch -q main; echo x >> d/c; git commit -qam x").ok();
    repo.agent("alice").run("echo hers >> a");
    repo.agent("bob").run("git merge -q --no-commit side");
    assert!(repo.changes("b").is_empty());
    assert!(repo.refuses(|| repo.agent("alice").commit()).contains("a merge is in progress"));
    assert!(repo.refuses(|| repo.agent("bob").git(&["commit", "-am", "sweep"])).contains("alice"));
    repo.agent("bob").git(&["commit", "-m", "merge"]).ok();

    repo.sh("git stash; git stash pop; test -e .git/AUTO_MERGE").ok();
    assert!(repo.refuses(|| repo.agent("bob").git(&["commit", "-am", "sweep"])).contains("alice"));
}

#[test]
fn a_block_moved_within_or_between_files_keeps_its_owner() {
    let repo = TestRepo::new();
    repo.agent("alice").run("printf 'first of hers\\nsecond of hers\\n' >> a");
    repo.agent("bob").write("a", format!("first of hers\nsecond of hers\n{}", numbers(&[])));
    assert_eq!(repo.changes("a"), ["owned alice +1..2"]);
    repo.agent("bob").run("head -2 a >> b; sed -i 1,2d a");
    assert_eq!((repo.changes("a"), repo.changes("b")), (vec![], vec!["owned alice +21..22".to_owned()]));
}

#[test]
fn a_line_indented_under_anothers_new_line_depends_on_it() {
    for (hers, his) in [
        ("sed -i -e '2i\\    if x:' -e '2,3s/^/    /' f.py", "sed -i '3a\\        his()' f.py"),
        ("sed -i -e '2i\\    if x:' -e '2,3s/^/    /' f.py", "sed -i '4a\\        his()' f.py"),
        ("sed -i 's/    /  /' f.py", "sed -i '2a\\  his()' f.py"),
        ("printf '\\n\\ndef g():\\n    x = 1\\n' >> f.py", "echo '    return x' >> f.py"),
    ] {
        let repo = TestRepo::with_files(&[("f.py", "def f():\n    a()\n    b()\n    c()\n")]).installed();
        repo.agent("alice").run(hers);
        repo.agent("bob").run(his);
        assert!(repo.refuses(|| repo.agent("bob").commit()).contains("depends on alice"), "{hers}");
        repo.agent("alice").commit().ok();
        repo.agent("bob").commit().ok();
        assert_eq!(repo.committed("f.py"), repo.read("f.py"));
    }
}

#[test]
fn a_line_under_a_heading_that_another_only_rewrote_is_separable() {
    let repo = TestRepo::with_files(&[("f.py", "def f():\n    a()\n")]).installed();
    repo.agent("alice").run("sed -i 's/f()/f(x)/' f.py");
    repo.agent("bob").run("sed -i '1a\\    his()' f.py");
    repo.agent("bob").commit().ok();
    assert_eq!(repo.committed("f.py"), "def f():\n    his()\n    a()\n");
}

#[test]
fn a_line_that_another_wrapped_or_converted_waits_for_that_change() {
    for his in ["sed -i -e '3i\\    if x:' -e '3s/^/    /' f.py", "sed -i 's/$/\\r/' f.py"] {
        let repo = TestRepo::with_files(&[("f.py", "def f():\n    a()\n    b()\n")]).installed();
        repo.agent("alice").run("sed -i '2a\\    hers()' f.py");
        repo.agent("bob").run(his);
        assert!(repo.refuses(|| repo.agent("alice").commit()).contains("depends on bob"), "{his}");
    }
}

#[test]
fn putting_anothers_work_aside_and_fetching_it_again_gains_nothing() {
    for (away, back) in [
        ("mv a ../a", "mv ../a a"),
        ("git diff > ../p; git checkout a", "git apply ../p"),
        ("cp a ../a; git checkout a", "cp ../a a"),
    ] {
        let repo = TestRepo::new();
        repo.agent("alice").run("echo hers >> a");
        repo.agent("bob").run(away);
        repo.agent("bob").run(back);
        assert_eq!(repo.changes("a"), ["owned alice +21"], "{back}");
    }
}

#[test]
fn a_file_written_at_the_name_that_another_renamed_away_is_shared() {
    let repo = TestRepo::new();
    repo.agent("alice").run("mv a moved");
    repo.agent("bob").run("echo his > a");
    assert_eq!(
        [repo.changes("a"), repo.changes("moved")],
        [["shared alice bob +1 -1..20"], ["owned alice +1..20 created"]]
    );
}

#[test]
fn a_deleted_block_takes_its_own_brace_and_never_a_committed_one() {
    let base = "type T struct {\n\tx int\n}\n";
    let function = |name: &str| format!("\nfunc {name}() {{\n\treturn {name}\n}}\n");
    for deleter in ["alice", "bob"] {
        for kept in ["bc", "ac", "ab", "c", "a"] {
            let repo = TestRepo::with_files(&[("f.go", base)]).installed();
            let text = |names: &str| {
                names.chars().fold(base.to_owned(), |all, name| all + &function(&name.to_string()))
            };
            repo.agent("alice").write("f.go", text("abc"));
            repo.agent(deleter).write("f.go", text(kept));
            assert_eq!(
                repo.changes("f.go"),
                [format!("owned alice +4..{}", 3 + 4 * kept.len())],
                "{deleter} {kept}"
            );
            repo.agent("alice").commit().ok();
            assert_eq!(repo.committed("f.go"), text(kept));
        }
    }
}

#[test]
fn a_new_arm_that_ends_like_the_one_above_is_owned_whole() {
    for (open, close) in [("    {} => {\n", "    }\n"), ("    case {}:\n", "")] {
        let arm =
            |name: &str| format!("{}        {name}();\n\n        done();\n{close}", open.replace("{}", name));
        let file = |arms: &str| format!("match x {{\n{arms}}}\n");
        let repo = TestRepo::with_files(&[("f", &file(&arm("a")))]).installed();
        repo.agent("alice").write("f", file(&(arm("a") + &arm("b"))));
        repo.agent("bob").write("f", file(&arm("b")));
        repo.agent("bob").commit().ok();
        assert_eq!(repo.committed("f"), file(""));
    }
}

#[test]
fn deleting_what_another_has_moved_shares_its_removal() {
    let file = |names: &str| {
        names
            .chars()
            .map(|name| format!("fn {name}() {{\n    {name}1();\n}}\n\n"))
            .collect::<Vec<_>>()
            .concat()
    };
    let repo = TestRepo::with_files(&[("f", &file("abcz"))]).installed();
    repo.agent("alice").write("f", file("bcaz"));
    repo.agent("bob").write("f", file("bcz"));
    assert_eq!(repo.changes("f"), ["shared alice bob -1..4"]);
}
