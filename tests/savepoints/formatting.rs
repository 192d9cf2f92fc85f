//! `savepoint fmt`.

use super::*;

fn bytes(repo: &TestRepo, path: &str) -> Vec<u8> {
    std::fs::read(repo.root.join(path)).unwrap()
}

#[test]
fn files_get_canonical_order_and_the_safe_fixes() {
    let repo = TestRepo::with_files(&[("a.md", &sample("untidy.md")), ("b.md", VALID)]);
    repo.refuses(|| savepoint(&repo, &["fmt", "--check"]).says("would format a.md"));
    assert_eq!(savepoint(&repo, &["fmt"]).ok().stdout, "formatted a.md\n");
    assert_eq!(repo.read("a.md"), sample("tidied.md"));
    assert_eq!(savepoint(&repo, &["fmt", "--check", "--json"]).ok().json()["changed"], serde_json::json!([]));
}

#[test]
fn the_encoding_and_line_endings_stay() {
    let folder = TestRepo::plain_folder();
    for ((saving, before), (_, after)) in
        savings(&sample("untidy.md")).into_iter().zip(savings(&sample("tidied.md")))
    {
        if saving != "trailing spaces" {
            folder.write("a.md", before);
            savepoint(&folder, &["fmt", "a.md"]).ok();
            assert_eq!(bytes(&folder, "a.md"), after, "{saving}");
        }
    }
}

#[test]
fn no_byte_outside_the_tag_changes_and_legacy_text_inside_survives() {
    let around = |tag: &str| {
        let tag: Vec<u8> =
            tag.trim_end().bytes().map(|byte| if byte == b'q' { 0xe9 } else { byte }).collect();
        [b"caf\xe9  \r\n\t\n", tag.as_slice(), b"  --> \r\n\xff"].concat()
    };
    let folder = TestRepo::plain_folder();
    folder.write("a.md", around(&with("category:", "Category: ")));
    savepoint(&folder, &["fmt"]).ok();
    assert_eq!(bytes(&folder, "a.md"), around(VALID));
}

#[test]
fn damaged_utf16_is_left_alone() {
    let damaged = [utf16(&sample("untidy.md"), u16::to_le_bytes), b"x".to_vec()].concat();
    let folder = TestRepo::plain_folder();
    folder.write("a.md", &damaged);
    savepoint(&folder, &["fmt"]).ok().says("cannot be fixed safely");
    assert_eq!(bytes(&folder, "a.md"), damaged);
}

#[test]
fn nothing_is_invented_or_dropped() {
    for text in [
        faulty(),
        with("00Z", "00"),
        with("3.2", "3.3"),
        with("/>\n", ""),
        plus("Category:other"),
        plus("importance:urgent"),
        with("/>", "Stray.\n/>"),
        with("/>", "# Second.\n/>"),
    ] {
        assert_eq!(piped(&["fmt"], &text).ok().says("cannot be fixed safely").stdout, text);
    }
}

#[test]
fn a_script_stays_executable_and_a_link_stays_a_link() {
    let folder = TestRepo::plain_folder();
    let comment: String =
        with("category", "Category").lines().map(|line| ["# ", line, "\n"].concat()).collect();
    folder.write_script("run.sh", &comment);
    folder.sh("ln -s run.sh link; saiguard savepoint fmt link; test -L link; ./run.sh").ok();
    assert!(folder.read("run.sh").contains("\n#   category:decision\n"));
}

#[test]
fn a_timestamp_keeps_its_instant_to_the_last_digit() {
    for (written, canonical) in [
        ("13T06:00:00,123456789012+01:00", "13T05:00:00.123456789012Z"),
        ("13T05:00:00.0000000001Z", "13T05:00:00.0000000001Z"),
        ("12T24:00:00-05:00", "13T05:00:00Z"),
    ] {
        let formatted = piped(&["fmt"], with("13T05:00:00Z", written)).ok().stdout;
        assert_eq!(formatted, with("13T05:00:00Z", canonical));
    }
}

#[test]
fn reordering_never_hides_a_savepoint_from_the_check() {
    for text in ["<Savepoint\n# Ship it.\ncontxt:Why.\n/>\n", "<Savepoint\nmood:calm\ncontext:Why.\n/>\n"] {
        let formatted = piped(&["fmt"], text).ok().stdout;
        assert_ne!(formatted, text);
        assert_eq!(piped(&["check", "--json"], &formatted).exits(1).json()["savepoints"], 1, "{formatted}");
    }
}
