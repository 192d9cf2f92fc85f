//! A kill before each system call that changes something, and a disk that fills at each point.

use std::fmt::Write;

use crate::common::{Run, TestRepo, numbers, wait_until};

const CALLS: [&str; 16] = [
    "write",
    "pwrite64",
    "rename",
    "renameat",
    "unlink",
    "mkdir",
    "rmdir",
    "fsync",
    "fdatasync",
    "ftruncate",
    "linkat",
    "clone3",
    "wait4",
    "flock",
    "fchmod",
    "openat",
];

struct Case {
    name: &'static str,
    prepare: &'static str,
    command: &'static str,
    /// Run after the next command has had its chance to tidy up. It must leave the work done.
    finish: &'static str,
}

const CASES: [Case; 7] = [
    Case {
        name: "commit",
        prepare: "",
        command: "saiguard commit --as bob -m his",
        finish: "saiguard commit --as bob -m his || test $? = 1",
    },
    Case {
        name: "commit over staging",
        prepare: "git add a",
        command: "saiguard commit --as bob -m his",
        finish: "saiguard commit --as bob -m his || test $? = 1",
    },
    Case {
        name: "discard",
        prepare: "",
        command: "saiguard discard --as bob",
        finish: "saiguard discard --as bob || test $? = 1",
    },
    Case {
        name: "rescue",
        prepare: "saiguard discard --as bob b",
        command: "saiguard rescue --agent bob --restore",
        finish: "saiguard rescue --agent bob --restore",
    },
    Case {
        name: "patch apply",
        prepare: "saiguard diff --agent bob --patch > ../patch; saiguard discard --as bob",
        command: "saiguard patch apply --as bob --no-verify ../patch",
        finish: "saiguard patch apply --as bob --no-verify ../patch || test $? = 1",
    },
    Case {
        name: "install",
        prepare: "saiguard uninstall",
        command: "saiguard install",
        finish: "saiguard install",
    },
    Case {
        name: "hook",
        prepare: "echo person >> d/c; git add a d/c",
        command: "saiguard hook pre-commit",
        finish: "saiguard check",
    },
];

/// The repository as prepared, with a copy beside it to start each round from.
fn prepared(case: &Case) -> TestRepo {
    let repo = TestRepo::with_files(&[("a", &numbers(&[])), ("b", &numbers(&[])), ("d/c", &numbers(&[]))]);
    repo.write_script(".git/hooks/commit-msg", "true");
    repo.write_script(".git/hooks/post-commit", "echo own hook");
    let repo = repo.installed();
    repo.agent("alice").run("sed -i 's/^5$/five/' a");
    repo.agent("bob").run("sed -i 's/^6$/six/' a; echo his >> b; mkdir n; echo new > n/n");
    repo.sh(&format!("{}\ncp -a . ../saved", case.prepare)).ok();
    repo
}

/// HEAD's tree, the working files, and who owns what.
fn outcome(repo: &TestRepo) -> String {
    let status = repo.saiguard(&["status", "--json"]).ok().json();
    let mut text = repo
        .sh("git rev-parse HEAD^{tree}; find . -name .git -prune -o -type f -print | sort | xargs cksum")
        .ok()
        .stdout;
    for file in status["files"].as_array().unwrap() {
        for change in file["changes"].as_array().unwrap() {
            let _ = writeln!(
                text,
                "{} {} {} {}",
                file["path"], change["state"], change["agents"], change["added"]
            );
        }
    }
    text
}

/// Runs `case` again and again, each time cut short in the way that `wrap` gives, until that gives no more.
fn survives(case: &Case, mut round: impl FnMut(&TestRepo, usize) -> Option<bool>) -> usize {
    let repo = prepared(case);
    let before = outcome(&repo);
    repo.sh(case.command).ok();
    let after = outcome(&repo);
    let mut cut_short = 0;
    for number in 0.. {
        repo.sh("find . -mindepth 1 -delete; cp -a ../saved/. .").ok();
        let Some(was_cut) = round(&repo, number) else { break };
        if !was_cut {
            continue;
        }
        cut_short += 1;
        // The git children that outlive a kill finish or abort by themselves.
        wait_until("git's locks are gone", || {
            repo.sh("find .git -name '*.lock' ! -path '*/saiguard/*'").stdout.is_empty()
        });
        let found = outcome(&repo);
        assert!(
            found == before || found == after,
            "{}, round {number}:\n{found}\nis neither\n{before}\nnor\n{after}",
            case.name
        );
        repo.sh(case.finish).ok();
        assert_eq!(outcome(&repo), after, "{}, round {number}", case.name);
        // An index that would undo the commit would show here as a removal.
        assert!(!repo.git(&["diff", "--cached"]).stdout.contains("\n-six"), "{}, round {number}", case.name);
        repo.sh("git fsck --no-dangling; saiguard doctor; .git/hooks/post-commit | grep -q 'own hook'").ok();
    }
    cut_short
}

#[test]
#[ignore = "needs strace, and takes minutes"]
fn tools_a_kill_at_any_step_is_finished_or_undone_by_the_next_command() {
    let stride = crate::setting("SAIGUARD_TEST_STRIDE", 1);
    for case in &CASES {
        let (mut calls, mut nth) = (CALLS.iter().peekable(), 1);
        let kills = survives(case, |repo, _| {
            let call = calls.peek()?;
            let inject = format!("inject=?{call}:signal=KILL:when={nth}");
            let mut strace = repo.command("strace");
            let ran = strace.args(["-o", "/dev/null", "-e", &inject]).args(case.command.split(' ')).run();
            nth += stride;
            if ran.code.is_some() {
                ran.ok();
                (nth, _) = (1, calls.next());
                return Some(false);
            }
            Some(true)
        });
        assert!(kills > 5, "{} was hardly ever killed", case.name);
        report(&format!("{}: {kills} kills", case.name));
    }
}

#[test]
#[ignore = "needs user namespaces"]
fn tools_a_full_disk_loses_nothing() {
    for case in &CASES {
        let mut succeeded = false;
        let failures = survives(case, |repo, pages| {
            let script = format!(
                "mkdir -p ../disk; mount -t tmpfs -o size=4m none ../disk; cp -a . ../disk/repo; cd ../disk/repo
                 cat /dev/zero > ../filler 2>/dev/null || truncate -s -{}K ../filler
                 {} > /dev/null 2> ../../said && code=0 || code=$?
                 cd ../../repo; find . -mindepth 1 -delete; cp -a ../disk/repo/. .; exit $code",
                pages * 4,
                case.command.replace("../", "../../"),
            );
            if succeeded {
                return None;
            }
            succeeded = repo.command("unshare").args(["-Urm", "sh", "-ec", &script]).run().code == Some(0)
                && pages > 8;
            assert!(pages < 200 && !repo.read("../said").contains("panicked"), "{}", repo.read("../said"));
            Some(true)
        });
        report(&format!("{}: {failures} rounds with a full disk", case.name));
    }
}

#[allow(clippy::print_stderr)]
fn report(line: &str) {
    eprintln!("{line}");
}
