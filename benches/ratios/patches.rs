//! Verifying and applying a patch of one line, with a check that does nothing.

use std::cell::Cell;

use crate::harness::{Bench, time, time_with_input};
use crate::trees::let_files_age;

pub fn run(bench: &Bench) {
    // Each round has a patch of its own, in another file, so the sandbox always has work to do.
    let serial = Cell::new(0);
    let diff = || {
        let number = serial.replace(serial.get() + 1);
        let file = number % bench.files;
        let (path, first) = (Bench::path(file), format!("fn item_{file}_0() -> usize {{"));
        format!("--- a/{path}\n+++ b/{path}\n@@ -1,3 +1,3 @@\n {first}\n-    0\n+    {number}0\n }}\n")
    };
    let verify =
        || time_with_input(&mut bench.saiguard(&["patch", "verify", "-", "--check", "true"]), &diff());
    let in_new_worktree = || {
        time(&mut bench.git(&["worktree", "add", "-q", "--detach", "../fresh"]))
            + time_with_input(&mut bench.git(&["-C", "../fresh", "apply"]), &diff())
            + time(&mut bench.git(&["worktree", "remove", "--force", "../fresh"]))
    };
    let name = "patch verify, warm";
    if bench.wants(name) {
        verify();
        let_files_age();
        verify();
    }
    bench.compare(name, verify, "git worktree add, apply, remove", in_new_worktree);

    let applying = |mut command| {
        let took = time_with_input(&mut command, &diff());
        time(&mut bench.git(&["checkout", "-q", "--", &Bench::path((serial.get() - 1) % bench.files)]));
        took
    };
    let ours = || applying(bench.saiguard(&["patch", "apply", "-", "--no-verify", "--as", "bob"]));
    bench.compare("patch apply --no-verify", ours, "git apply", || applying(bench.git(&["apply"])));
    bench.clean_up();
}
