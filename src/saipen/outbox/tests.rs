use super::*;

const DIFF: &str = "--- a/a.md\n+++ b/a.md\n@@ -1,4 +1,3 @@\n ```\n- **status:** draft\n \n ```\n";

fn parsed(text: &str) -> Outbox {
    Outbox::parse(text.into())
}

fn indented(text: &str) -> String {
    text.lines().flat_map(|line| ["  ", line, "\n"]).collect()
}

fn inline(entry: &Entry) -> String {
    let Some(PatchField::Inline(text)) = entry.patch() else { panic!("{entry:?}") };
    String::from_utf8(text).unwrap()
}

#[test]
fn a_diff_is_read_whole_from_any_fence() {
    let fenced = format!("```diff\n{DIFF}```\n");
    let forms = [
        format!("\n{fenced}"),
        format!("\n{}", indented(&fenced)),
        format!(" ```diff\n{}  ```\n", indented(DIFF)),
        format!("\n{}", indented(&format!("~~~\n{DIFF}~~~\n"))),
    ];
    for form in forms {
        let outbox = parsed(&format!("## PY-1: x\n- **patch:**{form}- **status:** ready\n"));
        assert_eq!(inline(&outbox.entries[0]), DIFF, "{form}");
        assert_eq!(outbox.entries[0].status(), Status::Ready, "{form}");
    }
}

#[test]
fn an_open_fence_hides_neither_fields_nor_entries() {
    let outbox = parsed(
        "## PY-1: x\n- **patch:**\n  ```diff\n  @@\n  -a\n\n• base_head: abc1234\n\n---\n\n\
         ## PY-2: y\n- **patch:**\n```diff\n@@\n## PY-3: z\n- **Status**: `Ready` (at last)\n",
    );
    assert_eq!(outbox.entries.iter().map(|entry| &*entry.id).collect::<Vec<_>>(), ["PY-1", "PY-2", "PY-3"]);
    assert_eq!(outbox.entries[0].base().as_deref(), Some("abc1234"));
    assert_eq!(inline(&outbox.entries[0]), "@@\n-a\n\n");
    assert_eq!(outbox.entries[2].status(), Status::Ready);
}

#[test]
fn a_diff_with_no_fence_may_remove_two_dashes() {
    let diff = "--- a/q.sql\n+++ b/q.sql\n@@\n x\n---\n+y\n\n";
    assert_eq!(inline(&parsed(&format!("## PY-1: x\n- **patch:**\n{diff}---\na footer\n")).entries[0]), diff);
}

#[test]
fn a_patch_may_be_named() {
    let named = |fields: &str| parsed(&format!("## PY-1: x\n{fields}\n")).entries[0].patch();
    let file = |sha256: Option<&str>| {
        Some(PatchField::Files { paths: vec!["kitchen/1.patch".into()], sha256: sha256.map(Into::into) })
    };
    assert_eq!(
        named("- **patch:** kitchen\\1.patch -- not 0.patch; SHA256:ABCDEF012"),
        file(Some("abcdef012"))
    );
    assert_eq!(named("- **payload:** [kitchen/1.patch, kitchen/1.md]"), file(None));
    assert_eq!(named("- **patch:** none\n- **payload:** [a.py]"), None);
}

#[test]
fn setting_a_status_changes_no_other_byte() {
    let text = "\u{feff}# OUTBOX\r\n## A-1: x\r\n- **status:** ready\r\n## A-2: y\r\n- **status:** READY (checked)\r\n";
    let wanted = text.replace("READY", "reviewed");
    let wide = |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<u8>>();
    for (before, after) in [(text.into(), wanted.clone().into_bytes()), (wide(text), wide(&wanted))] {
        let outbox = Outbox::parse(before);
        assert_eq!(outbox.with_status_of_all([&outbox.entries[1]], &Status::Reviewed).unwrap(), after);
    }
    for (before, after) in [
        ("## A-1: x", "## A-1: x\n- **status:** stale"),
        ("## A-1\n- **status:**\n", "## A-1\n- **status:** stale\n"),
    ] {
        let outbox = parsed(before);
        assert_eq!(
            outbox.with_status_of_all([&outbox.entries[0]], &Status::Stale).unwrap(),
            after.as_bytes()
        );
    }
}

#[test]
fn a_status_is_set_only_on_the_entry_that_was_read() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("OUTBOX.md");
    let text = "## A-1: x\n- **status:** ready\n- **summary:** one\n";
    let entry = parsed(text).entries.remove(0);
    fs::write(&path, format!("## A-2: new\n\n{text}")).unwrap();
    set_status(&path, &entry, &Status::Reviewed).unwrap();
    assert_eq!(
        fs::read_to_string(&path).unwrap(),
        format!("## A-2: new\n\n{}", text.replace("ready", "reviewed"))
    );
    fs::write(&path, text.replace("one", "two")).unwrap();
    assert!(set_status(&path, &entry, &Status::Reviewed).is_err());
}
