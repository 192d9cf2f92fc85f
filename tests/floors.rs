//! Imports follow the floors that `docs/architecture.md` gives: down or sideways, and never in a cycle.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

type Graph = BTreeMap<String, BTreeSet<String>>;

/// From the rows of the table that start with a number.
fn floors() -> BTreeMap<String, u8> {
    let page = fs::read_to_string(Path::new(ROOT).join("docs/architecture.md")).unwrap();
    let mut floors = BTreeMap::new();
    for row in page.lines().map(|line| line.split('|').map(str::trim).collect::<Vec<_>>()) {
        if let ["", floor, modules, ..] = row[..]
            && let Ok(floor) = floor.parse()
        {
            floors.extend(modules.split(", ").map(|name| (name.trim_matches(['`', '/']).to_owned(), floor)));
        }
    }
    floors
}

/// The first word of each path that starts at the crate's root, in a file that is `depth` modules below that.
fn named_from_root(source: &str, depth: usize) -> BTreeSet<String> {
    let code: String = source.lines().filter(|line| !line.trim_start().starts_with("//")).collect();
    let mut names = BTreeSet::new();
    for root in ["crate::".to_owned(), "super::".repeat(depth)] {
        for rest in code.split(&root).skip(1) {
            let (mut nesting, mut is_first) = (0, true);
            for piece in rest.split_inclusive(|c: char| !c.is_alphanumeric() && c != '_') {
                let (word, mark) =
                    piece.split_at(piece.trim_end_matches(|c: char| !c.is_alphanumeric()).len());
                if is_first && !word.is_empty() {
                    names.insert(word.to_owned());
                    is_first = false;
                }
                nesting += i32::from(mark == "{") - i32::from(mark == "}");
                is_first |= mark == "," && nesting == 1;
                if nesting <= 0 {
                    break;
                }
            }
        }
    }
    names
}

/// `path` is a module's file or folder.
fn named_in(path: &Path, depth: usize) -> BTreeSet<String> {
    if path.is_dir() {
        let inner = fs::read_dir(path).unwrap().map(|entry| entry.unwrap().path());
        inner.flat_map(|path| named_in(&path, depth + usize::from(!path.ends_with("mod.rs")))).collect()
    } else if path.extension().is_some_and(|extension| extension == "rs") {
        named_from_root(&fs::read_to_string(path).unwrap(), depth)
    } else {
        BTreeSet::new()
    }
}

/// Each top-level module, with the others that it uses.
fn imports() -> Graph {
    let mut graph = Graph::new();
    for path in fs::read_dir(Path::new(ROOT).join("src")).unwrap().map(|entry| entry.unwrap().path()) {
        let module = path.file_stem().unwrap().to_str().unwrap().to_owned();
        graph.entry(module).or_default().extend(named_in(&path, 1));
    }
    graph.retain(|module, _| module != "lib" && module != "main" && !module.starts_with('.'));
    let modules: BTreeSet<String> = graph.keys().cloned().collect();
    for (module, used) in &mut graph {
        used.retain(|other| other != module && modules.contains(other));
    }
    graph
}

#[test]
fn no_module_imports_from_a_higher_floor() {
    let (floors, imports) = (floors(), imports());
    assert!(floors.keys().eq(imports.keys()), "the table has {floors:?}, and src/ has {:?}", imports.keys());
    assert!(imports["cli"].contains("ops"));
    for (module, used) in &imports {
        for other in used {
            assert!(floors[other] <= floors[module], "{module} imports {other}, which is above it");
        }
    }
}

#[test]
fn no_modules_import_each_other_in_a_cycle() {
    let mut left = imports();
    while let Some(leaf) =
        left.keys().find(|module| left[*module].iter().all(|used| !left.contains_key(used)))
    {
        left.remove(&leaf.clone());
    }
    assert!(left.is_empty(), "these are in a cycle, or import one: {:?}", left.keys());
}

#[test]
fn every_way_to_name_a_module_is_seen() {
    let source = "use crate::{git::{self, Repo},\n ops};\n// crate::cli\nfn f() { super::super::weave::g(a, b); super::own() }";
    assert_eq!(Vec::from_iter(named_from_root(source, 2)), ["git", "ops", "weave"]);
}
