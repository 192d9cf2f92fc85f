//! Keeps the README's example true.

use crate::common::TestRepo;

#[test]
fn the_example_does_what_its_comments_say() {
    let readme = include_str!("../../README.md");
    let example = readme.split("```").find(|block| block.starts_with("sh\nsaiguard install")).unwrap();
    let repo = TestRepo::with_files(&[("src/lib.rs", "fn foo() {}\n")]);
    for line in example.lines().skip(1) {
        if line.contains("# refused") {
            assert!(repo.refuses(|| repo.sh(line)).contains("src/lib.rs:1   alice"));
        } else {
            repo.sh(line).ok();
        }
    }
    assert_eq!(repo.committed("src/lib.rs"), "fn foo() {}\n// bob\n");
    assert_eq!(repo.read("src/lib.rs"), "fn bar() {}\n// bob\n");
}
