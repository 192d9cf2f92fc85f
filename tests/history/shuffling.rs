//! Random histories, rewritten at random. Each line's text says who wrote it, so every answer can be checked.

use crate::common::TestRepo;
use crate::{History, agents, list};

const WRITERS: [&str; 4] = ["alice", "bob", "carol", "person"];
const COMMITS: usize = 6;
/// Each commit has a section of the file to itself, so that any order merges cleanly.
const SECTION: usize = 12;

fn write_in_section(repo: &TestRepo, random: &mut fastrand::Rng, section: usize, writer: &str) {
    let mut lines: Vec<String> = repo.read("f").lines().map(str::to_owned).collect();
    let at = lines.iter().position(|line| *line == format!("person {}", section * SECTION + 4)).unwrap();
    // A third of the lines are the same in every commit, as braces are.
    let line = |n: usize| if n % 3 == 2 { "}".to_owned() } else { format!("{writer} {section}.{n}") };
    lines.splice(at..at + random.usize(0..3), (0..random.usize(1..7)).map(line));
    let content = lines.join("\n") + "\n";
    if writer == "person" {
        repo.write("f", content);
        repo.commit_all("by hand");
    } else {
        repo.agent(writer).write("f", content);
        repo.agent(writer).commit().ok();
    }
}

fn rewrite(repo: &TestRepo, random: &mut fastrand::Rng) {
    let mut commits: Vec<String> =
        repo.git(&["rev-list", "main..topic"]).ok().stdout.lines().map(Into::into).collect();
    random.shuffle(&mut commits);
    let script = match random.u8(0..5) {
        0 => "git switch -qC next main; git merge --squash topic; git commit -qm all; git switch -qC topic"
            .into(),
        1 => format!("git switch -qC topic main; git cherry-pick {}", commits.join(" ")),
        _ => {
            let verbs = ["pick", "reword", "fixup", "squash"];
            let step =
                |(at, commit)| format!("{} {commit}", verbs[random.usize(0..if at == 0 { 2 } else { 4 })]);
            repo.write("../steps", commits.iter().enumerate().map(step).collect::<Vec<_>>().join("\n"));
            "GIT_SEQUENCE_EDITOR='cp ../steps' git rebase -i main".to_owned()
        }
    };
    repo.sh(&script).ok();
}

#[test]
fn every_line_keeps_its_writer_through_any_rewrites() {
    let rounds = std::env::var("SAIGUARD_TEST_ROUNDS").map_or(4, |rounds| rounds.parse().unwrap());
    for seed in 0..rounds {
        let mut random = fastrand::Rng::with_seed(seed);
        let base: Vec<String> = (0..(COMMITS + 2) * SECTION).map(|n| format!("person {n}\n")).collect();
        let repo = TestRepo::with_files(&[("f", &base.concat())]).installed();
        let mut sections: Vec<usize> = (0..COMMITS + 2).collect();
        random.shuffle(&mut sections);
        repo.git(&["switch", "-qc", "topic"]).ok();
        for (at, section) in sections.into_iter().enumerate() {
            let writer = WRITERS[random.usize(0..WRITERS.len())];
            if at < COMMITS {
                write_in_section(&repo, &mut random, section, writer);
                continue;
            }
            repo.git(&["switch", "-q", "main"]).ok();
            write_in_section(&repo, &mut random, section, writer);
            repo.git(&["switch", "-q", "topic"]).ok();
            rewrite(&repo, &mut random);
        }

        let mut writer = "person";
        let blamed = repo.saiguard(&["blame", "f", "--json"]).ok().json();
        for line in list(&blamed["lines"]) {
            writer = line["text"].as_str().unwrap().split_once(' ').map_or(writer, |(name, _)| name);
            assert_eq!(agents(line), writer.replace("person", ""), "seed {seed}: {line}");
        }
        assert!(!repo.credited("f").is_empty(), "seed {seed}");
    }
}
