//! The review page as a file, and the commands that it offers.

use serde_json::Value;

use crate::common::{BINARY, Run, TestRepo, numbers, wait_until};
use crate::{OUTBOX, during_two_commands, list, outbox, replace};

pub fn page(repo: &TestRepo) -> String {
    repo.saiguard(&["review", "--output", "-"]).ok().stdout
}

pub fn decisions(repo: &TestRepo) -> Vec<Value> {
    list(&repo.saiguard(&["review", "--json"]).ok().json()["decisions"]).to_vec()
}

/// Tries each choice of the one decision that `prepare` leads to. It must settle that decision, and leave
/// the changes of `a` as `outcomes` says.
#[track_caller]
fn each_choice_settles(kind: &str, prepare: impl Fn(&TestRepo), outcomes: &[&[&str]]) {
    for (choice, outcome) in outcomes.iter().enumerate() {
        let repo = TestRepo::new();
        prepare(&repo);
        let [decision] = &decisions(&repo)[..] else { panic!("{:#?}", decisions(&repo)) };
        assert_eq!(
            (decision["kind"].as_str(), list(&decision["choices"]).len()),
            (Some(kind), outcomes.len())
        );
        let command = decision["choices"][choice]["command"].as_str().unwrap();
        repo.command("bash").args(["-c", command]).run().ok();
        assert_eq!(repo.changes("a"), *outcome, "{command}");
        assert_eq!(decisions(&repo), [] as [Value; 0], "{command}");
    }
}

#[test]
fn a_presumed_change_is_settled_without_touching_its_neighbours() {
    let prepare = |repo: &TestRepo| {
        repo.agent("carol").run(&replace("a", "4", "four"));
        repo.sh(&replace("a", "11", "eleven")).ok();
        during_two_commands(repo, || {
            repo.write("a", numbers(&[(4, "four"), (5, "five"), (11, "eleven")]).replace("10\n", ""));
            repo.write("-it's $(new)\n", "x\n");
        });
    };
    let (carol, person) = ("owned carol +4 -4", "unattributed +10 -11");
    let outcomes: [&[&str]; 3] = [
        &[carol, "owned alice +5 -5 -10", person],
        &[carol, "owned bob +5 -5 -10", person],
        &[carol, "unattributed +5 -5 -10", person],
    ];
    each_choice_settles("presumed", prepare, &outcomes);
}

#[test]
fn shared_lines_are_settled_by_giving_or_committing_them() {
    let prepare = |repo: &TestRepo| {
        repo.agent("alice").run(&replace("a", "5", "five"));
        repo.agent("bob").run(&replace("a", "five", "FIVE"));
        repo.agent("carol").run(&replace("a", "15", "fifteen"));
    };
    let carol = "owned carol +15 -15";
    each_choice_settles(
        "shared",
        prepare,
        &[&["owned alice +5 -5", carol], &["owned bob +5 -5", carol], &[carol]],
    );
}

#[test]
fn waiting_lines_are_freed_by_committing_what_they_are_built_on() {
    let prepare = |repo: &TestRepo| {
        repo.agent("alice").run(&replace("a", "5", "5\\nopen\\nclose"));
        repo.agent("bob").run(&replace("a", "open", "open\\ninside"));
    };
    each_choice_settles("waiting", prepare, &[&["owned bob +7"]]);
}

#[test]
fn work_of_an_agent_that_has_ended_is_committed_or_taken_over() {
    let prepare = |repo: &TestRepo| {
        repo.agent("alice").run(&replace("a", "5", "five"));
        let ledger = saiguard::ledger::Ledger::open(&repo.root.join(".git/saiguard")).unwrap();
        let mut alice = ledger.agent(&"alice".parse().unwrap()).unwrap().unwrap();
        alice.reported = saiguard::ledger::AgentState::Ended;
        ledger.put_agent(&alice).and_then(|()| ledger.save()).unwrap();
    };
    each_choice_settles("abandoned", prepare, &[&[], &["unattributed +5 -5"]]);
}

#[test]
fn lost_work_and_missing_hooks_come_with_their_remedies() {
    let lose = |repo: &TestRepo| {
        repo.agent("alice").run(&replace("a", "5", "five"));
        repo.agent("bob").run("git checkout -q a");
    };
    each_choice_settles("lost", lose, &[&["owned alice +5 -5"]]);
    each_choice_settles("unguarded", |repo| drop(repo.sh("rm .git/hooks/pre-commit").ok()), &[&[]]);
}

#[test]
fn a_pending_patch_shows_its_latest_verdict() {
    let repo = TestRepo::new();
    repo.write(OUTBOX, outbox(&repo.head()));
    let shows = |verdict: &str, next: &str| {
        let page = page(&repo);
        assert!(page.contains(&format!("class=\"verdict {verdict}\">{verdict}<")), "{page}");
        assert!(page.contains(&format!("saiguard patch {next} saipython/PY-001")), "{page}");
    };
    shows("unchecked", "verify");
    repo.write(".saiguard.yaml", "verify:\n  checks: [grep -qx 5 a]\n");
    repo.saiguard(&["patch", "verify", "PY-001"]).exits(1);
    shows("fail", "verify");
    repo.write(".saiguard.yaml", "verify:\n  checks: [grep -qx five a]\n");
    repo.saiguard(&["patch", "verify", "PY-001"]).ok();
    shows("pass", "apply");
    assert_eq!(decisions(&repo)[0]["choices"][0]["command"], "saiguard patch apply saipython/PY-001");
    repo.sh(&format!("{}; git commit -qm mine a", replace("a", "5", "other"))).ok();
    shows("conflict", "show");
    repo.write(OUTBOX, outbox(&repo.head()).replace("ready", "reviewed"));
    assert!(!page(&repo).contains("Pending patches"));
}

/// Markup in a line, a path, a folder, a branch and a patch's title.
pub fn full_of_markup() -> TestRepo {
    let repo = TestRepo::new();
    repo.git(&["switch", "-qc", "<u>branch</u>"]).ok();
    repo.write(OUTBOX, outbox(&repo.head()).replace("<b>five</b>", "<u>five</u>"));
    repo.agent("alice").write("<u>folder/\"'><u>&lt;.txt", b"</ins></style><u>text</u> &amp; \x1b[2J \xff\n");
    during_two_commands(&repo, || repo.write("<u>presumed", "<!--\n"));
    repo
}

#[test]
fn what_users_wrote_stays_text() {
    let page = page(&full_of_markup());
    assert!(!page.contains("<u>") && !page.contains('\u{1b}'), "{page}");
    assert!(
        page.contains("&#60;/style&#62;&#60;u&#62;text&#60;/u&#62; &#38;amp; \\u{1b}[2J \\xff<"),
        "{page}"
    );
    assert!(!page.contains("<script") && !page.contains("://") && !page.contains("url("), "{page}");
}

#[test]
fn a_huge_diff_is_cut_and_says_so() {
    let repo = TestRepo::new();
    repo.agent("alice").run("seq 5000 > long; printf 'x\\0' > image");
    let page = page(&repo);
    assert!(page.contains("2000 changed lines not shown") && page.contains("new file, binary"));
    assert_eq!(page.matches("<ins data-at").count(), 3000);
}

#[test]
fn only_the_persons_plain_review_opens_the_browser() {
    let repo = TestRepo::new();
    repo.write_script("../browser", "echo \"$@\" >> ../opened");
    let review = |args: &[&str]| {
        repo.command(BINARY).arg("review").args(args).env("BROWSER", "../browser --new").run().ok()
    };
    for args in [&["--no-open"][..], &["--json"], &["--as", "alice"], &["--output", "../page.html"]] {
        review(args);
    }
    let path = review(&[]).stdout;
    wait_until("the browser has started", || repo.exists("../opened") && !repo.read("../opened").is_empty());
    assert_eq!(repo.read("../opened"), format!("--new {path}"));
    assert!(
        path.ends_with(".git/saiguard/review.html\n")
            && repo.read(path.trim()).contains("Nothing is uncommitted")
    );
    repo.command(BINARY).arg("review").env("BROWSER", "../none").run().ok().says("open the page yourself");
}

#[test]
fn the_output_replaces_only_an_earlier_page_and_is_its_callers() {
    let repo = TestRepo::new();
    for taken in ["a", "d"] {
        assert!(
            repo.refuses(|| repo.saiguard(&["review", "--output", taken])).contains("is not a review page")
        );
    }
    for _ in 0..2 {
        repo.agent("alice").saiguard(&["review", "--output", "d/page.html"]).ok();
    }
    assert!(repo.read("d/page.html").contains("Nothing is uncommitted"));
    assert!(repo.changes("d/page.html").iter().all(|change| change.starts_with("owned alice")));
}

#[test]
fn the_output_needs_a_folder_that_exists() {
    let repo = TestRepo::new();
    repo.saiguard(&["review", "--output", "missing/page.html"]).exits(2).says("there is no folder 'missing'");
    assert!(!repo.exists("missing"));
}
