//! The fixer's side: `sub pen` and `patch cut`.

use crate::common::TestRepo;
use crate::{DIALECTS, Project, SUBS, outbox, project};

fn pen(path: &str) -> String {
    format!("{SUBS}/saipython/kitchen/pen/{path}")
}

fn with_pen(init: &str) -> TestRepo {
    project(&format!("{init}\nsub spawn saipython\n--as saipython sub pen saipython answer.txt"))
}

#[test]
fn a_failing_cut_is_a_draft_and_the_next_one_takes_its_place() {
    for init in DIALECTS {
        let repo = with_pen(init);
        assert!(repo.refuses(|| repo.try_to("patch cut")).contains("nothing in the pen"));
        repo.write(&pen("answer.txt"), "wrong\n\ntwo\n");
        repo.try_to("--as saipython patch cut -m Answer").exits(1);
        assert_eq!(repo.entries("saipython"), ["PY-001 draft"]);
        assert!(
            repo.read(&outbox("saipython"))
                .contains("**verified:** FAIL -- fail with 1 check on HEAD; `! grep")
        );

        repo.write(&pen("answer.txt"), "right\n\ntwo\n");
        repo.does("sub pen saipython answer.txt").says("keeps its edits");
        repo.does("--as saipython patch cut -m Answer\nvalidate --strict");
        assert_eq!(repo.entries("saipython"), ["PY-001 ready"]);
        let (entry, head) = (repo.read(&outbox("saipython")), repo.head());
        let clean_tree = "git-delta-v1:c66baf69a8306f3b95dfc7badb5f72b088f8de8408e933efadc4d149721a1195";
        for field in [
            &format!("base_head:** {head}"),
            &format!("source_head:** {head}"),
            clean_tree,
            "role_revision:** sha256:",
            "verified:** PASS",
        ] {
            assert!(entry.contains(field), "{field}:\n{entry}");
        }
        assert_eq!(repo.read("answer.txt"), "one\n\ntwo\n");
        repo.does("sub collect --apply\nsub clean saipython");
        assert_eq!(repo.read("answer.txt"), "right\n\ntwo\n");
    }
}

#[test]
fn with_no_checks_nothing_is_called_ready() {
    let repo = with_pen("init");
    repo.write(".saiguard.yaml", "{}\n");
    repo.write(&pen("answer.txt"), "right\n");
    repo.try_to("patch cut").exits(1).says("verify.checks");
    assert_eq!(repo.entries("saipython"), ["PY-001 draft"]);
    assert_eq!(repo.json("patch cut --check true")["status"], "ready");
}

#[test]
fn the_patch_holds_the_subs_edits_alone_on_the_commit_that_it_copied() {
    let repo = with_pen("init");
    let base = repo.head();
    repo.write("answer.txt", "one\n\ntwo\nthree\n");
    repo.git(&["commit", "-qam", "three"]).ok();
    repo.write(&pen("answer.txt"), "right\n\ntwo\n");
    assert_eq!(repo.json("patch cut")["patch"]["base_head"], base);
    repo.does("patch apply PY-001");
    assert_eq!(repo.read("answer.txt"), "right\n\ntwo\nthree\n");
}

#[test]
fn every_kind_of_edit_arrives_byte_for_byte() {
    let cases: [(&str, &[u8]); 5] = [
        ("d/notes.md", b"```\n## PY-009: x\n- **status:** stale\n```\nend"),
        ("d/dos.txt", b"a\r\nB\r\n"),
        ("d/latin.txt", b"caf\xe9\n"),
        ("d/new name.bin", b"\0\x01\x02"),
        ("d/fresh/empty", b""),
    ];
    let repo = project("init\nsub spawn saipython");
    for (path, text) in [
        ("d/notes.md", "```\nold\n```\n"),
        ("d/dos.txt", "a\r\nb\r\n"),
        ("d/gone", "x\n"),
        (".gitignore", "*.pyc\n"),
    ] {
        repo.write(path, text);
    }
    repo.commit_all("more");
    repo.does("-C d sub pen saipython .");
    repo.write(&pen("d/litter.pyc"), "x");
    for (path, bytes) in cases {
        repo.write(&pen(path), bytes);
        repo.does("patch cut\nsub collect --apply");
        assert_eq!(std::fs::read(repo.root.join(path)).unwrap(), bytes, "{path}");
    }
    repo.sh(&format!("rm {}", pen("d/gone"))).ok();
    repo.does("patch cut\nsub collect --apply\nvalidate --strict");
    assert!(!repo.exists("d/gone") && !repo.exists("d/litter.pyc"));
    assert_eq!(repo.entries("saipython").len(), 6);
}

#[test]
fn only_the_projects_own_files_can_be_penned_and_uncut_edits_hold_up_clean() {
    let repo = with_pen("init");
    repo.write(".gitignore", ".env\n");
    repo.write(".env", "KEY=1\n");
    for path in ["missing", ".env", "../home/.gitconfig", ".saipen/BOARD.md", ".git/config"] {
        repo.try_to(&format!("sub pen saipython {path}")).exits(2);
    }
    repo.write(&pen("answer.txt"), "right\n");
    assert!(repo.refuses(|| repo.try_to("sub clean saipython")).contains("answer.txt (edited in the pen"));
}

#[test]
fn throwing_the_pen_away_deletes_nothing_and_a_deletion_is_named() {
    let repo = with_pen("init");
    repo.write("other.txt", "old\n");
    repo.commit_all("other");
    repo.sh(&format!("rm -r {}", pen(""))).ok();
    assert!(repo.refuses(|| repo.try_to("patch cut saipython")).contains("nothing in the pen"));
    repo.does("sub pen saipython other.txt");
    repo.write(&pen("other.txt"), "new\n");
    repo.does("patch cut\nsub collect --apply");
    assert_eq!([repo.read("answer.txt"), repo.read("other.txt")], ["one\n\ntwo\n", "new\n"]);

    repo.does("sub pen saipython other.txt");
    repo.sh(&format!("rm {}", pen("other.txt"))).ok();
    repo.does("patch cut").says("it deletes other.txt");
}

#[test]
fn a_copy_made_by_hand_is_cut_unless_the_file_has_changed_since() {
    let repo = project("init\nsub spawn saipython");
    repo.write(&pen("answer.txt"), "right\n\ntwo\n");
    repo.does("patch cut");

    repo.write(&pen("answer.txt"), "right\n\ntwo\n");
    repo.write("answer.txt", "one\n\ntwo\nthree\n");
    // File times are coarser than these steps.
    repo.sh("touch -t 209901010000 answer.txt").ok();
    assert!(repo.refuses(|| repo.try_to("patch cut")).contains("would undo that"));
}

#[test]
fn the_workspaces_own_files_are_not_cut() {
    for path in [".saipen/STATE.md", ".SAIPEN/new.md"] {
        let repo = with_pen("init");
        repo.write(&pen(path), "mine\n");
        assert!(repo.refuses(|| repo.try_to("patch cut")).contains("may not change the workspace"));
    }
}

#[test]
fn a_cut_keeps_what_its_draft_said() {
    let repo = with_pen("init");
    repo.write(&pen("answer.txt"), "wrong\n");
    repo.try_to("patch cut -m Answer --details Because --critical --severity P0").exits(1);
    repo.write(&pen("answer.txt"), "right\n");
    repo.does("patch cut --severity P1");
    let entry = repo.read(&outbox("saipython"));
    for part in ["## PY-001: Answer\n", "details:** Because", "critical:** true", "severity:** P1"] {
        assert!(entry.contains(part), "{part}:\n{entry}");
    }
}
