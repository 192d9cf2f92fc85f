//! Random edits, git operations and commits, against an oracle: every line names the author who touched it.

use std::collections::BTreeMap;

use crate::common::TestRepo;

const AUTHORS: [&str; 4] = ["alice", "bob", "carol", "person"];
const SLOTS: usize = 40;

struct World {
    repo: TestRepo,
    random: fastrand::Rng,
    /// The current name of each file.
    files: [String; 2],
    /// Slots are far enough apart that git merges their edits, and each is edited once.
    free: Vec<(usize, usize)>,
    /// For each line added or removed: who did it.
    authors: BTreeMap<String, &'static str>,
    /// The added lines, all of which must stay in the working tree.
    written: Vec<(usize, String)>,
    /// Whether HEAD was made from the working tree, so that a reset can undo it.
    undoable: bool,
    log: Vec<String>,
}

impl World {
    fn new(seed: u64) -> Self {
        let text = |file: usize| {
            (0..SLOTS)
                .map(|slot| format!("fn f{file}_{slot}() {{\n    slot_{file}_{slot};\n}}\n\n"))
                .collect::<Vec<_>>()
                .concat()
        };
        let repo = TestRepo::with_files(&[("f0", &text(0)), ("f1", &text(1))]).installed();
        repo.sh("git clone -q . ../upstream; git remote add up ../upstream").ok();
        let mut random = fastrand::Rng::with_seed(seed);
        let mut free: Vec<_> = (0..2).flat_map(|file| (0..SLOTS).map(move |slot| (file, slot))).collect();
        random.shuffle(&mut free);
        let files = ["f0".into(), "f1".into()];
        Self {
            repo,
            random,
            files,
            free,
            authors: BTreeMap::new(),
            written: Vec::new(),
            undoable: false,
            log: Vec::new(),
        }
    }

    fn act(&mut self, who: &str, script: &str) {
        self.log.push(format!("{who}: {script}"));
        let ran = if who == "person" {
            self.repo.sh(script)
        } else {
            self.repo.agent(who).saiguard(&["run", "--", "sh", "-ec", script])
        };
        assert_eq!(ran.code, Some(0), "{}{}\n{:#?}", ran.stdout, ran.stderr, self.log);
    }

    fn edit(&mut self, who: &'static str) {
        let (file, slot) = self.free.pop().unwrap();
        let (old, new) = (format!("slot_{file}_{slot};"), format!("{who}_{file}_{slot};"));
        let kind = self.random.usize(..3);
        let command =
            [format!("s/{old}/{new}/"), format!("s/{old}/&\\n    {new}/"), format!("/{old}/d")][kind].clone();
        self.act(who, &format!("sed -i '{command}' {}", self.files[file]));
        self.authors.extend([(old, who), (new.clone(), who)]);
        self.written.extend((kind < 2).then_some((file, new)));
    }

    /// Someone else pushes, in the file as upstream calls it.
    fn upstream_moves(&mut self) {
        let (file, slot) = self.free.pop().unwrap();
        self.repo
            .sh(&format!(
                "cd ../upstream; sed -i 's/slot_{file}_{slot};/upstream;/' f{file}; git commit -qam upstream"
            ))
            .ok();
        self.undoable = false;
    }

    /// Each uncommitted line with its sign, and its owner.
    fn uncommitted(&self) -> Vec<(String, String)> {
        let diff = self.repo.saiguard(&["diff", "--json"]).ok().json();
        let lines =
            diff["files"].as_array().unwrap().iter().flat_map(|file| file["lines"].as_array().unwrap());
        let owner = |line: &serde_json::Value| match line["state"].as_str().unwrap() {
            "owned" => line["agents"][0].as_str().unwrap().to_owned(),
            "unattributed" => "person".to_owned(),
            other => other.to_owned(),
        };
        lines.map(|line| (line["text"].as_str().unwrap().trim().to_owned(), owner(line))).collect()
    }

    fn commit(&mut self, who: &'static str) {
        if !self.uncommitted().iter().any(|(_, owner)| owner == who) {
            return;
        }
        self.act(who, "saiguard commit -m work");
        let patch = self.repo.git(&["show", "--format=", "-U0", "-M"]).stdout;
        for line in patch.lines().filter(|line| line.starts_with("+ ") || line.starts_with("- ")) {
            assert_eq!(self.authors[line[1..].trim()], who, "{line}\n{:#?}", self.log);
        }
        assert!(self.uncommitted().iter().all(|(_, owner)| owner != who), "{:#?}", self.log);
        self.undoable = true;
    }

    fn step(&mut self) {
        let who = AUTHORS[self.random.usize(..AUTHORS.len())];
        let is_dirty = !self.repo.git(&["status", "--porcelain"]).stdout.is_empty();
        match self.random.usize(..14) {
            0..=1 => self.commit(who),
            2 if is_dirty => {
                self.act("person", "git commit -qam everything");
                self.undoable = true;
            }
            3 if is_dirty => {
                self.act(who, "git stash -q");
                self.upstream_moves();
                self.act(AUTHORS[self.log.len() % 4], "git pull -q --no-rebase --no-edit up main");
                self.act(AUTHORS[self.log.len() % 3], "git stash pop -q");
            }
            4 => {
                self.upstream_moves();
                self.act(who, "git pull -q --no-rebase --no-edit --autostash up main");
            }
            5 if self.files == ["f0", "f1"] => {
                self.upstream_moves();
                self.act(who, "git pull -q --rebase --autostash up main");
            }
            6 if std::mem::take(&mut self.undoable) => {
                let mode = ["--soft", "--mixed"][self.random.usize(..2)];
                self.act(who, &format!("git reset -q {mode} HEAD~; git reset -q"));
            }
            7 => self.act(who, &format!("git switch -qc branch{}", self.log.len())),
            8 if self.undoable => self.act("person", "git commit -qa --amend --no-edit --allow-empty"),
            9 if who != "person" => {
                let (file, name) = (self.random.usize(..2), format!("renamed{}", self.log.len()));
                self.act(
                    who,
                    &format!("git mv {} {name}; saiguard commit -m rename; git reset -q", self.files[file]),
                );
                (self.files[file], self.undoable) = (name, false);
            }
            _ => self.edit(who),
        }
    }
}

#[test]
fn every_line_keeps_its_author_through_any_mix_of_edits_git_and_commits() {
    for seed in 0..crate::setting("SAIGUARD_TEST_CASES", 4) as u64 {
        let mut world = World::new(seed);
        for _ in 0..30 {
            world.step();
            // Looking after every step would hide faults that need several moves between two looks.
            if world.random.bool() {
                continue;
            }
            for (line, owner) in world.uncommitted() {
                assert_eq!(
                    world.authors.get(&line).copied(),
                    Some(owner.as_str()),
                    "seed {seed}: '{line}'\n{:#?}",
                    world.log
                );
            }
            for (file, line) in &world.written {
                assert!(
                    world.repo.read(&world.files[*file]).contains(line),
                    "seed {seed}: '{line}' is lost\n{:#?}",
                    world.log
                );
            }
        }
    }
}
