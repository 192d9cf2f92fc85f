//! The life of a sub, and being one.

use crate::{BOARD, DIALECTS, INBOX, LOG, Project, SUBS, edit, outbox, pairs, project};

#[test]
fn the_first_spawn_needs_nothing_and_sets_up_the_shared_files() {
    let repo = project("init\nsub spawn SaiHunt");
    for path in [
        "PROTOCOL.md",
        "TEMPLATE/STATE.md",
        "saihunt/BOARD.md",
        "saihunt/LOG.md",
        "saihunt/kitchen/OUTBOX.md",
    ] {
        assert!(repo.exists(&format!("{SUBS}/{path}")), "{path}");
    }
    assert!(repo.exists(INBOX));
    assert_eq!(
        repo.read(&format!("{SUBS}/MANIFEST.md")),
        format!("# SubSaipen Manifest\n\n- saihunt -- {SUBS}/saihunt/\n")
    );
    repo.refuses(|| repo.try_to("sub spawn saihunt"));
    let before = repo.state();
    for name in ["../x", "TEMPLATE", "_shared", "nul", "com1.x", "a/b", "protocol.md", "é", "main", "''"] {
        repo.try_to(&format!("sub spawn {name}")).exits(2);
    }
    assert_eq!(repo.state(), before);
}

#[test]
fn spawn_copies_the_projects_template_and_keeps_its_shared_files() {
    let repo = project("init");
    repo.write(
        &format!("{SUBS}/TEMPLATE/STATE.md"),
        "---\r\nphase: PLAN\r\nagent: <name>\r\n---\r\nOurs.\r\n",
    );
    repo.write(&format!("{SUBS}/TEMPLATE/kitchen/tips.md"), "tips");
    repo.write(&format!("{SUBS}/PROTOCOL.md"), "ours");
    repo.does("sub spawn docs");
    let state = repo.read(&format!("{SUBS}/docs/STATE.md"));
    assert!(
        state.starts_with("---\r\nphase: PLAN\r\nagent: docs\r\nmode: read-only\r\n")
            && state.ends_with("Ours.\r\n")
    );
    assert_eq!(
        [repo.read(&format!("{SUBS}/docs/kitchen/tips.md")), repo.read(&format!("{SUBS}/PROTOCOL.md"))],
        ["tips", "ours"]
    );
}

#[test]
fn entries_get_the_prefix_of_their_sub_in_the_projects_dialect() {
    for (init, wanted) in DIALECTS
        .into_iter()
        .zip([["WIKI", "HUNT", "PY", "MYDOCS", "SUBT"], ["W", "HUNT", "PY", "MYDO", "SUBT"]])
    {
        let repo = project(init);
        for (sub, prefix) in ["saiwiki", "saihunt", "saipython", "my-docs", "t"].into_iter().zip(wanted) {
            repo.does(&format!("sub spawn {sub}"));
            assert_eq!(repo.json(&format!("--as {sub} sub report found"))["id"], format!("{prefix}-001"));
        }
        assert_eq!(repo.json("--as t sub report --sys found")["id"], "SYS-001");
        repo.does("validate --strict\nsub collect");
        repo.write(&outbox("saihunt"), "# OUTBOX\n");
        assert_eq!(repo.json("--as saihunt sub report again")["id"], "HUNT-002");
    }
}

#[test]
fn pause_freezes_a_sub_with_a_warning_and_resume_puts_it_back() {
    for init in DIALECTS {
        let repo = project(&format!(
            "{init}\nsub spawn saihunt\nsub spawn saiwiki\n--as saihunt phase PLAN --next 'RUN: grep'"
        ));
        let standing = || repo.json("sub list")["subs"][0].clone();
        let before = standing();
        assert!(!repo.does("sub list").stdout.contains("WARNING"));
        repo.does("sub pause saihunt\nsub pause saihunt\nvalidate --strict\nsub list")
            .says("WARNING saihunt: BLOCKED");
        for line in ["--as saihunt phase PLAN", "--as saihunt sub report x", "saihunt -- true"] {
            assert!(repo.refuses(|| repo.try_to(line)).contains("is paused"));
        }
        repo.does("sub resume saihunt\nvalidate --strict");
        assert_eq!(standing(), before);
        repo.refuses(|| repo.try_to("sub resume saiwiki"));
    }
}

#[test]
fn a_subs_commands_act_on_its_own_files_and_it_cannot_run_the_project() {
    for init in DIALECTS {
        let repo = project(&format!("{init}\nsub spawn saihunt\nsub spawn other"));
        let before = [BOARD, LOG].map(|path| repo.read(path));
        repo.does("saihunt -- saiguard ticket add look\n--as saihunt ticket start\n--as saihunt event looked\nvalidate --strict");
        assert_eq!(pairs(&repo.json("--as saihunt state")["tickets"], "section", "id"), ["DOING HUNT-001"]);
        assert_eq!([BOARD, LOG].map(|path| repo.read(path)), before);
        for line in [
            "sub collect",
            "sub spawn x",
            "sub pause other",
            "sub clean other",
            "sub pen other answer.txt",
            "init",
            "other",
        ] {
            assert!(repo.refuses(|| repo.try_to(&format!("--as saihunt {line}"))).contains("is a sub"));
        }
    }
}

#[test]
fn the_bare_name_makes_an_agent_the_sub_until_it_leaves() {
    let repo = project("init\nsub spawn saihunt").installed();
    repo.write(&format!("{SUBS}/saihunt.md"), "Find bugs.\n");
    let ada = repo.agent("ada");
    ada.write("mine.txt", "x\n");
    ada.saiguard(&["saihunt"]).ok().says("Find bugs.").says("Inspect the code");
    assert_eq!(ada.saiguard(&["status", "--json"]).ok().json()["me"], "saihunt");
    repo.refuses(|| ada.commit());
    assert_eq!(ada.saiguard(&["sub", "report", "--json", "found"]).ok().json()["id"], "HUNT-001");

    ada.saiguard(&["sub", "leave"]).ok().says("you are ada again");
    repo.refuses(|| ada.saiguard(&["sub", "leave"]));
    ada.commit().ok();
    assert_eq!(repo.committed("mine.txt"), "x\n");
}

#[test]
fn the_bare_name_runs_a_command_as_the_sub_and_a_typo_gets_help() {
    let repo = project("init\nsub spawn saihunt");
    assert_eq!(repo.try_to("saihunt sh -c 'echo $SAIGUARD_AGENT; exit 3'").exits(3).stdout, "saihunt\n");
    assert_eq!(repo.does("saihunt --json").says("nobody has become").json()["prefix"], "HUNT");
    for (typo, meant) in
        [("stauts", "status"), ("saihnut", "saihunt"), ("collect", "sub collect"), ("comit -m x", "commit")]
    {
        repo.try_to(typo).exits(2).says(&format!("did you mean `saiguard {meant}`?"));
    }
}

#[test]
fn clean_refuses_uncollected_work_and_archives_the_rest() {
    for init in DIALECTS {
        let repo = project(&format!(
            "{init}\nsub spawn saihunt\n--as saihunt sub report one\n--as saihunt sub report --draft two"
        ));
        assert!(
            repo.refuses(|| repo.try_to("sub clean saihunt --abandon-unfinished"))
                .contains("HUNT-001 (ready)")
        );
        repo.does("sub collect");
        assert!(repo.refuses(|| repo.try_to("sub clean saihunt")).contains("HUNT-002 (draft)"));
        let entries = repo.read(&outbox("saihunt"));
        repo.does("sub clean saihunt --abandon-unfinished\nvalidate --strict\nsub list").says("no subs");
        assert_eq!(repo.sh("cat .saipen/recovery/subs/saihunt/*/kitchen/OUTBOX.md").ok().stdout, entries);
    }
}

#[test]
fn a_spawn_or_clean_that_was_killed_is_finished_by_repeating_it() {
    let repo = project("init\nsub spawn one\nsub spawn two\n--as one sub report kept");
    edit(&repo, &format!("{SUBS}/MANIFEST.md"), &format!("- one -- {SUBS}/one/\n"), "");
    repo.sh(&format!("rm -r {SUBS}/two")).ok();
    repo.does("sub list").says("one: not listed").says("two: its folder is missing");
    repo.does("sub spawn one\nsub clean two\nvalidate --strict");
    assert_eq!(repo.entries("one"), ["ONE-001 ready"]);
}

#[test]
fn a_pause_gives_back_the_blocker_that_it_displaced() {
    for init in DIALECTS {
        let repo = project(&format!("{init}\nsub spawn saihunt"));
        let (state, mut old) = (format!("{SUBS}/saihunt/STATE.md"), "blocker: \"\"");
        for line in ["blocker: \"2 findings | await -- review: soon\"", "blocker: \"none\"", "blocker: \"\""]
        {
            edit(&repo, &state, old, line);
            repo.does("sub pause saihunt\nsub resume saihunt\nvalidate");
            assert!(repo.read(&state).contains(line), "{}", repo.read(&state));
            old = line;
        }
    }
}

#[test]
fn git_ignores_a_subs_snapshots_too() {
    let repo = project("init\nsub spawn saihunt");
    repo.commit_all("workspace");
    repo.does("--as saihunt snapshot\n--as saihunt recover --from latest");
    assert_eq!(repo.git(&["status", "--porcelain"]).ok().stdout, "");
}

#[test]
fn a_bullet_in_a_comment_of_the_manifest_is_no_sub() {
    let repo = project("init\nsub spawn saihunt");
    let (manifest, comment) = (format!("{SUBS}/MANIFEST.md"), "<!--\n- saiwiki -- retired\n-->\n");
    repo.write(&manifest, repo.read(&manifest) + comment);
    repo.does("sub spawn saitest\nvalidate --strict");
    assert_eq!(pairs(&repo.json("sub list")["subs"], "name", "blocker"), ["saihunt -", "saitest -"]);
    assert!(repo.read(&manifest).ends_with(comment));
}
