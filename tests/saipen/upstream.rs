//! Upstream SAIPEN as an outside judge. `SAIGUARD_TEST_UPSTREAM` names a copy of vacterro/saipen 7.225.0.

use std::collections::BTreeSet;
use std::path::PathBuf;

use crate::common::{Ran, Run, TestRepo, shared};
use crate::{Project, SUBS, project};

fn upstream(repo: &TestRepo, tool: &str, arguments: &str) -> Ran {
    let home = PathBuf::from(std::env::var_os("SAIGUARD_TEST_UPSTREAM").expect("SAIGUARD_TEST_UPSTREAM"));
    let mut command = repo.command("python3");
    command.env("PYTHONUTF8", "1").arg(home.join("tools").join(tool)).args(arguments.split_whitespace());
    command.arg("--project-root").arg(&repo.root).run()
}

/// Each line must succeed, and leave a project that upstream passes.
fn judged(repo: &TestRepo, lines: &str) {
    for line in lines.lines() {
        repo.does(line);
        let ran = upstream(repo, "validate.py", "");
        let failures: Vec<_> = ran
            .stdout
            .lines()
            .filter(|line| line.starts_with("FAIL") || line.contains("malformed"))
            .collect();
        assert!(ran.code == Some(0) && failures.is_empty(), "after `{line}`: {failures:#?}\n{}", ran.stderr);
    }
}

#[test]
#[ignore = "needs upstream SAIPEN"]
fn upstream_passes_every_step_of_a_projects_life() {
    let repo = project("init --upstream");
    judged(
        &repo,
        "phase BLOCKED 'no key. Ask \"Ops\" | soon?'
         phase PLAN
         ticket add 'Fix a | b ## - [x] T-9 \\ [MARKHUNT]' --verify 'cargo test'
         ticket add two --needs 1
         --as gemini-1a ticket start
         --as gemini-1a phase BUILD
         --as bo event 'will look at src/transition.css'
         --as gemini-1a phase VERIFY
         phase REVIEW
         phase SHIP
         --as gemini-1a ticket done --verify 'cargo test'
         ticket start 2
         ticket block 2 'no data'
         ticket reopen 2
         sub spawn saipython
         sub spawn saiwiki
         --as saiwiki ticket add pages
         --as saiwiki ticket start
         --as saiwiki phase SCOUT
         sub pause saiwiki
         sub resume saiwiki
         --as saiwiki sub report 'Stale page' --critical
         --as saiwiki sub report Typo --details '## teh'
         --as saiwiki ticket done
         --as saipython sub pen saipython answer.txt",
    );
    repo.write(&format!("{SUBS}/saipython/kitchen/pen/answer.txt"), "right\n\ntwo\n");
    judged(
        &repo,
        "--as saipython patch cut -m 'Say right'
         sub collect
         sub collect --apply
         snapshot
         recover
         sub clean saipython
         sub clean saiwiki",
    );
    assert_eq!(repo.read("answer.txt"), "right\n\ntwo\n");
}

#[test]
#[ignore = "needs upstream SAIPEN"]
fn upstream_takes_our_entry_as_fresh_and_neither_side_collects_what_the_other_has() {
    for we_go_first in [false, true] {
        let repo = project("init --upstream\nsub spawn fixer");
        repo.write("gone", "x");
        repo.commit_all("workspace");
        repo.sh("rm gone; echo new > new; chmod +x new; ln -s new link; echo three >> answer.txt").ok();
        repo.does("sub pen fixer answer.txt");
        repo.write(&format!("{SUBS}/fixer/kitchen/pen/answer.txt"), "right\n\ntwo\nthree\n");
        repo.does("patch cut");
        if we_go_first {
            repo.does("sub collect");
        }
        let code = if we_go_first { "ALREADY_COLLECTED" } else { "SUB_COLLECTED" };
        assert_eq!(upstream(&repo, "saipen.py", "sub collect --json").ok().json()["code"], code);
        assert_eq!(repo.json("sub collect")["entries"][0]["new"], false);
        assert_eq!(repo.board().len(), 1);
    }
}

#[test]
#[ignore = "needs upstream SAIPEN, and reads ../shared"]
fn upstream_finds_no_new_fault_after_we_write_to_a_real_project() {
    for live in ["saipen", "FastPrompter"] {
        let repo = project("whoami");
        repo.copy_workspace(&shared("corpus/live").join(live).join(".saipen"));
        repo.commit_all("workspace");
        let failures = || {
            let ran = upstream(&repo, "validate.py", "");
            assert!(ran.stdout.contains("PASS") && ran.stderr.is_empty(), "{}", ran.stderr);
            // Line numbers move when a ticket is added.
            let lines = ran.stdout.lines().filter(|line| line.starts_with("FAIL"));
            lines.map(|line| line.replace(char::is_numeric, "")).collect::<BTreeSet<_>>()
        };
        let before = failures();
        repo.does(
            "--as gemini ticket add 'Fix the transition | goal pivot'
             --as gemini event 'will check src/transition.css'
             sub spawn fixer
             --as fixer sub report 'A transition flickers' --critical
             --as fixer sub report Typo
             sub pen fixer answer.txt
             sub pause fixer
             sub resume fixer",
        );
        repo.write(&format!("{SUBS}/fixer/kitchen/pen/answer.txt"), "right\n\ntwo\n");
        repo.does("patch cut fixer\nsub collect\nsub collect fixer --apply\nsnapshot");
        assert_eq!(failures().difference(&before).collect::<Vec<_>>(), [""; 0], "{live}");
        repo.does("sub clean fixer");
        assert_eq!(failures().difference(&before).collect::<Vec<_>>(), [""; 0], "{live}");
    }
}
