//! Damages the diffs of a whole history as models do, and compares the trees that come out with the real ones.
//!
//! ```sh
//! SAIGUARD_TEST_HISTORY=path/to/repo cargo test --test patches damage -- --ignored --nocapture
//! ```

// The table of scores is this test's report.
#![allow(clippy::print_stdout, clippy::print_stderr)]

mod history;
mod ways;

use std::collections::BTreeMap;
use std::path::Path;

use bstr::ByteSlice;
use saiguard::git::Repo;
use saiguard::patch::{Rejection, parse};
use saiguard::verify::Trees;
use ways::Damage;

use crate::common::{Run, TestRepo};

/// Right, refused and wrong.
type Score = [usize; 3];
const APPLIERS: [&str; 3] = ["saiguard", "git apply", "git apply --recount"];

struct Trial<'a> {
    repo: &'a TestRepo,
    random: fastrand::Rng,
    scores: BTreeMap<Damage, [Score; 3]>,
}

fn git_bytes(repo: &TestRepo, args: &[&str]) -> Vec<u8> {
    let output = repo.command("git").args(args).output().unwrap();
    assert!(output.status.success(), "{args:?}: {}", output.stderr.as_bstr());
    output.stdout
}

fn git_word(repo: &TestRepo, args: &[&str]) -> String {
    git_bytes(repo, args).trim_ascii().to_str().unwrap().to_owned()
}

impl Trial<'_> {
    fn ours(&self, diff: &[u8]) -> Result<String, Rejection> {
        let repo = Repo::holding(&self.repo.root).unwrap();
        let trees = Trees::of(&repo).unwrap();
        let fitted = Rejection::caught(trees.fit(&parse(diff)?, None)).unwrap()?;
        Ok(repo.tree_with_changes(trees.committed.tree, &fitted.changes).unwrap().to_string())
    }

    fn gits(&self, diff: &[u8], flags: &[&str]) -> Option<String> {
        let index = self.repo.top.join("index");
        let _ = std::fs::remove_file(&index);
        std::fs::copy(self.repo.root.join(".git/index"), &index).unwrap();
        let git = |args: &[&str], input: &[u8]| {
            self.repo.command("git").env("GIT_INDEX_FILE", &index).args(args).run_with_input(input)
        };
        let applied = git(&[&["apply", "--cached"], flags].concat(), diff);
        (applied.code == Some(0)).then(|| git(&["write-tree"], b"").stdout.trim().to_owned())
    }

    /// HEAD is what the diff was made from.
    fn score(&mut self, damage: Damage, diff: &[u8], commit: &str, wanted: &str) {
        let Some(damaged) = ways::damage(diff, damage, &self.repo.root, &mut self.random) else { return };
        let ours = self.ours(&damaged);
        match &ours {
            Err(rejection) => eprintln!("{commit} {damage:?}: refused: {rejection}"),
            Ok(tree) if tree != wanted => eprintln!("{commit} {damage:?}: WRONG\n{}", damaged.as_bstr()),
            Ok(_) => {}
        }
        let trees = [ours.ok(), self.gits(&damaged, &[]), self.gits(&damaged, &["--recount"])];
        for (score, tree) in self.scores.entry(damage).or_default().iter_mut().zip(trees) {
            score[tree.map_or(1, |tree| if tree == wanted { 0 } else { 2 })] += 1;
        }
    }

    fn try_commit(&mut self, commit: &str) {
        let (repo, parent) = (self.repo, format!("{commit}^"));
        // A mirror may lack its largest files.
        if [commit, &parent]
            .iter()
            .any(|revision| repo.git(&["checkout", "-qf", "--detach", revision]).code != Some(0))
        {
            return;
        }
        let diff = |context: &str| git_bytes(repo, &["diff", "--binary", "-M", context, &parent, commit]);
        let usual = diff("-U3");
        if usual.is_empty() || usual.len() > 200_000 {
            return;
        }

        let wanted = git_word(repo, &["rev-parse", &format!("{commit}^{{tree}}")]);
        for damage in Damage::OF_THE_TEXT {
            self.score(damage, &usual, commit, &wanted);
        }
        self.score(Damage::ZeroContext, &diff("-U0"), commit, &wanted);

        // The files that the commit edits get CRLF on both sides, and the diff stays as it is.
        let edited =
            git_bytes(repo, &["diff", "-M", "--name-only", "-z", "--diff-filter=M", &parent, commit]);
        let to_crlf = |revision: &str| {
            git_bytes(repo, &["checkout", "-qf", "--detach", revision]);
            for name in edited.split_str("\0").filter(|name| !name.is_empty()) {
                let path = repo.root.join(name.to_path().unwrap());
                if path.is_file() && !path.is_symlink() {
                    std::fs::write(&path, std::fs::read(&path).unwrap().replace("\n", "\r\n")).unwrap();
                }
            }
            git_bytes(repo, &["commit", "-qam", "crlf", "--allow-empty"]);
            git_word(repo, &["rev-parse", "HEAD^{tree}"])
        };
        if !edited.is_empty() && !usual.contains(&b'\r') && !usual.contains_str("GIT binary patch") {
            let wanted = to_crlf(commit);
            to_crlf(&parent);
            self.score(Damage::LfOnCrlf, &usual, commit, &wanted);
        }
    }
}

fn try_history(repo: &TestRepo, commits: usize) {
    // The history's own attributes must not convert what the test writes.
    repo.write(".git/info/attributes", "* -text -filter -ident\n");
    let seed = std::env::var("SAIGUARD_TEST_SEED").map_or(1, |seed| seed.parse().unwrap());
    let mut trial = Trial { repo, random: fastrand::Rng::with_seed(seed), scores: BTreeMap::new() };
    let all = git_word(repo, &["rev-list", "--no-merges", "--min-parents=1", "HEAD"]);
    let mut all: Vec<&str> = all.lines().collect();
    trial.random.shuffle(&mut all);
    for commit in all.iter().take(commits) {
        trial.try_commit(commit);
    }
    let mut total = [[0; 3]; 3];
    println!("{:16}{}", "right/refused/wrong", APPLIERS.map(|name| format!("{name:>21}")).concat());
    let print = |name: &str, scores: &[Score; 3]| {
        println!(
            "{name:19}{}",
            scores
                .map(|[right, refused, wrong]| format!("{:>21}", format!("{right}/{refused}/{wrong}")))
                .concat()
        );
    };
    for (damage, scores) in &trial.scores {
        print(&format!("{damage:?}"), scores);
        for (sum, count) in total.as_flattened_mut().iter_mut().zip(scores.as_flattened()) {
            *sum += count;
        }
    }
    print("all", &total);
    let [right, refused, wrong] = total[0];
    assert_eq!(wrong, 0);
    assert!(right >= 10 * commits.min(all.len()) / 2, "too few diffs were tried");
    assert!(right * 100 >= (right + refused) * 95, "{right} recovered, {refused} refused");
}

#[test]
fn damaged_diffs_of_a_generated_history_give_its_trees() {
    try_history(&history::generate(24), 24);
}

#[test]
#[ignore = "needs a repository in SAIGUARD_TEST_HISTORY; SAIGUARD_TEST_COMMITS of its commits are tried"]
fn damaged_diffs_of_a_real_history_give_its_trees() {
    let source = std::env::var("SAIGUARD_TEST_HISTORY").expect("SAIGUARD_TEST_HISTORY names a repository");
    let source = Path::new(&source).canonicalize().unwrap();
    let repo = TestRepo::plain_folder();
    repo.git(&["config", "--global", "safe.directory", source.to_str().unwrap()]).ok();
    repo.git(&["clone", "-q", "--shared", source.to_str().unwrap(), "."]).ok();
    try_history(&repo, std::env::var("SAIGUARD_TEST_COMMITS").map_or(200, |count| count.parse().unwrap()));
}
