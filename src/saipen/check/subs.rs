//! The manifest, and each sub's files.

use std::collections::{BTreeSet, HashSet};

use bstr::ByteSlice;

use super::{Fault, Findings, OUTBOX};
use crate::saipen::manifest::HEADING;
use crate::saipen::outbox::{Outbox, Status};
use crate::saipen::subs::{SUBS, TRANSLATOR};
use crate::saipen::text::clipped;
use crate::saipen::{BOARD, Dialect, FOLDER, Files, Id, LOG, Manifest, Records, STATE, Sub};

pub(super) fn check(files: &Files, dialect: Dialect, faults: &mut Vec<Fault>) {
    let root = format!("{SUBS}/");
    let folders = files.below(&root).filter_map(|(path, _)| Some(path.split_once('/')?.0));
    let names: BTreeSet<&str> = folders.filter(|name| Sub::may_be_named(name)).collect();
    let listed = files.get(&format!("{root}{}", Manifest::FILE));
    if listed.is_some() || !names.is_empty() {
        let findings = &mut Findings::new(faults, &root, Manifest::FILE, dialect);
        manifest(&Manifest::parse(listed.unwrap_or_default()), &names, findings);
    }
    for name in names {
        let prefix = format!("{root}{name}/");
        faults.extend(super::records(&Records::parse(files, &prefix, Some((name, dialect))), &prefix));
        if let Some(file) = files.get(&format!("{prefix}{OUTBOX}")) {
            let findings = &mut Findings::new(faults, &prefix, OUTBOX, dialect);
            outbox(&Outbox::parse(file.to_vec()), &dialect.prefix(name), findings);
        }
    }
}

fn manifest(manifest: &Manifest, names: &BTreeSet<&str>, findings: &mut Findings) {
    findings.bytes_of(&manifest.document, true);
    let mut seen = HashSet::new();
    for (index, name) in manifest.entries() {
        if !seen.insert(name.to_lowercase()) {
            findings.error(index + 1, format!("'{name}' is listed twice"));
        } else if !names.iter().any(|known| known.eq_ignore_ascii_case(&name)) && name != TRANSLATOR {
            findings.warning(index + 1, format!("'{name}' is listed, but has no folder"));
        }
    }
    for name in names.iter().filter(|name| !manifest.lists(name)) {
        findings.warning(1, format!("the sub '{name}' is not listed"));
    }
    if !findings.is_upstream {
        return;
    }
    let lines = manifest.document.texts().filter(|(_, line)| !line.trim().is_empty());
    for (position, (index, line)) in lines.enumerate() {
        let entry =
            line.split('|').next().and_then(|head| head.trim().strip_prefix("- ")?.split_once(" -- "));
        if position == 0 && line.trim() != HEADING {
            findings.error(index + 1, format!("the file must open with `{HEADING}`"));
        } else if position > 0 && entry.is_none_or(|(name, folder)| folder != format!("{SUBS}/{name}/")) {
            findings
                .error(index + 1, format!("'{}' is not `- <name> -- {SUBS}/<name>/`", clipped(&line, 40)));
        }
    }
}

/// What is wrong with an entry is its sub's affair, and only a warning to the project.
fn outbox(outbox: &Outbox, prefix: &str, findings: &mut Findings) {
    for (line, cause) in outbox.unread() {
        findings.warning(line, cause);
    }
    let mut seen = HashSet::new();
    for entry in &outbox.entries {
        let (id, line) = (&entry.id, entry.line);
        let parsed = Id::parse(id);
        if parsed.is_some() && !seen.insert(parsed.clone()) {
            findings.warning(line, format!("{id} is used twice"));
        }
        match entry.status() {
            Status::Other(word) if word.is_empty() => findings.warning(line, format!("{id} has no status")),
            Status::Other(word) => findings.warning(line, format!("{id} has the unknown status '{word}'")),
            Status::Ready
                if !findings.is_upstream
                    && parsed.is_none_or(|id| id.prefix != prefix && id.prefix != "SYS") =>
            {
                findings.warning(line, format!("{id} should start with `{prefix}-` or `SYS-`"));
            }
            _ => {}
        }
        let is_named = |name: &&str| outbox.text_of(entry).contains_str(format!("{FOLDER}/{name}"));
        if let Some(name) = [STATE, BOARD, LOG].into_iter().find(is_named).filter(|_| findings.is_upstream) {
            findings
                .error(line, format!("{id} names the project's own {name}, which upstream forbids a sub"));
        }
    }
}
