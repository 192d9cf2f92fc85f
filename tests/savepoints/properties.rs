//! What holds for any input. `SAIGUARD_TEST_ROUNDS` asks for a longer search.

use fastrand::Rng;
use saiguard::guard::savepoints::{Surroundings, Verdict, judge};
use saiguard::model::RepoPath;
use saiguard::report::savepoints::{diagnostics, listing_text};
use saiguard::savepoint::{Catalogue, Document, Draft, Instant, Key, Rule};

use super::*;

const PIECES: [&str; 44] = [
    "<Savepoint",
    "<savepoint ",
    "<Savepoint>",
    "</Savepoint>",
    "/>",
    ">",
    "\n",
    "\n",
    "\r\n",
    "\r",
    " ",
    "\t",
    "#",
    "# ",
    "// ",
    "> ",
    "- ",
    " * ",
    "/* ",
    "```",
    "~~~",
    "|||",
    ":",
    "=",
    "\"",
    "[",
    "]",
    "{",
    "...",
    ",",
    "é",
    "語",
    "\u{a0}",
    "\u{feff}",
    "İ",
    "timestamp:",
    "Category:",
    "importance:High",
    "mood: ",
    "drift_detected",
    "syntax_proposal",
    "2026-03-13T01:00-04:00",
    "word",
    "7",
];

fn seeds() -> std::ops::Range<u64> {
    0..std::env::var("SAIGUARD_TEST_ROUNDS").map_or(3000, |rounds| rounds.parse().unwrap())
}

/// A savepoint, or the sample of many, damaged at random.
fn damaged(rng: &mut Rng, samples: &[String]) -> Vec<u8> {
    let margin = rng.choice(["", "", "", "> ", "// ", "# ", " * "]).unwrap();
    let mut lines: Vec<String> =
        rng.choice(samples).unwrap().lines().map(|line| [margin, line, "\n"].concat()).collect();
    for _ in 0..rng.usize(..3) {
        let (one, other) = (rng.usize(..lines.len()), rng.usize(..lines.len()));
        lines.swap(one, other);
    }
    let mut bytes = lines.concat().into_bytes();
    for _ in 0..rng.usize(..6) {
        let start = rng.usize(..=bytes.len());
        let end = if rng.bool() { start } else { (start + rng.usize(..20)).min(bytes.len()) };
        let piece = if rng.u8(..8) == 0 { vec![rng.u8(..)] } else { rng.choice(PIECES).unwrap().into() };
        bytes.splice(start..end, piece);
    }
    match rng.u8(..10) {
        0 => utf16(&String::from_utf8_lossy(&bytes), u16::to_le_bytes),
        _ => bytes,
    }
}

fn samples() -> [String; 5] {
    let drift = with("declaration", "drift_detected").replace("03-13", "04-01");
    [
        VALID.to_owned(),
        VALID.to_owned() + &drift,
        sample("journal.md"),
        sample("untidy.md"),
        sample("lookalikes/level.tsx"),
    ]
}

fn read(bytes: &[u8]) -> Option<Document> {
    Document::read(&"notes.md".into(), bytes)
}

fn verdict(document: &Document) -> Verdict {
    let surroundings = Surroundings { documents: vec![document], history_accompanies: &|_| false };
    judge(&document.savepoints().collect::<Vec<_>>(), &surroundings, true)
}

#[test]
fn no_bytes_make_the_parser_panic() {
    let (samples, mut parsed) = (samples(), 0);
    for seed in seeds() {
        let rng = &mut Rng::with_seed(seed);
        let soup: String = (0..rng.usize(..60)).map(|_| rng.choice(PIECES).unwrap()).collect();
        let noise: Vec<u8> =
            b"<Savepoint\nprotocol_version:".iter().copied().chain((0..80).map(|_| rng.u8(1..))).collect();
        for document in [damaged(rng, &samples), soup.into(), noise].iter().filter_map(|bytes| read(bytes)) {
            parsed += 1;
            let here = RepoPath::default();
            let shown = diagnostics(&verdict(&document), &here)
                + &listing_text(&document.savepoints().collect::<Vec<_>>(), &here, true);
            assert!(!shown.contains(['\r', '\0', '\u{7}']), "seed {seed}");
            document.formatted();
        }
    }
    assert!(parsed > seeds().end, "only {parsed} inputs reached the parser");
}

#[test]
fn formatting_is_idempotent_keeps_the_content_and_makes_the_fixes_it_promises() {
    let (samples, mut changed) = (samples(), 0);
    let content = |document: &Document| {
        let of = |savepoint: saiguard::savepoint::Savepoint| {
            let tag = savepoint.tag;
            let free = [Key::Category, Key::Function, Key::Context, Key::Keywords]
                .map(|key| tag.value(key).map(str::to_owned));
            (tag.headline().to_owned(), tag.instant(), free)
        };
        document.savepoints().map(of).collect::<Vec<_>>()
    };
    for seed in seeds() {
        let bytes = damaged(&mut Rng::with_seed(seed), &samples);
        let Some((before, once)) =
            read(&bytes).and_then(|before| before.formatted().map(|once| (before, once)))
        else {
            continue;
        };
        changed += 1;
        let case =
            format!("seed {seed}:\n{}\n{}", String::from_utf8_lossy(&bytes), String::from_utf8_lossy(&once));
        let after = read(&once).expect(&case);
        assert_eq!(after.formatted(), None, "{case}");
        assert_eq!(content(&after), content(&before), "{case}");
        assert!(verdict(&after).diagnostics.iter().all(|diagnostic| !diagnostic.fixable), "{case}");
    }
    assert!(changed > seeds().end / 10, "only {changed} inputs needed formatting");
}

fn phrase(rng: &mut Rng) -> String {
    let pieces = (0..rng.usize(1..5))
        .map(|_| rng.choice(PIECES).unwrap())
        .filter(|piece| !piece.contains(['\n', '\r']));
    pieces.collect::<String>() + rng.choice(["x", " x", "/>"]).unwrap()
}

#[test]
fn any_free_text_makes_a_draft_that_passes_strictly_and_is_canonical() {
    for seed in seeds() {
        let rng = &mut Rng::with_seed(seed);
        let function = rng.choice(["revision", "drift_detected"]).unwrap();
        let mut fields = vec![(Key::Category, "decision".to_owned()), (Key::Function, function.to_owned())];
        fields.extend([Key::Context, Key::Influence].map(|key| (key, phrase(rng))));
        let instant =
            Instant::parse(rng.choice(["2026-03-13T05:00:00Z", "2027-01-01T00:00:00Z"]).unwrap()).unwrap();
        let mut draft = Draft::new(instant, fields, &phrase(rng)).unwrap();
        let earlier = read(VALID.as_bytes()).unwrap();
        if let Some((instant, latest)) =
            Catalogue::new([&earlier]).latest(&draft).filter(|_| draft.is_drift())
        {
            draft.cite(instant, latest);
        }
        let path = rng.choice(["a.md", "a.py", "a.rs"]).unwrap().into();
        let text = [VALID.as_bytes(), &draft.appendix(&path, VALID.as_bytes()).unwrap()].concat();
        let (document, case) = (read(&text).unwrap(), String::from_utf8_lossy(&text));
        let verdict = verdict(&document);
        assert_eq!((verdict.savepoints, verdict.errors), (2, 0), "seed {seed}: {verdict:?}\n{case}");
        assert_eq!(document.formatted(), None, "seed {seed}\n{case}");
    }
}

#[test]
fn whatever_new_writes_passes_a_strict_check() {
    let (repo, rng, mut written) = (TestRepo::empty(), &mut Rng::with_seed(1), 0);
    for _ in 0..60 {
        let function =
            rng.choice(["drift_detected".to_owned(), "[Drift_Detected]".to_owned(), "a".to_owned()]).unwrap();
        let mut command = repo.command(BINARY);
        command.args(["savepoint", "new", "--function", &function]);
        for option in ["category", "project", "keywords", "context", "confidence", "influence"] {
            command.arg(format!("--{option}={}", phrase(rng)));
        }
        let ran = command
            .arg(rng.choice(["--save", "--append=a.md", "--append=a.py"]).unwrap())
            .args(["--", &phrase(rng)])
            .run();
        if ran.code == Some(0) {
            written += 1;
        } else {
            ran.exits(1).says("crowded-line");
        }
    }
    assert!(written > 45, "only {written} were written");
    assert_eq!(savepoint(&repo, &["check", "--strict", "--json"]).ok().json()["savepoints"], written);
}

/// Quadratic work on these would outlast any test run. The benchmark measures the growth.
#[test]
fn a_flood_of_unclosed_tags_is_read_to_the_end() {
    let flood = read("<Savepoint\n  category:a\n".repeat(100_000).as_bytes()).unwrap();
    let is_unclosed =
        |savepoint: &saiguard::savepoint::Savepoint| savepoint.findings()[0].rule == Rule::UnclosedTag;
    assert_eq!(flood.savepoints().filter(is_unclosed).count(), 100_000);
    for lookalike in ["<Savepoint\n", "- <Savepoint\n", "# <Savepoint x\nprose\n", "<Savepoint>\n"] {
        assert!(read(lookalike.repeat(100_000).as_bytes()).is_none());
    }
}
