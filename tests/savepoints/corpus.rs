//! Upstream's own savepoints and its specification.

use super::*;

#[test]
#[ignore = "reads ../shared"]
fn shared_real_savepoints_and_the_specification_can_be_committed() {
    let repo = TestRepo::empty().installed();
    let copy =
        |from: &str, to: &str| repo.command("cp").arg("-R").arg(common::shared(from)).arg(to).run().ok();
    copy("corpus/savepoints/real", ".savepoints");
    copy("spec/savepoint-syntax.txt", ".");
    repo.git(&["add", "-A"]).ok();
    assert_eq!(savepoint(&repo, &["check", "--staged", "--json"]).ok().json()["savepoints"], 11);
    assert_eq!(
        check(&repo, &["--staged"]),
        [
            ".savepoints/2025-04-08__v1-release.md:1:1 warning tag-case",
            ".savepoints/2025-04-15__drift-detection-pattern.md:4:3 warning legacy-drift-uncited"
        ]
    );
    repo.git(&["commit", "-m", "Add the savepoints"]).ok();
    copy("corpus/savepoints/embedded", "docs");
    repo.git(&["add", "-A"]).ok();
    assert_eq!(
        check(&repo, &["--staged"]),
        [
            "docs/2025-04-20-selector-cascade.md:9:3 warning stray-text",
            "docs/usage.md:127:3 warning legacy-drift-uncited"
        ]
    );
    repo.git(&["commit", "-m", "Add the guides"]).ok();
}
