//! Large inputs, with our process and its children each held to 200 MB. Run these with `--release`.

use std::time::Instant;

use crate::common::TestRepo;

#[allow(clippy::print_stderr)]
fn capped(repo: &TestRepo, command: &str) -> String {
    let started = Instant::now();
    let ran = repo.sh(&format!("ulimit -d 195000; saiguard {command}")).ok();
    eprintln!("{:7.2} s  {command:.70}", started.elapsed().as_secs_f64());
    assert_eq!(ran.stderr.matches("error").count(), 0, "{}", ran.stderr);
    ran.stdout
}

#[test]
#[ignore = "large"]
fn large_a_binary_of_a_gigabyte_is_owned_whole_and_not_rescuable() {
    let repo = TestRepo::new();
    capped(&repo, "run --as alice -- truncate -s 1G big");
    assert_eq!(repo.changes("big"), ["owned alice created binary"]);
    assert!(repo.agent("alice").saiguard(&["discard"]).exits(1).stderr.contains("too large"));
    capped(&repo, "commit --as alice -m big");
    capped(&repo, "run --as alice -- truncate -s 1000M big");
    capped(&repo, "run --as bob -- rm big");
    assert!(capped(&repo, "rescue").contains("too large to be rescued"));
}

#[test]
#[ignore = "large"]
fn large_a_file_of_200_000_lines_is_owned_by_the_line() {
    let repo = TestRepo::new();
    repo.sh("seq 50000 | sed 's/.*/fn function_number_&() {\\n    body_of_the_function(&);\\n}\\n/' > long; git add long; git commit -qm long").ok();
    capped(&repo, "run --as alice -- sed -i '2~400s/body/hers/' long");
    capped(&repo, "run --as bob -- sed -i '6~8s/body/his/' long");
    capped(&repo, "run --as carol -- sed -i 's/^    /\\t/' long");
    for command in ["status", "diff", "blame long", "commit --as carol -m tabs", "commit --as bob -m his"] {
        capped(&repo, command);
    }
    assert_eq!(repo.committed("long").matches("\this").count(), 25_000);
    assert!(!repo.committed("long").contains("hers"));
}

#[test]
#[ignore = "large"]
fn large_one_line_of_50_megabytes() {
    let repo = TestRepo::new();
    repo.sh("head -c 50000000 /dev/zero | tr '\\0' x > ../line; head -c 20000000 ../line > ../shorter").ok();
    capped(&repo, "run --as alice -- cp ../line ../shorter .");
    capped(&repo, "run --as alice -- sh -c 'echo y >> shorter'");
    capped(&repo, "diff");
    capped(&repo, "commit --as alice -m line");
    assert_eq!(repo.git(&["status", "--porcelain"]).stdout, "");
}

#[test]
#[ignore = "large"]
fn large_10_000_dirty_and_50_000_untracked_files() {
    let repo = TestRepo::new();
    repo.write_script("../make", "for d in $(seq $2); do mkdir -p $1/$d; for f in $(seq 100); do echo $1 $d $f >> $1/$d/$f; done; done");
    repo.sh("../make tracked 100; git add -A; git commit -qm many").ok();
    capped(&repo, "run --as alice -- ../make tracked 100");
    capped(&repo, "run --as bob -- ../make untracked 500");
    assert!(capped(&repo, "status").contains("50000 files"));
    capped(&repo, "status --json");
    capped(&repo, "commit --as alice -m hers");
    capped(&repo, "commit --as bob -m his");
    assert_eq!(repo.git(&["status", "--porcelain"]).stdout, "");
}

#[test]
#[ignore = "large"]
fn large_a_ledger_after_100_000_edits() {
    use saiguard::model::{Actor, Evidence, Owner};

    let repo = TestRepo::new();
    let (git, config) =
        (saiguard::git::Repo::holding(&repo.root).unwrap(), saiguard::config::Config::default());
    for edit in 0..100_000 {
        let (path, agent) =
            (format!("file{}", edit % 50), Actor::Agent(format!("agent{}", edit % 10).parse().unwrap()));
        let mut tracker = saiguard::tracker::Tracker::open(&git, &config).unwrap();
        let credit = tracker.credit(Owner::of(agent), Evidence::EditTool);
        let text = crate::common::numbers(&[(edit % 20 + 1, &format!("edit {edit}"))]);
        if edit == 50 {
            drop(tracker);
            repo.commit_all("files");
            continue;
        }
        tracker
            .writing(&[path.as_str().into()], credit, || Ok(std::fs::write(repo.root.join(&path), text)?))
            .unwrap();
    }
    capped(&repo, "run --as agent0 -- sh -c 'echo more >> file0'");
    for command in ["status", "rescue", "commit --as agent0 -m work", "doctor"] {
        capped(&repo, command);
    }
    assert!(repo.root.join(".git/saiguard/ledger.db").metadata().unwrap().len() < 300 << 20);
}
