//! What a coding agent waits for at each tool call, with twenty files that another agent has changed.

use std::time::Duration;

use serde_json::Value;

use crate::claude::{Session, mean};
use crate::common::Run;
use crate::harness::{Bench, Floor, time_and_hear, time_with_input};
use crate::memory;
use crate::peers::GitAi;

struct Case {
    name: &'static str,
    floor: Floor,
    call: fn(&Session) -> [Duration; 2],
    /// How many lines a call adds.
    lines: usize,
}

const THROUGH_SHELL: &str = "agent hook: edit, started by a shell";

/// The cases that git-ai's hooks get too.
const CASES: [Case; 6] = [
    Case { name: "agent hook: edit", floor: Floor::RevParse, call: |session| session.edit(0), lines: 1 },
    Case { name: THROUGH_SHELL, floor: Floor::RevParse, call: |session| session.edit(1), lines: 1 },
    Case {
        name: "agent hook: read-only command",
        floor: Floor::RevParse,
        call: |session| session.command("grep -rn item src | head"),
        lines: 0,
    },
    Case {
        name: "agent hook: read-only git command",
        floor: Floor::RevParse,
        call: |session| session.command("git log --oneline | head"),
        lines: 0,
    },
    Case {
        name: "agent hook: command that may write",
        floor: Floor::Status,
        call: |session| session.command("make"),
        lines: 0,
    },
    Case {
        name: "agent hook: command that writes a file",
        floor: Floor::Status,
        call: |session| session.build(&[2]),
        lines: 1,
    },
];

pub fn run(bench: &Bench) {
    bench.append("alice", bench.dirty_files());
    let hook = || bench.saiguard(&["hook", "claude"]);
    let session = Session::new(&bench.repo, "bench", |_, payload| time_with_input(&mut hook(), payload));
    bench.compare_to(Floor::Status, "agent hook: briefing", || session.event("SessionStart"));

    let git_ai = bench.wants_any(&CASES.map(|case| case.name)).then(|| GitAi::start(bench)).flatten();
    for case in CASES.iter().filter(|case| bench.wants(case.name)) {
        if case.name == THROUGH_SHELL {
            let theirs = git_ai.as_ref().map(|git_ai| (git_ai, git_ai.session_through_shell("bench")));
            compare(bench, case, &through_shell(bench), theirs);
        } else {
            compare(bench, case, &session, git_ai.as_ref().map(|git_ai| (git_ai, git_ai.session("bench"))));
        }
    }
    if let Some(peak) = git_ai.and_then(|git_ai| memory::peak_of(git_ai.daemon_id())) {
        memory::print("memory: git-ai's daemon, after those", peak);
    }

    let denying = Session::new(&bench.repo, "bench", |_, payload| {
        let (took, ran) = time_and_hear(&mut hook(), payload);
        ran.says("\"deny\"");
        took
    });
    bench.compare_to(Floor::Status, "agent hook: denied reset", || denying.denied("git reset --hard"));
    bench.compare_to(Floor::RevParse, "agent hook: new file", || mean(session.create()));
    bench.compare_to(Floor::RevParse, "agent hook: end of a batch of calls", || {
        session.event("PostToolBatch")
    });
    bench.compare_to(Floor::RevParse, "agent hook: prompt", || session.event("UserPromptSubmit"));
    bench.compare_to(Floor::RevParse, "agent hook: end of a turn", || session.event("Stop"));
    session.event("SessionEnd");
    bench.clean_up();
}

/// Both programs' hooks exit with 0 when they fail, so each has to account for every line that was added.
fn compare(bench: &Bench, case: &Case, ours: &Session, theirs: Option<(&GitAi, Session)>) {
    let round = |session: &Session, credited: &mut usize| {
        *credited += case.lines;
        mean((case.call)(session))
    };
    let mut our_lines = lines_credited(bench);
    bench.compare_to(case.floor, case.name, || round(ours, &mut our_lines));
    if let Some((git_ai, theirs)) = theirs {
        let mut their_lines = git_ai.lines_credited();
        bench.compare(
            case.name,
            || round(ours, &mut our_lines),
            "git-ai",
            || round(&theirs, &mut their_lines),
        );
        assert_eq!(git_ai.lines_credited(), their_lines, "lines that git-ai credits to agents");
    }
    assert_eq!(lines_credited(bench), our_lines, "lines that saiguard credits to agents");
}

/// A session that runs the command line which `install` gave Claude Code.
fn through_shell(bench: &Bench) -> Session<'_> {
    let line = saiguard::harness::settings::command(saiguard::harness::Host::Claude);
    Session::new(&bench.repo, "bench", move |_, payload| {
        time_with_input(bench.command("sh").args(["-c", &line]), payload)
    })
}

fn lines_credited(bench: &Bench) -> usize {
    let status = bench.saiguard(&["status", "--json"]).run().ok().json();
    let list = |value: &Value| value.as_array().unwrap().clone();
    (list(&status["files"]).iter().flat_map(|file| list(&file["changes"])))
        .filter(|change| change["state"] != "unattributed")
        .flat_map(|change| serde_json::from_value::<Vec<[usize; 2]>>(change["added"].clone()).unwrap())
        .map(|[first, last]| last + 1 - first)
        .sum()
}
