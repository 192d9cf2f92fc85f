//! Patches in OUTBOX entries and files.

use bstr::ByteSlice;
use saiguard::saipen::outbox::{Outbox, Status};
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

#[test]
fn a_first_entry_is_found_behind_odd_bytes_and_with_any_line_endings() {
    let repo = numbered();
    let plain = entry("PY-1", &repo.head(), &replacing("a", 5, "five")).trim_start().to_owned();
    let behind = |bytes: &[u8]| [bytes, plain.as_bytes()].concat();
    let forms = [
        behind("\u{feff}".as_bytes()),
        behind("\u{feff}\u{feff}".as_bytes()),
        behind("# OUTBOX\n\u{200b}".as_bytes()),
        behind(b"\0\xff"),
        plain.replace("## ", "## \u{200b}").into_bytes(),
        format!("# OUTBOX\n{plain}").replace('\n', "\r").into_bytes(),
        (plain.replace('\n', "\r") + "\n## PY-2: later\n").into_bytes(),
    ];
    for form in forms {
        repo.write(OUTBOX, &form);
        repo.saiguard(&["patch", "apply", OUTBOX, "--no-verify"]).ok().says("saipython/PY-1");
        assert_eq!(repo.read("a"), numbers(&[(5, "five")]));
        assert_eq!(std::fs::read(repo.root.join(OUTBOX)).unwrap(), form.replace("ready", "reviewed"));
        repo.write("a", numbers(&[]));
    }
}

#[test]
fn many_entries_are_marked_in_one_pass_wherever_they_have_moved() {
    for ending in ["\n", "\r\n", "\r"] {
        let text = "## A-1: x\n- **status:** ready\n## A-2: y\n## A-3: z\n- **status:** ready\n"
            .replace('\n', ending);
        let earlier = Outbox::parse(text.clone().into()).entries;
        let later = format!("## A-1: new{ending}{}", text.replace(": z", ": rewritten"));
        let marked =
            Outbox::parse(later.clone().into()).with_status_of_all(earlier.iter().rev(), &Status::Reviewed);
        let wanted = later
            .replacen("ready", "reviewed", 1)
            .replace(": y", &format!(": y{ending}- **status:** reviewed"));
        assert_eq!(marked, Some(wanted.into_bytes()));
        assert_eq!(Outbox::parse(Vec::new()).with_status_of_all(&earlier, &Status::Reviewed), None);
    }
}

#[test]
fn what_a_sub_has_not_handed_over_is_not_applied() {
    let repo = numbered();
    let statuses = ["draft", "blocked", "stale", "reviewed", "ready"];
    let one = |(number, status): (usize, &str)| {
        entry(&format!("PY-{number}"), &repo.head(), &replacing("a", number * 3, "x"))
            .replace("ready", status)
    };
    let outbox = (1..).zip(statuses).map(one).collect::<String>();
    repo.write(OUTBOX, &outbox);
    for (number, status) in (1..=3).zip(statuses) {
        let said =
            repo.refuses(|| repo.saiguard(&["patch", "apply", &format!("PY-{number}"), "--no-verify"]));
        assert!(said.contains(&format!("is {status}, not ready")), "{said}");
    }
    repo.saiguard(&["patch", "apply", OUTBOX, "--no-verify"]).ok();
    assert_eq!(
        (repo.read("a"), repo.read(OUTBOX)),
        (numbers(&[(15, "x")]), outbox.replace("ready", "reviewed"))
    );
    repo.saiguard(&["patch", "apply", OUTBOX, "--no-verify"]).exits(1).says("no entry");
}
