//! A seeded history of code-like files, full of the repeated lines that mislead an applier.

use std::fs;

use fastrand::Rng;

use crate::common::TestRepo;

const NAMES: [&str; 6] =
    ["main.c", "src/main.c", "src/util.c", "docs/read me.md", "src/naïve.c", "db/schema.sql"];
const COMMON: [&str; 9] =
    ["", "", "    }", "    return 0;", "- an item", "-- a comment", "```", "++count;", "    if (error) {"];

fn line(random: &mut Rng) -> String {
    if random.bool() {
        COMMON[random.usize(..COMMON.len())].to_owned()
    } else {
        format!("    call({});", random.u16(..))
    }
}

fn function(random: &mut Rng) -> Vec<String> {
    let mut lines = vec![format!("int f{}(void) {{", random.u16(..))];
    lines.extend((0..random.usize(1..8)).map(|_| line(random)));
    lines.extend(["}", ""].map(str::to_owned));
    lines
}

fn save(repo: &TestRepo, name: &str, lines: &[String], random: &mut Rng) {
    repo.write(name, lines.join("\n") + if random.u8(..8) == 0 { "end" } else { "\n" });
}

pub fn generate(commits: usize) -> TestRepo {
    let (repo, random) = (TestRepo::empty(), &mut Rng::with_seed(7));
    let mut names: Vec<String> = NAMES.map(str::to_owned).into();
    for name in &names {
        let lines: Vec<String> = (0..12).flat_map(|_| function(random)).collect();
        save(&repo, name, &lines, random);
    }
    repo.commit_all("start");
    for number in 0..commits {
        let chosen = random.usize(..names.len());
        let (old, new) = (repo.root.join(&names[chosen]), format!("src/file{number}.c"));
        match number % 8 {
            1 => {
                save(&repo, &new, &function(random), random);
                names.push(new);
            }
            2 => {
                fs::create_dir_all(repo.root.join("src")).unwrap();
                fs::rename(old, repo.root.join(&new)).unwrap();
                names[chosen] = new;
            }
            3 => drop(repo.command("chmod").arg("+x").arg(old).output().unwrap()),
            4 => repo.write(
                "logo.bin",
                (0..300).map(|at| if at % 9 == 0 { 0 } else { random.u8(..) }).collect::<Vec<u8>>(),
            ),
            5 => fs::remove_file(repo.root.join(names.remove(chosen))).unwrap(),
            _ => {}
        }
        for _ in 0..random.usize(1..4) {
            let name = &names[random.usize(..names.len())];
            let mut lines: Vec<String> = repo.read(name).lines().map(str::to_owned).collect();
            for _ in 0..random.usize(1..4) {
                let at = random.usize(..=lines.len());
                let end = (at + random.usize(..3)).min(lines.len());
                let added = if random.u8(..4) == 0 {
                    function(random)
                } else {
                    (0..random.usize(..3)).map(|_| line(random)).collect()
                };
                lines.splice(at..end, added);
            }
            save(&repo, name, &lines, random);
        }
        repo.commit_all("change");
    }
    repo
}
