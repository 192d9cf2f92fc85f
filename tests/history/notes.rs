//! Authorship travels in git notes.

use crate::common::{Run, TestRepo, fixture, shared};
use crate::{BOTH, History, diverged, list};

const WRITE: [&str; 4] = ["export", "--format", "git-ai", "--write"];

/// A clone that has fetched the notes which `repo` has just written.
pub fn with_exported_notes(repo: &TestRepo) -> TestRepo {
    repo.saiguard(&WRITE).ok();
    let clone = repo.cloned();
    clone.git(&["fetch", "-q", "origin", "refs/notes/ai:refs/notes/ai"]).ok();
    clone
}

fn add_note(repo: &TestRepo, note: impl AsRef<[u8]>) {
    let blob = repo.command("git").args(["hash-object", "-w", "--stdin"]).run_with_input(note).ok().stdout;
    repo.git(&["notes", "--ref=ai", "add", "-f", "-C", blob.trim()]).ok();
}

fn note(repo: &TestRepo, commit: &str) -> String {
    repo.git(&["notes", "--ref=ai", "show", commit]).ok().stdout
}

#[test]
fn nothing_about_agents_leaves_the_machine_by_default() {
    let repo = diverged();
    repo.saiguard(&["export", "--format", "git-ai"]).ok().says("alice");
    assert_eq!(repo.git(&["for-each-ref", "refs/notes"]).ok().stdout, "");
    assert!(!repo.git(&["log", "--all", "--format=raw"]).ok().stdout.contains("alice"));
    assert_eq!(repo.cloned().credited("a"), [""; 0]);
}

#[test]
fn another_clone_gives_the_same_answers_from_the_notes() {
    let repo = diverged();
    repo.agent("alice").run("echo draft >> b; echo x > 'with space'; echo x > ./---; echo x > é; rm d/c");
    repo.agent("bob").run("grep -v draft b > ../next; echo final >> ../next; cat ../next > b");
    repo.sh("echo person >> a").ok();
    repo.commit_all("everyone");
    let clone = with_exported_notes(&repo);
    for path in ["a", "b", "with space", "---", "é"] {
        assert_eq!(clone.credited(path), repo.credited(path), "{path}");
    }
    assert_eq!(clone.credited("b"), ["final: alice+bob"]);
    for commit in ["HEAD", "HEAD~", "HEAD~2"] {
        assert_eq!(clone.shares(commit), repo.shares(commit));
    }
    clone.saiguard(&["log"]).ok().says("from a git note");
}

#[test]
fn what_a_note_says_follows_a_rebase_in_the_clone() {
    let clone = with_exported_notes(&diverged()).installed();
    clone.git(&["rebase", "origin/main"]).ok();
    assert_eq!(clone.credited("a"), BOTH);
}

#[test]
fn a_note_that_we_did_not_write_is_never_overwritten() {
    let repo = diverged();
    add_note(&repo, "someone's own words\n");
    repo.saiguard(&WRITE).ok().says("Wrote 1 note").says("kept 1 note that saiguard did not write");
    assert_eq!(note(&repo, "HEAD"), "someone's own words\n");

    repo.git(&["notes", "--ref=ai", "append", "-m", "a remark", "HEAD~"]).ok();
    let tip = repo.git(&["rev-parse", "refs/notes/ai"]).stdout;
    repo.saiguard(&WRITE).ok().says("Wrote 0 notes").says("kept 2 notes");
    assert_eq!(repo.git(&["rev-parse", "refs/notes/ai"]).stdout, tip);
}

#[test]
fn writing_again_changes_nothing_and_replaces_only_our_own_stale_copies() {
    let repo = diverged();
    repo.saiguard(&WRITE).ok().says("Wrote 2 notes");
    repo.saiguard(&WRITE).ok().says("Wrote 0 notes to refs/notes/ai; 2 already there");
    repo.git(&["-c", "notes.rewriteRef=refs/notes/ai", "rebase", "main"]).ok();
    assert!(note(&repo, "HEAD").contains(" 16\n"));

    // A copied note has the old commit's line numbers, and must not be believed.
    let clone = repo.cloned();
    clone.git(&["fetch", "-q", "origin", "refs/notes/ai:refs/notes/ai"]).ok();
    assert_eq!(clone.credited("a"), [""; 0]);

    assert_eq!(with_exported_notes(&repo).credited("a"), BOTH);
    assert!(note(&repo, "HEAD").contains(" 18\n"));
}

#[test]
fn a_foreign_note_is_read_in_all_its_forms_however_it_was_saved() {
    let repo = TestRepo::new();
    let text =
        std::fs::read_to_string(fixture("history/foreign.note")).unwrap().replace("@COMMIT@", &repo.head());
    for saved in [text.clone(), format!("\u{feff}{}", text.replace('\n', "\r\n"))] {
        add_note(&repo, saved);
        let wanted = ["1: cursor", "3: cursor", "4: old-tool", "5: old-tool", "9: cursor", "20: cursor"];
        assert_eq!(repo.credited("a"), wanted);
    }
    for broken in
        [&text[..text.len() - 9], &text.replace("authorship/3", "authorship/4"), "---", "a\n  \u{0}"]
    {
        add_note(&repo, broken);
        assert_eq!(repo.credited("a"), [""; 0]);
        assert_eq!(repo.shares("HEAD"), [" +60 -0"]);
    }
}

#[test]
fn notes_are_found_once_git_has_spread_them_over_folders() {
    let repo = diverged();
    let filler =
        |n: usize| format!("commit refs/heads/filler\ncommitter D <d@example.com> {n} +0000\ndata 0\n");
    let notes = |n: usize| format!("N inline filler~{n}\ndata 1\nx\n");
    let import =
        |script: String| repo.command("git").args(["fast-import", "--quiet"]).run_with_input(script).ok();
    import((0..300).map(filler).collect());
    import(filler(0).replace("heads/filler", "notes/ai") + &(0..300).map(notes).collect::<String>());
    assert_eq!(with_exported_notes(&repo).credited("a"), BOTH);
    assert!(
        repo.git(&["ls-tree", "--name-only", "refs/notes/ai"]).stdout.lines().all(|name| name.len() == 2)
    );
    assert_eq!(repo.git(&["notes", "--ref=ai", "list"]).stdout.lines().count(), 302);
}

#[test]
#[ignore = "reads ../shared"]
fn shared_test_vector_is_read_and_our_keys_are_its_keys() {
    let reference = std::fs::read_to_string(shared("reference/export-formats.md")).unwrap();
    let vector = reference.split_once("usable as a test vector").unwrap().1.split("```\n").nth(1).unwrap();
    let repo = TestRepo::with_files(&[("my file.txt", "1\n2\n3\n4\n5\n")]);
    add_note(&repo, vector.replace("<full id of this commit>", &repo.head()));
    assert_eq!(repo.credited("my file.txt"), ["1: mytool", "2: mytool", "4: mytool"]);
    let hash = saiguard::sandbox::sha256_hex(b"mytool:agent-7");
    assert!(vector.contains(&format!("s_{}::", &hash[..14])));
}

#[test]
fn a_note_has_the_formats_layout_and_keys() {
    let repo = TestRepo::new();
    repo.work("claude-3f2a", "printf '1\\n2\\n' > 'my file'; echo x > 'say \"no\"'");
    let notes = repo.saiguard(&["export", "--format", "git-ai", "--json"]).ok().json();
    let [exported] = list(&notes["notes"]) else { panic!("{notes}") };
    let (map, json) = exported["note"].as_str().unwrap().split_once("---\n").unwrap();
    let session = format!("s_{}", &saiguard::sandbox::sha256_hex(b"claude:claude-3f2a")[..14]);
    let edit =
        map.strip_prefix(&format!("\"my file\"\n  {session}::t_")).unwrap().strip_suffix(" 1-2\n").unwrap();
    assert!(edit.len() == 14 && edit.bytes().all(|byte| byte.is_ascii_hexdigit()), "{map}");
    let json: serde_json::Value = serde_json::from_str(json).unwrap();
    assert_eq!([&json["schema_version"], &json["base_commit_sha"]], ["authorship/3.0.0", &repo.head()]);
    assert_eq!(json["prompts"], serde_json::json!({}));
    let agent = serde_json::json!({ "tool": "claude", "id": "claude-3f2a", "model": "unknown" });
    assert_eq!(json["sessions"][session]["agent_id"], agent);
}

#[test]
fn a_note_counts_for_no_more_than_its_commit_added() {
    let repo = TestRepo::new();
    repo.sh("echo one >> a; echo two >> a; git commit -qam two").ok();
    let text =
        std::fs::read_to_string(fixture("history/foreign.note")).unwrap().replace("@COMMIT@", &repo.head());
    let metadata = text.split_once("---\n").unwrap().1;
    let all = "  s_00000000000001::t_0000000000000a 1-4000000000\n";
    add_note(&repo, format!("a\n{all}  abcdef0 22\nb\n{all}../nowhere\n{all}---\n{metadata}"));
    assert_eq!(repo.shares("HEAD"), ["cursor +1 -0", "old-tool +1 -0"]);
    let trace = repo.saiguard(&["export", "--format", "agent-trace"]).ok().stdout;
    assert!(
        trace.contains("\"end_line\":21") && !trace.contains("4000000000") && !trace.contains("nowhere"),
        "{trace}"
    );
}

#[test]
fn a_file_whose_name_would_steer_a_terminal_is_left_out() {
    let repo = TestRepo::new();
    for name in ["plain", "odd\u{1b}[2J", "odd\u{9b}2J", "odd\u{202e}"] {
        repo.agent("alice").write(name, "x\n");
    }
    repo.agent("alice").commit().ok();
    let note = repo.saiguard(&["export", "--format", "git-ai"]).ok().stdout;
    assert!(note.starts_with("plain\n") && !note.contains("odd"), "{note}");
}
