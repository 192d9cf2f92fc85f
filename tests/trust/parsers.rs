//! Feeds any bytes to each parser that we wrote. The fuzzer calls these, and the tests replay what it found.

use std::path::Path;

use anyhow::Result;
use saiguard::guard::savepoints;
use saiguard::harness::{Host, apply_patch};
use saiguard::model::{FileMode, ObjectId, RepoPath};
use saiguard::patch::{self, File, Files, Objects, Site, Source};
use saiguard::saipen::outbox::{Outbox, Status};
use saiguard::shell::{Footprint, Surroundings};
use saiguard::{config, history, saipen, savepoint};

pub type Feed = fn(&[u8]);

pub const PARSERS: [(&str, Feed); 6] = [
    ("savepoint", savepoints),
    ("diff", diff),
    ("shell", shell),
    ("saipen", workspace),
    ("payload", payload),
    ("note", note),
];

const SAMPLE: &[u8] = b"1\n2\n3\n\n}\n1\n2\n3\n\n}\nlast";

fn any_id() -> ObjectId {
    ObjectId::from_bytes(&[1; 20]).unwrap()
}

fn savepoints(bytes: &[u8]) {
    let read = |bytes: &[u8]| savepoint::Document::read(&"notes.md".into(), bytes);
    let Some(document) = read(bytes) else { return };
    if let Some(once) = document.formatted() {
        let twice = read(&once).and_then(|document| document.formatted());
        assert!(twice.is_none_or(|twice| twice == once), "formatting twice changes it again");
    }
    let surroundings =
        savepoints::Surroundings { documents: vec![&document], history_accompanies: &|_| false };
    savepoints::judge(&document.savepoints().collect::<Vec<_>>(), &surroundings, true);
}

/// A tree whose only files are `a` and `d/c`.
struct Tree;

impl Files for Tree {
    fn mode(&self, path: &RepoPath) -> Result<Option<FileMode>> {
        Ok(matches!(path.as_bytes(), b"a" | b"d/c").then_some(FileMode::Regular))
    }

    fn file(&self, path: &RepoPath) -> Result<Option<File>> {
        Ok(self.mode(path)?.map(|mode| File { mode, content: SAMPLE.to_vec() }))
    }

    fn below(&self, folder: &RepoPath) -> Result<Vec<RepoPath>> {
        Ok(["a", "d/c"]
            .map(RepoPath::from)
            .into_iter()
            .filter(|path| path != folder && path.is_within(folder))
            .collect())
    }
}

impl Objects for Tree {
    fn blob_id(&self, _: &[u8]) -> Result<ObjectId> {
        Ok(any_id())
    }

    fn find_blob(&self, _: &str) -> Result<Option<Vec<u8>>> {
        Ok(None)
    }

    fn decode_binary(&self, _: &[u8], _: &[u8], _: &str) -> Result<Option<Vec<u8>>> {
        Ok(None)
    }
}

fn diff(bytes: &[u8]) {
    let Ok(parsed) = patch::parse(bytes) else { return };
    let site = Site { root: b"/project", locate: &|_| None };
    let Ok(applied) = patch::apply(&parsed, &Tree, &Tree, &site, Source::Files) else { return };
    for path in applied.changes.keys() {
        let is_safe =
            |part: &[u8]| !matches!(part, b"" | b"." | b"..") && !part.eq_ignore_ascii_case(b".git");
        assert!(path.as_bytes().split(|byte| *byte == b'/').all(is_safe), "it would write '{path}'");
    }
}

fn shell(bytes: &[u8]) {
    let script = String::from_utf8_lossy(bytes);
    // A wildcard from the top would make each input read the whole disk.
    if script.contains('/') && script.contains(['*', '?', '[']) {
        return;
    }
    let root = Path::new("/nonexistent/project");
    let footprint =
        Footprint::of_script(&script, &Surroundings { root, cwd: root, config: &config::Config::default() });
    assert!(
        !footprint.read_only || footprint.effect_on(&"a".into()).is_none(),
        "it writes, and is called read-only"
    );
}

/// The input is the state, board, log, manifest and an OUTBOX, with a form feed between them.
fn workspace(bytes: &[u8]) {
    let names = [
        "STATE.md",
        "BOARD.md",
        "LOG.md",
        "extensions/subs/MANIFEST.md",
        "extensions/subs/saihunt/kitchen/OUTBOX.md",
    ];
    let parts = bytes.split(|byte| *byte == 0x0c).map(<[u8]>::to_vec);
    let files = saipen::Files(names.iter().map(|name| format!(".saipen/{name}")).zip(parts).collect());
    saipen::check::project(&files);
    let outbox = Outbox::parse(bytes.to_vec());
    if let Some(entry) = outbox.entries.first() {
        let after = Outbox::parse(outbox.with_status_of_all([entry], &Status::Reviewed).unwrap());
        assert_eq!(after.entries.len(), outbox.entries.len(), "setting a status changed the entries");
    }
}

fn payload(bytes: &[u8]) {
    for host in Host::ALL {
        let _ = host.read(bytes);
    }
    for file in apply_patch::parse(&String::from_utf8_lossy(bytes)) {
        file.edit.apply(Some(SAMPLE));
        file.edit.apply(None);
    }
}

fn note(bytes: &[u8]) {
    history::git_ai::read(bytes, any_id());
}
