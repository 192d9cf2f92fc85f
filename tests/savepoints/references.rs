//! Drift citations and syntax proposals, which depend on the rest of the project.

use super::*;

fn drift(line: &str) -> String {
    plus(line)
        .replace("declaration", "drift_detected")
        .replacen("03-13", "04-01", 1)
        .replace("Use one queue.", "We drifted.")
}

fn proposal(line: &str) -> String {
    plus(line).replace("declaration", "syntax_proposal").replace("Use one queue.", "Add a mood field.")
}

fn project() -> TestRepo {
    let older = with("03-13", "02-01").replace("Use one queue.", "Send mail at night.");
    let later = with("03-13", "05-01").replace("Use one queue.", "Drop the queue.");
    let invalid = faulty().replace("03-13", "03-20").replace("Use one queue.", "Half a thought.");
    let example = format!("```\n{}```\n", with("03-13", "03-25").replace("Use one queue.", "An example."));
    let others = [older, later, invalid, example].concat();
    TestRepo::with_files(&[(".savepoints/2026-03-13__queue.md", VALID), ("notes.md", &others)])
}

/// The faults of a new file, which must be the same in the working tree and staged.
#[track_caller]
fn faults_in(repo: &TestRepo, text: &str) -> Vec<String> {
    repo.write("new.md", text);
    repo.git(&["add", "-A"]).ok();
    let found = check(repo, &["new.md"]);
    assert_eq!(found, check(repo, &["--staged"]), "{text}");
    found.iter().map(|fault| fault.split_once(' ').unwrap().1.to_owned()).collect()
}

#[test]
fn drift_may_cite_by_timestamp_headline_or_file_name() {
    let repo = project();
    for citation in [
        "influence:2026-03-13T05:00:00Z",
        "context:Since 2026-03-13T01:00:00-04:00.",
        "context:We said \"use one queue\", and then made two.",
        "influence:.savepoints/2026-03-13__queue.md",
        "influence:2026-03-13__queue",
    ] {
        assert_eq!(faults_in(&repo, &drift(citation)), NONE, "{citation}");
    }
}

#[test]
fn drift_that_cites_nothing_earlier_is_an_error_that_names_the_right_citation() {
    let repo = project();
    for citation in [
        "context:Nothing.",
        "influence:2026-04-01T05:00:00Z",
        "influence:Drop the queue.",
        "influence:new.md",
    ] {
        assert_eq!(faults_in(&repo, &drift(citation)), ["error drift-uncited"], "{citation}");
    }
    let same_headline = drift("project:").replace("We drifted.", "Use one queue.");
    assert_eq!(faults_in(&repo, &same_headline), ["error drift-uncited"]);
    savepoint(&repo, &["check", "new.md"]).exits(1).says("add the line `influence:2026-03-13T05:00:00Z`");
}

#[test]
fn a_stale_citation_and_a_missing_one_in_an_older_version_are_warnings() {
    let repo = project();
    assert_eq!(faults_in(&repo, &drift("influence:Send mail at night")), ["warning drift-not-latest"]);
    assert_eq!(faults_in(&repo, &drift("influence:Half a thought")), ["warning drift-not-latest"]);
    assert_eq!(faults_in(&repo, &drift("project:x").replace("3.2", "3.1")), ["warning legacy-drift-uncited"]);
}

#[test]
fn drift_needs_no_citation_when_nothing_real_came_before() {
    let repo = TestRepo::with_files(&[("guide.md", &format!("```\n{VALID}```\n")), ("bad.md", &faulty())]);
    assert_eq!(faults_in(&repo, &drift("project:x")), NONE);
}

#[test]
fn a_commit_is_judged_by_the_savepoints_that_it_holds() {
    let repo = TestRepo::empty();
    repo.write("earlier.md", utf16(VALID, u16::to_le_bytes));
    repo.write("new.md", drift("project:x"));
    repo.git(&["add", "new.md"]).ok();
    assert_eq!(check(&repo, &["--staged"]), NONE);
    repo.git(&["add", "earlier.md"]).ok();
    assert_eq!(check(&repo, &["--staged"]), ["new.md:4:3 error drift-uncited"]);
}

#[test]
fn outside_a_repository_the_usual_places_are_searched() {
    let folder = TestRepo::plain_folder();
    folder.write("work/.savepoints/a.md", VALID);
    folder.write("work/.savepoints/b.md", drift("project:x"));
    folder.write("work/idea.md", proposal("importance:high"));
    folder.write("work/docs/version-history.md", "Add a mood field\n");
    assert_eq!(check(&folder, &["work/.savepoints/b.md"]), ["work/.savepoints/b.md:4:3 error drift-uncited"]);
    assert_eq!(check(&folder, &["work/idea.md"]), NONE);
}

#[test]
fn a_proposal_needs_high_importance_and_an_entry() {
    let repo = TestRepo::empty();
    let sound = proposal("importance:high");
    assert_eq!(faults_in(&repo, &sound), ["error proposal-unrecorded"]);
    repo.write("docs/version-history.md", "3.2 added context.\n");
    assert_eq!(faults_in(&repo, &sound), ["warning proposal-unnamed"]);
    repo.git(&["commit", "-qm", "history", "docs"]).ok();
    assert_eq!(faults_in(&repo, &sound), ["error proposal-unrecorded"]);
    for entry in
        ["- Proposed: add a *mood* field\n", "## 2026-03-13\n", "2026-03-13T05:00:00Z\n", "See new.md\n"]
    {
        repo.write("docs/version-history.md", entry);
        assert_eq!(faults_in(&repo, &sound), NONE, "{entry}");
    }
    assert_eq!(faults_in(&repo, &proposal("importance:low")), ["error proposal-importance"]);
    assert_eq!(faults_in(&repo, &proposal("project:x")), ["error proposal-importance"]);
}

#[test]
fn what_an_earlier_search_found_never_goes_stale() {
    let repo = TestRepo::with_files(&[("a.md", "Prose.\n"), ("b.md", "Prose.\n")]);
    let verdict_after = |script: &str| {
        repo.sh(&format!("rm -f new.md; {script}; git add -A; git commit -qm step --allow-empty")).ok();
        faults_in(&repo, &drift("project:x"))
    };
    let memo = ".git/saiguard/savepoint-files";
    repo.write("../valid", VALID);
    assert_eq!(verdict_after("true"), NONE);
    assert!(repo.exists(memo));
    assert_eq!(verdict_after("cp ../valid a.md"), ["error drift-uncited"]);
    assert_eq!(verdict_after("echo more >> b.md"), ["error drift-uncited"]);
    assert_eq!(verdict_after("echo 'savepoints: {ignore: [a.md]}' > .saiguard.yaml"), NONE);
    assert_eq!(verdict_after("rm .saiguard.yaml"), ["error drift-uncited"]);
    assert_eq!(verdict_after(&format!("echo damaged > {memo}")), ["error drift-uncited"]);
    assert_eq!(verdict_after("rm a.md"), NONE);
}
