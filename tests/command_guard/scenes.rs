//! Working trees for bob to try commands in. Every line by alice or the person starts with `theirs-`.

use crate::common::{TestRepo, numbers};
use crate::hook::Conversation;

const BOBS_WORK: &str = "sed -i 1s/.*/bob/ b d/own e/f 'my plan.md'; echo bob > tmp; echo bob > e/scratch";
const ALICES_WORK: &str = "sed -i 1s/.*/theirs-a/ a; sed -i 1s/.*/theirs-m/ m; sed -i 1s/.*/theirs-c/ d/c; \
    sed -i 1s/.*/theirs-notes/ 'my notes.txt'; sed -i /unwanted/d short; rm gone; \
    echo theirs-u > u; mkdir nd; echo theirs-v > nd/v";

pub fn build(name: &str) -> TestRepo {
    let repo = with_history();
    let (alice, bob) = (Conversation::new(&repo, "alice"), Conversation::new(&repo, "bob"));
    match name {
        "shared" => {
            alice.runs(ALICES_WORK);
            bob.runs(BOBS_WORK);
            bob.runs("sed -i 20s/.*/bob/ m");
            repo.write("p", numbers(&[(1, "theirs-p")]));
        }
        "staged" => {
            alice.runs("sed -i 1s/.*/theirs-a/ a; git add a");
            bob.runs(BOBS_WORK);
        }
        "alone" => {
            alice.event("SessionEnd");
            bob.runs(BOBS_WORK);
        }
        "committed" => {
            alice.runs("echo theirs-second >> log");
            alice.runs("git commit -qam alice");
            bob.runs(BOBS_WORK);
        }
        "stashed" => {
            alice.runs("sed -i 1s/.*/theirs-a/ a");
            alice.runs("git stash -q");
            bob.runs(BOBS_WORK);
            bob.runs("git stash -q");
        }
        "merging" | "resolved" | "rebasing" => {
            bob.runs(if name == "rebasing" { "git rebase rival || true" } else { "git merge rival || true" });
            alice.runs(if name == "resolved" {
                "sed -i '$s/.*/theirs-fix/' clean"
            } else {
                "sed -i 1s/.*/theirs-a/ a"
            });
        }
        _ => panic!("no scene is called '{name}'"),
    }
    repo
}

/// `main` ends in a commit by alice and then one by bob. `side` adds the file `u`, `side2` is `main`, and
/// `rival` conflicts with bob's commit. `../other` is another repository.
fn with_history() -> TestRepo {
    let lines = numbers(&[]);
    let names =
        ["a", "b", "m", "p", "clean", "gone", "log", "d/c", "d/own", "e/f", "my notes.txt", "my plan.md"];
    let mut files = names.map(|name| (name, lines.as_str())).to_vec();
    files.extend([("short", "1\nunwanted\n3\n"), (".gitignore", "build/\n")]);
    let repo = TestRepo::with_files(&files).installed();
    let (alice, bob) = (Conversation::new(&repo, "alice"), Conversation::new(&repo, "bob"));
    alice.runs("echo theirs-first >> log");
    alice.runs("git commit -qam alice");
    repo.sh("git switch -qc rival; sed -i 1s/.*/rival/ clean; git commit -qam rival --no-verify; git switch -q main").ok();
    bob.runs("sed -i 1s/.*/bob/ clean");
    bob.runs("git commit -qam bob");
    repo.sh(
        "git branch side2; git switch -qc side; echo side > u; git add u; git commit -qm side --no-verify
        git switch -q main; mkdir build; echo built > build/out; git init -q ../other
        git config alias.co checkout; git config alias.st status; git config alias.undo 'reset --hard'
        git config alias.nuke '!f() { git co -- .; }; f'",
    )
    .ok();
    repo
}
