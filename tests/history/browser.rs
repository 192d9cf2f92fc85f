//! The review page in headless Chromium, which must be on PATH.

use std::os::unix::fs::MetadataExt;

use serde_json::{Value, json};

use crate::common::{Run, TestRepo, fixture};
use crate::replace;
use crate::review::{full_of_markup, page};

/// What the script in `fixtures/history/probe.js` sees of the page.
fn probe(repo: &TestRepo, options: &[&str]) -> Value {
    let script = std::fs::read_to_string(fixture("history/probe.js")).unwrap();
    // The page's own policy would stop the probe.
    let page = page(repo).replace("default-src 'none';", "default-src 'none'; script-src 'nonce-probe';");
    repo.write("../page.html", format!("{page}<script nonce=\"probe\">{script}</script>"));
    let mut chromium = repo.command("chromium");
    chromium.args(["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"]);
    chromium.args(["--disable-background-networking", "--disable-component-update", "--no-proxy-server"]);
    chromium.args(["--host-resolver-rules=MAP * ~NOTFOUND", "--window-size=1400,900", "--dump-dom"]);
    // Chromium does not start as root without this.
    chromium.args((repo.top.metadata().unwrap().uid() == 0).then_some("--no-sandbox")).args(options);
    let url = format!("file://{}", repo.top.join("page.html").display());
    let dom =
        chromium.arg(format!("--user-data-dir={}", repo.top.join("profile").display())).arg(url).run().ok();
    serde_json::from_str(dom.stdout.split("@@").nth(1).unwrap_or_else(|| panic!("{dom:?}"))).unwrap()
}

#[test]
#[ignore = "needs Chromium"]
fn the_filter_works_and_both_themes_are_readable() {
    let repo = TestRepo::new();
    repo.agent("alice").run(&format!("{}; echo x >> d/c", replace("a", "2", "two")));
    repo.agent("bob").run(&format!("{}; echo x >> b", replace("a", "18", "eighteen")));
    repo.write("mine", "x\n");
    for agent in 0..8 {
        repo.agent(&format!("z{agent}")).run(&format!("echo x > z{agent}"));
    }
    let (light, dark) = (probe(&repo, &[]), probe(&repo, &["--blink-settings=preferredColorScheme=0"]));
    assert_eq!(
        light["shown"]["alice"],
        json!({ "files": ["a", "d/c"], "links": 2, "labels": ["alice", "alice"] })
    );
    assert_eq!(light["shown"]["bob"], json!({ "files": ["a", "b"], "links": 2, "labels": ["bob", "bob"] }));
    assert_eq!(light["shown"]["unattributed"]["files"], json!(["mine"]));
    assert_eq!(light["shown"]["everyone"]["links"], 12);
    assert_eq!([&light["isDark"], &dark["isDark"]], [false, true]);
    for theme in [light, dark] {
        assert!(theme["leastContrast"].as_f64().unwrap() >= 4.5, "{theme}");
        assert_eq!([&theme["requests"], &theme["overflow"]], [0, 0]);
    }
}

#[test]
#[ignore = "needs Chromium"]
fn markup_is_shown_and_not_obeyed() {
    let seen = probe(&full_of_markup(), &[]);
    assert!(!seen["tags"].as_array().unwrap().contains(&json!("U")), "{seen}");
    let files = seen["shown"]["alice"]["files"].as_array().unwrap();
    assert!(files.contains(&json!("<u>folder/\"'><u>&lt;.txt")), "{seen}");
}

#[test]
#[ignore = "needs Chromium"]
fn a_thousand_files_are_all_there() {
    let repo = TestRepo::new();
    for agent in ["alice", "bob"] {
        repo.agent(agent)
            .run(&format!("mkdir {agent}; for n in $(seq 500); do seq $n $((n + 20)) > {agent}/$n; done"));
    }
    let seen = probe(&repo, &[]);
    let count = |agent: &str| seen["shown"][agent]["files"].as_array().unwrap().len();
    assert_eq!([count("everyone"), count("alice"), count("bob")], [1000, 500, 500]);
}
