//! Many agents, as real processes, edit the same few files and commit at once, while a person uses plain git.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::json;

use crate::common::{BINARY, Run, TestRepo};
use crate::setting;

const FILES: [&str; 3] = ["f0", "f1", "f2"];

struct Crowd {
    repo: TestRepo,
    /// Editors that rewrite a file at the same moment lose each other's lines by themselves.
    writing: [Mutex<()>; FILES.len()],
}

impl Crowd {
    fn replace(&self, file: usize, old: &str, new: &str) {
        let _mine = self.writing[file].lock().unwrap();
        self.repo.write(FILES[file], self.repo.read(FILES[file]).replacen(old, new, 1));
    }

    /// Returns the lines that it wrote.
    fn agent(&self, number: usize, edits: usize) -> Vec<String> {
        let name = format!("agent{number}");
        let (agent, mut random) = (self.repo.agent(&name), fastrand::Rng::with_seed(number as u64));
        let edit = |serial: usize| {
            let (file, line) = (random.usize(..FILES.len()), format!("{name} line {serial}\n"));
            let old = format!("end of {name}\n");
            let new = format!("{line}{old}");
            let hook = |event: &str| {
                let input = json!({ "file_path": self.repo.root.join(FILES[file]), "old_string": old, "new_string": new });
                let payload = json!({
                    "hook_event_name": event, "session_id": name, "cwd": self.repo.root,
                    "tool_use_id": format!("call{serial}"), "tool_name": "Edit", "tool_input": input,
                });
                agent.command(BINARY).args(["hook", "claude"]).run_with_input(payload.to_string()).ok();
            };
            hook("PreToolUse");
            self.replace(file, &old, &new);
            hook("PostToolUse");
            if random.usize(..8) == 0 || serial == edits - 1 {
                let commit = agent.commit();
                // The person may have committed its lines while it was not at work.
                assert!(
                    commit.code == Some(0) || commit.stderr.contains("nothing to commit"),
                    "{}",
                    commit.stderr
                );
            }
            line
        };
        (0..edits).map(edit).collect()
    }

    /// Git dies, holding its lock, if a file that it has mapped is truncated. The person then removes that lock.
    fn persons_git(&self, args: &[&str]) {
        if self.repo.git(args).code.is_none() {
            self.repo.sh("rm -f .git/index.lock .git/next-index-*.lock").ok();
        }
    }

    /// Git's own lock errors and our refusals are the person's to retry, so they are ignored.
    fn person(&self, done: &AtomicBool) -> Vec<String> {
        let mut lines = Vec::new();
        while !done.load(Ordering::Relaxed) {
            let (line, file) = (format!("person line {}\n", lines.len()), lines.len() % 4);
            if let Some(name) = FILES.get(file) {
                self.replace(file, "end of person\n", &format!("{line}end of person\n"));
                self.persons_git(&["add", name]);
            } else {
                self.repo.write("notes", self.repo.read("notes") + &line);
                self.persons_git(&["add", "notes"]);
            }
            self.persons_git(&["commit", "-qm", "person"]);
            self.persons_git(&["commit", "-qm", "person", "notes"]);
            lines.push(line);
            std::thread::sleep(std::time::Duration::from_millis(30));
        }
        lines
    }
}

#[test]
fn no_line_is_foreign_or_lost_and_no_commit_is_undone() {
    let (agents, edits) = (setting("SAIGUARD_TEST_AGENTS", 6), setting("SAIGUARD_TEST_EDITS", 90));
    let names = (0..agents).map(|number| format!("agent{number}")).chain(["person".to_owned()]);
    let text = names.map(|name| format!("end of {name}\n")).collect::<Vec<_>>().concat();
    let files: Vec<(&str, &str)> =
        FILES.iter().map(|name| (*name, text.as_str())).chain([("notes", "")]).collect();
    let crowd = &Crowd { repo: TestRepo::with_files(&files).installed(), writing: Default::default() };
    let (repo, done) = (&crowd.repo, &AtomicBool::new(false));

    let written: Vec<String> = std::thread::scope(|scope| {
        let person = scope.spawn(|| crowd.person(done));
        let workers: Vec<_> = (0..agents)
            .map(|number| scope.spawn(move || crowd.agent(number, edits.div_ceil(agents))))
            .collect();
        let results: Vec<_> = workers.into_iter().map(std::thread::ScopedJoinHandle::join).collect();
        done.store(true, Ordering::Relaxed);
        results.into_iter().chain([person.join()]).flat_map(Result::unwrap).collect()
    });

    let mut committer = "";
    let log = repo.git(&["log", "-p", "-U0", "--format=by %s"]).stdout;
    for line in log.lines().filter(|line| !line.starts_with("+++") && !line.starts_with("---")) {
        committer = line.strip_prefix("by ").unwrap_or(committer);
        assert!(!line.starts_with('-'), "{committer} undid '{line}'");
        let is_foreign = line.starts_with('+')
            && committer.starts_with("agent")
            && !line.starts_with(&format!("+{committer} "));
        assert!(!is_foreign, "{committer} committed '{line}'");
    }
    let all = |read: fn(&TestRepo, &str) -> String| {
        FILES.iter().chain(&["notes"]).map(|name| read(repo, name)).collect::<String>()
    };
    let (working, committed) = (all(TestRepo::read), all(TestRepo::committed));
    for line in &written {
        assert!(working.contains(line), "'{line}' is lost");
        assert!(line.starts_with("person") || committed.contains(line), "'{line}' was never committed");
    }
    repo.git(&["fsck", "--no-dangling"]).ok();
    assert_eq!(repo.saiguard(&["doctor", "--json"]).json()["faults"], json!([]));
}
