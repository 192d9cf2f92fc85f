//! Patches in OUTBOX entries and files.

use saiguard::sandbox::sha256_hex;

use crate::common::{TestRepo, numbers};
use crate::{OUTBOX, entry, numbered, replacing};

fn verdicts(repo: &TestRepo, args: &[&str]) -> Vec<String> {
    let results = repo.saiguard(&[&["patch", "verify", "--json", "--check", "true"], args].concat()).json();
    let one = |result: &serde_json::Value| {
        format!("{} {}", result["id"].as_str().unwrap(), result["verdict"].as_str().unwrap())
    };
    results["results"].as_array().unwrap().iter().map(one).collect()
}

#[test]
fn one_broken_entry_hides_no_other() {
    let repo = numbered();
    let (head, diff) = (repo.head(), replacing("a", 5, "five"));
    let entries = [
        entry("PY-001", "banana", &diff),
        entry("PY-002", &head, "not a diff").replace("  ```\n", ""),
        entry("PY-003", &head[..7], &diff).replace("\n  ", "\n"),
        entry("PY-004", &head, &diff).replace("ready", "draft"),
        "\n## PY-005: a finding\n- **status:** ready\n".to_owned(),
        entry("PY-006", &head, &diff)
            .replace("base_head", "source_head")
            .replace("  ```\n", "\n• verified: PASS\n\n---\n\n*a footer*\n"),
    ];
    let wanted = ["PY-001 invalid", "PY-002 invalid", "PY-003 pass", "PY-006 pass"];
    for text in [entries.concat(), format!("\u{feff}{}", entries.concat().trim_start().replace('\n', "\r\n"))]
    {
        repo.write(OUTBOX, text);
        assert_eq!(verdicts(&repo, &["--all"]), wanted);
    }
    assert_eq!(verdicts(&repo, &["py-4", "saipython/PY-005"]), ["PY-004 pass", "PY-005 invalid"]);
    let listed =
        repo.saiguard(&["-C", "d", "patch", "list"]).ok().says("its base 'banana' is no commit").stdout;
    assert!(
        listed.contains(&format!("saipython/PY-004  draft   applies  pass    {}  a fix", &head[..7])),
        "{listed}"
    );
    repo.saiguard(&["patch", "show", "PY-003"]).ok().says("@@ -2,7 +2,7 @@\n 2\n 3\n 4\n-5\n+five\n");
}

#[test]
fn an_id_must_name_one_entry() {
    let repo = numbered();
    for sub in ["saipython", "saiui"] {
        repo.write(&OUTBOX.replace("saipython", sub), entry("X-1", &repo.head(), &replacing("a", 5, sub)));
    }
    repo.saiguard(&["patch", "show", "X-1"]).exits(2).says("saiui/X-1");
    repo.saiguard(&["patch", "show", "saiui/X-1"]).ok().says("+saiui");
    repo.saiguard(&["patch", "show", "X-2"]).exits(2).says("neither an OUTBOX entry nor a file");
}

#[test]
fn a_named_file_must_be_the_subs_own_and_match_its_digest() {
    let repo = numbered();
    let diff = replacing("a", 5, "five");
    repo.write(&OUTBOX.replace("OUTBOX.md", "1.patch"), &diff);
    repo.write("out.patch", &diff);
    repo.sh(&format!("ln -s \"$PWD/out.patch\" {}", OUTBOX.replace("OUTBOX.md", "link.patch"))).ok();
    let cases = [
        (
            format!(
                "patch:** kitchen/1.patch -- tested; sha256:{}",
                sha256_hex(diff.as_bytes()).to_uppercase()
            ),
            "pass",
        ),
        ("payload:** [kitchen/1.patch]".into(), "pass"),
        (format!("patch:** kitchen/1.patch sha256:{}", sha256_hex(b"other")), "invalid"),
        ("patch:** ../../../../out.patch".into(), "invalid"),
        (format!("patch:** {}/out.patch", repo.root.display()), "invalid"),
        ("patch:** kitchen/link.patch".into(), "invalid"),
        ("patch:** kitchen/missing.patch".into(), "invalid"),
    ];
    for (field, verdict) in cases {
        repo.write(OUTBOX, format!("## PY-1: x\n- **status:** ready\n- **{field}\n"));
        assert_eq!(verdicts(&repo, &[]), [format!("PY-1 {verdict}")], "{field}");
    }
}

#[test]
fn the_entrys_base_comes_before_the_flag() {
    let repo = numbered();
    let base = repo.head();
    repo.write("a", numbers(&[(4, "four")]));
    repo.commit_all("later");
    let fields = format!("{base}\n- **source_head:** {}", repo.head());
    repo.write(OUTBOX, entry("PY-1", &fields, &replacing("a", 5, "five")));
    assert_eq!(
        repo.saiguard(&["patch", "show", "PY-1", "--base", "HEAD", "--json"]).ok().json()["patches"][0]["base_head"],
        base
    );
}
