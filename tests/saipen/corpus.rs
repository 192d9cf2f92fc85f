//! Real workspaces, upstream's scenarios and the specification's examples.

use std::fs;
use std::path::{Path, PathBuf};

use crate::common::{TestRepo, shared};
use crate::{BOARD, LOG, Project, STATE, SUBS, changed_lines, outbox, project};

/// The cases in `table` for which our verdict is not upstream's, and how many cases there are.
fn differences(folder: &str, table: &str, passes: impl Fn(&[&str]) -> bool) -> (Vec<String>, usize) {
    let (folder, repo) = (shared(folder), TestRepo::plain_folder());
    let table = fs::read_to_string(folder.join(table)).unwrap();
    let rows: Vec<Vec<&str>> = table.lines().skip(1).map(|row| row.split('\t').collect()).collect();
    let differs = |row: &&Vec<&str>| {
        let ran = repo.saiguard(&["-C", folder.join(row[0]).to_str().unwrap(), "validate", "--json"]);
        ran.json()["valid"] != passes(row)
    };
    (rows.iter().filter(differs).map(|row| row[0].to_owned()).collect(), rows.len())
}

#[test]
#[ignore = "reads ../shared"]
fn shared_scenarios_get_upstreams_verdicts() {
    let found = differences("corpus/scenarios", "EXPECTED.tsv", |row| row[4] == "pass");
    assert_eq!(found, (vec!["hr-wrong-style_contract".to_owned()], 37));
    let (found, _) = differences("corpus/verdicts/state", "VERDICTS.tsv", |row| row[1] == "0");
    // The event in `log-future` was ahead of the clock only on the day that it was judged.
    assert_eq!(found, ["seed-state", "state-version-8", "log-future"]);
}

#[test]
#[ignore = "reads ../shared"]
fn shared_specification_examples_are_valid() {
    let spec = fs::read_to_string(shared("spec/saipen-protocol.txt")).unwrap();
    let part = |from: &str, to: &str| {
        spec.split_once(from).unwrap().1.split_once(to).unwrap().0.trim().to_owned() + "\n"
    };
    let repo = project("init\nsub spawn saiwiki\nsub spawn saipython");
    repo.write(STATE, part("(YAML frontmatter)", "Phase Machine"));
    repo.write(LOG, part("Event Log (LOG.md)", "Key Rules"));
    repo.write(&outbox("saiwiki"), part("OUTBOX Format", "Ticket ID Namespace"));
    repo.write(&outbox("saipython"), part("Never writes to main tree.", "*FastPrompter"));
    assert_eq!(repo.json("validate")["dialect"], "spec");
    assert_eq!(repo.json("ticket add next")["id"], "T-058");
}

fn files_below(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { files_below(&path) } else { vec![path] }).collect()
}

/// Asserts that `ticket add` adds one line to the board and one to the log, and touches only the state's counters.
fn add_changes_only_its_lines(repo: &TestRepo, case: &Path) -> bool {
    let read = || [STATE, BOARD, LOG].map(|path| fs::read(repo.root.join(path)).unwrap_or_default());
    let before = read();
    let ran = repo.try_to("ticket add probe");
    if ran.code != Some(0) {
        assert!(ran.stderr.starts_with("error: "), "{}: {}", case.display(), ran.stderr);
        assert_eq!(read(), before, "{}", case.display());
        return false;
    }
    let after = read();
    let [state, board, log] = [0, 1, 2].map(|at| changed_lines(&before[at], &after[at]));
    let is_counter = |line: &String| line.starts_with("updated:") || line.starts_with("last_event:");
    assert!(state.0.iter().chain(&state.1).all(is_counter), "{}: {state:?}", case.display());
    assert!(after[2].starts_with(&before[2]), "{}", case.display());
    for (removed, added) in [board, log] {
        // A last line that had no ending gains one.
        let is_old = |line: &&String| {
            removed.iter().any(|old| !old.ends_with('\n') && line.trim_end() == old.trim_end())
        };
        let new: Vec<_> = added.iter().filter(|line| !is_old(line) && !line.starts_with("## TODO")).collect();
        assert!(new.len() == 1 && new[0].contains("probe"), "{}: {added:?}", case.display());
        assert_eq!(removed.len(), added.iter().filter(is_old).count(), "{}", case.display());
    }
    true
}

#[test]
#[ignore = "reads ../shared"]
fn shared_files_are_read_and_a_write_changes_only_the_intended_lines() {
    let repo = project("init\nsub spawn probe");
    let places = [STATE, BOARD, LOG, &format!("{SUBS}/MANIFEST.md"), &outbox("probe")];
    let fresh = places.map(|path| repo.read(path));
    let (mut seen, mut written) = (std::collections::HashSet::new(), 0);
    for file in files_below(&shared("corpus")) {
        let (name, bytes) =
            (file.file_name().unwrap().to_string_lossy().into_owned(), fs::read(&file).unwrap());
        if !seen.insert(bytes.clone()) {
            continue;
        }
        // A file of no known kind is tried as all of them.
        let own = places
            .iter()
            .find(|place| name.contains(Path::new(place).file_stem().unwrap().to_str().unwrap()));
        for (place, text) in places.iter().zip(&fresh) {
            repo.write(place, if own.is_none_or(|own| own == place) { &bytes } else { text.as_bytes() });
        }
        assert!(repo.try_to("validate --json").json()["valid"].is_boolean());
        repo.does("state\nsub status probe");
        written += usize::from(own.is_some() && add_changes_only_its_lines(&repo, &file));
    }
    assert!(written > 150, "{written}");
    for live in ["saipen", "FastPrompter"] {
        let (repo, folder) = (TestRepo::empty(), shared("corpus/live").join(live).join(".saipen"));
        repo.copy_workspace(&folder);
        assert!(add_changes_only_its_lines(&repo, &folder));
    }
}
