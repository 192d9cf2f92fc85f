//! `discard` and `rescue`.

use crate::common::{TestRepo, numbers};

fn lost(repo: &TestRepo) -> Vec<serde_json::Value> {
    repo.saiguard(&["rescue", "--json"]).ok().json()["lost"].as_array().unwrap().clone()
}

#[test]
fn discard_reverts_only_the_callers_changes_on_disk_and_in_the_index() {
    let repo = TestRepo::new();
    repo.agent("alice").run("sed -i 's/^5$/five/' a; echo hers >> b");
    repo.agent("bob").run(
        "sed -i 's/^6$/six/' a; git mv b moved; rm d/c; mkdir n; echo new > n/n; chmod +x a; git add -A",
    );
    repo.refuses(|| repo.agent("carol").saiguard(&["discard"]));
    let before = repo.state();
    repo.agent("bob").saiguard(&["discard", "--dry-run"]).ok().says("n/n");
    assert_eq!(repo.state(), before);
    repo.agent("bob").saiguard(&["discard"]).ok();
    assert_eq!(repo.git(&["status", "--porcelain"]).stdout, "M  a\nM  b\n");
    assert_eq!([repo.changes("a"), repo.changes("b")], [["owned alice +5 -5"], ["owned alice +21"]]);
    assert!(!repo.exists("n"));

    repo.saiguard(&["rescue", "--agent", "bob", "--restore"]).ok();
    assert_eq!(repo.changes("a"), ["owned bob +6 -6 mode", "owned alice +5 -5"]);
    assert_eq!(repo.changes("n/n"), ["owned bob +1 created"]);
    assert_eq!(repo.changes("d/c"), ["owned bob -1..20 deleted"]);
}

#[test]
fn discarding_a_new_file_keeps_what_others_wrote_in_it() {
    let repo = TestRepo::new();
    repo.agent("alice").write("n", "hers\n");
    repo.agent("bob").run("echo his >> n");
    repo.agent("alice").saiguard(&["discard", "n"]).ok();
    assert_eq!(repo.read("n"), "his\n");
    repo.agent("bob").commit().ok();
}

#[test]
fn work_destroyed_by_git_is_listed_and_comes_back_under_its_owner() {
    for destroy in [
        "git reset -q --hard; git clean -qfd",
        "git checkout -- .; rm -r u",
        "git restore d a; git clean -qfd",
    ] {
        let repo = TestRepo::new();
        repo.agent("alice").run("sed -i 's/^5$/five/; /^9$/d' a; echo hers >> d/c; mkdir u; echo new > u/text; printf 'x\\0' > u/blob");
        let (state, changes) =
            (repo.state(), ["a", "d/c", "u/text", "u/blob"].map(|path| repo.changes(path)));
        repo.agent("bob").run(destroy);
        repo.sh("git gc -q --prune=now").ok();
        assert_eq!(lost(&repo).len(), 4, "{destroy}");
        repo.saiguard(&["rescue"]).says("alice").says("by bob");
        repo.agent("alice").saiguard(&["status"]).says("bob removed uncommitted work of yours");
        repo.agent("bob").saiguard(&["rescue", "--agent", "alice", "--restore"]).ok();
        assert_eq!(
            (repo.state(), ["a", "d/c", "u/text", "u/blob"].map(|path| repo.changes(path))),
            (state, changes)
        );
        assert!(lost(&repo).is_empty());
    }
}

#[test]
fn restoring_merges_around_newer_work_and_a_moved_head() {
    let repo = TestRepo::new();
    repo.agent("alice").run("sed -i 's/^10$/ten/' a");
    repo.sh("git checkout a; saiguard status; sed -i '1i top' a; git commit -qam top").ok();
    repo.agent("bob").run("sed -i 's/^11$/eleven/' a");
    let id = lost(&repo)[0]["id"].to_string();
    repo.saiguard(&["rescue", &id]).ok().says("+ ten");
    for _ in 0..2 {
        repo.saiguard(&["rescue", &id, "--restore"]).ok();
        assert_eq!(repo.read("a"), format!("top\n{}", numbers(&[(10, "ten"), (11, "eleven")])));
    }
    assert_eq!(repo.changes("a"), ["owned alice +11 -11", "owned bob +12 -12"]);
}

#[test]
fn binary_work_that_would_overwrite_newer_work_comes_out_as_a_file_of_its_own() {
    let repo = TestRepo::new();
    repo.agent("alice").write("blob", "hers\0");
    repo.agent("bob").write("blob", "his\0");
    let id = lost(&repo)[0]["id"].to_string();
    assert!(repo.refuses(|| repo.saiguard(&["rescue", &id, "--restore"])).contains("--output"));
    repo.refuses(|| repo.saiguard(&["rescue", &id, "--output", "a"]));
    repo.saiguard(&["rescue", &id, "--output", "../copy"]).ok();
    assert_eq!(repo.read("../copy"), "hers\0");
}

#[test]
fn committed_work_and_own_drafts_are_not_listed_as_lost() {
    let repo = TestRepo::new();
    repo.agent("alice").run("echo draft >> a");
    repo.agent("alice").run("sed -i s/draft/final/ a");
    repo.sh("git stash; saiguard status; git stash pop; git commit -qam x").ok();
    assert!(lost(&repo).is_empty());
    let drafts = repo.saiguard(&["rescue", "--all", "--json"]).json();
    repo.saiguard(&["rescue", &drafts["lost"][0]["id"].to_string()]).says("+ draft");
    repo.saiguard(&["rescue", "999"]).exits(2).says("no lost work");
}

#[test]
fn restoring_an_agents_work_leaves_out_its_earlier_takes() {
    for earlier in [
        "saiguard run --as bob -- sed -i s/first/second/ a",
        "saiguard discard --as alice; saiguard run --as alice -- sh -c 'echo second >> a'",
    ] {
        let repo = TestRepo::new();
        repo.agent("alice").run("echo first >> a");
        repo.sh(earlier).ok();
        let before = repo.read("a");
        for _ in 0..2 {
            repo.git(&["checkout", "."]).ok();
            assert_eq!(repo.saiguard(&["rescue", "--json"]).json()["lost"].as_array().unwrap().len(), 2);
            for _ in 0..2 {
                repo.saiguard(&["rescue", "--agent", "alice", "--restore"]).ok().says("Left out");
                assert_eq!(repo.read("a"), before, "{earlier}");
            }
        }
    }
}

#[test]
fn a_deleted_file_comes_back_for_each_of_its_owners() {
    let repo = TestRepo::new();
    repo.agent("alice").run("sed -i s/^2$/hers/ a");
    repo.agent("bob").run("sed -i s/^12$/his/ a");
    repo.sh("rm a; saiguard rescue --agent alice --restore; saiguard rescue --agent bob --restore").ok();
    assert_eq!(repo.changes("a"), ["owned alice +2 -2", "owned bob +12 -12"]);
    assert_eq!(repo.saiguard(&["rescue", "--json"]).json()["lost"], serde_json::json!([]));
}

#[test]
fn rescuing_a_discard_gives_back_the_very_file() {
    let repo = TestRepo::with_files(&[("f", "struct S {\n    id: u8,\n}\n\nfn z() {\n    last();\n}\n")])
        .installed();
    repo.agent("bob").run(r"sed -i '4a fn b() {\n    bob();\n}\n' f");
    repo.agent("alice").run(r"sed -i '8a fn a() {\n    alice();\n}\n' f");
    repo.agent("bob").run("sed -i 1,4d f");
    let before = (repo.read("f"), repo.changes("f"));
    repo.sh("saiguard discard --as bob; saiguard rescue --agent bob --restore").ok();
    assert_eq!((repo.read("f"), repo.changes("f")), before);
}
