//! Keeps the README's example true.

use crate::common::TestRepo;

#[test]
fn the_example_does_what_its_comments_say() {
    let readme = include_str!("../../README.md");
    let example = readme.split("```").find(|block| block.starts_with("sh\nsaiguard install")).unwrap();
    let repo = TestRepo::with_files(&[("README.md", "# Title\n")]);
    for line in example.lines().skip(1) {
        if line.contains("# refused") {
            assert!(repo.refuses(|| repo.sh(line)).contains("README.md:2   alice"));
        } else {
            repo.sh(line).ok();
        }
    }
    assert_eq!(repo.committed("README.md"), "# Title\nby bob\n");
    assert_eq!(repo.read("README.md"), "# Title\nby alice\nby bob\n");
    assert_eq!(repo.changes("README.md"), ["owned alice +2"]);
}
