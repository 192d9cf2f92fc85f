//! Works out which file of the tree a diff's names mean.
//!
//! A folder is dropped from a name only for a reason: the two names differ in just that folder, or it is a
//! usual prefix, a sub's pen, or the way to the repository. So `d/c` is never taken for `c`.

use std::collections::BTreeSet;

use anyhow::{Result, bail};
use bstr::ByteSlice;

use super::diff::{Action, Section, counts};
use super::safety::{check_name, climbs, outside};
use super::{Cause, Files, Rejection};
use crate::model::{RepoPath, printable};

/// Where the repository lies, for reading absolute paths.
pub struct Site<'a> {
    /// With `/` between folders.
    pub root: &'a [u8],
    /// Where an absolute path leads, if its folder exists on this machine.
    pub locate: &'a dyn Fn(&[u8]) -> Option<Option<RepoPath>>,
}

pub(super) struct Resolved {
    /// The file that is read, and the one that is written.
    pub old: RepoPath,
    pub new: RepoPath,
    pub repaired: bool,
}

const PREFIXES: [&str; 15] = [
    "a", "b", "c", "i", "o", "w", "old", "new", "orig", "original", "modified", "before", "after", "pen",
    "fixed",
];

pub(super) struct Resolver<'a> {
    files: &'a dyn Files,
    site: &'a Site<'a>,
    /// The first folders that files with two names show to be prefixes; empty for a name that has none.
    seen_prefixes: BTreeSet<Vec<u8>>,
}

fn is_absolute(name: &[u8]) -> bool {
    matches!(name, [b'/' | b'\\', ..] | [b'~', b'/', ..] | [b'a'..=b'z' | b'A'..=b'Z', b':', b'/' | b'\\', ..])
}

fn tidy(name: &[u8]) -> RepoPath {
    RepoPath::new(bstr::join("/", name.split_str("/").filter(|part| !matches!(*part, b"" | b"."))))
}

fn split_first(name: &[u8]) -> (&[u8], &[u8]) {
    name.split_once_str("/").unwrap_or((b"", name))
}

/// The two prefixes and the common rest, for names such as `a/x` and `b/x`.
fn prefixed_pair<'n>(old: &'n [u8], new: &'n [u8]) -> Option<([&'n [u8]; 2], &'n [u8])> {
    let ((old_prefix, rest), (new_prefix, new_rest)) = (split_first(old), split_first(new));
    (rest == new_rest && old_prefix != new_prefix && !old_prefix.is_empty() && !new_prefix.is_empty())
        .then_some(([old_prefix, new_prefix], rest))
}

/// The rest of a name that leads into a sub's pen.
fn in_pen(name: &[u8]) -> Option<&[u8]> {
    let (before, rest) = name.split_once_str("kitchen/pen/")?;
    (matches!(before, b"" | b"a/" | b"b/" | b"./") || before.contains_str("subs/")).then_some(rest)
}

impl<'a> Resolver<'a> {
    pub fn new(sections: &[Section], files: &'a dyn Files, site: &'a Site<'a>) -> Self {
        let mut seen_prefixes = BTreeSet::new();
        for section in
            sections.iter().filter(|section| !matches!(section.action, Action::Rename | Action::Copy))
        {
            let (Some(old), Some(new)) = (&section.old_name, &section.new_name) else { continue };
            if let Some((prefixes, _)) = prefixed_pair(old, new) {
                seen_prefixes.extend(prefixes.map(<[u8]>::to_vec));
            } else if old == new && !PREFIXES.iter().any(|prefix| split_first(old).0 == prefix.as_bytes()) {
                seen_prefixes.insert(Vec::new());
            }
        }
        Self { files, site, seen_prefixes }
    }

    /// `exists` also knows the files that earlier sections made.
    pub fn resolve(&self, section: &Section, exists: &dyn Fn(&RepoPath) -> Result<bool>) -> Result<Resolved> {
        let (old, new) = (section.old_name.as_deref(), section.new_name.as_deref());
        let main = new.or(old).unwrap_or_default();
        old.into_iter().chain(new).try_for_each(check_name)?;
        if climbs(main) {
            bail!(outside(main));
        }
        let resolved = if let (Action::Rename | Action::Copy, Some(old)) = (section.action, old) {
            let exact = |name: &[u8]| {
                if is_absolute(name) || climbs(name) { self.only_in_root(name) } else { Ok(tidy(name)) }
            };
            Resolved { old: exact(old)?, new: exact(main)?, repaired: is_absolute(old) || is_absolute(main) }
        } else {
            let path = self.one_path(section, old, new, exists)?;
            let is_usual = |name: Option<&[u8]>, prefix: &[u8]| {
                name.is_none_or(|name| name.strip_prefix(prefix) == Some(path.as_bytes()))
            };
            Resolved {
                repaired: !(is_usual(old, b"a/") && is_usual(new, b"b/")),
                old: path.clone(),
                new: path,
            }
        };
        if resolved.old.is_root() || resolved.new.is_root() {
            bail!(Rejection::Invalid(format!("'{}' names no file", printable(main))));
        }
        Ok(resolved)
    }

    fn one_path(
        &self,
        section: &Section,
        old: Option<&[u8]>,
        new: Option<&[u8]>,
        exists: &dyn Fn(&RepoPath) -> Result<bool>,
    ) -> Result<RepoPath> {
        let pair = old.zip(new).and_then(|(old, new)| prefixed_pair(old, new));
        let is_usual = |prefixes: [&[u8]; 2]| {
            prefixes.iter().all(|prefix| matches!(prefix, [letter] if letter.is_ascii_alphanumeric()))
        };
        let names: Vec<&[u8]> = match pair {
            Some((prefixes, rest)) if is_usual(prefixes) || section.action == Action::Create => vec![rest],
            _ => new.into_iter().chain(old).filter(|name| !climbs(name)).collect(),
        };
        let unprefixed = names.len() == 1 && pair.is_some();
        if section.action == Action::Create {
            return self.to_create(names[0], unprefixed);
        }
        let mut found = Vec::new();
        for name in &names {
            found.push(self.existing(name, unprefixed, exists)?);
        }
        if let Some(path) = self.choose(&names, &found, pair.map(|(_, rest)| tidy(rest)), exists)? {
            return Ok(path);
        }
        let adds_only = section.hunks.iter().all(|hunk| counts(&hunk.lines).0 == 0);
        match pair {
            Some((_, rest)) => self.to_create(rest, true),
            // The file is missing, which the caller reports under its likeliest name.
            None => self.to_create(names[0], false).or_else(|error| {
                if adds_only || is_absolute(names[0]) { Err(error) } else { Ok(tidy(names[0])) }
            }),
        }
    }

    /// The one file that the names have found, the new name's findings first.
    fn choose(
        &self,
        names: &[&[u8]],
        found: &[BTreeSet<RepoPath>],
        common: Option<RepoPath>,
        exists: &dyn Fn(&RepoPath) -> Result<bool>,
    ) -> Result<Option<RepoPath>> {
        let is_copy =
            |name: &[u8]| in_pen(name).is_some() || name.starts_with(b"pen/") || name.starts_with(b"b/pen/");
        let mut all: BTreeSet<RepoPath> = found.iter().flatten().cloned().collect();
        if let ([new_name, old_name], [new, old]) = (names, found) {
            let both = new & old;
            if !both.is_empty() {
                all = both;
            } else if is_copy(new_name) && !old.is_empty() {
                all.clone_from(old);
            } else if old_name.starts_with(b"a/")
                && new_name.starts_with(b"b/")
                && new.is_empty()
                && !old.is_empty()
                && !new_name[2..].starts_with(&old_name[2..])
            {
                bail!(Rejection::Invalid(format!(
                    "'{}' becomes '{}' with no `rename from` line to say whether the old file stays",
                    printable(&old_name[2..]),
                    printable(&new_name[2..])
                )));
            } else if let Some(common) = common
                && exists(&common)?
            {
                all.insert(common);
            }
        }
        if all.is_empty()
            && let Some(name) = names.iter().find(|name| is_copy(name))
        {
            // A pen may hold a file without its folders.
            let ending =
                [&b"/"[..], name.rsplit_once_str("pen/").map_or(&name[..], |(_, rest)| rest)].concat();
            let is_original =
                |path: &RepoPath| path.as_bytes().ends_with(&ending) && in_pen(path.as_bytes()).is_none();
            all.extend(self.files.below(&RepoPath::default())?.into_iter().filter(is_original));
        }
        let mut all = all.into_iter();
        match (all.next(), all.next(), all.next()) {
            (first, None, _) => Ok(first),
            // `x` beside `x.orig` or `x.new`.
            (Some(first), Some(second), None)
                if matches!(second.as_bytes().strip_prefix(first.as_bytes()), Some([b'.' | b'~', ..])) =>
            {
                Ok(Some(first))
            }
            (first, Some(second), _) => {
                bail!(Rejection::conflict(
                    &first.unwrap_or_default(),
                    Cause::Ambiguous,
                    format!("the diff's path could also mean '{second}'")
                ))
            }
        }
    }

    /// The files that one name could mean.
    fn existing(
        &self,
        name: &[u8],
        unprefixed: bool,
        exists: &dyn Fn(&RepoPath) -> Result<bool>,
    ) -> Result<BTreeSet<RepoPath>> {
        let keep = |paths: Vec<RepoPath>| -> Result<BTreeSet<RepoPath>> {
            let mut kept = BTreeSet::new();
            for path in paths {
                if !path.is_root() && exists(&path)? {
                    kept.insert(path);
                }
            }
            Ok(kept)
        };
        let slashed = name.replace("\\", "/");
        if let Some(rest) = in_pen(&slashed) {
            return keep(vec![tidy(rest)]);
        }
        let (first, rest) = split_first(&slashed);
        let has_prefix = !unprefixed && PREFIXES.iter().any(|prefix| first == prefix.as_bytes());
        if let Some(absolute) = [Some(&slashed[..]), has_prefix.then_some(rest)]
            .into_iter()
            .flatten()
            .find(|name| is_absolute(name))
        {
            let whole = tidy(absolute);
            let mut endings = vec![whole.clone()];
            endings.extend(
                whole.as_bytes().find_iter("/").map(|slash| RepoPath::new(&whole.as_bytes()[slash + 1..])),
            );
            return match self.inside_root(absolute).map(Some).or_else(|| (self.site.locate)(absolute)) {
                Some(place) => keep(place.into_iter().collect()),
                // From another machine: its root is not known, so any ending of the path may be ours.
                None => self.after_root_name(absolute).map_or_else(|| keep(endings), |path| keep(vec![path])),
            };
        }
        let (plain, stripped) = (tidy(name), tidy(rest));
        let likely = match (self.seen_prefixes.contains(first), self.seen_prefixes.contains(&b""[..])) {
            (true, false) if has_prefix => vec![stripped.clone()],
            (false, true) => vec![plain],
            _ => [Some(plain), has_prefix.then(|| stripped.clone())].into_iter().flatten().collect(),
        };
        let found = keep(likely)?;
        if !found.is_empty() {
            return Ok(found);
        }
        let bare = if has_prefix { stripped } else { tidy(&slashed) };
        let (first, rest) = split_first(bare.as_bytes());
        let is_dropped = (first == b"pen" || first == self.root_name())
            && self.files.below(&RepoPath::new(first))?.is_empty();
        keep(
            [Some(bare.clone()), is_dropped.then(|| tidy(rest)), self.inside_root(bare.as_bytes())]
                .into_iter()
                .flatten()
                .collect(),
        )
    }

    fn to_create(&self, name: &[u8], unprefixed: bool) -> Result<RepoPath> {
        let slashed = name.replace("\\", "/");
        if let Some(rest) = in_pen(&slashed) {
            return Ok(tidy(rest));
        }
        if is_absolute(name) {
            return self.only_in_root(&slashed);
        }
        let is_folder = |name: &[u8]| self.files.below(&RepoPath::new(name)).map(|files| !files.is_empty());
        let (first, rest) = split_first(name);
        if first == b"pen" && !is_folder(first)? {
            return Ok(tidy(rest));
        }
        if !unprefixed && !first.is_empty() {
            let is_usual = PREFIXES.iter().any(|prefix| first == prefix.as_bytes());
            let has_none = self.seen_prefixes.contains(&b""[..]);
            if self.seen_prefixes.contains(first) || (matches!(first, b"a" | b"b") && !is_folder(first)?) {
                return self.to_create(rest, true);
            }
            let is_in_doubt =
                if matches!(first, b"a" | b"b") { true } else { is_usual && !is_folder(first)? };
            if is_in_doubt && !has_none {
                bail!(Rejection::conflict(
                    &tidy(name),
                    Cause::Ambiguous,
                    format!("the diff's path could also mean '{}'", tidy(rest))
                ));
            }
        }
        Ok(self
            .inside_root(name)
            .filter(|_| self.site.root.find_iter("/").count() > 1)
            .unwrap_or_else(|| tidy(name)))
    }

    fn only_in_root(&self, name: &[u8]) -> Result<RepoPath> {
        let path = self
            .inside_root(name)
            .or_else(|| (self.site.locate)(name).unwrap_or_else(|| self.after_root_name(name)));
        path.filter(|_| !climbs(name)).ok_or_else(|| outside(name).into())
    }

    /// The rest of a name that starts with the root's path, with or without its first slash.
    fn inside_root(&self, name: &[u8]) -> Option<RepoPath> {
        let (name, root) = (tidy(name), tidy(self.site.root));
        name.as_bytes().strip_prefix(root.as_bytes())?.strip_prefix(b"/").map(RepoPath::new)
    }

    /// The rest of a path through a folder that is named like our root, if there is just one.
    fn after_root_name(&self, name: &[u8]) -> Option<RepoPath> {
        let folder = [b"/", self.root_name(), b"/"].concat();
        let at = name.find(&folder).filter(|at| name.rfind(&folder) == Some(*at))?;
        Some(tidy(&name[at + folder.len()..]))
    }

    fn root_name(&self) -> &[u8] {
        self.site.root.rsplit_str("/").next().unwrap_or_default()
    }
}
