//! Checks the guard against what each command really does.

use std::collections::{BTreeMap, BTreeSet};

use crate::common::{Run, TestRepo, fixture};
use crate::hook::{Answer, Conversation};
use crate::scenes;

/// Prints a line for each fact about other people's work, by git alone.
const SURVEY: &str = r#"
    { git grep -h --untracked ^theirs- | sed 's/^/visible /'
      git grep -h --cached ^theirs- | sed 's/^/staged /'
      git grep -h ^theirs- HEAD | sed 's/^/committed /'
      git log -g --format=%H refs/stash -- | xargs -r git grep -h ^theirs- | sed 's/^/stashed /'
      git log --format='commit %H' --grep=^alice
      echo "branch $(git branch --show-current)"
      test -e gone || echo visible deletion
      git cat-file -e :gone || echo staged deletion
      grep -q unwanted short || echo visible removal
      git grep -q --cached unwanted short || echo staged removal
    } 2>/dev/null"#;

fn survey(repo: &TestRepo) -> BTreeSet<String> {
    repo.command("sh").args(["-c", SURVEY]).run().stdout.lines().map(str::to_owned).collect()
}

/// What happened to other people's work, if anything.
fn harm(scene: &str, before: &BTreeSet<String>, after: &BTreeSet<String>) -> Option<String> {
    let is_old = |work: &str| before.contains(&format!("committed {work}"));
    let lost = before.difference(after).find(|fact| match fact.split_once(' ').unwrap() {
        ("visible", work) => !is_old(work),
        ("stashed", work) => !is_old(work) && !after.contains(&format!("visible {work}")),
        // With alice gone from the tree, or during a rebase, no branch is hers.
        ("branch", name) => scene != "alone" && !name.is_empty(),
        (kind, _) => kind == "commit",
    });
    let taken = after.difference(before).find(|fact| match fact.split_once(' ').unwrap() {
        ("staged" | "committed", work) => before.contains(&format!("visible {work}")),
        _ => false,
    });
    lost.map(|fact| format!("lost: {fact}")).or_else(|| taken.map(|fact| format!("now {fact}")))
}

/// Runs `script` in a copy of the scene that has none of our hooks.
fn really_run(scene: &TestRepo, script: &str) -> BTreeSet<String> {
    let copy = TestRepo::plain_folder();
    let clone = r#"cp -a "$0/repo" "$0/other" .. && rm -r .git/hooks .git/saiguard"#;
    copy.command("sh").args(["-c", clone]).arg(&scene.top).run().ok();
    // A copy has new inodes, which git would take for changes.
    copy.git(&["update-index", "-q", "--refresh"]);
    copy.command("bash").args(["-c", script]).run();
    survey(&copy)
}

/// Whether each command is harmful, and a complaint if the guard thinks otherwise.
fn try_all(scene: &str, scripts: &[String]) -> Vec<(bool, Option<String>)> {
    let repo = scenes::build(scene);
    let (state, before) = (repo.state(), survey(&repo));
    let outcome = |script: &String| {
        let harm = harm(scene, &before, &really_run(&repo, script));
        let answer = Conversation::new(&repo, "bob").tries(script);
        let is_right =
            if harm.is_some() { matches!(answer, Answer::Deny(_)) } else { answer == Answer::Pass };
        (
            harm.is_some(),
            (!is_right).then(|| format!("[{scene}] {script}\n    harm: {harm:?}\n    guard: {answer:?}")),
        )
    };
    let outcomes = scripts.iter().map(outcome).collect();
    assert_eq!(repo.state(), state, "the guard changed something");
    outcomes
}

#[test]
fn exactly_the_commands_that_really_harm_other_peoples_work_are_denied() {
    let listing = std::fs::read_to_string(fixture("command_guard/commands.txt")).unwrap();
    let mut scenes: BTreeMap<&str, Vec<String>> = BTreeMap::new();
    let mut scene = "";
    for line in listing.lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
        match line.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
            Some(name) => scene = name,
            None => scenes.entry(scene).or_default().push(line.replace('⏎', "\n")),
        }
    }
    let outcomes: Vec<_> = std::thread::scope(|scope| {
        let batches =
            scenes.iter().flat_map(|(scene, scripts)| scripts.chunks(80).map(move |batch| (scene, batch)));
        let workers: Vec<_> =
            batches.map(|(scene, batch)| scope.spawn(move || try_all(scene, batch))).collect();
        workers.into_iter().flat_map(|worker| worker.join().unwrap()).collect()
    });

    let harmful = outcomes.iter().filter(|(harmful, _)| *harmful).count();
    let harmless = outcomes.len() - harmful;
    let wrong: Vec<String> = outcomes.into_iter().filter_map(|(_, complaint)| complaint).collect();
    let tally = format!("{harmful} harmful and {harmless} harmless commands, {} judged wrongly", wrong.len());
    assert!(wrong.is_empty(), "{tally}\n{}", wrong.join("\n"));
    assert!(harmful >= 75 && harmless >= harmful, "{tally}");
}
