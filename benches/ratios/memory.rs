//! The peak resident memory of each hook's own process. It needs Linux and `strace`.
//!
//! What a parent is told on `wait` includes the hook's git children. So `strace` holds the hook up as it exits,
//! and its own high-water mark is read from `/proc`.

use std::fs;
use std::process::Command;
use std::time::Duration;

use crate::claude::Session;
use crate::harness::{Bench, time, time_with_input};

const GIT_HOOKS: [&str; 4] = ["pre-commit", "prepare-commit-msg", "post-commit", "post-rewrite"];
const NAME: &str = "memory";

/// Becomes the command that it is given, having left its process id in `../measured`.
const HOLD: &str = r#"echo $$ > ../measured
exec strace -D -qq -o /dev/null -e trace=exit_group -e inject=exit_group:delay_enter=300000 "$@""#;

pub fn run(bench: &Bench) {
    if !bench.wants(NAME) {
        return;
    }
    if Command::new("strace").arg("-V").output().is_err() {
        return println!("{NAME}: not measured, because there is no strace");
    }
    bench.repo.write_script("../hold", HOLD);
    bench.append("alice", bench.dirty_files());

    let session = Session::new(&bench.repo, "memory", |_, payload| {
        let mut hook = bench.command(bench.repo.top.join("hold"));
        time_with_input(
            hook.arg(&bench.binary).args(["hook", "claude"]).env("SAIGUARD_AGENT", "bob"),
            payload,
        )
    });
    measure(bench, "briefing", || session.event("SessionStart"));
    measure(bench, "edit", || session.edit(0));
    measure(bench, "read-only command", || session.command("grep -rn item src | head"));
    measure(bench, "command that writes a file", || session.build(&[2]));
    measure(bench, "denied reset", || session.denied("git reset --hard"));
    measure(bench, "end of a turn", || session.event("Stop"));
    measure(bench, "end of a session", || session.event("SessionEnd"));

    for hook in GIT_HOOKS {
        let (slot, shim) = (format!(".git/hooks/{hook}"), format!(".git/hooks/{hook}.held"));
        bench.sh(&format!("mv {slot} {shim}"));
        bench.repo.write_script(&slot, &format!(r#"exec ../hold {shim} "$@""#));
        bench.append("bob", [1]);
        time(&mut bench.git(&["add", &Bench::path(1)]));
        let mut commit = bench.git(&["commit", "-qm", "change"]);
        commit.args((hook == "post-rewrite").then_some("--amend")).env("SAIGUARD_AGENT", "bob");
        // After `pre-commit`, its shim has no need to start the binary.
        commit.args((hook == "prepare-commit-msg").then_some("--no-verify"));
        measure(bench, hook, || time(&mut commit));
        bench.sh(&format!("mv {shim} {slot}"));
    }
    bench.clean_up();
}

/// Prints the highest peak among the hooks that `action` starts.
fn measure<T>(bench: &Bench, name: &str, action: impl FnOnce() -> T) {
    let note = bench.repo.top.join("measured");
    let _ = fs::remove_file(&note);
    let (working, ended) = std::sync::mpsc::channel::<()>();
    let binary = bench.binary.canonicalize().unwrap();
    let watcher = std::thread::spawn(move || {
        let look = || {
            let id: u32 = fs::read_to_string(&note).ok()?.trim().parse().ok()?;
            // Until then it is a shell, or `strace`.
            (fs::read_link(format!("/proc/{id}/exe")).ok()? == binary).then(|| peak_of(id))?
        };
        let mut peak = None;
        while ended.recv_timeout(Duration::from_millis(10)).is_err() {
            peak = peak.max(look());
        }
        peak
    });
    action();
    working.send(()).unwrap();
    print(&format!("{NAME}: {name}"), watcher.join().unwrap().expect("the hook never ran"));
}

/// The most that a running process has held, in KiB.
pub fn peak_of(process: u32) -> Option<u32> {
    let status = fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    status.split_once("VmHWM:")?.1.split_whitespace().next()?.parse().ok()
}

pub fn print(name: &str, kibibytes: u32) {
    println!("{name:48} {:9.1} MB at its peak", f64::from(kibibytes) * 1024.0 / 1e6);
}
