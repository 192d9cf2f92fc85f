//! Real OUTBOX files, and the specification's own example.

use std::fs;

use crate::OUTBOX;
use crate::common::{TestRepo, shared};

const DIFF: &str =
    "--- a/a.py\n  +++ b/a.py\n  @@ -1,2 +1,2 @@\n   def f():\n  -    return 1\n  +    return 2";

fn project() -> TestRepo {
    TestRepo::with_files(&[("a.py", &fs::read_to_string(shared("corpus/verdicts/outbox/a.py.txt")).unwrap())])
}

/// Each entry's verdict, with its reason if it has one.
fn judged(repo: &TestRepo, outbox: &str, ids: &[&str]) -> Vec<String> {
    repo.write(OUTBOX, outbox);
    let results = repo
        .saiguard(&[&["patch", "verify", "--json", "--check", "grep 'return 2' a.py"], ids].concat())
        .json();
    let one = |result: &serde_json::Value| {
        format!("{} {}", result["verdict"].as_str().unwrap(), result["reason"].as_str().unwrap_or_default())
    };
    results["results"].as_array().unwrap().iter().map(one).collect()
}

#[test]
#[ignore = "reads ../shared"]
fn shared_outbox_files_get_sensible_verdicts() {
    let repo = project();
    let head = repo.head();
    let mut seen = 0;
    for folder in ["corpus/verdicts/outbox", "corpus/outbox-patches"] {
        let files = fs::read_dir(shared(folder)).unwrap().map(|file| file.unwrap().path());
        for path in files.filter(|path| path.extension().is_some_and(|kind| kind == "md")) {
            let name = path.file_stem().unwrap().to_str().unwrap();
            // They were written for a commit that only their author has.
            let text = fs::read_to_string(&path)
                .unwrap()
                .replace("18110cb0248da3b18b7efd855867e06cc207a535", &head)
                .replace("18110cb", &head[..7]);
            let (ids, wanted): (&[&str], &[&str]) = match name {
                "two-ready" => (&[], &["pass", "pass"]),
                "nonsense-base-head" => (&[], &["invalid its base 'banana'"]),
                "garbage-patch" => (&[], &["invalid it is not a unified diff"]),
                "seed-finding" => (&["PY-001"], &["invalid the entry carries no patch"]),
                "fixture-saiui-375ea50b" | "fixture-saiui-594a1da6" => (&[], &["invalid it names no file"]),
                "excerpt-saipython-df10bc73" => (
                    &["PY-14", "PY-8"],
                    &[
                        "invalid its patch file 'kitchen/PY-14.patch' does not",
                        "invalid its patch file 'kitchen/PY-8.patch' does not",
                    ],
                ),
                _ => (&[], &["pass"]),
            };
            let got = judged(&repo, &text, ids);
            assert!(
                got.len() == wanted.len()
                    && got.iter().zip(wanted).all(|(got, wanted)| got.starts_with(wanted)),
                "{name}: {got:?}"
            );
            seen += 1;
        }
    }
    assert_eq!(seen, 14);
}

#[test]
#[ignore = "reads ../shared"]
fn shared_specifications_example_passes_once_it_is_filled_in() {
    let repo = project();
    let specification = fs::read_to_string(shared("spec/saipen-protocol.txt")).unwrap();
    let example =
        specification[specification.find("## PY-001").unwrap()..].replace("abc1234", &repo.head()[..7]);
    assert_eq!(judged(&repo, &example, &[]), ["invalid it is not a unified diff"]);
    assert_eq!(
        judged(&repo, &example.replace("<unified diff, applies from repo root>", DIFF), &[]),
        ["pass "]
    );
}
